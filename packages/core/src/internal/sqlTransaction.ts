import { Context } from "effect"

// `effect/sql` keeps the key of the innermost transaction's service here, for every driver. Naming it by its text
// spares programs without SQL from loading that module.
const CurrentTransactionService = Context.Reference<Context.Key<never, unknown> | undefined>(
  "effect/sql/CurrentTransactionService",
  { defaultValue: () => undefined },
)

/** Whether the context is inside `sql.withTransaction`. An `afterCommit` callback is not. */
export const inSqlTransaction = (context: Context.Context<never>): boolean => {
  const service = Context.get(context, CurrentTransactionService)
  return service !== undefined && context.mapUnsafe.has(service.key)
}

/** The same services, outside the SQL transaction. */
export const withoutSqlTransaction = <R>(context: Context.Context<R>): Context.Context<R> => {
  const service = Context.get(context, CurrentTransactionService)
  return service === undefined ? context : Context.omit(service)(context)
}
