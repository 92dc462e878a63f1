/**
 * The faults that strike every topology. Each records itself as the kind that it is to the laws, for no longer than it
 * lasted plus the time that a store is given to recover.
 *
 * @module
 */
import { type Address, type Proxy, type RedisServer, startProxy } from "@seawall/servers"
import { Effect, Random, type Scope } from "effect"
import { RECOVERY_MS, type Recorder } from "./Recorder.ts"
import { recordStalls } from "./stalls.ts"

/** Faults by name. Each ends when all have recovered from it. */
export type Faults = Readonly<Record<string, Effect.Effect<unknown>>>

/** What the faults of the servers need from the run. */
export interface Stage {
  readonly recorder: Recorder
  /** The names of the processes that stay. */
  readonly nodes: ReadonlyArray<string>
  /** Starts a process, and gives the way to have it write some hot keys and exit. */
  readonly startJob: Effect.Effect<Effect.Effect<void>>
  readonly pause: (node: string, millis: number) => Effect.Effect<void>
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
    type Each = (strike: (proxy: Proxy) => Effect.Effect<unknown>) => Effect.Effect<unknown>
    const onOneNode = (kind: "partition" | "feedLoss", strike: (each: Each, node: string) => Effect.Effect<unknown>) =>
      Effect.flatMap(Effect.orDie(Random.choice(links)), ({ node, proxies }) => {
        const each: Each = (strike) => Effect.forEach(proxies, strike, { concurrency: "unbounded" })
        return stage.recorder.during(
          { kind, node },
          Effect.all([strike(each, node), each(({ heal }) => heal), recovery]),
        )
      })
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
        "freeze a worker and close its connections": onOneNode("partition", (each, node) =>
          Effect.all([stage.pause(node, 4_000), Effect.andThen(aWhile, cut(each))], { concurrency: 2 }),
        ),
      },
    }
  })
