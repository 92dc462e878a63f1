/**
 * What `createSeawall` takes and gives.
 *
 * @module
 */
import type { ConnectionOptions as TlsOptions } from "node:tls"
import type { Cache, TransactionOptions, Writer } from "./Cache.ts"
import type { CacheOptions, Duration, Got, Loaded, Types } from "./CacheOptions.ts"

/** How to be let in to a Redis server. */
export interface Credentials {
  /** An ACL user. */
  readonly username?: string | undefined
  /** A function is called for each connection, which suits a token that expires. */
  readonly password?: string | (() => string | PromiseLike<string>) | undefined
  /** `true`, or Node's TLS options, such as `{ ca }`. */
  readonly tls?: boolean | TlsOptions | undefined
}

/** A server: its host and port, or both as "host:port". */
export type Server = { readonly host: string; readonly port: number } | string

/** Where entries are kept. Seawall opens connections of its own, and only reads an ioredis client's options. */
export type Store =
  | "memory"
  | (string & {})
  | URL
  | { readonly isCluster: boolean; readonly options: object }
  | (Credentials & { readonly url: string; readonly db?: number | undefined })
  | (Credentials & { readonly nodes: ReadonlyArray<Server> })
  | (Credentials & {
      readonly sentinels: ReadonlyArray<Server>
      /** The name under which they monitor the primary. */
      readonly name: string
      readonly db?: number | undefined
      readonly sentinelCredentials?: Credentials | undefined
    })
  | { readonly memory: { readonly capacity?: number | undefined; readonly maxBytes?: number | undefined } }

/** Such as `console`, pino or winston. Each method is given one text. */
export type Logger = Readonly<Record<"info" | "warn" | "error", (message: string) => unknown>>

/** The options of `createSeawall`. */
export interface SeawallOptions {
  /**
   * A Redis URL, an ioredis client, the options of Sentinel or Cluster, or `"memory"`. `undefined` is refused when the program
   * runs, lest a missing variable give each process a cache of its own.
   */
  readonly store: Store | undefined
  /** The start of every Redis key, before a colon. "seawall" by default. */
  readonly prefix?: string | undefined
  /** How long Redis may stay silent before it counts as down. 250 ms by default. */
  readonly timeout?: Duration | undefined
  /** By default Seawall logs to standard error. */
  readonly logger?: Logger | undefined
  /** The classes that any cache's values may hold. */
  readonly types?: Types | undefined
  /** The `holdFor` of the tags, and the default of each cache's. */
  readonly holdFor?: Duration | undefined
}

/** A table of `seawall.postgres`, with more than its name. */
export interface TableOptions {
  /** As in SQL, such as `shop.products`, or just as it is spelt. */
  readonly name: string
  /** Columns whose changes invalidate nothing. A statement that reads one is not stored. */
  readonly ignore?: ReadonlyArray<string> | undefined
  /** A cache that has `bloom`, and the column that holds its keys. Each new row's key is added to its filter. */
  readonly bloom?: { readonly cache: string; readonly key: string } | undefined
}

/** The options of `seawall.postgres`. */
export interface PostgresOptions {
  /** Names the feed of changes. One is enough for a database. */
  readonly name: string
  /** Every table that a tracked load reads, also through a view or a policy. */
  readonly tables: ReadonlyArray<string | TableOptions>
  /** The schema for Seawall's own tables. `seawall` by default. */
  readonly schema?: string | undefined
  /** Whether to create or repair the triggers at start, which needs the tables' owner. It does by default. */
  readonly install?: boolean | undefined
}

/** A `Pool` of node-postgres. */
export interface Pool {
  readonly totalCount: number
  connect(): Promise<unknown>
  end(): Promise<void>
}

