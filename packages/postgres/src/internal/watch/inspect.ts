/**
 * Reads the catalog, to tell whether a table's changes are being recorded as a watcher expects. It locks no table.
 *
 * @module
 */
import * as Effect from "effect/Effect"
import type { Column } from "../fit.ts"
import { grantTo, mayUse } from "../sql/install.ts"
import { locate } from "../sql/locate.ts"
import { mayRecord, RECORDED, TERMS } from "../sql/recorder.ts"
import { type Shape, shapeUnder } from "../sql/shape.ts"
import { feedOf, lineageOf, reachOf, tablesOf } from "../sql/tables.ts"
import { type Filtered, type Subject, textArray } from "../sql/text.ts"
import type { TrackedTable } from "../sql/tracked.ts"
import type { Query, SqlError } from "../unstable.ts"

const INSTALL = "Run Postgres.install, or the text of Postgres.installSql in a migration."

/** The table that a watcher's `table` means now. */
export interface Table {
  /** Its name with its schema. */
  readonly label: string
  readonly source: string
  readonly shape: Shape
  readonly columns: ReadonlyArray<Column>
  /** The columns that its recorder records, if it has one. */
  readonly recorded: ReadonlyArray<string> | null
  readonly terms: (Pick<TrackedTable, "ignored" | "blooms"> & { readonly tracked: boolean }) | null
  /** Whether its recorder may write to the outbox. */
  readonly mayRecord: boolean | null
}

export interface Finding {
  /** The cause and the remedy, if anything is wrong. */
  readonly problem: string | undefined
  /** Whether changes may be going unrecorded. */
  readonly blind: boolean
  /** The feed's lineage. There is none unless its tables are there, and this role may use them. */
  readonly lineage: string | undefined
  readonly table: Table | undefined
}

interface Facts {
  readonly problem: string | null
  /** Null on a standby. */
  readonly lineage: string | null
  readonly tables: number
  /** Whether row-level security hides their rows from this role. */
  readonly hidden: boolean
  /** The statements that would let this role watch, if it needs any. */
  readonly grant: string | null
  readonly table: (Table & { readonly oid: string }) | null
  readonly unwatched: { readonly table: string; readonly enabled: string | null } | null
}

const factsQuery = (subject: Subject) => {
  const feed = feedOf(subject)
  return `
  SELECT json_build_object('problem', problem,
    'lineage', CASE WHEN NOT pg_is_in_recovery() THEN ${lineageOf(feed)} END,
    'tables', (SELECT count(*) FROM (${tablesOf(feed)}) ours),
    'hidden', EXISTS (SELECT FROM (${tablesOf(feed)}) ours WHERE row_security_active(oid)),
    'grant', CASE WHEN NOT ${mayUse(feed, "current_user")} THEN ${grantTo(feed, "current_user")} END,
    'table', CASE WHEN target.oid IS NOT NULL THEN json_build_object('oid', target.oid::text, 'label', label, 'source', source::text,
      'shape', jsonb_set(present, '{meanings,outbox}', to_jsonb(${reachOf(feed)})), 'recorded', ${RECORDED},
      'terms', ${TERMS}, 'mayRecord', ${mayRecord(feed, "proowner")},
      'columns', ARRAY(
        SELECT json_build_object('name', wanted, 'type', format_type(atttypid, atttypmod), 'isArray', t.typcategory = 'A',
          'category', CASE WHEN item.typoutput = 'uuid_out'::regproc THEN 'E' ELSE item.typcategory::text END,
          'zoneless', item.typoutput = 'timestamp_out'::regproc)
        FROM unnest(${textArray(subject.columnNames)}) wanted
        JOIN pg_attribute ON attrelid = target.oid AND attname = wanted::name JOIN pg_type t ON t.oid = atttypid,
        LATERAL (SELECT * FROM pg_type WHERE oid = CASE WHEN t.typcategory = 'A' THEN t.typelem ELSE t.oid END OR oid = t.oid ORDER BY oid = t.oid LIMIT 1) item)
    ) END,
    'unwatched', (
      SELECT json_build_object('table', key::oid::regclass::text, 'enabled', tgenabled)
      FROM jsonb_each(present -> 'members') LEFT JOIN pg_trigger ON tgrelid = key::oid AND tgname = target.trigger::name
      WHERE target.oid IS NOT NULL AND value ->> 'rows' IS NULL ORDER BY tgenabled = 'O' NULLS FIRST, key::oid LIMIT 1)
  )::text FROM (${locate(subject)} OFFSET 0) target
  LEFT JOIN pg_proc ON proname = target.trigger::name AND pronamespace = ${feed.namespace},
  LATERAL (SELECT CASE WHEN target.oid IS NOT NULL THEN ${shapeUnder("target.trigger")} END AS present OFFSET 0) shaped`
}

const feedProblem = ({ lineage, tables, hidden, grant, problem, table }: Facts): string | undefined => {
  if (lineage === null) return "this server is a standby. Give the watcher a client of the primary."
  if (tables < 3)
    return (
      problem ??
      `${table?.recorded ? "its outbox is missing or incomplete" : "its triggers are not installed"}. ${INSTALL}`
    )
  if (hidden) return `row-level security hides its outbox. ${INSTALL}`
  return grant === null ? undefined : `this role may not use the outbox. As its owner, run: ${grant}`
}

const termsProblem = ({ tracked, ignored, blooms }: NonNullable<Table["terms"]>, { tracking }: Subject) => {
  const lacks = (bloom: Filtered) => !blooms.some(({ cache, key }) => cache === bloom.cache && key === bloom.key)
  if (tracking && !tracked) return `its triggers were installed for watchers only. ${INSTALL}`
  if (tracking?.bloom && lacks(tracking.bloom)) return `its \`bloom\` is not installed. ${INSTALL}`
  const missed = ignored.filter((column) => !tracking?.ignore.includes(column))
  return missed.length === 0 ? undefined : `its triggers ignore changes of ${JSON.stringify(missed)}. ${INSTALL}`
}

const triggerProblem = ({ unwatched, table }: Facts, subject: Subject): string | undefined => {
  if (!table?.recorded || !table.terms) return `its triggers are not installed. ${INSTALL}`
  if (unwatched !== null) {
    const states: Record<string, string> = { O: "does not fire under session_replication_role = replica" }
    const state = unwatched.enabled === null ? "is missing" : (states[unwatched.enabled] ?? "is disabled")
    return `the trigger on ${unwatched.table} ${state}. ${INSTALL}`
  }
  if (!table.mayRecord) return `the owner of its trigger may not write to the outbox. ${INSTALL}`
  if (table.shape.members[table.oid]!.truncate === null)
    return `the trigger for TRUNCATE is missing or disabled. ${INSTALL}`
  return subject.columnNames.every((name) => table.recorded!.includes(name))
    ? termsProblem(table.terms, subject)
    : `the triggers record the columns ${JSON.stringify(table.recorded)}, and this watcher expects ${JSON.stringify(subject.columnNames)}. ${INSTALL}`
}

export const inspect = (query: Query, subject: Subject): Effect.Effect<Finding, SqlError> => {
  const text = factsQuery(subject)
  return Effect.map(
    Effect.suspend(() => query(text)),
    ([json]) => {
      const facts: Facts = JSON.parse(json!)
      const unusable = feedProblem(facts)
      return {
        problem: unusable ?? facts.problem ?? triggerProblem(facts, subject),
        blind: unusable !== undefined || !facts.table?.mayRecord || facts.unwatched !== null,
        lineage: unusable === undefined ? facts.lineage! : undefined,
        table: facts.table ?? undefined,
      }
    },
  )
}
