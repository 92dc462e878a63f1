/**
 * All that Seawall takes from Effect which Effect marks as unstable or does not export: re-exports, and probes of what
 * `effect/sql` keeps in a context. When a new minor of Effect breaks something, it is here.
 *
 * @module
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Metric from "effect/Metric"
import * as References from "effect/References"
import type * as SchemaAST from "effect/SchemaAST"
import * as Tracer from "effect/Tracer"
import * as SchemaJITCompiler from "effect/schema/SchemaJITCompiler"
import { activeTransactionConnection, makeWithTransaction } from "effect/sql/SqlClient"
import { CurrentTransformer } from "effect/sql/Statement"

export * as CircuitBreaker from "effect/persistence/CircuitBreaker"
export type { Connection as SqlConnection } from "effect/sql/SqlConnection"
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

/** Takes a metric's series out of the registry. */
export const removeSeries = <Input, State>(
  metric: Metric.Metric<Input, State>,
  context: Context.Context<never>,
): void => Metric.removeUnsafe(metric, context)

/** What `effect/sql` puts in the context for an open transaction. */
export type SqlTransaction = readonly [connection: unknown, depth: number]

// `effect/sql` keeps the key of the innermost transaction's service here, for every driver, and does not export it.
const CurrentTransactionService = Context.Reference<Context.Key<never, SqlTransaction> | undefined>(
  "effect/sql/CurrentTransactionService",
  { defaultValue: () => undefined },
)

/**
 * The `sql.withTransaction` that a context is inside. An `afterCommit` callback is inside none. Nor is a lookup whose
 * strategy has put something else there, to keep a `SqlResolver` from batching it with others.
 */
export const sqlTransactionIn = (context: Context.Context<never>): SqlTransaction | undefined => {
  const service = Context.get(context, CurrentTransactionService)
  const transaction = service && Context.getOrUndefined(context, service)
  return Array.isArray(transaction) ? (transaction as unknown as SqlTransaction) : undefined
}

/** Whether a transaction's body is still running. */
export const isActive = (transaction: SqlTransaction): boolean =>
  Exit.isSuccess(Effect.runSyncExit(activeTransactionConnection(transaction)))

/** What stands for the client whose transaction a context is inside. */
export const sqlClientKeyIn = (context: Context.Context<never>): object | undefined =>
  Context.get(context, CurrentTransactionService)

/** The start of the key of the semaphore that each savepoint of a transaction takes. */
export const SAVEPOINTS = "effect/sql/SqlClient/TransactionSemaphore"

/** The start of the keys that mark a fiber as having a transaction's connection to itself. They go where the transaction does. */
export const GUEST = "@seawall/core/Guest/"

/** The keys under which a context holds its transactions. Those of several clients may be open at once. */
export const transactionKeysIn = (context: Context.Context<never>): Array<string> => {
  const innermost = Context.get(context, CurrentTransactionService)
  if (innermost === undefined) return []
  const others = [...context.mapUnsafe.keys()].filter(
    (key) => key.startsWith("effect/sql/SqlClient/Transaction") || key.startsWith(GUEST),
  )
  return [CurrentTransactionService.key, innermost.key, ...others]
}

/** The same services, which call `report` before a statement or a transaction asks for its connection. */
export const reportingSql = (context: Context.Context<never>, report: () => void): Context.Context<never> => {
  const transformer = Context.get(context, CurrentTransformer)
  const tracer = Context.get(context, Tracer.Tracer)
  // Only its span shows that a transaction is about to begin, so without spans one must be assumed.
  if (!Context.get(context, References.TracerEnabled)) report()
  return context.pipe(
    Context.add(CurrentTransformer, (statement, ...rest) => {
      report()
      return transformer?.(statement, ...rest) ?? Effect.succeed(statement)
    }),
    Context.add(Tracer.Tracer, {
      span: (options) => {
        if (options.name === "sql.transaction") report()
        return tracer.span(options)
      },
      context: tracer.context?.bind(tracer),
    }),
  )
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
    const hasSavepoints = transactionKeysIn(context).some((key) => key.startsWith(SAVEPOINTS))
    return transaction !== undefined && isActive(transaction) && hasSavepoints ? transaction : undefined
  })
  let reported = false
  const seen = Effect.runSyncExitWith(reportingSql(Context.empty(), () => (reported = true)))(withTransaction(look))
  return reported && Exit.isSuccess(seen) && seen.value !== undefined && !isActive(seen.value)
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
