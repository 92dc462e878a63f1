/**
 * A watcher's statements on the outbox. Each stands alone, so no connection, lock or transaction is held while a
 * handler runs. A row is held by a lease instead, on the database's clock.
 *
 * @module
 */
import * as Effect from "effect/Effect"
import type { Query, SqlError } from "../unstable.ts"

/** How long the rows of a watcher that has died or hangs stay out of the others' reach. */
export const LEASE_MS = 5_000
const SWEEP_CHUNK = 20_000

/** A row of the outbox. */
export interface Change {
  readonly key: { readonly by_row: boolean; readonly made_at: string; readonly id: string }
  /** The JSON of the old and the new row. A sweep has neither. */
  readonly versions: ReadonlyArray<string>
  readonly inserted: boolean
  /** How often it has been taken, this time included. */
  readonly attempts: number
}

/** Changes that nobody has taken yet, or those whose lease or pause has ended. */
export type Lane = "fresh" | "retry"

/** A change that goes back to the outbox. */
export interface Return {
  readonly change: Change
  readonly pauseMs: number
  /** Whether this attempt does not count. */
  readonly excused?: boolean
}

export interface Outbox {
  readonly take: (lane: Lane, limit: number) => Effect.Effect<Array<Change>, SqlError>
  readonly renew: (changes: ReadonlyArray<Change>) => Effect.Effect<void, SqlError>
  readonly putBack: (returns: ReadonlyArray<Return>) => Effect.Effect<void, SqlError>
  readonly remove: (changes: ReadonlyArray<Change>) => Effect.Effect<void, SqlError>
  /** Gives an effect that removes every change that is committed by now, and none that commits later. */
  readonly prepareSweep: Effect.Effect<Effect.Effect<void, SqlError>, SqlError>
  /** Asks for `onAll`, unless a request is waiting that nobody has taken. */
  readonly requestSweep: Effect.Effect<void, SqlError>
  readonly measure: Effect.Effect<{ rows: number; ageSeconds: number; sweeps: number }, SqlError>
  /** Vacuums, if this watcher has removed many rows since it last did. */
  readonly tidy: Effect.Effect<void, SqlError>
}

/** Every poll walks over dead rows. Autovacuum comes once a minute at best, and PGlite has none. */
const VACUUM_AFTER = 20_000

export const makeOutbox = (query: Query, outbox: string): Outbox => {
  let removed = 0

  // No statement waits for a row, so watchers cannot deadlock. A row that is passed over is only handled once more.
  const lockedRows = (where: string) =>
    `ctid = ANY (ARRAY(SELECT ctid FROM ${outbox} WHERE ${where} FOR UPDATE SKIP LOCKED))`
  // A row that another watcher has taken since is left to that one, but for its removal.
  const listed = (also: string) => `ctid = ANY (ARRAY(
    SELECT held.ctid FROM jsonb_to_recordset($1::text::jsonb) AS k (by_row boolean, made_at timestamptz, id bigint, attempts integer),
    LATERAL (
      SELECT ctid FROM ${outbox} o WHERE (o.by_row, o.made_at, o.id) = (k.by_row, k.made_at, k.id) ${also} FOR UPDATE SKIP LOCKED
    ) held))`

  const onEach = (statement: string, changes: ReadonlyArray<Change>) =>
    changes.length === 0
      ? Effect.void
      : Effect.asVoid(query(statement, JSON.stringify(changes.map(({ key, attempts }) => ({ ...key, attempts })))))

  const postpone = (changes: ReadonlyArray<Change>, ms: number, refund: number) =>
    onEach(
      `UPDATE ${outbox} SET due_at = now() + interval '${ms} ms', attempts = attempts - ${refund}
       WHERE ${listed("AND o.attempts = k.attempts")}`,
      changes,
    )

  const lanes: Record<Lane, string> = {
    // No cursor is kept, since a transaction that commits late would fall behind it.
    // The planner takes a plain IS NULL to be rare, and would then sort the whole outbox for each batch.
    fresh: "CASE WHEN due_at IS NULL THEN true ELSE false END ORDER BY by_row, made_at",
    retry: "due_at <= now() ORDER BY by_row, due_at",
  }

  const removeVisible = Effect.fnUntraced(function* (snapshot: string) {
    const statement = `WITH gone AS (
      DELETE FROM ${outbox} WHERE ${lockedRows(`pg_visible_in_snapshot(made_by, $1::text::pg_snapshot) LIMIT ${SWEEP_CHUNK}`)} RETURNING 1
    ) SELECT count(*)::text FROM gone`
    for (let count = SWEEP_CHUNK; count === SWEEP_CHUNK; removed += count) {
      count = Number((yield* query(statement, snapshot))[0])
    }
  })

  return {
    take: (lane, limit) =>
      query(`UPDATE ${outbox} SET due_at = now() + interval '${LEASE_MS} ms', attempts = attempts + 1
        WHERE ${lockedRows(`${lanes[lane]} LIMIT ${limit}`)}
        RETURNING json_build_object(
          'key', json_build_object('by_row', by_row, 'made_at', made_at, 'id', id::text),
          'versions', array_remove(ARRAY[old_row::text, new_row::text], NULL),
          'inserted', old_row IS NULL, 'attempts', attempts)::text`).pipe(
        Effect.map((rows) => rows.map((row): Change => JSON.parse(row))),
      ),
    renew: (changes) => postpone(changes, LEASE_MS, 0),
    putBack: Effect.fnUntraced(function* (returns) {
      const kindOf = ({ pauseMs, excused = false }: Return) => `${pauseMs} ${excused}`
      for (const kind of new Set(returns.map(kindOf))) {
        const alike = returns.filter((item) => kindOf(item) === kind)
        yield* postpone(
          alike.map(({ change }) => change),
          alike[0]!.pauseMs,
          alike[0]!.excused ? 1 : 0,
        )
      }
    }),
    remove: (changes) =>
      Effect.map(onEach(`DELETE FROM ${outbox} WHERE ${listed("")}`, changes), () => void (removed += changes.length)),
    prepareSweep: Effect.map(query("SELECT pg_current_snapshot()::text"), ([snapshot]) => removeVisible(snapshot!)),
    requestSweep: Effect.asVoid(
      query(`INSERT INTO ${outbox} (by_row) SELECT false
        WHERE NOT EXISTS (SELECT FROM ${outbox} WHERE NOT by_row AND due_at IS NULL)`),
    ),
    measure: Effect.map(
      query(`SELECT json_build_object('rows', count(*), 'sweeps', count(*) FILTER (WHERE NOT by_row),
        'ageSeconds', greatest(extract(epoch FROM clock_timestamp() - min(made_at)), 0))::text FROM ${outbox}`),
      ([json]) => JSON.parse(json!),
    ),
    tidy: Effect.suspend(() => {
      if (removed < VACUUM_AFTER) return Effect.void
      removed = 0
      // Giving space back would lock writers out. Postgres skips the table for a role that does not own it.
      return Effect.asVoid(query(`VACUUM (SKIP_LOCKED, TRUNCATE false) ${outbox}`))
    }),
  }
}
