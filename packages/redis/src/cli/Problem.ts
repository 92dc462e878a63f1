import * as Data from "effect/Data"

/** The exit code for each way in which the command can end. */
export const EXIT = { done: 0, notFound: 1, usage: 2, unavailable: 3, failed: 4 } as const

/** A way in which the command can end. */
export type Outcome = keyof typeof EXIT

/** Why the command could not do its work, as a failure or thrown. The message gives the remedy, and never a password. */
export class Problem extends Data.TaggedError("Problem")<{
  readonly kind: Exclude<Outcome, "done" | "notFound">
  readonly message: string
}> {}

/** A mistake in what was typed. */
export const misuse = (message: string): Problem => new Problem({ kind: "usage", message })
