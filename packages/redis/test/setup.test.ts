import { CacheStore, withBloom, withDistributedMutex, withLocalTier } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { freePort, startCluster, startRedis, startSentinel, until } from "@seawall/servers"
import { Config, ConfigProvider, Effect, Layer, Option, Redacted, Schema, Stream } from "effect"
import { AbstractConnector, Redis } from "ioredis"
import { tracingChannel } from "node:diagnostics_channel"
import { once } from "node:events"
import { readFileSync } from "node:fs"
import { createConnection, createServer } from "node:net"
import { join } from "node:path"
import { inspect } from "node:util"
import { describe, expect, test } from "vitest"
import { makeCertificate, tempDir } from "./processes.ts"
import {
  ask,
  connect,
  eventually,
  incidents,
  invalidate,
  makeSource,
  openCache,
  openNamespace,
  PATIENT,
  put,
  scenario,
  shared,
  untilCaching,
  untilHeartbeat,
} from "./support.ts"

const PASSWORD = "s3cret /@#%é"
const redis = shared(startRedis({ password: PASSWORD }))
const layer = (url, options?) => RedisStore.layer({ url, prefix: "shop", timeout: PATIENT, ...options })
const as = (credentials) => `redis://${credentials}${redis.host}:${redis.port}`
const dump = (value) => inspect(value, { depth: null, showHidden: true })

const refusal = Effect.fnUntraced(function* (store) {
  const error = yield* Effect.flip(openNamespace(store))
  expect(error._tag).toBe("RedisSetupError")
  expect(dump(error)).not.toContain("s3cret")
  return error.message
})

const works = (store) =>
  Effect.map(openNamespace(store), ({ link }) => expect(link().trustedUntil).toBeGreaterThan(Date.now()))

