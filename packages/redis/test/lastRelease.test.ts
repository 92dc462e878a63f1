import { CacheStore, Pipeline } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { startCluster, startRedis } from "@seawall/servers"
import { Effect, Fiber, Option, Schema } from "effect"
import { expect } from "vitest"
import { makeTable, startNode, startShop, tempDir } from "./processes.ts"
import { fixturesOn } from "./releases.ts"
import { ask, callsOf, connect, eventually, keysOf, PATIENT, scenario, shared } from "./support.ts"

const releases = {
  "0.1.0": shared(fixturesOn("ff5b30f", ["node"])),
  "0.2.0": shared(fixturesOn("f677199", ["node", "shop"])),
}
const KEYS = keysOf(20)

const deployments = {
  "one Redis": Effect.map(startRedis(), (redis) => ({ store: { url: redis.url }, primaries: [redis] })),
  Cluster: Effect.map(startCluster(), ({ nodes, shards }) => ({
    store: { nodes },
    primaries: shards.map(([first]) => first),
  })),
}

const stat = (node, name) => Effect.map(node.call("stats"), (stats) => stats[name])
const untilAbove = (node, name, count, step = Effect.void) =>
  eventually(
    name,
    Effect.map(Effect.andThen(step, stat(node, name)), (now) => now > count),
  )

const sharesRows = (name, deploy, version) =>
  scenario(`on ${name}, ${version} and this release share entries, filter, writes and leases`, function* () {
    const { store, primaries } = yield* deploy
    const table = yield* makeTable(Object.fromEntries([...KEYS, "slow 0", "slow 1"].map((key) => [key, "v1"])))
    const settings = { store: { ...store, timeout: PATIENT }, table, local: true }
    const old = yield* startNode(settings, releases[version].node)
    yield* untilAbove(old, "bloomRejections", 0, old.call("get", "absent"))
    for (const key of KEYS) yield* old.call("get", key)
    // 0.1.0 kept no record of its server, which must not pass for a sign of lost changes.
    for (const primary of primaries) {
      expect(yield* ask(primary, "KEYS", "*%server*")).toHaveLength(version === "0.1.0" ? 0 : 1)
    }

    for (const primary of primaries) yield* ask(primary, "CONFIG", "RESETSTAT")
    const current = yield* startNode(settings)
    for (const key of [...KEYS, "absent"]) yield* current.call("get", key)
    expect(yield* current.call("stats")).toMatchObject({ loads: 0, storeHits: KEYS.length, bloomRejections: 1 })
    for (const primary of primaries) expect(yield* callsOf(primary, "unlink")).toBe(0)

    for (const [turn, [one, other]] of [
      [old, current],
      [current, old],
    ].entries()) {
      // A write reaches the other's local tier and filter, and what the writer then loads is a hit for the other.
      const loads = yield* stat(other, "loads")
      for (const key of [KEYS[turn], `new ${turn}`]) {
        yield* one.call("write", key, "v2")
        expect(yield* one.call("get", key)).toBe("v2")
        yield* eventually(
          "the new value",
          Effect.map(other.call("get", key), (value) => value === "v2"),
          2_000,
        )
      }
      expect(yield* stat(other, "loads")).toBe(loads)

      // The other waits for a lease, and its write keeps the holder's old value out.
      const key = `slow ${turn}`
      const [held, waits] = [yield* stat(one, "loads"), yield* stat(other, "leaseWaits")]
      yield* one.call("holdLookups")
      const holder = yield* Effect.forkScoped(one.call("get", key))
      yield* untilAbove(one, "loads", held)
      const waiter = yield* Effect.forkScoped(other.call("get", key))
      yield* untilAbove(other, "leaseWaits", waits)
      expect(yield* stat(other, "loads")).toBe(loads)
      yield* other.call("write", key, "v2")
      yield* Effect.all([one.call("releaseLookups"), Fiber.joinAll([holder, waiter])])
      expect([yield* one.call("get", key), yield* other.call("get", key)]).toEqual(["v2", "v2"])
    }
    expect([old.log(), current.log()]).toEqual(["", ""])
  })

for (const [name, deploy] of Object.entries(deployments)) {
  for (const version of Object.keys(releases)) sharesRows(name, deploy, version)

  scenario(`on ${name}, 0.2.0 and this release share tags and dependencies`, function* () {
    const settings = { store: { ...(yield* deploy).store, timeout: PATIENT }, table: yield* tempDir }
    const [old, current] = [yield* startNode(settings, releases["0.2.0"].shop), yield* startShop(settings)]
    const loadsOf = (node) =>
      Effect.forEach(["page", "top"], (cache) => Effect.map(node.call("stats", cache), ({ loads }) => loads))

    for (const [id, [one, other]] of Object.entries({ oak: [old, current], ash: [current, old] })) {
      const read = (node) => Effect.all([node.call("get", "page", `${id}/1`), node.call("get", "top", id)])
      const loads = yield* loadsOf(other)
      expect([yield* read(one), yield* read(other)]).toEqual([
        ["v1", "absent"],
        ["v1", "absent"],
      ])
      expect(yield* loadsOf(other), "what one stored is a hit for the other").toEqual(loads)

      yield* other.call("writeTag", id, "v2")
      expect(yield* one.call("get", "page", `${id}/1`)).toBe("v2")
      yield* other.call("writeRow", id, "v3")
      expect(yield* other.call("get", "top", id)).toBe("v3")
      yield* eventually(
        "the local copy to go",
        Effect.map(one.call("get", "top", id), (value) => value === "v3"),
        2_000,
      )
    }
    expect([old.log(), current.log()]).toEqual(["", ""])
  })

  scenario(`on ${name}, 0.1.0 reads past a stamp, deletes it when it writes, and takes no stamped value`, function* () {
    const store = { ...(yield* deploy).store, timeout: PATIENT }
    const old = yield* startNode(
      { store, table: yield* makeTable({ inner: "v1", tagged: "v1" }) },
      releases["0.1.0"].node,
    )
    const layer = store.nodes ? RedisStore.layerCluster(store) : RedisStore.layer(store)
    const onStore = Effect.provideService(CacheStore, yield* connect(layer))
    const cache = (options) =>
      onStore(Pipeline.build(Pipeline.make({ value: Schema.Option(Schema.String), ttl: "1 hour", ...options })))
    const rows = yield* cache({ name: "row", lookup: () => Effect.die("only 0.1.0 loads") })
    const outer = yield* cache({ name: "outer", lookup: rows.get })

    yield* old.call("get", "inner")
    expect([yield* outer.get("inner"), yield* old.call("get", "inner")]).toEqual([Option.some("v1"), "v1"])
    expect([yield* stat(old, "loads"), Option.isSome(yield* outer.getSuccess("inner"))]).toEqual([1, true])
    yield* Effect.all([old.call("write", "inner", "v2"), old.call("get", "inner")])
    expect(yield* outer.get("inner")).toEqual(Option.some("v2"))

    yield* (yield* cache({ name: "row", lookup: () => Effect.succeedSome("stamped"), tags: () => ["t"] })).get("tagged")
    expect([yield* old.call("get", "tagged"), old.log()]).toEqual(["v1", ""])
  })
}
