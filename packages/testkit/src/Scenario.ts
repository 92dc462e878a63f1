/**
 * One run of the simulator, as plain data. Times are whole milliseconds.
 *
 * @module
 */

import type { "~limits" as limits } from "@seawall/core"
import type { CallName } from "./internal/intercept.ts"

/** A run has up to two caches on its one store. They have the same strategies and keys, and each has rows of its own. */
export type CacheName = "first" | "second"

/** What a change is made to. A tag stands for a row of a third table, which has the same keys. */
export type Target = CacheName | "tags"

/** What every lookup of one key makes its value of, beside its own row. */
export interface Recipe {
  /** The first by default. */
  readonly cache?: CacheName | undefined
  readonly key: string
  /** It reads the rows of these tags as it begins, and reveals them only as it ends. */
  readonly tags?: ReadonlyArray<string> | undefined
  /** As in `Load`. */
  readonly uses?: ReadonlyArray<string> | undefined
  /** Whether it gets those with one `getMany`, and not one after the other. */
  readonly together?: boolean | undefined
  /** Keys that it gets once it has taken its time. Where it has got one before, its value has both answers. */
  readonly usesLater?: ReadonlyArray<string> | undefined
  /** Whether it goes on when the lookup of one of them fails. That error tells it all that the value would have. */
  readonly goesOn?: boolean | undefined
}

/** How the next lookup of a read's keys on its node behaves. It reads the row first, and then takes its time. */
export interface Load {
  /** Zero by default. */
  readonly loadMs?: number | undefined
  /** `"unstoppable"` runs to its end even when it is interrupted. */
  readonly lookup?: "fails" | "unstoppable" | undefined
  /** Keys of the first cache that it gets, and makes its value of. They must not lead back to its own key. */
  readonly uses?: ReadonlyArray<string> | undefined
  /** A key of the first cache that it changes and invalidates once it has taken its time. */
  readonly invalidates?: string | undefined
}

/** How a row changes. It gets a new version, and is made if it was missing. */
export interface Edit {
  /** Deletes the row instead. */
  readonly deletes?: boolean | undefined
}

/** How a write's mutation behaves. */
export interface Mutation extends Edit {
  /** How long it takes to land. Zero by default. */
  readonly mutationMs?: number | undefined
  /** `"landsLate"` reports a failure and then lands all the same, as a query does that outlives its timeout. */
  readonly mutation?: "fails" | "landsLate" | undefined
}

/** A `CacheWriter.transaction` that tells the cache of each key in turn, and then commits as a mutation does. */
export interface Transaction extends Mutation {
  /** The member that it calls. `invalidate` by default. */
  readonly via?: "invalidate" | "invalidateMany" | "invalidateAll" | "write" | "expire" | "set" | "refresh" | undefined
  /** How long it works after each of those calls. */
  readonly gapMs?: number | undefined
  /** Whether it changes its keys in both caches, or with `cache: "tags"` those tags and the first cache's keys. */
  readonly both?: boolean | undefined
  /** Whether it goes on after a call that fails. Its mutation is then made in a `writeMany`, which is one of those calls. */
  readonly goesOn?: boolean | undefined
}

/** A call of the cache. The invalidations, `expire` and `set` change the rows of their keys first. */
export type CallStep = {
  readonly node: string
  /** The first by default. With `"tags"`, the call is made on the `Tags` writer, and its keys are tags. */
  readonly cache?: Target | undefined
  /** One key, except for the members that take many, `invalidateAll` and a transaction. */
  readonly keys: ReadonlyArray<string>
  /** When the caller gives up. */
  readonly cancelAfter?: number | undefined
} & (
  | ({ readonly do: "get" | "getMany" | "getSuccess" | "refresh" } & Load)
  /** `proceeds` stands for `onStoreDown: "proceed"`, and `writer` makes the call on a `CacheWriter` beside the cache. */
  | ({
      readonly do: "write" | "writeMany"
      readonly proceeds?: boolean | undefined
      readonly writer?: boolean | undefined
    } & Mutation)
  | ({
      readonly do: "invalidate" | "invalidateMany" | "invalidateAll" | "expire"
      readonly writer?: boolean | undefined
      /** For tags: it calls `Tags.distrust` at once, and the member this much later, which is at most 500 ms. */
      readonly distrustMs?: number | undefined
    } & Edit)
  | ({ readonly do: "set" } & Edit)
  | ({ readonly do: "transaction" } & Transaction)
)

