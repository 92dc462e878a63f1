/**
 * How the feed uses the application's pool: in short transactions, a few at a time, and never for longer than a timeout.
 *
 * @module
 */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import * as References from "effect/References"
import * as Semaphore from "effect/Semaphore"
import { connectionError, type Database, type Query, type SqlError, sqlState } from "../unstable.ts"

/** How long the work and the locks of a watcher that has died or hangs stay out of the others' reach. */
export const LEASE_MS = 5_000
const ANSWER_MS = 10_000
/** How many of the pool's connections one feed takes, however many tables it has. */
const CONNECTIONS = 2
const SERIALIZATION_FAILURE = "40001"
const PROBE_EVERY_MS = 20
const MOST_PROBES = 100

export interface Connection {
  /** For use inside `transaction`. */
  readonly query: Query
  /** A query whose values are JSON. */
  readonly json: <A>(...statement: Parameters<Query>) => Effect.Effect<Array<A>, SqlError>
  /** `body` may only run statements. Its first has a snapshot from before the transaction has an id. */
  readonly transaction: <A>(body: Effect.Effect<A, SqlError>) => Effect.Effect<A, SqlError>
  /**
   * Runs a statement on one row of one table that the application never touches. That can harm none of its
   * transactions at any isolation level, so it saves the three round trips of `transaction`.
   */
  readonly simply: (text: string) => Effect.Effect<unknown, SqlError>
  /** Runs a slow statement that no transaction may hold. */
  readonly alone: (text: string) => Effect.Effect<unknown, SqlError>
}

/**
 * The feed gives up a wait for a lock before Postgres would look for a deadlock, so it is never the cause of one. It
 * reads the outbox by its key, whatever the statistics say. A timer that ends the session would hang PGlite.
 */
const SETTINGS = `SELECT concat(set_config('lock_timeout', '500', true), set_config('jit', 'off', true),
  set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
  CASE WHEN version() !~ 'emscripten' THEN set_config('idle_in_transaction_session_timeout', '${LEASE_MS}', true) END)`

/** Runs an effect apart, and leaves it behind after a time. Interrupting it on a silent connection may never end. */
export const within = <A, E>(millis: number, effect: Effect.Effect<A, E>): Effect.Effect<Option.Option<A>, E> =>
  Effect.acquireUseRelease(
    // Twenty polls a second would drown an application's traces.
    Effect.forkDetach(Effect.provideService(effect, References.TracerEnabled, false)),
    (fiber) => Effect.timeoutOption(Fiber.join(fiber), millis),
    (fiber) => Effect.sync(() => fiber.interruptUnsafe()),
  )

export const makeConnection = ({ query, readCommitted }: Database): Connection => {
  const permits = Semaphore.makeUnsafe(CONNECTIONS)

  // Where one connection has gone silent, the pool's others often have too. Each probe that gets no answer takes one of
  // those, and its interruption makes the driver discard it, so they cost one timeout together.
  const probes = Array.from({ length: MOST_PROBES }, (_, index) =>
    Effect.delay(within(ANSWER_MS, Effect.ignoreCause(query("SELECT 1"))), index * PROBE_EVERY_MS),
  )
  const discardSilent = Effect.timeoutOption(Effect.raceAll(probes), MOST_PROBES * PROBE_EVERY_MS)
  const unanswered = Effect.andThen(
    Effect.forkDetach(discardSilent),
    Effect.fail(connectionError(`Postgres gave no answer, or the pool no connection, in ${ANSWER_MS / 1000} seconds`)),
  )

  const inTurn = <A>(effect: Effect.Effect<A, SqlError>) =>
    permits.withPermit(
      Effect.flatMap(within(ANSWER_MS, effect), (answer) =>
        Option.isSome(answer) ? Effect.succeed(answer.value) : unanswered,
      ),
    )
  const transaction: Connection["transaction"] = (body) => inTurn(readCommitted(Effect.andThen(query(SETTINGS), body)))

  return {
    query,
    json: (...statement) => Effect.map(query(...statement), (rows) => rows.map((row) => JSON.parse(row))),
    transaction,
    simply: (text) =>
      Effect.catchIf(
        inTurn(query(text)),
        (error) => sqlState(error) === SERIALIZATION_FAILURE,
        () => transaction(query(text)),
      ),
    alone: (text) => within(6 * ANSWER_MS, query(text)),
  }
}
