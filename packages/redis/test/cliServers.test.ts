import { RedisStore } from "@seawall/redis"
import { freePort, startCluster, startProxy, startRedis, startSentinel, until } from "@seawall/servers"
import { Effect, Option } from "effect"
import { readFileSync } from "node:fs"
import { describe, expect } from "vitest"
import { cacheOn, eventsOf, seawall, spawnSeawall, start } from "./cliSupport.ts"
import { makeCertificate } from "./processes.ts"
import { ask, connect, keysOf, PATIENT, scenario } from "./support.ts"

const manual = (page) =>
  readFileSync(new URL(`../../../docs/operating/${page}`, import.meta.url), "utf8").replaceAll("\n  ", " ")
const rulesIn = (page) =>
  Array.from(manual(page).matchAll(/^ACL SETUSER .*? (~shop.*)$/gm), ([, rules]) => rules).at(-1)
const narrowest = rulesIn("production.md")
const [, forCluster] = /On Cluster, add `(.*?)`/.exec(manual("production.md"))

const addUser = (servers, rules) =>
  Effect.forEach(servers, (server) => ask(server, "ACL", "SETUSER", "shop", "on", ">s3cret", ...rules.split(" ")))
const asShop = { REDIS_USERNAME: "shop", REDIS_PASSWORD: "s3cret", SEAWALL_PREFIX: "shop" }
const options = { prefix: "shop", timeout: PATIENT }
const addresses = (nodes) => nodes.map(({ host, port }) => `${host}:${port}`).join(", ")
const commands = [
  ["list"],
  ["keys", "item"],
  ["show", "item", "k"],
  ["invalidate", "item", "k"],
  ["invalidate", "item", "--all"],
  ["invalidate", "--tag", "t"],
]

/** Runs every command as the user `shop`, and checks that its ACL denied nothing. */
const doesEverything = Effect.fnUntraced(function* (layer, flags, servers) {
  const run = (...argv) => seawall([...argv, ...flags, "--json"], asShop)
  const cache = yield* cacheOn(yield* connect(layer), "item", { tags: (_, key) => [`of ${key}`] })
  yield* cache.getMany(keysOf(50))
  const following = yield* start(["follow", ...flags, "--json"], asShop)
  yield* until("the feed", () => following.err)

  expect((yield* run("list")).json).toMatchObject({ caches: [{ name: "item", entries: 50 }], tags: 50 })
  expect((yield* run("keys", "item")).json).toEqual({ cache: "item", keys: keysOf(50), more: false })
  expect((yield* run("show", "item", "k1")).json.keys[0].versions).toMatchObject([
    { value: "v1", tags: [{ tag: "of k1", holds: true }] },
  ])
  expect(yield* run("invalidate", "item", "k1", "--hold-for", "1s")).toMatchObject({ code: 0, json: { found: true } })
  expect(yield* run("invalidate", "--tag", "of k2")).toMatchObject({ code: 0, json: { found: true } })
  expect(yield* Effect.forEach(["k1", "k2", "k3"], cache.getSuccess)).toEqual([
    Option.none(),
    Option.none(),
    Option.some("v1"),
  ])
  expect(yield* run("invalidate", "item", "--all")).toMatchObject({ code: 0, json: { entries: 49 } })
  expect((yield* run("list")).json.caches[0].entries).toBe(0)

  yield* until("the clearing", () => following.out.includes("cleared"))
  expect(eventsOf(following)).toEqual([
    { event: "changed", cache: "item", key: "k1" },
    { event: "tag", tag: "of k2" },
    { event: "cleared", cache: "item" },
  ])
  for (const server of servers) expect(yield* ask(server, "ACL", "LOG")).toEqual([])
  return cache
})

