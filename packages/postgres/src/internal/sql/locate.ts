/**
 * Finds a table from its name as someone typed it, and names the objects that belong to it.
 *
 * @module
 */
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

const hash = (text: string) => `left(encode(sha256(convert_to(${text}, 'UTF8')), 'hex'), 10)`

/** The argument of the trigger on the watched table itself. Its partitions and heirs may be watched in their own right. */
export const ROOT = "root"

/**
 * A query of one row. `problem` says why the table cannot be watched, or is null. `base` is the name of the outbox, its
 * function and the row trigger. It is taken from that trigger where there is one, so it outlasts a renaming of the table.
 */
export const locate = ({ name, table, columnNames }: Subject): string => {
  const slug = name
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "_")
    .slice(0, 20)
  return `
    WITH meant AS (
      SELECT c.oid, c.relname, c.relkind, c.relowner, n.nspname
      FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
      WHERE c.oid = ANY (ARRAY(SELECT to_regclass(reading)::oid FROM unnest(${textArray(readings(table))}) reading))
    ), named AS (
      SELECT meant.*, coalesce(known.nspname, meant.nspname) AS home,
        coalesce(known.proname::text, prefix || ${hash("meant.relname::text")}) AS base
      FROM meant
      CROSS JOIN concat('seawall_${slug}_', ${hash(literal(name))}, '_') prefix
      LEFT JOIN LATERAL (
        SELECT p.proname, n.nspname
        FROM pg_trigger t JOIN pg_proc p ON p.oid = t.tgfoid JOIN pg_namespace n ON n.oid = p.pronamespace
        WHERE t.tgrelid = meant.oid AND t.tgparentid = 0 AND t.tgnargs = 1 AND starts_with(t.tgname, prefix)
      ) known ON true
    )
    SELECT named.oid, relowner, base, matches,
      quote_ident(nspname) || '.' || quote_ident(relname) AS label,
      quote_ident(home) || '.' || base AS outbox,
      CASE
        WHEN matches = 0 THEN format('database %I has no such table on the search path (%s). Create it first, or check its name and schema.',
          current_database(), current_setting('search_path'))
        WHEN matches > 1 THEN format('that name could mean %s. Write it as one of those, with the double quotes.',
          (SELECT string_agg(format('"%s"."%s"', replace(nspname, '"', '""'), replace(relname, '"', '""')), ' or ' ORDER BY oid) FROM meant))
        WHEN relkind NOT IN ('r', 'p') THEN 'that is no ordinary or partitioned table. For a view, watch the tables that it reads.'
        WHEN missing IS NOT NULL THEN format('the table has no column %s. It has %s. Spell them so in \`columns\`, or rename them there with Schema.encodeKeys.',
          missing, present)
      END AS problem
    FROM (SELECT count(*) AS matches FROM meant) counted
    LEFT JOIN named ON matches = 1
    CROSS JOIN LATERAL (
      SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) AS present, array_agg(attname) AS names
      FROM pg_attribute WHERE attrelid = named.oid AND attnum > 0 AND NOT attisdropped
    ) attributes
    CROSS JOIN LATERAL (
      SELECT string_agg(quote_ident(wanted), ', ') AS missing
      FROM unnest(${textArray(columnNames)}) wanted WHERE wanted::name <> ALL (coalesce(names, '{}'))
    ) lacking`
}
