/**
 * All that this package takes from `effect/sql`, which Effect may change in a minor release.
 *
 * @module
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { absurd } from "effect/Function"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Reactivity from "effect/reactivity/Reactivity"
import { BeginTransaction, make, makeWithTransaction, SqlClient } from "effect/sql/SqlClient"
import type { Acquirer, Connection } from "effect/sql/SqlConnection"
import { ConnectionError, isSqlError, SqlError, UnknownError } from "effect/sql/SqlError"
import { defaultEscape, makeCompiler } from "effect/sql/Statement"

export { CurrentTransformer, FragmentTypeId, type Statement, type Transformer } from "effect/sql/Statement"
export { type Connection as SqlConnection, isSqlError, SqlClient, type SqlError }

/** For each client of `Postgres.layer`, the one that it wraps. */
export const wrapped: WeakMap<SqlClient, SqlClient> = new WeakMap()

/** The client beneath any wrappers. What is sent through it is not settled, as the feed's own writes must not be. */
export const beneath = (sql: SqlClient): SqlClient => (wrapped.has(sql) ? beneath(wrapped.get(sql)!) : sql)

/** Runs a statement of one column, and gives its values. */
export type Query = (text: string, ...parameters: ReadonlyArray<string>) => Effect.Effect<Array<string>, SqlError>

export interface Database {
  /** The same for all who use one pool. */
  readonly client: object
  readonly query: Query
  /**
   * Runs `body` in a transaction, whatever the role's default isolation is. Under SERIALIZABLE even reading the outbox
   * could abort a writer.
   */
  readonly readCommitted: <A, E>(body: Effect.Effect<A, E>) => Effect.Effect<A, E | SqlError>
  readonly inTransaction: Effect.Effect<boolean>
  /** The same services, outside this client's transaction. */
  readonly outsideTransaction: <R>(context: Context.Context<R>) => Context.Context<R>
}

/**
 * Only text goes in and out, so no driver's codecs or renaming apply. Nothing is prepared: a pooler may not keep it,
 * and a plan that was made for an empty outbox would be wrong for a full one.
 */
export const database: Effect.Effect<Database, never, SqlClient> = Effect.map(SqlClient.useSync(beneath), (sql) => ({
  client: sql,
  query: (text, ...parameters) =>
    Effect.map(sql.unsafe(text, parameters).valuesUnprepared, (rows) => rows.map(([value]) => value as string)),
  readCommitted: (body) =>
    Effect.provideService(sql.withTransaction(body), BeginTransaction, "BEGIN ISOLATION LEVEL READ COMMITTED"),
  inTransaction: Effect.map(Effect.serviceOption(sql.transactionService), Option.isSome),
  outsideTransaction: <R>(context: Context.Context<R>) =>
    Context.omit(sql.transactionService)(context) as Context.Context<R>,
}))

const Lookup = Context.Service<readonly [unknown, number]>("@seawall/postgres/Lookup")

/** What a transaction leaves in a context to say that `Lookup` is the innermost. */
const innermost: Effect.Effect<Context.Context<never>> = Effect.runSync(
  Effect.cached(
    makeWithTransaction({
      transactionService: Lookup,
      spanAttributes: [],
      acquireConnection: () => Effect.void,
      begin: () => Effect.void,
      savepoint: () => Effect.void,
      commit: () => Effect.void,
      rollback: () => Effect.void,
      rollbackSavepoint: () => Effect.void,
    })(Effect.context<never>()).pipe(
      Effect.map(({ mapUnsafe }) =>
        Context.makeUnsafe<never>(new Map([...mapUnsafe].filter(([, value]) => value === Lookup))),
      ),
      Effect.setContext(Context.empty()),
      Effect.orDie,
    ),
  ),
)

/**
 * A `SqlResolver` runs a batch in its first requester's context, so the others would not see its statement. It parts requests
 * by their innermost transaction, of any client. So each lookup gets a stand-in for one, which belongs to no client.
 */
export const inOwnBatches = <A, E>(lookup: Effect.Effect<A, E>): Effect.Effect<A, E> =>
  Effect.flatMap(innermost, (context) => Effect.provideContext(lookup, Context.add(context, Lookup, {} as never)))

export const connectionError = (message: string): SqlError =>
  new SqlError({ reason: new ConnectionError({ message, cause: undefined }) })

export const driverError = (cause: unknown): SqlError =>
  new SqlError({ reason: new UnknownError({ message: "a statement failed", cause }) })

/** A client for `sql.unsafe` and `sql.withTransaction`, which are all that the feed uses. */
export const clientOver = (acquirer: Acquirer): Effect.Effect<SqlClient> => {
  const compiler = makeCompiler({
    dialect: "pg",
    placeholder: (index) => `$${index}`,
    onIdentifier: defaultEscape('"'),
    onRecordUpdate: absurd as never,
    onCustom: absurd as never,
  })
  return Effect.provide(make({ acquirer, compiler, driver: "pg", spanAttributes: [] }), Reactivity.layer)
}

/** What the server or the socket said. A `SqlError`'s own message names only the operation. */
export const serverMessage = ({ reason: { cause } }: SqlError): string | undefined =>
  Predicate.hasProperty(cause, "message") ? String(cause.message) : undefined

/** The SQLSTATE, where the server gave one. */
export const sqlState = ({ reason: { cause } }: SqlError): string | undefined =>
  Predicate.hasProperty(cause, "code") && /^[\dA-Z]{5}$/.test(String(cause.code)) ? String(cause.code) : undefined
