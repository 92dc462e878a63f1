/**
 * What `seawall.cache` takes.
 *
 * @module
 */
import type { StandardSchemaV1 } from "@standard-schema/spec"

/** Milliseconds, or a text with its unit, such as `"30 minutes"`, `"30m"` or `"1.5h"`. */
export type Duration = number | string

/** A class whose instances are stored through functions of your own. */
export interface TypeCodec {
  readonly class: abstract new (...args: never) => object
  readonly encode: (instance: never) => unknown
  readonly decode: (stored: never) => object
}

/** The classes that values may hold, by the names under which they are stored. A bare class is stored as its own fields. */
export type Types = Readonly<Record<string, (abstract new (...args: never) => object) | TypeCodec>>

/** The second argument of a load. */
export interface LoadContext {
  /** Aborts after `loadTimeout`, and on `close`. Pass it to each `get` inside the load too. */
  readonly signal: AbortSignal
  /** Gives tags to the value that is being loaded. */
  readonly tag: (...tags: ReadonlyArray<string>) => void
  /** Has the value returned but not stored, nor anything that is made from it. */
  readonly keepOutOfStore: () => void
  /** Runs a part of the load whose gets and queries the value does not depend on, such as fetching a credential. */
  readonly untracked: <T>(part: () => T) => Promise<Awaited<T>>
}

/** The options of `bloom`. */
export interface BloomOptions<K> {
  /** How many keys the filter is sized for. */
  readonly capacity: number
  /** Gives every key that exists. It is called again for each fill, and must read the data as it then is. */
  readonly keys: () => AsyncIterable<K> | Iterable<K> | PromiseLike<Iterable<K>>
  /** The share of absent keys that get through at that many keys. 0.0001 by default. */
  readonly falsePositiveRate?: number | undefined
  /** How often one process fills the filter afresh, which sheds deleted keys. 1 hour by default. */
  readonly refillEvery?: Duration | undefined
  /** Whether to keep a copy in this process, so that a rejection costs no round trip. */
  readonly mirror?: boolean | undefined
}

/** The options of `localTier`. */
export interface LocalTierOptions {
  /** The most values to keep. 10,000 by default. */
  readonly capacity?: number | undefined
  /** The most bytes that their stored text may take. 64 MiB by default. */
  readonly maxBytes?: number | undefined
  /** The longest that a value is kept, and never past its own ttl. 5 minutes by default. */
  readonly ttl?: Duration | undefined
  /** While the store is out of reach: serve a copy for 2 seconds (the default), for all of `ttl`, or not at all. */
  readonly whenCutOff?: "brief" | "serve" | "bypass" | undefined
  /** Whether each hit asks the store if the copy is still current. Such a tier never lags. */
  readonly verify?: boolean | undefined
}

/** The options of `distributedMutex`. */
export interface DistributedMutexOptions {
  /** How long a dead process keeps the key. 3 seconds by default. */
  readonly lease?: Duration | undefined
  /** How long a caller waits for other processes before `LOCK_TIMEOUT`. 30 seconds by default. */
  readonly maxWait?: Duration | undefined
  /** Whether to load while the store is down (the default), or to fail with `STORE_UNAVAILABLE`. */
  readonly onStoreDown?: "load" | "fail" | undefined
}

/** The options of `logicalExpiry`. */
export interface LogicalExpiryOptions {
  /** How long past its ttl an entry may be served. */
  readonly staleFor: Duration
  /** How long a reader waits for the reload before it takes the old value. 0 by default. */
  readonly waitFor?: Duration | undefined
  /** The most reloads that run at once in this process. 10 by default. */
  readonly concurrency?: number | undefined
}

/** The options of `circuitBreaker`. */
export interface CircuitBreakerOptions {
  /** The share of failed loads in the window at which the breaker opens. 0.5 by default. */
  readonly failureRate?: number | undefined
  /** The fewest loads on which to judge. 10 by default. */
  readonly minimumCalls?: number | undefined
  /** How many of the latest loads count. 50 by default. */
  readonly window?: number | undefined
  /** How long it stays open before one load may try again. 10 seconds by default. */
  readonly openFor?: Duration | undefined
  /** Which of the load's errors count. All do by default, and a timeout always does. */
  readonly isFailure?: ((error: unknown) => boolean) | undefined
}

