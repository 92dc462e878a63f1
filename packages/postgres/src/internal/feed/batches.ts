/**
 * How the workers of one consumer share its changes. A worker _cuts_ all that is new into a batch, and moves the cursor
 * past it in the same step. So a batch that is slow, fails or loses its worker holds up no later change. A batch is
 * held by a lease, on the database's clock, and no connection or lock is held while a handler runs.
 *
 * @module
 */
import * as Effect from "effect/Effect"
import type { Feed } from "../sql/tables.ts"
import { literal, textArray } from "../sql/text.ts"
import type { SqlError } from "../unstable.ts"
import { type Connection, LEASE_MS } from "./connection.ts"
import { NOW, rangeOfBatch, rowsIn } from "./ranges.ts"

/** A consumer's key, and its table's. */
export interface Consumer {
  readonly id: string
  readonly source: string
}

/** The `source` of a consumer that has one cursor for all the tables of its name. */
export const EVERY_SOURCE = "0"

/** A batch waits as the `rest` of a range that was too long for one call, for a `retry`, or as a `sweep`. */
export const WAITING_LANES = ["rest", "retry", "sweep"] as const

/** Each lane has a loop of its own. The `fresh` one cuts. */
export type Lane = "fresh" | (typeof WAITING_LANES)[number]

/** One changed row. */
export interface Change {
  readonly n: string
  /** The JSON of the old and the new row. */
  readonly versions: ReadonlyArray<string>
  readonly inserted: boolean
}

/** A batch that this worker holds. */
export interface Batch {
  readonly id: string
  /** Names this one lease. A worker that has lost it can no longer end the batch. */
  readonly holder: string
  /** How often it has been taken, this time included. */
  readonly attempts: number
  readonly changes: ReadonlyArray<Change>
}

/** What is still owed when a worker lets go of a batch. */
export interface Remains {
  /** The batch comes back after a pause, with these changes. If it is `excused`, this attempt does not count. */
  readonly again?:
    | { readonly changes: ReadonlyArray<Change>; readonly pauseMs: number; readonly excused: boolean }
    | undefined
  /** A sweep stands in for some of its changes, after this long. */
  readonly sweepInMs?: number | undefined
}

export interface Batches {
  /** `others` are recorded columns that this watcher did not ask for. */
  readonly take: (
    consumer: Consumer,
    lane: Lane,
    others: ReadonlyArray<string>,
  ) => Effect.Effect<Batch | undefined, SqlError>
  readonly renew: (batch: Batch) => Effect.Effect<unknown, SqlError>
  readonly finish: (batch: Batch, remains: Remains) => Effect.Effect<unknown, SqlError>
  /** Gives back every batch that this worker holds. */
  readonly release: Effect.Effect<unknown, SqlError>
}

interface Row extends Change {
  readonly xid: string
}

/** A batch as the server gives it. */
interface Taken extends Pick<Batch, "id" | "attempts"> {
  readonly rows: ReadonlyArray<readonly [xid: string, n: string, before: string | null, after: string | null]> | null
}

const rowsOf = ({ rows }: Taken): Array<Row> =>
  (rows ?? []).map(([xid, n, before, after]) => ({
    xid,
    n,
    versions: [before, after].filter((version) => version !== null),
    inserted: before === null,
  }))

const later = (millis: number) => `clock_timestamp() + interval '${millis} ms'`

/** A statement that owes a sweep for each consumer whose id `consumers` gives. */
export const oweSweep = ({ batches }: Feed, consumers: string, inMs = 0): string =>
  `INSERT INTO ${batches} (consumer, lane, due_at) SELECT owing.id, 'sweep', ${later(inMs)} FROM (${consumers}) owing (id)`

