// Each of these needs its work to keep ahead of a timer: a lease, the store's timeout, or one stretch of the event loop.
import { withLocalTier } from "@seawall/core"
import { Effect, Exit, Request, RequestResolver, Schema } from "effect"
import { expect } from "vitest"
import { numbers, withNothing } from "../support/caches.ts"
import { logs, range } from "../support/scenario.ts"
import { onEachStore } from "../support/stores.ts"

onEachStore(
  "getMany and writeMany of 40,000 keys give right answers in bounded batches, and declare no outage",
  function* (store) {
    let offset = 0
    const node = yield* store.node
    const cache = yield* node.build(numbers(Schema.Int, (key) => Effect.sync(() => key + offset)))
    const keys = range(40_000)
    const wrongAnswers = Effect.map(cache.getMany(keys), (values) => keys.filter((key) => values[key] !== key + offset))

    expect(yield* wrongAnswers).toEqual([])
    expect(yield* wrongAnswers).toEqual([])
    expect(yield* cache.stats).toMatchObject({ loads: 40_000, storeHits: 40_000 })

    const mutation = Effect.sync(() => ++offset)
    expect(yield* cache.writeMany(keys, mutation)).toBe(1)
    expect(yield* wrongAnswers).toEqual([])
    expect(yield* cache.stats).toMatchObject({ loads: 80_000, storeErrors: 0, refusedCommits: 0 })
    expect(node.batches.filter((size) => size > 1_000)).toEqual([])
    expect(logs).toEqual([])
  },
  180_000,
)

onEachStore(
  "50 values of 5 MiB are stored and read back, with no outage declared",
  function* (store) {
    const valueOf = (key: number) => `${key}`.padEnd(5 * 2 ** 20, "x")
    const cache = yield* store.build(numbers(Schema.String, (key) => Effect.sync(() => valueOf(key)), 1_500))
    for (const _ of ["loaded", "stored"]) {
      const values = yield* cache.getMany(range(50))
      expect(range(50).filter((key) => values[key] !== valueOf(key))).toEqual([])
    }
    expect(yield* cache.stats).toMatchObject({ loads: 50, storeHits: 50, storeErrors: 0 })
    expect(logs).toEqual([])
  },
  120_000,
)

for (const [tier, strategy] of [
  ["alone", withNothing],
  ["with a local tier", withLocalTier()],
] as const) {
  onEachStore(`the misses of a getMany reach a RequestResolver as one query, ${tier}`, function* (store) {
    interface Find extends Request.Request<number> {
      readonly key: number
    }
    const queries: Array<number> = []
    const resolver = RequestResolver.make<Find>((entries) =>
      Effect.sync(() => {
        queries.push(entries.length)
        for (const entry of entries) entry.completeUnsafe(Exit.succeed(entry.request.key))
      }),
    )
    const find = (key: number) => Effect.request(Request.of<Find>()({ key }), resolver)
    const cache = yield* store.build(strategy(numbers(Schema.Int, find)))
    yield* cache.getMany(range(40))
    expect(yield* cache.getMany(range(540))).toEqual(range(540))
    expect(queries).toEqual([40, 500])
  })
}
