/**
 * The servers of each topology and the faults that fit it.
 *
 * @module
 */
import { type RedisServer, startCluster, startRedis, startSentinel, until, untilReplicating } from "@seawall/servers"
import { Effect, Random, type Scope } from "effect"
import type { StoreSpec } from "../harness/stores.ts"
import { aWhile, type Faults, flush, freeze, recovery, restartFromSnapshot, type Stage, startLinks } from "./faults.ts"
import { ROUND_TRIP_MS } from "./Recorder.ts"

/** Running servers. */
export interface Deployment {
  readonly storeOf: (node: string) => StoreSpec
  readonly faults: Faults
}

type Start = (stage: Stage) => Effect.Effect<Deployment, never, Scope.Scope>

const prefix = "chaos"

const single: Start = Effect.fnUntraced(function* (stage) {
  const { recorder } = stage
  const server = yield* startRedis()
  const links = yield* startLinks(stage, [server])
  return {
    storeOf: (node) => {
      const { host, port } = Object.values(links.natMapOf(node))[0] ?? server
      return { prefix, url: `redis://${host}:${port}` }
    },
    faults: {
      ...links.faults,
      // It comes back empty at first, and later from a snapshot that may be too old to repair.
      "kill and restart Redis": recorder.during(
        { kind: "restart" },
        Effect.all([server.kill, aWhile, server.restart, recovery]),
      ),
      "restart Redis from a snapshot": restartFromSnapshot(stage, server, aWhile),
      "freeze Redis": recorder.during({ kind: "outage" }, freeze(server)),
      flush: flush(stage, server),
    },
  }
})

/** A primary and its replica. */
interface Pair {
  readonly servers: ReadonlyArray<RedisServer>
  readonly primary: Effect.Effect<RedisServer>
  readonly failover: (how: "manual" | "crash", unreplicated?: Effect.Effect<unknown>) => Effect.Effect<unknown>
  /** What else to wait for, once the replica follows, before the primary may be struck. */
  readonly ready?: Effect.Effect<unknown>
}

const settled = (pair: Pair): Effect.Effect<RedisServer> =>
  Effect.tap(pair.primary, (primary) =>
    untilReplicating(pair.servers.find((server) => server !== primary)!, primary),
  ).pipe(Effect.tap(pair.ready ?? Effect.void))

const replicatedFaults = (stage: Stage, anyPair: Effect.Effect<Pair>): Faults => {
  const { recorder } = stage
  // Waiting for the replica is no part of a fault, and must not be excused as one.
  const onPrimary = (strike: (primary: RedisServer, pair: Pair) => Effect.Effect<unknown>) =>
    Effect.flatMap(anyPair, (pair) => Effect.flatMap(settled(pair), (primary) => strike(primary, pair)))
  // A process that is frozen leaves the old primary only when it wakes.
  const followed = Effect.andThen(recorder.untilAwake, recovery)

  /** Runs a fault that should leave the primary in place, and records a failover if it led to one after all. */
  const withoutFailover = (strike: (primary: RedisServer) => Effect.Effect<unknown>) =>
    onPrimary(
      Effect.fnUntraced(function* (primary, pair) {
        yield* strike(primary)
        if ((yield* pair.primary) === primary) return
        const { began } = recorder.faults.findLast(({ kind }) => kind === "outage" || kind === "restart")!
        yield* followed
        recorder.note("that led to a failover")
        recorder.faults.push({ kind: "failover", began, ended: recorder.now() })
      }),
    )

  const crash = Effect.fnUntraced(function* (_: RedisServer, pair: Pair) {
    const job = yield* stage.startJob
    let end = () => {}
    // The job has been gone for long enough that the laws take its writes for heard.
    const unreplicated = Effect.all([
      job,
      Effect.sleep(2 * ROUND_TRIP_MS),
      Effect.sync(() => (end = recorder.begin({ kind: "restart" }))),
    ])
    yield* Effect.andThen(pair.failover("crash", unreplicated), recovery)
    end()
  })

  return {
    "fail over by command": onPrimary((_, pair) =>
      recorder.during({ kind: "restart" }, Effect.andThen(pair.failover("manual"), followed)),
    ),
    "kill a primary whose replica lags": onPrimary(crash),
    "restart a primary from a snapshot": withoutFailover((primary) => restartFromSnapshot(stage, primary, Effect.void)),
    "freeze a primary": withoutFailover((primary) => recorder.during({ kind: "outage" }, freeze(primary))),
    flush: onPrimary((primary) => flush(stage, primary)),
  }
}

const sentinel: Start = Effect.fnUntraced(function* (stage) {
  const group = yield* startSentinel()
  const links = yield* startLinks(stage, group.servers)
  // `failover` waits for this too, but by then the fault is on record, and the laws would excuse the wait.
  const ready = Effect.flatMap(group.primary, ({ port }) =>
    until("every Sentinel to see the replica follow", async () => {
      const follows = new RegExp(`role-reported,slave,.*master-link-status,ok,.*master-port,${port},`)
      const views = await Promise.all(
        group.sentinelServers.map(({ admin }) => admin.call("SENTINEL", "REPLICAS", group.name)),
      )
      return views.every((view) => follows.test(String(view)))
    }),
  )
  return {
    storeOf: (node) => ({ prefix, name: group.name, sentinels: group.sentinels, natMap: links.natMapOf(node) }),
    faults: {
      ...links.faults,
      ...replicatedFaults(stage, Effect.succeed({ ...group, ready })),
      // The primary is not touched, so this excuses nothing.
      "kill and restart a Sentinel": Effect.flatMap(Effect.orDie(Random.choice(group.sentinelServers)), (server) =>
        Effect.all([server.kill, aWhile, server.restart]),
      ),
    },
  }
})

const cluster: Start = Effect.fnUntraced(function* (stage) {
  const servers = yield* startCluster()
  const links = yield* startLinks(stage, servers.servers)
  const anyShard = Random.choice([0, 1, 2] as const)
  const anyPair = Effect.map(
    anyShard,
    (shard): Pair => ({
      servers: servers.shards[shard]!,
      primary: servers.primary(shard),
      failover: (how, unreplicated) => servers.failover(shard, how, unreplicated),
    }),
  )

  // Only slots that hold keys are worth moving. Nothing is lost on the way, so this excuses nothing.
  const migrate = Effect.gen(function* () {
    const from = yield* anyShard
    const { admin } = yield* servers.primary(from)
    const keys = (yield* Effect.promise(() => admin.keys("*"))).sort((a, b) => a.length - b.length).slice(0, 150)
    const slots = yield* Effect.promise(() => Promise.all(keys.map((key) => admin.cluster("KEYSLOT", key))))
    yield* servers.migrate(slots, (from + 1) % 3)
    stage.recorder.note(`${new Set(slots).size} slots have moved`)
  })

  return {
    storeOf: (node) => {
      const natMap = links.natMapOf(node)
      return { prefix, nodes: servers.nodes.map((each) => natMap[`${each.host}:${each.port}`] ?? each), natMap }
    },
    faults: { ...links.faults, ...replicatedFaults(stage, anyPair), "migrate slots": migrate },
  }
})

/** How to start each topology. */
export const topologies: Readonly<Record<"single" | "sentinel" | "cluster", Start>> = { single, sentinel, cluster }
