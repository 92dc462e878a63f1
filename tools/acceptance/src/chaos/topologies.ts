/**
 * The servers of each topology and the faults that fit it. Each fault records itself as the kind that it is to the
 * laws, for no longer than it lasted plus the time that a store is given to recover.
 *
 * @module
 */
import {
  type RedisServer,
  type SentinelGroup,
  startCluster,
  startProxy,
  startRedis,
  startSentinel,
  until,
  untilReplicating,
} from "@seawall/servers"
import { Effect, Random, type Scope } from "effect"
import type { StoreSpec } from "../harness/stores.ts"
import { RECOVERY_MS, type Recorder } from "./Recorder.ts"

/** Faults by name. Each ends when all have recovered from it. */
export type Faults = Readonly<Record<string, Effect.Effect<unknown>>>

/** Running servers. */
export interface Deployment {
  readonly storeOf: (node: string) => StoreSpec
  readonly faults: Faults
}

type Start = (nodes: ReadonlyArray<string>, recorder: Recorder) => Effect.Effect<Deployment, never, Scope.Scope>

const prefix = "chaos"
const aWhile = Effect.flatMap(Random.nextBetween(400, 2_500), Effect.sleep)
const recovery = Effect.sleep(RECOVERY_MS)
const freeze = (server: RedisServer) => Effect.all([server.freeze, aWhile, server.thaw, recovery])

const flush = (recorder: Recorder, server: RedisServer) =>
  recorder.during(
    { kind: "eviction" },
    Effect.promise(() => server.admin.flushall()),
  )

const single: Start = Effect.fnUntraced(function* (nodes, recorder) {
  const server = yield* startRedis()
  const links = yield* Effect.forEach(nodes, (node) => Effect.map(startProxy(server), (proxy) => ({ node, proxy })))
  const onOneLink = (
    kind: "partition" | "feedLoss",
    strike: (link: (typeof links)[number]) => Effect.Effect<unknown>,
  ) =>
    Effect.flatMap(Effect.orDie(Random.choice(links)), (link) =>
      recorder.during({ kind, node: link.node }, Effect.all([strike(link), link.proxy.heal, recovery])),
    )
  const restart = Effect.all([server.kill, aWhile, recorder.during({ kind: "eviction" }, server.restart), recovery])
  return {
    storeOf: (name) => ({ prefix, url: links.find(({ node }) => node === name)!.proxy.url }),
    faults: {
      "kill and restart Redis": recorder.during({ kind: "outage" }, restart),
      "freeze Redis": recorder.during({ kind: "outage" }, freeze(server)),
      "cut one node off silently": onOneLink("partition", ({ proxy }) => Effect.andThen(proxy.blackHole(), aWhile)),
      "close one node's connections": onOneLink("partition", ({ proxy }) => proxy.cut()),
      "silence one node's feed": onOneLink("feedLoss", ({ proxy }) =>
        Effect.andThen(proxy.blackHole("subscribers"), aWhile),
      ),
      flush: flush(recorder, server),
    },
  }
})

/** A primary and its replica. */
interface Pair {
  readonly servers: ReadonlyArray<RedisServer>
  readonly primary: Effect.Effect<RedisServer>
  readonly failover: (how: "manual" | "crash") => Effect.Effect<unknown>
  /** What else to wait for, once the replica follows, before the primary may be struck. */
  readonly ready?: Effect.Effect<unknown>
}

const settled = (pair: Pair): Effect.Effect<RedisServer> =>
  Effect.tap(pair.primary, (primary) =>
    untilReplicating(pair.servers.find((server) => server !== primary)!, primary),
  ).pipe(Effect.tap(pair.ready ?? Effect.void))

const replicatedFaults = (recorder: Recorder, anyPair: Effect.Effect<Pair>): Faults => {
  // Waiting for the replica is no part of a fault, and must not be excused as one.
  const onPrimary = (strike: (primary: RedisServer, pair: Pair) => Effect.Effect<unknown>) =>
    Effect.flatMap(anyPair, (pair) => Effect.flatMap(settled(pair), (primary) => strike(primary, pair)))
  const failover = (how: "manual" | "crash") =>
    onPrimary((_, pair) => recorder.during({ kind: "failover" }, Effect.andThen(pair.failover(how), recovery)))

  const freezePrimary = Effect.fnUntraced(function* (primary: RedisServer, pair: Pair) {
    const began = recorder.now()
    yield* recorder.during({ kind: "outage" }, freeze(primary))
    if ((yield* pair.primary) === primary) return
    yield* recovery
    recorder.note("the freeze led to a failover")
    recorder.faults.push({ kind: "failover", began, ended: recorder.now() })
  })

  return {
    "fail over by command": failover("manual"),
    "kill and restart a primary": failover("crash"),
    "freeze a primary": onPrimary(freezePrimary),
    flush: onPrimary((primary) => flush(recorder, primary)),
  }
}

/** `failover` waits for this too, but by then the fault is on record, and the laws would excuse the wait. */
const onceSeenAsReplica = (group: SentinelGroup): Pair => {
  const seen = until("every Sentinel to see the replica follow", async () => {
    const views = await Promise.all(
      group.sentinelServers.map(({ admin }) => admin.call("SENTINEL", "REPLICAS", group.name)),
    )
    return views.every((view) => /role-reported\W+slave/.test(JSON.stringify(view)))
  })
  return { ...group, ready: seen }
}

const sentinel: Start = (_, recorder) =>
  Effect.map(startSentinel(), (group) => ({
    storeOf: () => ({ prefix, name: group.name, sentinels: group.sentinels }),
    faults: {
      ...replicatedFaults(recorder, Effect.succeed(onceSeenAsReplica(group))),
      // The primary is not touched, so this excuses nothing.
      "kill and restart a Sentinel": Effect.flatMap(Effect.orDie(Random.choice(group.sentinelServers)), (server) =>
        Effect.all([server.kill, aWhile, server.restart]),
      ),
    },
  }))

const cluster: Start = (_, recorder) =>
  Effect.map(startCluster(), (servers) => {
    const anyShard = Random.choice([0, 1, 2] as const)
    const anyPair = Effect.map(
      anyShard,
      (shard): Pair => ({
        servers: servers.shards[shard]!,
        primary: servers.primary(shard),
        failover: (how) => servers.failover(shard, how),
      }),
    )

    // Only slots that hold keys are worth moving. Nothing is lost on the way, so this excuses nothing.
    const migrate = Effect.gen(function* () {
      const from = yield* anyShard
      const { admin } = yield* servers.primary(from)
      const keys = (yield* Effect.promise(() => admin.keys("*"))).sort((a, b) => a.length - b.length).slice(0, 150)
      const slots = yield* Effect.promise(() => Promise.all(keys.map((key) => admin.cluster("KEYSLOT", key))))
      yield* servers.migrate(slots, (from + 1) % 3)
      recorder.note(`${new Set(slots).size} slots have moved`)
    })

    return {
      storeOf: () => ({ prefix, nodes: servers.nodes }),
      faults: { ...replicatedFaults(recorder, anyPair), "migrate slots": migrate },
    }
  })

/** How to start each topology. */
export const topologies: Readonly<Record<"single" | "sentinel" | "cluster", Start>> = { single, sentinel, cluster }
