import { Bloom, withBloom } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { startRedis, until } from "@seawall/servers"
import { Effect, Option, Schema, Stream } from "effect"
import { expect } from "vitest"
import {
  ask,
  claim,
  commit,
  eventually,
  incidents,
  invalidate,
  keysOf,
  openCache,
  openNamespace,
  PATIENT,
  put,
  scenario,
} from "./support.ts"

scenario(
  "a batch of small values is one MGET, and a batch of operations is one script that publishes nothing",
  function* () {
    const redis = yield* startRedis()
    const store = yield* openNamespace(RedisStore.layer({ url: redis.url, timeout: PATIENT }))
    const keys = keysOf(500)
    yield* ask(redis, "CONFIG", "RESETSTAT")

    const grants = yield* store.apply(keys.map((key) => claim(key)))
    yield* store.apply(keys.map((key, index) => commit(key, grants[index].number)))
    expect(yield* store.read(keys)).not.toContain(undefined)

    const stats = yield* ask(redis, "INFO", "commandstats")
    const calls = (name) => Number(new RegExp(`cmdstat_${name}:calls=(\\d+)`).exec(stats)?.[1] ?? 0)
    // A heartbeat is one script and one PUBLISH.
    expect({ scripts: calls("evalsha") - calls("publish"), mget: calls("mget") }).toEqual({ scripts: 2, mget: 1 })
  },
)

scenario("after a read has failed, the next ones look at sizes first", function* () {
  const redis = yield* startRedis()
  const store = yield* openNamespace(RedisStore.layer({ url: redis.url, timeout: PATIENT }))
  yield* store.apply([put("small")])
  yield* redis.kill
  yield* Effect.flip(store.read(keysOf(10)))
  yield* redis.restart

  yield* until("the reconnect", () => store.link().reachable)
  yield* store.read(keysOf(10))
  expect(yield* ask(redis, "INFO", "commandstats")).toContain("cmdstat_strlen:calls=10,")
})

scenario("a filter of several pieces keeps the keys of its fill and those added meanwhile", function* () {
  const { filter } = yield* openNamespace(RedisStore.layer({ url: (yield* startRedis()).url, timeout: PATIENT }))
  const geometry = Bloom.geometry(1_000_000, 0.0001)
  const [scanned, added] = ["scanned", "added"].map((prefix) => keysOf(2_000, prefix).map(Bloom.fingerprint))
  const bitmap = Bloom.empty(geometry)
  for (const key of scanned) Bloom.add(bitmap, key)

  yield* filter.beginFill({ ...geometry, token: "t", leaseMs: 60_000, maxAgeMs: 0 })
  yield* filter.add(added, 0)
  expect(yield* filter.finishFill("t", bitmap.bytes, Infinity)).toBe(true)

  for (const key of added) Bloom.add(bitmap, key)
  expect(Buffer.compare((yield* filter.download).bytes, bitmap.bytes)).toBe(0)
  expect(yield* filter.test([...scanned, ...added])).not.toContain(false)
})

for (const policy of ["noeviction", "allkeys-lru"]) {
  scenario(`a full Redis under ${policy} still invalidates, and rejects no existing key`, function* (logs) {
    const redis = yield* startRedis({ args: ["--maxmemory-policy", policy] })
    const rows = new Map(keysOf(50).map((key) => [key, "v1"]))
    const lookup = (key) => Effect.sync(() => Option.fromUndefinedOr(rows.get(key)))
    const bloom = withBloom({ capacity: 1_000, keys: Stream.suspend(() => Stream.fromIterable([...rows.keys()])) })
    const layer = RedisStore.layer({ url: redis.url, timeout: PATIENT })
    const cache = yield* openCache(layer, { lookup }, { value: Schema.Option(Schema.String), strategies: [bloom] })
    const store = yield* openNamespace(layer)
    const expectAllRows = Effect.map(
      Effect.suspend(() => cache.getMany([...rows.keys()])),
      (values) => expect(values).toEqual([...rows.values()].map(Option.some)),
    )
    yield* eventually("the filter", store.filter.download)
    yield* expectAllRows
    const [{ number }] = yield* store.apply([claim("loading")])

    // So low a limit keeps Redis full whatever is deleted or evicted.
    yield* ask(redis, "CONFIG", "SET", "maxmemory", "1")
    expect(yield* Effect.promise(() => redis.admin.set("x", "y").catch(String))).toMatch(/OOM/)

    rows.set("k0", "v2")
    yield* cache.invalidate("k0")
    yield* cache.write(
      "k1",
      Effect.sync(() => rows.set("k1", "v2")),
    )
    yield* cache.write(
      "new",
      Effect.sync(() => rows.set("new", "v1")),
    )
    yield* cache.expire("k2")
    yield* expectAllRows

    const replies = yield* store.apply([claim("cold"), invalidate("loading"), commit("loading", number)])
    expect(replies.map(({ _tag }) => _tag)).toEqual(["StoreError", "Accepted", "Refused"])

    rows.set("k3", "v2")
    yield* cache.invalidateAll
    yield* expectAllRows
    // One line from each of the two stores.
    expect(logs).toEqual(Array(2).fill(expect.stringMatching(/^Warn: Redis is full.*maxmemory/)))
    expect(yield* incidents("full")).toBe(2)
  })
}

scenario("clearing voids the leases of a full Redis", function* () {
  const redis = yield* startRedis()
  const store = yield* openNamespace(RedisStore.layer({ url: redis.url, timeout: PATIENT }))
  const [{ number }] = yield* store.apply([claim("k")])
  yield* ask(redis, "CONFIG", "SET", "maxmemory", "1")
  yield* store.clear
  expect(yield* store.apply([commit("k", number)])).toEqual([{ _tag: "Refused" }])
})
