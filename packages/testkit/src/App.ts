/**
 * An application as `Laws.checkApp` takes it, and one run of it as plain data.
 *
 * @module
 */
import type { CacheStore } from "@seawall/core"
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type fc from "fast-check"
import type * as Simulator from "./Scenario.ts"

/** The simulated database, as one process sees it. Each member takes virtual time. */
export interface Database<Data> {
  /** Gives what `f` makes of a copy of the data: the committed data, or that of the transaction it is in. */
  readonly read: <A>(f: (data: Data) => A) => Effect.Effect<A>
  /** Lets `f` change the data in place, atomically, and gives its result. Outside a transaction it commits at once. */
  readonly update: <A>(f: (data: Data) => A) => Effect.Effect<A>
  /**
   * Hides the effect's updates from others until it has succeeded, and undoes them if it fails or its process dies.
   * Transactions and updates take turns, so none loses another's. One inside another is a savepoint.
   */
  readonly transaction: <A, E, R>(effect: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>
}

/** A command or a query. */
export interface Operation<Service, Input, R = never> {
  /** The inputs to choose from. Leave it out for an operation that takes none. */
  readonly input?: ReadonlyArray<Input> | fc.Arbitrary<Input> | undefined
  readonly run: (
    service: Service,
    input: NoInfer<Input>,
  ) => Effect.Effect<unknown, unknown, R | CacheStore | Scope.Scope>
}

/** Operations by name. `Inputs` has the type of each one's input. */
export type Operations<Service, Inputs, R = never> = {
  readonly [Name in keyof Inputs]: Operation<Service, Inputs[Name], R>
}

/** An application: its data, its service, and what can be asked of that. */
export interface App<Data, Service, Commands, Queries, R = never> {
  /** The database at the start of a run. */
  readonly data: () => Data
  /** Builds the service, once for each simulated process. */
  readonly node: (db: Database<Data>) => Effect.Effect<Service, unknown, R>
  /** What changes the data. A command may fail, and its result is not judged. */
  readonly commands: Operations<Service, Commands, NoInfer<R>>
  /** What only reads. A query's value or error must follow from its input and the data alone. */
  readonly queries: Operations<Service, Queries, NoInfer<R>>
}

/** The kinds of fault that a check can use. */
export type FaultName =
  /** A process dies, and later starts again. */
  | "crash"
  /** A process interrupts its calls, closes its scope, and later starts again. */
  | "stop"
  /** A caller interrupts its call. */
  | "cancel"
  /** A process runs no code for a while. */
  | "pause"
  /** The store is out of reach, or a message or the feed is lost or late. */
  | "network"
  /** The store loses data, or goes back in time. */
  | "store"

/** How to check an application. */
export interface Settings {
  /** How many scenarios to run. 500 by default. */
  readonly runs?: number | undefined
  /** The same seed gives the same output. 1 by default. */
  readonly seed?: number | undefined
  /** The faults to use. All of them by default. */
  readonly faults?: ReadonlyArray<FaultName> | undefined
}

/** A call of a command or a query. */
export interface CallStep {
  readonly do: "command" | "query"
  readonly node: string
  readonly name: string
  readonly input?: unknown
  /** How long each of its database calls takes, and those of the node's lookups until its next call. 1 by default. */
  readonly dbMs?: number | undefined
  /** When the caller gives up. */
  readonly cancelAfter?: number | undefined
}

/** A fault: one of the simulator's, or one of these two. */
export type FaultStep =
  | Exclude<Simulator.FaultStep, { readonly key: string }>
  /** Waits for the node's next commit, and strikes before the node has heard of its success. */
  | {
      readonly do: "crash" | "pause" | "partition"
      readonly node: string
      readonly ms: number
      readonly atCommit: true
    }
  /** The store loses every key, with its lease and intents. */
  | { readonly do: "flush" }

/** What happens, and when. A step on a node that is down is skipped. */
export type Step = { readonly at: number } & (CallStep | FaultStep)

/** One run. It is plain JSON if the inputs are. */
export interface Scenario
  extends Omit<
    Simulator.Scenario,
    | "steps"
    | "scanMs"
    | "upgraded"
    | "loadTimeoutMs"
    | "ttlIsDeadline"
    | "recipes"
    | "tagsFunction"
    | "replicaLagMs"
    | "holdMs"
  > {
  readonly steps: ReadonlyArray<Step>
}

/** How the calls of one command or query ended. Those that neither succeeded nor failed were interrupted, or their process died. */
export interface Counts {
  readonly calls: number
  readonly succeeded: number
  readonly failed: number
}

/** The counts of one command. */
export interface CommandCounts extends Counts {
  /** The changes that it committed, also in fibers that it forked. */
  readonly commits: number
  /** The calls that had forked a fiber which was still running when the run ended. What that does later is not checked. */
  readonly unfinished: number
}

/** What a check or a replay did. */
export interface Report {
  readonly runs: number
  /** The commands that were called, and the changes that the database committed. */
  readonly commands: number
  readonly commits: number
  /** The queries that were called. */
  readonly queries: number
  /** The queries whose value, or error of their own, was one that they could have given with no cache. */
  readonly answered: number
  /** The queries with a wrong answer after a `CacheError` or an interruption, and those that never gave one. */
  readonly excused: number
  /** The queries that ran beside so many changes that the search for their answer was given up. */
  readonly undecided: number
  /** The gets that the store, a local tier or a stale entry answered, and the runs of a lookup. */
  readonly hits: number
  readonly lookups: number
  /** How many faults struck. */
  readonly faults: number
  /** The counts of each command and each query, by its name. */
  readonly byCommand: Readonly<Record<string, CommandCounts>>
  readonly byQuery: Readonly<Record<string, Counts>>
}
