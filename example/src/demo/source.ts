import { Effect, Latch, Schedule } from "effect"
import { Catalogue } from "../catalogue/Catalogue.ts"
import { explain } from "../cli.ts"
import type { Source } from "./protocol.ts"

/** The database that the nodes query. It counts what reaches it, so neither side reports on itself. */
export interface CountedSource extends Source {
  /** The SELECTs that have run so far. */
  readonly queries: () => number
  /** Waits until that many have run. */
  readonly untilQueries: (count: number) => Effect.Effect<void>
  /** While `effect` runs, lookups read their row but their answers are held back, as a slow query's would be. */
  readonly slowDuring: <A, E>(effect: Effect.Effect<A, E>) => Effect.Effect<A, E>
}

const failed = Effect.mapError(explain("The database failed"))

/** Counts the queries to the `Catalogue`. */
export const make: Effect.Effect<CountedSource, never, Catalogue> = Catalogue.useSync((catalogue) => {
  const answering = Latch.makeUnsafe(true)
  let queries = 0
  const count = Effect.sync(() => queries++)
  return {
    find: (id) => catalogue.find(id).pipe(Effect.tap(count), Effect.tap(answering.await), failed),
    allIds: () => catalogue.idsAfter(0, Number.MAX_SAFE_INTEGER).pipe(Effect.tap(count), failed),
    setPrice: ({ id, priceCents }) =>
      catalogue.update(id, { name: `Product ${id}`, priceCents }).pipe(Effect.asVoid, failed),
    queries: () => queries,
    untilQueries: (target) =>
      Effect.asVoid(Effect.repeat(Effect.void, { until: () => queries >= target, schedule: Schedule.spaced(5) })),
    slowDuring: (effect) => Effect.andThen(answering.close, effect).pipe(Effect.ensuring(answering.open)),
  }
})
