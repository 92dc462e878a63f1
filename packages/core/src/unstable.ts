import { Context, Effect, Exit } from "effect"
import { activeTransactionConnection } from "effect/sql/SqlClient"

/** What `effect/sql` puts in the context for an open transaction. */
export type SqlTransaction = readonly [connection: unknown, depth: number]

// `effect/sql` keeps the key of the innermost transaction's service here, for every driver, and does not export it.
const CurrentTransactionService = Context.Reference<Context.Key<never, SqlTransaction> | undefined>(
  "effect/sql/CurrentTransactionService",
  { defaultValue: () => undefined },
)

/** The `sql.withTransaction` that a context is inside. An `afterCommit` callback is inside none. */
export const sqlTransactionIn = (context: Context.Context<never>): SqlTransaction | undefined => {
  const service = Context.get(context, CurrentTransactionService)
  return service && Context.getOrUndefined(context, service)
}

/** Whether a transaction's body is still running. */
export const isActive = (transaction: SqlTransaction): boolean =>
  Exit.isSuccess(Effect.runSyncExit(activeTransactionConnection(transaction)))

/** The same services, outside the SQL transaction. */
export const withoutSqlTransaction = <R>(context: Context.Context<R>): Context.Context<R> => {
  const service = Context.get(context, CurrentTransactionService)
  return service === undefined ? context : Context.omit(service)(context)
}
