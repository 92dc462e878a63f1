import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { CacheError } from "../CacheError.ts"
import * as Options from "../Options.ts"
import type { Pipeline } from "../Pipeline.ts"
import * as Strategy from "../Strategy.ts"

/**
 * Gives a degraded answer when `get` would fail. The answer is never stored, so a `get` inside another lookup skips the
 * fallback and fails as before. To decline, fail with the error that was given.
 *
 * @example
 * ```ts
 * import { type Pipeline, withFallback } from "@seawall/core"
 * import { Effect } from "effect"
 *
 * declare const suggestions: Pipeline.Pipeline<number, Array<string>, Error>
 *
 * export const orNothing = suggestions.pipe(withFallback((_user, error) => Effect.as(Effect.logWarning(error), [])))
 * ```
 */
export const withFallback = <K, A, E, R, E2 = never, R2 = never, RGet = never>(
  fallback: (key: K, error: E | CacheError) => Effect.Effect<NoInfer<A>, E2, R2>,
): ((self: Pipeline<K, A, E, R, RGet>) => Pipeline<K, A, E | E2, R | Exclude<R2, Scope.Scope>, RGet>) => {
  Options.callback("withFallback: its argument", fallback)
  return (self) =>
    Strategy.add<K, A, E, R, E2, R2, RGet>(self, {
      name: "fallback",
      order: Strategy.Order.fallback,
      hooks: ({ name, counters }) =>
        Effect.map(Effect.context<R2>(), (services) => ({
          fallback: (key, error) => {
            // No other strategy knows of `E2`, so none fails with it.
            const answer = Options.effect(`Cache "${name}": the fallback`, fallback(key, error as E | CacheError))
            return Effect.scoped(answer).pipe(
              Effect.updateContext((caller: Context.Context<never>) => Context.merge(services, caller)),
              Effect.tap(Effect.sync(() => counters.fallbacks++)),
            )
          },
        })),
    })
}
