import { Effect, type Scope } from "effect"
import { type Address, crash, type RedisOptions, type RedisServer, startRedis, untilReplicating } from "./redis.ts"
import { until } from "./until.ts"

/** A primary, its replica and three Sentinels. */
export interface SentinelGroup {
  /** With `sentinels`, what `RedisStore.layerSentinel` takes. */
  readonly name: string
  readonly sentinels: ReadonlyArray<Address>
  readonly sentinelServers: ReadonlyArray<RedisServer>
  /** The two data servers, whatever their roles are by now. */
  readonly servers: ReadonlyArray<RedisServer>
  /** The server that every Sentinel names as the primary. */
  readonly primary: Effect.Effect<RedisServer>
  /**
   * Promotes the replica, and returns it once every Sentinel agrees. With "manual", the default, the old primary runs
   * on and takes itself for a primary for some seconds. With "crash" it is killed, and restarted after the promotion.
   * `unreplicated` runs just before the kill, and the replica gets nothing of it.
   */
  readonly failover: (how?: "manual" | "crash", unreplicated?: Effect.Effect<unknown>) => Effect.Effect<RedisServer>
}

const NAME = "seawall"

/** Starts a Sentinel group that is ready to fail over. The options are those of the two data servers. */
export const startSentinel: (options?: RedisOptions) => Effect.Effect<SentinelGroup, never, Scope.Scope> =
  Effect.fnUntraced(function* (options: RedisOptions = {}) {
    const servers = yield* Effect.all([startRedis(options), startRedis(options)], { concurrency: 2 })
    const [first, second] = servers
    yield* Effect.promise(() => second.admin.replicaof(first.host, first.port))
    yield* untilReplicating(second, first)

    const config = [
      `sentinel monitor ${NAME} ${first.host} ${first.port} 2`,
      `sentinel down-after-milliseconds ${NAME} 1000`,
      `sentinel failover-timeout ${NAME} 3000`,
      options.password === undefined ? "" : `sentinel auth-pass ${NAME} ${JSON.stringify(options.password)}`,
    ].join("\n")
    const sentinelServers = yield* Effect.replicateEffect(startRedis({ config, args: ["--sentinel"] }), 3, {
      concurrency: 3,
    })
    const ask = (...args: Array<string>) =>
      Promise.all(sentinelServers.map(({ admin }) => admin.call("SENTINEL", ...args, NAME)))
    yield* until("the Sentinels to find each other", () => ask("CKQUORUM"))

    const agreed = async (): Promise<RedisServer | undefined> => {
      const addresses = (await ask("GET-MASTER-ADDR-BY-NAME")) as Array<[string, string]>
      return servers.find((server) => addresses.every(([, port]) => Number(port) === server.port))
    }
    const primary = until("the Sentinels to agree on a primary", agreed)

    const failover = Effect.fnUntraced(function* (
      how: "manual" | "crash" = "manual",
      unreplicated?: Effect.Effect<unknown>,
    ) {
      const old = yield* primary
      const heir = old === first ? second : first
      yield* untilReplicating(heir, old)
      // A Sentinel that has not yet seen the replica follow would take its promotion for a stray primary, and undo it.
      const follows = new RegExp(`role-reported,slave,.*master-link-status,ok,.*master-port,${old.port},`)
      yield* until("every Sentinel to see the replica follow", async () =>
        (await ask("REPLICAS")).every((view) => follows.test(String(view))),
      )
      if (how === "crash") yield* crash(old, unreplicated)
      else yield* until("a failover to start", () => sentinelServers[0]!.admin.call("SENTINEL", "FAILOVER", NAME))
      yield* until("the replica's promotion", async () => (await agreed()) === heir, 60_000)
      if (how === "crash") yield* old.restart
      return heir
    })

    const sentinels = sentinelServers.map(({ host, port }) => ({ host, port }))
    return { name: NAME, sentinels, sentinelServers, servers, primary, failover }
  })
