/**
 * The engine's failures as this package's errors, and back.
 *
 * @module
 */
import { CacheError, type CacheErrorReason } from "@seawall/core"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { type ErrorCode, SeawallError } from "../SeawallError.ts"
import { reword } from "./words.ts"

const CODES: Record<CacheErrorReason["_tag"], ErrorCode> = {
  LoadTimeout: "LOAD_TIMEOUT",
  LockTimeout: "LOCK_TIMEOUT",
  CircuitOpen: "CIRCUIT_OPEN",
  Overloaded: "OVERLOADED",
  StoreUnavailable: "STORE_UNAVAILABLE",
  InvalidKey: "INVALID_KEY",
  InvalidValue: "INVALID_VALUE",
}

const originals = new WeakMap<object, CacheError>()

/** A failure as a caller gets it. What the user's own code threw stays as it is. */
export const outward = (error: unknown): unknown => {
  if (!(error instanceof CacheError)) return error
  const { reason, message } = error
  const ours = new SeawallError(CODES[reason._tag], reword(message), "mutationRan" in reason ? reason : {})
  originals.set(ours, error)
  return ours
}

export const closedError = (): SeawallError => new SeawallError("CLOSED", "Seawall was used after close().")

/** Each of the engine's own defects begins with the name of its cache, or of the call. */
const isMisuse = (defect: unknown): defect is Error =>
  defect instanceof Error && /^(Cache "|Tags[.:])/.test(defect.message)

export const errorOf = (cause: Cause.Cause<unknown>): unknown => {
  if (Cause.hasInterruptsOnly(cause)) return closedError()
  const error = Cause.squash(cause)
  if (Cause.hasFails(cause) || error instanceof SeawallError || !isMisuse(error)) return outward(error)
  if (/ was used after its /.test(error.message)) return closedError()
  return new SeawallError("MISUSE", reword(error.message), "cause" in error ? { cause: error.cause } : {})
}

/** A failure to start. A driver's own error stays as it is. */
export const setupErrorOf = (error: unknown): unknown => {
  if (Predicate.isTagged(error, "SqlError"))
    return Reflect.get(error, "reason").cause ?? new SeawallError("SETUP", `${Reflect.get(error, "message")}`)
  const isSetup = Predicate.isTagged(error, "RedisSetupError") || Predicate.isTagged(error, "PostgresSetupError")
  return isSetup ? new SeawallError("SETUP", reword(Reflect.get(error, "message"))) : error
}

/** Calls the user's function. A lazy query is started within the call, so that it has this async context. */
export const promiseOf = <T>(code: () => T): Promise<Awaited<T>> =>
  new Promise((resolve, reject) => {
    const result = code()
    if (Predicate.isPromiseLike(result)) result.then(resolve as never, reject)
    else resolve(result as Awaited<T>)
  })

/** The engine treats an inner cache's own failure apart, so one that has passed through the user's code is given back as it was. */
export const inward = (thrown: unknown): Effect.Effect<never, unknown> =>
  Effect.fail(originals.get(thrown as object) ?? thrown)

/** The user's function as an Effect. */
export const awaiting = <T>(code: () => T): Effect.Effect<Awaited<T>, unknown> =>
  Effect.callback((resume) => {
    promiseOf(code).then(
      (value) => resume(Effect.succeed(value)),
      (thrown) => resume(inward(thrown)),
    )
  })

/** Runs checks of options, and throws their refusal as `INVALID_OPTION`. */
export const checking = <A>(check: () => A, title?: string): A => {
  try {
    return check()
  } catch (error) {
    const isRefusal = error instanceof RangeError || Predicate.isTagged(error, "RedisSetupError")
    if (!isRefusal) throw error
    const message = reword((error as Error).message)
    throw new SeawallError(
      "INVALID_OPTION",
      title === undefined || message.startsWith(title) ? message : `${title}: ${message}`,
    )
  }
}

/** No compiler tells a JavaScript program of a misspelt option, which would be ignored. */
export const knownOptions = <T extends object>(owner: string, options: T, names: ReadonlyArray<string>): T => {
  if (!Predicate.isObject(options)) throw new RangeError(`${owner} takes an object of options`)
  const unknown = Object.keys(options).find((name) => !names.includes(name))
  if (unknown === undefined) return options
  throw new RangeError(`${owner} has no option "${unknown}". It has ${names.join(", ")}.`)
}

/** A refusal whose reason no one will read. */
export const giveUp = (): never => {
  throw new RangeError("it does not fit")
}
