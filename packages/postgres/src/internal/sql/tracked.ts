/**
 * What the catalog says of the tables that any release of `Postgres.layer` has installed under a name. It is the same for
 * every process and every role.
 *
 * @module
 */
import { keysOf } from "./keys.ts"
import { rootTriggers } from "./locate.ts"
import { mayRecord, RECORDED, TERMS } from "./recorder.ts"
import { family } from "./shape.ts"
import type { Feed } from "./tables.ts"
import { type Filtered, literal } from "./text.ts"

export interface TrackedTable {
  /** What stands for it in the outbox. */
  readonly source: string
  readonly oid: string
  /** Its name with its schema, as in SQL. */
  readonly label: string
  /** The lists of columns for whose old and new values a row's change fires a tag. Each column has a `Kind`. */
  readonly keys: ReadonlyArray<ReadonlyArray<string>>
  /** An UPDATE of only these columns is not recorded. */
  readonly ignored: ReadonlyArray<string>
  readonly blooms: ReadonlyArray<Filtered>
  /** Whether every change of it, and of its partitions and heirs, is being recorded. */
  readonly whole: boolean
}

/**
 * A query of the JSON of each `TrackedTable`, as `tracked`, with its `source` and its `version`. That changes whenever its rows
 * may have changed with no trigger firing.
 */
export const trackedTables = (feed: Feed): string => {
  const fires = (name: string) =>
    `(SELECT xmin FROM pg_trigger WHERE tgrelid = c.oid AND tgname = (${name})::name AND tgenabled = 'A')`
  const usable = `recorded @> to_jsonb(attname::text) AND NOT terms -> 'ignored' @> to_jsonb(attname::text)`
  return `
  SELECT source, md5(concat(p.xmin, versions)) AS version, json_build_object('source', source, 'oid', root.tgrelid::text,
    'label', (SELECT format('%I.%I', nspname, relname) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = root.tgrelid),
    'keys', (SELECT coalesce(json_agg(run ORDER BY run COLLATE "C"), '[]') FROM (${keysOf("root.tgrelid", usable)}) keyed),
    'ignored', terms -> 'ignored', 'blooms', terms -> 'blooms', 'whole', coalesce(watched AND ${mayRecord(feed, "p.proowner")}, false)) AS tracked
  FROM (${rootTriggers(literal(feed.prefix))}) root JOIN pg_proc p ON p.oid = tgfoid,
  LATERAL (SELECT substr(root.tgname, ${feed.prefix.length + 1}), ${RECORDED}, ${TERMS} OFFSET 0) header (source, recorded, terms),
  LATERAL (
    SELECT bool_and(on_rows IS NOT NULL AND (on_truncate IS NOT NULL OR depth > 0)), string_agg(concat_ws(' ', c.oid, c.xmin, on_rows, on_truncate), ',' ORDER BY c.oid)
    FROM (${family("root.tgrelid")}) f JOIN pg_class c ON c.oid = f.member,
    LATERAL (SELECT ${fires("root.tgname")}, ${fires("root.tgname || '_all'")}) firing (on_rows, on_truncate)
  ) members (watched, versions)
  WHERE terms -> 'tracked' = 'true'`
}
