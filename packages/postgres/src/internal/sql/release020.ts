/**
 * What Seawall 0.2.0 installed: for each table a function, and an outbox and a state beside the table, all of one name.
 * The rows that wait in such an outbox are stored data.
 *
 * @module
 */
import { rootTriggers } from "./locate.ts"
import { shapeUnder } from "./shape.ts"
import { feedOf, hashOf, lineageOf, recordSweep, slugOf } from "./tables.ts"
import { literal, type Subject } from "./text.ts"

/** Sets the variable `earlier`, and removes the old triggers, which waits for every write that they have recorded. */
const stopRecording = ({ name }: Subject) => {
  const prefix = literal(`seawall_${slugOf(name)}_${hashOf(name).slice(0, 10)}_`)
  return `
  SELECT base, format('%s.%I', home, base) AS outbox, ${shapeUnder("base")} AS shape INTO earlier FROM (
    SELECT coalesce(min(tgname), ${prefix} || left(encode(sha256(convert_to(target.relname::text, 'UTF8')), 'hex'), 10)) AS base,
      coalesce(min(pronamespace::regnamespace::text), quote_ident(target.nspname)) AS home
    FROM (${rootTriggers(prefix)}) ours JOIN pg_proc p ON p.oid = tgfoid WHERE tgrelid = target.oid
  ) named;
  IF to_regprocedure(earlier.outbox || '()') IS NOT NULL THEN
    EXECUTE format('DROP FUNCTION %s() CASCADE', earlier.outbox);
  END IF;`
}

const DROP_TABLES = "EXECUTE format('DROP TABLE IF EXISTS %1$s, %1$s_state', earlier.outbox);"

/** The id of the consumer that holds the old rows until watchers have joined. With no `uses`, it is every newcomer's kin. */
const HEIR = "'0.2.0 ' || target.source"

/** Statements that move the waiting rows to the feed, and add the roles that could read them to the variable `watchers`. */
export const takeOver = (subject: Subject): string => {
  const feed = feedOf(subject)
  return `${stopRecording(subject)}
  IF to_regclass(earlier.outbox) IS NOT NULL AND to_regclass(earlier.outbox || '_state') IS NOT NULL THEN
    watchers := watchers || ARRAY(
      SELECT rolname::text FROM pg_class c, aclexplode(relacl) JOIN pg_roles r ON r.oid = grantee
      WHERE c.oid = to_regclass(earlier.outbox) AND privilege_type = 'DELETE' AND grantee <> relowner);
    -- A snapshot from before the triggers were dropped would not show every row.
    EXECUTE format('SELECT current_setting(''transaction_isolation'') = ''read committed''
      AND EXISTS (SELECT FROM %1$s_state WHERE $1 @> (shape - ''columns'') AND shape -> ''members'' = $1 -> ''members'')
      AND NOT EXISTS (SELECT FROM %1$s WHERE NOT by_row) AS whole', earlier.outbox) INTO item USING earlier.shape;
    IF item.whole THEN
      EXECUTE format('INSERT INTO %s (source, made_at, old_row, new_row) SELECT $1, made_at, old_row, new_row FROM %s ORDER BY made_at',
        ${literal(feed.outbox)}, earlier.outbox) USING target.source;
    ELSE
      ${recordSweep(feed, "SELECT target.source")};
    END IF;
    INSERT INTO ${feed.consumers} (id, source, lineage, shape, passed, recent, kept, expires_at)
    SELECT ${HEIR}, target.source, ${lineageOf(feed)}, ${shapeUnder("target.trigger")}, '1:1:', '1:1:', '1:1:', 'infinity'
    WHERE NOT EXISTS (SELECT FROM ${feed.consumers} WHERE source = target.source);
  END IF;
  IF to_regclass(earlier.outbox) IS NOT NULL OR to_regclass(earlier.outbox || '_state') IS NOT NULL THEN
    ${DROP_TABLES}
  END IF;`
}

/** Statements that remove it all. */
export const removeEarlier = (subject: Subject): string => `${stopRecording(subject)}\n  ${DROP_TABLES}`
