import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Random from "effect/Random"
import * as Options from "../Options.ts"
import * as Strategy from "../Strategy.ts"

/** Options of `withJitter`. */
export interface JitterOptions {
  /** How far a lifetime may move either way: a duration, or a share of that lifetime. `{ ratio: 0.1 }` by default. */
  readonly by?: Options.DurationInput | { readonly ratio: number } | undefined
}

/**
 * Spreads each lifetime evenly over ± `by`, and never by more than half, so that keys loaded together expire apart. One
 * that a ttl function gave is only shortened.
 *
 * @example
 * ```ts
 * import { type Pipeline, withJitter } from "@seawall/core"
 *
 * declare const prices: Pipeline.Pipeline<string, number>
 *
 * // A ttl of 10 minutes becomes anything from 8 to 12.
 * export const spread = prices.pipe(withJitter({ by: { ratio: 0.2 } }))
 * ```
 */
export const withJitter = (options?: JitterOptions): Strategy.Strategy => {
  const by = options?.by ?? { ratio: 0.1 }
  if (typeof by === "number" && by > 0 && by < 1) {
    Options.refuse("withJitter: by", `a millisecond or more, or a share written as { ratio: ${by} }`, by)
  }
  const spread = Predicate.hasProperty(by, "ratio")
    ? { by: Infinity, maxRatio: Math.min(0.5, Options.fraction("withJitter: by.ratio", by.ratio)) }
    : { by: Options.duration("withJitter: by", by), maxRatio: 0.5 }
  return Strategy.make({
    name: "jitter",
    order: Strategy.Order.jitter,
    options: spread,
    hooks: Effect.map(Random.Random, (random) => ({
      lifetime: (next) => (value, key) => {
        const lifetime = next(value, key)
        const { freshMs, staleMs, deadline, longestMs = freshMs } = lifetime
        if (freshMs <= 0 || freshMs === Infinity) return lifetime
        const reach = Math.min(spread.by, freshMs * spread.maxRatio)
        const draw = random.nextDoubleUnsafe()
        if (deadline) return { ...lifetime, freshMs: freshMs - draw * reach }
        return { freshMs: freshMs + (2 * draw - 1) * reach, staleMs, longestMs: longestMs + reach }
      },
    })),
  })
}
