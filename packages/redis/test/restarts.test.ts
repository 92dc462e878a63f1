import { CacheStore, CacheWriter, Tags } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { startProxy, startRedis, until } from "@seawall/servers"
import { Effect, Exit, Fiber, Layer, Option, Schema, Scope } from "effect"
import { describe, expect } from "vitest"
import {
  ask,
  callsOf,
  claim,
  commit,
  connect,
  eventually,
  incidents,
  invalidate,
  makeRows,
  openCache,
  openNamespace,
  PATIENT,
  put,
  scenario,
  topologies,
  untilCaching,
  untilHeartbeat,
  untilRejecting,
} from "./support.ts"
import { loadsOf, OPTIONS, staysRight, UNTOUCHED, WRITTEN } from "./losses.ts"

/** Fills the cache, saves a snapshot, and then overwrites 50 rows and inserts one. */
const outdateSnapshot = Effect.fnUntraced(function* (rows, cache, primaries) {
  yield* untilRejecting(cache)
  yield* untilCaching(cache, [...WRITTEN, ...UNTOUCHED])
  yield* untilHeartbeat(cache.namespace)
  for (const primary of primaries) yield* ask(primary, "SAVE")
  for (const key of [...WRITTEN, "new"]) yield* cache.write(key, rows.set(key, "v2"))
})

scenario("changes of every kind go through while a drop goes on, and nothing is read meanwhile", function* () {
  const redis = yield* startRedis({ args: ["--enable-debug-command", "yes"] })
  const rows = makeRows(WRITTEN)
  yield* Effect.scoped(
    Effect.flatMap(rows.open(RedisStore.layer({ url: redis.url, timeout: PATIENT })), (cache) =>
      outdateSnapshot(rows, cache, [redis]),
    ),
  )
  yield* redis.restart
  // The delay makes the walk over these as long as one over many more.
  yield* ask(redis, "DEBUG", "POPULATE", 100_000)
  const proxy = yield* startProxy(redis)
  yield* proxy.delay(100)
  const store = Layer.succeed(CacheStore, yield* connect(RedisStore.layer({ url: proxy.url, timeout: PATIENT })))
  const source = { lookup: (key) => Effect.sync(() => rows.truth([key])[0]) }
  const cache = yield* openCache(store, source, { value: Schema.Option(Schema.String) })
  const [tags, other] = yield* Effect.provide(Effect.all([Tags.make(), CacheWriter.make({ name: "other" })]), store)
  const isDropping = Effect.map(ask(redis, "GET", "seawall:%server"), (record) => /doubted|leases|entries/.test(record))

  yield* cache.write("k0", rows.set("k0", "v3"))
  yield* Effect.andThen(rows.set("k1", "v3"), cache.set("k1", Option.some("v3")))
  yield* Effect.all([cache.invalidate("k2"), cache.expire("k3"), tags.write("tag", Effect.void)], { concurrency: 3 })
  expect(yield* cache.getMany(WRITTEN)).toEqual(rows.truth(WRITTEN))
  const unlinks = yield* callsOf(redis, "unlink")
  const clearing = yield* Effect.forkScoped(other.invalidateAll)
  yield* eventually(
    "the clearing to begin",
    Effect.map(callsOf(redis, "unlink"), (calls) => calls > unlinks),
  )
  expect([yield* isDropping, (yield* cache.stats).storeHits]).toEqual([true, 0])

  yield* Effect.all([proxy.heal, Fiber.join(clearing), untilCaching(cache, WRITTEN)])
  expect([yield* cache.getMany(WRITTEN), yield* incidents("drop")]).toEqual([rows.truth(WRITTEN), 1])
})

describe.each(topologies)("after a restart from an old snapshot, on $name,", ({ start, layer }) => {
  const setUp = Effect.gen(function* () {
    const servers = yield* start
    const primaries = servers.shards?.map(([first]) => first) ?? [servers.servers?.[0] ?? servers]
    // No replica may take over, however long the restart takes.
    for (const server of servers.servers ?? []) if (!primaries.includes(server)) yield* server.kill
    const restart = Effect.forEach(primaries, (primary) => primary.restart, { concurrency: "unbounded" })
    return { primaries, restart, store: layer(servers, OPTIONS), rows: makeRows([...WRITTEN, ...UNTOUCHED]) }
  })

  scenario("a writer that is alive repairs what was lost, and with every process new it is dropped", function* (logs) {
    const { primaries, restart, store, rows } = yield* setUp
    yield* Effect.scoped(
      Effect.gen(function* () {
        const writer = yield* rows.open(store)
        yield* outdateSnapshot(rows, writer, primaries)
        yield* restart
        yield* until("the loss to be noticed", () => writer.namespace.count("Disconnected") >= primaries.length)
        yield* untilHeartbeat(writer.namespace)
        expect(yield* loadsOf(writer, UNTOUCHED)).toBe(0)
        yield* staysRight(rows, writer)
        expect([yield* incidents("repair"), yield* incidents("drop")]).toEqual([primaries.length, 0])
        expect(logs).toContainEqual(expect.stringMatching(/^Warn: .* has restarted or taken over.*made again/))
      }),
    )

    // The same snapshot comes back a second time.
    yield* restart
    yield* staysRight(rows, yield* rows.open(store))
    expect(yield* incidents("drop")).toBe(primaries.length)
    expect(logs.filter((line) => /^Warn: .*entries and Bloom filters were dropped/.test(line))).toHaveLength(
      primaries.length,
    )
  })
})

