import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"

/** The cache whose `getSuccess` a fiber is running, if any. */
const NotLoading = Context.Reference<object | undefined>("@seawall/core/NotLoading", { defaultValue: () => undefined })

/** Ends the `get` behind a `getSuccess`. It is a defect, so that no fallback or retry takes it for the lookup's failure. */
const NOT_CACHED = new Error("The key is not cached, and getSuccess does not load it")

export const notCached: Effect.Effect<never> = Effect.die(NOT_CACHED)

/** Whether a fiber is inside this cache's `getSuccess`, and so must start no load. */
export const mustNotLoad = (fiber: Fiber.Fiber<unknown, unknown>, cache: object): boolean =>
  fiber.getRef(NotLoading) === cache

/** Runs a `get` through its hooks, since one may change the key or hide a part of the value, but ends it at a miss. */
export const withoutLoading = <A, E>(get: Effect.Effect<A, E>, cache: object): Effect.Effect<Option.Option<A>, E> =>
  Effect.catchCause(Effect.asSome(Effect.provideService(get, NotLoading, cache)), (cause) =>
    Cause.squash(cause) === NOT_CACHED ? Effect.succeedNone : Effect.failCause(cause),
  )