describe("under the narrowest ACL, the command works", () => {
  scenario("on one server", function* () {
    const redis = yield* startRedis()
    yield* addUser([redis], narrowest)
    yield* doesEverything(RedisStore.layer({ url: redis.url, db: 2, ...options }), ["--url", `${redis.url}/2`], [redis])
  })

  scenario("through Sentinel, and follows a failover", function* () {
    const { name, sentinels, servers, failover } = yield* startSentinel()
    yield* addUser(servers, narrowest)
    const flags = ["--sentinel", addresses(sentinels), "--sentinel-name", name, "--db", "3"]
    // An application that stayed open could make its latest changes again after the failover.
    yield* Effect.scoped(
      doesEverything(RedisStore.layerSentinel({ name, sentinels, db: 3, ...options }), flags, servers),
    )

    expect(yield* seawall(["list", ...flags, "--sentinel-name", "typo"])).toMatchObject({
      code: 2,
      err: expect.stringContaining("given to --sentinel-name"),
    })
    expect(yield* seawall(["list", "--url", servers[1].url])).toMatchObject({
      code: 3,
      err: expect.stringContaining("is a replica"),
    })

    const following = yield* start(["follow", ...flags, "--json"], asShop)
    yield* until("the feed", () => following.err)
    yield* failover("crash")
    yield* until("the feed's return", () => following.out.includes("resumed"))
    expect((yield* seawall(["invalidate", "item", "k", ...flags], asShop)).out).toContain("No such entry")
    yield* until("the change", () => following.out.includes("changed"))
    expect(eventsOf(following).map(({ event }) => event)).toEqual(["gap", "resumed", "changed"])
  })

  scenario("on Cluster, where it gives no partial answer while a shard is down", function* () {
    const cluster = yield* startCluster()
    const { nodes, servers } = cluster
    yield* addUser(servers, `${narrowest} ${forCluster}`)
    const flags = ["--cluster", addresses(nodes)]
    const cache = yield* doesEverything(RedisStore.layerCluster({ nodes, ...options }), flags, servers)
    expect(yield* seawall(["list", "--url", servers[0].url])).toMatchObject({
      code: 2,
      err: expect.stringContaining("Use --cluster"),
    })

    const keys = keysOf(20, "n")
    yield* cache.getMany(keys)
    const shards = yield* Effect.forEach(keys, cluster.shardOf)
    const down = ((yield* cluster.shardOf("item")) + 1) % 3
    for (const server of cluster.shards[down]) yield* server.kill
    const codeOf = (...argv) => Effect.map(seawall([...argv, ...flags], asShop), ({ code }) => code)
    const [lost, kept] = [keys[shards.indexOf(down)], keys[shards.findIndex((shard) => shard !== down)]]
    expect([yield* codeOf("list"), yield* codeOf("keys", "item")]).toEqual([3, 3])
    expect(yield* codeOf("invalidate", "item", "--all")).toBe(3)
    expect([yield* codeOf("show", "item", lost), yield* codeOf("invalidate", "item", lost)]).toEqual([3, 3])
    expect(yield* codeOf("invalidate", "item", kept)).toBe(0)
  })
})

/** A server with one entry, left by an application that has closed. */
const leftBehind = Effect.fnUntraced(function* (settings?) {
  const redis = yield* startRedis(settings)
  const fill = Effect.gen(function* () {
    yield* (yield* cacheOn(yield* connect(RedisStore.layer({ url: redis.url, ...options })), "item")).get("k")
  })
  yield* Effect.scoped(fill)
  return { ...redis, env: { REDIS_URL: redis.url, SEAWALL_PREFIX: "shop" } }
})

describe("looking", () => {
  const changesOf = (redis) =>
    Effect.map(ask(redis, "INFO", "persistence"), (info) => /changes_since_last_save:\d+/.exec(info)[0])

  scenario("changes nothing, even after a restart or under a mistyped prefix", function* () {
    const redis = yield* leftBehind()
    yield* ask(redis, "SAVE")
    yield* redis.restart
    const before = yield* changesOf(redis)

    expect(yield* seawall(["show", "item", "k"], redis.env)).toMatchObject({
      code: 0,
      err: expect.stringContaining("has restarted"),
    })
    expect((yield* seawall(["list", "--json"], redis.env)).json.caches).toMatchObject([{ entries: 1 }])
    for (const argv of commands) {
      const typo = yield* seawall([...argv, "--prefix", "shpo"], redis.env)
      expect(typo).toMatchObject({
        code: 2,
        out: "",
        err: expect.stringMatching(/nothing under the prefix "shpo".*: "shop"\./),
      })
    }
    expect((yield* seawall(["list", "--db", "1"], redis.env)).err).toMatch(/in db 1.*check the server and --db/)
    const following = yield* start(["follow", "--prefix", "shpo"], redis.env)
    yield* until("its doubt", () => following.err.includes('"shop"'))
    expect(yield* changesOf(redis)).toBe(before)
  })

  scenario("needs only the read-only ACL of the command's page, under which invalidating is refused", function* () {
    const redis = yield* leftBehind()
    yield* addUser([redis], rulesIn("command.md"))
    const run = (...argv) => seawall(argv, { ...redis.env, ...asShop })
    for (const argv of commands.slice(0, 3)) expect(yield* run(...argv)).toMatchObject({ code: 0, err: "" })
    expect(yield* run("invalidate", "item", "k")).toMatchObject({
      code: 2,
      out: "",
      err: expect.stringContaining("ACL"),
    })
  })

  scenario("shows progress on stderr when a scan is long", function* () {
    const redis = yield* leftBehind()
    yield* ask(redis, "MSET", ...keysOf(25_000).flatMap((key) => [key, ""]))
    const proxy = yield* startProxy(redis)
    yield* proxy.delay(60)
    const run = (argv, isTTY) => seawall([...argv, "--url", proxy.url], redis.env, { isTTY })
    const [plain, screen, script] = yield* Effect.all(
      [run(["list"], false), run(["list", "--json"], true), run(["list", "--json"], false)],
      { concurrency: 3 },
    )
    expect(plain).toMatchObject({
      out: expect.stringMatching(/^cache/),
      err: expect.stringMatching(/^Scanning: about [\d,]+ keys/),
    })
    expect(screen.err).toContain("Scanning")
    expect(screen.err.endsWith("\r\u001b[K")).toBe(true)
    expect(script).toMatchObject({ err: "", json: screen.json })
  })
})

