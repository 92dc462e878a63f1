import { withDistributedMutex } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { startRedis } from "@seawall/servers"
import { Effect, Fiber } from "effect"
import { describe, expect } from "vitest"
import {
  ask,
  callsOf,
  claim,
  keysOf,
  makeSource,
  openCache,
  openNamespace,
  put,
  scenario,
  shared,
  topologies,
} from "./support.ts"

describe("a healthy Redis is not declared down, at the default timeout,", () => {
  const redis = shared(startRedis())
  const layer = (prefix) => RedisStore.layer({ url: redis.url, prefix })

  scenario("by an event loop that is blocked for 1 s", function* (logs) {
    const store = yield* openNamespace(layer("blocked"))
    yield* store.apply([put("k")])
    const read = yield* Effect.forkScoped(store.read(["k"]), { startImmediately: true })
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1_000)
    expect(yield* Fiber.join(read)).toEqual([expect.any(String)])
    expect(logs).toEqual([])
  })

  scenario("by a burst of 20,000 gets of cold keys", function* (logs) {
    const cache = yield* openCache(layer("burst"), makeSource(), { strategies: [withDistributedMutex()] })
    yield* Effect.forEach(keysOf(20_000), cache.get, { concurrency: "unbounded", discard: true })
    expect(yield* cache.stats).toMatchObject({ loads: 20_000, storeErrors: 0 })
    expect(logs).toEqual([])
  })

  scenario("by one call for 20,000 keys", function* (logs) {
    const store = yield* openNamespace(layer("many"))
    const keys = keysOf(20_000)
    yield* store.apply(keys.map((key) => put(key, key)))
    const texts = yield* store.read(keys)
    expect(keys.filter((key, index) => !texts[index].endsWith(`"${key}"}]`))).toEqual([])
    yield* store.clear
    expect(yield* ask(redis, "KEYS", "many:*")).toEqual(["many:%server"])
    expect(logs).toEqual([])
  })
})

for (const { name, start, layer } of [topologies[0], topologies[2]]) {
  scenario(`on ${name}, a new process reads and claims 20 values of 5 MiB with no outage`, function* (logs) {
    const servers = yield* start
    // Replicas would double the memory that this test takes.
    for (const [, replica] of servers.shards ?? []) yield* replica.kill
    const large = put("", "x".repeat(5 * 2 ** 20))
    const keys = keysOf(20)
    yield* (yield* openNamespace(layer(servers))).apply(keys.map((key) => ({ ...large, key })))
    expect(logs).toEqual([])

    const store = yield* openNamespace(layer(servers))
    const lengths = (texts) => new Set(texts.map((text) => text.length))
    expect(lengths(yield* store.read(keys))).toEqual(new Set([large.slot.length + 2]))
    // Each is larger than a command may fetch, so no number of them would block Redis for longer.
    const mgets = yield* Effect.forEach(servers.shards?.map(([first]) => first) ?? [servers], (one) =>
      callsOf(one, "mget"),
    )
    expect(mgets.reduce((sum, calls) => sum + calls)).toBe(keys.length)
    const replies = yield* store.apply(keys.map((key) => claim(key)))
    expect(lengths(replies.map(({ slot }) => slot))).toEqual(new Set([large.slot.length]))
    expect(logs).toEqual([])
  })
}
