/**
 * The abstract store that every cache stands on. It works on strings, and knows nothing of any strategy.
 *
 * @module
 */
import * as Context from "effect/Context"
import * as Data from "effect/Data"
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Bitmap, Fingerprint, Geometry } from "./Bloom.ts"
import type { Announcement, Operation, Reply, Stamp } from "./Protocol.ts"

/** The store did not answer. The call may still have taken effect, or take it later. Holds no value and no password. */
export class StoreError extends Data.TaggedError("StoreError")<{
  readonly message: string
  /** True if the store may be back in a moment, and the call is safe to make again. A change then waits up to a second. */
  readonly transient?: boolean | undefined
}> {}

/** The longest that a change may take to reach a node whose feed is trusted, in milliseconds. */
export const MAX_FEED_LAG_MS = 2_000

/** The namespace of the tags and their change logs. No cache can have this name. */
export const TAGS = ""

/** A tag's key in that namespace. The keys of the logs are their numbers. */
export const tagKey = (tag: string): string => `#${tag}`

/**
 * The key that stands for a whole namespace. While it has an intent, every lease is granted void and every `Stamp` is
 * refused. A store may look at it just after such a step, and passes over it if it cannot. No cache has this key.
 */
export const EVERY_KEY = "\0*"

/** What a store tells the nodes that have a cache open. */
export type FeedEvent =
  | Announcement
  /** Any key may have changed: after `clear`, and whenever announcements may have been missed. */
  | { readonly _tag: "Cleared" }
  /** A new filter is ready. */
  | { readonly _tag: "FilterFilled" }
  /**
   * The state of this node's link to the store. Copies kept in the process are trusted until `trustedUntil`, by the
   * node's `Clock`: at most `MAX_FEED_LAG_MS` after a moment whose earlier changes have all been delivered. Before the
   * first `Link`, the store counts as reachable and its feed as untrusted.
   *
   * With `cutOffUntil`, a store that is out of reach counts as such only until then, unless a later `Link` says so again.
   */
  | {
      readonly _tag: "Link"
      readonly reachable: boolean
      readonly trustedUntil: number
      readonly cutOffUntil?: number | undefined
    }
  /**
   * A connection was lost or its server replaced. Sent once for each loss, before any call is answered by the
   * replacement.
   */
  | { readonly _tag: "Disconnected" }

/** A request for the right to fill the filter. Durations are whole milliseconds. */
export interface FillRequest extends Geometry {
  readonly token: string
  /** How long the right lasts unless it is renewed. */
  readonly leaseMs: number
  /** A ready filter younger than this is left alone, whatever its geometry. May be `Infinity`. */
  readonly maxAgeMs: number
}

/** The answer to a `FillRequest`. */
export type FillReply =
  /** `held` has every key whose hold is live: rows that may commit too late for the builder's scan. */
  | { readonly _tag: "Granted"; readonly held: ReadonlyArray<Fingerprint> }
  | { readonly _tag: "Busy" }
  | { readonly _tag: "Recent"; readonly ageMs: number }

