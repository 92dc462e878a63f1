/**
 * The statements that install and uninstall.
 *
 * @module
 */
import { setupBlock } from "./block.ts"
import { keysOf } from "./keys.ts"
import { ROOT } from "./locate.ts"
import { RECORDED, recorderBody, recorderSettings, TERMS, widenedTerms } from "./recorder.ts"
import { removeEarlier, takeOver } from "./release020.ts"
import { family } from "./shape.ts"
import {
  createBatches,
  createConsumers,
  createOutbox,
  type Feed,
  feedOf,
  recordSweep,
  sourcesOf,
  tablesOf,
} from "./tables.ts"
import { composed, heading, literal, refuse, type Subject, textArray } from "./text.ts"

const comment = (subject: Subject) => literal(`Seawall. ${heading(subject)}remove this with Postgres.uninstall.`)

const allTables = ({ outbox, consumers, batches }: Feed) => `${outbox}, ${consumers}, ${batches}`

/** An expression for whether a role may use the feed's tables, which is null where there are none. */
export const mayUse = (feed: Feed, role: string): string => `(
    SELECT bool_and(has_schema_privilege(${role}, relnamespace, 'USAGE') AND has_table_privilege(${role}, ours.oid, privilege))
    FROM (${tablesOf(feed)}) ours, unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) privilege)`

/** An expression for the statements that let it. */
export const grantTo = (feed: Feed, role: string): string => {
  const to = { sql: `quote_ident(${role})` }
  return composed`GRANT USAGE ON SCHEMA ${feed.schema} TO ${to}; GRANT SELECT, INSERT, UPDATE, DELETE ON ${allTables(feed)} TO ${to};`
}

/** The comment by which `uninstall` knows a schema that `install` made. */
const OUR_SCHEMA = literal("Seawall. Postgres.uninstall removes this with its last feed.")

const OWNER = "pg_get_userbyid(target.relowner)"

const makeSchema = (subject: Subject, feed: Feed) => {
  const owner = { sql: "target.relowner::regrole::text" }
  const create = composed`CREATE SCHEMA ${feed.schema} AUTHORIZATION ${owner};`
  const grant = composed`GRANT USAGE, CREATE ON SCHEMA ${feed.schema} TO ${owner};`
  const orElse = "' Or give Postgres.changes a `schema` in which it may create tables.'"
  const unlessOwner = `IF NOT pg_has_role(target.relowner, 'USAGE') THEN
      ${refuse(subject, `format('run this as the owner of the table, %I.', ${OWNER})`)}
    END IF;`
  return `
  IF ${feed.namespace} IS NULL THEN
    ${unlessOwner}
    IF NOT has_database_privilege(current_database(), 'CREATE') THEN
      ${refuse(subject, `'this role may not create the schema. As the database''s owner, run: ' || ${create} || ${orElse}`)}
    END IF;
    EXECUTE ${create};
    COMMENT ON SCHEMA ${feed.schema} IS ${OUR_SCHEMA};
  END IF;
  IF NOT has_schema_privilege(${feed.namespace}, 'USAGE')
    OR NOT has_schema_privilege(${feed.namespace}, 'CREATE') AND NOT EXISTS (${sourcesOf(feed)} AND proname = target.trigger::name) THEN
    ${unlessOwner}
    ${refuse(subject, `'this role may not use the schema. As the schema''s owner, run: ' || ${grant} || ${orElse}`)}
  END IF;`
}

const makeTables = (subject: Subject, feed: Feed) => `
  -- A consumer's cursor means nothing without its batches, nor they without it.
  IF (to_regclass(${literal(feed.consumers)}) IS NULL) <> (to_regclass(${literal(feed.batches)}) IS NULL) THEN
    DROP TABLE IF EXISTS ${feed.batches}, ${feed.consumers};
  END IF;
  FOR item IN
    SELECT * FROM (VALUES
      (${literal(feed.outbox)}, ${literal(createOutbox(feed))}),
      (${literal(feed.consumers)}, ${literal(createConsumers(feed))}),
      (${literal(feed.batches)}, ${literal(createBatches(feed))})
    ) wanted (name, definition) WHERE to_regclass(name) IS NULL
  LOOP
    EXECUTE item.definition;
    EXECUTE format('COMMENT ON TABLE %s IS %L', item.name, ${literal(`Seawall. Changes "${subject.name}": remove this with Postgres.uninstall.`)});
    -- Default privileges would show the recorded columns to roles that may not read the table.
    FOR role_name IN
      SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
      FROM pg_class, aclexplode(relacl) WHERE oid = to_regclass(item.name) AND grantee <> relowner
    LOOP
      EXECUTE format('REVOKE ALL ON %s FROM %s', item.name, role_name);
    END LOOP;
    EXECUTE format('ALTER TABLE %s OWNER TO %s', item.name, target.relowner::regrole);
  END LOOP;
  FOR item IN SELECT oid::regclass AS name FROM (${tablesOf(feed)} AND relrowsecurity) secured LOOP
    EXECUTE format('ALTER TABLE %s DISABLE ROW LEVEL SECURITY', item.name);
  END LOOP;`

const KEYED = `SELECT unnest(run) FROM (${keysOf("target.oid", "NOT terms -> 'ignored' @> to_jsonb(attname::text)")}) keyed UNION`

