import { CacheStore, CacheWriter, Tags, withBloom, withLocalTier } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { startRedis, until } from "@seawall/servers"
import { Deferred, Effect, Fiber, Option, Schema, Stream } from "effect"
import { describe, expect } from "vitest"
import { cacheOn, eventsOf, seawall, spawnSeawall, start } from "./cliSupport.ts"
import { ask, connect, eventually, keysOf, PATIENT, scenario, shared, untilRejecting } from "./support.ts"

const redis = shared(startRedis())
let serial = 0

/** A store under a new prefix, and the command for it. */
const shop = Effect.gen(function* () {
  const prefix = `shop${++serial}`
  const store = yield* connect(RedisStore.layer({ url: redis.url, prefix, timeout: PATIENT }))
  const env = { REDIS_URL: redis.url, SEAWALL_PREFIX: prefix }
  const tags = yield* Effect.provideService(Tags.make(), CacheStore, store)
  return { prefix, store, env, tags, run: (...argv) => seawall(argv, env) }
})

/** A get that has begun its lookup, and ends with "old" when it is let go. */
const loading = Effect.fnUntraced(function* (store, options = {}) {
  const [began, gate] = [yield* Deferred.make(), yield* Deferred.make()]
  const lookup = () => Effect.andThen(Deferred.succeed(began, undefined), Deferred.await(gate))
  const cache = yield* cacheOn(store, "item", { lookup, ...options })
  const fiber = yield* Effect.forkChild(cache.get("k"))
  yield* Deferred.await(began)
  const hasEnded = Effect.map(cache.stats, ({ refusedCommits }) => refusedCommits > 0)
  const letGo = Effect.andThen(Deferred.succeed(gate, "old"), Fiber.join(fiber))
  return { cache, finish: Effect.andThen(letGo, eventually("the refusal of its value", hasEnded)) }
})

describe("list", () => {
  scenario("counts entries and their bytes, and nothing else that lies among them", function* () {
    const { store, prefix, run } = yield* shop
    const keys = keysOf(2_500)
    yield* (yield* cacheOn(store, "a:b*", { lookup: () => Effect.succeed("é"), tags: () => ["x", "y"] })).getMany(keys)
    const unstored = yield* cacheOn(store, "unstored", { ttl: 0 })
    yield* Effect.all([unstored.get("k"), (yield* cacheOn(store, "page")).get("k")])
    yield* (yield* cacheOn(
      yield* connect(RedisStore.layer({ url: redis.url, prefix: `${prefix}:eu`, timeout: PATIENT })),
      "other",
    )).get("k")
    yield* ask(redis, "SET", `${prefix}:unstored:{stamp}`, '[{"stamp":"abc"}]')
    yield* ask(redis, "SET", `${prefix}:session:1`, "the application's own")
    yield* ask(redis, "HSET", `${prefix}:cart:{1}`, "the application's", "own")

    const texts = yield* ask(redis, "MGET", ...keys.map((key) => `${prefix}:a%3Ab%2A:{${key}}`))
    const { json } = yield* run("list", "--json")
    expect(json.caches.map(({ name, entries }) => [name, entries])).toEqual([
      ["a:b*", 2_500],
      ["page", 1],
      ["unstored", 0],
    ])
    expect(json).toMatchObject({ prefix, tags: 2 })
    expect(json.caches[0].bytes).toBe(Buffer.byteLength(texts.join("")))
    expect((yield* run("list")).out).toMatch(/^cache +entries +bytes.*\na:b\* +2,500 +[\d.]+ KiB/)
    expect((yield* run("show", "unstored", "stamp")).out).toBe("No such entry: unstored stamp\n")
  })
})

describe("keys", () => {
  scenario("gives the keys that have a value, in order, and tells an empty cache from none", function* () {
    const { store, run } = yield* shop
    const cache = yield* cacheOn(store, "a*", { key: Schema.Int })
    yield* Effect.all([cache.getMany([10, 9, -1]), (yield* cacheOn(store, "ab")).get("other")])
    const unstored = yield* cacheOn(store, "unstored", { ttl: 0 })
    yield* (yield* cacheOn(store, "page", { lookup: unstored.get })).get("leaves a stamp")

    expect(yield* cache.write(7, run("keys", "a*"))).toMatchObject({ code: 0, out: "-1\n9\n10\n", err: "" })
    expect(yield* run("keys", "unstored")).toMatchObject({ code: 0, out: "", err: "unstored has no entries.\n" })
    expect(yield* run("keys", "pgae")).toMatchObject({ code: 1, out: "", err: expect.stringContaining('"page"') })
  })

  scenario("stops scanning at its limit, and says that there are more", function* () {
    const own = yield* startRedis()
    const store = yield* connect(RedisStore.layer({ url: own.url, timeout: PATIENT }))
    yield* (yield* cacheOn(store, "item")).getMany(keysOf(2_100))
    const run = (...argv) => seawall(["keys", "item", ...argv], { REDIS_URL: own.url })
    yield* ask(own, "CONFIG", "RESETSTAT")
    const { out, err } = yield* run()
    expect([out.match(/\n/g).length, err]).toEqual([100, expect.stringContaining("--limit")])
    expect(yield* ask(own, "INFO", "commandstats")).toContain("cmdstat_scan:calls=1,")
    expect((yield* run("--limit", "2099", "--json")).json.more).toBe(true)
    expect((yield* run("--limit", "2100", "--json")).json).toEqual({ cache: "item", keys: keysOf(2_100), more: false })
  })
})

