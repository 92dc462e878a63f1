import { CacheError } from "@seawall/core"
import * as Cause from "effect/Cause"
import * as Exit from "effect/Exit"
import type { Outcome, Part } from "../../History.ts"
import { DatabaseError } from "./subject.ts"

/** The simulated database's errors, under the names that a history gives them. */
export const errors: Readonly<Record<"lookup" | "mutation" | "orphaned", DatabaseError>> = {
  lookup: new DatabaseError(),
  mutation: new DatabaseError(),
  orphaned: new DatabaseError(),
}

/** A lookup's own error. As a "not found" does, it tells what the lookup had read for each of its keys. */
export class LookupError extends DatabaseError {
  readonly read: Map<string, ReadonlyArray<Part>> = new Map()
}

export const outcomeOf = (exit: Exit.Exit<Outcome, unknown>, cancelled: boolean): Outcome => {
  if (Exit.isSuccess(exit)) return exit.value
  if (Cause.hasInterruptsOnly(exit.cause)) return { _tag: "Interrupted", cancelled }
  const error = Cause.squash(exit.cause)
  if (Cause.hasDies(exit.cause)) return { _tag: "Defect", message: String(error) }
  if (error instanceof CacheError) return { _tag: "Failure", error: error.reason._tag }
  if (error instanceof LookupError) return { _tag: "Failure", error: "lookup" }
  return { _tag: "Failure", error: Object.entries(errors).find(([, known]) => known === error)?.[0] ?? "other" }
}
