import { Array, Effect, Latch, Schedule } from "effect"
import { SqlClient } from "effect/sql"
import { Catalogue } from "../catalogue/Catalogue.ts"
import { Table } from "../catalogue/Table.ts"
import { explain, type UserError } from "../cli.ts"
import { PAGE_SIZE, type Price, type Source } from "./protocol.ts"

/** The demo's catalogue has one tenant. */
export const TENANT = "demo"

/** The database that the nodes query. It counts what reaches it, so neither side reports on itself. */
export interface CountedSource extends Source {
  /** The nodes' SELECTs that have run so far. */
  readonly queries: () => number
  /** Waits until that many have run. */
  readonly untilQueries: (count: number) => Effect.Effect<void>
  /** While `effect` runs, lookups read their rows but their answers are held back, as a slow query's would be. */
  readonly slowDuring: <A, E>(effect: Effect.Effect<A, E>) => Effect.Effect<A, E>
  /** A price that no product has had. */
  readonly newPrice: () => number
  /** Gives all these products one price, in one UPDATE. */
  readonly setPrices: (ids: ReadonlyArray<number>, priceCents: number) => Effect.Effect<void, UserError>
}

const failed = Effect.mapError(explain("The database failed"))

/** Counts the queries to the `Catalogue`'s table. */
export const make: Effect.Effect<CountedSource, never, Catalogue | Table | SqlClient.SqlClient> = Effect.gen(
  function* () {
    const catalogue = yield* Catalogue
    const sql = yield* SqlClient.SqlClient
    const table = sql((yield* Table).name)
    const answering = Latch.makeUnsafe(true)
    let queries = 0
    // Above every price that the catalogue starts with.
    let price = 100_000
    const count = Effect.sync(() => queries++)
    const lookup = <A, E>(query: Effect.Effect<A, E>) =>
      query.pipe(Effect.tap(count), Effect.tap(answering.await), failed)
    const setPrices: CountedSource["setPrices"] = (ids, priceCents) =>
      failed(Effect.asVoid(sql`UPDATE ${table} SET price_cents = ${priceCents} WHERE ${sql.in("id", ids)}`))
    return {
      find: (id) => lookup(Effect.map(catalogue.findMany([id]), Array.head)),
      page: (page) =>
        lookup(sql<Price>`
        SELECT id, price_cents AS "priceCents" FROM ${table} ORDER BY id LIMIT ${PAGE_SIZE} OFFSET ${page * PAGE_SIZE}`),
      allIds: () =>
        catalogue
          .ids({ tenant: TENANT, search: "", after: 0, limit: Number.MAX_SAFE_INTEGER })
          .pipe(Effect.tap(count), failed),
      setPrice: ({ id, priceCents }) => setPrices([id], priceCents),
      setPrices,
      newPrice: () => price++,
      queries: () => queries,
      untilQueries: (target) =>
        Effect.asVoid(Effect.repeat(Effect.void, { until: () => queries >= target, schedule: Schedule.spaced(5) })),
      slowDuring: (effect) => Effect.andThen(answering.close, effect).pipe(Effect.ensuring(answering.open)),
    }
  },
)
