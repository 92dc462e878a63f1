/**
 * What a built pipeline offers.
 *
 * @module
 */
import type * as Effect from "effect/Effect"
import type * as Option from "effect/Option"
import type { CacheError } from "./CacheError.ts"
import type * as Options from "./Options.ts"

/** The option of whatever changes keys or tags. */
export interface HoldOption {
  /** For lookups that read a replica: after this changes a key or a tag, nothing is stored for that for this long. */
  readonly holdFor?: Options.DurationInput | undefined
}

/** Options of `CacheWriter.transaction`. */
export interface TransactionOptions {
  /**
   * Runs in place of failing with `mutationRan: true`, after which the mutation's result is returned. The caller then
   * accepts that other processes may serve the old value until the invalidation has been replayed.
   */
  readonly onUnconfirmed?: ((error: CacheError) => Effect.Effect<unknown>) | undefined
}

/** Options of `write` and `writeMany`. */
export interface WriteOptions extends TransactionOptions {
  /**
   * What to do when the write's intent cannot be recorded: fail before the mutation (the default), or run it anyway.
   * If the store is still down afterwards, the write fails with `mutationRan: true`.
   */
  readonly onStoreDown?: "fail" | "proceed" | undefined
}

/** The members that change data. They need no lookup and no value Schema. */
export interface Writer<in K> {
  /**
   * Runs the mutation, uninterrupted, and invalidates the key. It is safe even if the process dies half-way.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/core"
   * import type { Effect } from "effect"
   *
   * declare const prices: Cache<string, number>
   * declare const savePrice: (sku: string, price: number) => Effect.Effect<void>
   *
   * export const reprice = prices.write("tea", savePrice("tea", 450))
   * ```
   */
  readonly write: <A, E, R>(
    key: K,
    mutation: Effect.Effect<A, E, R>,
    options?: WriteOptions,
  ) => Effect.Effect<A, E | CacheError, R>
  /**
   * `write`, for a mutation that changes several keys.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/core"
   * import type { Effect } from "effect"
   *
   * declare const prices: Cache<string, number>
   * declare const halvePrices: (skus: Array<string>) => Effect.Effect<void>
   *
   * export const startSale = (skus: Array<string>) => prices.writeMany(skus, halvePrices(skus))
   * ```
   */
  readonly writeMany: <A, E, R>(
    keys: Iterable<K> & object,
    mutation: Effect.Effect<A, E, R>,
    options?: WriteOptions,
  ) => Effect.Effect<A, E | CacheError, R>
  /**
   * Drops the key's value after a change that is already made. A load that began earlier cannot bring it back.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/core"
   *
   * declare const prices: Cache<string, number>
   *
   * export const onPriceChanged = (event: { sku: string }) => prices.invalidate(event.sku)
   * ```
   */
  readonly invalidate: (key: K) => Effect.Effect<void, CacheError>
  /**
   * `invalidate`, for several keys at once. If one of them is no valid key, none is invalidated.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/core"
   *
   * declare const prices: Cache<string, number>
   *
   * export const onImported = (rows: Array<{ sku: string }>) => prices.invalidateMany(rows.map((row) => row.sku))
   * ```
   */
  readonly invalidateMany: (keys: Iterable<K> & object) => Effect.Effect<void, CacheError>
  /**
   * Invalidates every key of this cache, and no other key in the store.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/core"
   * import { Effect } from "effect"
   *
   * declare const prices: Cache<string, number>
   * declare const importCatalogue: Effect.Effect<void>
   *
   * export const nightly = Effect.andThen(importCatalogue, prices.invalidateAll)
   * ```
   */
  readonly invalidateAll: Effect.Effect<void, CacheError>
  /**
   * Marks the entry stale: `withLogicalExpiry` may serve it while it reloads.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/core"
   *
   * declare const rankings: Cache<string, Array<string>>
   *
   * // Readers may get the old ranking until the new one has loaded.
   * export const onSale = (category: string) => rankings.expire(category)
   * ```
   */
  readonly expire: (key: K) => Effect.Effect<void, CacheError>
}

/** How many gets have missed for each cause. */
export interface MissCounts {
  /** The store had no entry. It was never loaded, or it has expired or been invalidated or evicted, and left no trace. */
  readonly absent: number
  /** The store still had the entry, but it was past its ttl or marked by `expire`. */
  readonly expired: number
  /** The entry is from another `version` of this cache, or of one that it was made from, or was tagged in another way. */
  readonly otherVersion: number
  /** One of the entry's tags was invalidated. */
  readonly tagChanged: number
  /** Under `withSqlTracking`, a row that the lookup read has changed, or may have, as after a change of the schema. */
  readonly rowChanged: number
  /** A key that the lookup got from a cache has changed. */
  readonly dependencyChanged: number
  /** The entry is damaged, or its value does not fit the value Schema. */
  readonly unreadable: number
  /** The store did not answer, or has yet to get this process's invalidation of the key. */
  readonly storeDown: number
}

/** Why a get missed. */
export type MissCause = keyof MissCounts

