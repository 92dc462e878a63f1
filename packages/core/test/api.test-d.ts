import {
  type Cache,
  type CacheError,
  type CacheStore,
  CacheWriter,
  MemoryStore,
  Pipeline,
  Strategy,
  Tags,
  withBloom,
  withCircuitBreaker,
  withDistributedMutex,
  withFallback,
  withJitter,
  withLocalTier,
  withLogicalExpiry,
  withNullSentinel,
} from "@seawall/core"
import { Context, Effect, Layer, Option, Schema, type Scope, Stream } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import { expectTypeOf, it } from "vitest"

const Product = Schema.Struct({ id: Schema.Int, name: Schema.String })
type Found = Option.Option<typeof Product.Type>
class Audit extends Context.Service<Audit, string>()("Audit") {}

declare const findProduct: (id: number) => Effect.Effect<Found, SqlError, SqlClient>
declare const allProductIds: Stream.Stream<number, SqlError, SqlClient>
declare const logIfSlow: <A, E, R>(effect: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>

const products = Pipeline.make({
  name: "product",
  key: Schema.Int,
  value: Schema.Option(Product),
  ttl: "30 minutes",
  lookup: (id) => findProduct(id),
}).pipe(
  withNullSentinel({ ttl: "2 minutes" }),
  withBloom({ capacity: 1_000_000, falsePositiveRate: 0.0001, keys: allProductIds }),
  withJitter({ by: "5 minutes" }),
  withDistributedMutex(),
  withLogicalExpiry({ staleFor: "1 hour" }),
  withLocalTier({ capacity: 10_000, ttl: "5 minutes" }),
)
class Products extends Context.Service<Products, Pipeline.CacheOf<typeof products>>()("Products") {}
declare const cache: Products["Service"]

const lengths = Pipeline.make({
  name: "length",
  value: Schema.Int,
  ttl: (value, key) => value + key.length,
  lookup: (key) => Effect.as(Effect.scope, key.length),
})

it("a pipeline needs no annotation, and its Layer asks for just what it uses", () => {
  expectTypeOf(products).toEqualTypeOf<Pipeline.Pipeline<number, Found, SqlError, SqlClient>>()
  expectTypeOf(lengths).toEqualTypeOf<Pipeline.Pipeline<string, number>>()
  const live = Pipeline.layer(Products, products)
  expectTypeOf(live).toEqualTypeOf<Layer.Layer<Products, never, SqlClient | CacheStore>>()
  expectTypeOf(Layer.provide(live, MemoryStore.layer())).toEqualTypeOf<Layer.Layer<Products, never, SqlClient>>()
})

it("members keep the types of the lookup and the mutation", () => {
  expectTypeOf(cache.get(1)).toEqualTypeOf<Effect.Effect<Found, SqlError | CacheError>>()
  expectTypeOf(cache.write(1, Audit)).toEqualTypeOf<Effect.Effect<string, CacheError, Audit>>()
  expectTypeOf(CacheWriter.make({ name: "product", key: Schema.Int })).toEqualTypeOf<
    Effect.Effect<CacheWriter.CacheWriter<number>, never, CacheStore | Scope.Scope>
  >()
})

it("a strategy adds its services and errors to the pipeline or Layer", () => {
  const audited = Strategy.make({
    name: "audited",
    hooks: Effect.map(Audit, () => ({ load: (next) => (key) => logIfSlow(next(key)) })),
  })
  expectTypeOf(lengths.pipe(audited)).toEqualTypeOf<Pipeline.Pipeline<string, number, never, Audit>>()
  expectTypeOf(Strategy.layer(audited, withJitter())).toEqualTypeOf<Layer.Layer<never, never, Audit>>()
  expectTypeOf(Strategy.layer(withJitter(), withNullSentinel())).toEqualTypeOf<Layer.Layer<never>>()
  const degraded = products.pipe(
    withFallback((id, error) => {
      expectTypeOf([id, error] as const).toEqualTypeOf<readonly [number, SqlError | CacheError]>()
      return Effect.andThen(Audit, Effect.fail("gave up" as const))
    }),
  )
  expectTypeOf(degraded).toEqualTypeOf<Pipeline.Pipeline<number, Found, SqlError | "gave up", SqlClient | Audit>>()
})

it("with services at lookup, the lookup's requirements move to the members that load", () => {
  const lent = Pipeline.make({
    name: "product",
    key: Schema.Int,
    value: Schema.Option(Product),
    ttl: "1 minute",
    requireServicesAt: "lookup",
    lookup: (id) => Effect.andThen(Effect.scope, findProduct(id)),
  }).pipe(
    withNullSentinel(),
    withFallback(() => Effect.as(Audit, Option.none())),
    withLocalTier(),
  )
  expectTypeOf(lent).toEqualTypeOf<Pipeline.Pipeline<number, Found, SqlError, Audit, SqlClient>>()
  class Lent extends Context.Service<Lent, Pipeline.CacheOf<typeof lent>>()("Lent") {}
  expectTypeOf(Pipeline.layer(Lent, lent)).toEqualTypeOf<Layer.Layer<Lent, never, Audit | CacheStore>>()
  const built = {} as Lent["Service"]
  expectTypeOf([built.get(1), built.refresh(1)]).toEqualTypeOf<
    Array<Effect.Effect<Found, SqlError | CacheError, SqlClient>>
  >()
  expectTypeOf(built.getMany([1])).toEqualTypeOf<Effect.Effect<Array<Found>, SqlError | CacheError, SqlClient>>()
  expectTypeOf(built.invalidate(1)).toEqualTypeOf<Effect.Effect<void, CacheError>>()
  // @ts-expect-error the service hides what its callers must provide
  Pipeline.layer(Products, lent)
})

it("misuse does not compile", () => {
  // @ts-expect-error the key is a number
  cache.get("1")
  // @ts-expect-error the value is an Option
  cache.set(1, { id: 1, name: "lamp" })
  // @ts-expect-error a text is not a list of keys
  Effect.flatMap(Pipeline.build(lengths), (built) => built.getMany("abc"))
  // @ts-expect-error only an Option can be absent
  lengths.pipe(withNullSentinel())
  // @ts-expect-error only an Option can be absent
  lengths.pipe(withBloom({ capacity: 1, keys: Stream.make("a") }))
  // @ts-expect-error the filter's keys are not the cache's
  products.pipe(withBloom({ capacity: 1, keys: Stream.make("a") }))
  // @ts-expect-error the fallback gives another type
  products.pipe(withFallback(() => Effect.succeed(Option.some(1))))
  // @ts-expect-error a fallback depends on one pipeline's types, so it is no Layer
  Strategy.layer(withFallback(() => Effect.succeed(1)))
  // @ts-expect-error the lookup gives another type
  Pipeline.make({ name: "n", value: Schema.Int, ttl: 1, lookup: () => Effect.succeed("1") })
  // @ts-expect-error without a key Schema, keys are strings
  Pipeline.make({ name: "n", value: Schema.Int, ttl: 1, lookup: (id: number) => Effect.succeed(id) })
  withLocalTier({ ttl: "1.5h" })
  // @ts-expect-error not a duration
  withLocalTier({ ttl: "5 months" })
  // @ts-expect-error a strategy for any cache cannot make up a value
  Strategy.make({ name: "n", hooks: Effect.succeed({ get: () => () => Effect.succeed(1) }) })
  // @ts-expect-error nor an error
  Strategy.make({ name: "n", hooks: Effect.succeed({ load: () => () => Effect.fail("oops") }) })
  // @ts-expect-error the service is another cache's
  Pipeline.layer(Products, lengths)
  class Infallible extends Context.Service<Infallible, Cache<number, Found>>()("Infallible") {}
  // @ts-expect-error the service hides the lookup's error
  Pipeline.layer(Infallible, products)
  // @ts-expect-error no store is provided
  Effect.runPromise(Effect.scoped(Pipeline.build(lengths)))
})

it("isFailure is given the lookup's error, anywhere in a pipe and as a Layer", () => {
  type Refusal = { readonly _tag: "Suspended" | "Down" }
  const plans = {} as Pipeline.Pipeline<string, string, Refusal>
  const inferred = plans.pipe(withJitter(), withCircuitBreaker({ isFailure: (error) => error._tag === "Down" }))
  const wider = plans.pipe(withCircuitBreaker({ isFailure: (error: unknown) => error !== null }), withJitter())
  expectTypeOf(inferred).toEqualTypeOf<typeof plans>()
  expectTypeOf(wider).toEqualTypeOf<typeof plans>()
  Strategy.layer(withCircuitBreaker({ isFailure: (error) => error !== null }))
  Strategy.layer(withCircuitBreaker({ isFailure: (error: Refusal) => error._tag === "Down" }))
  // @ts-expect-error: it takes another error
  plans.pipe(withCircuitBreaker({ isFailure: (error: number) => error > 1 }))
})

it("lookupMany and tags are typed by the Schemas", () => {
  const options = { name: "n", key: Schema.Int, value: Product, ttl: 1 }
  const find = {} as (
    ids: ReadonlyArray<number>,
  ) => Effect.Effect<Map<number, typeof Product.Type>, SqlError, SqlClient>
  const batched = Pipeline.make({ ...options, lookupMany: find, tags: (row, id) => [row.name, id.toFixed()] })
  expectTypeOf(batched).toEqualTypeOf<Pipeline.Pipeline<number, typeof Product.Type, SqlError, SqlClient>>()
  expectTypeOf<ReturnType<Pipeline.CacheOf<typeof batched>["getSuccess"]>>().toEqualTypeOf<
    Effect.Effect<Found, SqlError | CacheError>
  >()
  expectTypeOf(Tags.layer()).toEqualTypeOf<Layer.Layer<Tags.Tags, never, CacheStore>>()
  // @ts-expect-error: it has neither kind of lookup
  Pipeline.make(options)
  // @ts-expect-error: its keys are of another type
  Pipeline.make({ ...options, lookupMany: () => Effect.succeed([["1", { id: 1, name: "" }] as const]) })
  // @ts-expect-error: one tag is no list of them
  Pipeline.make({ ...options, lookupMany: find, tags: (row) => row.name })
})
