/**
 * The points at which a strategy acts, and what it is told about its cache.
 *
 * @module
 */
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Exit from "effect/Exit"
import type { Stats, StrategyDescription } from "./Cache.ts"
import type { CacheError } from "./CacheError.ts"
import type { FeedEvent, Filter, StoreError } from "./store/CacheStore.ts"
import type { Times } from "./store/Slot.ts"

/** A value with its times. */
export interface Entry<out A> extends Times {
  readonly value: A
  /**
   * Where it came from. `"store"` says that the store held it at some moment since the read began. `"stamped"` says the
   * same of a value with tags or dependencies. `"outage"` was loaded while the store did not answer. `"once"` is right for
   * this caller, and must not be kept.
   */
  readonly origin: "store" | "stamped" | "local" | "outage" | "once"
  /**
   * For a value with tags or dependencies: whether none of them has been heard to change. `changed` is not told of those,
   * so ask this each time before you serve a copy.
   */
  readonly isCurrent?: (() => boolean) | undefined
  /** Set for a value that is shared and not frozen: each caller then gets a copy of its own. */
  readonly copy?: (() => A) | undefined
  /** The bytes of the value's JSON. It is given where the cache has a `get`, `read` or `copies` hook. */
  readonly size?: number | undefined
}

/** How long a value is fresh, and for how long after that it is kept, in milliseconds. Zero `freshMs` stores nothing. */
export interface Lifetime {
  readonly freshMs: number
  readonly staleMs: number
  /** Whether `freshMs` ends at a deadline of the value's own, as when a ttl function gave it. Do not lengthen it then. */
  readonly deadline?: boolean | undefined
  /** Where `freshMs` is drawn by chance, the most that it could be. An entry that claims a longer life is a miss. */
  readonly longestMs?: number | undefined
}

/** Makes a process wait for the key's lease instead of loading beside its holder. */
export interface LeasePolicy {
  readonly leaseMs: number
  readonly maxWaitMs: number
  readonly onStoreDown: "load" | "fail"
}

/** An entry that the engine has decoded, and the stamp that its key had then. */
export interface Copy<out A> {
  readonly entry: Entry<A>
  readonly stamp: string
}

/** Where the engine keeps copies, by their key's text. It serves one only once the store has shown that its stamp still stands. */
export interface Copies<A> {
  readonly find: (id: string) => Copy<A> | undefined
  /** It may keep nothing, and may forget a copy at any time. */
  readonly keep: (id: string, copy: Copy<A>) => void
  readonly drop: (id: string) => void
}

/** Wraps the next handler. Called once for each built cache. */
export type Wrap<Handler> = (next: Handler) => Handler

/** Wraps one call of the source, whatever that gives. */
export type AroundCall<E> = <T>(call: Effect.Effect<T, E | CacheError>) => Effect.Effect<T, E | CacheError>

/** What a strategy adds to a cache. `id` is the key's text, the same in every process. */
export interface Hooks<K, A, E> {
  /** The whole read, for each caller. */
  readonly get?: Wrap<(key: K) => Effect.Effect<A, E | CacheError>> | undefined
  /** A degraded answer for a `get` that failed. It is never stored, and never called inside a lookup. */
  readonly fallback?: ((key: K, error: E | CacheError) => Effect.Effect<A, E | CacheError>) | undefined
  /** The read of a valid key, for each caller, with the entry's times. */
  readonly read?: Wrap<(key: K, id: string) => Effect.Effect<Entry<A>, E | CacheError>> | undefined
  /**
   * A shortcut for this strategy's own `read`: the value that it would give at once, if any. It is tried first while no
   * other `read` is further out, and never inside a lookup. It is given a numeric key itself, and any other key's `id`,
   * before the key is checked. A kept `Exit` makes a hit cost no allocation.
   */
  readonly peek?: ((key: string | number) => Exit.Exit<A> | undefined) | undefined
  /** Spares a hit the fetching and decoding of its value. Only the outermost strategy's are used. */
  readonly copies?: Copies<A> | undefined
  /** What a caller does when the store has no fresh entry. `stale` is one that may still be served, and a lookup is given none. */
  readonly miss?:
    | Wrap<(key: K, id: string, stale: Entry<A> | undefined) => Effect.Effect<Entry<A>, E | CacheError>>
    | undefined
  /** The lookup, once for all the callers that share it. */
  readonly load?: Wrap<(key: K) => Effect.Effect<A, E | CacheError>> | undefined
  /** Each call of `lookup`, where it acts as a `load` hook does, or of `lookupMany`, where it is inside them all. */
  readonly call?: AroundCall<E> | undefined
  /** How long to keep a value. */
  readonly lifetime?: Wrap<(value: A, key: K) => Lifetime> | undefined
  /** Told of each event on the feed, and of this process's own changes as soon as they are made. */
  readonly changed?: ((event: FeedEvent) => void) | undefined
  /** How to treat another process's lease. */
  readonly lease?: LeasePolicy | undefined
  /** The most loads that the cache's reloader runs at once. 10 by default. */
  readonly reloads?: { readonly concurrency: number } | undefined
  /**
   * For a strategy that calls `Tags.add`: a name for the way in which it chooses tags. An entry that was stored under
   * another, or under none, is a miss, and `set` only invalidates.
   */
  readonly tagScheme?: string | undefined
}

