/**
 * What a built pipeline offers.
 *
 * @module
 */
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import type * as Option from "effect/Option"
import type { CacheError } from "./CacheError.ts"

/** The option of whatever changes keys or tags. */
export interface HoldOption {
  /** For lookups that read a replica: after this changes a key or a tag, nothing is stored for that for this long. */
  readonly holdFor?: Duration.Input | undefined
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
  /** Calls of the lookup. */
  readonly loads: number
  /** Loads that failed or timed out, or that a strategy turned away. */
  readonly loadFailures: number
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
