import { type Cause, type Context, type Duration, Effect, FiberSet, Semaphore } from "effect"
import * as BoundedMap from "../BoundedMap.ts"
import * as Options from "../Options.ts"
import * as Strategy from "../Strategy.ts"
import * as Time from "../Time.ts"

/** Options of `withLogicalExpiry`. */
export interface LogicalExpiryOptions {
  /** How long past its ttl an entry may be served. It may be infinite. */
  readonly staleFor: Duration.Input
  /** The most reloads that run at once in this process. 10 by default. */
  readonly concurrency?: number | undefined
}

/** Reloads that may wait for their turn. A key past these stays stale, and its next reader asks again. */
const BACKLOG = 1_000
const FIRST_BACKOFF_MS = 1_000
const LAST_BACKOFF_MS = 60_000
const MAX_BACKOFFS = 10_000

interface Backoff extends BoundedMap.Item {
  readonly delayMs: number
  readonly retryAt: number
}

/** Serves an entry past its ttl while one process reloads it. A failed reload backs off and keeps the old value. */
export const withLogicalExpiry = (options: LogicalExpiryOptions): Strategy.Strategy => {
  const staleFor = Options.positiveDuration("withLogicalExpiry: staleFor", options?.staleFor)
  const concurrency = Options.integer("withLogicalExpiry: concurrency", options.concurrency ?? 10, 1)
  return Strategy.make({
    name: "logicalExpiry",
    order: Strategy.Order.logicalExpiry,
    options: { staleFor, concurrency },
    hooks: (cache) =>
      Effect.gen(function* () {
        const clock = yield* Time.steady
        const backoffs = yield* Time.withSteady(BoundedMap.make<Backoff>(MAX_BACKOFFS))
        const fork = yield* FiberSet.makeRuntime<never>()
        const turns = Semaphore.makeUnsafe(concurrency)
        const scheduled = new Set<string>()

        const backOff = (id: string, cause: Cause.Cause<unknown>) => {
          const now = clock.currentTimeMillisUnsafe()
          const last = backoffs.get(id, now)
          const delayMs = last === undefined ? FIRST_BACKOFF_MS : Math.min(2 * last.delayMs, LAST_BACKOFF_MS)
          backoffs.set(id, { delayMs, retryAt: now + delayMs, until: now + delayMs + LAST_BACKOFF_MS, visited: false })
          return Effect.logWarning(`Cache "${cache.name}": a reload failed, so the stale value is still served.`, cause)
        }

        const reloadSoon = (
          key: Strategy.AnyKey,
          id: string,
          stale: Strategy.Entry<Strategy.AnyValue>,
          caller: Context.Context<never>,
        ) => {
          if (scheduled.has(id) || scheduled.size >= concurrency + BACKLOG) return
          const now = clock.currentTimeMillisUnsafe()
          if (now < (backoffs.get(id, now)?.retryAt ?? 0)) return
          scheduled.add(id)
          fork(
            turns
              .withPermit(Effect.updateContext<void, unknown, never, never>(cache.reload(key, stale), () => caller))
              .pipe(
                Effect.matchCauseEffect({
                  onSuccess: () => Effect.sync(() => backoffs.delete(id)),
                  onFailure: (cause) => backOff(id, cause),
                }),
                Effect.ensuring(Effect.sync(() => scheduled.delete(id))),
              ),
          )
        }

        return {
          // Absence keeps its own short ttl, or every key that was ever asked for would stay in the store.
          lifetime: (next) => (value, key) => {
            const lifetime = next(value, key)
            return cache.isAbsent(value) ? lifetime : { ...lifetime, staleMs: staleFor }
          },
          miss: (next) => (key, id, stale) =>
            stale === undefined
              ? next(key, id, stale)
              : Effect.withFiber((fiber) => {
                  cache.counters.staleHits++
                  reloadSoon(key, id, stale, fiber.context)
                  return Effect.succeed(stale)
                }),
        }
      }),
  })
}
