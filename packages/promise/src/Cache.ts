/**
 * What `seawall.cache` gives.
 *
 * @module
 */
import type { SeawallError } from "./SeawallError.ts"

/** The options of a read. */
export interface ReadOptions {
  /** Rejects this call with the signal's reason. The load goes on for other callers, and its value is stored. */
  readonly signal?: AbortSignal | undefined
}

/** The options of `seawall.transaction`. */
export interface TransactionOptions {
  /**
   * Runs in place of failing with `mutationRan: true`, after which the mutation's result is returned. You then accept that
   * other processes may serve the old value until the store is back.
   */
  readonly onUnconfirmed?: ((error: SeawallError) => unknown) | undefined
}

/** The options of `write` and `writeMany`. */
export interface WriteOptions extends TransactionOptions {
  /** While the store is down: fail before the mutation (the default), or run it anyway. */
  readonly onStoreDown?: "fail" | "proceed" | undefined
}

/** The members that change a cache's keys, or tags. */
export interface Writer<K> {
  /**
   * Runs the mutation and invalidates the key. It is safe against a load that races it, and if the process dies half-way.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/promise"
   *
   * export const rename = (names: Cache<number, string>, save: (id: number, name: string) => Promise<void>) =>
   *   names.write(7, () => save(7, "Desk lamp"))
   * ```
   */
  readonly write: <T>(key: K, mutation: () => T, options?: WriteOptions) => Promise<Awaited<T>>
  /**
   * `write`, for a mutation that changes several keys.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/promise"
   *
   * export const transfer = (balances: Cache<number, bigint>, move: (from: number, to: number) => Promise<void>) =>
   *   balances.writeMany([7, 8], () => move(7, 8))
   * ```
   */
  readonly writeMany: <T>(keys: Iterable<K> & object, mutation: () => T, options?: WriteOptions) => Promise<Awaited<T>>
  /**
   * For a change that is already made: the old value is gone for good.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/promise"
   *
   * export const onWebhook = (names: Cache<number, string>, event: { id: number }) => names.invalidate(event.id)
   * ```
   */
  readonly invalidate: (key: K) => Promise<void>
  /**
   * `invalidate`, for several keys at once.
   *
   * @example
   * ```ts
   * import type { Seawall } from "@seawall/promise"
   *
   * export const moved = (seawall: Seawall) => seawall.tags.invalidateMany(["category:lamps", "category:desks"])
   * ```
   */
  readonly invalidateMany: (keys: Iterable<K> & object) => Promise<void>
  /**
   * Invalidates every key of this cache. On `seawall.tags`, it invalidates every entry that has tags.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/promise"
   *
   * export const afterImport = (names: Cache<number, string>) => names.invalidateAll()
   * ```
   */
  readonly invalidateAll: () => Promise<void>
}

/** A cache from keys `K` to values `A`. */
export interface Cache<K, A> extends Writer<K> {
  /**
   * The key's value, from the nearest tier that has it or else from the load.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/promise"
   *
   * export const nameOf = (names: Cache<number, string>) => names.get(7, { signal: AbortSignal.timeout(500) })
   * ```
   */
  readonly get: (key: K, options?: ReadOptions) => Promise<A>
  /**
   * The values in the order of the keys. Hits take one round trip, and misses load together.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/promise"
   *
   * export const basket = async (names: Cache<number, string>) => (await names.getMany([7, 8, 9])).join(", ")
   * ```
   */
  readonly getMany: (keys: Iterable<K> & object, options?: ReadOptions) => Promise<Array<A>>
  /**
   * The key's value if it is cached and fresh, and otherwise `undefined`. It never loads.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/promise"
   *
   * export const label = async (names: Cache<number, string>) => (await names.getSuccess(7)) ?? "Loading"
   * ```
   */
  readonly getSuccess: (key: K, options?: ReadOptions) => Promise<A | undefined>
  /**
   * Loads now, and gives the new value. Readers keep the old one meanwhile.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/promise"
   *
   * export const warm = (rates: Cache<string, number>) => rates.refresh("EUR")
   * ```
   */
  readonly refresh: (key: K, options?: ReadOptions) => Promise<A>
  /**
   * Stores a value on your word, overruling any load under way. Where loads add tags or read other caches, it only invalidates.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/promise"
   *
   * export const onQuote = (rates: Cache<string, number>, rate: number) => rates.set("EUR", rate)
   * ```
   */
  readonly set: (key: K, value: A) => Promise<void>
  /**
   * Marks the entry stale: under `logicalExpiry` it may be served while it reloads.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/promise"
   *
   * export const onSale = (charts: Cache<string, Array<number>>) => charts.expire("bestsellers")
   * ```
   */
  readonly expire: (key: K) => Promise<void>
  /**
   * This cache's counters in this process.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/promise"
   *
   * export const report = async (names: Cache<number, string>) => console.log((await names.stats()).missesByCause)
   * ```
   */
  readonly stats: () => Promise<Stats>
  /**
   * The strategies at work, in the order in which they act.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/promise"
   *
   * export const list = (names: Cache<number, string>) => names.strategies.map(({ name }) => name)
   * ```
   */
  readonly strategies: ReadonlyArray<StrategyDescription>
}

/** A strategy's name and its settings, with defaults filled in and durations in milliseconds. */
export interface StrategyDescription {
  readonly name: string
  readonly options: Readonly<Record<string, string | number | boolean>>
}

/** Why a get missed. An entry that the store has dropped, at its ttl's end or on a write, is `absent`. */
export type MissCause =
  "absent" | "expired" | "otherVersion" | "tagChanged" | "rowChanged" | "dependencyChanged" | "unreadable" | "storeDown"

/** Why a loaded value was returned but not stored. */
export type UnstoredCause =
  | "invalidated"
  | "tagChanged"
  | "rowChanged"
  | "dependencyChanged"
  | "loadedElsewhere"
  | "notFound"
  | "zeroTtl"
  | "tooLarge"
  | "inTransaction"
  | "untrackableSql"
  | "untrackableDependency"
  | "keptOut"
  | "storeDown"

/** One cache's counters. */
export interface Stats {
  /** Gets answered by the local tier. */
  readonly localHits: number
  /** Gets answered by a fresh entry in the store. */
  readonly storeHits: number
  /** Gets answered by a stale entry. */
  readonly staleHits: number
  /** Gets that waited for a load, their own or another's. */
  readonly misses: number
  /** The same gets by cause. */
  readonly missesByCause: Readonly<Record<MissCause, number>>
  /** Loaded values that were returned but not stored. */
  readonly unstored: number
  /** The same values by cause. */
  readonly unstoredByCause: Readonly<Record<UnstoredCause, number>>
  /** Calls of `load` or `loadMany`. */
  readonly loads: number
  /** Loads that failed or timed out, or that a strategy turned away. */
  readonly loadFailures: number
  /** Times that this process began to wait for another's load. */
  readonly leaseWaits: number
  /** Loaded values that were not stored because something had changed meanwhile. */
  readonly refusedCommits: number
  /** Gets that the Bloom filter answered with `undefined`. */
  readonly bloomRejections: number
  /** Gets that the fallback answered. */
  readonly fallbacks: number
  /** Hits that `audit` compared with the source. */
  readonly audits: number
  /** Those of them that differed, although no change had been announced. */
  readonly staleFound: number
  /** Calls that the store did not answer. */
  readonly storeErrors: number
}
