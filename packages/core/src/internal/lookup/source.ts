import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { CacheError } from "../../CacheError.ts"
import { givenLoadOf } from "./currentLoad.ts"
import type { Parts } from "../parts.ts"
import type { RunningLoad } from "./runningLoad.ts"

/** Notes that a load has got past its hooks, to the user's own function. */
export const lookingUp = (load: RunningLoad | undefined): void => {
  if (load === undefined) return
  load.lookingUp = true
  load.sqlUse.tried = true
}

/** A cache's `lookup`, as its innermost `load` hook finds it. */
export const oneByOne =
  <K, A, E>({ counters }: Parts<A>, lookup: (key: K) => Effect.Effect<A, E, Scope.Scope>) =>
  (key: K): Effect.Effect<A, E | CacheError> =>
    Effect.scoped(
      Effect.withFiber((fiber) => {
        counters.loads++
        lookingUp(givenLoadOf(fiber))
        return lookup(key)
      }),
    )
