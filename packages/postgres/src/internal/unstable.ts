/**
 * All that this package takes from `effect/sql`, which Effect may change in a minor release.
 *
 * @module
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { SqlClient } from "effect/sql/SqlClient"
import { isSqlError, type SqlError } from "effect/sql/SqlError"
import { PostgresSetupError } from "../PostgresSetupError.ts"

export { isSqlError, type SqlClient, type SqlError }

/** The SQLSTATE with which our own statements refuse a set-up. */
export const REFUSED = "SW001"

/** Runs a statement of one column, and gives its values. */
export type Query = (text: string, ...parameters: ReadonlyArray<string>) => Effect.Effect<Array<string>, SqlError>

export interface Database {
  readonly query: Query
  /** The same services, outside this client's transaction. */
  readonly outsideTransaction: <R>(context: Context.Context<R>) => Context.Context<R>
}

/**
 * Only text goes in and out, so no driver's codecs or renaming apply. Nothing is prepared: a pooler may not keep it,
 * and a plan that was made for an empty outbox would be wrong for a full one.
 */
export const database: Effect.Effect<Database, never, SqlClient> = SqlClient.useSync((sql) => ({
  query: (text, ...parameters) =>
    Effect.map(sql.unsafe(text, parameters).valuesUnprepared, (rows) => rows.map(([value]) => value as string)),
  outsideTransaction: <R>(context: Context.Context<R>) =>
    Context.omit(sql.transactionService)(context) as Context.Context<R>,
}))

/** What the server or the socket said. A `SqlError`'s own message names only the operation. */
export const explain = ({ message, reason }: SqlError): string =>
  Predicate.hasProperty(reason.cause, "message") ? `${message}: ${reason.cause.message}` : message

/** Runs a statement that installs or uninstalls. */
export const runSetup = (statement: string): Effect.Effect<void, PostgresSetupError | SqlError, SqlClient> =>
  SqlClient.use((sql) =>
    Effect.flatMap(Effect.serviceOption(sql.transactionService), (transaction) => {
      const run = sql.unsafe(statement).unprepared
      if (transaction._tag === "Some") return run
      // Whoever has waited for another installer must then see what that one made.
      const readCommitted = sql.unsafe("SET TRANSACTION ISOLATION LEVEL READ COMMITTED").unprepared
      return sql.withTransaction(Effect.andThen(readCommitted, run))
    }),
  ).pipe(
    Effect.asVoid,
    Effect.mapError((error) => {
      const cause = error.reason.cause as { readonly code?: unknown; readonly message: string } | undefined
      return cause?.code === REFUSED ? new PostgresSetupError({ message: cause.message }) : error
    }),
  )