/** One cache's shared Bloom filter: a ready bitmap and, during a fill, a draft that will replace it. */
export interface Filter {
  /** Whether each key may exist, or `undefined` when no filter is ready. */
  readonly test: (keys: ReadonlyArray<Fingerprint>) => Effect.Effect<ReadonlyArray<boolean> | undefined, StoreError>
  /**
   * Adds the keys to the ready bitmap and to the draft, where those exist. With a positive `holdMs` it also holds
   * them for that long, filter or no filter. A hold is never shortened.
   */
  readonly add: (keys: ReadonlyArray<Fingerprint>, holdMs: number) => Effect.Effect<void, StoreError>
  /**
   * True while `apply` can make a change's `add` in the same atomic step, which saves a round trip. A change that is sent
   * so, and whose `add` is not made, fails.
   */
  readonly addsWithChanges?: (() => boolean) | undefined
  /** Starts an empty draft, unless the ready filter is recent or another draft is live, checked in that order. */
  readonly beginFill: (request: FillRequest) => Effect.Effect<FillReply, StoreError>
  /** Extends the draft's life. False when the draft is gone or is another's. */
  readonly renewFill: (token: string, leaseMs: number) => Effect.Effect<boolean, StoreError>
  /**
   * Merges `bytes` into the draft, makes that the ready filter for `ttlMs` (may be `Infinity`), and announces
   * `FilterFilled`. False, with nothing changed, when the draft is gone or is another's.
   */
  readonly finishFill: (token: string, bytes: Uint8Array, ttlMs: number) => Effect.Effect<boolean, StoreError>
  /** Drops the draft if it is this token's. */
  readonly abandonFill: (token: string) => Effect.Effect<void, StoreError>
  /** A copy of the ready filter, with every key that was added before the call. */
  readonly download: Effect.Effect<Bitmap | undefined, StoreError>
}

/**
 * One cache's part of a store. Names and keys are any strings, and distinct ones never share a record.
 *
 * Every call ends in bounded time, and once one has timed out the next ones fail at once until the store is back.
 * Nothing is sent twice, and a `Put` that has failed stores nothing afterwards. A batch answers in order; it fails as a
 * whole, or item by item when only some of its keys are out of reach. A change that it has acknowledged is never lost, or
 * else the loss is repaired before it answers again.
 */
export interface Namespace {
  /** The text of each key's entry, or `undefined`. */
  readonly read: (
    keys: ReadonlyArray<string>,
  ) => Effect.Effect<ReadonlyArray<string | undefined | StoreError>, StoreError>
  /** Runs each operation atomically, as `Protocol.step` defines it, and publishes what it announces. See also `EVERY_KEY`. */
  readonly apply: (operations: ReadonlyArray<Operation>) => Effect.Effect<ReadonlyArray<Reply | StoreError>, StoreError>
  /**
   * In this order: drops the filter and its draft, voids every lease, deletes every entry, announces `Cleared`.
   * Leases stay held, and intents, hand-offs, change logs and the filter's holds stay.
   */
  readonly clear: Effect.Effect<void, StoreError>
  /** The token of each key's stamp, or `undefined`. */
  readonly readStamps: Namespace["read"]
  /**
   * Gives the token of the one stamp that stands for all the keys, if there is one. With `make`, it acts as a `Stamp`
   * does, but is never refused. Every change deletes it in the same atomic step, and `clear` after the entries. A store that
   * cannot do so never gives one, and an entry then lists all its dependencies.
   */
  readonly wideStamp: (make?: Pick<Stamp, "token" | "ttlMs">) => Effect.Effect<string | undefined, StoreError>
  /** True once the store's own scope has closed. Using it then is a mistake in the program, and no outage. */
  readonly closed: () => boolean
  /** A short note of how the cache writes its keys, by which a writer in another process can tell that it differs. It may be lost. */
  readonly keyShape: {
    readonly read: Effect.Effect<string | undefined, StoreError>
    readonly write: (shape: string, ttlMs: number) => Effect.Effect<void, StoreError>
  }
  readonly filter: Filter
  /** True when calls answer without waiting, so that a read gains nothing from waiting for others to join it. */
  readonly immediate?: boolean | undefined
}

/** What a store implements. */
export interface Service {
  /** Opens a cache's namespace, and delivers its feed to `onEvent` until the scope closes. Works while the store is down. */
  readonly open: (cache: string, onEvent: (event: FeedEvent) => void) => Effect.Effect<Namespace, never, Scope.Scope>
}

/** The store service. Provide it with `MemoryStore.layer`, `RedisStore.layer` or `TestStore.layer`. */
export class CacheStore extends Context.Service<CacheStore, Service>()("@seawall/core/CacheStore") {}
