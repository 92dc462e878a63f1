import { ChangeLog, Bloom } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { startCluster, startRedis, until } from "@seawall/servers"
import { Effect } from "effect"
import fc from "fast-check"
import { Cluster, Redis } from "ioredis"
import { describe, expect, test } from "vitest"
import { cacheNames, keyOf, storeNames } from "../src/internal/store/names.ts"
import {
  ask,
  claim,
  commit,
  keysOf,
  makeSource,
  openCache,
  openNamespace,
  PATIENT,
  put,
  scenario,
  shared,
} from "./support.ts"

const redis = shared(startRedis())
const layer = (prefix, url = redis.url) => RedisStore.layer({ url, prefix, timeout: PATIENT })
const ownClient = (client) =>
  Effect.acquireRelease(Effect.succeed(client), () => Effect.sync(() => client.disconnect()))

test("a name gives back its key after a trip through UTF-8, and belongs to one prefix and cache alone", () => {
  const unit = fc.constantFrom(..."a:{}%*?[]\\ \n\0é😀u7B", "\ud800", "\udc00")
  const text = fc.string({ unit, maxLength: 4 })
  const namesOf = (prefix, cache) => cacheNames(storeNames(prefix, 0), "standalone", cache)
  const owners = new Map()
  fc.assert(
    fc.property(text, text, text, (prefix, cache, key) => {
      const { base, entry } = namesOf(prefix, cache)
      expect(keyOf(Buffer.from(entry(key)).toString(), base)).toBe(key)
      expect(entry(key)).toMatch(/^[^{}*?[\]\\]*\{[^{}]+\}$/)
      expect(owners.get(base) ?? [prefix, cache]).toEqual([prefix, cache])
      owners.set(base, [prefix, cache])
    }),
    { seed: 1, numRuns: 2_000 },
  )
})

scenario("ordinary keys stay readable, and a lease is one more key that expires", function* () {
  const store = yield* openNamespace(layer("shop:eu"), "product")
  yield* store.apply([put("42"), put("café au lait:2"), claim("7")])
  expect((yield* ask(redis, "KEYS", "shop:eu:*")).toSorted()).toEqual([
    "shop:eu:%server",
    "shop:eu:product:{42}",
    "shop:eu:product:{7}:lease",
    "shop:eu:product:{café au lait:2}",
  ])
  expect(yield* ask(redis, "PTTL", "shop:eu:product:{7}:lease")).toBeGreaterThan(0)
})

scenario("prefixes, caches and dbs neither clear nor hear one another", function* () {
  const places = [
    ["a", "b"],
    ["a", "b:c"],
    ["a:b", "c"],
    ["a", "*"],
    ["*", "b"],
    ["a:", "b"],
    ["", ""],
    ["a", "b", 1],
  ]
  const stores = yield* Effect.forEach(places, ([prefix, cache, db = 0]) =>
    openNamespace(layer(prefix, `${redis.url}/${db}`), cache),
  )
  yield* ask(redis, "SET", "a:b:foreign", "mine")
  for (const store of stores) yield* store.apply([put("k")])

  for (const [index, store] of stores.entries()) {
    expect(yield* store.read(["k"]), `before clearing ${places[index]}`).toEqual([expect.any(String)])
    yield* store.clear
    expect(yield* store.read(["k"])).toEqual([undefined])
  }
  const cleared = Date.now()
  yield* until("a later heartbeat on each feed", () =>
    stores.every((store) => store.link().trustedUntil > cleared + 2_000),
  )
  for (const store of stores) expect([store.count("Changed"), store.count("Cleared")]).toEqual([1, 1])
  expect(yield* ask(redis, "GET", "a:b:foreign")).toBe("mine")
})

scenario(
  "a client's keyPrefix and db apply to keys, clearing and the feed, and the client is left alone",
  function* () {
    const client = yield* ownClient(new Redis(`${redis.url}/2`, { keyPrefix: "app:" }))
    const source = makeSource()
    yield* Effect.promise(() => client.set("foreign", "mine"))
    const plain = yield* openNamespace(layer("shop", `${redis.url}/2`))
    const same = yield* openNamespace(layer("app:shop", `${redis.url}/2`))
    yield* plain.apply([put("k")])

    yield* Effect.scoped(
      Effect.gen(function* () {
        const cache = yield* openCache(RedisStore.layerClient(client, { prefix: "shop", timeout: PATIENT }), source)
        yield* cache.get("k")
        expect(yield* Effect.promise(() => client.get("shop:item:{k}"))).toContain("v1")
        yield* cache.invalidateAll
        yield* cache.get("k")
      }),
    )

    expect(source.loads).toBe(2)
    yield* until("the announcement", () => same.count("Cleared") === 1)
    expect(plain.count("Cleared")).toBe(0)
    expect(yield* plain.read(["k"])).toEqual([expect.any(String)])
    expect(yield* Effect.promise(() => client.get("foreign"))).toBe("mine")
  },
)