/** Each strategy is `true` for its defaults, `false`, or its options. */
export interface Strategies<K, A> {
  /** Lets one process at a time load a key. On by default. */
  readonly distributedMutex?: boolean | DistributedMutexOptions | undefined
  /** Spreads each lifetime over ± `by`, a tenth by default, so that keys loaded together expire apart. On by default. */
  readonly jitter?: boolean | { readonly by?: Duration | { readonly ratio: number } | undefined } | undefined
  /** Stores `undefined`, for 2 minutes or a shorter fixed `ttl`. On by default. */
  readonly nullSentinel?: boolean | { readonly ttl?: Duration | undefined } | undefined
  /** Invalidates a value when a row changes that its load has read through the pool of `seawall.postgres`. */
  readonly sqlTracking?: boolean | undefined
  /** Keeps values in this process too, frozen, and drops one when any process changes it. */
  readonly localTier?: boolean | LocalTierOptions | undefined
  /** Serves an entry past its ttl while one process reloads it. */
  readonly logicalExpiry?: false | LogicalExpiryOptions | undefined
  /** Reloads a key in the background shortly before it expires. `beta` says how early, and is 1 by default. */
  readonly earlyRefresh?: boolean | { readonly beta?: number | undefined } | undefined
  /** Answers `undefined` for keys that cannot exist, without a load. */
  readonly bloom?: false | (undefined extends A ? BloomOptions<K> : never) | undefined
  /** Bounds the loads that run in this process. Past `queue`, 1,000 by default, one fails with `OVERLOADED`. */
  readonly bulkhead?: false | { readonly concurrency: number; readonly queue?: number | undefined } | undefined
  /** Stops calling a load that keeps failing. */
  readonly circuitBreaker?: boolean | CircuitBreakerOptions | undefined
  /** Gives a degraded answer, which is never stored, when `get` would fail. To decline, throw the error again. */
  readonly fallback?: false | ((key: K, error: unknown) => A | PromiseLike<A>) | undefined
  /** Compares a share of the hits, 0.001 by default, with the source. It repairs and counts those that differ. */
  readonly audit?: boolean | { readonly rate?: number | undefined } | undefined
}

/** The options of a cache that do not depend on how it loads. */
export interface CommonOptions<K, A> extends Strategies<K, A> {
  /** Caches of one name on one store share their entries. */
  readonly name: string
  /** How long a value is fresh. A function that returns zero keeps that value out. */
  readonly ttl: Duration | ((value: Exclude<A, undefined>, key: K) => Duration)
  /** A value's tags. A change of any of them, through `seawall.tags`, invalidates it. */
  readonly tags?: ((value: A, key: K) => Iterable<string> & object) | undefined
  /** 30 seconds by default. */
  readonly loadTimeout?: Duration | undefined
  /** For loads that read a replica: after this cache changes a key, nothing is stored for it for this long. */
  readonly holdFor?: Duration | undefined
  /** Classes for this cache, beside those of `createSeawall`. */
  readonly types?: Types | undefined
}

/** What tells today's entries from those of another shape: a schema, a version, or both. */
export type Shape<S> =
  | {
      /** Any Standard Schema, such as zod's or valibot's. What it strips is not stored, and a stored value that does not fit is a miss. */
      readonly value: S & StandardSchemaV1
      /** Change it when the values come to mean something else. Entries of another version are misses. */
      readonly version?: string | number | undefined
    }
  | {
      readonly value?: undefined
      /** Change it whenever the values change their shape. Entries of another version are misses. */
      readonly version: string | number
    }

/** What a load may give under the schema `S`. */
export type Loaded<S> = S extends StandardSchemaV1 ? StandardSchemaV1.InferInput<S> | undefined : unknown

type Output<S, R> = S extends StandardSchemaV1 ? StandardSchemaV1.InferOutput<S> | Extract<R, undefined> : R

/** What a get gives, where `load` gives `R`, or `loadMany` gives `M` for some keys. */
export type Got<S, R, M> = Output<S, [M] extends [never] ? R : M | undefined>

/** Pairs of a key and its value. A key may be a driver's text for a number. */
export type Pairs<M> = ReadonlyArray<readonly [unknown, M]> | Iterable<readonly [unknown, M]>

/** Where a cache's values come from. */
export type Source<K, R, M> =
  | {
      /** Gives the key's value, or `undefined` where there is none. It sees no caller's `AsyncLocalStorage`. */
      readonly load: (key: K, context: LoadContext) => R | PromiseLike<R>
      readonly loadMany?: undefined
    }
  | {
      /** Loads the keys that missed in one tick, and gives pairs or a Map. A key that it leaves out is `undefined`. */
      readonly loadMany: (keys: Array<K>, context: LoadContext) => Pairs<M> | PromiseLike<Pairs<M>>
      /** The most keys in one call. 1,000 by default. */
      readonly maxBatch?: number | undefined
      readonly load?: undefined
    }

/** The options of `seawall.cache`. */
export type CacheOptions<K, R, M = never, S = undefined> = Source<K, R, M> &
  Shape<S> &
  NoInfer<CommonOptions<K, Got<S, R, M>>>
