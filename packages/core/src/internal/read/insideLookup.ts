/**
 * How strategies act for a `get` inside a lookup. What that `get` gives will be stored as fresh, so it must rest on a
 * value that passed the gate: on no local copy and no answer that stands in for a failure.
 *
 * @module
 */
import type * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import type { CacheError } from "../../CacheError.ts"
import type { Entry, Hooks, Wrap } from "../../Hooks.ts"
import { attributeToLoad } from "../lookup/currentLoad.ts"

/** What the handler inside a hook did during one call of that hook. */
class Attempts {
  answered = false
  /** The keys whose last attempt failed. */
  readonly failures = new Map<unknown, Cause.Cause<unknown>>()
}

const CurrentAttempts = Context.Reference<Attempts | undefined>("@seawall/core/CurrentAttempts", {
  defaultValue: () => undefined,
})

type Handler<Args extends ReadonlyArray<unknown>, T, E> = (...args: Args) => Effect.Effect<T, E>

/** What becomes of an answer that a hook made up itself: it stands, it is asked for further in, or it is not stored. */
type Verdict = "accept" | "replace" | "keepOutOfStore"

/** Runs a hook inside a lookup too, but undoes its recovery from a failure and judges an answer of its own. */
const guarded =
  <Args extends ReadonlyArray<unknown>, T, E>(
    wrap: Wrap<Handler<Args, T, E>>,
    nameOf: (...args: Args) => unknown,
    judge: (answer: T) => Verdict,
  ): Wrap<Handler<Args, T, E>> =>
  (next) => {
    const hook = wrap((...args) =>
      Effect.withFiber((fiber) => {
        const attempts = fiber.getRef(CurrentAttempts)
        if (attempts === undefined) return next(...args)
        return Effect.onExit(next(...args), (exit) =>
          Effect.sync(() => {
            if (Exit.isSuccess(exit)) {
              attempts.answered = true
              attempts.failures.delete(nameOf(...args))
            } else if (!Exit.hasInterrupts(exit)) attempts.failures.set(nameOf(...args), exit.cause)
          }),
        )
      }),
    )
    return (...args) =>
      Effect.withFiber((fiber) => {
        const load = attributeToLoad(fiber)
        if (load === undefined) return hook(...args)
        const attempts = new Attempts()
        return Effect.flatMap(Effect.provideService(hook(...args), CurrentAttempts, attempts), (answer) => {
          for (const cause of attempts.failures.values()) return Effect.failCause(cause as Cause.Cause<E>)
          const verdict = attempts.answered ? "accept" : judge(answer)
          if (verdict === "keepOutOfStore") load.keepOutOfStore("untrackableDependency")
          return verdict === "replace" ? next(...args) : Effect.succeed(answer)
        })
      })
  }

const skipped =
  <K, T, E, Rest>(wrap: Wrap<(key: K, rest: Rest) => Effect.Effect<T, E>>): typeof wrap =>
  (next) => {
    const hook = wrap(next)
    return (key, rest) => Effect.withFiber((fiber) => (attributeToLoad(fiber) === undefined ? hook : next)(key, rest))
  }

/** One strategy's wrappers of a read, each made safe for a `get` inside a lookup. A `fallback` becomes a `get`. */
export const safeInLookups = <K, A, E>(
  { get, fallback, read, miss, changed }: Hooks<K, A, E>,
  idOf: (key: K) => string,
  absent: Entry<A> | undefined,
  mayLoad: (fiber: Fiber.Fiber<unknown, unknown>) => boolean,
): Pick<Hooks<K, A, E>, "get" | "read" | "miss"> => {
  // A strategy that follows the feed keeps copies, and those may lag.
  const keepsCopies = changed !== undefined
  const nameOf = (key: K) => {
    try {
      return idOf(key)
    } catch {
      return key
    }
  }

  // A `get` hook that answers by itself may be hiding a row from this caller, so the engine cannot go round it.
  const ownGet = get && guarded<[K], A, E | CacheError>(get, nameOf, () => (keepsCopies ? "replace" : "keepOutOfStore"))
  const withFallback: typeof get =
    fallback &&
    ((next) => {
      const inner = ownGet?.(next) ?? next
      return (key) =>
        Effect.catch(inner(key), (error) =>
          Effect.withFiber((fiber) =>
            attributeToLoad(fiber) === undefined && mayLoad(fiber) ? fallback(key, error) : Effect.fail(error),
          ),
        )
    })

  const idIn = (_: K, id: string) => id
  const judgeRead = (entry: Entry<A>) => (entry === absent ? "keepOutOfStore" : "replace")
  // The store's filter knows of every write, so its word on absence is as good as a lookup's.
  const judgeMiss = (entry: Entry<A>) => (entry === absent ? "accept" : "replace")
  return {
    get: withFallback ?? ownGet,
    read: read && (keepsCopies ? skipped(read) : guarded(read, idIn, judgeRead)),
    miss: miss && guarded<Parameters<ReturnType<typeof miss>>, Entry<A>, E | CacheError>(miss, idIn, judgeMiss),
  }
}
