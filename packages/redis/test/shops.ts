import { ChangeLog, Store } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { startCluster, startRedis } from "@seawall/servers"
import { Effect } from "effect"
import { startShop, tempDir } from "./processes.ts"
import { ask, eventually, PATIENT } from "./support.ts"

const deployments = {
  "one Redis": Effect.map(startRedis(), (redis) => ({
    address: { url: redis.url },
    primaries: Effect.succeed([redis]),
    // It goes back to a snapshot from before `lost`.
    lose: (_key, lost) => Effect.all([ask(redis, "SAVE"), lost, redis.restart]),
  })),
  Cluster: Effect.map(startCluster(), (cluster) => ({
    address: { nodes: cluster.nodes },
    primaries: Effect.forEach([0, 1, 2], cluster.primary),
    lose: (key, lost) => Effect.flatMap(cluster.shardOf(key), (shard) => cluster.failover(shard, "crash", lost)),
  })),
}

/** For each topology, a way to start it with shops in processes of their own, one for each of `settings`. */
export const withShops = Object.entries(deployments).map(([name, deploy]) => [
  name,
  Effect.fnUntraced(function* (...settings) {
    const { address, primaries, lose } = yield* deploy
    const store = { ...address, timeout: PATIENT }
    const table = yield* tempDir
    const start = (own) => startShop({ store, table, ...own })
    return {
      start,
      lose,
      primaries,
      shops: yield* Effect.forEach(settings, start, { concurrency: "unbounded" }),
      layer: store.nodes ? RedisStore.layerCluster(store) : RedisStore.layer(store),
      /** Every key, with the server that has it. */
      keys: (pattern = "*") =>
        Effect.flatMap(primaries, (all) =>
          Effect.map(
            Effect.forEach(all, (server) =>
              Effect.map(ask(server, "KEYS", pattern), (keys) => keys.map((key) => ({ key, server }))),
            ),
            (keys) => keys.flat(),
          ),
        ),
    }
  }),
])

export const statOf = (shop, cache, name) => Effect.map(shop.call("stats", cache), (stats) => stats[name])

/** Runs `step`, and waits until it has raised one of a shop's counters. */
export const raising = Effect.fnUntraced(function* (shop, cache, name, step) {
  const before = yield* statOf(shop, cache, name)
  const result = yield* step
  yield* eventually(
    name,
    Effect.map(statOf(shop, cache, name), (now) => now > before),
  )
  return result
})

export const untilGives = (shop, cache, key, expected) =>
  eventually(
    `"${expected}"`,
    Effect.map(shop.call("get", cache, key), (value) => value === expected),
    2_000,
  )

export const stampOf = (id) => `seawall:%tags:{#product:${id}}`
export const logOf = (id) => `seawall:%tags:{${ChangeLog.locate(Store.tagKey(`product:${id}`))[0]}}:log`