const makeRecorder = (subject: Subject) => `
  -- Another release or module may need all that is recorded already.
  terms := (SELECT ${TERMS} FROM pg_proc WHERE oid = to_regprocedure(target.recorder || '()'));
  terms := ${widenedTerms(subject)};
  columns := ARRAY(
    SELECT wanted FROM (
      SELECT unnest(${textArray(subject.columnNames)}) UNION ${subject.tracking ? KEYED : ""}
      SELECT jsonb_array_elements_text(${RECORDED}) FROM pg_proc WHERE oid = to_regprocedure(target.recorder || '()')
    ) either (wanted) JOIN pg_attribute ON attrelid = target.oid AND attname = wanted::name AND attgenerated <> 'v'
    ORDER BY wanted COLLATE "C");
  settings := ${recorderSettings};
  code := ${recorderBody(subject)};
  IF NOT EXISTS (SELECT FROM pg_proc WHERE oid = to_regprocedure(target.recorder || '()') AND prosrc = code AND proowner = target.relowner) THEN
    EXECUTE format('CREATE OR REPLACE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql %s AS %L', target.recorder, settings, code);
    EXECUTE format('COMMENT ON FUNCTION %s() IS %L', target.recorder, ${comment(subject)});
    EXECUTE format('ALTER FUNCTION %s() OWNER TO %s', target.recorder, target.relowner::regrole);
    EXECUTE format('REVOKE ALL ON FUNCTION %s() FROM PUBLIC', target.recorder);
  END IF;`

const makeTriggers = `
  -- Parents come first, since a partition gets its row trigger from its parent.
  FOR item IN
    SELECT member, wanted.* FROM (${family("target.oid")}
    ) f JOIN pg_class c ON c.oid = member, (VALUES
      (target.trigger, 'INSERT OR UPDATE OR DELETE', 'ROW'), (target.trigger || '_all', 'TRUNCATE', 'STATEMENT')
    ) wanted (name, events, level) WHERE relkind <> 'f' OR level = 'ROW' ORDER BY depth, member, name
  LOOP
    IF NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = item.member AND tgname = item.name::name) THEN
      EXECUTE format('CREATE TRIGGER %I AFTER %s ON %s FOR EACH %s EXECUTE FUNCTION %s(%s)',
        item.name, item.events, item.member::regclass, item.level, target.recorder,
        CASE WHEN item.member = target.oid AND item.level = 'ROW' THEN '${ROOT}' END);
    END IF;
    -- An ordinary trigger is skipped under session_replication_role = replica, and so by logical replication.
    IF EXISTS (SELECT FROM pg_trigger WHERE tgrelid = item.member AND tgname = item.name::name AND tgenabled <> 'A') THEN
      EXECUTE format('ALTER TABLE %s ENABLE ALWAYS TRIGGER %I', item.member::regclass, item.name);
    END IF;
  END LOOP;`

const makeGrants = (subject: Subject, feed: Feed) => `
  repaired := NOT ${mayUse(feed, OWNER)};
  FOREACH role_name IN ARRAY ${OWNER}::text || watchers LOOP
    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = role_name) THEN
      ${refuse(subject, "format('there is no role %I, which is among its watchers.', role_name)")}
    END IF;
    CONTINUE WHEN ${mayUse(feed, "role_name")};
    -- A GRANT that its giver may not make is only a warning.
    EXECUTE ${grantTo(feed, "role_name")};
    IF NOT ${mayUse(feed, "role_name")} THEN
      ${refuse(subject, `'this role may not grant the use of the outbox. As the owner of its schema, run: ' || ${grantTo(feed, "role_name")}`)}
    END IF;
  END LOOP;
  -- While a recorder may not write to the outbox, it records nothing.
  IF repaired THEN
    ${recordSweep(feed, `${sourcesOf(feed)} AND proowner = target.relowner`)};
  END IF;`

export const installStatement = (subject: Subject, watchers: ReadonlyArray<string>): string => {
  const feed = feedOf(subject)
  const steps = [
    `  watchers := ${textArray(watchers)};`,
    makeSchema(subject, feed),
    makeTables(subject, feed),
    makeRecorder(subject),
    makeTriggers,
    takeOver(subject),
    makeGrants(subject, feed),
  ]
  return setupBlock(subject, "target.problem IS NOT NULL", steps.join("\n"))
}

export const uninstallStatement = (subject: Subject): string => {
  const feed = feedOf(subject)
  return setupBlock(
    subject,
    "target.matches > 1",
    `
  IF target.matches = 1 THEN${removeEarlier(subject)}
  END IF;
  -- A table that was dropped has left its recorder behind, which its comment identifies.
  FOR item IN
    SELECT source, ${literal(`${feed.schema}.${feed.prefix}`)} || source || '()' AS recorder FROM (${sourcesOf(feed)}
      AND (proname = target.trigger::name OR obj_description(oid, 'pg_proc') = ${comment(subject)}
        AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgfoid = pg_proc.oid))) ours
  LOOP
    EXECUTE format('DROP FUNCTION %s CASCADE', item.recorder);
    IF EXISTS (${sourcesOf(feed)}) AND (SELECT count(*) = 3 FROM (${tablesOf(feed)}) ours) THEN
      DELETE FROM ${feed.consumers} WHERE source = item.source;
      DELETE FROM ${feed.outbox} WHERE source = item.source;
    END IF;
  END LOOP;
  IF EXISTS (${tablesOf(feed)}) AND NOT EXISTS (${sourcesOf(feed)}) THEN
    DROP TABLE IF EXISTS ${allTables(feed)};
  END IF;
  IF obj_description(${feed.namespace}, 'pg_namespace') = ${OUR_SCHEMA} THEN
    BEGIN
      DROP SCHEMA ${feed.schema};
    EXCEPTION WHEN dependent_objects_still_exist OR insufficient_privilege THEN
    END;
  END IF;`,
  )
}
