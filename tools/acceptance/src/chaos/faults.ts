/**
 * The faults that strike every topology. Each records itself as the kind that it is to the laws, for no longer than it
 * lasted plus the time that a store is given to recover.
 *
 * @module
 */
import { type Address, type RedisServer, startProxy } from "@seawall/servers"
import { Effect, Random, type Scope } from "effect"
import { type Each, lateSet, thaw } from "./aimed.ts"
import type { Node } from "./Node.ts"
import { RECOVERY_MS, type Recorder } from "./Recorder.ts"
import { recordStalls } from "./stalls.ts"

/** Faults by name. Each ends when all have recovered from it. */
export type Faults = Readonly<Record<string, Effect.Effect<unknown>>>

/** What the faults of the servers need from the run. */
export interface Stage {
  readonly recorder: Recorder
  /** The names of the processes that stay. The first two have no local tier, and the others have. */
  readonly nodes: ReadonlyArray<string>
  /** Starts a process, and gives the way to have it write some hot keys and exit. */
  readonly startJob: Effect.Effect<Effect.Effect<void>>
  readonly node: (name: string) => Node
}

export const aWhile: Effect.Effect<void> = Effect.flatMap(Random.nextBetween(400, 2_500), Effect.sleep)
export const recovery: Effect.Effect<void> = Effect.sleep(RECOVERY_MS)

export const freeze = (server: RedisServer): Effect.Effect<unknown> =>
  Effect.all([server.freeze, aWhile, server.thaw, recovery])

export const flush = ({ recorder }: Stage, server: RedisServer): Effect.Effect<unknown> =>
  recorder.during(
    { kind: "eviction" },
    Effect.promise(() => server.admin.flushall()),
  )

/** Saves a snapshot, lets changes go on, among them a job's, and brings the server back from that snapshot. */
export const restartFromSnapshot = (
  stage: Stage,
  server: RedisServer,
  downtime: Effect.Effect<void>,
): Effect.Effect<unknown> =>
  Effect.gen(function* () {
    const job = yield* stage.startJob
    yield* Effect.all([Effect.promise(() => server.admin.save()), job, aWhile])
    yield* stage.recorder.during({ kind: "restart" }, Effect.all([server.kill, downtime, server.restart, recovery]))
  })

/** Each process's own ways to the data servers. */
export interface Links {
  /** Where a process dials each server, by the server's own "host:port". A job has no links, and dials them directly. */
  readonly natMapOf: (node: string) => Readonly<Record<string, Address>>
  readonly faults: Faults
}

/** Puts a proxy between each process and each server, and watches the servers for stalls. */
export const startLinks = (
  stage: Stage,
  servers: ReadonlyArray<RedisServer>,
): Effect.Effect<Links, never, Scope.Scope> =>
  Effect.gen(function* () {
    for (const server of servers) yield* recordStalls(stage.recorder, server)
    const links = yield* Effect.forEach(stage.nodes, (node) =>
      Effect.map(Effect.forEach(servers, startProxy), (proxies) => ({ node, proxies })),
    )
    const onOneNode = (
      kind: "partition" | "disconnect" | "feedLoss",
      strike: (each: Each, node: Node) => Effect.Effect<unknown>,
      among = links,
    ) =>
      Effect.flatMap(Effect.orDie(Random.choice(among)), ({ node, proxies }) => {
        const each: Each = (strike) => Effect.forEach(proxies, strike, { concurrency: "unbounded" })
        return stage.recorder.during(
          { kind, node },
          Effect.all([strike(each, stage.node(node)), each(({ heal }) => heal), recovery]),
        )
      })
    const plainOtherThan = ({ name }: Node) => stage.node(stage.nodes.find((other) => other !== name)!)
    const cut = (each: Each) => each((proxy) => proxy.cut())

    return {
      natMapOf: (name) => {
        const proxies = links.find(({ node }) => node === name)?.proxies ?? []
        return Object.fromEntries(proxies.map(({ host, port }, at) => [`${host}:${servers[at]!.port}`, { host, port }]))
      },
      faults: {
        "cut one node off silently": onOneNode("partition", (each) =>
          Effect.andThen(
            each((proxy) => proxy.blackHole()),
            aWhile,
          ),
        ),
        "close one node's connections": onOneNode("partition", cut),
        "silence one node's feed": onOneNode("feedLoss", (each) =>
          Effect.andThen(
            each((proxy) => proxy.blackHole("subscribers")),
            aWhile,
          ),
        ),
        "delay one node's commands": onOneNode("partition", (each) =>
          Effect.all([each(({ holdRequests }) => holdRequests), aWhile, aWhile]),
        ),
        "deliver a set late": onOneNode("partition", (each, node) => lateSet(each, node, plainOtherThan(node))),
        "freeze a worker, close its connections and thaw it": onOneNode(
          "disconnect",
          (each, node) => thaw(each, node, plainOtherThan(node)),
          links.slice(2),
        ),
      },
    }
  })
