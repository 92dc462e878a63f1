/**
 * One call of a user's handler.
 *
 * @module
 */
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import { isSqlError, sqlState } from "../unstable.ts"
import { framesOf, usersFrame } from "./frames.ts"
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
  if (isSqlError(error) && sqlState(error) !== undefined) return [error]
  return [error, ...(Predicate.hasProperty(error, "cause") && error.cause ? chainOf(error.cause, depth + 1) : [])]
}

const isCacheError = (error: unknown): error is Error & { readonly reason: unknown } =>
  Predicate.isTagged(error, "CacheError")

const isOutage = (error: unknown) => isCacheError(error) && Predicate.isTagged(error.reason, "StoreUnavailable")

/** An error from a driver has no frame of its caller, but Effect notes where each `Effect.fn` was defined. */
const effectFrames = (cause: Cause.Cause<unknown>): Array<string> =>
  cause.reasons.flatMap((reason) => {
    const stacks: Array<string> = []
    let frame = Context.getOrUndefined(Cause.reasonAnnotations(reason), Cause.StackTrace)
    for (; frame !== undefined; frame = frame.parent) {
      if (frame.name.endsWith("(definition)")) stacks.push(frame.stack() ?? "")
    }
    return stacks
  })

/** A user's error may quote a row or a password, so it is known by its kind and its place. Seawall's own quote neither. */
const describe = (error: unknown): string => {
  if (isCacheError(error)) return error.message
  if (isSqlError(error) && sqlState(error) !== undefined) return `SqlError with SQLSTATE ${sqlState(error)}`
  if (!(error instanceof Error)) return Predicate.hasProperty(error, "_tag") ? String(error._tag) : `a ${typeof error}`
  const place = usersFrame(framesOf(error))
  return place === undefined ? error.name : `${error.name} ${place}`
}

const explain = (cause: Cause.Cause<unknown>, site: string): string => {
  const errors = chainOf(cause)
  if (errors.length === 0) return "it was interrupted"
  const kinds = errors.map(describe).join(", from ")
  if (errors.some((error) => error instanceof Error && usersFrame(framesOf(error)) !== undefined)) return kinds
  const place = usersFrame(effectFrames(cause).join("\n"))
  return place === undefined ? `${kinds}, in the handler of the watch ${site}` : `${kinds}, ${place}`
}

/** Runs a handler, and reports its failure. One that overruns is interrupted but not awaited, since it may never stop. */
export const call = <R>(
  { report, site }: { readonly report: Report; readonly site: string },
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
    if (chainOf(exit.value.cause).some(isOutage)) {
      yield* report.incident("store", "the cache's store is down. Changes stay in the outbox until it is back.")
      return "outage"
    }
    const why = explain(exit.value.cause, site)
    const next = name === "onRows" ? "It is tried again, and then onAll stands in." : "It is tried until it succeeds."
    yield* report.incident("handler", `${name} failed (${why}). ${next}`)
    return "failed"
  })
