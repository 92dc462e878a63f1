import { RedisStore } from "@seawall/redis"
import { startCluster, until } from "@seawall/servers"
import slotOf from "cluster-key-slot"
import { Effect, Option } from "effect"
import { expect } from "vitest"
import {
  ask,
  incidents,
  keysOf,
  makeRows,
  makeSource,
  openCache,
  openNamespace,
  PATIENT,
  put,
  scenario,
  shared,
  untilCaching,
  untilHeartbeat,
  untilRejecting,
} from "./support.ts"

// No shard fails over while it is frozen, since its replica is frozen too.
const cluster = shared(startCluster())
const layer = (prefix, options?) => RedisStore.layerCluster({ nodes: cluster.nodes, prefix, ...options })
const primaries = () => Effect.forEach([0, 1, 2], cluster.primary)

scenario("ten idle processes publish nothing, and stay trusted", function* () {
  const stores = yield* Effect.replicateEffect(openNamespace(layer("idle", { timeout: PATIENT })), 10)
  const heartbeats = Effect.forEach(stores, untilHeartbeat, { concurrency: "unbounded" })
  yield* heartbeats
  const published = Effect.forEach(cluster.servers, (server) =>
    Effect.map(ask(server, "CLUSTER", "INFO"), (info) => /messages_publish_sent:(\d+)/.exec(info)?.[1]),
  )
  const before = yield* published
  expect(before.filter(Boolean)).toHaveLength(3)
  yield* Effect.replicateEffect(heartbeats, 3)
  expect(yield* published).toEqual(before)
})

scenario(
  "moving the hash slot of a primary's record is no loss, with a process running or with none",
  function* (logs) {
    const store = layer("moved", { timeout: PATIENT })
    const keys = keysOf(60)
    const [highest, other] = [5_460, 10_921]
    const isWarm = Effect.gen(function* () {
      const newcomer = yield* openNamespace(store)
      yield* untilHeartbeat(newcomer)
      expect(yield* newcomer.read(keys)).not.toContain(undefined)
    }).pipe(Effect.scoped)

    yield* Effect.scoped(
      Effect.gen(function* () {
        const running = yield* openNamespace(store)
        yield* running.apply(keys.map((key) => put(key)))
        yield* cluster.migrate([highest], 1)
        yield* Effect.replicateEffect(untilHeartbeat(running), 2)
        yield* isWarm
      }),
    )
    yield* cluster.migrate([other + 1_000], 0)
    yield* isWarm
    yield* Effect.all([cluster.migrate([other + 1_000], 2), cluster.migrate([highest], 0)])
    expect(logs).toEqual([])
  },
)

scenario("a process connects while the hash slot of a primary's record is half-way to another", function* (logs) {
  const store = layer("halfway", { timeout: PATIENT })
  yield* Effect.scoped(Effect.flatMap(openNamespace(store), ({ apply }) => apply(keysOf(30).map((key) => put(key)))))
  const [from, to] = yield* primaries()
  const setSlot = (server, ...state) => ask(server, "CLUSTER", "SETSLOT", 5_460, ...state)
  yield* setSlot(to, "IMPORTING", yield* ask(from, "CLUSTER", "MYID"))
  yield* setSlot(from, "MIGRATING", yield* ask(to, "CLUSTER", "MYID"))
  const newcomer = yield* openNamespace(store)
  yield* untilHeartbeat(newcomer)
  expect(yield* newcomer.read(keysOf(30))).not.toContain(undefined)
  yield* Effect.all([setSlot(from, "STABLE"), setSlot(to, "STABLE")])
  expect(logs).toEqual([])
})

scenario("a host of ? is not dialled, in the layout or in a redirect", function* (logs) {
  const announce = (type) =>
    Effect.forEach(cluster.servers, (server) => ask(server, "CONFIG", "SET", "cluster-preferred-endpoint-type", type))
  yield* Effect.acquireRelease(announce("hostname"), () => announce("ip"))
  expect((yield* ask(cluster.servers[0], "CLUSTER", "SLOTS"))[0][2][0]).toBe("?")
  const cache = yield* openCache(layer("nameless", { timeout: PATIENT }), makeSource())
  yield* untilCaching(cache, keysOf(30))
  const home = yield* cluster.shardOf("k0")
  for (const shard of [(home + 1) % 3, home]) {
    yield* cluster.migrate([slotOf("k0")], shard)
    yield* cache.invalidate("k0")
  }
  expect(logs).toEqual([])
})

scenario("with the shard of a cache's filter down, other keys work as usual, and none is absent later", function* () {
  const down = yield* cluster.shardOf("item")
  const elsewhere = (keys) => Effect.filter(keys, (key) => Effect.map(cluster.shardOf(key), (shard) => shard !== down))
  const [old, fresh] = [yield* elsewhere(keysOf(30)), yield* elsewhere(keysOf(30, "new"))]
  const rows = makeRows(old)
  const readers = [yield* rows.open(layer("down")), yield* rows.open(layer("down"), { mirror: true })]
  for (const reader of readers) yield* Effect.all([untilRejecting(reader), untilCaching(reader, old)])

  yield* Effect.forEach(cluster.shards[down], ({ freeze }) => freeze)
  // The writer knows of no filter, and has gone before the shard is back.
  yield* Effect.scoped(
    Effect.gen(function* () {
      const writer = yield* openCache(layer("down"), makeSource())
      for (const key of [old[0], ...fresh]) yield* writer.write(key, rows.set(key, "v2"))
      yield* untilCaching(writer, [old[1]])
    }),
  )
  yield* readers[0].write(old[2], rows.set(old[2], "v2"))
  yield* untilCaching(readers[0], old)
  expect(yield* readers[0].getMany(old)).toEqual(rows.truth(old))

  yield* Effect.forEach(cluster.shards[down], ({ thaw }) => thaw)
  for (const reader of [yield* rows.open(layer("down")), ...readers]) {
    yield* untilHeartbeat(reader.namespace)
    expect(yield* reader.getMany(fresh)).toEqual(fresh.map(() => Option.some("v2")))
  }
  expect(yield* incidents("filter", "down")).toBe(1)
  yield* Effect.forEach(readers, untilRejecting)
})

scenario("a filter that a writer could not reach rejects nothing, also for a reader that never lost it", function* () {
  const home = yield* cluster.primary(yield* cluster.shardOf("item"))
  const [key] = yield* Effect.filter(keysOf(30, "new"), (key) =>
    Effect.map(Effect.flatMap(cluster.shardOf(key), cluster.primary), (primary) => primary !== home),
  )
  const rows = makeRows([])
  const reader = yield* rows.open(layer("apart", { timeout: PATIENT }))
  yield* untilRejecting(reader)
  for (const primary of yield* primaries()) {
    yield* ask(primary, "ACL", "SETUSER", "writer", "on", ">secret", "~*", "&*", "+@all")
  }
  const writer = yield* rows.open(layer("apart", { username: "writer", password: "secret", timeout: PATIENT }))
  yield* ask(home, "ACL", "DELUSER", "writer")
  yield* until("the writer to lose the shard", () => !writer.namespace.link().reachable)

  yield* writer.write(key, rows.set(key, "v1"))
  expect(yield* reader.get(key)).toEqual(Option.some("v1"))
  expect(yield* incidents("filter", "apart")).toBe(1)
})
