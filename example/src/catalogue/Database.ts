import { PgClient } from "@effect/sql-pg"
import { PgliteClient } from "@effect/sql-pglite"
import { Effect, Layer, Option, type Redacted } from "effect"
import { SqlClient } from "effect/sql"
import { explain, type UserError } from "../cli.ts"

/** What `layer` connects to, in words that hold no password. */
export const describe = (url: Option.Option<Redacted.Redacted>): string =>
  Option.isSome(url) ? "Postgres at DATABASE_URL" : "embedded Postgres (PGlite), in memory"

/** Postgres at `url`, or else a PGlite that lasts as long as the Layer. It fails unless the database answers. */
export const layer = (url: Option.Option<Redacted.Redacted>): Layer.Layer<SqlClient.SqlClient, UserError> => {
  const client: Layer.Layer<SqlClient.SqlClient, Error> = Option.isSome(url)
    ? PgClient.layer({ url: url.value, connectTimeout: "5 seconds" })
    : PgliteClient.layer()
  const ping = Layer.effectDiscard(SqlClient.SqlClient.use((sql) => sql`SELECT 1`))
  return Layer.catch(Layer.provideMerge(ping, client), (error) =>
    Layer.unwrap(Effect.fail(explain(`Cannot use ${describe(url)}`)(error))),
  )
}
