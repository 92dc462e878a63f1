import * as Effect from "effect/Effect"
import { CacheError } from "../../CacheError.ts"

/** The codecs report a bad key or value by throwing a `CacheError`. Anything else that is thrown is a defect. */
export const failOrDie = (thrown: unknown): Effect.Effect<never, CacheError> =>
  thrown instanceof CacheError ? Effect.fail(thrown) : Effect.die(thrown)

/** `Effect.suspend` for a step that uses a codec. */
export const attempt = <A, E, R>(step: () => Effect.Effect<A, E, R>): Effect.Effect<A, E | CacheError, R> =>
  Effect.suspend((): Effect.Effect<A, E | CacheError, R> => {
    try {
      return step()
    } catch (error) {
      return failOrDie(error)
    }
  })
