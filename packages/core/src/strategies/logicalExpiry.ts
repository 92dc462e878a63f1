import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Options from "../Options.ts"
import * as Strategy from "../Strategy.ts"
import * as Time from "../Time.ts"

/** Options of `withLogicalExpiry`. */
export interface LogicalExpiryOptions {
  /** How long past its ttl an entry may be served. It may be infinite. */
  readonly staleFor: Options.DurationInput
  /** How long a reader waits for the reload before it takes the old value. 0 by default. It may be infinite. */
  readonly waitFor?: Options.DurationInput | undefined
  /** The most reloads that run at once in this process, those of other strategies included. 10 by default. */
  readonly concurrency?: number | undefined
}

type Entry = Strategy.Entry<Strategy.AnyValue>

/**
 * Serves an entry past its ttl while one process reloads it. A failed reload backs off and keeps the old value.
 *
 * @example
 * ```ts
 * import { type Pipeline, withLogicalExpiry } from "@seawall/core"
 *
 * declare const prices: Pipeline.Pipeline<string, number>
 *
 * // For 10 minutes past the ttl, a get returns the old price at once and starts a reload.
 * export const quick = prices.pipe(withLogicalExpiry({ staleFor: "10 minutes" }))
 * ```
 */
export const withLogicalExpiry = (options: LogicalExpiryOptions): Strategy.Strategy => {
  const staleFor = Options.positiveDuration("withLogicalExpiry: staleFor", options?.staleFor)
  const waitFor = Options.duration("withLogicalExpiry: waitFor", options.waitFor ?? 0)
  const concurrency = Options.integer("withLogicalExpiry: concurrency", options.concurrency ?? 10, 1)
  return Strategy.make({
    name: "logicalExpiry",
    order: Strategy.Order.logicalExpiry,
    options: { staleFor, concurrency, ...(waitFor > 0 && { waitFor }) },
    hooks: (cache) => {
      const { reloader, counters } = cache

      /** The new value, or none if the reload fails. `load` is the way of a reader that has no stale entry. */
      const renewed = Effect.fnUntraced(function* (
        key: Strategy.AnyKey,
        id: string,
        stale: Entry,
        load: Effect.Effect<Entry, unknown>,
      ) {
        let seen = stale
        for (let looks = 1; ; looks++) {
          const { _tag } = yield* Effect.flatten(reloader.reload(key, id, seen))
          if (_tag === "Failed") return Option.none()
          // The reload may have begun before this reader did, so only the store can say that its value is new enough.
          const stored = yield* cache.stored(key, id)
          if (stored?.fresh) {
            counters.misses++
            counters.missesByCause.expired++
            return Option.some(stored.entry)
          }
          if (stored === undefined || _tag !== "Needless") return yield* Effect.option(load)
          seen = stored.entry
          yield* Effect.sleep(Time.backOff(looks, 5, 50))
        }
      })

      const serve = (stale: Entry) => {
        counters.staleHits++
        return stale
      }

      return Effect.succeed({
        reloads: { concurrency },
        // Absence keeps its own short ttl, or every key that was ever asked for would stay in the store.
        lifetime: (next) => (value, key) => {
          const lifetime = next(value, key)
          return cache.isAbsent(value) ? lifetime : { ...lifetime, staleMs: staleFor }
        },
        miss: (next) => (key, id, stale) => {
          if (stale === undefined) return next(key, id, stale)
          if (waitFor === 0) return Effect.map(reloader.reload(key, id, stale), () => serve(stale))
          const load = Effect.suspend(() => next(key, id, stale))
          const servableUntil = Math.min(stale.expiresAt, stale.freshUntil > 0 ? stale.freshUntil + staleFor : Infinity)
          // An entry that has grown too old during the wait is no longer served, and its reader is like any other.
          const orOld = Effect.flatMap(Clock.currentTimeMillis, (now) =>
            now < servableUntil ? Effect.sync(() => serve(stale)) : next(key, id, undefined),
          )
          return Effect.flatMap(Effect.timeoutOption(renewed(key, id, stale, load), waitFor), (waited) =>
            Option.match(Option.flatten(waited), { onSome: Effect.succeed, onNone: () => orOld }),
          )
        },
      })
    },
  })
}
