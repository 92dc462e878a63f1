/**
 * One run of the simulator, as plain data. Times are whole milliseconds.
 *
 * @module
 */

/** How the next lookup of a read's keys on its node behaves. It reads the row first, and then takes its time. */
export interface Load {
  /** Zero by default. */
  readonly loadMs?: number | undefined
  /** `"unstoppable"` runs to its end even when it is interrupted. */
  readonly lookup?: "fails" | "unstoppable" | undefined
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

/** A call of the cache. `invalidate`, `invalidateAll`, `expire` and `set` change the rows of their keys first. */
export type CallStep = {
  readonly node: string
  /** One key, except for `getMany`, `writeMany` and `invalidateAll`. */
  readonly keys: ReadonlyArray<string>
  /** When the caller gives up. */
  readonly cancelAfter?: number | undefined
} & (
  | ({ readonly do: "get" | "getMany" | "refresh" } & Load)
  | ({ readonly do: "write" | "writeMany" } & Mutation)
  | ({ readonly do: "invalidate" | "invalidateAll" | "expire" | "set" } & Edit)
)

/** A fault, or a change that the cache is not told of. */
export type FaultStep =
  /** Lasts `ms`. After a crash, or a stop that closes its scope, the node starts again. */
  | {
      readonly do: "crash" | "stop" | "pause" | "partition" | "feedLoss"
      readonly node: string
      readonly ms: number
    }
  /** Strikes the node's next call of the store, after letting `skip` calls pass. */
  | { readonly do: "loseRequest" | "loseReply"; readonly node: string; readonly skip: number }
  /** Like `loseRequest`, but the request arrives `ms` after its caller has timed out. */
  | { readonly do: "delayRequest"; readonly node: string; readonly skip: number; readonly ms: number }
  /** An outage lasts `ms`. A failover, or a restart from a snapshot, undoes the store's last `ms`. */
  | { readonly do: "outage" | "failover" | "restart"; readonly ms: number }
  | { readonly do: "evictEntry" | "evictAll"; readonly key: string }
  | { readonly do: "evictFilter" }
  | ({ readonly do: "edit"; readonly key: string } & Edit)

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
}
