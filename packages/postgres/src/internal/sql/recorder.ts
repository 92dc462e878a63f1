/**
 * The outbox, and the trigger function that fills it.
 *
 * @module
 */
import { Array as Arr } from "effect"
import { identifier, literal, type Subject, textArray } from "./text.ts"

/**
 * A row of the outbox is one changed row, or else a _sweep_: a request for `onAll`. Sweeps come first in the one index.
 * The key takes nothing from a sequence, so the rows of a logical replica cannot collide with its publisher's.
 */
export const OUTBOX_DEFINITION: string = `(
      by_row boolean NOT NULL,
      made_at timestamptz NOT NULL DEFAULT clock_timestamp(),
      id uuid NOT NULL DEFAULT gen_random_uuid(),
      made_by xid8 NOT NULL DEFAULT pg_current_xact_id(),
      old_row jsonb,
      new_row jsonb,
      due_at timestamptz,
      attempts integer NOT NULL DEFAULT 0,
      PRIMARY KEY (by_row, made_at, id)
    ) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000)`

/** The function runs as the table's owner, and no setting of the writer's session changes what it records. */
export const RECORDER_SETTINGS: string = `SECURITY DEFINER SET search_path = pg_catalog, pg_temp
      SET TimeZone = UTC SET DateStyle = ISO SET IntervalStyle = iso_8601 SET extra_float_digits = 1 SET bytea_output = hex`

/** A function takes at most 100 arguments. */
const COLUMNS_PER_CALL = 50

const forFormat = (text: string) => text.replaceAll("%", "%%")

/** The function's body, as a pattern for `format` whose argument is the outbox. */
export const recorderBody = ({ columnNames, maxRows }: Subject): string => {
  const picked = (row: string) =>
    Arr.chunksOf(columnNames, COLUMNS_PER_CALL)
      .map(
        (names) =>
          `jsonb_build_object(${names.map((name) => `${literal(name)}, ${row}.${identifier(name)}`).join(", ")})`,
      )
      .join(" || ") || "'{}'"
  // This reads the whole row, so it is slower, but it cannot fail for a column that was renamed, dropped or retyped.
  const salvaged = (row: string) =>
    `(SELECT coalesce(jsonb_object_agg(wanted, whole -> wanted::name::text), '{}')
        FROM unnest(${textArray(columnNames)}) wanted, to_jsonb(${row}) whole WHERE whole -> wanted::name::text IS NOT NULL)`
  const readBoth = (
    read: (row: string) => string,
  ) => `IF TG_OP <> 'INSERT' THEN was := ${forFormat(read("OLD"))}; END IF;
      IF TG_OP <> 'DELETE' THEN became := ${forFormat(read("NEW"))}; END IF;`
  // The count is a setting of the transaction, so it rolls back with the rows that it counts. It only ever chooses
  // between a row and a sweep, so a writer that tampers with it hides nothing. Nothing is written inside the block
  // that catches, so that uses up no subtransaction id.
  return `
DECLARE
  was jsonb;
  became jsonb;
  counter text := 'seawall.rows_' || TG_NAME;
  counted bigint := set_config(counter, (coalesce(nullif(current_setting(counter, true), ''), '0')::bigint + 1)::text, true);
BEGIN
  IF TG_OP = 'TRUNCATE'${maxRows === Infinity ? "" : ` OR counted > ${maxRows}`} THEN
    INSERT INTO %1$s (by_row, made_at, id)
    VALUES (false, now(), lpad(pg_current_xact_id()::text, 32, '0')::uuid) ON CONFLICT DO NOTHING;
  ELSE
    BEGIN
      ${readBoth(picked)}
    EXCEPTION WHEN undefined_column OR datatype_mismatch THEN
      ${readBoth(salvaged)}
    END;
    INSERT INTO %1$s (by_row, old_row, new_row) VALUES (true, was, became);
  END IF;
  RETURN NULL;
END
`
}
