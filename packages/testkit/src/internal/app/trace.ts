import * as Context from "effect/Context"
import type * as Exit from "effect/Exit"
import type { CallStep } from "../../App.ts"
import type { Fault } from "../../History.ts"

/** One call of a command or a query. */
export interface Call {
  /** From 1, in the order in which the calls began. */
  readonly number: number
  readonly step: CallStep
  readonly began: number
  /** When it gave its exit, or its process died. */
  ended: number
  /** Missing if its process died. */
  exit?: Exit.Exit<unknown, unknown>
  /** True for a command that had forked a fiber which outlasted the run. */
  unfinished?: boolean
}

/** The call that a fiber works for. A lookup works for none, unless it takes its services from a caller. */
export const CurrentCall: Context.Reference<Call | undefined> = Context.Reference<Call | undefined>(
  "@seawall/testkit/CurrentCall",
  { defaultValue: () => undefined },
)

/** Something that happened on a node. */
export interface Moment {
  readonly node: string
  readonly at: number
}

/** A change of the database, and all its data afterwards. */
export interface Commit extends Moment {
  readonly call: Call | undefined
  readonly data: unknown
}

/** What answered a get. `"strategy"` is a `get` hook that did not ask further in. */
export type Tier = "lookup" | "store" | "local" | "stale" | "filter" | "fallback" | "strategy"

/** A get that ended with a value. */
export interface Get extends Moment {
  /** The call that made it. A get inside a lookup has none. */
  readonly call: Call | undefined
  readonly cache: string
  readonly key: string
  readonly tier: Tier
}

/** A run of a lookup, which ended `at`. */
export interface Load extends Moment {
  readonly began: number
  readonly result: "loaded" | "failed" | "timedOut"
}

/** A change that a node sent to the store. */
export interface Change extends Moment {
  readonly name: "Invalidate" | "Intend" | "Put" | "Expire" | "clear"
  readonly cache: string
  readonly key: string | undefined
}

/** A get that ended in a `CacheError`, or a get or a database call that was interrupted. */
export interface Upset extends Moment {
  /** The same text for the same end of the same get. Missing for a database call. */
  readonly what?: string
  readonly failed?: boolean
}

/** What was seen of one run. Each list is in the order of time. */
export class Trace {
  readonly initial: unknown
  readonly calls: Array<Call> = []
  readonly commits: Array<Commit> = []
  readonly rollbacks: Array<Moment & { readonly call: Call | undefined }> = []
  readonly gets: Array<Get> = []
  readonly loads: Array<Load> = []
  readonly changes: Array<Change> = []
  readonly upsets: Array<Upset> = []
  /** The names that were opened on the store which the processes were given. */
  readonly opened: Set<string> = new Set()
  /** The calls of that store. */
  readonly trips: Array<Moment> = []
  roundTripMs = 0
  /** The faults that began before the last call had ended. */
  faults: ReadonlyArray<Fault> = []

  constructor(initial: unknown) {
    this.initial = initial
  }

  /** The data after this many commits. */
  dataAt(version: number): unknown {
    return version === 0 ? this.initial : this.commits[version - 1]!.data
  }
}
