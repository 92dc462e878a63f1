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
  /** Runs the mutation, uninterrupted, and invalidates the key. Safe if the process dies half-way. */
  readonly write: <A, E, R>(
    key: K,
    mutation: Effect.Effect<A, E, R>,
    options?: WriteOptions,
  ) => Effect.Effect<A, E | CacheError, R>
  /** `write`, for a mutation that changes several keys. */
  readonly writeMany: <A, E, R>(
    keys: Iterable<K> & object,
    mutation: Effect.Effect<A, E, R>,
    options?: WriteOptions,
  ) => Effect.Effect<A, E | CacheError, R>
  /** For a change that is already made: the old value is gone for good. */
  readonly invalidate: (key: K) => Effect.Effect<void, CacheError>
  /** `invalidate`, for several keys at once. If one of them is no valid key, none is invalidated. */
  readonly invalidateMany: (keys: Iterable<K> & object) => Effect.Effect<void, CacheError>
  /** Invalidates every key of this cache, and no other key in the store. */
  readonly invalidateAll: Effect.Effect<void, CacheError>
  /** Marks the entry stale: `withLogicalExpiry` may serve it while it reloads. */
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
  /** The key's value, from the nearest tier that has it or else from the lookup. */
  readonly get: (key: K) => Effect.Effect<A, E | CacheError, R>
  /** The values in the order of the keys. Hits take one round trip, and misses load together. */
  readonly getMany: (keys: Iterable<K> & object) => Effect.Effect<Array<A>, E | CacheError, R>
  /** The key's value if it is cached and fresh. It never loads, and does not wait for a load. */
  readonly getSuccess: (key: K) => Effect.Effect<Option.Option<A>, E | CacheError>
  /** Loads now, under the same lease rules, and returns the new value. Readers keep the old one meanwhile. */
  readonly refresh: (key: K) => Effect.Effect<A, E | CacheError, R>
  /** Stores a value on the caller's word, overruling any load in flight. */
  readonly set: (key: K, value: A) => Effect.Effect<void, CacheError>
  /** This cache's counters in this process. */
  readonly stats: Effect.Effect<Stats>
  /** The strategies at work, those from Layers too, in the order in which they act. */
  readonly strategies: ReadonlyArray<StrategyDescription>
}