describe("connecting", () => {
  scenario("to a Redis that is silent or down fails, and is never taken for an absent entry", function* () {
    const redis = yield* leftBehind()
    for (const fault of [redis.freeze, redis.kill]) {
      yield* fault
      const run = (argv) => seawall([...argv, "--timeout", "200ms", "--json"], redis.env)
      for (const { code, json, err } of yield* Effect.forEach([...commands, ["follow"]], run, { concurrency: 6 })) {
        expect({ code, json }).toEqual({
          code: 3,
          json: { error: { kind: "unavailable", message: expect.any(String) } },
        })
        expect(err).toMatch(new RegExp(`unavailable.*:${redis.port} (was silent|failed)`))
      }
    }
  })

  scenario("an invalidation that Redis does not confirm is a failure, and promises no replay", function* () {
    const redis = yield* leftBehind()
    const running = yield* start(["invalidate", "item", "--all", "--hold-for", "500ms"], redis.env)
    yield* until("the first clearing", async () => (await redis.admin.exists("shop:item:{k}")) === 0)
    yield* redis.kill
    expect(yield* Effect.promise(() => running.ended)).toBe(3)
    expect(running.out).toBe("")
    expect(running.err).toMatch(/did not confirm.*Run the command again\.\n$/)
  })

  scenario("takes a password in three ways, and never prints one", function* () {
    const password = "hunter/two"
    const redis = yield* leftBehind({ password })
    const address = `${redis.host}:${redis.port}`
    const run = (argv, env?) => seawall(argv, { SEAWALL_PREFIX: "shop", REDIS_URL: address, ...env })
    expect((yield* run(["list"], { REDIS_URL: redis.url, REDIS_PASSWORD: "another" })).code).toBe(0)
    expect((yield* run(["list"], { REDIS_PASSWORD: password })).code).toBe(0)
    expect((yield* run(["list", "--password", password], { REDIS_PASSWORD: "another" })).code).toBe(0)

    const mistakes = [
      [["list"], "needs a password"],
      [["list", "--password", "hunter3"], "WRONGPASS"],
      [["list", "--url", `redis://:${password}@${address}`], "%2F"],
      [["list", "--cluster", redis.url], '--cluster takes "host:port"'],
      [["list", `--pasword=${password}`], "no flag --pasword"],
      [["list", `--password${password}`], "no flag --password…"],
      [["list", "--password", `-${password}`], "--password=<value>"],
      [["list", "-a", password], "no flag -a"],
      [[redis.url, "list"], "first word"],
      [["list", redis.url], "only flags"],
    ]
    for (const [argv, cause] of mistakes) {
      const { code, out, err } = yield* run([...argv, "--json"])
      expect({ code, err }).toEqual({ code: 2, err: expect.stringContaining(cause) })
      expect(out + err).not.toContain("hunter")
    }
  })

  scenario("trusts a private authority only when it is given", function* () {
    const { key, cert } = yield* makeCertificate()
    const port = String(yield* freePort)
    const args = ["--tls-port", port, "--tls-cert-file", cert, "--tls-key-file", key, "--tls-ca-cert-file", cert]
    const { env } = yield* leftBehind({ args })
    const run = (...flags) => seawall(["list", "--url", `127.0.0.1:${port}`, ...flags], env)
    expect((yield* run("--tls-ca", cert, "--tls-cert", cert, "--tls-key", key)).code).toBe(0)
    expect((yield* run("--tls-ca", cert)).err).toContain("as --tls-cert and --tls-key")
    expect(yield* run("--tls")).toMatchObject({ code: 2, err: expect.stringContaining("as --tls-ca") })
    expect(yield* run("--tls-ca", `${cert}.none`)).toMatchObject({ code: 2, err: expect.stringContaining("ENOENT") })
  })

  scenario("as a process with no server named, it says so", function* () {
    const run = yield* spawnSeawall(["list"], { REDIS_URL: "" })
    expect(yield* Effect.promise(() => run.ended)).toEqual([2, null])
    expect(run).toMatchObject({ out: "", err: expect.stringContaining("no Redis is named") })
  })
})
