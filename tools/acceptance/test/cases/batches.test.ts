import { withLocalTier } from "@seawall/core"
import { Effect, Schema } from "effect"
import { expect } from "vitest"
import { numbers, withNothing } from "../support/caches.ts"
import { range } from "../support/scenario.ts"
import { onEachStore } from "../support/stores.ts"

for (const [tier, strategy] of [
  ["alone", withNothing],
  ["with a local tier", withLocalTier()],
] as const) {
  onEachStore(`no keys, duplicate keys and any iterable are fine, ${tier}`, function* (store) {
    let offset = 0
    const cache = yield* store.build(strategy(numbers(Schema.Int, (key) => Effect.sync(() => key + offset))))
    const mutation = Effect.sync(() => (offset += 10))
    expect(yield* cache.getMany([])).toEqual([])
    expect(yield* cache.writeMany([], mutation)).toBe(10)

    expect(yield* cache.getMany([2, 1, 2, 2, 1])).toEqual([12, 11, 12, 12, 11])
    expect(yield* cache.writeMany([1, 1, 2, 1].values(), mutation)).toBe(20)
    expect(yield* cache.getMany(new Set([1, 2]))).toEqual([21, 22])
    expect(yield* cache.getMany([2, 1, 2].values())).toEqual([22, 21, 22])
    expect(yield* cache.stats).toMatchObject({ loads: 4, storeErrors: 0 })
  })
}

onEachStore(
  "a getMany of hits is one call to the store, or two from 64 keys on, unless that answers at once",
  function* (store) {
    const node = yield* store.node
    const cache = yield* node.build(numbers(Schema.Int, Effect.succeed))
    yield* cache.getMany(range(100))
    for (const [count, batches] of [
      [63, [63]],
      [100, [33, 67]],
    ] as const) {
      node.batches.length = 0
      yield* cache.getMany(range(count))
      expect(node.batches).toEqual(store.kind === "Redis" ? batches : range(count).map(() => 1))
    }
  },
)
