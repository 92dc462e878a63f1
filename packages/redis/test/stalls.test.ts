import { CacheStore } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { startProxy, startRedis, until } from "@seawall/servers"
import { Effect, Exit, Fiber, Layer, Scope } from "effect"
import { describe, expect } from "vitest"
import { stall } from "./faults.ts"
import { makeTable, startNode } from "./processes.ts"
import {
  ask,
  callsOf,
  connect,
  eventually,
  keysOf,
  makeSource,
  openCache,
  openNamespace,
  PATIENT,
  scenario,
  untilCaching,
  untilHeartbeat,
} from "./support.ts"

/** A cache, and the namespace of its own store. */
const openWithNamespace = Effect.fnUntraced(function* (layer, source) {
  const same = Layer.succeed(CacheStore, yield* connect(layer))
  return { ...(yield* openCache(same, source)), namespace: yield* openNamespace(same) }
})

describe("a set that arrives after it has failed", () => {
  for (const ending of ["times out", "is cut off"]) {
    scenario(`does not undo a later write, when it ${ending}`, function* () {
      const redis = yield* startRedis()
      const proxy = yield* startProxy(redis)
      const source = makeSource()
      const other = yield* openCache(RedisStore.layer({ url: redis.url, timeout: PATIENT }), source)
      // The store alone, so that no owed invalidation can hide the late value.
      const setter = yield* openNamespace(RedisStore.layer({ url: proxy.url }))
      yield* other.set("k", "2")
      const slot = (yield* ask(redis, "GET", "seawall:item:{k}")).slice(1, -1)
      yield* other.invalidate("k")

      yield* untilHeartbeat(setter)
      yield* proxy.holdRequests
      const set = yield* Effect.forkScoped(setter.apply([{ _tag: "Put", key: "k", slot, ttlMs: 60_000 }]))
      yield* eventually(
        "the set to be held",
        Effect.map(proxy.held, (bytes) => bytes > slot.length),
      )
      if (ending === "is cut off") yield* proxy.cut()
      expect(yield* Fiber.join(set)).toMatchObject([{ _tag: "StoreError" }])
      yield* other.write("k", source.set("k", "3"))
      expect(yield* other.get("k")).toBe("3")

      yield* proxy.heal
      expect(yield* other.get("k")).toBe("3")
      expect((yield* other.stats).loads).toBe(1)
    })
  }
})

scenario("a process that was frozen serves fresh values, and its writes succeed", function* () {
  const redis = yield* startRedis()
  const proxy = yield* startProxy(redis)
  const keys = keysOf(10)
  const table = yield* makeTable(Object.fromEntries(keys.map((key) => [key, "v1"])))
  const start = (store, local) => startNode({ store, table, local })
  const [sleeper, writer] = yield* Effect.all(
    [start({ url: proxy.url }, true), start({ url: redis.url, timeout: PATIENT }, false)],
    { concurrency: 2 },
  )
  const oneCall = (...call) => Effect.andThen(sleeper.thaw, Effect.tap(sleeper.call(...call), sleeper.freeze))

  /** The process does not run for longer than its feed is trusted, and its connections are closed meanwhile. */
  const FROZEN_MS = 2_500
  const sleepThrough = (version) =>
    Effect.gen(function* () {
      yield* Effect.all([sleeper.freeze, Effect.sleep(FROZEN_MS), proxy.cut(), proxy.heal])
      for (const key of keys) yield* writer.call("write", key, version)
    })
  const untilLocal = eventually(
    "local copies",
    Effect.gen(function* () {
      const before = (yield* sleeper.call("stats")).localHits
      for (const key of keys) yield* sleeper.call("get", key)
      return (yield* sleeper.call("stats")).localHits === before + keys.length
    }),
  )

  yield* untilLocal
  yield* sleepThrough("v2")
  expect(yield* Effect.forEach(keys, (key) => oneCall("get", key))).toEqual(keys.map(() => "v2"))

  // It may also fall asleep while it is cut off, and rightly serving its copies.
  yield* Effect.all([sleeper.thaw, untilLocal, proxy.blackHole()])
  const outages = sleeper.log().split("unavailable").length
  yield* until("the outage", () => sleeper.log().split("unavailable").length > outages)
  yield* sleepThrough("v3")
  expect(yield* Effect.forEach(keys, (key) => oneCall("get", key))).toEqual(keys.map(() => "v3"))

  yield* Effect.all([sleeper.thaw, untilLocal, sleepThrough("v4")])
  for (const key of keys) yield* oneCall("write", key, "v5")
  expect(yield* Effect.forEach(keys, (key) => writer.call("get", key))).toEqual(keys.map(() => "v5"))
})

