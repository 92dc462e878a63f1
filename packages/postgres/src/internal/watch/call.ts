/**
 * One call of a user's handler.
 *
 * @module
 */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import type { Report } from "./report.ts"

/** An outage is the store's fault, and says nothing about the rows. */
export type Outcome = "done" | "outage" | "failed"

const MAX_DEPTH = 8

/** An error, and those that it wraps. */
const chainOf = (error: unknown, depth = 0): Array<unknown> => {
  if (depth === MAX_DEPTH) return []
  if (Cause.isCause(error)) {
    return error.reasons.flatMap((reason) =>
      Cause.isInterruptReason(reason)
        ? []
        : chainOf(Cause.isFailReason(reason) ? reason.error : reason.defect, depth + 1),
    )
  }
  return [error, ...(Predicate.hasProperty(error, "cause") && error.cause ? chainOf(error.cause, depth + 1) : [])]
}

const isCacheError = (error: unknown): error is Error & { readonly reason: unknown } =>
  Predicate.isTagged(error, "CacheError")

const isOutage = (error: unknown) => isCacheError(error) && Predicate.isTagged(error.reason, "StoreUnavailable")

/** A user's error may quote a row or a password, so it is known by its kind and its place. Seawall's own quote neither. */
const describe = (error: unknown): string => {
  if (isCacheError(error)) return error.message
  if (!(error instanceof Error)) return Predicate.hasProperty(error, "_tag") ? String(error._tag) : `a ${typeof error}`
  const start = error.stack?.indexOf(error.message) ?? -1
  const place = start < 0 ? undefined : /\n\s+(at .*)/.exec(error.stack!.slice(start + error.message.length))?.[1]
  return place === undefined ? error.name : `${error.name} ${place}`
}

/** Runs a handler, and reports its failure. One that overruns is interrupted but not awaited, since it may never stop. */
export const call = <R>(
  report: Report,
  name: "onRows" | "onAll",
  handler: Effect.Effect<unknown, unknown, R>,
  timeoutMs: number,
): Effect.Effect<Outcome, never, R> =>
  Effect.gen(function* () {
    const exit = yield* Effect.acquireUseRelease(
      Effect.forkDetach(Effect.interruptible(Effect.scoped(handler))),
      (fiber) => Effect.timeoutOption(Fiber.await(fiber), timeoutMs),
      (fiber) => Effect.sync(() => fiber.interruptUnsafe()),
    )
    if (Option.isNone(exit)) {
      yield* report.incident("handler", `${name} ran past its \`timeout\`. Its changes stay in the outbox.`)
      return "failed"
    }
    if (Exit.isSuccess(exit.value)) return "done"
    const errors = chainOf(exit.value.cause)
    if (errors.some(isOutage)) {
      yield* report.incident("store", "the cache's store is down. Changes stay in the outbox until it is back.")
      return "outage"
    }
    const why = errors.length === 0 ? "it was interrupted" : errors.map(describe).join(", from ")
    const next = name === "onRows" ? "It is tried again, and then onAll stands in." : "It is tried until it succeeds."
    yield* report.incident("handler", `${name} failed (${why}). ${next}`)
    return "failed"
  })
