import { Pipeline, withBloom, withDistributedMutex, withLocalTier } from "@seawall/core"
import { TestStore } from "@seawall/testkit"
import { Effect, Fiber, Logger, Option, Schema, Stream } from "effect"
import { TestClock } from "effect/testing"
import { expect, test } from "vitest"

/** Runs a test on virtual time, with the handle and a way to build caches whose value counts the loads so far. */
const withStore = (body, options?) => () =>
  Effect.gen(function* () {
    let loads = 0
    const base = Pipeline.make({
      name: "n",
      key: Schema.Int,
      value: Schema.Option(Schema.Int),
      ttl: "1 minute",
      lookup: (id) => Effect.as(Effect.sleep(id === 9 ? 100 : 0), Option.some(++loads)),
    })
    const build = (...strategies) =>
      Effect.map(Pipeline.build(base.pipe(...strategies)), (cache) => ({
        ...cache,
        get: (id) => Effect.map(cache.get(id), Option.getOrUndefined),
      }))
    yield* body(yield* TestStore.TestStore, build)
  }).pipe(
    Effect.scoped,
    Effect.provide(TestStore.layer(options)),
    Effect.provide([TestClock.layer(), Logger.layer([])]),
    Effect.runPromise,
  )

const lines = (store) =>
  Effect.map(store.log, (log) => log.map((e) => `${e.at} ${e.name} ${e.key ?? "-"} ${e.outcome}`))

const after = (millis, effect) =>
  Effect.flatMap(Effect.forkChild(effect), (fiber) => Effect.andThen(TestClock.adjust(millis), Fiber.join(fiber)))

test(
  "an entry expires on virtual time, and the log shows each call",
  withStore(function* (store, build) {
    const cache = yield* build()
    expect(yield* cache.get(1)).toBe(1)
    yield* TestClock.adjust("59 seconds")
    expect(yield* cache.get(1)).toBe(1)
    expect(yield* lines(store)).toEqual([
      "0 read 1 miss",
      "0 Claim 1 Granted",
      "0 Commit 1 Accepted",
      "59000 read 1 hit",
    ])
    yield* TestClock.adjust("1 second")
    expect(yield* cache.get(1)).toBe(2)
    yield* store.clearLog
    expect(yield* store.log).toEqual([])
  }),
)

test(
  "a forked get ends when the clock is moved by its lookup's time",
  withStore(function* (_, build) {
    expect(yield* after(100, (yield* build()).get(9))).toBe(1)
  }),
)

test(
  "with latency each round trip takes its time, and the reads of one tick travel together",
  withStore(
    function* (store, build) {
      const cache = yield* build()
      yield* after(30, cache.getMany([1, 2]))
      expect((yield* store.log).map(({ at, trip }) => [at, trip]).join(" ")).toBe("0,1 0,1 10,2 10,2 20,3 20,3")
      yield* store.setLatency(0)
      expect(yield* cache.get(1)).toBe(1)
    },
    { latency: "10 millis" },
  ),
)

test(
  "a fault strikes only the calls that match, as many times as asked",
  withStore(function* (store, build) {
    const cache = yield* build()
    yield* store.fail({ cache: "other", times: Infinity })
    yield* store.fail({ name: "read", key: 2, times: 2 })
    for (const id of [1, 2, 2, 2]) yield* cache.get(id)
    const reads = (yield* lines(store)).filter((line) => line.includes("read"))
    expect(reads).toEqual(["0 read 1 miss", "0 read 2 failed", "0 read 2 failed", "0 read 2 hit"])
    yield* store.fail()
    yield* store.heal
    yield* cache.invalidate(1)
  }),
)

test.each([
  ["dropRequest", "miss"],
  ["dropReply", "hit"],
])("after %s of a commit, its caller waits out the timeout and the next read is a %s", (fault, outcome) =>
  withStore(function* (store, build) {
    const cache = yield* build()
    yield* store[fault]({ name: "Commit" })
    const fiber = yield* Effect.forkChild(cache.get(1))
    yield* TestClock.adjust(249)
    expect(fiber.pollUnsafe()).toBeUndefined()
    yield* after(1, Fiber.join(fiber))
    yield* store.clearLog
    yield* cache.get(1)
    expect((yield* lines(store))[0]).toBe(`250 read 1 ${outcome}`)
  })(),
)

test(
  "while the store is down gets load and invalidations fail, and those are replayed once it is up",
  withStore(function* (store, build) {
    const cache = yield* build()
    const peer = yield* Effect.provide(build(), store.node)
    yield* cache.get(1)
    yield* store.down
    expect(yield* cache.get(1)).toBe(2)
    expect((yield* Effect.flip(cache.invalidate(1))).reason._tag).toBe("StoreUnavailable")
    yield* store.up
    yield* TestClock.adjust("1 second")
    expect(yield* peer.get(1)).toBe(3)
  }),
)

test(
  "eviction loses one entry or all, and tells no local tier",
  withStore(function* (store, build) {
    const [cache, local] = [yield* build(), yield* build(withLocalTier())]
    expect([yield* local.get(1), yield* cache.get(2)]).toEqual([1, 2])
    yield* store.evict("n", 1)
    expect([yield* cache.get(1), yield* cache.get(2), yield* local.get(1)]).toEqual([3, 2, 1])
    yield* store.evict("n")
    expect([yield* cache.get(1), yield* cache.get(2)]).toEqual([4, 5])
  }),
)

test(
  "an evicted filter rejects nothing",
  withStore(function* (store, build) {
    const cache = yield* build(withBloom({ capacity: 10, keys: Stream.make(1) }))
    yield* TestClock.adjust(1)
    expect(yield* cache.get(2)).toBeUndefined()
    yield* store.evictFilter("n")
    expect(yield* cache.get(2)).toBe(1)
  }),
)

test(
  "caches on two nodes meet only in the store",
  withStore(function* (store, build) {
    const node = () => Effect.provide(build(withDistributedMutex()), store.node)
    const caches = [yield* node(), yield* node()]
    const gets = Effect.forEach(caches, (cache) => cache.get(9), { concurrency: 2 })
    expect(yield* after(100, gets)).toEqual([1, 1])
    expect(yield* lines(store)).toContain("0 Claim 9 Busy")
  }),
)

test("a bad option is refused by name", () => {
  expect(() => TestStore.layer({ latency: -1 })).toThrow("TestStore: latency must be a duration")
})