/** A query of how many changes wait for the row of the consumers whose alias is `c`, counted up to about `limit`, and since when. */
export const backlogOf = (feed: Feed, limit: number): string => `
  SELECT count(*) AS changes, min(made_at) AS since FROM ((
    SELECT made_at FROM (${rowsIn(feed, { source: "c.source", since: "c.passed", upto: NOW }, limit)}) uncut
    UNION ALL SELECT r.made_at FROM ${feed.batches} b, LATERAL (${rowsIn(feed, rangeOfBatch("c.source", "b"), limit)}) r
    WHERE consumer = c.id AND lane <> 'sweep' LIMIT ${limit}
  ) UNION ALL SELECT made_at FROM ${feed.batches} WHERE consumer = c.id AND lane = 'sweep') waiting`

/** Inside a transaction, puts one sweep in the place of all that waits for a consumer, if that is more than `maxRows`. */
export const sweepBacklog = (
  { query }: Connection,
  feed: Feed,
  { id }: Consumer,
  maxRows: number,
): Effect.Effect<unknown, SqlError> => {
  const mine = `id = ${literal(id)} AND passed IS NOT NULL`
  // The count is taken once no worker is half-way through turning the same rows into a sweep.
  return Effect.all([
    query(`SELECT id FROM ${feed.consumers} WHERE ${mine} FOR NO KEY UPDATE`),
    query(
      `SELECT lane FROM ${feed.batches} WHERE consumer = ${literal(id)} AND lane <> 'sweep' ORDER BY id FOR UPDATE`,
    ),
    query(`
      WITH moved AS (
        UPDATE ${feed.consumers} c SET passed = ${NOW}
        WHERE ${mine} AND (SELECT changes > ${maxRows} FROM (${backlogOf(feed, maxRows + 1)}) backlog) RETURNING id
      ), covered AS (DELETE FROM ${feed.batches} WHERE consumer IN (SELECT id FROM moved) AND lane <> 'sweep')
      ${oweSweep(feed, "SELECT id FROM moved")}`),
  ])
}

