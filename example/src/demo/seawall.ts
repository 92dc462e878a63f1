import { type CacheStore, Pipeline, withBloom, withDistributedMutex, withJitter, withNullSentinel } from "@seawall/core"
import { Effect, Metric, Schedule, Schema, type Scope, Stream } from "effect"
import { Product } from "../catalogue/Product.ts"
import type { CacheSetup, ProductCache, Source } from "./protocol.ts"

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

/** The Seawall side's cache, with the strategies that the scene names. */
export const make = (
  source: Source,
  { name, ttlMs, strategies }: CacheSetup,
): Effect.Effect<ProductCache, never, CacheStore | Scope.Scope> => {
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
