import { CacheStore, Pipeline, withLocalTier } from "@seawall/core"
import { Effect, Schema } from "effect"
import { expect } from "vitest"
import { after, scenario, start } from "./support.ts"

const LATENCY_MS = 10

for (const verify of [false, true]) {
  scenario(
    `a getMany takes one round trip, and its misses as few calls of the source as may be (verify: ${verify})`,
    function* () {
      const shared = yield* CacheStore
      const open = (...args) =>
        Effect.map(shared.open(...args), (inner) => ({
          ...inner,
          immediate: false,
          read: (keys) => Effect.delay(inner.read(keys), LATENCY_MS),
        }))
      const calls = []
      const lookupMany = (keys) => Effect.sync(() => (calls.push(keys.length), keys.map((key) => [key, key])))
      for (const count of [100, 1_000, 4_000]) {
        const base = Pipeline.make({ name: `n${count}`, key: Schema.Int, value: Schema.Int, ttl: "1 hour", lookupMany })
        const pipeline = verify ? base.pipe(withLocalTier({ verify })) : base
        const cache = yield* Effect.provideService(Pipeline.build(pipeline), CacheStore, { open })
        const keys = Array.from({ length: count }, (_, key) => key)
        for (const _ of ["misses", "hits"]) {
          const fiber = yield* start(cache.getMany(keys))
          yield* Effect.andThen(after(LATENCY_MS), Effect.replicateEffect(after(0), 5))
          expect(fiber.pollUnsafe()).toMatchObject({ value: keys })
        }
      }
      expect(calls).toEqual([100, ...Array(5).fill(1_000)])
    },
  )
}
