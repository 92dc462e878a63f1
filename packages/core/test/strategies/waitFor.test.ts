import { withAudit, withDistributedMutex, withLocalTier, withLogicalExpiry } from "@seawall/core"
import { Clock, Effect, Fiber } from "effect"
import { expect } from "vitest"
import { after, makeTable, node, none, scenario, settle, some, start } from "../support.ts"

/** A cache whose entry "a" is stale and holds "v1", while the row is "v2". */
const setUp = Effect.fnUntraced(function* (waitFor, latency, ...strategies) {
  const table = makeTable()
  const rows = table.pipeline().pipe(withLogicalExpiry({ staleFor: "1 hour", waitFor }), ...strategies)
  const cache = yield* node(rows)
  yield* Effect.all([cache.get("a"), after("2 minutes"), table.update("a", "v2")])
  table.latency = latency
  return { table, rows, cache }
})

/** The value and how long it took, with the clock moving in steps. */
const timed = Effect.fnUntraced(function* (cache, stepMs = 5) {
  const began = yield* Clock.currentTimeMillis
  const get = yield* Effect.tap(start(cache.get("a")), settle)
  while (get.pollUnsafe() === undefined) yield* Effect.andThen(after(stepMs), settle)
  return [yield* Fiber.join(get), (yield* Clock.currentTimeMillis) - began]
})

scenario("a reader of a stale entry gets the new value from a quick source", function* () {
  const { cache, table } = yield* setUp("100 millis", 20, withLocalTier())
  expect([yield* timed(cache), yield* timed(cache), table.loads]).toEqual([[some("v2"), 20], [some("v2"), 0], 2])
  expect(yield* cache.stats).toMatchObject({ staleHits: 0, misses: 2 })
})

scenario("from a slow source it gets the old value at waitFor, and the load is then stored", function* () {
  const { cache, table } = yield* setUp("100 millis", 2_000)
  expect([yield* timed(cache), yield* timed(cache)]).toEqual([
    [some("v1"), 100],
    [some("v1"), 100],
  ])
  yield* after(1_800)
  expect([yield* timed(cache), table.loads]).toEqual([[some("v2"), 0], 2])
  expect(yield* cache.stats).toMatchObject({ staleHits: 2, misses: 1 })
})

scenario("with the source down it gets the old value, at once during the back-off", function* () {
  const { cache, table } = yield* setUp(Infinity, 20)
  table.failing = true
  expect([yield* timed(cache), yield* timed(cache), table.loads]).toEqual([[some("v1"), 20], [some("v1"), 0], 2])
  table.failing = false
  yield* after(1_000)
  expect(yield* timed(cache)).toEqual([some("v2"), 20])
})

scenario("with no limit it outwaits any source, and learns that a row has gone", function* () {
  const { cache, table } = yield* setUp(Infinity, 5_000)
  expect(yield* timed(cache, 1_000)).toEqual([some("v2"), 5_000])
  yield* after("2 minutes")
  table.rows.delete("a")
  expect((yield* timed(cache, 1_000))[0]).toEqual(none)
})

for (const strategies of [[], [withDistributedMutex()]]) {
  scenario(
    `it waits for another process's reload, ${strategies.length > 0 ? "with" : "without"} the mutex`,
    function* () {
      const { cache, rows, table } = yield* setUp("100 millis", 20, ...strategies)
      yield* start((yield* node(rows)).get("a"))
      expect([yield* timed(cache), table.loads]).toEqual([[some("v2"), 35], 2])
    },
  )
}

scenario("a reader who began after a write does not take a reload that began before it", function* () {
  const { cache, table } = yield* setUp(Infinity, 100)
  yield* start(cache.get("a"))
  yield* Effect.andThen(table.update("a", "v3"), cache.expire("a"))
  expect((yield* timed(cache, 50))[0]).toEqual(some("v3"))
})

scenario("an entry that grows too old during the wait is not served", function* () {
  const { cache, table } = yield* setUp(Infinity, 5_000)
  yield* after(59 * 60_000 - 1_000)
  table.failing = true
  const get = yield* Effect.tap(start(Effect.flip(cache.get("a"))), settle)
  yield* Effect.repeat(after(5_000), { times: 2 })
  expect(yield* Fiber.join(get)).toBe("down")
})

scenario("a reader waits neither behind audits nor out their back-off", function* () {
  const keys = Array.from({ length: 50 }, (_, index) => `k${index}`)
  const { cache, table } = yield* setUp(Infinity, 0, withAudit({ rate: 1 }))
  for (const key of keys) table.rows.set(key, "v1")
  yield* cache.getMany([...keys, "a"])
  table.failing = true
  yield* Effect.all([cache.get("a"), settle, settle])
  Object.assign(table, { failing: false, latency: 100 })
  yield* Effect.all([cache.getMany(keys), table.update("a", "v3"), cache.expire("a")])
  expect(yield* timed(cache)).toEqual([some("v3"), 100])
})
