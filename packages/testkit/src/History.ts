/**
 * What can be seen of a cache from outside: when each call and each lookup began and ended, what it returned, what the
 * database held, and which faults struck. The simulator records one, and so can a test of real processes.
 *
 * All times are milliseconds on one clock, and may be fractional. The lists may be in any order.
 *
 * @module
 */
import type { Protocol, StrategyDescription } from "@seawall/core"

/** Something that takes time. `ended` is missing when it was cut short by a crash, or by the end of the history. */
export interface Span {
  readonly began: number
  readonly ended?: number | undefined
}

/** A member of the built cache, or a whole `CacheWriter.transaction`. */
export type Member =
  | "get"
  | "getMany"
  | "getSuccess"
  | "refresh"
  | "write"
  | "writeMany"
  | "invalidate"
  | "invalidateMany"
  | "invalidateAll"
  | "expire"
  | "set"
  | "transaction"

/** A value that was read: the version of the row, no row, a fallback's answer, or something that is none of these. */
export type Answer = number | "absent" | "degraded" | "unknown"

/** What gave an answer. `"local"` is any copy in the process: the local tier, the Bloom mirror or a strategy's own. */
export type Tier = "local" | "store" | "stale" | "filter" | "load" | "fallback"

/** Something that a value was made of, at any depth: what a nested get gave, or the row that a tag stands for. */
export interface Part {
  readonly key: string
  readonly answer: Answer
  /** True if `key` is a tag. */
  readonly tag?: boolean | undefined
}

/** How a call ended. */
export type Outcome =
  /**
   * A read has an answer for each of its keys, and may say what gave each and what each was made of. A `getSuccess` that
   * found nothing has none.
   */
  | {
      readonly _tag: "Success"
      readonly answers?: ReadonlyArray<Answer> | undefined
      readonly tiers?: ReadonlyArray<Tier> | undefined
      readonly parts?: ReadonlyArray<ReadonlyArray<Part>> | undefined
      /** For each answer that is `"unknown"`, words for what it was, and for any other `""`. */
      readonly strays?: ReadonlyArray<string> | undefined
    }
  /** `error` is `"lookup"` for the lookup's own error, or else any name, such as a `CacheError`'s reason. */
  | { readonly _tag: "Failure"; readonly error: string }
  /** `cancelled` says that the caller itself gave up. */
  | { readonly _tag: "Interrupted"; readonly cancelled: boolean }
  | { readonly _tag: "Defect"; readonly message: string }

/** One call of a member of the cache. */
export interface Call extends Span {
  readonly node: string
  readonly member: Member
  /** Empty for `invalidateAll`. */
  readonly keys: ReadonlyArray<string>
  /** For each key, the version that a write's mutation made, if it landed, or the version that `set` was given. */
  readonly versions?: ReadonlyArray<number> | undefined
  readonly outcome?: Outcome | undefined
  /** True for a call inside a lookup, of this cache or another. */
  readonly nested?: boolean | undefined
  /** The key of that lookup, if it is this cache's. */
  readonly within?: string | undefined
  /** The key of that lookup, if it is the `outer` cache's. */
  readonly withinOuter?: string | undefined
  /** For a transaction, the member that it called for its keys. */
  readonly via?: Member | undefined
  /** As a lookup's `stoppedBy`. */
  readonly stoppedBy?: number | undefined
  /** True for a change of tags that were under `Tags.distrust` from its beginning to its end. */
  readonly distrusts?: boolean | undefined
}

/** One run of the lookup. */
export interface Lookup extends Span {
  readonly node: string
  readonly key: string
  readonly result?: number | "absent" | "failed" | "interrupted" | undefined
  /** True if it is known to stop when it is interrupted. It then has no excuse to run past `loadTimeout`. */
  readonly stoppable?: boolean | undefined
  /**
   * If it was interrupted, a number for the event that led to that. A caller who gave up is blamed only if its call has
   * the same number. Where these are not recorded, it is enough that both ended in one millisecond.
   */
  readonly stoppedBy?: number | undefined
  /** True if it saw the context of a caller that it should not have: any, or under `requireServicesAt` one of another key. */
  readonly intruded?: boolean | undefined
  /** The keys that it got, and the tags that it gave its value, where it had any. */
  readonly uses?: ReadonlyArray<string> | undefined
  readonly tags?: ReadonlyArray<string> | undefined
  /** True if it made its value of the error of a get. */
  readonly wentOn?: boolean | undefined
  /** The same number for the keys of one call of `lookupMany`. */
  readonly batch?: number | undefined
  /** True if it failed with an error that the breaker's `isFailure` leaves out. */
  readonly exempt?: boolean | undefined
}

/**
 * One state of a row in the database, which took effect at some moment within the span. A key's versions rise in the
 * order in which they took effect, and its lowest is its state at the start. A key with no revision has no row.
 */