describe("at start", () => {
  scenario("a pasted URL with an escaped password and a db works, with the feed already trusted", function* () {
    const store = yield* openNamespace(layer(Redacted.make(` ${redis.url}/5\n`)))
    expect(store.link()).toMatchObject({ reachable: true })
    expect(store.link().trustedUntil).toBeGreaterThan(Date.now())
    yield* store.apply([put("k")])
    expect(yield* ask(redis, "INFO", "keyspace")).toContain("db5:keys=2,expires=1")
  })

  scenario("a password may be an option", function* () {
    yield* works(layer(as(""), { password: Redacted.make(PASSWORD) }))
  })

  scenario(
    "a wrong or missing password, db number, URL or kind of server is an error, and nothing is logged",
    function* (logs) {
      expect(yield* refusal(layer(as(":s3cret-typo@")))).toMatch(/WRONGPASS.*Check the user name and the password/)
      expect(yield* refusal(layer(as("")))).toMatch(/needs a password/)
      expect(yield* refusal(layer(`${redis.url}/99`))).toMatch(/db number/)
      expect(yield* refusal(layer("http://:s3cret@localhost"))).toMatch(/must start with redis/)
      expect(yield* refusal(RedisStore.layerCluster({ nodes: [redis], password: PASSWORD }))).toMatch(
        /Use RedisStore.layer for/,
      )
      expect(yield* refusal(RedisStore.layerCluster({ nodes: [redis], password: "s3cret" }))).toMatch(/WRONGPASS/)
      expect(yield* refusal(RedisStore.layerCluster({ nodes: [redis.url] }))).toMatch(/as options/)
      expect(yield* refusal(RedisStore.layerSentinel({ sentinels: [], name: "main" }))).toMatch(/sentinels must list/)
      expect(logs).toEqual([])
    },
  )

  test("a bad option is refused by name", () => {
    expect(() => layer("localhost", { timeout: -1 })).toThrow(/RedisStore: timeout/)
    expect(() => layer("localhost", { prefix: 7 })).toThrow(/RedisStore: prefix/)
  })

  scenario("a timeout may be 30 days or infinite", function* () {
    for (const timeout of ["30 days", Infinity]) yield* works(layer(redis.url, { timeout }))
  })

  scenario("layerConfig reads REDIS_URL, and any option from a Config", function* () {
    const env = (values) => Layer.provide(ConfigProvider.layer(ConfigProvider.fromUnknown(values)))
    const store = RedisStore.layerConfig({ prefix: Config.String("PREFIX"), timeout: PATIENT })
    yield* (yield* openNamespace(store.pipe(env({ REDIS_URL: redis.url, PREFIX: "configured" })))).apply([put("k")])
    expect(yield* ask(redis, "EXISTS", "configured:item:{k}")).toBe(1)
    expect((yield* Effect.flip(openNamespace(RedisStore.layerConfig().pipe(env({}))))).message).toContain("REDIS_URL")
  })

  scenario("a Unix socket works", function* () {
    const path = join(yield* tempDir, "redis.sock")
    yield* startRedis({ args: ["--unixsocket", path] })
    yield* works(layer(`unix://${path}`))
  })

  scenario("a password that the server does not ask for is no mistake", function* () {
    const { url } = yield* startRedis()
    yield* untilCaching(yield* openCache(layer(url, { password: "unneeded" }), makeSource()))
  })

  scenario("an ioredis client's connectionName and Connector are used", function* () {
    const server = yield* startRedis()
    class Connector extends AbstractConnector {
      connect = async () => (this.stream = createConnection(server.port, server.host))
    }
    const client = new Redis({ port: yield* freePort, Connector, connectionName: "shop", lazyConnect: true })
    yield* untilCaching(yield* openCache(RedisStore.layerClient(client, { timeout: PATIENT }), makeSource()))
    expect((yield* ask(server, "CLIENT", "LIST")).match(/name=shop /g)).toHaveLength(2)
  })

  scenario("a server with no room for another client says so, and is used once it has", function* (logs) {
    const server = yield* startRedis()
    yield* ask(server, "CONFIG", "SET", "maxclients", "1")
    const cache = yield* openCache(layer(server.url), makeSource())
    yield* until("the log line", () => logs.some((line) => line.includes("max number of clients reached")))
    yield* ask(server, "CONFIG", "SET", "maxclients", "100")
    yield* untilCaching(cache)
  })

  scenario("a server that is not Redis is an outage, and what it says reaches no log", function* (logs) {
    const server = createServer((socket) => socket.on("error", () => {}).end("HTTP/1.1 400 private words\r\n\r\n"))
    const port = yield* freePort
    yield* Effect.acquireRelease(
      Effect.promise(() => once(server.listen(port, "127.0.0.1"), "listening")),
      () => Effect.sync(() => server.close()),
    )
    const cache = yield* openCache(layer(`redis://127.0.0.1:${port}`), makeSource())
    expect(yield* cache.get("a")).toBe("v1")
    yield* until("the log line", () => logs.some((line) => line.includes("could not be read")))
    expect(logs.join()).not.toContain("private")
  })

  scenario("an ioredis client on Sentinel leads to the primary", function* () {
    const { name, sentinels, servers } = yield* startSentinel()
    const client = new Redis({ name, sentinels, lazyConnect: true })
    const store = yield* openNamespace(RedisStore.layerClient(client, { timeout: PATIENT }))
    yield* store.apply([put("k")])
    expect(yield* ask(servers[0], "EXISTS", "seawall:item:{k}")).toBe(1)
  })

  scenario("TLS works with a trusted certificate, and an untrusted one or the wrong scheme is named", function* (logs) {
    const { key, cert } = yield* makeCertificate()
    const port = String(yield* freePort)
    yield* startRedis({
      args: ["--tls-port", port, "--tls-cert-file", cert, "--tls-key-file", key, "--tls-auth-clients", "no"],
    })

    const url = `rediss://127.0.0.1:${port}`
    yield* untilCaching(yield* openCache(layer(url, { tls: { ca: readFileSync(cert) } }), makeSource()))
    expect(yield* refusal(layer(url))).toMatch(/TLS with .* failed \(DEPTH_ZERO_SELF_SIGNED_CERT\).*ca/)

    yield* openNamespace(layer(`redis://127.0.0.1:${port}`))
    yield* openNamespace(layer(`rediss://${redis.host}:${redis.port}`, { timeout: 250 }))
    yield* until("both hints", () => /need TLS.*speak TLS/s.test(logs.join()))
  })
})

