import { RedisStore } from "@seawall/redis"
import { startProxy, startRedis, until, untilReplicating } from "@seawall/servers"
import { Effect } from "effect"
import { describe, expect } from "vitest"
import { FAULTS, OUTAGE, struckBy } from "./faults.ts"
import {
  ask,
  connect,
  eventually,
  makeSource,
  openCache,
  openNamespace,
  PATIENT,
  put,
  scenario,
  untilCaching,
  untilHeartbeat,
} from "./support.ts"

/** The length of a proxy's delay, which is well past the default timeout. */
const LATE_MS = 700

describe.each(FAULTS)("with Redis %s", (kind) => {
  scenario("a write does not start, an invalidate fails, and the old value is gone afterwards", function* () {
    const { layer, source, begin, end } = yield* struckBy(kind)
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
    )
    expect(yield* reader.get("untouched")).toBe("v1")
  })

  scenario("the application starts, and caches once Redis is there", function* (logs) {
    const { layer, source, begin, end } = yield* struckBy(kind)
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

scenario("a listener that throws costs its subscription, and not the process", function* () {
  const store = yield* connect(RedisStore.layer({ url: (yield* startRedis()).url, timeout: PATIENT }))
  const heard = []
  const { apply } = yield* store.open("item", ({ _tag }) => {
    heard.push(_tag)
    if (_tag === "Changed") throw new Error("a listener's fault")
  })
  yield* apply([put("k")])
  yield* until("a new subscription", () => /Changed.*Cleared/.test(heard.join()))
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

describe("when the feed closes", () => {
  /** The server gets no command from then on, until the proxy is healed. */
  const withFeedClosed = Effect.gen(function* () {
    const proxy = yield* startProxy(yield* startRedis())
    const store = yield* openNamespace(RedisStore.layer({ url: proxy.url, timeout: "1 minute" }))
    yield* untilHeartbeat(store)
    const before = store.events.length
    yield* Effect.andThen(proxy.holdRequests, proxy.cut("subscribers"))
    const distrust = () =>
      store.events.slice(before).filter(({ reachable, trustedUntil }) => reachable && !trustedUntil)
    return { proxy, store, distrust }
  })

  scenario("before the commands do, as it may when Redis dies, copies are trusted up to the outage", function* () {
    const { proxy, store, distrust } = yield* withFeedClosed
    yield* Effect.sleep(LATE_MS)
    yield* proxy.cut()
    yield* until("the outage", () => !store.link().reachable)
    expect(distrust()).toEqual([])
    expect(store.link().trustedUntil).toBe(0)
  })

  scenario("and Redis still answers, copies are not trusted until it is back", function* () {
    const { proxy, store, distrust } = yield* withFeedClosed
    yield* Effect.andThen(proxy.refuse, proxy.heal)
    yield* until("the end of trust", () => distrust().length > 0)
    expect(store.link()).toMatchObject({ reachable: true, trustedUntil: 0 })
  })
})
