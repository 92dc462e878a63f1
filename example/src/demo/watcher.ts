import { type CacheStore, CacheWriter } from "@seawall/core"
import { Postgres } from "@seawall/postgres"
import { Effect, Schedule, Schema, type Scope } from "effect"
import type { SqlClient } from "effect/sql"
import { Table } from "../catalogue/Table.ts"
import { explain, type UserError } from "../cli.ts"

/** Passes the table's changes on to one of Seawall's caches. */
export interface Watcher {
  /** Waits until it has passed on a change of each of these products. */
  readonly untilSeen: (ids: ReadonlyArray<number>) => Effect.Effect<void>
}

/** Watches from the demo's own process, which has no cache. The triggers and the outbox go when the scope closes. */
export const start = Effect.fnUntraced(
  function* (cache: string): Effect.fn.Return<Watcher, Error, Table | SqlClient.SqlClient | CacheStore | Scope.Scope> {
    const { name: table } = yield* Table
    const changes = Postgres.changes({ name: "demo", table, columns: Schema.Struct({ id: Schema.Int }) })
    yield* Effect.acquireRelease(Postgres.install(changes), () =>
      Effect.catch(Postgres.uninstall(changes), () => Effect.logWarning(`Could not drop the outbox of ${table}.`)),
    )
    const writer = yield* CacheWriter.make({ name: cache, key: Schema.Int })
    const seen = new Set<number>()
    yield* Postgres.watch(changes, {
      onRows: Effect.fnUntraced(function* (rows) {
        yield* writer.invalidateMany(rows.map(({ id }) => id))
        for (const { id } of rows) seen.add(id)
      }),
      onAll: writer.invalidateAll,
    })
    return {
      untilSeen: (ids) =>
        Effect.repeat(Effect.void, { until: () => ids.every((id) => seen.has(id)), schedule: Schedule.spaced(2) }),
    }
  },
  Effect.mapError((error): UserError => explain("Cannot watch the table")(error)),
)
