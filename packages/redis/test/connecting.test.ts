import { RedisStore } from "@seawall/redis"
import { freePort, startCluster, startProxy, startRedis, startVendorProxy, until } from "@seawall/servers"
import { Effect } from "effect"
import { AbstractConnector, Cluster, Redis } from "ioredis"
import { Cluster as Cluster5 } from "ioredis5"
import dns from "node:dns"
import { readFileSync } from "node:fs"
import { createConnection } from "node:net"
import { afterAll, describe, expect, vi } from "vitest"
import { makeCertificate } from "./processes.ts"
import {
  ask,
  keysOf,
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

/** Resolves "after-1200.test" to the loopback after 1.2 s, never answers for "silent.test", and knows no other name. */
const resolve = (name, options, callback = options) => {
  const [, ms] = /^after-(\d+)\.test$/.exec(name) ?? []
  const answer = options.all ? [[{ address: "127.0.0.1", family: 4 }]] : ["127.0.0.1", 4]
  if (ms !== undefined) setTimeout(() => callback(null, ...answer), Number(ms))
  else if (name !== "silent.test") setTimeout(callback, 0, Object.assign(new Error(), { code: "ENOTFOUND" }))
}
const systemLookup = dns.lookup
const resolver = vi
  .spyOn(dns, "lookup")
  .mockImplementation((name, ...rest) => (name.endsWith(".test") ? resolve : systemLookup)(name, ...rest))
afterAll(() => resolver.mockRestore())

const KEYS = keysOf(30)
let serial = 0

/** The store is in use on every primary as soon as its Layer is built. */
const worksAtOnce = Effect.fnUntraced(function* (layer) {
  const store = yield* openNamespace(layer, `cache${++serial}`)
  expect(yield* store.apply(KEYS.map((key) => put(key)))).toEqual(KEYS.map(() => ({ _tag: "Accepted" })))
  expect(yield* store.read(KEYS)).not.toContain(undefined)
})

const redis = shared(startRedis())
const cluster = shared(startCluster({ password: "s3cret" }))
const through = (client) => RedisStore.layerClient(client, { timeout: "2 seconds" })

describe.concurrent("a name", () => {
  for (const ms of [1_200, 5_000]) {
    scenario(`that takes ${ms} ms to look up connects, and the log blames DNS`, function* (logs) {
      yield* worksAtOnce(RedisStore.layer({ url: `redis://after-${ms}.test:${redis.port}` }))
      expect(logs).toContainEqual(expect.stringMatching(`^Warn: DNS is slow: looking up after-${ms}.test took`))
      expect(logs.filter((line) => line.includes("DNS"))).toHaveLength(1)
    })
  }

  scenario("of a Cluster's node or of a Sentinel may be slow too", function* (logs) {
    const host = "after-2500.test"
    const config = `sentinel monitor main ${redis.host} ${redis.port} 1`
    const sentinels = [{ host, port: (yield* startRedis({ config, args: ["--sentinel"] })).port }]
    const nodes = [{ host, port: cluster.nodes[0].port }]
    const layers = [
      RedisStore.layerSentinel({ sentinels, name: "main", timeout: "1 second" }),
      RedisStore.layerCluster({ nodes, password: "s3cret", timeout: "1 second" }),
      through(new Cluster(nodes, { dnsLookup: resolve, redisOptions: { password: "s3cret" }, lazyConnect: true })),
    ]
    yield* Effect.forEach(layers, worksAtOnce, { concurrency: 3 })
    expect(logs).toEqual(layers.map(() => expect.stringContaining(`DNS is slow: looking up ${host}`)))
  })

  for (const [host, cause] of [
    ["unknown.test", "unknown.test could not be looked up (ENOTFOUND)"],
    ["silent.test", "the address of silent.test did not come within 10000 ms"],
  ]) {
    scenario(`like ${host} is an outage that is not blamed on the server`, function* (logs) {
      const cache = yield* openCache(RedisStore.layer({ url: `${host}:${redis.port}` }), makeSource())
      expect([yield* cache.get("k"), logs]).toEqual(["v1", [expect.stringContaining(cause)]])
    })
  }

  scenario("that is found at once gives a silent server no more time than an address does", function* (logs) {
    const proxy = yield* startProxy(redis)
    yield* proxy.blackHole()
    yield* openNamespace(RedisStore.layer({ url: `after-0.test:${proxy.port}` }))
    expect(logs).toContainEqual(expect.stringContaining("was silent for 1000 ms"))
  })
})

describe("a store connects wherever its ioredis client does:", () => {
  const redisOptions = { password: "s3cret" }
  const urls = (path) => cluster.nodes.map(({ host, port }) => `redis://:s3cret@${host}:${port}${path}`)
  const resolveSrv = (name, callback) =>
    callback(
      null,
      name === "_redis.test" ? [{ name: "after-0.test", port: cluster.nodes[0].port, priority: 1, weight: 1 }] : [],
    )
  const dnsLookup = (name, callback) => resolve(name === "private.test" ? "after-0.test" : name, callback)

  const clusters = {
    "a password on each node": () => [cluster.nodes.map((node) => ({ ...node, ...redisOptions }))],
    "a node's password that overrules the shared one": () => [urls(""), { redisOptions: { password: "old" } }],
    "URLs that end in a db": () => [urls("/1")],
    "URLs with a parameter of ioredis's": () => [urls("?connectionName=shop")],
    "a db among the shared options": () => [cluster.nodes, { redisOptions: { ...redisOptions, db: 1 } }],
    dnsLookup: () => [[{ host: "private.test", port: cluster.nodes[0].port }], { dnsLookup, redisOptions }],
    useSRVRecords: () => [[{ host: "_redis.test" }], { useSRVRecords: true, resolveSrv, dnsLookup, redisOptions }],
  }
  for (const [version, Client] of Object.entries({ 5: Cluster5, 6: Cluster })) {
    for (const [name, make] of Object.entries(clusters)) {
      scenario(`a Cluster of ioredis ${version} with ${name}`, function* (logs) {
        const [nodes, options] = make()
        const client = new Client(nodes, { ...options, lazyConnect: true })
        yield* worksAtOnce(through(client))
        expect([client.status, logs]).toEqual(["wait", []])
      })
    }
  }

  scenario("a Cluster whose name is unknown is an outage that names it", function* (logs) {
    yield* openNamespace(through(new Cluster([{ host: "unknown.test" }], { dnsLookup, lazyConnect: true })))
    expect(logs).toEqual([expect.stringContaining("unknown.test could not be looked up (ENOTFOUND)")])
  })

  class Tunnel extends AbstractConnector {
    constructor({ tunnel }) {
      super(0)
      this.connect = async () => {
        await new Promise((resolve) => setTimeout(resolve, tunnel.afterMs))
        return (this.stream = createConnection(tunnel.port, "127.0.0.1"))
      }
    }
  }

  scenario("a Connector with options of its own, which overrules the address and any Sentinels", function* () {
    const options = { port: yield* freePort, Connector: Tunnel, tunnel: { port: redis.port }, lazyConnect: true }
    yield* worksAtOnce(through(new Redis(options)))
    yield* worksAtOnce(through(new Redis({ ...options, name: "main", sentinels: [{ port: options.port }] })))
  })

  scenario("a connectTimeout that allows for a slow way in", function* () {
    const options = { Connector: Tunnel, tunnel: { port: redis.port, afterMs: 1_500 }, lazyConnect: true }
    const open = (connectTimeout) => openNamespace(RedisStore.layerClient(new Redis({ ...options, connectTimeout })))
    expect((yield* open(5_000)).link().reachable).toBe(true)
    const slower = { ...options, tunnel: { ...options.tunnel, afterMs: 8_000 }, connectTimeout: 500 }
    expect((yield* openNamespace(RedisStore.layerClient(new Redis(slower)))).link().reachable).toBe(false)
  })

  scenario("a way in that becomes slow later, for which each attempt waits a little longer", function* (logs) {
    const proxy = yield* startProxy(redis)
    const tunnel = { port: proxy.port, afterMs: 0 }
    const store = yield* openNamespace(
      RedisStore.layerClient(new Redis({ Connector: Tunnel, tunnel, lazyConnect: true })),
    )
    tunnel.afterMs = 1_150
    yield* Effect.all([proxy.cut(), until("the outage", () => logs.length > 0), untilHeartbeat(store)])
  })
})

for (const protocol of ["TLSv1.2", "TLSv1.3"]) {
  scenario(
    `a server that wants a client certificate over ${protocol} is met with the advice to give one`,
    function* (logs) {
      const [{ key, cert }, stranger] = [yield* makeCertificate(), yield* makeCertificate()]
      const port = String(yield* freePort)
      const files = ["--tls-cert-file", cert, "--tls-key-file", key, "--tls-ca-cert-file", cert]
      yield* startRedis({ args: ["--tls-port", port, "--tls-protocols", protocol, ...files] })
      const layer = (own) => {
        const pair = own && { cert: readFileSync(own.cert), key: readFileSync(own.key) }
        return RedisStore.layer({
          url: `tls://127.0.0.1:${port}`,
          tls: { ca: readFileSync(cert), ...pair },
          timeout: PATIENT,
        })
      }
      for (const own of [undefined, stranger]) {
        // The server's reset may overtake its alert, and then the log has the advice.
        const said = yield* Effect.match(openNamespace(layer(own)), { onFailure: String, onSuccess: () => logs.pop() })
        expect(said).toMatch(/client certificate.*tls: \{ cert, key \}/)
      }
      expect(String(yield* Effect.flip(openNamespace(layer({ key, cert: stranger.cert }))))).toContain("are a pair")
      yield* worksAtOnce(layer({ key, cert }))
    },
  )
}

describe("a full server that refuses SCRIPT LOAD, as Valkey does,", () => {
  const OOM = "OOM command not allowed when used memory > 'maxmemory'."
  const events = {
    "a reconnect": (server) => ask(server, "CLIENT", "KILL", "USER", "default"),
    "a flush of its scripts": (server) => ask(server, "SCRIPT", "FLUSH"),
    "a restart": (server) => Effect.andThen(ask(server, "SAVE"), server.restart),
  }
  for (const [name, event] of Object.entries(events)) {
    scenario(`serves hits and takes invalidations after ${name}, also for a newcomer`, function* () {
      const server = yield* startRedis()
      let isFull = false
      const proxy = yield* startVendorProxy(server, {
        refuse: (name) => (isFull && name === "SCRIPT" ? OOM : undefined),
      })
      const layer = RedisStore.layer({ url: proxy.url, timeout: PATIENT })
      const source = makeSource()
      const [cache, listener] = [yield* openCache(layer, source), yield* openNamespace(layer)]
      yield* cache.getMany(["kept", "a", "b"])

      isFull = true
      yield* Effect.andThen(event(server), ask(server, "CONFIG", "SET", "maxmemory", "1"))
      yield* until("a refusal", proxy.refused)
      yield* Effect.all([untilHeartbeat(listener), untilCaching(cache, ["kept"])])
      for (const [key, node] of Object.entries({ a: cache, b: yield* openCache(layer, source) })) {
        yield* Effect.andThen(source.set(key, "v2"), node.invalidate(key))
        source.loads = 0
        expect([yield* node.getMany(["kept", key]), source.loads]).toEqual([["v1", "v2"], 1])
      }
    })
  }
})

scenario("a server that says it is Dragonfly is refused, with the reason", function* () {
  const hello = "{ 'server', 'redis', 'version', '7.4.0', 'dragonfly_version', 'df-v1', 'mode', 'standalone' }"
  const proxy = yield* startVendorProxy(redis, { answer: (name) => (name === "HELLO" ? hello : undefined) })
  const error = yield* Effect.flip(openNamespace(RedisStore.layer({ url: proxy.url, timeout: PATIENT })))
  expect(error.message).toMatch(/is Dragonfly, which Seawall cannot use.*#!lua.*snapshots/)
})
