/**
 * Finds a table from its name as someone typed it, and names the objects that belong to it.
 *
 * @module
 */
import { feedOf } from "./tables.ts"
import { identifier, literal, type Subject, textArray } from "./text.ts"

const PART = String.raw`"(?:[^"]|"")+"|[^\s".]+`
const AS_IN_SQL = new RegExp(String.raw`^\s*(?:(${PART})\s*\.\s*)?(${PART})\s*$`)

/** Postgres lowers only ASCII letters. */
const folded = (part: string) => part.replace(/[A-Z]/g, (letter) => letter.toLowerCase())

/** Every table that a text may mean: the name just as it is, or a name in SQL, with its case folded or kept. */
const readings = (table: string): Array<string> => {
  const parts = (AS_IN_SQL.exec(table)?.slice(1) ?? []).filter((part) => part !== undefined)
  const inSql = [folded, (part: string) => part].map((spell) =>
    parts.map((part) => (part.startsWith('"') ? part : identifier(spell(part)))).join("."),
  )
  const splits = Array.from(table.matchAll(/(?<=.)\.(?=.)/gs), ({ index }) =>
    [table.slice(0, index), table.slice(index + 1)].map(identifier).join("."),
  )
  return [...new Set([identifier(table), ...inSql, ...splits])].filter((reading) => reading !== "")
}

/** The argument of the trigger on the watched table itself. Its partitions and heirs may be watched in their own right. */
export const ROOT = "root"

/** A query of the row triggers that were made for a table itself, and whose names begin with `prefix`. */
export const rootTriggers = (prefix: string): string =>
  `SELECT tgrelid, tgname::text, tgfoid FROM pg_trigger WHERE tgparentid = 0 AND tgnargs = 1 AND starts_with(tgname, ${prefix})`

const numberOf = (text: string) =>
  `('x' || left(encode(sha256(convert_to(${text}, 'UTF8')), 'hex'), 12))::bit(48)::bigint`

/**
 * A query of one row. `problem` says why the table cannot be watched, or is null. `source` stands for the table in the
 * outbox, and ends the name that its row `trigger` and its `recorder` share. It is taken from that trigger where there
 * is one, so it outlasts a renaming and a restore. A table that takes the name of a watched one gets a source of its own.
 */
export const locate = (subject: Subject): string => {
  const { schema, prefix } = feedOf(subject)
  const wanted = textArray([...subject.columnNames, ...(subject.tracking?.ignore ?? [])])
  const respell = subject.tracking ? "`tables`" : "`columns`, or rename them there with Schema.encodeKeys"
  return `
    WITH meant AS (
      SELECT c.oid, c.relname, c.relkind, c.relowner, n.nspname, format('%I.%I', nspname, relname) AS label
      FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
      WHERE c.oid = ANY (ARRAY(SELECT to_regclass(reading)::oid FROM unnest(${textArray(readings(subject.table))}) reading))
    ), named AS (
      SELECT meant.*, coalesce(
        (SELECT substr(min(tgname), ${prefix.length + 1})::bigint FROM (${rootTriggers(literal(prefix))}) ours
          WHERE tgrelid = meant.oid AND tgname ~ '_[0-9]+$'),
        (SELECT ${numberOf("label || meant.oid")} FROM pg_trigger WHERE tgname = (${literal(prefix)} || ${numberOf("label")})::name LIMIT 1),
        ${numberOf("label")}) AS source
      FROM meant
    )
    SELECT named.oid, relname, nspname, relowner, label, source, matches,
      ${literal(prefix)} || source AS trigger,
      ${literal(`${schema}.${prefix}`)} || source AS recorder,
      CASE
        WHEN matches = 0 THEN format('database %I has no such table on the search path (%s). Create it first, or check its name and schema.',
          current_database(), current_setting('search_path'))
        WHEN matches > 1 THEN format('that name could mean %s. Write it as one of those, with the double quotes.',
          (SELECT string_agg(format('"%s"."%s"', replace(nspname, '"', '""'), replace(relname, '"', '""')), ' or ' ORDER BY oid) FROM meant))
        WHEN relkind NOT IN ('r', 'p') THEN 'that is no ordinary or partitioned table. For a view, watch the tables that it reads.'
        WHEN missing IS NOT NULL THEN format('the table has no column %s. It has %s. Spell them so in ${respell}.',
          missing, present)
        WHEN virtual IS NOT NULL THEN format('the column %s is a virtual generated one, whose value no trigger can see. List the columns that it is computed from, or make it STORED.',
          virtual)
      END AS problem
    FROM (SELECT count(*) AS matches FROM meant) counted
    LEFT JOIN named ON matches = 1
    CROSS JOIN LATERAL (
      SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) AS present, array_agg(attname) AS names,
        min(quote_ident(attname)) FILTER (WHERE attgenerated = 'v' AND attname = ANY (${wanted}::name[])) AS virtual
      FROM pg_attribute WHERE attrelid = named.oid AND attnum > 0 AND NOT attisdropped
    ) attributes
    CROSS JOIN LATERAL (
      SELECT string_agg(quote_ident(wanted), ', ') AS missing
      FROM unnest(${wanted}) wanted WHERE wanted::name <> ALL (coalesce(names, '{}'))
    ) lacking`
}