export interface Revision extends Span {
  readonly key: string
  readonly version: number
  /** False for a row that was deleted, or is not made yet. */
  readonly exists: boolean
  /** The node that made it, for the timeline. */
  readonly node?: string | undefined
}

/** What can go wrong. Each lasts until those it struck have recovered: reconnected, and replayed their invalidations. */
export type FaultKind =
  /** No node can reach the store. */
  | "outage"
  /** One node cannot reach the store, or its calls are lost or late. */
  | "partition"
  /** A node that was frozen finds its connections gone, although the store is within reach. */
  | "disconnect"
  /** The store is replaced by a copy that may lack its latest changes. Nodes may use either while the fault lasts. */
  | "failover"
  /** The store dies as the fault begins, and comes back from an older snapshot or replica. */
  | "restart"
  /** A node dies. It ends when the node starts again. */
  | "crash"
  /** A node closes its scope. It ends when the node starts again. */
  | "stop"
  /** A node runs no code. */
  | "pause"
  /** The store loses all that it has for a key, or for every key: leases and intents too. */
  | "eviction"
  /** The store loses an entry or the filter. These excuse nothing. */
  | "entryLoss"
  | "filterLoss"
  /** The store loses a tag's stamp, which excuses no old value. */
  | "stampLoss"
  /** The store loses the intents on a tag, or its change log. */
  | "tagLoss"
  /** A node hears nothing of the feed. */
  | "feedLoss"

/** A fault, and the time for which it lasted. */
export interface Fault extends Span {
  readonly kind: FaultKind
  /** The node that it struck. Without one, it struck them all. */
  readonly node?: string | undefined
  /** The key or the tag that a loss struck. Without one, it struck them all. */
  readonly key?: string | undefined
}

/** Something that a node left behind when its scope had closed. */
export interface Leak {
  readonly node: string
  readonly at: number
  readonly kind: "fiber" | "timer" | "lease" | "connection"
}

/** Something that the store did for a node. No law looks at these: they are for the timeline. */
export interface StoreEvent {
  readonly at: number
  readonly node: string
  readonly operation: Protocol.Operation["_tag"] | "clear"
  /** Missing for `clear`. */
  readonly key?: string | undefined
  readonly reply: Protocol.Reply["_tag"]
}

/** What happened to the rows that another cache's values rest on. */
export type Source = Pick<History, "calls" | "revisions" | "store"> & Partial<Pick<History, "lookups">>

/** One cache's history, on all its nodes. */
export interface History {
  /** The built cache's `strategies`, from which the laws take their bounds. */
  readonly strategies: ReadonlyArray<StrategyDescription>
  readonly ttlMs: number
  /** True if a ttl function gave `ttlMs`, which jitter may then not lengthen. */
  readonly ttlIsDeadline?: boolean | undefined
  readonly loadTimeoutMs: number
  /** The `version` of the cache on each node, where they differ. */
  readonly versions?: Readonly<Record<string, string>> | undefined
  /** The longest that a round trip to the store takes outside a fault, with any wait for the processor. */
  readonly roundTripMs: number
  /** The longest that an announcement takes to reach a node outside a fault. Without it, the 2 seconds of the law. */
  readonly feedMs?: number | undefined
  /** The most by which two nodes' clocks differ. */
  readonly skewMs: number
  /** How far the replica that lookups read may lag, and the writers' `holdFor`. */
  readonly replicaLagMs?: number | undefined
  readonly holdMs?: number | undefined
  /** True if the cache has a `lookupMany`. A call of it is recorded as one lookup for each key. */
  readonly batched?: boolean | undefined
  /** True if it has another Layer of the store than `tags` and `inner` have, and so does not know what those owe. */
  readonly apart?: boolean | undefined
  /** True if the engine's limits of size may have been passed. */
  readonly pastLimits?: boolean | undefined
  /** The sum of the nodes' `stats.staleFound`. */
  readonly staleFound?: number | undefined
  /** When the recording ended. */
  readonly ended: number
  readonly calls: ReadonlyArray<Call>
  readonly lookups: ReadonlyArray<Lookup>
  readonly revisions: ReadonlyArray<Revision>
  readonly faults: ReadonlyArray<Fault>
  readonly leaks?: ReadonlyArray<Leak> | undefined
  readonly store?: ReadonlyArray<StoreEvent> | undefined
  /** The calls of the `Tags` writer. Each tag stands for one row, and is the key of that row's calls and revisions. */
  readonly tags?: Source | undefined
  /** The cache that this one's lookups get keys of. Without it, they get their own cache's. */
  readonly inner?: Source | undefined
  /** Another cache whose lookups get keys of this one. */
  readonly outer?: Pick<History, "lookups"> | undefined
}
