import * as Options from "../../Options.ts"
import * as Strategy from "../../Strategy.ts"
import { following } from "./following.ts"
import { verified } from "./verified.ts"

/** Options of `withLocalTier`. */
export interface LocalTierOptions {
  /** The most values to keep. 10,000 by default. */
  readonly capacity?: number | undefined
  /** The most bytes that their JSON and keys may take. Decoded values take more. 64 MiB by default. */
  readonly maxBytes?: number | undefined
  /** The longest that a value is kept, and never past its own ttl. 5 minutes by default. */
  readonly ttl?: Options.DurationInput | undefined
  /**
   * What to do while the store is out of reach, when changes cannot be heard of. `"brief"`, the default, serves a copy for
   * 2 seconds, so a hot key is loaded that often. `"serve"` spares the source, and may serve an old value for all of `ttl`.
   * `"bypass"` serves no copy.
   */
  readonly whenCutOff?: "brief" | "serve" | "bypass" | undefined
  /**
   * Whether each hit asks the store if the copy is still current, which takes a round trip but neither fetches nor decodes
   * the value. Such a tier never lags, and so is bypassed while the store is out of reach.
   */
  readonly verify?: boolean | undefined
}

/**
 * Keeps decoded values in this process, and drops one when any process changes its key, a tag of its or a key that it
 * was made from.
 *
 * @example
 * ```ts
 * import { type Pipeline, withLocalTier } from "@seawall/core"
 *
 * declare const prices: Pipeline.Pipeline<string, number>
 *
 * // A hit on one of these 5,000 copies needs no round trip.
 * export const near = prices.pipe(withLocalTier({ capacity: 5_000, ttl: "1 minute" }))
 * ```
 */
export const withLocalTier = (options?: LocalTierOptions): Strategy.Strategy => {
  const verify = options?.verify ?? false
  if (typeof verify !== "boolean") Options.refuse("withLocalTier: verify", "true or false", verify)
  const whenCutOff = options?.whenCutOff ?? (verify ? "bypass" : "brief")
  const settings = {
    capacity: Options.integer("withLocalTier: capacity", options?.capacity ?? 10_000, 1),
    maxBytes: Options.integer("withLocalTier: maxBytes", options?.maxBytes ?? 64 * 2 ** 20, 1),
    ttl: Options.positiveDuration("withLocalTier: ttl", options?.ttl ?? "5 minutes"),
    whenCutOff: Options.oneOf("withLocalTier: whenCutOff", whenCutOff, ["brief", "serve", "bypass"]),
  }
  if (verify && whenCutOff !== "bypass") {
    Options.refuse(
      "withLocalTier: whenCutOff",
      '"bypass" with verify: true, as no copy can be verified then',
      whenCutOff,
    )
  }
  return Strategy.make({
    name: "localTier",
    order: Strategy.Order.localTier,
    options: { ...settings, ...(verify && { verify }) },
    hooks: (cache) => (verify ? verified : following)(settings, cache),
  })
}
