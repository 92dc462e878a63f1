import { PgClient } from "@effect/sql-pg"
import { Pipeline } from "@seawall/core"
import { startPostgres } from "@seawall/servers"
import { Context, Effect, Layer, Redacted, Schema, Scope } from "effect"
import { SqlClient } from "effect/sql"
import { fileScope } from "./stores.ts"

const postgres = Effect.runSync(Effect.cached(Scope.provide(startPostgres, fileScope)))

/** A pool on the file's Postgres. */
export const poolOf = (maxConnections: number) =>
  Effect.flatMap(postgres, ({ url }) => Layer.build(PgClient.layer({ url: Redacted.make(url), maxConnections }))).pipe(
    Effect.map(Context.get(SqlClient.SqlClient)),
  )

export const numbers = <E>(name: string, lookup: (id: number) => Effect.Effect<number, E>) =>
  Pipeline.make({ name, key: Schema.Int, value: Schema.Int, ttl: "1 hour", lookup })
