/**
 * The statements that install and uninstall. Each is one `DO` block, so it is atomic under any migration tool.
 *
 * @module
 */
import { REFUSED } from "../unstable.ts"
import { locate, ROOT } from "./locate.ts"
import { OUTBOX_DEFINITION, recorderBody, recorderSettings } from "./recorder.ts"
import { family, shape } from "./shape.ts"
import { dollarQuoted, heading, literal, type Subject, textArray } from "./text.ts"

/** "seawall" in ASCII. One lock serves all tables, so two migrations cannot take theirs in opposite orders. */
const LOCK = "32481091610831980"

const comment = (subject: Subject) => literal(`Seawall. ${heading(subject)}remove this with Postgres.uninstall.`)

const block = (subject: Subject, refuseIf: string, body: string) => {
  const refuse = (why: string) =>
    `RAISE USING ERRCODE = '${REFUSED}', MESSAGE = ${literal(heading(subject))} || ${why};`
  return `DO ${dollarQuoted(
    "seawall",
    `
DECLARE
  target record;
  item record;
  source text;
  settings text;
BEGIN
  IF current_setting('server_version_num')::integer < 140000 THEN
    ${refuse("'this needs Postgres 14 or later.'")}
  END IF;
  PERFORM pg_advisory_xact_lock(${LOCK});
  -- Opening a table makes this session notice what the last holder of that lock has made.
  PERFORM FROM pg_trigger LIMIT 1;
  SELECT * INTO target FROM (${locate(subject)}
  ) located;
  IF ${refuseIf} THEN
    ${refuse("target.problem")}
  END IF;
${body}
EXCEPTION WHEN insufficient_privilege THEN
  ${refuse("SQLERRM || '. Run this as the owner of the table, with CREATE on its schema.'")}
END
`,
  )};\n`
}

/** The grants that a watcher needs, as a pattern for `format` whose arguments are the outbox and the role. */
export const GRANT: string = "GRANT SELECT, INSERT, UPDATE, DELETE ON %1$s, %1$s_state TO %2$I"

export const installStatement = (subject: Subject, watchers: ReadonlyArray<string>): string => {
  const columns = `to_jsonb(${textArray(subject.columnNames)})`
  return block(
    subject,
    "target.problem IS NOT NULL",
    `
  FOR item IN
    SELECT * FROM (VALUES
      (target.outbox, ${literal(OUTBOX_DEFINITION)}),
      (target.outbox || '_state', '(one boolean PRIMARY KEY DEFAULT true CHECK (one), columns jsonb NOT NULL, shape jsonb NOT NULL)')
    ) wanted (name, definition) WHERE to_regclass(name) IS NULL
  LOOP
    EXECUTE format('CREATE TABLE %s %s', item.name, item.definition);
    EXECUTE format('COMMENT ON TABLE %s IS %L', item.name, ${comment(subject)});
    -- Default privileges would show the recorded columns to roles that may not read the table.
    FOR source IN
      SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
      FROM pg_class, aclexplode(relacl) WHERE oid = to_regclass(item.name) AND grantee <> relowner
    LOOP
      EXECUTE format('REVOKE ALL ON %s FROM %s', item.name, source);
    END LOOP;
    EXECUTE format('ALTER TABLE %s OWNER TO %s', item.name, target.relowner::regrole);
  END LOOP;

  settings := ${recorderSettings(subject)};
  source := format(${dollarQuoted("body", recorderBody(subject))}, target.outbox, settings);
  IF NOT EXISTS (SELECT FROM pg_proc WHERE oid = to_regprocedure(target.outbox || '()') AND prosrc = source) THEN
    EXECUTE format('CREATE OR REPLACE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql %s AS %L', target.outbox, settings, source);
    EXECUTE format('ALTER FUNCTION %s() OWNER TO %s', target.outbox, target.relowner::regrole);
    EXECUTE format('REVOKE ALL ON FUNCTION %s() FROM PUBLIC', target.outbox);
  END IF;

  -- Parents come first, since a partition gets its row trigger from its parent.
  FOR item IN
    SELECT member, wanted.* FROM (${family("target.oid")}
    ) f JOIN pg_class c ON c.oid = member, (VALUES
      (target.base, 'INSERT OR UPDATE OR DELETE', 'ROW'), (target.base || '_all', 'TRUNCATE', 'STATEMENT')
    ) wanted (name, events, level) WHERE relkind <> 'f' OR level = 'ROW' ORDER BY depth, member, name
  LOOP
    IF NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = item.member AND tgname = item.name::name) THEN
      EXECUTE format('CREATE TRIGGER %I AFTER %s ON %s FOR EACH %s EXECUTE FUNCTION %s(%s)',
        item.name, item.events, item.member::regclass, item.level, target.outbox,
        CASE WHEN item.member = target.oid AND item.level = 'ROW' THEN '${ROOT}' END);
    END IF;
    -- An ordinary trigger is skipped under session_replication_role = replica, and so by logical replication.
    IF EXISTS (SELECT FROM pg_trigger WHERE tgrelid = item.member AND tgname = item.name::name AND tgenabled <> 'A') THEN
      EXECUTE format('ALTER TABLE %s ENABLE ALWAYS TRIGGER %I', item.member::regclass, item.name);
    END IF;
  END LOOP;

  -- An earlier shape is kept: by it a watcher sees that the triggers were repaired, and calls onAll.
  EXECUTE format('INSERT INTO %s_state AS state (columns, shape) VALUES ($1, $2)
    ON CONFLICT (one) DO UPDATE SET columns = $1 WHERE state.columns <> $1', target.outbox)
  USING ${columns}, ${shape};

  FOREACH source IN ARRAY ${textArray(watchers)} LOOP
    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = source) THEN
      RAISE USING ERRCODE = '${REFUSED}', MESSAGE = ${literal(heading(subject))} || format('there is no role %I, which is among its watchers.', source);
    END IF;
    EXECUTE format('${GRANT}', target.outbox, source);
  END LOOP;`,
  )
}

export const uninstallStatement = (subject: Subject): string =>
  block(
    subject,
    "target.matches > 1",
    `
  -- A table that was dropped has left its outbox behind, which its comment identifies.
  FOR source IN
    SELECT target.outbox WHERE target.matches = 1
    UNION ALL
    SELECT c.oid::regclass::text FROM pg_class c
    WHERE target.matches = 0 AND relkind = 'r' AND starts_with(relname, 'seawall_') AND right(relname, 6) <> '_state'
      AND obj_description(c.oid, 'pg_class') = ${comment(subject)}
      AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgname = relname AND tgfoid = to_regprocedure(c.oid::regclass::text || '()'))
  LOOP
    EXECUTE format('DROP FUNCTION IF EXISTS %s() CASCADE', source);
    EXECUTE format('DROP TABLE IF EXISTS %1$s, %1$s_state', source);
  END LOOP;`,
  )
