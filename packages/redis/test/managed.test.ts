// Each service is real Redis, behind a proxy or with settings that apply a rule from its vendor's manual.
import { withLocalTier } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { freePort, scriptKeys, startCluster, startProxy, startRedis, startVendorProxy, until } from "@seawall/servers"
import slotOf from "cluster-key-slot"
import { Effect, Metric, Redacted } from "effect"
import { Cluster, Redis } from "ioredis"
import { Redis as Redis5 } from "ioredis5"
import { readFileSync } from "node:fs"
import { describe, expect } from "vitest"
import { makeCertificate } from "./processes.ts"
import {
  ask,
  eventually,
  incidents,
  keysOf,
  makeRows,
  makeSource,
  openCache,
  openNamespace,
  PATIENT,
  scenario,
  shared,
  untilCaching,
  untilHeartbeat,
  untilRejecting,
} from "./support.ts"

const KEYS = keysOf(40)
const spansSlots = (keys) => new Set(keys?.map((key) => slotOf(key))).size > 1
const CROSSSLOT = "CROSSSLOT Keys in request don't hash to the same slot"
const noKeylessScript = (name, args) =>
  scriptKeys(name, args)?.length === 0 ? "ERR Lua scripts without any input keys are not supported" : undefined

const refusal = (layer) =>
  Effect.map(Effect.flip(openNamespace(layer)), (error) => (expect(error._tag).toBe("RedisSetupError"), error.message))

/** Caches, filters, changes and clears, many keys at once, and is heard by another process. */
const worksInFull = Effect.fnUntraced(function* (layer) {
  const rows = makeRows(KEYS)
  const [cache, other] = [yield* rows.open(layer), yield* rows.open(layer)]
  yield* untilRejecting(cache)
  yield* Effect.forEach(KEYS, cache.get, { concurrency: "unbounded" })
  yield* other.getMany(KEYS)
  expect((yield* other.stats).loads).toBe(0)

  for (const key of KEYS) yield* rows.set(key, "v2")
  yield* Effect.forEach(KEYS, cache.invalidate, { concurrency: "unbounded" })
  expect(yield* other.getMany(KEYS)).toEqual(rows.truth(KEYS))
  yield* until("the announcements", () => other.namespace.count("Changed") >= KEYS.length)

  for (const key of KEYS) yield* rows.set(key, "v3")
  yield* cache.invalidateAll
  expect(yield* other.getMany(KEYS)).toEqual(rows.truth(KEYS))
  yield* untilHeartbeat(other.namespace)
  for (const node of [cache, other]) expect((yield* node.stats).storeErrors).toBe(0)
  return { rows, cache }
})