describe("show", () => {
  scenario("gives each version, and does not guess the age of a plain entry", function* () {
    const { store, run } = yield* shop
    yield* (yield* cacheOn(store, "item", { version: "one" })).get("k")
    const next = yield* cacheOn(store, "item", { version: "two", ttl: Infinity, lookup: () => Effect.succeed("v2") })
    yield* next.get("k")

    const [{ versions, now, lease }] = (yield* run("show", "item", "k", "--json")).json.keys
    expect(versions).toMatchObject([
      { version: "two", state: "fresh", value: "v2", ageMs: null, freshUntil: null, expiresAt: null },
      { version: "one", state: "fresh", value: "v1", ageMs: null },
    ])
    expect((versions[1].freshUntil - now) / 3_600_000).toBeCloseTo(1, 1)
    expect(lease).toBe(null)
    expect((yield* run("show", "item", "k")).out).toMatch(
      /version two\n +state +fresh\n +age +unknown.*expires +never/s,
    )

    yield* next.expire("k")
    expect((yield* run("show", "item", "k")).out).toMatch(/state +stale.*marked stale/s)
  })

  scenario("gives the age, and says which tags and dependencies still hold", function* () {
    const { store, run, tags } = yield* shop
    const price = yield* cacheOn(store, "price", { key: Schema.Number })
    const page = yield* cacheOn(store, "page", { lookup: () => price.get(7), tags: () => ["a", "b"] })
    const before = Date.now()
    yield* page.get("home")
    const look = Effect.map(run("show", "page", "home", "--json"), ({ json }) => json.keys[0].versions[0])

    const fresh = yield* look
    expect(fresh).toMatchObject({ state: "fresh", dependencies: [{ cache: "price", key: "7", holds: true }] })
    expect(fresh.loadedAt).toBeGreaterThanOrEqual(before - 1)
    expect(fresh.ageMs).toBeLessThanOrEqual(Date.now() - fresh.loadedAt)

    yield* tags.invalidate("b")
    expect(yield* look).toMatchObject({
      state: "invalid",
      tags: [
        { tag: "a", holds: true },
        { tag: "b", holds: false },
      ],
    })
    yield* price.invalidate(7)
    expect((yield* run("show", "page", "home")).out).toMatch(
      /b \(no longer holds\)\n +a \(holds\)\n +depends on +price 7 \(no longer/,
    )
  })

  scenario("knows a dependency on a whole cache, and cuts a long list", function* () {
    const { store, run } = yield* shop
    const price = yield* cacheOn(store, "price")
    const page = yield* cacheOn(store, "page", { lookup: (count) => Effect.as(price.getMany(keysOf(+count)), "v") })
    yield* page.getMany(["30", "10200"])
    expect((yield* run("show", "page", "30")).out).toContain("and 10 more")
    expect((yield* run("show", "page", "30", "--full")).out.match(/\(holds\)/g)).toHaveLength(30)
    expect((yield* run("show", "page", "10200")).out).toContain("price as a whole (holds)")
    yield* price.invalidate("another")
    expect((yield* run("show", "page", "10200")).out).toContain("price as a whole (no longer holds)")
  })

  scenario("gives the lease and the intents of a key that has no entry", function* () {
    const { store, run } = yield* shop
    const { cache, finish } = yield* loading(store)
    const during = yield* run("show", "item", "k", "--json")
    expect(during).toMatchObject({ code: 1, json: { found: false, keys: [{ lease: { voided: false }, intents: [] }] } })
    const { out } = yield* cache.write("k", run("show", "item", "k"))
    expect(out).toMatch(/^No such entry: item k\n.*lease +held by .*voided.*\n +writes +\S+ whose intent lasts until/s)
    yield* finish
  })

  scenario("escapes what a terminal would obey, and cuts a huge value unless asked", function* () {
    const { store, run, prefix } = yield* shop
    const nasty = "\u001b[2J\u009b\u202e\r\u007f"
    const value = nasty + "x".repeat(100_000)
    yield* (yield* cacheOn(store, nasty, { lookup: () => Effect.succeed(value), tags: () => [nasty] })).get(nasty)
    const show = (...flags) => run("show", nasty, nasty, ...flags)
    const [cut, full, json] = [yield* show(), yield* show("--full"), yield* show("--json")]
    for (const { out, err } of [cut, full, json, yield* run("list"), yield* run("show", "typo", "k")]) {
      expect(out + err).toContain("\\u001b[2J\\u009b\\u202e")
      expect(out + err).toMatch(/^[ -~…\n]*$/)
    }
    expect(cut.out.length).toBeLessThan(3_000)
    expect(cut.out).toContain("--full")
    expect(JSON.parse(/value +(.*)/.exec(full.out)[1])).toBe(value)
    expect(json.json.keys[0].versions[0].value).toBe(value)

    yield* ask(redis, "SET", `${prefix}:item:{k}`, '[{"format":9}]')
    expect(yield* run("show", "item", "k")).toMatchObject({ code: 1, out: expect.stringContaining("cannot read") })
  })
})

describe("invalidate", () => {
  for (const argv of [
    ["item", "k"],
    ["item", "--all"],
    ["--tag", "t"],
  ]) {
    scenario(`${argv.join(" ")} says that there was no entry, and stops a load in flight from storing`, function* () {
      const { store, run } = yield* shop
      const { cache, finish } = yield* loading(store, { tags: () => ["t"] })
      expect(yield* run("invalidate", ...argv)).toMatchObject({
        code: 0,
        out: expect.stringMatching(/no (such |valid )?entr/i),
      })
      yield* finish
      expect(yield* cache.getSuccess("k")).toEqual(Option.none())
    })

    scenario(`${argv.join(" ")} reaches a local tier, and leaves another cache alone`, function* () {
      const { store, run } = yield* shop
      const cache = yield* cacheOn(store, "item", { tags: () => ["t"], strategies: [withLocalTier({ ttl: "1 hour" })] })
      const other = yield* cacheOn(store, "item2", { tags: () => ["u"] })
      yield* other.get("k")
      yield* eventually(
        "a local hit",
        Effect.map(Effect.andThen(cache.get("k"), cache.stats), (stats) => stats.localHits),
      )
      expect(yield* run("invalidate", ...argv, "--json")).toMatchObject({ code: 0, json: { found: true } })
      yield* eventually("the copy to go", Effect.map(cache.getSuccess("k"), Option.isNone))
      expect(yield* other.getSuccess("k")).toEqual(Option.some("v1"))
    })
  }

  scenario("lets a row that was inserted by hand past the Bloom filter", function* () {
    const { store, run } = yield* shop
    const strategies = [withBloom({ capacity: 100, keys: Stream.make("old") })]
    const lookup = (key) => (key === "new" ? Effect.succeedSome("v1") : Effect.succeedNone)
    const options = { value: Schema.Option(Schema.String), lookup, strategies }
    const cache = yield* cacheOn(store, "item", options)
    yield* untilRejecting(cache)
    expect(yield* cache.get("new")).toEqual(Option.none())
    yield* run("invalidate", "item", "new")
    expect(yield* cache.get("new")).toEqual(Option.some("v1"))
    expect((yield* run("list", "--json")).json.caches[0].filterBytes).toBeGreaterThan(160)
  })

  scenario("--hold-for keeps a key or a tag out of the store, and clears a cache twice", function* () {
    const { store, run, env } = yield* shop
    const cache = yield* cacheOn(store, "item", { tags: (_, key) => [key] })
    yield* run("invalidate", "item", "a", "--hold-for", "1m")
    yield* run("invalidate", "--tag", "b", "--hold-for=60 seconds")
    yield* cache.getMany(["a", "b", "c"])
    const isCached = (key) => Effect.map(cache.getSuccess(key), Option.isSome)
    expect(yield* Effect.forEach(["a", "b", "c"], isCached)).toEqual([false, false, true])
    const [{ heldUntil, now }] = (yield* run("show", "item", "a", "--json")).json.keys
    expect((heldUntil - now) / 60_000).toBeCloseTo(1, 0)

    const following = yield* start(["follow", "--json"], env)
    yield* until("the feed", () => following.err)
    yield* run("invalidate", "item", "--all", "--hold-for", "50ms")
    yield* until("two clearings", () => eventsOf(following).filter(({ event }) => event === "cleared").length === 2)
  })

  scenario("says why a list, a pattern or an accent that is composed otherwise finds nothing", function* () {
    const { store, run } = yield* shop
    const [composed, decomposed] = ["caf\u00e9", "cafe\u0301"]
    const keys = ["a", "b", "shoe:1", composed, `${decomposed}s`, "x,y*"]
    for (const name of ["item", composed])
      yield* (yield* cacheOn(store, name, { tags: (_, key) => [key] })).getMany(keys)
    const hints = {
      "a,b": /A comma is part of a (tag.*Repeat --tag|key.*once for each)/,
      "shoe:*": /is no pattern/,
      [decomposed]: `(Unicode NFC). Copy it from here: ${composed}`,
      [`${composed}s`]: `(Unicode NFD). Copy it from here: ${decomposed}s`,
    }
    for (const command of [
      ["show", "item"],
      ["invalidate", "item"],
      ["invalidate", "--tag"],
    ]) {
      for (const [typed, hint] of Object.entries(hints)) expect((yield* run(...command, typed)).err).toMatch(hint)
      for (const typed of ["x,y*", "th\u00e9"]) expect((yield* run(...command, typed)).err).toBe("")
    }
    expect((yield* run("invalidate", decomposed, "--all")).err).toContain(`Copy it from here: ${composed}`)
  })

  scenario("names the caches that exist when given one that does not", function* () {
    const { store, run } = yield* shop
    yield* cacheOn(store, "product")
    for (const argv of [
      ["show", "prodcut", "1"],
      ["invalidate", "prodcut", "--all"],
      ["invalidate", "prodcut", "1", "--hold-for", "9s"],
    ]) {
      expect(yield* run(...argv)).toMatchObject({ code: 1, err: expect.stringContaining('The caches are "product".') })
    }
  })
})

describe("follow", () => {
  scenario("shows one cache, and tags as tags", function* () {
    const { store, env, tags } = yield* shop
    const [item, other] = [yield* cacheOn(store, "item"), yield* cacheOn(store, "other")]
    const [one, all] = [yield* start(["follow", "item", "--json"], env), yield* start(["follow"], env)]
    yield* until("both feeds", () => one.err && all.err)
    yield* Effect.all([
      other.invalidate("x"),
      item.invalidate("{\n}"),
      tags.invalidate("#t"),
      item.invalidateAll,
      tags.invalidateAll,
    ])
    yield* until("the last event", () => [one, all].every(({ out }) => out.includes("tags-cleared")))

    expect(eventsOf(one)).toEqual([
      { event: "changed", cache: "item", key: "{\n}" },
      { event: "tag", tag: "#t" },
      { event: "cleared", cache: "item" },
      { event: "tags-cleared" },
    ])
    expect(all.out).toMatch(/^\S+Z +changed +other x\n\S+ +changed +item "\{\\n\}"\n\S+ +tag +#t\n/)
  })

  scenario("and list take none of Seawall's own keys for a key or a tag", function* () {
    const { store, env, run } = yield* shop
    const inner = yield* cacheOn(store, "inner", { tags: () => [] })
    const outer = yield* cacheOn(store, "outer", { lookup: inner.get })
    const following = yield* start(["follow", "--json"], env)
    yield* until("the feed", () => following.err)
    yield* outer.get("k")
    expect((yield* run("list", "--json")).json.tags).toBe(0)
    expect((yield* run("show", "inner", "k", "--json")).json.keys[0].versions[0].tags).toEqual([])

    yield* CacheWriter.transaction(inner.invalidateAll)
    yield* outer.invalidate("last")
    yield* until("the last change", () => following.out.includes("last"))
    expect(new Set(eventsOf(following).map(({ event, key }) => key ?? event))).toEqual(new Set(["cleared", "last"]))
  })

  scenario("marks a stretch in which it was not subscribed, and goes on", function* () {
    const { store, env } = yield* shop
    const item = yield* cacheOn(store, "item")
    const following = yield* start(["follow", "--json"], env)
    yield* until("the feed", () => following.err)
    yield* ask(redis, "CLIENT", "KILL", "TYPE", "pubsub")
    yield* until("its return", () => following.out.includes("resumed"))
    yield* item.invalidate("k")
    yield* until("the change", () => following.out.includes("changed"))
    expect(eventsOf(following).map(({ event }) => event)).toEqual(["gap", "resumed", "changed"])
  })

  scenario("as a process, ends quietly when its reader has gone", function* () {
    const { store, env } = yield* shop
    const item = yield* cacheOn(store, "item")
    const following = yield* spawnSeawall(["follow", "--timeout", PATIENT], env)
    yield* until("the feed", () => following.err)
    following.child.stdout.destroy()
    yield* item.invalidate("k")
    expect(yield* Effect.promise(() => following.ended)).toEqual([0, null])
    expect(following.err).toMatch(/^Following [^\n]*\n$/)
  })
})
