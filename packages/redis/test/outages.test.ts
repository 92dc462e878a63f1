import { Store, withDistributedMutex, withLocalTier } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { startProxy, startRedis, until, untilReplicating } from "@seawall/servers"
import { Effect } from "effect"
import { describe, expect } from "vitest"
import {
  ask,
  eventually,
  keysOf,
  makeSource,
  millisOf,
  openCache,
  openNamespace,
  PATIENT,
  put,
  scenario,
  untilCaching,
} from "./support.ts"

const OUTAGE = [expect.stringMatching(/^Warn: Redis is unavailable: /), expect.stringMatching(/^Info: Redis is back/)]

/** The length of an outage in which several attempts to reconnect fail. None of them may be logged. */
const LONG_OUTAGE_MS = 1_300
/** The length of a proxy's delay, which is well past the default timeout. */
const LATE_MS = 700

/** Waits until no heartbeat from before now can vouch for a local copy. */
const untilFeedLagHasPassed = Effect.suspend(() => {
  const lapsesAt = Date.now() + Store.MAX_FEED_LAG_MS
  return until("the feed's longest lag to pass", () => Date.now() >= lapsesAt)
})

// Each fault keeps Redis's data, so that only Seawall can be the reason why an old value is gone.
const faults = {
  killed: (redis) => ({ begin: Effect.andThen(ask(redis, "SAVE"), redis.kill), end: redis.restart }),
  frozen: (redis) => ({ begin: redis.freeze, end: redis.thaw }),
  "silently cut off": (_, proxy) => ({ begin: proxy.blackHole(), end: proxy.heal }),
}

describe.each(Object.keys(faults))("with Redis %s", (kind) => {
  const setUp = Effect.gen(function* () {
    const redis = yield* startRedis()
    const proxy = yield* startProxy(redis)
    const layer = RedisStore.layer({ url: kind === "silently cut off" ? proxy.url : redis.url })
    return { redis, layer, source: makeSource(), ...faults[kind](redis, proxy) }
  })

  scenario("gets wait for one timeout at most, then for nothing, and caching resumes within 3 s", function* (logs) {
    const { layer, source, begin, end } = yield* setUp
    const cache = yield* openCache(layer, source, { strategies: [withDistributedMutex()] })
    yield* untilCaching(cache)

    yield* begin
    const first = yield* millisOf(Effect.forEach(keysOf(20), cache.get, { concurrency: "unbounded" }))
    const later = yield* Effect.forEach(keysOf(501), (key) => millisOf(cache.get(key)))
    yield* Effect.sleep(LONG_OUTAGE_MS)
    yield* end
    const resumed = yield* millisOf(untilCaching(cache))

    expect(first).toBeLessThan(2 * 250)
    expect(later.toSorted((a, b) => a - b)[250]).toBeLessThan(1)
    expect(resumed).toBeLessThan(3_000)
    expect(logs).toEqual(OUTAGE)
  })

  scenario("a write does not start, an invalidate fails, and the old value is gone afterwards", function* () {
    const { layer, source, begin, end } = yield* setUp
    const writer = yield* openCache(layer, source)
    yield* untilCaching(writer, ["changed", "untouched"])

    yield* begin
    yield* source.set("changed", "v2")
    const invalidation = yield* Effect.flip(writer.invalidate("changed"))
    const write = yield* Effect.flip(writer.write("other", source.set("other", "v2")))
    expect(invalidation.reason._tag).toBe("StoreUnavailable")
    expect(write.reason).toMatchObject({ _tag: "StoreUnavailable", mutationRan: false })
    expect(yield* writer.getMany(["changed", "other"])).toEqual(["v2", "v1"])

    yield* source.set("untouched", "proof that Redis lost nothing")
    yield* end
    const reader = yield* openCache(layer, source)
    yield* eventually(
      "the replay",
      Effect.map(reader.get("changed"), (value) => value === "v2"),
      5_000,
    )
    expect(yield* reader.get("untouched")).toBe("v1")
  })

  scenario("an idle node notices, and its local tier goes on serving", function* (logs) {
    const { layer, source, begin } = yield* setUp
    const cache = yield* openCache(layer, source, { strategies: [withLocalTier({ whenCutOff: "serve" })] })
    yield* cache.get("k")

    yield* begin
    yield* until("the outage to be noticed", () => logs.length > 0, 2_000)
    yield* untilFeedLagHasPassed

    expect(yield* cache.get("k")).toBe("v1")
    expect(yield* cache.stats).toMatchObject({ loads: 1, localHits: 1 })
  })

  scenario("the application starts, and caches once Redis is there", function* (logs) {
    const { layer, source, begin, end } = yield* setUp
    yield* begin
    const cache = yield* openCache(layer, source)
    expect(yield* cache.get("k")).toBe("v1")
    yield* end
    yield* untilCaching(cache)
    expect(logs).toEqual(OUTAGE)
  })
})

scenario("an answer that comes after the timeout is dropped, and is not taken for another call's", function* (logs) {
  const proxy = yield* startProxy(yield* startRedis())
  const store = yield* openNamespace(RedisStore.layer({ url: proxy.url }))
  yield* store.apply([put("a", "of a"), put("b", "of b")])

  yield* proxy.delay(LATE_MS)
  expect((yield* Effect.flip(store.read(["a"]))).message).toMatch(/was silent for 250 ms/)
  yield* proxy.heal
  yield* until("the reconnect", () => store.link().reachable)
  yield* eventually(
    "the late answer",
    Effect.map(proxy.delayed, (count) => count === 0),
  )

  expect(yield* store.read(["b"])).toEqual([expect.stringContaining("of b")])
  expect(store.count("Disconnected")).toBe(1)
  expect(logs).toEqual(OUTAGE)
})