describe("one endpoint", () => {
  const behind = Effect.fnUntraced(function* (rules, args = []) {
    const redis = yield* startRedis({ args })
    const proxy = yield* startVendorProxy(redis, rules)
    return { redis, proxy, layer: RedisStore.layer({ url: proxy.url, timeout: PATIENT }) }
  })
  const NO_ACL_CHECK = "redis.acl_check_cmd = nil"

  const working = {
    "whose scripts may not span hash slots": {
      refuse: (name, args) => (spansSlots(scriptKeys(name, args)) ? CROSSSLOT : undefined),
    },
    "on which no command may span hash slots": {
      refuse: (name, args) =>
        spansSlots(/^(MGET|UNLINK)$/.test(name) ? args : scriptKeys(name, args)) ? CROSSSLOT : undefined,
    },
    "that takes no script without keys": { refuse: noKeylessScript },
    "without redis.acl_check_cmd": { prelude: NO_ACL_CHECK },
  }
  for (const [name, rules] of Object.entries(working)) {
    scenario(`${name} works, also through a restart from a snapshot`, function* (logs) {
      const { redis, proxy, layer } = yield* behind(rules)
      const { rows, cache } = yield* worksInFull(layer)
      expect(logs).toEqual([])
      expect(proxy.refused() > 0).toBe("refuse" in rules)

      yield* ask(redis, "SAVE")
      yield* cache.writeMany(
        KEYS,
        Effect.forEach(KEYS, (key) => rows.set(key, "v4")),
      )
      yield* redis.restart
      yield* untilCaching(cache, KEYS)
      expect(yield* cache.getMany(KEYS)).toEqual(rows.truth(KEYS))
    })
  }

  scenario(
    "that first refuses CROSSSLOT for an entry and its tags still answers that get from the store",
    function* () {
      const { proxy, layer } = yield* behind({
        refuse: (name, args) => (name === "MGET" && spansSlots(args) ? CROSSSLOT : undefined),
      })
      const cache = yield* openCache(layer, makeSource(), { tags: () => ["tag"] })
      yield* cache.get("a")
      expect(proxy.refused()).toBe(0)
      yield* Effect.replicateEffect(cache.get("a"), 2)
      expect([yield* cache.stats, proxy.refused()]).toMatchObject([{ storeHits: 2, storeErrors: 0 }, 1])
    },
  )

  scenario("that lacks a command says which at start", function* () {
    const without = (command, prelude?) => behind({ prelude }, ["--rename-command", command, `secret-${command}`])
    expect(yield* refusal((yield* without("SCAN")).layer)).toMatch(/has no SCAN/)
    expect(yield* refusal((yield* without("SCAN", NO_ACL_CHECK)).layer)).toMatch(/Seawall needs SCAN/)
    expect(yield* refusal((yield* without("BITOP")).layer)).toMatch(/has no BITOP/)
    const { redis, layer } = yield* behind({})
    yield* ask(redis, "ACL", "SETUSER", "default", "-setbit")
    expect(yield* refusal(layer)).toContain("denies this user SETBIT.")
  })

  scenario("whose scripts may publish only in their keys' hash slot says so at start", function* () {
    const prelude = `function redis.call(name, ...)
      if name == 'PUBLISH' then error(real.error_reply("${CROSSSLOT}")) end
      return real.call(name, ...)
    end`
    expect(yield* refusal((yield* behind({ prelude, refuse: noKeylessScript })).layer)).toMatch(
      /needs a script that can PUBLISH/,
    )
  })

  scenario("with no room for the feed's connection caches, and logs that once, and its return", function* (logs) {
    const redis = yield* startRedis({ args: ["--maxclients", "2"] })
    const layer = RedisStore.layer({ url: redis.url, timeout: PATIENT })
    const cache = yield* openCache(layer, makeSource(), { strategies: [withLocalTier()] })
    const feedUp = Effect.map(
      Metric.snapshot,
      (all) => all.find(({ id }) => id === "seawall_redis_feed_up").state.value,
    )
    yield* untilCaching(cache)
    yield* until("five refusals", async () => /rejected_connections:([5-9]|\d\d)/.test(await redis.admin.info("stats")))
    expect([yield* feedUp, yield* incidents("feed"), (yield* cache.stats).localHits]).toEqual([0, 1, 0])

    yield* ask(redis, "CONFIG", "SET", "maxclients", "100")
    yield* eventually("the feed", feedUp)
    expect(logs).toEqual([
      expect.stringMatching(/^Warn: The feed of Redis .* is down: /),
      "Info: The feed of Redis is back.",
    ])
  })

  scenario("300 ms away works at the default timeout, and a silence names that option", function* (logs) {
    const proxy = yield* startProxy(yield* startRedis())
    yield* proxy.delay(300)
    const cache = yield* openCache(RedisStore.layer({ url: proxy.url }), makeSource())
    yield* untilCaching(cache)
    yield* cache.set("k", "v2")
    expect([yield* cache.get("k"), logs]).toEqual(["v2", []])
    yield* proxy.blackHole()
    yield* until("the outage", () => logs.length > 0)
    expect(logs[0]).toMatch(/was silent for \d+ ms.*timeout/)
  })
})