/** How a load in the background ended. */
export type Reloaded<A> =
  /** After a probe, `inner` has one for each entry that the lookup got from a cache. */
  | { readonly _tag: "Loaded"; readonly entry: Entry<A>; readonly inner?: ReadonlyArray<Probe> | undefined }
  /** Another process is loading the key, the store is down, or the entry is no longer the one that was seen. */
  | { readonly _tag: "Needless" }
  /** It failed, which is logged. Or the last one did, and it is too soon to try again. */
  | { readonly _tag: "Failed" }
  /** Too many are waiting for their turn. Or the caller is in a SQL transaction, and must not wait for a reload. */
  | { readonly _tag: "Refused" }

/** A load that stores nothing, beside the entry that it is to be compared with. */
export interface Probe<K = unknown, A = unknown> {
  readonly cache: Pick<CacheContext<K, A, unknown>, "stored" | "isSame" | "invalidate">
  readonly key: K
  readonly id: string
  readonly seen: Entry<A>
  readonly outcome: Effect.Effect<Reloaded<A>>
}

/**
 * Runs loads in the background for all of a cache's strategies, within one bound, and backs off from a key that fails.
 * Each member returns at once, with an Effect that waits for the end. Run it in the hook of a caller of that key.
 */
export interface Reloader<K, A> {
  /** Starts `CacheContext.reload`, unless the key's is under way. */
  readonly reload: (key: K, id: string, seen: Times) => Effect.Effect<Effect.Effect<Reloaded<A>>>
  /** The same, but it leaves the store as it is, and passes over a key that is being written or held. It probes each key that the lookup gets too. */
  readonly probe: (key: K, id: string, seen: Times) => Effect.Effect<Effect.Effect<Reloaded<A>>>
}

/** The store's filter as a strategy sees it. Writers add keys by themselves. */
export interface SharedFilter extends Omit<Filter, "test" | "add" | "addsWithChanges"> {
  /** Whether a key may exist, or `undefined` when no filter is ready. Calls of one tick travel together. */
  readonly test: (id: string) => Effect.Effect<boolean | undefined, StoreError>
}

/** The cache that a strategy's hooks are being made for. */
export interface CacheContext<K, A, E> {
  readonly name: string
  /** All its strategies, from the outermost in. */
  readonly strategies: ReadonlyArray<StrategyDescription>
  /** `Option.none()` as a value of this cache, if its values are Options. */
  readonly absent: Entry<A> | undefined
  /** Whether a value stands for a missing row. */
  readonly isAbsent: (value: A) => boolean
  /** A key's text. Throws a `CacheError` for a key that does not fit the Schema. */
  readonly idOf: (key: K) => string
  /** Where the key's Schema trims a text or settles its case, a name that changes with how it does. */
  readonly keySpelling?: string | undefined
  /**
   * Loads and stores the key, unless another process is loading it, the store is down, or the entry is no longer
   * `seen`. Readers keep the old value meanwhile. Run or fork it from the hook of a caller of that key, whose context
   * it needs under `requireServicesAt: "lookup"`.
   */
  readonly reload: (key: K, seen?: Times) => Effect.Effect<void, E | CacheError>
  readonly reloader: Reloader<K, A>
  /** The store's entry, if a `get` that began now could be given it, as `fresh` or as stale. It passes through no hook. */
  readonly stored: (
    key: K,
    id: string,
  ) => Effect.Effect<{ readonly entry: Entry<A>; readonly fresh: boolean } | undefined>
  /** Whether two values of this cache are the same. */
  readonly isSame: (one: A, other: A) => boolean
  /** The cache's own `invalidate`. */
  readonly invalidate: (key: K) => Effect.Effect<void, CacheError>
  readonly loadTimeoutMs: number
  /**
   * The counters behind `stats` and the metrics. A strategy that answers a get adds to the one that fits. A miss that it
   * gives no cause counts as `absent`.
   */
  readonly counters: {
    -readonly [Name in keyof Stats]: Stats[Name] extends number ? number : Record<keyof Stats[Name], number>
  }
  /** A count that stands still for as long as no entry's `isCurrent` can change its answer. It is cheaper to ask. */
  readonly changesHeard: () => number
  /** The latest `Link` event of the feed. */
  readonly link: { readonly reachable: boolean; readonly trustedUntil: number }
  readonly filter: SharedFilter
}

/** A load in progress. */
export interface Load {
  /** True once its code has ended. What that left behind, such as a timer, is no part of it. */
  readonly ended: boolean
  /** True once `loadTimeout` has passed, which tells that interruption from any other. */
  readonly timedOut: boolean
  /** True while it runs with the services of a caller who has left. A failure then says nothing about the source. */
  readonly orphaned: boolean
  /** True if it runs for one caller alone, on that caller's SQL connection. Do not make it wait for other loads. */
  readonly inTransaction: boolean
  /** This load, and every load of any cache in this process that is waiting for it, directly or through others. */
  dependents(): ReadonlySet<Load>
  /** Whether it has so far got a value from a cache, or called `Tags.add`. */
  dependsOnAnything(): boolean
}

/** The load that the current fiber is part of, if any. */
export const CurrentLoad: Context.Reference<Load | undefined> = Context.Reference<Load | undefined>(
  "@seawall/core/CurrentLoad",
  { defaultValue: () => undefined },
)

/** Wraps an effect without changing its result. */
export type Around = <A, E>(effect: Effect.Effect<A, E>) => Effect.Effect<A, E>

/**
 * Wraps each wait of a lookup for another load, in any cache. A `load` hook that holds something which that other load
 * may need provides this, to let go of it meanwhile.
 */
export const WhileWaiting: Context.Reference<Around> = Context.Reference<Around>("@seawall/core/WhileWaiting", {
  defaultValue: () => (effect) => effect,
})