describe("a restricted user", () => {
  const user = (name, rules) =>
    Effect.as(ask(redis, "ACL", "SETUSER", name, "on", ">s3cret", ...rules.split(" ")), layer(as(`${name}:s3cret@`)))

  const manual = readFileSync(new URL("../../../docs/operating/production.md", import.meta.url), "utf8").replaceAll(
    "\n  ",
    " ",
  )
  const [broad, narrowest] = Array.from(manual.matchAll(/^ACL SETUSER .*? (~shop.*)$/gm), ([, rules]) => rules)
  const [, forCluster] = /On Cluster, add `(.*?)`/.exec(manual)

  const doesEverything = Effect.fnUntraced(function* (store, name, servers) {
    for (const server of servers) yield* ask(server, "ACL", "LOG", "RESET")
    const bloom = withBloom({ capacity: 10, keys: Stream.make("k"), mirror: true })
    const strategies = [withDistributedMutex(), withLocalTier(), bloom]
    const source = { lookup: () => Effect.succeedSome("v1") }
    const cache = yield* openCache(store, source, { name, value: Schema.Option(Schema.String), strategies })
    yield* eventually("the filter", (yield* openNamespace(store, name)).filter.download)

    yield* cache.getMany(["k", "absent", "absent too"])
    yield* cache.write("k", Effect.void)
    yield* Effect.all([cache.set("k", Option.some("v2")), cache.expire("k"), cache.refresh("k"), cache.invalidateAll])
    expect(yield* cache.stats).toMatchObject({ storeErrors: 0, bloomRejections: 2 })
    for (const server of servers) expect(yield* ask(server, "ACL", "LOG")).toEqual([])
  })

  for (const [name, rules] of Object.entries({ broad, narrowest })) {
    scenario(`can do everything under the manual's ${name} ACL`, function* (logs) {
      yield* doesEverything(yield* user(name, rules), name, [redis])
      expect(logs).toEqual([])
    })
  }

  scenario("can repair and drop under the manual's narrowest ACL", function* () {
    const server = yield* startRedis({ config: `save ""\nuser shop on >s3cret ${narrowest}\n` })
    const store = layer(server.url, { username: "shop", password: "s3cret" })
    const readsNothing = Effect.fnUntraced(function* (namespace) {
      yield* untilHeartbeat(namespace)
      expect(yield* namespace.read(["k"])).toEqual([undefined])
      expect(yield* ask(server, "ACL", "LOG")).toEqual([])
    })
    yield* Effect.scoped(
      Effect.gen(function* () {
        const writer = yield* openNamespace(store)
        yield* Effect.all([
          writer.apply([put("k")]),
          ask(server, "SAVE"),
          writer.apply([invalidate("k")]),
          server.restart,
        ])
        yield* readsNothing(writer)
        expect(yield* incidents("repair", "shop")).toBe(1)
      }),
    )
    yield* server.restart
    yield* readsNothing(yield* openNamespace(store))
    expect(yield* incidents("drop", "shop")).toBe(1)
  })

  scenario("can do everything on Cluster under the manual's narrowest ACL", function* (logs) {
    const { nodes, servers } = yield* startCluster({ password: PASSWORD })
    const rules = `${narrowest} ${forCluster}`.split(" ")
    for (const server of servers) yield* ask(server, "ACL", "SETUSER", "shop", "on", ">s3cret", ...rules)
    const options = { nodes, prefix: "shop", username: "shop", password: "s3cret", timeout: PATIENT }
    yield* doesEverything(RedisStore.layerCluster(options), "item", servers)
    expect(logs).toEqual([])
  })

  scenario("is told at start which channel, keys or command it lacks", function* () {
    expect(yield* refusal(yield* user("deaf", "~shop:* +@all -@dangerous"))).toMatch(/channel shop:feed:0.*&shop:\*/)
    expect(yield* refusal(yield* user("elsewhere", "~other:* &shop:* +@all"))).toContain("~shop:*")
    expect(yield* refusal(yield* user("blind", "~shop:* &shop:* +@all -scan"))).toContain("denies this user SCAN.")
    expect(yield* refusal(yield* user("plain", "~shop:* &shop:* +@all -@scripting"))).toMatch(/NOPERM.*eval/)
  })
})

