import { Store, withDistributedMutex, withLocalTier } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { bundled, startProxy, startRedis, until } from "@seawall/servers"
import { Effect } from "effect"
import { Redis } from "ioredis"
import { spawn } from "node:child_process"
import { describe, expect } from "vitest"
import { FAULTS, OUTAGE, stall, struckBy } from "./faults.ts"
import {
  ask,
  eventually,
  incidents,
  keysOf,
  makeSource,
  millisOf,
  openCache,
  PATIENT,
  scenario,
  untilCaching,
} from "./support.ts"

/** The length of an outage in which several attempts to reconnect fail. None of them may be logged. */
const LONG_OUTAGE_MS = 1_300

/** Waits until no heartbeat from before now can vouch for a local copy. */
const untilFeedLagHasPassed = Effect.suspend(() => {
  const lapsesAt = Date.now() + Store.MAX_FEED_LAG_MS
  return until("the feed's longest lag to pass", () => Date.now() >= lapsesAt)
})

describe.each(FAULTS)("with Redis %s", (kind) => {
  scenario("gets wait for one timeout at most, then for nothing, and caching resumes within 3 s", function* (logs) {
    const { layer, source, begin, end } = yield* struckBy(kind)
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
})

// These only wait, and so can share the machine with each other.
describe.concurrent("within 2 s,", () => {
  for (const kind of FAULTS) {
    scenario(`an idle node notices that Redis is ${kind}, and its local tier goes on serving`, function* (logs) {
      const { layer, source, begin } = yield* struckBy(kind)
      const cache = yield* openCache(layer, source, { strategies: [withLocalTier({ whenCutOff: "serve" })] })
      yield* cache.get("k")

      yield* begin
      yield* until("the outage to be noticed", () => logs.length > 0, 2_000)
      yield* untilFeedLagHasPassed

      expect(yield* cache.get("k")).toBe("v1")
      expect(yield* cache.stats).toMatchObject({ loads: 1, localHits: 1 })
    })
  }

  scenario("of the end of an outage, a store is back whose ioredis client would wait 10 s to connect", function* () {
    const proxy = yield* startProxy(yield* startRedis())
    const cache = yield* openCache(RedisStore.layerClient(new Redis(proxy.url, { lazyConnect: true })), makeSource())
    // It ends in the third attempt, which would last four seconds if each had twice as long as the one before.
    yield* Effect.all([proxy.blackHole(), cache.get("k"), Effect.sleep(3_300), proxy.heal])
    expect(yield* millisOf(untilCaching(cache))).toBeLessThan(2_000)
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

  scenario("a node whose feed falls silent has the new value, and subscribes again", function* (logs) {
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
})

scenario("a blip of 0.4 s fails no change of any kind", function* (logs) {
  const redis = yield* startRedis()
  const source = makeSource()
  const cache = yield* openCache(RedisStore.layer({ url: redis.url }), source)
  const keys = keysOf(35)
  yield* untilCaching(cache, keys)

  const writes = keys.map((key, index) => Effect.delay(cache.write(key, source.set(key, "v2")), 10 * index))
  const others = [cache.invalidate("a"), cache.expire("b"), cache.invalidateAll]
  yield* stall(redis, 400)
  yield* Effect.all([...writes, ...others], { concurrency: "unbounded" })
  expect(yield* cache.getMany(keys)).toEqual(keys.map(() => "v2"))
  expect(logs[0]).toMatch(/^Warn: Redis is unavailable/)
})

for (const fault of ["kill", "freeze"]) {
  scenario(`a process exits within 3 s of closing its scope, after a ${fault} of Redis`, function* () {
    const server = yield* startRedis()
    const main = bundled(new URL("./fixtures/closingProcess.ts", import.meta.url))
    const child = yield* Effect.acquireRelease(
      Effect.sync(() => spawn(process.execPath, [main, server.url])),
      (child) => Effect.sync(() => child.kill("SIGKILL")),
    )
    let output = ""
    child.stdout.on("data", (chunk) => (output += chunk))
    yield* until("the process to be ready", () => output.includes("ready"))

    yield* server[fault]
    child.stdin.end()
    expect(yield* millisOf(until("the exit", () => child.exitCode !== null))).toBeLessThan(3_000)
    expect(child.exitCode).toBe(0)
  })
}

describe("over a link of 10 Mbit/s", () => {
  const setUp = Effect.fnUntraced(function* (bytes) {
    const redis = yield* startRedis()
    const proxy = yield* startProxy(redis)
    const lookup = (key) => Effect.succeed(key.startsWith("large") ? "x".repeat(bytes) : "small")
    const cache = yield* openCache(RedisStore.layer({ url: proxy.url }), { lookup })
    return { redis, proxy, cache }
  })

  for (const direction of ["fetched", "stored"]) {
    scenario(
      `when more is ${direction} than it carries, gets give up on the store, and that is logged`,
      function* (logs) {
        const { proxy, cache } = yield* setUp(100_000)
        const large = keysOf(100, "large")
        yield* untilCaching(cache, direction === "fetched" ? [...large, "small"] : ["small"])

        yield* proxy.throttle(10e6)
        const both = (key) => Effect.all([cache.get(key), millisOf(cache.get("small"))], { concurrency: 2 })
        const results = yield* Effect.forEach(large, (key, index) => Effect.delay(both(key), 40 * index), {
          concurrency: "unbounded",
        })
        // Without giving up, the last would wait 4 s. The bound leaves room for a busy machine.
        expect(Math.max(...results.map(([, millis]) => millis))).toBeLessThan(1_500)
        expect(logs).toEqual([expect.stringMatching(/^Warn: Redis is slow: .*timeout/)])
        expect(yield* incidents("slow")).toBe(1)
        yield* proxy.heal
        yield* untilCaching(cache, large)
      },
    )
  }

  scenario("a value of 0.5 MB is stored, by a load and by set, with no outage", function* (logs) {
    const { redis, proxy, cache } = yield* setUp(500_000)
    yield* proxy.throttle(10e6)
    yield* cache.get("large")
    yield* cache.set("by hand", "y".repeat(500_000))
    expect(yield* ask(redis, "EXISTS", "seawall:item:{large}", "seawall:item:{by hand}")).toBe(2)
    expect(yield* incidents("outage")).toBe(0)
    expect(logs.join()).not.toContain("unavailable")
  })
})
