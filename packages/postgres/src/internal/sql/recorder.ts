/**
 * The trigger function that records one table's changes. `install` puts its text together on the server, because it
 * goes on recording the columns that another watcher has asked for.
 *
 * @module
 */
import { type Feed, feedOf, tablesOf } from "./tables.ts"
import { composed, FIRST_OWN_OID, literal, type Subject, textArray } from "./text.ts"

/** A function that someone has replaced has no such line. */
const headerLine = (line: number) => `substring(split_part(prosrc, chr(10), ${line}) FROM '^-- ([[{].*)')::jsonb`

/** An expression for the columns that a row of `pg_proc` records, as JSON. Its text begins with them. */
export const RECORDED: string = headerLine(1)

/** The same for its `maxRows`, whether it is `tracked`, its `ignored` columns and its `blooms`. */
export const TERMS: string = headerLine(2)

/** An expression for the terms that serve a subject, and all that were served by those in the variable `terms`. */
export const widenedTerms = ({ maxRows, tracking }: Subject): string => {
  const json = (value: unknown) => `${literal(JSON.stringify(value))}::jsonb`
  return `jsonb_build_object(
    'maxRows', ${tracking ? `coalesce(terms -> 'maxRows', ${json(maxRows)})` : json(maxRows)},
    'tracked', ${tracking ? "true" : "coalesce(terms -> 'tracked', 'false')"},
    'ignored', ARRAY(SELECT name FROM unnest(${textArray(tracking?.ignore ?? [])}) name
      WHERE coalesce(terms -> 'ignored' @> to_jsonb(name), true) ORDER BY name COLLATE "C"),
    'blooms', ARRAY(SELECT DISTINCT jsonb_array_elements(coalesce(terms -> 'blooms', '[]') || ${json(tracking?.bloom ? [tracking.bloom] : [])}) ORDER BY 1))`
}

/** An expression for whether a recorder that a role owns may write to the outbox. */
export const mayRecord = (feed: Feed, role: string): string => `(
    SELECT has_schema_privilege(${role}, relnamespace, 'USAGE') AND has_table_privilege(${role}, oid, 'INSERT')
    FROM (${tablesOf(feed)}) ours WHERE relname = '${feed.prefix}outbox')`

const ANY_TYPE =
  "SET TimeZone = UTC SET DateStyle = ISO SET IntervalStyle = iso_8601 SET extra_float_digits = 1 SET bytea_output = hex"

/**
 * An expression for the settings of a function that records the variable `columns`. It runs as the table's owner, and
 * nothing in the writer's session may change what it does. Each setting costs every write, so columns whose JSON depends on
 * none do without. Its text names the schema of every function, operator and type, so only the casts of a user's own type
 * could meet the writer's search path.
 */
export const recorderSettings: string = `'SECURITY DEFINER' || (
    SELECT concat(
      CASE WHEN bool_or(atttypid >= ${FIRST_OWN_OID}) THEN ' SET search_path = pg_catalog, pg_temp' END,
      CASE WHEN bool_or(attname = ANY (columns::name[])
        AND atttypid <> ALL ('{int2, int4, int8, numeric, text, varchar, bpchar, uuid, bool, date, timestamp}'::regtype[])) THEN ' ${ANY_TYPE}' END)
    FROM pg_attribute WHERE attrelid = target.oid AND attnum > 0)`

/** All of these bind alike, from the left. */
const op = (operator: string) => `OPERATOR(pg_catalog.${operator})`

const unless = (operation: string) => `CASE WHEN TG_OP ${op("<>")} '${operation}' THEN`

/** A function takes at most 100 arguments. */
const COLUMNS_PER_CALL = 50

const picked = (row: string) => ({
  sql: `SELECT coalesce(string_agg('pg_catalog.jsonb_build_object(' || pairs || ')', ' ${op("||")} ' ORDER BY part), ${literal("'{}'::pg_catalog.jsonb")}) FROM (
      SELECT (place - 1) / ${COLUMNS_PER_CALL} AS part, string_agg(format('%L, ${row}.%I', wanted, wanted), ', ' ORDER BY place) AS pairs
      FROM unnest(columns) WITH ORDINALITY listed (wanted, place) GROUP BY 1) calls`,
})

