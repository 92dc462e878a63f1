import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import * as Options from "../../Options.ts"
import * as Strategy from "../../Strategy.ts"
import * as Bloom from "../../store/Bloom.ts"
import { MAX_FEED_LAG_MS } from "../../store/CacheStore.ts"
import { maintain, makeStatus } from "./filler.ts"
import { makeMirror } from "./mirror.ts"
import { type SpelledFilter, spelledAs } from "./spelled.ts"

/** Options of `withBloom`. */
export interface BloomOptions<K, E, R> {
  /** How many keys the filter is sized for. */
  readonly capacity: number
  /** The share of absent keys that get through at that many keys. 0.0001 by default. */
  readonly falsePositiveRate?: number | undefined
  /** Every key that exists. It is run again for each fill, and must read the data as it then is. */
  readonly keys: Stream.Stream<K, E, R>
  /** How often one process fills the filter afresh, which sheds deleted keys. 1 hour by default. */
  readonly refillEvery?: Options.DurationInput | undefined
  /** Whether to keep a copy in this process, so that a rejection costs no round trip. */
  readonly mirror?: boolean | undefined
}

/**
 * Answers `none` for keys that cannot exist, without a lookup. One process fills the filter from `keys` in the
 * background, and every write adds its key. A row made without `write` or `invalidate` is rejected until the next fill.
 *
 * @example
 * ```ts
 * import { type Pipeline, withBloom } from "@seawall/core"
 * import { Option, Stream } from "effect"
 *
 * declare const products: Pipeline.Pipeline<number, Option.Option<string>>
 * declare const allProductIds: Stream.Stream<number>
 *
 * export const filtered = products.pipe(withBloom({ capacity: 1_000_000, keys: allProductIds }))
 * ```
 */
export const withBloom = <K, E, R>(
  options: BloomOptions<K, E, R>,
): Strategy.Strategy<Exclude<R, Scope.Scope>, Option.Option<unknown>, K> => {
  const capacity = Options.integer("withBloom: capacity", options?.capacity, 1)
  const { keys, falsePositiveRate = 0.0001 } = options
  if (!(falsePositiveRate >= 1e-12 && falsePositiveRate < 1)) {
    Options.refuse("withBloom: falsePositiveRate", "at least 1e-12 and below 1", falsePositiveRate)
  }
  if (!Stream.isStream(keys)) Options.refuse("withBloom: keys", "a Stream", typeof keys)
  const refillEvery = Options.positiveDuration("withBloom: refillEvery", options.refillEvery ?? "1 hour")
  const mirror = Options.oneOf("withBloom: mirror", options.mirror ?? false, [true, false])
  const geometry = Bloom.geometry(capacity, falsePositiveRate)
  if (geometry.bits > Bloom.MAX_BITS) {
    Options.refuse("withBloom: capacity", "small enough for a filter of 128 MiB at this falsePositiveRate", capacity)
  }

  return Strategy.makeFor<Option.Option<unknown>, K>()<R | Scope.Scope>({
    name: "bloom",
    order: Strategy.Order.bloom,
    options: { capacity, falsePositiveRate, refillEvery, mirror },
    hooks: (cache) =>
      Effect.gen(function* () {
        const { absent, keySpelling, link, counters } = cache
        // As a Layer it also meets caches that have no way to say "absent".
        if (absent === undefined) return {}
        const filter: SpelledFilter = keySpelling === undefined ? cache.filter : spelledAs(keySpelling, cache.filter)
        const clock = yield* Clock.Clock
        const status = yield* makeStatus(cache.name)
        yield* Effect.forkScoped(maintain({ cache, filter, keys, capacity, geometry, refillEvery }, status))
        const copy = mirror ? yield* makeMirror(filter) : undefined

        // Trust that reaches further than any feed gives is from before the clock was set back.
        const trusted = () => {
          const leftMs = link.trustedUntil - clock.currentTimeMillisUnsafe()
          return leftMs === Infinity || (leftMs > 0 && leftMs <= MAX_FEED_LAG_MS)
        }
        const reject = Effect.sync(() => {
          counters.bloomRejections++
          return absent
        })
        const mayExist = (id: string) =>
          Effect.match(filter.test(id), {
            onFailure: () => true,
            onSuccess: (answer) => {
              if (answer === undefined) status.report(false)
              return answer !== false
            },
          })

        return {
          miss: (next) => (key, id, stale) =>
            stale === undefined
              ? Effect.flatMap(mayExist(id), (may) => (may ? next(key, id, stale) : reject))
              : next(key, id, stale),
          changed: (event) => {
            if (event._tag === "Cleared" || event._tag === "FilterFilled") {
              filter.doubt?.()
              status.report(event._tag === "FilterFilled")
            }
            copy?.changed(event)
          },
          read:
            copy &&
            ((next) => (key, id) => Effect.suspend(() => (trusted() && copy.rejects(id) ? reject : next(key, id)))),
        }
      }),
  })
}
