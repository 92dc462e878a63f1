/**
 * The trigger function that records one table's changes. `install` puts its text together on the server, because it
 * goes on recording the columns that another watcher has asked for.
 *
 * @module
 */
import { type Feed, feedOf, tablesOf } from "./tables.ts"
import { composed, literal, type Subject, textArray } from "./text.ts"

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
 * nothing in the writer's session may change what it records. Each setting costs every write, so columns whose JSON
 * depends on none do without.
 */
export const recorderSettings: string = `'SECURITY DEFINER SET search_path = pg_catalog, pg_temp' || CASE WHEN EXISTS (
    SELECT FROM pg_attribute WHERE attrelid = target.oid AND attname = ANY (columns::name[])
      AND atttypid <> ALL ('{int2, int4, int8, numeric, text, varchar, bpchar, uuid, bool, date, timestamp}'::regtype[])
  ) THEN ' ${ANY_TYPE}' ELSE '' END`

/** A function takes at most 100 arguments. */
const COLUMNS_PER_CALL = 50

const picked = (row: string) => ({
  sql: `SELECT coalesce(string_agg('jsonb_build_object(' || pairs || ')', ' || ' ORDER BY part), ${literal("'{}'::jsonb")}) FROM (
      SELECT (place - 1) / ${COLUMNS_PER_CALL} AS part, string_agg(format('%L, ${row}.%I', wanted, wanted), ', ' ORDER BY place) AS pairs
      FROM unnest(columns) WITH ORDINALITY listed (wanted, place) GROUP BY 1) calls`,
})

/** This reads the whole row, so it is slower, but it cannot fail for a column that was renamed, dropped or retyped. */
const salvaged = (row: string) => ({
  sql: composed`(SELECT coalesce(jsonb_object_agg(wanted, whole -> wanted::name::text), '{}')
        FROM unnest(${{ sql: "quote_literal(columns)" }}::text[]) wanted, to_jsonb(${row}) whole WHERE whole -> wanted::name::text IS NOT NULL)`,
})

/** An expression for the function's text, from the variables `target`, `columns`, `terms` and `settings`. */
export const recorderBody = (subject: Subject): string => {
  const { outbox } = feedOf(subject)
  const source = { sql: "target.source" }
  // Counting would slow every small write, so a statement counts only once it has run for a while. The count is a
  // setting of the transaction, and rolls back with its rows. It only ever chooses between a row and a sweep, so a
  // writer that tampers with it hides nothing.
  const counter = "'seawall.rows_' || TG_NAME"
  const count = `set_config(${counter}, (coalesce(nullif(current_setting(${counter}, true), ''), '0')::bigint + 1)::text, true)::bigint`
  const isTooMany = { sql: `coalesce(${literal(`${count} > `)} || (terms ->> 'maxRows'), 'false')` }
  // An AFTER trigger's NEW is its own copy. A row that now equals OLD has changed only in ignored columns.
  const undoIgnored = {
    sql: `SELECT coalesce(' IF TG_OP = ''UPDATE'' THEN ' || string_agg(format('NEW.%1$I := OLD.%1$I;', name), ' ') || ' END IF;', '')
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
  was jsonb;
  became jsonb;
  locked boolean;
BEGIN
  BEGIN
    LOCK TABLE ${outbox} IN ROW EXCLUSIVE MODE;
    locked := true;
    was := CASE WHEN TG_OP <> 'INSERT' THEN ${picked("OLD")} END;
    became := CASE WHEN TG_OP <> 'DELETE' THEN ${picked("NEW")} END;${undoIgnored}
  EXCEPTION WHEN undefined_table OR invalid_schema_name OR insufficient_privilege OR deadlock_detected THEN
    IF locked IS NULL THEN
      RETURN NULL;
    END IF;
    was := '{}'; became := '{}';
  WHEN undefined_column OR datatype_mismatch THEN
    BEGIN
      was := CASE WHEN TG_OP <> 'INSERT' THEN ${salvaged("OLD")} END;
      became := CASE WHEN TG_OP <> 'DELETE' THEN ${salvaged("NEW")} END;
    EXCEPTION ${orBlank}
    END;
  ${orBlank}
  END;
  IF OLD *= NEW OR TG_OP = 'TRUNCATE' OR clock_timestamp() - statement_timestamp() > interval '10 ms' THEN
    IF OLD *= NEW THEN
      RETURN NULL;
    ELSIF TG_OP = 'TRUNCATE' OR ${isTooMany} THEN
      INSERT INTO ${outbox} (source, n) VALUES (${source}, 0) ON CONFLICT DO NOTHING;
      RETURN NULL;
    END IF;
  END IF;
  INSERT INTO ${outbox} (source, old_row, new_row) VALUES (${source}, was, became);
  RETURN NULL;
END
`
}