describe("a blip", () => {
  scenario("fails no set whose answer it took, and does not send that again", function* () {
    const redis = yield* startRedis()
    const proxy = yield* startProxy(redis)
    const store = yield* openWithNamespace(RedisStore.layer({ url: proxy.url, timeout: PATIENT }), makeSource())
    yield* store.set("k", "v1")
    const slot = (yield* ask(redis, "GET", "seawall:item:{k}")).slice(1, -1).replace("v1", "v2")

    yield* proxy.delay(60_000)
    const set = yield* Effect.forkScoped(store.namespace.apply([{ _tag: "Put", key: "k", slot, ttlMs: 60_000 }]))
    yield* until("the value to land", async () => (await redis.admin.get("seawall:item:{k}")).includes("v2"))
    const expiry = yield* ask(redis, "PEXPIRETIME", "seawall:item:{k}")
    yield* Effect.all([proxy.heal, proxy.cut()])
    expect(yield* Fiber.join(set)).toEqual([{ _tag: "Accepted" }])
    expect(yield* ask(redis, "PEXPIRETIME", "seawall:item:{k}")).toBe(expiry)
  })

  scenario("that ends just as the scope closes loses no owed invalidation", function* (logs) {
    const redis = yield* startRedis()
    const proxy = yield* startProxy(redis)
    const scope = yield* Scope.make()
    const cache = yield* Scope.provide(openCache(RedisStore.layer({ url: proxy.url }), makeSource()), scope)
    yield* untilCaching(cache, ["k"])

    yield* Effect.all([proxy.refuse, proxy.cut()])
    expect((yield* Effect.flip(cache.invalidate("k"))).reason._tag).toBe("StoreUnavailable")
    const closing = yield* Effect.forkDetach(Scope.close(scope, Exit.void), { startImmediately: true })
    yield* proxy.retarget(redis)
    yield* Fiber.join(closing)
    expect(yield* ask(redis, "EXISTS", "seawall:item:{k}")).toBe(0)
    expect(logs.join()).not.toContain("closed before")
  })
})

scenario(
  "after more invalidations than a process remembers, stalls and dropped connections cause no load and no replay",
  function* () {
    const redis = yield* startRedis()
    const proxy = yield* startProxy(redis)
    const source = makeSource()
    const cache = yield* openWithNamespace(RedisStore.layer({ url: proxy.url, timeout: 500 }), source)
    const warm = keysOf(1_000, "warm")
    for (let round = 0; round < 11; round++) {
      yield* Effect.forEach(keysOf(10_000, `${round}.`), cache.invalidate, { concurrency: "unbounded", discard: true })
    }
    yield* Effect.forEach(warm, cache.invalidate, { concurrency: "unbounded" })
    yield* untilCaching(cache, warm)

    source.loads = 0
    yield* ask(redis, "CONFIG", "RESETSTAT")
    for (const fault of [stall(redis, 800), proxy.cut(), stall(redis, 800)]) {
      const losses = cache.namespace.count("Disconnected")
      yield* untilHeartbeat(cache.namespace)
      yield* fault
      yield* cache.namespace.read(["k"]).pipe(Effect.ignore)
      yield* until("the loss", () => cache.namespace.count("Disconnected") > losses)
      yield* untilHeartbeat(cache.namespace)
      yield* cache.getMany(warm)
    }
    expect([source.loads, yield* callsOf(redis, "unlink")]).toEqual([0, 0])
  },
)

describe("invalidateAll beside many foreign keys", () => {
  const FOREIGN = 100_000
  const setUp = Effect.gen(function* () {
    const redis = yield* startRedis({ args: ["--enable-debug-command", "yes"] })
    const proxy = yield* startProxy(redis)
    const source = makeSource()
    const cache = yield* openWithNamespace(RedisStore.layer({ url: proxy.url, timeout: PATIENT }), source)
    const keys = keysOf(500)
    yield* untilCaching(cache, keys)
    yield* ask(redis, "DEBUG", "POPULATE", FOREIGN)
    yield* ask(redis, "CONFIG", "RESETSTAT")
    // The clearing must not outrun the test that follows its progress.
    yield* proxy.delay(5)
    for (const key of keys) yield* source.set(key, "v2")
    /** Waits for a sixth of the steps that the clearing takes, so that none that started over would ever end. */
    const someProgress = Effect.flatMap(callsOf(redis, "scan"), (before) =>
      eventually(
        "progress",
        Effect.map(callsOf(redis, "scan"), (calls) => calls > before + FOREIGN / 3_000),
      ),
    )
    const expectCleared = Effect.gen(function* () {
      yield* untilCaching(cache, keys)
      expect(yield* cache.getMany(keys)).toEqual(keys.map(() => "v2"))
    })
    return { redis, proxy, cache, someProgress, expectCleared }
  })

  scenario("goes on where it was each time the link drops, and succeeds", function* () {
    const { redis, proxy, cache, someProgress, expectCleared } = yield* setUp
    yield* Effect.raceFirst(cache.invalidateAll, Effect.forever(Effect.andThen(someProgress, proxy.cut())))
    expect(cache.namespace.count("Disconnected")).toBeGreaterThan(2)
    yield* expectCleared
    expect(yield* callsOf(redis, "scan")).toBeLessThan((2.2 * FOREIGN) / 1_000)
  })

  scenario("is made again in the background, once, after an outage that was too long to wait for", function* () {
    const { redis, proxy, cache, someProgress, expectCleared } = yield* setUp
    const clearing = yield* Effect.forkScoped(Effect.flip(cache.invalidateAll))
    yield* Effect.all([someProgress, someProgress, proxy.refuse, proxy.cut(), Fiber.join(clearing)])
    yield* proxy.retarget(redis)
    const before = yield* callsOf(redis, "scan")
    yield* expectCleared
    expect((yield* callsOf(redis, "scan")) - before).toBeLessThan((2.2 * FOREIGN) / 1_000)
  })
})
