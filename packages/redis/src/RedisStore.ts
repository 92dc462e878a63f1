/**
 * Layers that provide `CacheStore` on Redis 7 or later. Each builds while Redis is down, and connects when it is back.
 *
 * @module
 */

import type { ConnectionOptions as TlsOptions } from "node:tls"
import { CacheStore, Options as Check, StoreError } from "@seawall/core"
import * as Config from "effect/Config"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Redacted from "effect/Redacted"
import type { RedisOptions } from "ioredis"
import { type Access, toClientOptions } from "./internal/client/access.ts"
import { cluster } from "./internal/client/cluster.ts"
import { type Client, describeClient } from "./internal/client/fromIoredis.ts"
import { sentinel } from "./internal/client/sentinel.ts"
import * as Topology from "./internal/client/topology.ts"
import * as Url from "./internal/client/url.ts"
import { assemble, type Describe } from "./internal/build.ts"
import type { RedisSetupError } from "./RedisSetupError.ts"

export { RedisSetupError } from "./RedisSetupError.ts"

export type { Client } from "./internal/client/fromIoredis.ts"

/** The options of every layer. */
export interface CommonOptions {
  /** The start of every key and channel, before a colon. "seawall" by default. */
  readonly prefix?: string | undefined
  /** How long Redis may stay silent before it counts as down. 250 ms by default. */
  readonly timeout?: Check.DurationInput | undefined
}

type Secret = string | Redacted.Redacted<string>

/** How to be let in to a server. */
export interface Credentials {
  /** An ACL user. */
  readonly username?: string | undefined
  /** An Effect is run for each connection, which suits a token that expires. */
  readonly password?: Secret | Effect.Effect<Secret, unknown> | undefined
  /** `true`, or Node's TLS options, such as `{ ca }`. */
  readonly tls?: boolean | TlsOptions | undefined
}

/** A server: its host and port, or both as "host:port". */
export type Node = { readonly host: string; readonly port: number } | string

/** The options of `layer`. A credential or `db` given here overrules the URL's. */
export interface Options extends CommonOptions, Credentials {
  /** `redis[s]://[[user]:password@]host[:port][/db]`, or the path of a Unix socket. */
  readonly url: string | Redacted.Redacted<string>
  readonly db?: number | undefined
}

/** The options of `layerSentinel`. The credentials at the top are those of the data servers. */
export interface SentinelOptions extends CommonOptions, Credentials {
  /** Every Sentinel. */
  readonly sentinels: ReadonlyArray<Node>
  /** The name under which they monitor the primary. */
  readonly name: string
  readonly db?: number | undefined
  /** The credentials of the Sentinels themselves. */
  readonly sentinelCredentials?: Credentials | undefined
}

/** The options of `layerCluster`. */
export interface ClusterOptions extends CommonOptions, Credentials {
  /** Some of the Cluster's nodes. The others are found from these. */
  readonly nodes: ReadonlyArray<Node>
}

/** The options of `layerConfig`: those of `layer`, each as it is or as a `Config`. */
export type ConfigOptions = { readonly [K in keyof Options]?: Options[K] | Config.Config<Options[K]> }

const reveal = (secret: string | Redacted.Redacted<string>): string =>
  Redacted.isRedacted(secret) ? Redacted.value(secret) : secret

// The Effect's own error is left out, since it may hold the secret that it was fetching.
const fetching =
  (password: Effect.Effect<Secret, unknown>, context: Context.Context<never>) => async (signal: AbortSignal) => {
    const exit = await Effect.runPromiseExitWith(context)(password, { signal })
    if (Exit.isFailure(exit)) throw new StoreError({ message: "the Effect that gives the password has failed" })
    return { password: reveal(exit.value) }
  }

const toAccess = (
  { password, ...given }: Credentials & { readonly db?: number | undefined },
  context: Context.Context<never>,
  base: Access = {},
): Access => ({
  ...base,
  username: given.username ?? base.username,
  ...(Effect.isEffect(password)
    ? { login: fetching(password, context) }
    : { password: password === undefined ? base.password : reveal(password) }),
  tls: given.tls === undefined ? base.tls : given.tls === true ? {} : given.tls || undefined,
  db: given.db === undefined ? base.db : Check.integer("RedisStore: db", given.db, 0),
})

