import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import { CacheError } from "../CacheError.ts"
import * as Options from "../Options.ts"
import * as Strategy from "../Strategy.ts"

/** Options of `withBulkhead`. */
export interface BulkheadOptions {
  /** The most lookups that run at once in this process. */
  readonly concurrency: number
  /** The most that wait for their turn. 1,000 by default. */
  readonly queue?: number | undefined
}

/**
 * Bounds the lookups that run in this process. Past the queue, a load fails with `Overloaded`.
 *
 * @example
 * ```ts
 * import { type Pipeline, withBulkhead } from "@seawall/core"
 *
 * declare const prices: Pipeline.Pipeline<string, number>
 *
 * // At most 8 lookups run at once, and 200 more may wait.
 * export const bounded = prices.pipe(withBulkhead({ concurrency: 8, queue: 200 }))
 * ```
 */
export const withBulkhead = (options: BulkheadOptions): Strategy.Strategy => {
  const concurrency = Options.integer("withBulkhead: concurrency", options?.concurrency, 1)
  const queue = Options.integer("withBulkhead: queue", options.queue ?? 1_000, 0)
  return Strategy.make({
    name: "bulkhead",
    order: Strategy.Order.bulkhead,
    options: { concurrency, queue },
    hooks: ({ name }) =>
      Effect.sync(() => {
        const seats = Semaphore.makeUnsafe(concurrency)
        let seatedOrQueued = 0

        const seated = <A, E>(lookup: Effect.Effect<A, E>) => {
          let seat: Scope.Closeable | undefined
          // Counts the waits for other loads, and the lookup's end, after which it never sits again.
          let reasonsToStand = 0

          const sit = Effect.suspend(() => {
            if (reasonsToStand > 0 || seat !== undefined) return Effect.void
            seatedOrQueued++
            seat = Scope.makeUnsafe()
            return Scope.provide(seats.takeScoped(1), seat)
          })
          const stand = Effect.suspend(() => {
            reasonsToStand++
            const left = seat
            if (left === undefined) return Effect.void
            seatedOrQueued--
            seat = undefined
            return Scope.close(left, Exit.void)
          })

          // A lookup that kept its seat while it waited for another key could be keeping that key's load out.
          const whileWaiting: Strategy.Around = (wait) =>
            Effect.acquireUseRelease(
              stand,
              () => wait,
              () => Effect.sync(() => reasonsToStand--),
            ).pipe(Effect.exit, Effect.tap(sit), Effect.flatten)

          return Effect.andThen(sit, Effect.provideService(lookup, Strategy.WhileWaiting, whileWaiting)).pipe(
            Effect.ensuring(stand),
          )
        }

        const detail = `${concurrency} lookups are running and ${queue} are queued, which fills the bulkhead. Try again later, or raise concurrency or queue.`
        return {
          call: (call) =>
            Effect.flatMap(Strategy.CurrentLoad, (load) => {
              // It has its connection already, and those who are seated may be waiting for that one.
              if (load?.inTransaction) return call
              if (seatedOrQueued < concurrency + queue) return seated(call)
              return Effect.fail(new CacheError({ cache: name, reason: { _tag: "Overloaded", detail } }))
            }),
        }
      }),
  })
}