/** How many loaded values were not stored for each cause. */
export interface UnstoredCounts {
  /** The key was written, invalidated or held during the load, or the load outlasted its lease. */
  readonly invalidated: number
  /** One of the value's tags was invalidated, written or held during the load. */
  readonly tagChanged: number
  /** Under `withSqlTracking`, a row that the lookup read changed during the load, or may have. */
  readonly rowChanged: number
  /** A key that the lookup got from a cache was changed or held during the load. */
  readonly dependencyChanged: number
  /** Another process was loading the key, and only that one may store it. */
  readonly loadedElsewhere: number
  /** The lookup gave `Option.none()`, which is stored only under `withNullSentinel`. */
  readonly notFound: number
  /** The value's ttl was zero, or a value that it was made from had no time left. */
  readonly zeroTtl: number
  /** The value is over 16 MiB, or has too many tags or one that is too long. */
  readonly tooLarge: number
  /** The lookup ran in its caller's SQL transaction, and may have seen rows that are never committed. */
  readonly inTransaction: number
  /** `withSqlTracking` could not follow what the lookup did. The log says why. */
  readonly untrackableSql: number
  /** The lookup got something from a cache whose changes cannot be followed, such as a value that was not stored itself. */
  readonly untrackableDependency: number
  /** The lookup or a strategy called `Strategy.keepOutOfStore`. */
  readonly keptOut: number
  /** The store did not answer, or lost track of what changed during the load. */
  readonly storeDown: number
}

/** Why a loaded value was not stored. */
export type UnstoredCause = keyof UnstoredCounts

/** One built cache's counters. */
export interface Stats {
  /** Gets answered by the local tier. */
  readonly localHits: number
  /** Gets answered by a fresh entry in the store. */
  readonly storeHits: number
  /** Gets answered by a stale entry. */
  readonly staleHits: number
  /** Gets that waited for a load, their own or another's. */
  readonly misses: number
  /** The same gets by cause. These add up to `misses`. */
  readonly missesByCause: MissCounts
  /** Calls of the lookup. */
  readonly loads: number
  /** Loads that failed or timed out, or that a strategy turned away. */
  readonly loadFailures: number
  /** Loaded values that were returned but not stored. */
  readonly unstored: number
  /** The same values by cause. These add up to `unstored`. */
  readonly unstoredByCause: UnstoredCounts
  /** Times that this process began to wait for another's lease. */
  readonly leaseWaits: number
  /** Loaded values that were not stored because their lease was voided or lost, or what they rest on had changed. */
  readonly refusedCommits: number
  /** Gets that the Bloom filter answered with `none`. */
  readonly bloomRejections: number
  /** Gets that the fallback answered. */
  readonly fallbacks: number
  /** Hits that `withAudit` compared with the source. */
  readonly audits: number
  /** Those of them that differed, although no change had been announced. */
  readonly staleFound: number
  /** Reads, claims, commits and changes that the store did not answer. */
  readonly storeErrors: number
}

/** A strategy's name and its settings, with defaults filled in and durations in milliseconds. */
export interface StrategyDescription {
  readonly name: string
  readonly options: Readonly<Record<string, string | number | boolean>>
  /** What it declared as its `bounds`, if anything. */
  readonly bounds?: { readonly delayMs: number; readonly longerLifeMs: number; readonly lagMs: number } | undefined
}

/** A cache from keys `K` to values `A`, whose lookup fails with `E` and takes the services `R` from its callers. */
export interface Cache<in K, in out A, out E = never, out R = never> extends Writer<K> {
  /**
   * The key's value, from the nearest tier that has it or else from the lookup.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/core"
   * import { Effect } from "effect"
   *
   * declare const prices: Cache<string, number>
   *
   * export const costOf = Effect.fn(function* (sku: string, quantity: number) {
   *   return quantity * (yield* prices.get(sku))
   * })
   * ```
   */
  readonly get: (key: K) => Effect.Effect<A, E | CacheError, R>
  /**
   * The values in the order of the keys. Hits take one round trip, and misses load together.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/core"
   * import { Effect } from "effect"
   *
   * declare const prices: Cache<string, number>
   *
   * export const breakfast = Effect.map(prices.getMany(["tea", "toast"]), ([tea, toast]) => ({ tea, toast }))
   * ```
   */
  readonly getMany: (keys: Iterable<K> & object) => Effect.Effect<Array<A>, E | CacheError, R>
  /**
   * The key's value if it is cached and fresh. It never loads, and does not wait for a load.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/core"
   * import { Effect, Option } from "effect"
   *
   * declare const suggestions: Cache<number, Array<string>>
   *
   * export const ifReady = (user: number) => Effect.map(suggestions.getSuccess(user), Option.getOrElse(() => []))
   * ```
   */
  readonly getSuccess: (key: K) => Effect.Effect<Option.Option<A>, E | CacheError>
  /**
   * Loads the key now, and returns the new value. Readers keep the old one meanwhile.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/core"
   * import { Effect } from "effect"
   *
   * declare const prices: Cache<string, number>
   *
   * export const warmUp = Effect.forEach(["tea", "toast"], (sku) => prices.refresh(sku))
   * ```
   */
  readonly refresh: (key: K) => Effect.Effect<A, E | CacheError, R>
  /**
   * Stores a value that you already have. A load that is under way cannot overwrite it.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/core"
   *
   * declare const prices: Cache<string, number>
   *
   * export const onQuote = (quote: { sku: string; price: number }) => prices.set(quote.sku, quote.price)
   * ```
   */
  readonly set: (key: K, value: A) => Effect.Effect<void, CacheError>
  /**
   * This cache's counters in this process.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/core"
   * import { Effect } from "effect"
   *
   * declare const prices: Cache<string, number>
   *
   * export const report = Effect.flatMap(prices.stats, ({ localHits, storeHits, misses }) =>
   *   Effect.log(`${localHits + storeHits} hits, ${misses} misses`),
   * )
   * ```
   */
  readonly stats: Effect.Effect<Stats>
  /**
   * The strategies at work, those from Layers too, in the order in which they act.
   *
   * @example
   * ```ts
   * import type { Cache } from "@seawall/core"
   *
   * declare const prices: Cache<string, number>
   *
   * for (const { name, options } of prices.strategies) console.log(name, options)
   * ```
   */
  readonly strategies: ReadonlyArray<StrategyDescription>
}
