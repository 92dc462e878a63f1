/**
 * What the watchers of one name share in a process: one poll, which wakes those that have work, and the cleaning.
 *
 * @module
 */
import type * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as RcMap from "effect/RcMap"
import * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import { type Feed, feedOf, recordSweep, sourcesOf } from "../sql/tables.ts"
import { type Subject, textArray } from "../sql/text.ts"
import { type Database, type SqlError, sqlState } from "../unstable.ts"
import { type Consumer, EVERY_SOURCE, type Lane } from "./batches.ts"
import { makeCleaning } from "./cleaning.ts"
import { type Connection, makeConnection } from "./connection.ts"
import { NOW, rowsIn } from "./ranges.ts"

export const AFTER_FAILURE_MS = 500
/** A round costs the same for one row as for a hundred, and a busy database is the one that cannot spare it. */
const BUSY_PAUSE_MS = 100
const CLEANING_MS = 1_000
const LOCK_NOT_AVAILABLE = "55P03"

/** What a poll found for one consumer. */
export interface Work {
  readonly id: string
  /** The lanes in which something is due. */
  readonly lanes: ReadonlyArray<Lane>
  /** Whether a worker has cut within the interval. */
  readonly justCut: boolean
  /** Whether any batch has been put back, due or not. */
  readonly setBack: boolean
}

export interface Listener {
  readonly pollMs: number
  /** Whether its table changes all the time. */
  readonly isBusy: () => boolean
  /** It has none while it has not joined, or the feed's tables are missing. */
  readonly consumer: () => Consumer | undefined
  readonly found: (work: Work) => void
  readonly failed: (cause: Cause.Cause<SqlError>) => Effect.Effect<void>
}

export interface Poller {
  readonly connection: Connection
  /** Its watchers join one at a time, so that each knows how the others fared. */
  readonly joining: Semaphore.Semaphore
  readonly listen: (listener: Listener) => Effect.Effect<void, never, Scope.Scope>
}

/** A query of what is new to the row of the consumers with the alias `c`. The plain form is quicker to plan. */
const newTo = (feed: Feed, consumers: ReadonlyArray<Consumer>) => {
  const first = (source: string) => rowsIn(feed, { source, since: "c.passed", upto: NOW }, 1)
  return consumers.some(({ source }) => source === EVERY_SOURCE)
    ? `SELECT FROM (${sourcesOf(feed)}) s, LATERAL (${first("s.source")}) r WHERE c.source IN (s.source, ${EVERY_SOURCE})`
    : first("c.source")
}

/** A consumer cuts at most once in an interval, however many processes it has. That lets a batch fill, and spares the database. */
const pollQuery = (feed: Feed, consumers: ReadonlyArray<Consumer>, pollMs: number) => `
  SELECT json_build_object('xmax', pg_snapshot_xmax(${NOW})::text, 'work', ARRAY(
    SELECT json_build_object('id', id, 'justCut', just_cut,
      'lanes', ARRAY(
        SELECT 'fresh' WHERE NOT just_cut AND EXISTS (${newTo(feed, consumers)})
        UNION SELECT lane FROM ${feed.batches} WHERE consumer = c.id AND due_at <= now()),
      'setBack', EXISTS (SELECT FROM ${feed.batches} WHERE consumer = c.id AND lane <> 'rest'))
    FROM ${feed.consumers} c, LATERAL (
      SELECT coalesce(now() - cut_at BETWEEN '0' AND '${Math.min(Math.round(pollMs), 60_000)} ms', false)
    ) recently (just_cut) WHERE id = ANY (${textArray(consumers.map(({ id }) => id))}) AND passed IS NOT NULL))::text`

const pauseOf = ({ pollMs, isBusy }: Listener) => pollMs + (isBusy() ? BUSY_PAUSE_MS : 0)

const makePoller = Effect.fnUntraced(function* (database: Database, feed: Feed) {
  const connection = makeConnection(database)
  const { query, json, transaction } = connection
  const listeners = new Set<Listener>()
  const arrived = Latch.makeUnsafe()
  const joined = () => [...listeners].filter(({ consumer }) => consumer() !== undefined)
  const pollMs = () => Math.min(...Array.from(listeners, (listener) => listener.pollMs))
  let reached = 0n
  /** Whether something may have changed that the outbox does not show. Every consumer then gets a sweep. */
  let inDoubt = false

  const poll = Effect.gen(function* () {
    const consumers = joined().map(({ consumer }) => consumer()!)
    const [found] = yield* transaction(
      json<{ xmax: string; work: ReadonlyArray<Work> }>(pollQuery(feed, consumers, pollMs())),
    ).pipe(
      // A write that would deadlock with whoever has locked the outbox goes unrecorded.
      Effect.tapError((error) => Effect.sync(() => (inDoubt ||= sqlState(error) === LOCK_NOT_AVAILABLE))),
    )
    // A server that was put back from a copy of its files shows in nothing but this.
    inDoubt ||= BigInt(found!.xmax) < reached
    reached = BigInt(found!.xmax)
    const work = new Map(found!.work.map((item) => [item.id, item]))
    for (const listener of joined()) {
      const item = work.get(listener.consumer()!.id)
      if (item !== undefined) listener.found(item)
    }
    if (!inDoubt) return
    yield* transaction(query(recordSweep(feed, sourcesOf(feed))))
    inDoubt = false
  })

  const repeat = (round: Effect.Effect<void, SqlError>, pause: Effect.Effect<unknown>) =>
    Effect.suspend(() => (joined().length === 0 ? Effect.void : round)).pipe(
      Effect.catchCause((cause) =>
        Effect.andThen(
          Effect.forEach(joined(), ({ failed }) => failed(cause)),
          Effect.sleep(AFTER_FAILURE_MS),
        ),
      ),
      Effect.andThen(pause),
      Effect.forever,
      Effect.interruptible,
      Effect.forkScoped,
    )
  // A watcher that arrives with a shorter interval does not wait out a longer one.
  const untilNextPoll = Effect.suspend(() => {
    arrived.closeUnsafe()
    return Effect.timeoutOption(arrived.await, Math.min(...Array.from(listeners, pauseOf)))
  })
  yield* repeat(poll, untilNextPoll)
  yield* repeat(makeCleaning(connection, feed), Effect.sleep(CLEANING_MS))

  return {
    connection,
    joining: Semaphore.makeUnsafe(1),
    listen: (listener) =>
      Effect.acquireRelease(
        Effect.andThen(
          Effect.sync(() => listeners.add(listener)),
          Effect.asVoid(arrived.open),
        ),
        () => Effect.sync(() => listeners.delete(listener)),
      ),
  } satisfies Poller
})

const pollers = new WeakMap<object, RcMap.RcMap<Pick<Subject, "name" | "schema">, Poller>>()

/** The poller of a name on a client. It runs while any scope that asked for it is open. */
export const openPoller = (database: Database, { name, schema }: Subject): Effect.Effect<Poller, never, Scope.Scope> =>
  Effect.gen(function* () {
    const lookup = (key: Pick<Subject, "name" | "schema">) => makePoller(database, feedOf(key))
    // The map needs no scope of its own, as each poller ends with its last user.
    const fresh = yield* Scope.provide(RcMap.make({ lookup }), Scope.makeUnsafe())
    if (!pollers.has(database.client)) pollers.set(database.client, fresh)
    return yield* RcMap.get(pollers.get(database.client)!, { name, schema })
  })