scenario("a cache that is used after its store's Layer has closed says so", function* () {
  const store = yield* Effect.scoped(connect(layer(redis.url)))
  const exit = yield* Effect.exit(openCache(Layer.succeed(CacheStore, store), makeSource()))
  expect(String(exit)).toContain("was used after its store's Layer had closed")
})

scenario("a password that turns out wrong once Redis is up is logged once", function* (logs) {
  const late = yield* startRedis({ password: "right" })
  yield* late.kill
  yield* openNamespace(layer(`redis://:s3cret@${late.host}:${late.port}`))
  yield* late.restart
  yield* until("three refusals", async () =>
    /errorstat_WRONGPASS:count=[3-9]/.test(await late.admin.info("errorstats")),
  )
  expect(logs).toEqual([expect.stringMatching(/^Warn: .*ECONNREFUSED/), expect.stringMatching(/^Error: .*WRONGPASS/)])
  expect(logs.join()).not.toContain("s3cret")
})

scenario("no error or log holds a cached value or the password, whatever goes wrong", function* (logs) {
  const server = yield* startRedis({ password: "s3cret" })
  const cache = yield* openCache(RedisStore.layer({ url: server.url }), makeSource())
  const store = yield* openNamespace(RedisStore.layer({ url: server.url }))
  const faults = [
    ask(server, "CONFIG", "SET", "maxmemory", "1"),
    ask(server, "ACL", "SETUSER", "default", "-evalsha"),
    Effect.andThen(
      server.restart,
      Effect.andThen(
        until("the reconnect", () => store.link().reachable),
        server.freeze,
      ),
    ),
    server.kill,
  ]
  const errors = []
  for (const fault of faults) {
    yield* fault
    errors.push(...(yield* store.apply([put("k", "s3cret value")])), yield* Effect.flip(cache.set("k", "s3cret value")))
  }
  expect(new Set(errors.map(({ _tag }) => _tag))).toEqual(new Set(["StoreError", "CacheError"]))
  expect(logs).not.toEqual([])
  expect(dump([errors, logs])).not.toContain("s3cret")
})

scenario("ioredis's traces show each command, and among their arguments no cached value or password", function* () {
  const traced = []
  const channel = tracingChannel("ioredis:command")
  const tracer = { start: ({ command, args }) => traced.push([command, ...args].join(" ")) }
  yield* Effect.acquireRelease(
    Effect.sync(() => channel.subscribe(tracer)),
    () => Effect.sync(() => channel.unsubscribe(tracer)),
  )
  const source = makeSource()
  const cache = yield* openCache(layer(redis.url, { prefix: "traced" }), source)
  yield* Effect.all([source.set("loaded", "s3cret row"), cache.get("loaded"), cache.set("by hand", "s3cret é")])

  expect(yield* cache.getMany(["loaded", "by hand"])).toEqual(["s3cret row", "s3cret é"])
  expect(traced).toContainEqual(expect.stringMatching(/^evalsha .*traced:item:\{by hand\}.* \?/))
  expect(traced.join()).not.toContain("s3cret")
})
