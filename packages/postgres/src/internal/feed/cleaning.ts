/**
 * Deletes the rows that every consumer has passed. What has been deleted is a position like any other, so no pass reads
 * the stretch of an earlier one again.
 *
 * @module
 */
import * as Effect from "effect/Effect"
import { type Feed, lineageOf, sourcesOf } from "../sql/tables.ts"
import type { SqlError } from "../unstable.ts"
import { EVERY_SOURCE } from "./batches.ts"
import type { Connection } from "./connection.ts"
import { positionsOf, retire } from "./consumers.ts"
import { NOTHING, NOW, oldestOf, rowsIn } from "./ranges.ts"

const CHUNK = 20_000
/** Autovacuum comes once a minute at best, and PGlite has none. */
const VACUUM_AFTER = 20_000
const PASSES_BETWEEN_VACUUMS = 30
/** After an outage or a restart of them all, the others get this many passes to show that they are alive. */
const PASSES_OF_GRACE = 5

interface Plan {
  readonly lineage: string
  readonly positions: Readonly<Record<string, ReadonlyArray<string>>>
}

/** Gives one pass, to be run about once a second. */
export const makeCleaning = (
  { query, json, transaction, alone }: Connection,
  feed: Feed,
): Effect.Effect<void, SqlError> => {
  let lineage: string | undefined
  /** For each source, a snapshot whose rows are all gone. */
  const floors = new Map<string, string>()
  let passes = 0
  let deleted = 0
  let untilVacuum = 0

  /** Gives nothing while another process joins or cleans. */
  const ifFree = <A>(body: Effect.Effect<A, SqlError>) =>
    transaction(
      Effect.flatMap(query(`SELECT pg_try_advisory_xact_lock(${feed.lock})::text`), ([got]) =>
        got === "true" ? body : Effect.undefined,
      ),
    )

  // A table with no consumer keeps nothing, as its first one will sweep.
  const plan = Effect.gen(function* () {
    yield* query(retire(feed, `${passes >= PASSES_OF_GRACE} AND expires_at < now()`))
    const [found] = yield* json<Plan>(`
      SELECT json_build_object('lineage', ${lineageOf(feed)}, 'positions', coalesce(json_object_agg(s.source, ARRAY(
        SELECT ${NOW}::text UNION SELECT unnest(${positionsOf(feed)}) FROM ${feed.consumers} c WHERE c.source IN (s.source, ${EVERY_SOURCE}) AND passed IS NOT NULL
      )), '{}'))::text FROM (${sourcesOf(feed)}) s`)
    if (found!.lineage !== lineage) {
      floors.clear()
      // Rows from another cluster may bear ids that this one has yet to reach.
      yield* query(
        `DELETE FROM ${feed.outbox} WHERE source = ANY (ARRAY(${sourcesOf(feed)})) AND made_by >= pg_snapshot_xmax(${NOW})`,
      )
    }
    return found!
  })

  const deleteUpTo = Effect.fnUntraced(function* (source: string, bound: string) {
    const snapshots = { since: `'${floors.get(source) ?? NOTHING}'::pg_snapshot`, upto: `'${bound}'::pg_snapshot` }
    for (let [xid, n, count] = ["0", "0", CHUNK]; count === CHUNK; ) {
      const narrowed = { xid: `'${xid}'::xid8`, n, toXid: "NULL::xid8", just: "NULL::bigint[]" }
      const last = yield* ifFree(
        json<readonly [string, string, number]>(`
          WITH passed AS (SELECT place, made_by, n FROM (${rowsIn(feed, { source, ...snapshots, narrowed }, CHUNK)}) r),
          gone AS (DELETE FROM ${feed.outbox} WHERE ctid = ANY (ARRAY(SELECT place FROM passed)))
          SELECT json_build_array(made_by::text, n::text, (SELECT count(*) FROM passed))::text
          FROM (SELECT * FROM passed ORDER BY made_by DESC, n DESC LIMIT 1) last`),
      )
      if (last === undefined) return
      ;[xid, n, count] = last[0] ?? [xid, n, 0]
      deleted += count
    }
    floors.set(source, bound)
  })

  const pass = Effect.gen(function* () {
    const found = yield* ifFree(plan)
    passes++
    if (found === undefined) return
    lineage = found.lineage
    for (const [source, positions] of Object.entries(found.positions)) {
      const bound = oldestOf(positions)
      if (bound !== floors.get(source)) yield* deleteUpTo(source, bound)
    }
    if (--untilVacuum > 0 || deleted < VACUUM_AFTER) return
    untilVacuum = PASSES_BETWEEN_VACUUMS
    deleted = 0
    // Postgres skips the tables for a role that does not own them.
    yield* alone(`VACUUM (SKIP_LOCKED) ${feed.outbox}, ${feed.batches}, ${feed.consumers}`)
  })

  return Effect.onError(pass, () => Effect.sync(() => void (passes = 0)))
}
