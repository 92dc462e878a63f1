import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Random from "effect/Random"
import * as BoundedMap from "../BoundedMap.ts"
import * as Options from "../Options.ts"
import * as Strategy from "../Strategy.ts"

/** Options of `withEarlyRefresh`. */
export interface EarlyRefreshOptions {
  /** How early to reload, in multiples of the last load's time. 1 by default. */
  readonly beta?: number | undefined
}

/** A quick load still needs its round trips to the store, which an entry's load time leaves out. */
const OVERHEAD_MS = 5
const MAX_KEYS = 10_000

/** The chance of a reload that is earlier than this many load times is one in a hundred million. */
const FURTHEST = 20

/** When this process last set off a key's load. */
interface Asked extends BoundedMap.Item {
  readonly at: number
  /** That of the entry which it was to replace. */
  readonly freshUntil: number
}

/**
 * Reloads a key in the background shortly before it expires, so that its readers never wait. The chance grows as the end
 * nears, as in "Optimal Probabilistic Cache Stampede Prevention" (Vattani et al., VLDB 2015). It serves nothing stale.
 *
 * @example
 * ```ts
 * import { type Pipeline, withEarlyRefresh } from "@seawall/core"
 *
 * declare const prices: Pipeline.Pipeline<string, number>
 *
 * // A `beta` above 1 reloads sooner.
 * export const keptWarm = prices.pipe(withEarlyRefresh({ beta: 2 }))
 * ```
 */
export const withEarlyRefresh = (options?: EarlyRefreshOptions): Strategy.Strategy => {
  const { beta = 1 } = options ?? {}
  if (!(Number.isFinite(beta) && beta > 0)) Options.refuse("withEarlyRefresh: beta", "a number above 0", beta)
  return Strategy.make({
    name: "earlyRefresh",
    order: Strategy.Order.earlyRefresh,
    options: { beta },
    hooks: ({ reloader }) =>
      Effect.gen(function* () {
        const clock = yield* Clock.Clock
        const random = yield* Random.Random
        const asked = yield* BoundedMap.make<Asked>(MAX_KEYS)

        const isDue = (id: string, { freshUntil, loadMs, origin }: Strategy.Entry<unknown>, now: number) => {
          if (origin === "once" || origin === "outage" || freshUntil <= now) return false
          // The first term makes it certain while there is just time left for the load.
          const reachMs = beta * (loadMs + OVERHEAD_MS) * (1 - Math.log(1 - random.nextDoubleUnsafe()))
          if (freshUntil - now > reachMs) return false
          // A load that takes a good part of the ttl would run back to back, so an entry first lives half its life.
          const last = asked.get(id, now)
          return last === undefined || last.freshUntil === freshUntil || now - last.at - loadMs >= freshUntil - now
        }

        const note = (id: string, at: number, replaced: number, { freshUntil, loadMs }: Strategy.Entry<unknown>) =>
          asked.set(id, { at, freshUntil: replaced, until: freshUntil + FURTHEST * beta * loadMs, visited: false })

        return {
          miss: (next) => (key, id, stale) =>
            Effect.map(next(key, id, stale), (entry) => {
              const { freshUntil, loadMs } = entry
              const now = clock.currentTimeMillisUnsafe()
              if (freshUntil > now && freshUntil - now < 2 * FURTHEST * beta * loadMs) note(id, now - loadMs, 0, entry)
              return entry
            }),
          read: (next) => (key, id) =>
            Effect.flatMap(next(key, id), (entry) => {
              const now = clock.currentTimeMillisUnsafe()
              if (!isDue(id, entry, now)) return Effect.succeed(entry)
              if (asked.get(id, now)?.freshUntil !== entry.freshUntil) note(id, now, entry.freshUntil, entry)
              return Effect.as(reloader.reload(key, id, entry), entry)
            }),
        }
      }),
  })
}