/** This reads the whole row, so it is slower, but it cannot fail for a column that was renamed, dropped or retyped. */
const salvaged = (row: string) => ({
  sql: composed`(SELECT coalesce(pg_catalog.jsonb_object_agg(wanted, found_value), '{}')
        FROM pg_catalog.unnest(${{ sql: "quote_literal(columns)" }}::pg_catalog.text[]) wanted, pg_catalog.to_jsonb(${row}) whole,
          pg_catalog.jsonb_extract_path(whole, wanted::pg_catalog.name::pg_catalog.text) found_value WHERE found_value IS NOT NULL)`,
})

/** An expression for the function's text, from the variables `target`, `columns`, `terms` and `settings`. */
export const recorderBody = (subject: Subject): string => {
  const { outbox } = feedOf(subject)
  const source = { sql: "target.source" }
  // Counting would slow every small write, so a statement counts only once it has run for a while. The count is a
  // setting of the transaction, and rolls back with its rows. It only ever chooses between a row and a sweep, so a
  // writer that tampers with it hides nothing.
  const counter = "pg_catalog.concat('seawall.rows_', TG_NAME)"
  const next = `pg_catalog.concat('0', pg_catalog.current_setting(${counter}, true))::bigint ${op("+")} 1`
  const count = `pg_catalog.set_config(${counter}, (${next})::pg_catalog.text, true)::bigint`
  const isTooMany = { sql: `coalesce(${literal(`${count} ${op(">")} `)} || (terms ->> 'maxRows'), 'false')` }
  // An AFTER trigger's NEW is its own copy. A row that now equals OLD has changed only in ignored columns.
  const undoIgnored = {
    sql: `SELECT coalesce(' IF TG_OP ${op("=")} ''UPDATE'' THEN ' || string_agg(format('NEW.%1$I := OLD.%1$I;', name), ' ') || ' END IF;', '')
      FROM jsonb_array_elements_text(terms -> 'ignored') name`,
  }
  // `json` holds texts that `jsonb` refuses. The write must go on, and a row with no columns leads to a sweep.
  const orBlank = "WHEN data_exception OR program_limit_exceeded THEN was := '{}'; became := '{}';"
  // The LOCK is where an outbox that is gone, or is being dropped, shows. The INSERT stays outside the block that
  // catches, so that it uses up no subtransaction id. Each expression is set up anew in each transaction, so the
  // common path has few.
  return composed`-- ${{ sql: "to_jsonb(columns)::text" }}
-- ${{ sql: "terms::text" }}
-- ${{ sql: "settings" }}
DECLARE
  was pg_catalog.jsonb;
  became pg_catalog.jsonb;
  locked boolean;
BEGIN
  BEGIN
    LOCK TABLE ${outbox} IN ROW EXCLUSIVE MODE;
    locked := true;
    was := ${unless("INSERT")} ${picked("OLD")} END;
    became := ${unless("DELETE")} ${picked("NEW")} END;${undoIgnored}
  EXCEPTION WHEN undefined_table OR invalid_schema_name OR insufficient_privilege OR deadlock_detected THEN
    IF locked IS NULL THEN
      RETURN NULL;
    END IF;
    was := '{}'; became := '{}';
  WHEN undefined_column OR datatype_mismatch THEN
    BEGIN
      was := ${unless("INSERT")} ${salvaged("OLD")} END;
      became := ${unless("DELETE")} ${salvaged("NEW")} END;
    EXCEPTION ${orBlank}
    END;
  ${orBlank}
  END;
  IF OLD ${op("*=")} NEW OR TG_OP ${op("=")} 'TRUNCATE'
    OR pg_catalog.clock_timestamp() ${op("-")} pg_catalog.statement_timestamp() ${op(">")} interval '10 ms' THEN
    IF OLD ${op("*=")} NEW THEN
      RETURN NULL;
    ELSIF TG_OP ${op("=")} 'TRUNCATE' OR ${isTooMany} THEN
      INSERT INTO ${outbox} (source, n) VALUES (${source}, 0) ON CONFLICT DO NOTHING;
      RETURN NULL;
    END IF;
  END IF;
  INSERT INTO ${outbox} (source, old_row, new_row) VALUES (${source}, was, became);
  RETURN NULL;
END
`
}
