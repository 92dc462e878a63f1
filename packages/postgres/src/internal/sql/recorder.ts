/**
 * The trigger function that records one table's changes. `install` puts its text together on the server, because it
 * goes on recording the columns that another watcher has asked for.
 *
 * @module
 */
import { feedOf } from "./tables.ts"
import { composed, literal, type Subject } from "./text.ts"

/** An expression for the columns that a row of `pg_proc` records, as JSON. Its text begins with them. */
export const RECORDED: string = "substr(split_part(prosrc, chr(10), 1), 4)::jsonb"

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

/** An expression for the function's text, from the variables `target`, `columns` and `settings`. */
export const recorderBody = (subject: Subject): string => {
  const { outbox } = feedOf(subject)
  const source = { sql: "target.source" }
  // Counting would slow every small write, so a statement counts only once it has run for a while. The count is a
  // setting of the transaction, and rolls back with its rows. It only ever chooses between a row and a sweep, so a
  // writer that tampers with it hides nothing.
  const counter = "'seawall.rows_' || TG_NAME"
  const isTooMany =
    subject.maxRows === Infinity
      ? "false"
      : `set_config(${counter}, (coalesce(nullif(current_setting(${counter}, true), ''), '0')::bigint + 1)::text, true)::bigint > ${subject.maxRows}`
  // `json` holds texts that `jsonb` refuses. The write must go on, and a row with no columns leads to a sweep.
  const orBlank = "WHEN data_exception OR program_limit_exceeded THEN was := '{}'; became := '{}';"
  // The LOCK is where an outbox that is gone, or is being dropped, shows. The INSERT stays outside the block that
  // catches, so that it uses up no subtransaction id. Each expression is set up anew in each transaction, so the
  // common path has few.
  return composed`-- ${{ sql: "to_jsonb(columns)::text" }}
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
    became := CASE WHEN TG_OP <> 'DELETE' THEN ${picked("NEW")} END;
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