export const makeBatches = (
  { query, json, transaction, simply }: Connection,
  feed: Feed,
  batchSize: number,
): Batches => {
  const { batches, consumers } = feed
  const worker = crypto.randomUUID()
  let leases = 0

  // The cursor only moves on from the value that this statement's snapshot saw. One that is ahead of the server stays,
  // as the sign of a restore.
  const cut = ({ id, source }: Consumer, holder: string) => `
    WITH mine AS (
      SELECT id, passed FROM ${consumers} c
      WHERE id = ${literal(id)} AND passed::text = (SELECT passed::text FROM ${consumers} WHERE id = ${literal(id)})
        AND pg_snapshot_xmax(passed) <= pg_snapshot_xmax(${NOW})
        AND EXISTS (${rowsIn(feed, { source, since: "c.passed", upto: NOW }, 1)})
      FOR NO KEY UPDATE SKIP LOCKED
    ), moved AS (UPDATE ${consumers} c SET passed = ${NOW}, cut_at = now() FROM mine WHERE c.id = mine.id),
    taken AS (INSERT INTO ${batches} (consumer, lane, since, upto, holder, due_at, attempts)
    SELECT id, 'rest', passed, ${NOW}, '${holder}', ${later(LEASE_MS)}, 1 FROM mine RETURNING *)`

  // A sweep that is about to begin stands for every other that has been asked for.
  const claim = ({ id }: Consumer, lane: Lane, holder: string) => `
    WITH due AS (
      SELECT id FROM ${batches} WHERE consumer = ${literal(id)} AND lane = '${lane}' AND due_at <= now()
      ORDER BY due_at, id LIMIT 1 FOR UPDATE SKIP LOCKED
    ), covered AS (
      DELETE FROM ${batches} WHERE id IN (
        SELECT id FROM ${batches} WHERE ${lane === "sweep"} AND consumer = ${literal(id)} AND lane = 'sweep' AND id <> (SELECT id FROM due)
        FOR UPDATE SKIP LOCKED
      ) RETURNING made_at, attempts
    ), taken AS (UPDATE ${batches} SET holder = '${holder}', due_at = ${later(LEASE_MS)},
      attempts = greatest(attempts, (SELECT max(attempts) FROM covered)) + 1, made_at = least(made_at, (SELECT min(made_at) FROM covered))
    WHERE id = (SELECT id FROM due) RETURNING *)`

  /** A query of the batch that `taken` gives, with its first rows. */
  const withFirstRows = ({ source }: Consumer, others: ReadonlyArray<string>) => {
    const version = (column: string) =>
      others.length === 0 ? `${column}::text` : `(${column} - ${textArray(others)})::text`
    return `SELECT json_build_object('id', id::text, 'attempts', attempts, 'rows', (
      SELECT json_agg(ARRAY[made_by::text, n::text, ${version("old_row")}, ${version("new_row")}] ORDER BY made_by, n)
      FROM (${rowsIn(feed, rangeOfBatch(source, "taken"), batchSize + 1)}) r WHERE lane <> 'sweep'))::text FROM taken`
  }

  const narrowTo = (changes: ReadonlyArray<Change>) => `just = '{${changes.map(({ n }) => n)}}'`

  /**
   * Keeps one call's worth of a batch, and leaves the rest for any worker. The rest of a long transaction goes behind
   * those that follow it, so a large change holds up a small one by only one call.
   */
  const keepFirst = Effect.fnUntraced(function* (id: string, rows: ReadonlyArray<Row>) {
    const [page, next] = [rows.slice(0, batchSize), rows[batchSize]]
    const swept = new Set(page.filter(({ n }) => n === "0").map(({ xid }) => xid))
    if (next === undefined && swept.size === 0) return page
    const leave = (xid: string | bigint, n: string, toXid: string) =>
      query(`INSERT INTO ${batches} (consumer, lane, since, upto, just, from_xid, from_n, to_xid)
        SELECT consumer, 'rest', since, upto, just, '${xid}', ${n}, ${toXid} FROM ${batches}
        WHERE id = ${id} AND coalesce('${xid}' <= to_xid, true)`)
    const last = page.at(-1)!.xid
    if (next !== undefined) yield* leave(BigInt(last) + 1n, "0", "to_xid")
    if (next?.xid === last && !swept.has(last)) yield* leave(last, next.n, `'${last}'`)
    if (swept.size > 0) yield* query(oweSweep(feed, `SELECT consumer FROM ${batches} WHERE id = ${id}`))
    const kept = page.filter(({ xid }) => !swept.has(xid))
    yield* query(`UPDATE ${batches} SET to_xid = '${last}', ${narrowTo(kept)} WHERE id = ${id}`)
    return kept
  })

  const held = ({ id, holder }: Batch) => `id = ${id} AND holder = '${holder}'`

  return {
    take: (consumer, lane, others) =>
      transaction(
        Effect.gen(function* () {
          const holder = `${worker} ${++leases}`
          const take = lane === "fresh" ? cut(consumer, holder) : claim(consumer, lane, holder)
          const [taken] = yield* json<Taken>(`${take} ${withFirstRows(consumer, others)}`)
          if (taken === undefined) return undefined
          return { id: taken.id, holder, attempts: taken.attempts, changes: yield* keepFirst(taken.id, rowsOf(taken)) }
        }),
      ),
    renew: (batch) => simply(`UPDATE ${batches} SET due_at = ${later(LEASE_MS)} WHERE ${held(batch)}`),
    finish: (batch, { again, sweepInMs }) => {
      const end =
        again === undefined
          ? `DELETE FROM ${batches} WHERE ${held(batch)}`
          : `UPDATE ${batches} SET holder = NULL, lane = CASE lane WHEN 'sweep' THEN lane ELSE 'retry' END, ${narrowTo(again.changes)},
              due_at = ${later(again.pauseMs)}, attempts = attempts - ${again.excused ? 1 : 0} WHERE ${held(batch)}`
      if (sweepInMs === undefined) return simply(end)
      return transaction(
        query(`WITH ended AS (${end} RETURNING consumer) ${oweSweep(feed, "SELECT consumer FROM ended", sweepInMs)}`),
      )
    },
    release: transaction(
      query(
        `UPDATE ${batches} SET holder = NULL, due_at = now(), attempts = attempts - 1 WHERE starts_with(holder, '${worker} ')`,
      ),
    ),
  }
}
