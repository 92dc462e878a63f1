/**
 * A consumer's life: where it starts, how it shows that it is alive, and its retirement.
 *
 * @module
 */
import * as Effect from "effect/Effect"
import { mayHaveMissed, type Shape, unusedAmong } from "../sql/shape.ts"
import { type Feed, lineageOf } from "../sql/tables.ts"
import { literal, textArray } from "../sql/text.ts"
import type { SqlError } from "../unstable.ts"
import { type Consumer, oweSweep } from "./batches.ts"
import { type Connection, LEASE_MS } from "./connection.ts"
import { NOW, oldestOf } from "./ranges.ts"

/**
 * Rows stay for at least this long after a consumer has passed them. A newcomer's caches may have loaded a little
 * before its watcher starts, and it gets those changes too.
 */
export const TRAIL_MS = 5_000

/** How long it is remembered that a cache had a consumer. */
const REMEMBERED = "30 days"

/** Whether the cursor of the row with the alias `c` means something on this server. */
export const isSound = (feed: Feed): string =>
  `(c.lineage = ${lineageOf(feed)} AND pg_snapshot_xmax(c.passed) <= pg_snapshot_xmax(${NOW}))`

/** An expression for the snapshots behind which the row with the alias `c` needs nothing. */
export const positionsOf = ({ batches }: Feed): string =>
  `ARRAY(SELECT c.kept::text UNION SELECT c.passed::text UNION SELECT since::text FROM ${batches} WHERE consumer = c.id AND lane <> 'sweep')`

/** A statement that takes their positions from the consumers that are unsound, or for which `also` holds. It needs the feed's lock. */
export const retire = (feed: Feed, also: string): string => `
  WITH retired AS (
    UPDATE ${feed.consumers} c SET passed = NULL, recent = NULL, kept = NULL, shape = NULL, expires_at = now()
    WHERE passed IS NOT NULL AND (NOT ${isSound(feed)} OR ${also}) RETURNING id
  ), forgotten AS (DELETE FROM ${feed.consumers} WHERE passed IS NULL AND expires_at < now() - interval '${REMEMBERED}')
  DELETE FROM ${feed.batches} WHERE consumer IN (SELECT id FROM retired)`

/** A statement that holds a consumer's rows for `keepMs` more, and moves its trail. It seldom has anything to write. */
export const heartbeat = ({ consumers }: Feed, { id, source }: Consumer, keepMs: number): string => {
  const trails = `trailed_at < now() - interval '${TRAIL_MS} ms' AND kept::text <> passed::text`
  const unlocked = (where: string) => `id IN (SELECT id FROM ${consumers} WHERE ${where} FOR NO KEY UPDATE SKIP LOCKED)`
  const expiry = `now() + interval '${keepMs} ms'`
  // What `install` took over waits for a first watcher without end, and then for others as any consumer does.
  return `
    WITH heir AS (UPDATE ${consumers} SET expires_at = ${expiry} WHERE ${unlocked(`source = ${source} AND expires_at = 'infinity'`)})
    UPDATE ${consumers} SET expires_at = ${expiry},
      kept = CASE WHEN ${trails} THEN recent ELSE kept END,
      recent = CASE WHEN ${trails} THEN passed ELSE recent END,
      trailed_at = CASE WHEN ${trails} THEN now() ELSE trailed_at END
    WHERE ${unlocked(`id = ${literal(id)} AND passed IS NOT NULL AND (${trails} OR expires_at < now() + interval '${Math.round(keepMs * 0.75)} ms')`)}`
}

/** Whether a table's rows may have changed between two shapes with no trigger firing. */
export const missedBetween = ({ query }: Connection, before: Shape, after: Shape): Effect.Effect<boolean, SqlError> => {
  const added = Object.keys(after.members).filter((oid) => !(oid in before.members))
  return Effect.map(added.length === 0 ? Effect.succeed([]) : query(unusedAmong(added)), (unused) =>
    mayHaveMissed(before, after, unused),
  )
}

export interface Newcomer extends Consumer {
  /** A text for each pair of a store and a cache. Consumers that have one in common are kin. */
  readonly uses: ReadonlyArray<string>
  readonly keepMs: number
  /** Whether it knows of something that no kin can make up for. */
  readonly mustSweep: boolean
  /** Kin that are known to do other work, and so spare it no sweep. */
  readonly siblings: ReadonlyArray<string>
}

interface Known {
  readonly id: string
  readonly uses: ReadonlyArray<string> | null
  /** Null for one that has been retired. */
  readonly shape: Shape | null
  readonly positions: ReadonlyArray<string>
  readonly owesSweep: boolean
}

/** Gives a consumer a position, unless it has one. */
export const join = (
  connection: Connection,
  feed: Feed,
  { id, source, uses, keepMs, mustSweep, siblings }: Newcomer,
  present: Shape,
): Effect.Effect<void, SqlError> =>
  connection.transaction(
    Effect.gen(function* () {
      const { query, json } = connection
      const expiry = `now() + interval '${keepMs} ms'`
      const sweep = query(oweSweep(feed, `SELECT ${literal(id)}`))
      // While this lock is held, no row is deleted that a position which is read here has not passed.
      yield* query(`SELECT set_config('lock_timeout', '${LEASE_MS + 1_000}', true)`)
      yield* query(`SELECT pg_advisory_xact_lock(${feed.lock})::text`)
      yield* query(retire(feed, "false"))
      const resumed = yield* query(
        `UPDATE ${feed.consumers} SET expires_at = ${expiry} WHERE id = ${literal(id)} AND passed IS NOT NULL RETURNING id`,
      )
      if (resumed.length > 0) return yield* mustSweep ? Effect.asVoid(sweep) : Effect.void

      const kin = yield* json<Known>(`
        SELECT json_build_object('id', id, 'uses', uses, 'shape', shape, 'positions', ${positionsOf(feed)},
          'owesSweep', EXISTS (SELECT FROM ${feed.batches} WHERE consumer = c.id AND lane = 'sweep'))::text
        FROM ${feed.consumers} c WHERE source = ${source} AND coalesce(uses && ${textArray(uses)}, true)`)
      const kept = kin.filter(({ shape }) => shape !== null)
      const usedBy = (some: ReadonlyArray<Known>, use: string) => some.some((known) => known.uses?.includes(use))
      // A cache that only retired consumers have had may hold entries from then, as after a rollback and a second deploy.
      const elders = kept.filter((known) => !siblings.includes(known.id))
      const orphaned =
        elders.length === 0 ||
        uses.some((use) => usedBy(kin, use) && !usedBy(elders, use)) ||
        kin.some((known) => known.id === id)
      const missed = yield* Effect.forEach(kept, ({ shape }) => missedBetween(connection, shape!, present))
      const start = kept.length === 0 ? NOW : literal(oldestOf(kept.flatMap(({ positions }) => positions)))

      yield* query(`DELETE FROM ${feed.consumers} WHERE id = ${literal(id)}`)
      yield* query(`
        INSERT INTO ${feed.consumers} (id, source, uses, lineage, shape, passed, recent, kept, expires_at)
        SELECT ${literal(id)}, ${source}, ${textArray(uses)}, ${lineageOf(feed)}, ${literal(JSON.stringify(present))}, start, start, start, ${expiry}
        FROM (SELECT ${start}::pg_snapshot) first (start)`)
      if (mustSweep || orphaned || missed.includes(true) || kept.some(({ owesSweep }) => owesSweep)) yield* sweep
    }),
  )
