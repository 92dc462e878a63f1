import {
  type CacheStore,
  Pipeline,
  Tags,
  withBloom,
  withDistributedMutex,
  withJitter,
  withNullSentinel,
} from "@seawall/core"
import { Array, Effect, Metric, Schedule, Schema, type Scope, Stream } from "effect"
import { Product } from "../catalogue/Product.ts"
import { type CacheSetup, Price, type ProductCache, pageOf, type Source, tagOf } from "./protocol.ts"

/** The Bloom filter is filled in the background, and rejects nothing until then. */
const untilFilled = (cache: string) =>
  Effect.repeat(Metric.snapshot, {
    until: (metrics) =>
      metrics.some(
        (m) =>
          m.type === "Gauge" && m.id === "seawall_bloom_ready" && m.attributes?.cache === cache && m.state.value === 1,
      ),
    schedule: Schedule.spaced("20 millis"),
  })

type Built = Effect.Effect<ProductCache, never, CacheStore | Scope.Scope>

const products = (source: Source, { name, ttlMs, strategies }: CacheSetup): Built => {
  const base = Pipeline.make({ name, key: Schema.Int, value: Schema.Option(Product), ttl: ttlMs, lookup: source.find })
  const keys = Stream.fromArrayEffect(Effect.suspend(source.allIds))
  const add = {
    withNullSentinel: (pipeline: typeof base) => pipeline.pipe(withNullSentinel()),
    withBloom: (pipeline: typeof base) => pipeline.pipe(withBloom({ capacity: 10_000, keys })),
    withDistributedMutex: (pipeline: typeof base) => pipeline.pipe(withDistributedMutex()),
    withJitter: (pipeline: typeof base) => pipeline.pipe(withJitter({ by: { ratio: 0.5 } })),
  }
  const cache = Pipeline.build(strategies.reduce((pipeline, strategy) => add[strategy](pipeline), base))
  return strategies.includes("withBloom") ? Effect.tap(cache, untilFilled(name)) : cache
}

const pages = Effect.fnUntraced(function* (source: Source, { name, ttlMs }: CacheSetup) {
  const cache = yield* Pipeline.make({
    name,
    key: Schema.Int,
    value: Schema.Array(Price),
    ttl: ttlMs,
    lookup: source.page,
    tags: (rows) => rows.map(({ id }) => tagOf(id)),
  }).pipe(Pipeline.build)
  const tags = yield* Tags.make()
  return {
    get: (id) =>
      Effect.map(
        cache.get(pageOf(id)),
        Array.findFirst((row) => row.id === id),
      ),
    write: (id, mutation) => tags.write(tagOf(id), mutation),
  } satisfies ProductCache
})

/** The Seawall side's cache. One of products has the strategies that the scene names. */
export const make = (source: Source, setup: CacheSetup): Built => ({ products, pages })[setup.holds](source, setup)
