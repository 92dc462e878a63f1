/**
 * What the catalog says of a table and of its partitions and heirs. No trigger fires when one of them is attached,
 * detached, dropped or rewritten, so such a change is found by comparing two shapes.
 *
 * @module
 */
import { textArray } from "./text.ts"

/** One table of the family. A version is the id of the transaction that last wrote a row of the catalog. */
export interface Member {
  /** Its file, which a TRUNCATE or a rewrite replaces. */
  readonly file: string
  /** The version of its row trigger, or null if that is missing or does not always fire. */
  readonly rows: string | null
  /** The same of its TRUNCATE trigger, which Postgres does not give to a new partition. */
  readonly truncate: string | null
}

export interface Shape {
  /** The versions of the table's columns. */
  readonly columns: string
  /** Which column each name stands for, how it is generated, and the labels of its enum. Each decides what a query gives. A watcher adds the version of the outbox. */
  readonly meanings: Readonly<Record<string, string>>
  /** By oid. */
  readonly members: Readonly<Record<string, Member>>
}

/** A query of the oids of a table and of all that descends from it, each with its depth. */
export const family = (table: string): string => `
      WITH RECURSIVE family (member, depth) AS (
        SELECT ${table}, 0 UNION SELECT inhrelid, depth + 1 FROM pg_inherits JOIN family ON inhparent = member AND NOT inhdetachpending
      ) SELECT member, max(depth) AS depth FROM family GROUP BY member`

/** An expression for the `Shape` of what `locate` found, whose row is named `target`, under the row trigger of this name. */
export const shapeUnder = (trigger: string): string => `jsonb_build_object(
    'columns', (SELECT string_agg(xmin::text, ' ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = target.oid AND attnum > 0),
    'meanings', (
      SELECT coalesce(jsonb_object_agg(thing, meaning), '{}') FROM pg_attribute JOIN pg_type t ON t.oid = atttypid, LATERAL (
        SELECT 'column ' || attname, attnum::text
        UNION ALL SELECT 'generated ' || attname, encode(sha256(convert_to(adbin::text, 'UTF8')), 'hex') FROM pg_attrdef WHERE attgenerated <> '' AND (adrelid, adnum) = (attrelid, attnum)
        UNION ALL SELECT 'label ' || e.oid, enumlabel::text FROM pg_enum e WHERE enumtypid IN (t.oid, t.typelem, t.typbasetype)
      ) each_one (thing, meaning) WHERE attrelid = target.oid AND attnum > 0 AND NOT attisdropped),
    'members', (
      SELECT jsonb_object_agg(c.oid::text, jsonb_build_object(
        'file', c.relfilenode::text,
        'rows', (SELECT xmin::text FROM pg_trigger WHERE tgrelid = c.oid AND tgname = ${trigger}::name AND tgenabled = 'A'),
        'truncate', (SELECT xmin::text FROM pg_trigger WHERE tgrelid = c.oid AND tgname = (${trigger} || '_all')::name AND tgenabled = 'A')))
      FROM (${family("target.oid")}) f JOIN pg_class c ON c.oid = f.member))`

/** A query of those among some tables that have never held a row. A table keeps the file that is named after it until it is truncated or rewritten. */
export const unusedAmong = (oids: ReadonlyArray<string>): string => {
  const listed = `ANY (${textArray(oids)}::oid[])`
  return `SELECT oid::text FROM pg_class WHERE oid = ${listed}
    AND CASE WHEN NOT oid = ${listed} THEN false WHEN relkind = 'p' THEN true ELSE relfilenode = oid AND pg_relation_size(oid) = 0 END`
}

/**
 * Whether rows may have changed between two shapes with no trigger firing. `unused` has the new members that have never
 * held a row, so that making next month's partition clears nothing.
 */
export const mayHaveMissed = (before: Shape, after: Shape, unused: ReadonlyArray<string>): boolean =>
  Object.entries(before.meanings).some(([thing, meaning]) => after.meanings[thing] !== meaning) ||
  Object.keys({ ...before.members, ...after.members }).some((oid) => {
    const [was, is] = [before.members[oid], after.members[oid]]
    if (is === undefined) return true
    if (was === undefined) return !unused.includes(oid)
    if (was.rows !== is.rows) return true
    if (was.file === is.file) return false
    // Under the same trigger and the same columns, a new file is a TRUNCATE that was recorded, or a VACUUM FULL.
    return was.truncate === null || was.truncate !== is.truncate || before.columns !== after.columns
  })