describe("a password that expires", () => {
  const redis = shared(startRedis())
  const issue = (user, token) => ask(redis, "ACL", "SETUSER", user, "reset", "on", `>${token}`, "~*", "&*", "+@all")

  const survivesRenewal = Effect.fnUntraced(function* (user, layerFor, renew) {
    yield* issue(user, "s3cret 1")
    const store = yield* openNamespace(layerFor())
    yield* Effect.all([issue(user, "s3cret 2"), Effect.sync(() => renew("s3cret 2"))])
    yield* ask(redis, "CLIENT", "KILL", "USER", user)
    yield* until("the loss", () => store.count("Disconnected") > 0)
    yield* untilHeartbeat(store)
  })

  scenario("may be an Effect, which is run for each connection, and whose error is not logged", function* (logs) {
    let token = "s3cret 1"
    let failures = 0
    const password = Effect.suspend(() =>
      failures-- > 0 ? Effect.fail(new Error(token)) : Effect.succeed(Redacted.make(token)),
    )
    const layer = RedisStore.layer({ url: redis.url, username: "iam", password, timeout: PATIENT })
    yield* survivesRenewal(
      "iam",
      () => layer,
      (next) => ([token, failures] = [next, 2]),
    )
    failures = 1
    yield* untilHeartbeat(yield* openNamespace(layer))
    expect(logs.join()).toMatch(/the Effect that gives the password has failed/)
    expect(logs.join()).not.toMatch(/s3cret|WRONGPASS/)
  })

  for (const [version, Client] of Object.entries({ 5: Redis5, 6: Redis })) {
    scenario(`is taken from the options of an ioredis ${version} client as they then are`, function* () {
      const username = `client${version}`
      const client = new Client({ ...redis, username, password: "s3cret 1", lazyConnect: true })
      yield* survivesRenewal(
        username,
        () => RedisStore.layerClient(client, { timeout: PATIENT }),
        (next) => (client.options.password = next),
      )
    })
  }
})

scenario(
  "a Cluster without CLUSTER MYID, ASKING or scripts without keys works, also through a failover",
  function* (logs) {
    const cluster = yield* startCluster()
    const natMap = {}
    const refuse = (name, args) =>
      /^(ASKING|CLUSTER MYID)/.test(`${name} ${args[0]}`) ? "ERR unknown command" : noKeylessScript(name, args)
    const prelude = `function redis.pcall(name, ...) return real.pcall(name == 'CLUSTER' and 'NO-SUCH' or name, ...) end`
    for (const { host, port } of cluster.servers)
      natMap[`${host}:${port}`] = yield* startVendorProxy({ port }, { refuse, prelude })
    const client = new Cluster(Object.values(natMap), { natMap, lazyConnect: true })
    const { rows, cache } = yield* worksInFull(RedisStore.layerClient(client, { timeout: PATIENT }))
    expect(logs).toEqual([])

    const write = cache.writeMany(
      KEYS,
      Effect.forEach(KEYS, (key) => rows.set(key, "v4")),
    )
    yield* cluster.failover(0, "crash", write)
    yield* untilCaching(cache, KEYS)
    expect(yield* cache.getMany(KEYS)).toEqual(rows.truth(KEYS))
  },
)

scenario("a TLS Cluster that announces addresses is trusted by the name that it was given by", function* (logs) {
  const { key, cert } = yield* makeCertificate("DNS:localhost")
  const [port, busPort] = [yield* freePort, yield* freePort]
  const settings = `--cluster-enabled yes --cluster-port ${busPort} --cluster-announce-ip 127.0.0.1 --tls-cluster yes
    --tls-port ${port} --tls-cert-file ${cert} --tls-key-file ${key} --tls-ca-cert-file ${cert} --tls-auth-clients no`
  const node = yield* startRedis({ args: settings.split(/\s+/) })
  yield* ask(node, "CLUSTER", "ADDSLOTSRANGE", 0, 16_383)
  yield* until("the Cluster", async () => (await node.admin.call("CLUSTER", "INFO")).includes("state:ok"))

  const layer = (host) =>
    RedisStore.layerCluster({ nodes: [{ host, port }], tls: { ca: readFileSync(cert) }, timeout: PATIENT })
  yield* worksInFull(layer("localhost"))
  expect(yield* refusal(layer("127.0.0.1"))).toMatch(/ALTNAME_INVALID.*servername/)
  expect(logs).toEqual([])
})
