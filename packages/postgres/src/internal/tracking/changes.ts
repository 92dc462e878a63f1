/**
 * Reads the outbox for all tracked tables under one snapshot, and says what to invalidate. Firing a tag twice does no harm,
 * so the processes share their cursor without leases: each moves it on once it has fired all before.
 *
 * @module
 */
import { KeyText } from "@seawall/core"
import * as Effect from "effect/Effect"
import type { Connection } from "../feed/connection.ts"
import { NOW, rankOf, rowsIn } from "../feed/ranges.ts"
import { withNumbersAsTexts } from "../rows.ts"
import type { Feed } from "../sql/tables.ts"
import { literal, textArray } from "../sql/text.ts"
import type { TrackedTable } from "../sql/tracked.ts"
import type { SqlError } from "../unstable.ts"
import type { Era } from "./eras.ts"
import type { Invalidations } from "./invalidator.ts"
import type { Version } from "./tags.ts"

/** More changed rows of a table than this, at once, invalidate all of it. */
const MOST_ROWS = 1_000

/** A row's JSON before and after. A request for a sweep has neither. */
type Change = readonly [before: string | null, after: string | null, ageSeconds: number]

export interface News {
  /** The snapshot that it was read under, and the cursor at that moment. */
  readonly now: string
  readonly passed: string
  /** How many changes there are from the cursor on, the age of the oldest, and what they invalidate. */
  readonly rows: number
  readonly ageSeconds: number
  readonly unhandled: Invalidations
  /** What some process has fired since the snapshot that was asked for. */
  readonly handled: Invalidations
}

interface Read extends Pick<News, "now" | "passed"> {
  /** By source. */
  readonly unhandled: Readonly<Record<string, ReadonlyArray<Change>>> | null
  readonly handled: Read["unhandled"]
}

const mine = ({ consumer, token }: Era) => `id = ${literal(consumer.id)} AND shape ->> 'era' = ${literal(token)}`

/** An integer key may be a number or a bigint to its cache. */
export const textsOfKey = (key: string): Array<string> => (/^-?\d+$/.test(key) ? [key, KeyText.of(BigInt(key))] : [key])

/** An UPDATE counts too, as it may make a row one that the cache's `keys` would now give. */
const keysAfter = (changes: ReadonlyArray<ReadonlyArray<Version | undefined>>, key: string) =>
  changes.flatMap(([, after]) => (after?.[key] == null ? [] : textsOfKey(`${after[key]}`)))

const ofTable = ({ tags }: Era, table: TrackedTable, recorded: ReadonlyArray<Change>): Invalidations => {
  const known = recorded.length <= MOST_ROWS && recorded.every(([before, after]) => before ?? after)
  const changes = (known ? recorded : []).map(([before, after]) =>
    [before, after].map((json) => (json === null ? undefined : withNumbersAsTexts(json))),
  )
  const versions = changes.flat().filter((version) => version !== undefined)
  return {
    tags: (known && tags.ofVersions(table, versions)) || tags.ofSweep(table),
    filters: table.blooms.flatMap(({ cache, key }) => {
      const keys =
        known && versions.every((version) => Object.hasOwn(version, key)) ? keysAfter(changes, key) : undefined
      return keys?.length === 0 ? [] : [[cache, keys] as const]
    }),
  }
}

const invalidationsOf = (era: Era, bySource: Read["handled"]): Invalidations => {
  const each = era.tables.flatMap((table) =>
    bySource?.[table.source] ? ofTable(era, table, bySource[table.source]!) : [],
  )
  return { tags: each.flatMap(({ tags }) => tags), filters: each.flatMap(({ filters }) => filters) }
}

/** Gives nothing if the era has ended, or the cursor is ahead of the server. */
export const readNews = (
  { json, transaction }: Connection,
  feed: Feed,
  era: Era,
  handledSince: string | undefined,
): Effect.Effect<News | undefined, SqlError> => {
  const between = (since: string, upto: string) => `(
    SELECT json_object_agg(source, changes) FROM unnest(${textArray(era.tables.map(({ source }) => source))}::bigint[]) s (source), LATERAL (
      SELECT json_agg(json_build_array(old_row::text, new_row::text, date_part('epoch', now() - made_at))) AS changes FROM (${rowsIn(feed, { source: "s.source", since, upto }, MOST_ROWS + 1)}) r
    ) found WHERE changes IS NOT NULL)`
  const text = `
    SELECT json_build_object('now', ${NOW}::text, 'passed', passed::text, 'unhandled', ${between("c.passed", NOW)},
      'handled', ${handledSince === undefined ? "NULL" : between(`'${handledSince}'::pg_snapshot`, "c.passed")})::text
    FROM ${feed.consumers} c WHERE ${mine(era)} AND pg_snapshot_xmax(passed) <= pg_snapshot_xmax(${NOW})`
  return Effect.map(transaction(json<Read>(text)), ([read]) => {
    if (read === undefined) return undefined
    const changes = Object.values(read.unhandled ?? {}).flat()
    return {
      ...read,
      rows: changes.length,
      ageSeconds: changes.reduce((oldest, [, , age]) => Math.max(oldest, age), 0),
      unhandled: invalidationsOf(era, read.unhandled),
      handled: invalidationsOf(era, read.handled),
    }
  })
}

/** Moves the cursor on to a snapshot, unless it is there already. If a crash undoes that, the rows are fired again. */
export const advance = ({ simply }: Connection, feed: Feed, era: Era, to: string): Effect.Effect<unknown, SqlError> => {
  const snapshot = `'${to}'::pg_snapshot`
  return simply(`UPDATE ${feed.consumers} SET passed = ${snapshot}, cut_at = now()
    WHERE ${mine(era)} AND ${rankOf("passed")} < ${rankOf(snapshot)} AND set_config('synchronous_commit', 'off', true) = 'off'`)
}
