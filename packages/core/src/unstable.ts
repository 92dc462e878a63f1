/**
 * All that Seawall takes from Effect which Effect marks as unstable or does not export. When a new minor of Effect
 * breaks something, it is here.
 *
 * @module
 */
import { Context, Effect, Exit, Metric, type SchemaAST } from "effect"
import * as SchemaJITCompiler from "effect/schema/SchemaJITCompiler"
import { activeTransactionConnection, makeWithTransaction } from "effect/sql/SqlClient"

export * as CircuitBreaker from "effect/persistence/CircuitBreaker"
export { KeyValueStore, type KeyValueStoreError } from "effect/persistence/KeyValueStore"

/** Makes a Schema's parsers compiled ones. */
export const compileSchema = (ast: SchemaAST.AST): void => void SchemaJITCompiler.enable(ast)

/** Makes a counter take its count from `read` whenever it is exported. */
export const readCounterFrom = (
  counter: Metric.Counter<number>,
  context: Context.Context<never>,
  read: () => number,
): void => {
  const get = () => ({ count: read(), incremental: true })
  Metric.registerUnsafe(counter, context, { get, update: () => {}, modify: () => {} })
}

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

/** Runs a transaction on no database, and tells whether the functions above saw it begin and end. */
const seesTransactions = (): boolean => {
  const nothing = () => Effect.void
  const withTransaction = makeWithTransaction({
    transactionService: Context.Service<SqlTransaction>("@seawall/core/ProbedTransaction"),
    spanAttributes: [],
    acquireConnection: nothing,
    begin: nothing,
    savepoint: nothing,
    commit: nothing,
    rollback: nothing,
    rollbackSavepoint: nothing,
  })
  const look = Effect.map(Effect.context<never>(), (context) => {
    const transaction = sqlTransactionIn(context)
    return transaction !== undefined && isActive(transaction) ? transaction : undefined
  })
  const seen = Effect.runSyncExit(withTransaction(look))
  return Exit.isSuccess(seen) && seen.value !== undefined && !isActive(seen.value)
}

let probed = false

/** Dies if this version of Effect hides its SQL transactions, since a write inside one would then pass unnoticed. */
export const probeSqlTransactions: Effect.Effect<void> = Effect.suspend(() => {
  probed ||= seesTransactions()
  if (probed) return Effect.void
  return Effect.die(
    new Error(
      "Seawall cannot see the SQL transactions of this version of Effect, so it could not keep a write from invalidating before its COMMIT. Update Seawall, or go back to an earlier Effect 4.",
    ),
  )
})
