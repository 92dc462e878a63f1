import {
  type Cache,
  Pipeline,
  Strategy,
  withBloom,
  withDistributedMutex,
  withJitter,
  withLocalTier,
  withLogicalExpiry,
  withNullSentinel,
} from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { Effect, Latch, Layer, Option, Schema, type Scope, Stream } from "effect"
import { type Product, type StructKey, structKey, tagsOf } from "../product.ts"
import { type EffectCache, type Open, type Query, type Setup, TTL_MS } from "./contestant.ts"
import { keepOpen, schemaFor } from "./effectStyle.ts"

/** A pipeline of products. */
export type Products<K = number> = Pipeline.Pipeline<K, Option.Option<Product>>

const productsBy = <K>(
  key: Schema.Codec<K, unknown>,
  idOf: (key: K) => number,
  query: Query,
  variant: Setup["variant"],
): Products<K> =>
  Pipeline.make({
    name: "product",
    key,
    value: Schema.Option(schemaFor(variant)),
    ttl: TTL_MS,
    lookup: (key) => Effect.promise(() => query(idOf(key))).pipe(Effect.map(Option.some)),
    ...(variant === "tags" && { tags: (_value: unknown, key: K) => tagsOf(idOf(key)) }),
  })

/** The products, with no strategy yet. */
export const products = (query: Query, variant?: Setup["variant"]): Products =>
  productsBy(Schema.Int, (id) => id, query, variant)

type Where = Pick<Setup, "url" | "prefix" | "variant">

/** Builds a pipeline on Redis, with the store's default options. */
export const build = <K, A>(
  pipeline: Pipeline.Pipeline<K, A>,
  { url, prefix, variant }: Where,
): Effect.Effect<Cache<K, A>, unknown, Scope.Scope> => {
  const { hostname: host, port } = new URL(url)
  const layer =
    variant === "cluster"
      ? RedisStore.layerCluster({ nodes: [{ host, port: Number(port) }], prefix })
      : RedisStore.layer({ url, prefix })
  return Effect.flatMap(Layer.build(layer), (store) => Effect.provide(Pipeline.build(pipeline), store))
}

/** Builds a pipeline that has `withBloom`, and waits until some process has filled its filter. */
export const buildFilled = <K>(
  pipeline: Products<K>,
  store: Where,
): Effect.Effect<Cache<K, Option.Option<Product>>, unknown, Scope.Scope> =>
  Effect.gen(function* () {
    const heard = Latch.makeUnsafe()
    let filter: Strategy.SharedFilter | undefined
    // It only listens to the feed, and so adds nothing to a read.
    const withListener = Strategy.make({
      name: "listener",
      hooks: (cache) =>
        Effect.sync(() => {
          filter = cache.filter
          return { changed: () => void heard.openUnsafe() }
        }),
    })
    const cache = yield* build(pipeline.pipe(withListener), store)
    while ((yield* filter!.test("")) === undefined) yield* Effect.andThen(heard.await, heard.close)
    return cache
  }).pipe(Effect.timeout("60 seconds"))

/** Adds the main strategies but for the local tier. */
export const withFive = <K, A, E, R>(
  pipeline: Pipeline.Pipeline<K, Option.Option<A>, E, R>,
  keys: Stream.Stream<K>,
  capacity: number,
): Pipeline.Pipeline<K, Option.Option<A>, E, R> =>
  pipeline.pipe(
    withNullSentinel(),
    withBloom({ capacity, keys }),
    withJitter(),
    withDistributedMutex(),
    withLogicalExpiry({ staleFor: "1 hour" }),
  )

const buildFor = <K>(pipeline: Products<K>, keyOf: (id: number) => K, setup: Setup, verify: boolean) => {
  const { use, keys, capacity } = setup
  if (use !== "local" && use !== "redis") return build(pipeline.pipe(withDistributedMutex()), setup)
  const five = withFive(pipeline, Stream.map(Stream.range(1, keys), keyOf), keys)
  return buildFilled(
    use === "local" || verify ? five.pipe(withLocalTier({ capacity, ttl: TTL_MS, verify })) : five,
    setup,
  )
}

type Value = Option.Option<Product>

const opener =
  (verify: boolean): Open<Value> =>
  (setup, query) => {
    const common = <K>({ stats }: Cache<K, Value>) => ({
      style: "effect" as const,
      unwrap: (value: Value) => (value as Option.Some<Product>).value,
      ...((setup.use === "local" || verify) && { localHits: async () => (await Effect.runPromise(stats)).localHits }),
    })
    const byNumber = (cache: Cache<number, Value>): Omit<EffectCache<Value>, "close"> => ({
      ...common(cache),
      get: cache.get,
      getMany: cache.getMany,
      change: setup.use === "write" ? (id) => cache.write(id, Effect.void) : cache.invalidate,
      invalidate: (id) => Effect.runPromise(cache.invalidate(id)),
    })
    const byStruct = (cache: Cache<StructKey, Value>): Omit<EffectCache<Value>, "close"> => ({
      ...common(cache),
      get: (id) => cache.get(structKey(id)),
      getMany: (ids) => cache.getMany(ids.map(structKey)),
    })
    if (setup.variant !== "struct") {
      return keepOpen(
        Effect.map(
          buildFor(products(query, setup.variant), (id) => id, setup, verify),
          byNumber,
        ),
      )
    }
    const key = Schema.Struct({ tenant: Schema.String, id: Schema.Int })
    const pipeline = productsBy<StructKey>(key, ({ id }) => id, query, undefined)
    return keepOpen(Effect.map(buildFor(pipeline, structKey, setup, verify), byStruct))
  }

/** Seawall on Redis: six strategies for local hits, all but the local tier for Redis hits, and otherwise the mutex. */
export const open: Open<Value> = opener(false)

/** The same with `withLocalTier({ verify: true })`, whose hits go to Redis too. */
export const openVerified: Open<Value> = opener(true)

/** The yardstick of a workload with tags: the same cache without them. */
export const openUntagged: Open<Value> = (setup, query) => open({ ...setup, variant: undefined }, query)
