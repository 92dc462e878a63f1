/**
 * The Layer's `SqlClient`. It sends everything through the client that it wraps, shows each statement to the lookups that
 * it is sent for, and settles after each COMMIT.
 *
 * @module
 */
import { Strategy } from "@seawall/core"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { type SqlClient, type SqlConnection, type SqlError, type Statement, wrapped } from "../unstable.ts"
import { ConnectionState, greater } from "./connectionState.ts"
import type { Due, Follower } from "./follower.ts"
import type { Lookups } from "./lookups.ts"
import { type Channel, type Compiled, through, WrappedStatement, wrapConnection } from "./statements.ts"
import type { Step } from "./steps.ts"

export interface ClientParts {
  readonly follower: Follower
  readonly lookups: Lookups
  readonly stepsOf: (text: string) => ReadonlyArray<Step>
}

export interface Client {
  readonly sql: SqlClient
  /** The state of the connection that a statement would be sent on. */
  readonly state: Effect.Effect<ConnectionState>
}

/** What `PgClient` has beside the members of every client, and that sends a statement. */
interface WithTextValues {
  readonly queryTextValues?: (text: string, params?: ReadonlyArray<unknown>) => Effect.Effect<unknown, SqlError>
}

type Settle = Follower["settle"]

const makeChannel = (
  { lookups, stepsOf }: ClientParts,
  stateOf: Effect.Effect<ConnectionState>,
  waiting: Settle,
  atOnce: Settle,
): Channel => {
  const begin = Effect.map(stateOf, (state) => {
    let due: Due | undefined
    return {
      before: ([text, params]: Compiled) =>
        Effect.map(lookups.current, (loads) => {
          const steps = stepsOf(text)
          lookups.show(loads, state, text, params, steps)
          due = greater(due, state.note(steps, params))
        }),
      after: (settle: Settle) => Effect.suspend(() => (due === undefined ? Effect.void : settle(due))),
    }
  })
  return {
    own: lookups.own,
    effect: (send) =>
      Effect.flatMap(begin, ({ before, after }) =>
        // A write whose caller has left may be committed all the same.
        Effect.onInterrupt(Effect.tap(Effect.onError(send(before), lookups.failed), after(waiting)), () =>
          after(atOnce),
        ),
      ),
    stream: (send) =>
      Stream.unwrap(
        Effect.map(begin, ({ before, after }) =>
          Stream.ensuring(Stream.onError(send(before), lookups.failed), after(atOnce)),
        ),
      ),
  }
}

export const wrapClient = (client: SqlClient, parts: ClientParts): Client => {
  const { lookups } = parts
  // The follower's own fiber fires the tags, so a lookup that writes must be told that they are its own.
  const follower: Record<"settle" | "settleLater", Settle> = {
    settle: (due) => Effect.andThen(Strategy.expectChange, parts.follower.settle(due)),
    settleLater: (due) => Effect.andThen(Strategy.expectChange, parts.follower.settleLater(due)),
  }
  const pool = new ConnectionState("pool", false)
  const transactions = new WeakMap<SqlConnection, ConnectionState>()
  const transaction = Effect.withFiberSucceed(({ context }) =>
    Context.getOrUndefined(context, client.transactionService),
  )

  // In a transaction that the wrapped client has begun, each write counts as committed, and so goes to `afterCommit`.
  const state = Effect.map(transaction, (open) =>
    open === undefined ? pool : (transactions.get(open[0]) ?? new ConnectionState("unknown", false, pool)),
  )

  // A stream still holds its connection when it ends.
  const channel = makeChannel(
    parts,
    state,
    (due) => client.afterCommit(follower.settle(due)),
    (due) => client.afterCommit(follower.settleLater(due)),
  )

  /** Settling is the first of a transaction's `afterCommit` callbacks, so that the others read its writes. */
  const inTransaction = <A, E, R>(connection: SqlConnection, body: Effect.Effect<A, E, R>) =>
    Effect.flatMap(lookups.current, (loads) => {
      const state = new ConnectionState(loads, true, pool)
      transactions.set(connection, state)
      const settle = Effect.suspend(() => (state.uncommitted ? follower.settle(state.uncommitted) : Effect.void))
      const end = Effect.sync(() => {
        transactions.delete(connection)
        state.release()
      })
      return Effect.ensuring(Effect.andThen(client.afterCommit(settle), body), end)
    })

  const inSavepoint = <A, E, R>(body: Effect.Effect<A, E, R>) =>
    Effect.flatMap(state, (state) => {
      const { settings } = state
      return Effect.onError(body, () => Effect.sync(() => void (state.settings = settings)))
    })

  const withTransaction: SqlClient["withTransaction"] = (body) =>
    client.withTransaction(
      Effect.flatMap(transaction, (open) => (open![1] > 0 ? inSavepoint(body) : inTransaction(open![0], body))),
    )

  const reserve: SqlClient["reserve"] = Effect.gen(function* () {
    let owed: Due | undefined
    // Added first, it runs once the connection is back in the pool.
    if ((yield* transaction) === undefined)
      yield* Effect.addFinalizer(() => (owed ? follower.settle(owed) : Effect.void))
    const connection = yield* client.reserve
    const state = new ConnectionState(yield* lookups.current, false, pool)
    yield* Effect.addFinalizer(() => Effect.sync(() => state.release()))
    const later: Settle = (due) => {
      owed = greater(owed, due)
      return follower.settleLater(due)
    }
    return wrapConnection(connection, makeChannel(parts, Effect.succeed(state), later, later))
  })

  const wrap = (inner: SqlClient & WithTextValues): SqlClient => {
    const { queryTextValues } = inner
    const construct = (strings: TemplateStringsArray | string, ...args: Array<unknown>) =>
      typeof strings === "string" ? inner(strings) : new WrappedStatement(inner(strings, ...args), channel)
    const sql: SqlClient = Object.assign(construct as SqlClient, inner, {
      safe: construct,
      unsafe: (text: string, params?: ReadonlyArray<unknown>) =>
        new WrappedStatement(inner.unsafe(text, params), channel),
      withoutTransforms: () => wrap(inner.withoutTransforms()),
      withTransaction,
      reserve,
      batch: (statements: ReadonlyArray<Statement<unknown>>) =>
        through(channel, inner.batch(statements.map((one) => (one instanceof WrappedStatement ? one.inner : one)))),
      ...(queryTextValues && {
        queryTextValues: (text: string, params: ReadonlyArray<unknown> = []) =>
          channel.effect((before) => Effect.andThen(before([text, params]), queryTextValues(text, params))),
      }),
    })
    wrapped.set(sql, inner)
    return sql
  }

  return { sql: wrap(client), state }
}