const make = (options: CommonOptions, describe: Describe): Layer.Layer<CacheStore, RedisSetupError> => {
  const { prefix = "seawall" } = options
  if (typeof prefix !== "string") Check.refuse("RedisStore: prefix", "a text", prefix)
  const timeoutMs = Check.positiveDuration("RedisStore: timeout", options.timeout ?? 250)
  const store = Effect.map(assemble(describe, prefix, timeoutMs), ({ store }) => store)
  return Layer.effect(CacheStore, store)
}

/**
 * One server, or a managed endpoint that stands for one.
 *
 * @example
 * ```ts
 * import { RedisStore } from "@seawall/redis"
 *
 * export const StoreLive = RedisStore.layer({ url: "redis://localhost:6379", prefix: "shop" })
 * ```
 */
export const layer = (options: Options): Layer.Layer<CacheStore, RedisSetupError> =>
  make(options, (context) => {
    const { address, access } = Url.parseUrl(reveal(options.url))
    return Topology.single(address, toAccess(options, context, access))
  })

/**
 * `layer`, with its options from Effect's `Config`. The URL is `REDIS_URL` unless another is given.
 *
 * @example
 * ```ts
 * import { RedisStore } from "@seawall/redis"
 * import { Config } from "effect"
 *
 * export const StoreLive = RedisStore.layerConfig({ url: Config.Redacted("CACHE_URL"), prefix: "shop" })
 * ```
 */
export const layerConfig = (
  options: ConfigOptions = {},
): Layer.Layer<CacheStore, RedisSetupError | Config.ConfigError> => {
  const fields = Object.entries({ ...options, url: options.url ?? Config.Redacted("REDIS_URL") }).map(
    ([name, value]) => [name, Config.isConfig(value) ? value : Config.succeed(value)] as const,
  )
  return Layer.unwrap(Effect.map(Config.all(Object.fromEntries(fields)), (read) => layer(read as unknown as Options)))
}

/**
 * The primary that a group of Sentinels names, followed through failovers.
 *
 * @example
 * ```ts
 * import { RedisStore } from "@seawall/redis"
 *
 * export const StoreLive = RedisStore.layerSentinel({
 *   sentinels: ["sentinel-1:26379", "sentinel-2:26379", "sentinel-3:26379"],
 *   name: "mymaster",
 * })
 * ```
 */
export const layerSentinel = (options: SentinelOptions): Layer.Layer<CacheStore, RedisSetupError> =>
  make(options, (context) =>
    sentinel({
      name: Check.name("RedisStore: name", options.name),
      sentinels: Topology.addresses("sentinels", options.sentinels, 26379),
      access: toAccess(options, context),
      sentinelAccess: toAccess(options.sentinelCredentials ?? {}, context),
    }),
  )

/**
 * A Redis Cluster. Each shard fails and recovers on its own.
 *
 * @example
 * ```ts
 * import { RedisStore } from "@seawall/redis"
 *
 * export const StoreLive = RedisStore.layerCluster({ nodes: ["redis-1:6379", "redis-2:6379"], tls: true })
 * ```
 */
export const layerCluster = (options: ClusterOptions): Layer.Layer<CacheStore, RedisSetupError> =>
  make(options, (context) => cluster(Topology.addresses("nodes", options.nodes, 6379), toAccess(options, context)))

/**
 * The Redis that an ioredis client points at, with its credentials, db, `natMap` and `keyPrefix`. The store opens
 * connections of its own, since it must drop them when they fall silent. It never uses or closes the client, and
 * reads its user name and password again for each connection.
 *
 * @example
 * ```ts
 * import { RedisStore } from "@seawall/redis"
 * import { Redis } from "ioredis"
 *
 * const client = new Redis({ host: "localhost", port: 6379 })
 *
 * export const StoreLive = RedisStore.layerClient(client, { prefix: "shop" })
 * ```
 */
export const layerClient = (client: Client, options: CommonOptions = {}): Layer.Layer<CacheStore, RedisSetupError> =>
  make(options, () => describeClient(client))

/** A URL as `layer` reads it, as options for an ioredis client of your own. Throws a `RedisSetupError` for a bad one. */
export const parseUrl = (
  url: string | Redacted.Redacted<string>,
): Pick<RedisOptions, "host" | "port" | "path" | "username" | "password" | "db" | "family" | "tls"> => {
  const { address, access } = Url.parseUrl(reveal(url))
  return toClientOptions(address, access)
}
