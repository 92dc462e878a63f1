import { RedisStore } from "@seawall/redis"
import { startCluster, startProxy, startRedis, startSentinel, until, untilReplicating } from "@seawall/servers"
import { Effect } from "effect"
import { describe, expect } from "vitest"
import {
  ask,
  claim,
  commit,
  incidents,
  invalidate,
  keysOf,
  makeRows,
  openNamespace,
  put,
  scenario,
  untilCaching,
  untilHeartbeat,
  untilRejecting,
} from "./support.ts"
import { loadsOf, OPTIONS, staysRight, WRITTEN } from "./losses.ts"

describe("after a failover that loses the last write of a writer that has exited", () => {
  const groups = {
    Sentinel: Effect.map(startSentinel(), (group) => ({
      store: RedisStore.layerSentinel({ ...group, ...OPTIONS }),
      failover: (unreplicated) => group.failover("crash", unreplicated),
    })),
    Cluster: Effect.map(startCluster(), (cluster) => ({
      store: RedisStore.layerCluster({ nodes: cluster.nodes, ...OPTIONS }),
      failover: (unreplicated) =>
        Effect.flatMap(cluster.shardOf("{k0}"), (shard) => cluster.failover(shard, "crash", unreplicated)),
    })),
  }

  for (const [name, start] of Object.entries(groups)) {
    scenario(`on ${name}, a listener and a newcomer serve the new value, and 2,000 entries stay warm`, function* () {
      const { store, failover } = yield* start
      const untouched = keysOf(2_000, "u")
      const rows = makeRows([...WRITTEN, ...untouched])
      const listener = yield* rows.open(store)
      yield* untilRejecting(listener)
      yield* untilCaching(listener, [...WRITTEN, ...untouched])

      const job = Effect.gen(function* () {
        const writer = yield* rows.open(store)
        for (const key of ["new", "k0"]) yield* writer.write(key, rows.set(key, "v2"))
      })
      yield* failover(Effect.scoped(job))

      for (const cache of [listener, yield* rows.open(store)]) {
        yield* staysRight(rows, cache)
        expect(yield* loadsOf(cache, untouched)).toBeLessThanOrEqual(untouched.length / 100)
      }
      expect([yield* incidents("repair"), yield* incidents("drop")]).toEqual([1, 0])
    })
  }
})

describe("behind an endpoint that moves to a replica,", () => {
  const setUp = Effect.gen(function* () {
    const [old, heir] = yield* Effect.all([startRedis(), startRedis()], { concurrency: 2 })
    yield* ask(heir, "REPLICAOF", old.host, old.port)
    const node = Effect.gen(function* () {
      const endpoint = yield* startProxy(old)
      const store = yield* openNamespace(RedisStore.layer({ url: endpoint.url, ...OPTIONS }))
      const move = Effect.all([endpoint.retarget(heir), endpoint.heal, endpoint.cut()])
      const follow = Effect.all([move, until("the cut", () => store.count("Disconnected") > 0), untilHeartbeat(store)])
      return { ...store, endpoint, follow }
    })
    const promote = Effect.andThen(untilReplicating(heir, old), ask(heir, "REPLICAOF", "NO", "ONE"))
    return { old, heir, node, promote }
  })

  scenario("a change that the vouching process never heard is made again when its writer reconnects", function* () {
    const { node, promote } = yield* setUp
    const [voucher, writer] = [yield* node, yield* node]
    yield* writer.apply([put("k"), put("other")])
    yield* Effect.all([untilHeartbeat(voucher), untilHeartbeat(writer)], { concurrency: 2 })
    yield* promote
    yield* voucher.follow
    yield* writer.apply([invalidate("k")])
    yield* writer.follow
    expect(yield* voucher.read(["k", "other"])).toEqual([undefined, expect.any(String)])
  })

  scenario("a process that was cut off while the old primary went on does not vouch", function* () {
    const { node, promote } = yield* setUp
    const away = yield* node
    yield* away.apply([put("k")])
    yield* untilHeartbeat(away)
    yield* away.endpoint.blackHole()
    yield* Effect.scoped(
      Effect.gen(function* () {
        const writer = yield* node
        for (let beats = 0; beats < 4; beats++) yield* untilHeartbeat(writer)
        yield* promote
        yield* writer.apply([invalidate("k")])
      }),
    )
    yield* away.follow
    expect(yield* away.read(["k"])).toEqual([undefined])
    expect(yield* incidents("drop")).toBe(1)
  })

  scenario("a lost clearing is made again, and a lease that it had voided stores nothing", function* () {
    const { node, promote } = yield* setUp
    const store = yield* node
    const [, { number }] = yield* store.apply([put("k"), claim("loading")])
    yield* untilHeartbeat(store)
    yield* promote
    yield* store.clear
    yield* store.follow
    expect(yield* store.read(["k"])).toEqual([undefined])
    expect(yield* store.apply([commit("loading", number)])).toEqual([{ _tag: "Refused" }])
    expect(yield* incidents("drop")).toBe(0)
  })

  scenario("more lost changes than a process remembers make a drop", function* () {
    const { node, promote } = yield* setUp
    const store = yield* node
    yield* store.apply([put("k0"), put("other")])
    yield* untilHeartbeat(store)
    yield* promote
    yield* store.apply(keysOf(110_000).map(invalidate))
    yield* store.follow
    expect(yield* store.read(["k0", "other"])).toEqual([undefined, undefined])
  })
})
