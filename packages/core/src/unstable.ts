/**
 * All that Seawall takes from Effect which Effect marks as unstable or does not export. When a new minor of Effect
 * breaks something, it is here.
 *
 * @module
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Latch from "effect/Latch"
import * as Metric from "effect/Metric"
import * as References from "effect/References"
import type * as SchemaAST from "effect/SchemaAST"
import type * as Semaphore from "effect/Semaphore"
import * as Stream from "effect/Stream"
import * as Tracer from "effect/Tracer"
import * as SchemaJITCompiler from "effect/schema/SchemaJITCompiler"
import { activeTransactionConnection, makeWithTransaction } from "effect/sql/SqlClient"
import { CurrentTransformer } from "effect/sql/Statement"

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

/** The `sql.withTransaction` that a context is inside. An `afterCommit` callback is inside none. */
export const sqlTransactionIn = (context: Context.Context<never>): SqlTransaction | undefined => {
  const service = Context.get(context, CurrentTransactionService)
  return service && Context.getOrUndefined(context, service)
}

/** Whether a transaction's body is still running. */
export const isActive = (transaction: SqlTransaction): boolean =>
  Exit.isSuccess(Effect.runSyncExit(activeTransactionConnection(transaction)))

/** The start of the key of the semaphore that each savepoint of a transaction takes. */
const SAVEPOINTS = "effect/sql/SqlClient/TransactionSemaphore"
const STATEMENT_METHODS = [
  "execute",
  "executeRaw",
  "executeStream",
  "executeValues",
  "executeValuesUnprepared",
  "executeUnprepared",
  "executeBatch",
]

/** The start of the keys that mark a fiber as inside `aloneOn`. Each has its own, as a savepoint resets those it began with. */
const INSIDER = "@seawall/core/AloneOnConnection/"

/** The keys under which a context holds its transactions. Those of several clients may be open at once. */
const transactionKeysIn = (context: Context.Context<never>): Array<string> => {
  const innermost = Context.get(context, CurrentTransactionService)
  if (innermost === undefined) return []
  const others = [...context.mapUnsafe.keys()].filter(
    (key) => key.startsWith("effect/sql/SqlClient/Transaction") || key.startsWith(INSIDER),
  )
  return [CurrentTransactionService.key, innermost.key, ...others]
}

/** The same services, outside every SQL transaction. */
export const withoutSqlTransactions = <R>(context: Context.Context<R>): Context.Context<R> => {
  const keys = transactionKeysIn(context)
  if (keys.length === 0) return context
  return Context.makeUnsafe(new Map([...context.mapUnsafe].filter(([key]) => !keys.includes(key))))
}

/**
 * Runs `effect` while every other statement on the connection waits. `effect/sql` has no such lock, and each statement
 * and savepoint goes through one of the connection's `execute` methods, so those are covered meanwhile.
 */
const aloneOn = <A, E, R>(connection: Record<string, unknown>, effect: Effect.Effect<A, E, R>) =>
  Effect.suspend(() => {
    const Insider = Context.Service<true>(INSIDER + crypto.randomUUID())
    const lock = Latch.makeUnsafe()
    const cover = (name: string) => {
      const method = (connection[name] as (...args: Array<unknown>) => unknown).bind(connection)
      const uncovered = Object.getOwnPropertyDescriptor(connection, name)
      connection[name] = (...args: Array<unknown>) => {
        const inTurn = Effect.withFiber((fiber) =>
          Context.getOrUndefined(fiber.context, Insider)
            ? Effect.sync(() => method(...args))
            : Effect.map(lock.await, () => (connection[name] as typeof method)(...args)),
        )
        return name === "executeStream"
          ? Stream.unwrap(inTurn as Effect.Effect<Stream.Stream<unknown>>)
          : Effect.flatten(inTurn as Effect.Effect<Effect.Effect<unknown>>)
      }
      return () => (uncovered ? Object.defineProperty(connection, name, uncovered) : delete connection[name])
    }
    return Effect.acquireUseRelease(
      Effect.sync(() => STATEMENT_METHODS.filter((name) => connection[name] !== undefined).map(cover)),
      () => Effect.provideService(effect, Insider, true),
      (uncover) =>
        Effect.andThen(
          Effect.sync(() => uncover.forEach((undo) => undo())),
          lock.open,
        ),
    )
  })

/**
 * The services of `context`, as a guest in the SQL transactions that `source` is in. A transaction that the guest opens
 * is then a savepoint. It has the connection to itself, or its settings and its rollback would reach the host's statements.
 */
export const asGuestIn = <R>(source: Context.Context<never>, context: Context.Context<R>): Context.Context<R> => {
  const connection = sqlTransactionIn(source)![0] as Record<string, unknown>
  const exclusive = (savepoints: Semaphore.Semaphore): Pick<Semaphore.Semaphore, "withPermit"> => ({
    withPermit: (effect) => savepoints.withPermit(aloneOn(connection, effect)),
  })
  const keys = transactionKeysIn(source)
  const lent = [...source.mapUnsafe]
    .filter(([key]) => keys.includes(key))
    .map(([key, value]) => [key, key.startsWith(SAVEPOINTS) ? exclusive(value as Semaphore.Semaphore) : value] as const)
  return Context.makeUnsafe(new Map([...context.mapUnsafe, ...lent]))
}

/** The same services, which call `report` before a statement or a transaction asks for its connection. */
export const watchingSql = (context: Context.Context<never>, report: () => void): Context.Context<never> => {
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
  const seen = Effect.runSyncExitWith(watchingSql(Context.empty(), () => (reported = true)))(withTransaction(look))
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
