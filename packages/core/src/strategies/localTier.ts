import { Clock, type Duration, Effect, Exit } from "effect"
import * as BoundedMap from "../BoundedMap.ts"
import * as Options from "../Options.ts"
import * as Strategy from "../Strategy.ts"

/** Options of `withLocalTier`. */
export interface LocalTierOptions {
  /** The most values to keep. 10,000 by default. */
  readonly capacity?: number | undefined
  /** The longest that a value is kept, and never past its own ttl. 5 minutes by default. */
  readonly ttl?: Duration.Input | undefined
  /** Whether to go on serving while the store is out of reach (the default), when changes cannot be heard of. */
  readonly whenCutOff?: "serve" | "bypass" | undefined
}

type Entry = Strategy.Entry<Strategy.AnyValue>

/** Keeps decoded values in this process, and drops one when any process changes its key. */
export const withLocalTier = (options?: LocalTierOptions): Strategy.Strategy => {
  const capacity = Options.integer("withLocalTier: capacity", options?.capacity ?? 10_000, 1)
  const ttl = Options.positiveDuration("withLocalTier: ttl", options?.ttl ?? "5 minutes")
  const whenCutOff = Options.oneOf("withLocalTier: whenCutOff", options?.whenCutOff ?? "serve", ["serve", "bypass"])
  return Strategy.make({
    name: "localTier",
    order: Strategy.Order.localTier,
    options: { capacity, ttl, whenCutOff },
    hooks: ({ link, counters }) =>
      Effect.gen(function* () {
        const clock = yield* Clock.Clock
        const copies = yield* BoundedMap.make<Entry & BoundedMap.Item>(capacity)
        // A token for each key that is being read. A change takes it away, and only its bearer may fill the key.
        const reading = new Map<string, object>()
        let wasReachable = link.reachable

        // Checked at each read and not on a timer, so a process that wakes from a pause serves nothing old.
        const usable = (now: number) => (link.reachable ? now < link.trustedUntil : whenCutOff === "serve")

        const fill = (id: string, { value, freshUntil, expiresAt, loadMs, origin, copy }: Entry) => {
          const now = clock.currentTimeMillisUnsafe()
          // While the store answers, a value that it does not hold may be one that a write is about to replace.
          const keepable = origin === "store" || (origin === "outage" && !link.reachable)
          if (!keepable || !usable(now) || now >= freshUntil) return
          const until = Math.min(freshUntil, now + ttl)
          copies.set(id, { value, freshUntil, expiresAt, loadMs, origin: "local", copy, until, visited: false })
        }

        const readThrough = <E>(id: string, read: Effect.Effect<Entry, E>) =>
          Effect.suspend(() => {
            const token = reading.get(id) ?? {}
            reading.set(id, token)
            return Effect.onExit(read, (exit) => {
              if (reading.get(id) !== token) return Effect.void
              reading.delete(id)
              if (Exit.isSuccess(exit)) fill(id, exit.value)
              return Effect.void
            })
          })

        const dropAll = () => {
          copies.clear()
          reading.clear()
        }

        return {
          read: (next) => (key, id) =>
            Effect.withFiber((fiber) => {
              if (fiber.getRef(Strategy.CurrentLoad) !== undefined) return next(key, id)
              const now = clock.currentTimeMillisUnsafe()
              const copy = usable(now) ? copies.get(id, now) : undefined
              if (copy === undefined) return readThrough(id, next(key, id))
              counters.localHits++
              return Exit.succeed(copy)
            }),
          changed: (event) => {
            if (event._tag === "Changed") {
              copies.delete(event.key)
              reading.delete(event.key)
            } else if (event._tag === "Cleared") {
              dropAll()
            } else if (event._tag === "Link") {
              if (event.reachable && !wasReachable) dropAll()
              wasReachable = event.reachable
            }
          },
        }
      }),
  })
}