/** Which of a node's calls of the store a fault counts and strikes. All of them by default. */
export interface Aim {
  readonly node: string
  readonly on?: CallName | undefined
}

/** A fault, or a change that the cache is not told of. */
export type FaultStep =
  /** Lasts `ms`. After a crash, or a stop that closes its scope, the node starts again. */
  | {
      readonly do: "crash" | "stop" | "pause" | "partition" | "feedLoss"
      readonly node: string
      readonly ms: number
    }
  /** Strikes the node's next call of the store, after letting `skip` calls pass. */
  | ({ readonly do: "loseRequest" | "loseReply"; readonly skip: number } & Aim)
  /** Like `loseRequest`, but the request arrives `ms` after its caller has timed out. */
  | ({ readonly do: "delayRequest"; readonly skip: number; readonly ms: number } & Aim)
  /** For `ms`, requests or replies take `byMs` longer, and still arrive. */
  | ({ readonly do: "slowRequests" | "slowReplies"; readonly ms: number; readonly byMs: number } & Aim)
  /**
   * For `ms`, the store answers these calls with an error, and all others as usual. With `key`, it refuses only the parts of a
   * call that are for that key or tag, or the tag's log, and expects to be back, as when one shard is down.
   */
  | ({ readonly do: "refuse"; readonly ms: number; readonly key?: string | undefined } & Aim)
  /** Closes the node's connections, as a server does with those of a process that is frozen. */
  | { readonly do: "disconnect"; readonly node: string }
  /** An outage lasts `ms`. A failover, or a restart from a snapshot, undoes the store's last `ms`. */
  | { readonly do: "outage" | "failover" | "restart"; readonly ms: number }
  | { readonly do: "evictEntry" | "evictAll"; readonly key: string }
  | { readonly do: "evictFilter" }
  /** The store loses a tag's stamp, that and its intents, or its change log. */
  | { readonly do: "evictTag"; readonly key: string; readonly part: "stamp" | "all" | "log" }
  | ({ readonly do: "edit"; readonly key: string; readonly cache?: Target | undefined } & Edit)

/** What happens, and when. A step on a node that is down is skipped. */
export type Step = { readonly at: number } & (CallStep | FaultStep)

/** One run. The keys `x` and `y` have a row at the start, and no other key has. */
export interface Scenario {
  readonly nodes: ReadonlyArray<string>
  readonly steps: ReadonlyArray<Step>
  /** Seeds each node's `Random`, and the latency of each message. */
  readonly seed?: number | undefined
  /** The most that each leg of a store call takes. Zero by default, as are the rest. */
  readonly latencyMs?: number | undefined
  /** The most that an announcement takes to reach a node. */
  readonly feedMs?: number | undefined
  /** How long the Stream of keys takes, after reading them. */
  readonly scanMs?: number | undefined
  /** How far the first node's clock is ahead of the store's, and the second's behind. */
  readonly skewMs?: number | undefined
  /** The nodes whose caches have another `version`. */
  readonly upgraded?: ReadonlyArray<string> | undefined
  /** The caches' `loadTimeout`. 30 seconds by default. */
  readonly loadTimeoutMs?: number | undefined
  /** Whether the caches are given their ttl as a function. */
  readonly ttlIsDeadline?: boolean | undefined
  readonly recipes?: ReadonlyArray<Recipe> | undefined
  /** Whether the caches have a `tags` function, which finds a value's tags in it. Otherwise lookups call `Tags.add`. */
  readonly tagsFunction?: boolean | undefined
  /** Whether lookups run their gets and `Tags.add` in a fiber that is not told of the load, as a bare `runPromise` does. */
  readonly bare?: boolean | undefined
  /** Whether the second cache's lookups make their gets through a `Tags.resolver`. */
  readonly resolver?: boolean | undefined
  /** Whether the second cache is built on another Layer of the same store. */
  readonly apart?: boolean | undefined
  /** Small numbers in place of the engine's limits of size. Their names may change with any release. */
  readonly limits?: Readonly<Partial<typeof limits>> | undefined
  /** Lookups read the rows as they were this long ago. */
  readonly replicaLagMs?: number | undefined
  /** Every writer's `holdFor`. */
  readonly holdMs?: number | undefined
}
