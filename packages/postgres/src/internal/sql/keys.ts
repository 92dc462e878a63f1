/**
 * Which columns can stand in a tag. Equal values must have one spelling, or a row's change would miss the statement that
 * found it. `citext`, `numeric`, `char(n)`, floats and times have several.
 *
 * @module
 */

export type Kind = "integer" | "uuid" | "enum" | "text"

/** Each further column adds two tags to a change, and parts few more rows. */
const LONGEST_KEY = 4

/**
 * An expression for the `Kind` of the row of `pg_attribute` that has this alias, or null. A domain has its base type's
 * `typsend`. A cast to JSON would decide how the trigger spells an enum.
 */
export const kindOf = (column: string): string => `(
    SELECT CASE
      WHEN ${column}.attgenerated = 'v' THEN NULL
      WHEN typsend = ANY ('{pg_catalog.int2send, pg_catalog.int4send, pg_catalog.int8send}'::regproc[]) THEN 'integer'
      WHEN typsend = 'pg_catalog.uuid_send'::regproc THEN 'uuid'
      WHEN typsend = 'pg_catalog.enum_send'::regproc AND NOT EXISTS (
        SELECT FROM pg_cast JOIN pg_enum ON enumtypid = castsource WHERE casttarget = ANY ('{json, jsonb}'::regtype[])) THEN 'enum'
      WHEN typsend = ANY ('{pg_catalog.textsend, pg_catalog.varcharsend}'::regproc[])
        AND (SELECT collisdeterministic FROM pg_collation WHERE oid = ${column}.attcollation) THEN 'text'
    END FROM pg_type WHERE oid = ${column}.atttypid)`

/** A query of a table's keys, as `run`: each run of an index's leading columns that have a `Kind`, and of which `usable` holds. */
export const keysOf = (table: string, usable: string): string => `
    SELECT DISTINCT run FROM (
      SELECT array_agg(attname::text) OVER leading_ones AS run,
        bool_and(coalesce(${kindOf("a")} IS NOT NULL AND ${usable}, false)) OVER leading_ones AS whole
      FROM pg_index i CROSS JOIN unnest(indkey::int2[]) WITH ORDINALITY listed (number, place)
      LEFT JOIN pg_attribute a ON attrelid = indrelid AND attnum = number AND number > 0
      WHERE indrelid = ${table} AND place <= least(indnkeyatts, ${LONGEST_KEY})
      WINDOW leading_ones AS (PARTITION BY indexrelid ORDER BY place)
    ) runs WHERE whole`
