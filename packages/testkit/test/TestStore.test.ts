import { CacheWriter, Pipeline, Tags, withBloom, withDistributedMutex, withLocalTier } from "@seawall/core"
import { TestStore } from "@seawall/testkit"
import { Effect, Fiber, Logger, Option, Schema, Stream } from "effect"
import { TestClock } from "effect/testing"
import { describe, expect, test } from "vitest"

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
    yield* CacheWriter.make({ name: "other" })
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

test(
  "an entry whose tag was evicted is a miss",
  withStore(function* (store) {
    let loads = 0
    const lookup = (key) => Effect.map(Tags.add(key), () => ++loads)
    const cache = yield* Pipeline.build(Pipeline.make({ name: "t", value: Schema.Int, ttl: "1 hour", lookup }))
    const both = Effect.all([cache.get("a"), cache.get("b")])
    expect(yield* both).toEqual([1, 2])
    yield* store.evictTag("a")
    expect(yield* both).toEqual([3, 2])
    yield* store.evictTag()
    expect(yield* both).toEqual([4, 5])
  }),
)

describe.concurrent("a test that fails gives its own error", () => {
  const forked = (effect, millis) => Effect.andThen(Effect.forkScoped(effect), TestClock.adjust(millis))

  test.each([
    ["while a load runs", (_, cache) => Effect.andThen(Effect.forkChild(cache.get(9)), TestClock.adjust(50))],
    ["while a claim is on its way", (_, cache) => forked(cache.get(1), 12)],
    ["during a write", (_, cache) => forked(cache.write(1, Effect.void), 2)],
    [
      "while a commit's reply is lost",
      (store, cache) => Effect.andThen(store.dropReply({ name: "Commit" }), forked(cache.get(1), 30)),
    ],
    [
      "with an invalidation that never gets through",
      (store, cache) => Effect.andThen(store.dropRequest({ times: Infinity }), forked(cache.invalidate(1), 260)),
    ],
    ["with a fault that has not struck", (store) => store.fail({ cache: "typo" })],
  ])("%s", async (_, begin) => {
    const body = function* (store, build) {
      yield* begin(store, yield* build())
      yield* Effect.fail("its own")
    }
    await expect(withStore(body, { latency: 10 })()).rejects.toBe("its own")
  })
})

describe("a test does not pass after", () => {
  const unknown = 'no cache is named "typo". It has had "n".'

  test.each([
    ["a fault for a cache that it never has", (store) => store.fail({ cache: "typo" }), unknown],
    ["the same, once healed", (store) => Effect.andThen(store.dropReply({ cache: "typo" }), store.heal), unknown],
    ["a fault for a key that it never asks for", (store) => store.dropRequest({ key: 2 }), '{"key":2} never struck'],
    ["a fault for no kind of call", (store) => store.fail({ name: "commit" }), 'name must be "read" or'],
    ["an eviction from no cache", (store) => store.evict("typo"), unknown],
    ["an eviction of no cache's filter", (store) => store.evictFilter("typo"), unknown],
  ])("%s", async (_, mistake, message) => {
    const body = function* (store, build) {
      const cache = yield* build()
      yield* mistake(store)
      yield* cache.get(1)
    }
    await expect(withStore(body)()).rejects.toThrow(message)
  })
})

test(
  "a fault may be set before its cache is built, and need not be used up",
  withStore(function* (store, build) {
    yield* store.fail({ cache: "n", name: "read", times: 5 })
    yield* (yield* build()).get(1)
    expect(yield* lines(store)).toContain("0 read 1 failed")
  }),
)
