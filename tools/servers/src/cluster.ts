import { Effect, type Scope } from "effect"
import { freePort } from "./ports.ts"
import { type Address, crash, type RedisOptions, type RedisServer, startRedis, untilReplicating } from "./redis.ts"
import { until } from "./until.ts"

/** A Cluster of three shards, numbered 0 to 2, each with a replica. It keeps serving when a shard is down. */
export interface RedisCluster {
  /** What `RedisStore.layerCluster` takes. */
  readonly nodes: ReadonlyArray<Address>
  readonly servers: ReadonlyArray<RedisServer>
  /** Each shard's two servers, whatever their roles are by now. */
  readonly shards: ReadonlyArray<ReadonlyArray<RedisServer>>
  /** A shard's present primary. Neither of its servers may be frozen. */
  readonly primary: (shard: number) => Effect.Effect<RedisServer>
  /** The shard that owns a Redis key. */
  readonly shardOf: (key: string) => Effect.Effect<number>
  /**
   * Promotes a shard's replica and returns it. "manual", the default, is `CLUSTER FAILOVER`. With "crash" the primary
   * is killed, and restarted after the promotion.
   * `unreplicated` runs just before the kill, and the replica gets nothing of it.
   */
  readonly failover: (
    shard: number,
    how?: "manual" | "crash",
    unreplicated?: Effect.Effect<unknown>,
  ) => Effect.Effect<RedisServer>
  /** Moves slots to a shard a few keys at a time, as `redis-cli --cluster reshard` does, while clients go on. */
  readonly migrate: (slots: Iterable<number>, toShard: number) => Effect.Effect<void>
}

const SLOTS = 16_384
const SHARDS = 3

const cluster = async <A = string>(server: RedisServer, ...args: Array<string | number>): Promise<A> =>
  (await server.admin.call("CLUSTER", ...args)) as A

const isPrimary = (server: RedisServer): Promise<boolean> =>
  cluster(server, "NODES").then(
    (nodes) => /myself,master.* connected \d/.test(nodes),
    () => false,
  )

const startNode = Effect.fnUntraced(function* (options: RedisOptions) {
  const busPort = yield* freePort
  const settings = `--cluster-enabled yes --cluster-port ${busPort} --cluster-node-timeout 1500
    --cluster-require-full-coverage no --cluster-replica-validity-factor 0 --cluster-allow-replica-migration no`
  const server = yield* startRedis({ ...options, args: [...settings.split(/\s+/), ...(options.args ?? [])] })
  return { ...server, busPort, id: yield* Effect.promise(() => cluster(server, "MYID")) }
})

type Node = Effect.Success<ReturnType<typeof startNode>>

const moveSlot = async (slot: number, from: Node, to: Node, password: string | undefined): Promise<void> => {
  await cluster(to, "SETSLOT", slot, "IMPORTING", from.id)
  await cluster(from, "SETSLOT", slot, "MIGRATING", to.id)
  const auth = password === undefined ? [] : ["AUTH", password]
  for (;;) {
    const keys = await cluster<Array<string>>(from, "GETKEYSINSLOT", slot, 10)
    if (keys.length === 0) break
    await from.admin.call("MIGRATE", to.host, to.port, "", 0, 5_000, ...auth, "KEYS", ...keys)
  }
  for (const node of [to, from]) await cluster(node, "SETSLOT", slot, "NODE", to.id)
}

/** Starts a Cluster that is ready to fail over. The options are those of each server. */
export const startCluster: (options?: RedisOptions) => Effect.Effect<RedisCluster, never, Scope.Scope> =
  Effect.fnUntraced(function* (options: RedisOptions = {}) {
    const servers = yield* Effect.replicateEffect(startNode(options), SHARDS * 2, { concurrency: "unbounded" })
    const shards = servers.slice(0, SHARDS).map((first, shard) => [first, servers[SHARDS + shard]!] as const)
    const firstSlot = (shard: number) => Math.floor((shard * SLOTS) / SHARDS)
    const owners = Array.from({ length: SLOTS }, (_, slot) => shards.findLastIndex((_, at) => firstSlot(at) <= slot))

    yield* Effect.promise(async () => {
      for (const [index, server] of servers.entries()) await cluster(server, "SET-CONFIG-EPOCH", index + 1)
      for (const [shard, [first]] of shards.entries()) {
        await cluster(first, "ADDSLOTSRANGE", firstSlot(shard), firstSlot(shard + 1) - 1)
      }
      for (const [index, server] of servers.entries()) {
        for (const other of servers.slice(0, index))
          await cluster(server, "MEET", other.host, other.port, other.busPort)
      }
    })
    for (const [first, second] of shards) {
      yield* until("the nodes to meet", () => cluster(second, "REPLICATE", first.id))
    }
    for (const [first, second] of shards) yield* untilReplicating(second, first)
    for (const server of servers) {
      yield* until("every node to know the Cluster", async () => {
        const replicas = (await cluster(server, "NODES")).match(/slave/g)?.length
        return replicas === SHARDS && /state:ok.*slots_ok:16384/s.test(await cluster(server, "INFO"))
      })
    }

    const primary = (shard: number) =>
      until(`shard ${shard} to have one primary`, async () => {
        const [first, second] = await Promise.all(shards[shard]!.map(isPrimary))
        return first !== second && shards[shard]![first ? 0 : 1]
      })

    const failover = Effect.fnUntraced(function* (
      shard: number,
      how: "manual" | "crash" = "manual",
      unreplicated?: Effect.Effect<unknown>,
    ) {
      const old = yield* primary(shard)
      const heir = shards[shard]!.find((server) => server !== old)!
      yield* untilReplicating(heir, old)
      if (how === "crash") yield* crash(old, unreplicated)
      else yield* until("a failover to start", () => cluster(heir, "FAILOVER"))
      yield* until("the replica's promotion", () => isPrimary(heir), 60_000)
      if (how === "crash") yield* old.restart
      yield* untilReplicating(old, heir)
      return heir
    })

    const migrate = Effect.fnUntraced(function* (slots: Iterable<number>, toShard: number) {
      const primaries = yield* Effect.forEach(shards, (_, shard) => primary(shard))
      for (const slot of slots) {
        if (owners[slot] === toShard) continue
        const move = () => moveSlot(slot, primaries[owners[slot]!]!, primaries[toShard]!, options.password)
        yield* Effect.uninterruptible(Effect.map(Effect.promise(move), () => (owners[slot] = toShard)))
      }
    })

    const shardOf = (key: string) =>
      Effect.promise(
        async () => owners[await Promise.any(servers.map((server) => cluster<number>(server, "KEYSLOT", key)))]!,
      )

    const nodes = servers.map(({ host, port }) => ({ host, port }))
    return { nodes, servers, shards, primary, shardOf, failover, migrate }
  })
