import { Effect, type Scope } from "effect"
import { Redis } from "ioredis"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { freePort, HOST } from "./ports.ts"
import { supervise } from "./supervisor.ts"
import { until } from "./until.ts"

/** Where a server listens. */
export interface Address {
  readonly host: string
  readonly port: number
}

/** The options of `startRedis`. */
export interface RedisOptions {
  /** More arguments for `redis-server`, such as `["--maxmemory", "8mb"]`. */
  readonly args?: ReadonlyArray<string> | undefined
  /** The default user's password. `url` and `admin` carry it. */
  readonly password?: string | undefined
  /** The text of its configuration file. */
  readonly config?: string | undefined
}

/** A running `redis-server`, and the faults that can strike it. */
export interface RedisServer extends Address {
  readonly url: string
  /** A client for set-up and inspection. Its commands fail while the server is killed. */
  readonly admin: Redis
  /** SIGKILL. Does nothing to a server that is already dead. */
  readonly kill: Effect.Effect<void>
  /** Kills the server if it runs, and starts it on the same port. It comes back empty, unless it ran `SAVE`. */
  readonly restart: Effect.Effect<void>
  /** SIGSTOP: connections stay open, and nothing answers. */
  readonly freeze: Effect.Effect<void>
  /** SIGCONT. */
  readonly thaw: Effect.Effect<void>
}

/** Starts one Redis on a free loopback port, until the scope closes. */
export const startRedis: (options?: RedisOptions) => Effect.Effect<RedisServer, never, Scope.Scope> = Effect.fnUntraced(
  function* ({ args = [], password, config = 'save ""\nrepl-diskless-sync-delay 0\n' }: RedisOptions = {}) {
    const port = yield* freePort
    const { dir, start, kill, signal } = yield* supervise
    const configFile = join(dir, "redis.conf")
    writeFileSync(configFile, config)
    const auth = password === undefined ? [] : ["--requirepass", password, "--masterauth", password]

    const admin = new Redis({
      host: HOST,
      port,
      password,
      lazyConnect: true,
      retryStrategy: () => 20,
      maxRetriesPerRequest: 0,
      disconnectTimeout: 0,
    }).on("error", () => {})
    yield* Effect.addFinalizer(() => Effect.sync(() => admin.disconnect()))

    const restart = Effect.gen(function* () {
      yield* kill
      yield* start([configFile, "--bind", HOST, "--port", String(port), ...auth, ...args])
      yield* until(`Redis on port ${port}`, () => admin.ping())
    })
    yield* restart

    const url = `redis://${password === undefined ? "" : `:${encodeURIComponent(password)}@`}${HOST}:${port}`
    return { host: HOST, port, url, admin, kill, restart, freeze: signal("SIGSTOP"), thaw: signal("SIGCONT") }
  },
)

/** Waits until a replica has its primary's data and follows its writes. */
export const untilReplicating = (replica: RedisServer, primary: RedisServer): Effect.Effect<void> =>
  Effect.asVoid(
    until(`port ${replica.port} to replicate port ${primary.port}`, async () => {
      // A primary holds back its stream until the replica's first acknowledgement, so the link being up is not enough.
      await primary.admin.publish("seawall-servers", "")
      const offset = async ({ admin }: RedisServer) =>
        Number(/master_repl_offset:(\d+)/.exec(await admin.info("replication"))?.[1])
      const written = await offset(primary)
      const info = await replica.admin.info("replication")
      const linked = info.includes(`master_port:${primary.port}\r`) && info.includes("master_link_status:up")
      return linked && (await offset(replica)) >= written
    }),
  )

/** Kills a primary, after running `unreplicated`, of which its replica gets nothing. */
export const crash = (primary: RedisServer, unreplicated: Effect.Effect<unknown> | undefined): Effect.Effect<void> =>
  Effect.gen(function* () {
    if (unreplicated !== undefined) {
      yield* Effect.promise(() => primary.admin.call("ACL", "SETUSER", "default", "-psync", "-sync"))
      yield* Effect.promise(() => primary.admin.call("CLIENT", "KILL", "TYPE", "replica"))
      yield* unreplicated
    }
    yield* primary.kill
  })
