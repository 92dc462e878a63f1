import {
  type CacheStore,
  Pipeline,
  Strategy,
  withBloom,
  withDistributedMutex,
  withJitter,
  withNullSentinel,
} from "@seawall/core"
import { Effect, Schedule, Schema, type Scope, Stream } from "effect"
import { Product } from "../catalogue/Product.ts"
import type { CacheSetup, ProductCache, Source } from "./protocol.ts"

/** The Bloom filter is filled in the background, and rejects nothing until then. This holds the build up meanwhile. */
const withFilledFilter = Strategy.make({
  name: "filledFilter",
  order: Strategy.Order.bloom + 1,
  hooks: ({ filter }) =>
    (filter?.test("") ?? Effect.succeed(true)).pipe(
      Effect.repeat({ while: (answer) => answer === undefined, schedule: Schedule.spaced("20 millis") }),
      Effect.ignore,
      Effect.as({}),
    ),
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
    withBloom: (pipeline: typeof base) => pipeline.pipe(withBloom({ capacity: 10_000, keys }), withFilledFilter),
    withDistributedMutex: (pipeline: typeof base) => pipeline.pipe(withDistributedMutex()),
    withJitter: (pipeline: typeof base) => pipeline.pipe(withJitter({ by: { ratio: 0.5 } })),
  }
  return Pipeline.build(strategies.reduce((pipeline, strategy) => add[strategy](pipeline), base))
}
