import { RedisStore } from "@seawall/redis"
import { startCluster, until } from "@seawall/servers"
import slotOf from "cluster-key-slot"
import { Effect } from "effect"
import { describe, expect } from "vitest"
import {
  ask,
  claim,
  invalidate,
  keysOf,
  makeSource,
  openCache,
  openNamespace,
  PATIENT,
  put,
  scenario,
  shared,
  untilCaching,
} from "./support.ts"
import { KEYS, underLoad } from "./underLoad.ts"

describe("Cluster", () => {
  const cluster = shared(startCluster())
  const layer = (prefix, options?) => RedisStore.layerCluster({ nodes: cluster.nodes, prefix, ...options })

  for (const how of ["manual", "crash"]) {
    scenario(`a failover (${how}) under load fails no get and leaves no old value`, function* () {
      yield* underLoad(layer(how), cluster.failover(how === "manual" ? 0 : 1, how))
    })
  }

  scenario("a slot migration under load fails no get, leaves no old value and is no outage", function* (logs) {
    const slots = [...KEYS, "item"].map((key) => slotOf(key))
    const moves = Effect.forEach([0, 1, 2], (shard) => cluster.migrate(slots, shard))
    yield* underLoad(layer("moving", { timeout: PATIENT }), moves)
    expect(logs).toEqual([])
  })

  scenario(
    "a half-moved slot is read where its key is, and refuses a claim without harm to other keys",
    function* (logs) {
      const store = yield* openNamespace(layer("half", { timeout: PATIENT }))
      const name = "half:item:{stuck}"
      const shard = yield* cluster.shardOf(name)
      const [from, to] = yield* Effect.all([cluster.primary(shard), cluster.primary((shard + 1) % 3)])
      yield* store.apply([put("stuck", "moved")])

      yield* ask(to, "CLUSTER", "SETSLOT", slotOf(name), "IMPORTING", yield* ask(from, "CLUSTER", "MYID"))
      yield* ask(from, "CLUSTER", "SETSLOT", slotOf(name), "MIGRATING", yield* ask(to, "CLUSTER", "MYID"))
      yield* ask(from, "MIGRATE", to.host, to.port, name, 0, 5_000)
      expect(yield* store.read(["stuck"])).toEqual([expect.stringContaining("moved")])
      const replies = yield* store.apply([claim("stuck"), claim("free")])
      expect(replies.map(({ _tag }) => _tag)).toEqual(["StoreError", "Granted"])

      yield* cluster.migrate([slotOf(name)], (shard + 1) % 3)
      expect(yield* store.apply([invalidate("stuck")])).toEqual([{ _tag: "Accepted" }])
      expect(yield* store.read(["stuck"])).toEqual([undefined])
      expect(logs).toEqual([])
    },
  )

  scenario("with one shard down the others keep caching, and it rejoins unaided", function* (logs) {
    const source = makeSource()
    const cache = yield* openCache(layer("partial"), source)
    const keys = keysOf(90, "p")
    const shards = yield* Effect.forEach(keys, (key) => cluster.shardOf(`partial:item:{${key}}`))
    const alive = keys.filter((_, index) => shards[index] !== 2)

    yield* Effect.forEach(cluster.shards[2], ({ freeze }) => freeze)
    yield* cache.getMany(keys)
    const survivor = yield* cluster.primary(0)
    yield* until("the Cluster to mark the shard as failed", async () =>
      /cluster_slots_fail:[1-9]/.test(await survivor.admin.call("CLUSTER", "INFO")),
    )
    source.loads = 0
    yield* cache.getMany(keys)
    expect(source.loads).toBe(keys.length - alive.length)
    expect(alive.length).toBeLessThan(keys.length)

    yield* Effect.forEach(cluster.shards[2], ({ thaw }) => thaw)
    yield* untilCaching(cache, keys)
    expect(logs).toEqual([
      expect.stringMatching(/^Warn: Redis is unavailable/),
      expect.stringMatching(/^Info: Redis is back/),
    ])
  })
})