scenario("a snapshot from further back than a live writer remembers is dropped", function* () {
  const redis = yield* startRedis()
  const rows = makeRows([...WRITTEN, ...UNTOUCHED])
  const writer = yield* rows.open(RedisStore.layer({ url: redis.url, ...OPTIONS }))
  yield* outdateSnapshot(rows, writer, [redis])
  const pulse = Effect.map(ask(redis, "GET", "seawall:%server"), (record) => Number.parseInt(record, 10) / 1e6)
  const saved = yield* pulse
  yield* eventually(
    "32 s of heartbeats",
    Effect.map(pulse, (seconds) => seconds > saved + 32),
    90_000,
  )
  yield* redis.restart
  yield* staysRight(rows, writer)
  expect([yield* incidents("repair"), yield* incidents("drop")]).toEqual([0, 1])
})

scenario("a drop voids leases and takes hand-offs, and leaves all that is not this store's", function* () {
  const redis = yield* startRedis()
  const layer = (prefix) => RedisStore.layer({ url: redis.url, prefix, timeout: PATIENT })
  const waiting = (key, told?) => ({ ...claim(key, "waiter"), wait: true, told })
  const [held, handedOff] = yield* Effect.scoped(
    Effect.gen(function* () {
      const store = yield* openNamespace(layer("shop"))
      yield* (yield* openNamespace(layer("shop:eu"))).apply([put("k")])
      const grants = yield* store.apply([claim("loading"), claim("awaited"), waiting("awaited")])
      yield* store.apply([{ ...commit("awaited", grants[1].number), ttlMs: 0 }])
      return grants
    }),
  )
  // The hand-off is made to outlast the restart.
  const control = "shop:item:{awaited}:lease"
  const kept = (yield* ask(redis, "GET", control)).replace(
    /"handoffUntil":\d+/,
    `"handoffUntil":${Date.now() + 60_000}`,
  )
  const foreign = {
    "shop:mine": "x",
    "shop:cart:{1}": '{"items":[]}',
    "shop:cart:{1}:lease": '{"owner":"me"}',
    "shop:doc:{1}": '[{"format":1,"title":"x"}]',
    "shop:post:{post}:draft": '{"format":1,"body":"hi"}',
    "shop:case:{1}:witness": "123",
  }
  yield* Effect.all([
    ask(redis, "MSET", control, kept, ...Object.entries(foreign).flat()),
    ask(redis, "HSET", "shop:user:{1}", "a", "b"),
  ])
  yield* ask(redis, "SAVE")
  yield* redis.restart

  const store = yield* openNamespace(layer("shop"))
  yield* untilHeartbeat(store)
  const replies = yield* store.apply([commit("loading", held.number), waiting("awaited", handedOff.number)])
  expect(replies.map(({ _tag }) => _tag)).toEqual(["Refused", "Granted"])
  expect(yield* ask(redis, "MGET", ...Object.keys(foreign))).toEqual(Object.values(foreign))
  expect(yield* ask(redis, "EXISTS", "shop:user:{1}", "shop:eu:item:{k}")).toBe(2)
})

scenario(
  "a process that knew the server drops a snapshot without a record, though a newcomer has opened it",
  function* () {
    const redis = yield* startRedis()
    const proxy = yield* startProxy(redis)
    yield* Effect.all([ask(redis, "SET", "seawall:item:{k}", `[${put("k").slot}]`), ask(redis, "SAVE")])
    const veteran = yield* openNamespace(RedisStore.layer({ url: proxy.url }))
    yield* veteran.apply([invalidate("k")])

    yield* Effect.all([proxy.blackHole(), redis.restart])
    const newcomer = yield* openNamespace(RedisStore.layer({ url: redis.url, timeout: PATIENT }))
    yield* until("the loss to be noticed", () => !veteran.link().reachable)
    yield* proxy.heal
    yield* Effect.all([untilHeartbeat(veteran), untilHeartbeat(newcomer)])
    expect([yield* veteran.read(["k"]), yield* newcomer.read(["k"])]).toEqual([[undefined], [undefined]])
  },
)

scenario("a flush of the scripts or of the data is not taken for a restart", function* (logs) {
  const redis = yield* startRedis()
  const layer = RedisStore.layer({ url: redis.url, timeout: PATIENT })
  const store = yield* openNamespace(layer)
  for (const flush of [["SCRIPT", "FLUSH"], ["FLUSHALL"]]) {
    yield* ask(redis, ...flush)
    yield* store.apply([put("k")])
    const scope = yield* Scope.make()
    if (flush.length > 1) yield* untilHeartbeat(store)
    const newcomer = yield* Scope.provide(openNamespace(layer), scope)
    yield* Effect.all([untilHeartbeat(store), untilHeartbeat(newcomer)], { concurrency: 2 })
    expect(yield* newcomer.read(["k"])).toEqual([expect.any(String)])
    yield* Scope.close(scope, Exit.void)
  }
  expect([logs, yield* callsOf(redis, "unlink")]).toEqual([[], 0])
})