scenario("a command whose answer was lost is not sent again", function* () {
  const redis = yield* startRedis()
  const proxy = yield* startProxy(redis)
  const store = yield* openNamespace(RedisStore.layer({ url: proxy.url, prefix: "shop" }))

  yield* proxy.delay(60_000)
  expect((yield* store.apply([put("k")]))[0]._tag).toBe("StoreError")
  expect(yield* ask(redis, "DEL", "shop:item:{k}")).toBe(1)
  yield* proxy.heal
  yield* until("the reconnect", () => store.link().reachable)

  expect(yield* store.read(["k"])).toEqual([undefined])
})

scenario("an idle node leaves a demoted primary, and does not trust its old data", function* (logs) {
  const [old, heir] = yield* Effect.all([startRedis(), startRedis()])
  const endpoint = yield* startProxy(old)
  const source = makeSource()
  const cache = yield* openCache(RedisStore.layer({ url: endpoint.url, timeout: PATIENT }), source)
  yield* cache.get("k")

  // Frozen, the new primary cannot overwrite what the old one holds.
  yield* heir.freeze
  yield* ask(old, "REPLICAOF", heir.host, heir.port)
  yield* until("the demotion to be noticed", () => logs.length > 0, 2_000)
  yield* source.set("k", "v2")
  expect(yield* ask(old, "GET", "seawall:item:{k}")).toContain("v1")
  expect(yield* cache.get("k")).toBe("v2")

  yield* heir.thaw
  yield* endpoint.retarget(heir)
  yield* untilCaching(cache, ["k"])
  expect(yield* ask(heir, "GET", "seawall:item:{k}")).toContain("v2")
  expect(logs).toEqual([expect.stringMatching(/^Warn: Redis is unavailable: .*READONLY/), OUTAGE[1]])
})

scenario("a change that a demoted primary refuses opens the breaker at once", function* () {
  const [old, heir] = yield* Effect.all([startRedis(), startRedis()])
  const store = yield* openNamespace(RedisStore.layer({ url: old.url, timeout: PATIENT }))
  yield* ask(old, "REPLICAOF", heir.host, heir.port)
  expect((yield* store.apply([put("k")]))[0]._tag).toBe("StoreError")
  expect(store.link().reachable).toBe(false)
})

scenario("an invalidation that a failover undid is made again", function* () {
  const [old, heir] = yield* Effect.all([startRedis(), startRedis()])
  yield* ask(heir, "REPLICAOF", old.host, old.port)
  const endpoint = yield* startProxy(old)
  const source = makeSource()
  const cache = yield* openCache(RedisStore.layer({ url: endpoint.url, timeout: PATIENT }), source)
  yield* cache.get("k")
  yield* untilReplicating(heir, old)

  yield* ask(heir, "REPLICAOF", "NO", "ONE")
  yield* cache.write("k", source.set("k", "v2"))
  expect(yield* ask(heir, "GET", "seawall:item:{k}")).toContain("v1")
  yield* endpoint.retarget(heir)
  yield* old.kill

  yield* untilCaching(cache, ["k"])
  expect(yield* ask(heir, "GET", "seawall:item:{k}")).toContain("v2")
})

scenario("a node whose feed falls silent has the new value within 2 s, and subscribes again", function* (logs) {
  const redis = yield* startRedis()
  const proxy = yield* startProxy(redis)
  const source = makeSource()
  const a = yield* openCache(RedisStore.layer({ url: redis.url, timeout: PATIENT }), source)
  const b = yield* openCache(RedisStore.layer({ url: proxy.url, timeout: "1 second" }), source, {
    strategies: [withLocalTier()],
  })
  yield* b.get("k")

  yield* proxy.blackHole("subscribers")
  yield* a.write("k", source.set("k", "v2"))
  yield* untilFeedLagHasPassed
  expect(yield* b.get("k")).toBe("v2")

  yield* proxy.heal
  yield* eventually(
    "the local tier's return",
    Effect.map(Effect.andThen(b.get("k"), b.stats), ({ localHits }) => localHits > 0),
  )
  yield* a.write("k", source.set("k", "v3"))
  yield* eventually(
    "the change to be heard",
    Effect.map(b.get("k"), (value) => value === "v3"),
    1_000,
  )
  expect(logs).toEqual([])
})

scenario("a feed that leads to another server than the commands is never trusted", function* () {
  const [redis, stranger] = yield* Effect.all([startRedis(), startRedis()])
  const proxy = yield* startProxy(redis)
  const store = yield* openNamespace(RedisStore.layer({ url: proxy.url, timeout: PATIENT }))

  yield* proxy.retarget(stranger)
  yield* proxy.cut("subscribers")
  yield* until("a second subscription to the wrong server", () => store.count("Cleared") >= 2)
  expect(store.link()).toMatchObject({ reachable: true, trustedUntil: 0 })

  yield* proxy.retarget(redis)
  yield* until("trust", () => store.link().trustedUntil > Date.now())
})