scenario(
  "a key of another type under one of Seawall's names is a miss, is replaced, and fails nothing",
  function* (logs) {
    const source = makeSource()
    for (const name of ["{a}", "{b}:lease", "{item}:filter", "{item}:draft", "{item}:holds"]) {
      yield* ask(redis, "HSET", `typed:item:${name}`, "field", "value")
    }
    const cache = yield* openCache(layer("typed"), source)
    for (let round = 0; round < 2; round++) expect(yield* cache.getMany(["a", "b", "c"])).toEqual(["v1", "v1", "v1"])
    yield* cache.write("c", Effect.void)
    expect(yield* cache.stats).toMatchObject({ loads: 3, storeErrors: 0 })
    expect(logs).toEqual([])
  },
)

scenario("a load is stored though Redis loses its scripts between claim and commit", function* (logs) {
  const store = yield* openNamespace(layer("flushed"))
  const [{ number }] = yield* store.apply([claim("k")])
  yield* ask(redis, "SCRIPT", "FLUSH")
  expect(yield* store.apply([commit("k", number, "kept")])).toEqual([{ _tag: "Accepted" }])
  expect(yield* store.read(["k"])).toEqual([expect.stringContaining("kept")])
  expect(logs).toEqual([])
})

scenario("a filter or draft that is evicted or cut short is not brought back, and rejects nothing", function* () {
  const { filter } = yield* openNamespace(layer("evicted"))
  const keys = [Bloom.fingerprint("k")]
  const begin = filter.beginFill({ bits: 1_024, hashes: 3, token: "t", leaseMs: 60_000, maxAgeMs: 0 })
  const finish = filter.finishFill("t", new Uint8Array(128), 60_000)
  yield* Effect.all([begin, finish, begin])
  expect(yield* filter.test(keys)).toEqual([false])
  const header = yield* ask(redis, "GETRANGE", "evicted:item:{item}:filter", 0, 159)

  yield* ask(redis, "DEL", "evicted:item:{item}:filter", "evicted:item:{item}:draft")
  yield* filter.add(keys, 0)
  expect(yield* finish).toBe(false)
  expect(yield* ask(redis, "KEYS", "evicted:*")).toEqual(["evicted:%server"])

  yield* ask(redis, "SET", "evicted:item:{item}:filter", header)
  expect(yield* filter.test(keys)).toBeUndefined()
})

describe("on Cluster", () => {
  const cluster = shared(startCluster())

  scenario("braces in the prefix, the name and the keys all work, and keys spread over every shard", function* () {
    const source = makeSource()
    const store = RedisStore.layerCluster({ nodes: cluster.nodes, prefix: "{app}", timeout: PATIENT })
    const cache = yield* openCache(store, source, { name: "{}a{b}" })
    const keys = ["", "{", "}x", "{}x", "a{b}c", ...keysOf(1_000, "{same}")]
    const sizes = Effect.forEach([0, 1, 2], (shard) =>
      Effect.flatMap(cluster.primary(shard), (primary) => ask(primary, "DBSIZE")),
    )

    yield* cache.getMany(keys)
    yield* cache.getMany(keys)
    expect(yield* cache.stats).toMatchObject({ loads: keys.length, storeErrors: 0 })
    expect(Math.min(...(yield* sizes))).toBeGreaterThan(250)
    yield* cache.invalidateAll
    // What stays is each primary's record, the note on the cache's keys, and the tags' logs.
    expect((yield* sizes).reduce((sum, size) => sum + size)).toBe(3 + 1 + ChangeLog.LOGS)
  })

  scenario("an ioredis Cluster that has not connected gives its nodes and its keyPrefix", function* () {
    const client = new Cluster([cluster.servers[4].url], { lazyConnect: true, keyPrefix: "app:" })
    const store = yield* openNamespace(RedisStore.layerClient(client, { prefix: "shop", timeout: PATIENT }))
    yield* store.apply([put("k")])
    const primary = yield* cluster.primary(yield* cluster.shardOf("{k}"))
    expect(yield* ask(primary, "EXISTS", "app:shop:item:{k}")).toBe(1)
  })

  scenario("the layer for one server says which layer to use", function* () {
    const error = yield* Effect.flip(openNamespace(layer("shop", cluster.servers[0].url)))
    expect(error.message).toContain("RedisStore.layerCluster")
  })
})