/** A store, and the caches on it. Make one for the process. */
export interface Seawall {
  /**
   * Makes a cache. Throws `INVALID_OPTION` for an option that is wrong or unknown.
   *
   * @example
   * ```ts
   * import { createSeawall } from "@seawall/promise"
   *
   * export const rates = createSeawall({ store: "memory" }).cache({
   *   name: "rate",
   *   version: "1",
   *   ttl: "5m",
   *   load: async (currency: string, { signal }) => (await fetch(`https://example.com/${currency}`, { signal })).text(),
   * })
   * ```
   */
  readonly cache: <K, R extends Loaded<S> = never, M extends Loaded<S> = never, S = undefined>(
    options: CacheOptions<K, R, M, S>,
  ) => Cache<K, Got<S, R, M>>
  /**
   * Changes tags as a cache changes keys. A tag's change invalidates each entry that has it, in every cache.
   *
   * @example
   * ```ts
   * import type { Seawall } from "@seawall/promise"
   *
   * export const add = (seawall: Seawall, insert: () => Promise<void>) => seawall.tags.write("category:lamps", insert)
   * ```
   */
  readonly tags: Writer<string>
  /**
   * Keeps each key and tag that is changed inside `body` out of the store until `body` has ended. Put it round your database's transaction.
   *
   * @example
   * ```ts
   * import type { Cache, Seawall } from "@seawall/promise"
   *
   * declare const inTransaction: (body: () => Promise<void>) => Promise<void>
   *
   * export const rename = (seawall: Seawall, names: Cache<number, string>, save: () => Promise<void>) =>
   *   seawall.transaction(() => inTransaction(() => names.write(7, save)))
   * ```
   */
  readonly transaction: <T>(body: () => T, options?: TransactionOptions) => Promise<Awaited<T>>
  /**
   * Follows some tables for `sqlTracking`, and gives the pool to use from then on, for loads and for writes.
   *
   * @example
   * ```ts
   * import type { Seawall } from "@seawall/promise"
   * import pg from "pg"
   *
   * export const connect = (seawall: Seawall) => seawall.postgres(new pg.Pool(), { name: "shop", tables: ["products", "brands"] })
   * ```
   */
  readonly postgres: <P extends Pool>(pool: P, options: PostgresOptions) => Promise<P>
  /**
   * Waits until the caches show all that Postgres has committed. Use it after a `SELECT` that writes, and in tests after another client's write.
   *
   * @example
   * ```ts
   * import type { Seawall } from "@seawall/promise"
   *
   * export const restock = (seawall: Seawall, callFunction: () => Promise<void>) => callFunction().then(seawall.settle)
   * ```
   */
  readonly settle: () => Promise<void>
  /**
   * Says in plain words what a statement depends on, or why it would not be stored. It does not run it.
   *
   * @example
   * ```ts
   * import type { Seawall } from "@seawall/promise"
   *
   * export const check = (seawall: Seawall) => seawall.explain("SELECT name FROM products WHERE id = $1", [7])
   * ```
   */
  readonly explain: (text: string, params?: ReadonlyArray<unknown>) => Promise<string>
  /**
   * The metrics of the store and of every cache, as Prometheus's text.
   *
   * @example
   * ```ts
   * import { createServer } from "node:http"
   * import type { Seawall } from "@seawall/promise"
   *
   * export const exporter = (seawall: Seawall) => createServer((_, response) => response.end(seawall.metrics()))
   * ```
   */
  readonly metrics: () => string
  /**
   * Rejects with `SETUP` if the store could never work, as with a wrong password. A Redis that is only down is no such error.
   *
   * @example
   * ```ts
   * import { createSeawall } from "@seawall/promise"
   *
   * export const seawall = createSeawall({ store: process.env.REDIS_URL })
   * await seawall.ready()
   * ```
   */
  readonly ready: () => Promise<void>
  /**
   * Waits for the changes under way, aborts the loads, and closes Seawall's connections. Your pool stays usable.
   *
   * @example
   * ```ts
   * import type { Seawall } from "@seawall/promise"
   *
   * export const closeOnSignal = (seawall: Seawall) => process.once("SIGTERM", seawall.close)
   * ```
   */
  readonly close: () => Promise<void>
}
