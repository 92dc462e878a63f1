import { Strategy, withEarlyRefresh, withLocalTier, withLogicalExpiry } from "@seawall/core"
import { Clock, Effect, Random } from "effect"
import { TestClock } from "effect/testing"
import { expect, test } from "vitest"
import { after, Logs, makeTable, node, scenario, settle, some, start } from "../support.ts"

/** Reads a key every `everyMs` on each node, and gives how many reads had to wait. */
const traffic = Effect.fnUntraced(function* (nodes, everyMs, forMs) {
  let waits = 0
  const read = (cache) =>
    Effect.gen(function* () {
      const began = yield* Clock.currentTimeMillis
      yield* cache.get("a")
      if ((yield* Clock.currentTimeMillis) > began) waits++
    })
  for (let at = 0; at < forMs; at += everyMs) {
    yield* Effect.forkScoped(read(nodes[(at / everyMs) % nodes.length]), { startImmediately: true })
    yield* Effect.andThen(Effect.yieldNow, TestClock.adjust(everyMs))
  }
  return waits
})

const warm = Effect.fnUntraced(function* (rows, count, latency) {
  const nodes = yield* Effect.replicateEffect(Random.withSeed(node(rows), 7), count)
  yield* Effect.andThen(start(nodes[0].get("a")), after(latency))
  return nodes
})

const stacks = {
  "one process": [1, {}, []],
  "two processes behind local tiers, with a tag": [2, { tags: () => ["t"] }, [withLocalTier()]],
}
for (const [name, [count, options, strategies]] of Object.entries(stacks)) {
  scenario(`no reader of a hot key waits through 20 expiries, for few more loads: ${name}`, function* () {
    const table = makeTable({ a: "v1" }, 200)
    const nodes = yield* warm(
      table.pipeline({ ttl: "5 seconds", ...options }).pipe(withEarlyRefresh(), ...strategies),
      count,
      200,
    )
    expect(yield* traffic(nodes, 10, 20 * 5_200)).toBe(0)
    expect(table.loads - 1).toBeGreaterThan(20)
    expect(table.loads - 1).toBeLessThanOrEqual(1.3 * 20)
  })
}

scenario("a load that takes much of the ttl does not run back to back", function* () {
  const table = makeTable({ a: "v1" }, 1_000)
  const nodes = yield* warm(table.pipeline({ ttl: "4 seconds" }).pipe(withEarlyRefresh()), 1, 1_000)
  expect(yield* traffic(nodes, 20, 30_000)).toBe(0)
  expect(table.loads).toBeLessThanOrEqual(12)
})

scenario("it serves nothing past the ttl, and backs off from a failing source", function* () {
  const table = makeTable({ a: "v1" }, 200)
  const [cache] = yield* warm(table.pipeline({ ttl: "5 seconds" }).pipe(withEarlyRefresh({ beta: 10 })), 1, 200)
  table.failing = true
  yield* after(4_000)
  expect([yield* traffic([cache], 10, 990), table.loads, (yield* Logs).length]).toEqual([0, 2, 1])
  yield* after(10)
  const late = yield* start(Effect.flip(cache.get("a")))
  yield* after(200)
  expect(late.pollUnsafe()).toMatchObject({ value: "down" })
})

scenario("strategies share one reloader, with one bound and one back-off", function* () {
  const table = makeTable({ a: "v1", b: "v1", c: "v1" })
  const outcomes = []
  const always = Strategy.make({
    name: "always",
    hooks: ({ reloader }) =>
      Effect.map(Effect.scope, (scope) => ({
        read: (next) => (key, id) =>
          Effect.tap(next(key, id), (entry) =>
            Effect.flatMap(reloader.reload(key, id, entry), (end) =>
              Effect.forkIn(
                Effect.map(end, ({ _tag }) => outcomes.push(_tag)),
                scope,
              ),
            ),
          ),
      })),
  })
  yield* (yield* node(table.pipeline().pipe(withLogicalExpiry({ staleFor: "1 hour" })))).getMany(["a", "b", "c"])
  const cache = yield* node(table.pipeline().pipe(always, withLogicalExpiry({ staleFor: "1 hour", concurrency: 2 })))
  Object.assign(table, { latency: 100, loads: 0, mostRunning: 0, failing: true })
  yield* cache.expire("a")
  expect(yield* cache.getMany(["a", "b", "c"])).toEqual(Array(3).fill(some("v1")))
  yield* Effect.andThen(settle, Effect.repeat(after(100), { times: 2 }))
  yield* Effect.andThen(cache.getMany(["a", "b", "c"]), settle)
  expect([table.loads, table.mostRunning, outcomes]).toEqual([3, 2, Array(6).fill("Failed")])
})

test("beta must be a number above zero", () => {
  for (const beta of [0, -1, Infinity, "1"]) expect(() => withEarlyRefresh({ beta })).toThrow(/withEarlyRefresh: beta/)
})
