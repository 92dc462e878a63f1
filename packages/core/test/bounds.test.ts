import {
  MemoryStore,
  Pipeline,
  withCircuitBreaker,
  withJitter,
  withLocalTier,
  withLogicalExpiry,
  withNullSentinel,
} from "@seawall/core"
import { Clock, Effect, Layer } from "effect"
import { KeyValueStore } from "effect/persistence"
import { TestClock } from "effect/testing"
import { expect } from "vitest"
import { after, makeTable, node, none, reasonOf, scenario, settle, some } from "./support.ts"

const DAY = 86_400_000
const keys = Array.from({ length: 200 }, (_, index) => `k${index}`)
const rows = Object.fromEntries(keys.map((key) => [key, "v1"]))

scenario("jitter spreads the deadlines that a ttl function gives, and lengthens none", function* () {
  const table = makeTable(rows)
  const cache = yield* Pipeline.build(table.pipeline({ ttl: () => 100_000 }).pipe(withJitter(), withLocalTier()))
  const hitsAfter = Effect.fnUntraced(function* (millis) {
    yield* after(millis)
    const before = table.loads
    yield* cache.getMany(keys)
    return keys.length - (table.loads - before)
  })
  expect([yield* hitsAfter(0), yield* hitsAfter(89_999)]).toEqual([0, 200])
  const survivors = yield* hitsAfter(5_001)
  expect(Math.abs(survivors - 100)).toBeLessThan(50)
  expect(yield* hitsAfter(5_000), "only those that were loaded again").toBe(200 - survivors)
})

/** Stores v1 with one release, changes the row behind its back, and reads with the next after a while. */
const afterDeploy = Effect.fnUntraced(function* (before, next, age, { row = "v1", expire = false } = {}) {
  const table = makeTable(row ? { a: row } : {})
  const old = yield* node(before(table))
  yield* old.get("a")
  yield* table.update("a", "v2")
  yield* after(age)
  if (expire) yield* old.expire("a")
  const answer = yield* (yield* node(next(table))).get("a")
  yield* Effect.andThen(settle, old.invalidate("a"))
  return answer
})

const stale = (staleFor) => (table) => table.pipeline().pipe(withLogicalExpiry({ staleFor }))
const lasting =
  (ttl, ...strategies) =>
  (table) =>
    table.pipeline({ ttl }).pipe(...strategies)

scenario("a lower staleFor holds for entries that were stored under a higher one", function* () {
  for (const expire of [false, true]) {
    expect(yield* afterDeploy(stale("1 day"), stale("1 minute"), "20 hours", { expire })).toEqual(some("v2"))
    expect(yield* afterDeploy(stale("1 day"), stale("1 day"), "20 hours", { expire })).toEqual(some("v1"))
  }
  expect(yield* afterDeploy(stale("1 day"), stale("1 minute"), "119 seconds")).toEqual(some("v1"))
  expect(yield* afterDeploy(stale("1 day"), stale("1 minute"), "120 seconds")).toEqual(some("v2"))
})

scenario("an entry that claims a longer life than the reader's ttl is a miss", function* () {
  for (const ttl of ["1 minute", () => "1 minute"]) {
    for (const before of ["1 day", Infinity]) {
      expect(yield* afterDeploy(lasting(before), lasting(ttl, withJitter()), "20 hours")).toEqual(some("v2"))
    }
  }
  expect(yield* afterDeploy(lasting("1 minute"), lasting(0), "59 seconds")).toEqual(some("v2"))
  expect(yield* afterDeploy(lasting("1 minute"), lasting("1 day"), "59 seconds")).toEqual(some("v1"))
})

scenario("absence is bounded by the reader's own sentinel", function* () {
  const sentinel = (ttl) => lasting("1 day", withNullSentinel({ ttl }))
  const absent = { row: null }
  expect(yield* afterDeploy(sentinel("1 hour"), sentinel("1 hour"), "10 minutes", absent)).toEqual(none)
  expect(yield* afterDeploy(sentinel("1 hour"), sentinel("1 minute"), "10 minutes", absent)).toEqual(some("v2"))
  expect(yield* afterDeploy(sentinel("1 hour"), lasting("1 day"), "10 minutes", absent)).toEqual(some("v2"))
})

scenario("a new process takes every entry that jitter has lengthened", function* () {
  const table = makeTable(rows)
  const pipeline = table.pipeline({ ttl: "1 hour" }).pipe(withJitter({ by: { ratio: 0.5 } }))
  yield* (yield* node(pipeline)).getMany(keys)
  yield* (yield* node(pipeline)).getMany(keys)
  expect(table.loads).toBe(200)
})

const setBack = (millis) => Effect.flatMap(Clock.currentTimeMillis, (now) => TestClock.setTime(now - millis))

const stores = {
  memory: MemoryStore.layer(),
  KeyValueStore: Layer.provide(MemoryStore.layerKeyValueStore, KeyValueStore.layerMemory),
}

for (const [kind, store] of Object.entries(stores)) {
  for (const [step, ttl] of [
    [DAY, 1_000],
    [60_000, 3_600_000],
  ]) {
    for (const strategies of [[], [withLocalTier()], [withLogicalExpiry({ staleFor: 1 }), withLocalTier()]]) {
      const pipeline = (table) => table.pipeline({ ttl }).pipe(...strategies)
      const names = Pipeline.describe(pipeline(makeTable())).map(({ name }) => name)
      scenario(
        `a ttl of ${ttl} ms ends on time though the clock is set back ${step} ms: ${[kind, ...names]}`,
        function* () {
          yield* TestClock.setTime(10 * DAY)
          const table = makeTable()
          const cache = yield* Effect.provideContext(Pipeline.build(pipeline(table)), yield* Layer.build(store))
          yield* cache.get("a")
          yield* table.update("a", "v2")
          yield* setBack(step)
          yield* after(ttl + 1)
          expect([yield* cache.get("a"), yield* cache.get("a"), table.loads]).toEqual([some("v2"), some("v2"), 2])
        },
      )
    }
  }
}

scenario("after the clock is set back, logical expiry does not take an old entry for fresh", function* () {
  yield* TestClock.setTime(10 * DAY)
  const table = makeTable()
  const cache = yield* Pipeline.build(table.pipeline({ ttl: 1_000 }).pipe(withLogicalExpiry({ staleFor: Infinity })))
  yield* cache.get("a")
  yield* table.update("a", "v2")
  yield* setBack(DAY)
  yield* after(1_000)
  yield* Effect.andThen(cache.get("a"), settle)
  expect(yield* cache.get("a")).toEqual(some("v2"))
})

scenario("a clock that is set back prolongs neither an open circuit nor the trust in a silent feed", function* () {
  yield* TestClock.setTime(10 * DAY)
  const table = makeTable()
  const cache = yield* node(table.pipeline().pipe(withCircuitBreaker({ window: 1 }), withLocalTier()))
  cache.link.emit({ _tag: "Link", reachable: true, trustedUntil: 10 * DAY + 2_000 })
  yield* Effect.all([cache.get("a"), cache.get("a")])
  table.failing = true
  expect([yield* reasonOf(cache.get("b")), yield* reasonOf(cache.get("b"))]).toEqual(["down", "CircuitOpen"])
  table.failing = false
  yield* setBack(DAY)
  yield* after("10 seconds")
  expect([yield* cache.get("b"), yield* cache.get("a")]).toEqual([none, some("v1")])
  expect(yield* cache.stats).toMatchObject({ localHits: 1 })
})
