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
import type { Product } from "../product.ts"
import { type Open, type Query, type Setup, TTL_MS } from "./contestant.ts"
import { keepOpen, ProductSchema } from "./effectStyle.ts"

/** A pipeline of products. */
export type Products<K = number> = Pipeline.Pipeline<K, Option.Option<Product>>

/** The products, with no strategy yet. */
export const products = (query: Query): Products =>
  Pipeline.make({
    name: "product",
    key: Schema.Int,
    value: Schema.Option(ProductSchema),
    ttl: TTL_MS,
    lookup: (id) => Effect.promise(() => query(id)).pipe(Effect.map(Option.some)),
  })

/** Builds a pipeline on Redis, with the store's default options. */
export const build = <K, A>(
  pipeline: Pipeline.Pipeline<K, A>,
  { url, prefix }: Pick<Setup, "url" | "prefix">,
): Effect.Effect<Cache<K, A>, unknown, Scope.Scope> =>
  Effect.flatMap(Layer.build(RedisStore.layer({ url, prefix })), (store) =>
    Effect.provide(Pipeline.build(pipeline), store),
  )

/** Builds a pipeline that has `withBloom`, and waits until some process has filled its filter. */
export const buildFilled = (
  pipeline: Products,
  store: Pick<Setup, "url" | "prefix">,
): Effect.Effect<Cache<number, Option.Option<Product>>, unknown, Scope.Scope> =>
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

const buildFor = (setup: Setup, query: Query) => {
  if (setup.use === "fill") return build(products(query).pipe(withDistributedMutex()), setup)
  const five = withFive(products(query), Stream.range(1, setup.keys), setup.keys)
  const six = five.pipe(withLocalTier({ capacity: setup.capacity, ttl: TTL_MS }))
  return buildFilled(setup.use === "local" ? six : five, setup)
}

/** Seawall on Redis: six strategies for local hits, all but the local tier for Redis hits, and the mutex for a fill. */
export const open: Open<Option.Option<Product>> = (setup, query) =>
  keepOpen(
    Effect.map(buildFor(setup, query), (cache) => ({
      style: "effect" as const,
      get: cache.get,
      getMany: cache.getMany,
      unwrap: (value: Option.Option<Product>) => (value as Option.Some<Product>).value,
      invalidate: (id: number) => Effect.runPromise(cache.invalidate(id)),
      localHits: async () => (await Effect.runPromise(cache.stats)).localHits,
    })),
  )
