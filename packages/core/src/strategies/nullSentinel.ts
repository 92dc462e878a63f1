import * as Effect from "effect/Effect"
import type * as Option from "effect/Option"
import * as Options from "../Options.ts"
import * as Strategy from "../Strategy.ts"

/** Options of `withNullSentinel`. */
export interface NullSentinelOptions {
  /** How long absence is kept. 2 minutes by default. */
  readonly ttl?: Options.DurationInput | undefined
}

/**
 * Stores absence, for its own short ttl, so that a missing row is not looked up on every get.
 *
 * @example
 * ```ts
 * import { type Pipeline, withNullSentinel } from "@seawall/core"
 * import { Option } from "effect"
 *
 * declare const products: Pipeline.Pipeline<number, Option.Option<string>>
 *
 * // An id with no product is looked up once in 30 seconds.
 * export const sparing = products.pipe(withNullSentinel({ ttl: "30 seconds" }))
 * ```
 */
export const withNullSentinel = (options?: NullSentinelOptions): Strategy.Strategy<never, Option.Option<unknown>> => {
  const ttl = Options.positiveDuration("withNullSentinel: ttl", options?.ttl ?? "2 minutes")
  return Strategy.makeFor<Option.Option<unknown>>()({
    name: "nullSentinel",
    order: Strategy.Order.nullSentinel,
    options: { ttl },
    hooks: (cache) =>
      Effect.succeed({
        lifetime: (next) => (value, key) => (cache.isAbsent(value) ? { freshMs: ttl, staleMs: 0 } : next(value, key)),
      }),
  })
}
