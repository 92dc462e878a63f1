import * as Effect from "effect/Effect"
import * as Options from "../Options.ts"
import * as Strategy from "../Strategy.ts"

/** Options of `withDistributedMutex`. */
export interface DistributedMutexOptions {
  /** How long a dead holder keeps the key. A live one renews every third of this. 3 seconds by default. */
  readonly lease?: Options.DurationInput | undefined
  /** How long a caller waits for other processes before `LockTimeout`. 30 seconds by default. */
  readonly maxWait?: Options.DurationInput | undefined
  /** Whether to load without a lease while the store is down (the default), or to fail with `StoreUnavailable`. */
  readonly onStoreDown?: "load" | "fail" | undefined
}

/**
 * Lets one process at a time load a key. The others wait for its result.
 *
 * @example
 * ```ts
 * import { type Pipeline, withDistributedMutex } from "@seawall/core"
 *
 * declare const prices: Pipeline.Pipeline<string, number>
 *
 * // A get fails with LockTimeout once it has waited 5 seconds for another process.
 * export const loadedOnce = prices.pipe(withDistributedMutex({ maxWait: "5 seconds" }))
 * ```
 */
export const withDistributedMutex = (options?: DistributedMutexOptions): Strategy.Strategy => {
  const lease = Options.positiveDuration("withDistributedMutex: lease", options?.lease ?? "3 seconds")
  const maxWait = Options.duration("withDistributedMutex: maxWait", options?.maxWait ?? "30 seconds")
  const onStoreDown = Options.oneOf("withDistributedMutex: onStoreDown", options?.onStoreDown ?? "load", [
    "load",
    "fail",
  ])
  return Strategy.make({
    name: "distributedMutex",
    order: Strategy.Order.distributedMutex,
    options: { lease, maxWait, onStoreDown },
    hooks: Effect.succeed({ lease: { leaseMs: lease, maxWaitMs: maxWait, onStoreDown } }),
  })
}
