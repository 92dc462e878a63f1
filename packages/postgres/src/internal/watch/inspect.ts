/**
 * Reads the catalog, to tell whether a table's changes are being recorded as a watcher expects.
 *
 * @module
 */
import * as Effect from "effect/Effect"
import { GRANT } from "../sql/install.ts"
import { locate } from "../sql/locate.ts"
import { type Shape, shape } from "../sql/shape.ts"
import { type Subject, textArray } from "../sql/text.ts"
import type { Query, SqlError } from "../unstable.ts"

const INSTALL = "Run Postgres.install(changes), or the text of Postgres.installSql(changes) in a migration."

interface Located {
  readonly problem: string | null
  readonly label: string
  readonly outbox: string
  readonly standby: boolean
  /** The statement that would let this role watch. It is empty where none is needed, and null without an outbox. */
  readonly grant: string | null
  readonly zoneless: ReadonlyArray<string>
}

/** What a watcher works with. */
export interface Installation {
  /** The table's name with its schema. */
  readonly label: string
  readonly outbox: string
  /** The columns whose type is `timestamp`. */
  readonly zoneless: ReadonlyArray<string>
  /** The shape that was last accounted for, and the present one, from one snapshot. */
  readonly known: Shape
  readonly present: Shape
}

export interface Finding {
  /** The cause and the remedy, if anything is wrong. */
  readonly problem: string | undefined
  /** Whether changes may be going unrecorded. */
  readonly blind: boolean
  readonly installation: Installation | undefined
}

const locatedQuery = (subject: Subject) => `
  SELECT json_build_object('problem', problem, 'label', label, 'outbox', outbox, 'standby', pg_is_in_recovery(),
    'grant', (
      SELECT CASE WHEN count(*) <> count(allowed) THEN NULL WHEN bool_and(allowed) THEN '' ELSE format('${GRANT}', outbox, current_user) END
      FROM unnest(ARRAY[outbox, outbox || '_state']) relation, unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) privilege,
        has_table_privilege(to_regclass(relation)::oid, privilege) allowed),
    'zoneless', ARRAY(
      SELECT wanted FROM unnest(${textArray(subject.columnNames)}) wanted
      JOIN pg_attribute ON attrelid = target.oid AND attname = wanted::name JOIN pg_type t ON t.oid = atttypid
      WHERE 'timestamp'::regtype IN (t.oid, t.typelem, t.typbasetype))
  )::text FROM (${locate(subject)}) target`

const stateQuery = (subject: Subject, outbox: string) => `
  SELECT json_build_object('columns', state.columns, 'known', state.shape, 'present', present, 'unwatched', (
    SELECT json_build_object('table', key::oid::regclass::text, 'enabled', tgenabled)
    FROM jsonb_each(present -> 'members') LEFT JOIN pg_trigger ON tgrelid = key::oid AND tgname = target.base::name
    WHERE value ->> 'rows' IS NULL ORDER BY tgenabled = 'O' NULLS FIRST, key::oid LIMIT 1),
    'truncate', present -> 'members' -> target.oid::text ->> 'truncate'
  )::text FROM ${outbox}_state state, (${locate(subject)}) target, LATERAL (SELECT ${shape} AS present OFFSET 0) surveyed
  WHERE target.oid IS NOT NULL`

interface State extends Pick<Installation, "known" | "present"> {
  readonly columns: ReadonlyArray<string>
  readonly unwatched: { readonly table: string; readonly enabled: string | null } | null
  readonly truncate: string | null
}

const triggerProblem = ({ unwatched, truncate, columns }: State, subject: Subject): string | undefined => {
  if (unwatched !== null) {
    const states: Record<string, string> = { O: "does not fire under session_replication_role = replica" }
    const state = unwatched.enabled === null ? "is missing" : (states[unwatched.enabled] ?? "is disabled")
    return `the trigger on ${unwatched.table} ${state}. ${INSTALL}`
  }
  if (truncate === null) return `the trigger for TRUNCATE is missing or disabled. ${INSTALL}`
  const [recorded, wanted] = [JSON.stringify(columns), JSON.stringify(subject.columnNames)]
  return recorded === wanted
    ? undefined
    : `the triggers record the columns ${recorded}, and this watcher expects ${wanted}. ${INSTALL}`
}

export const inspect = (query: Query, subject: Subject): Effect.Effect<Finding, SqlError> =>
  Effect.gen(function* () {
    const unusable = (problem: string): Finding => ({ problem, blind: true, installation: undefined })
    const located: Located = JSON.parse((yield* query(locatedQuery(subject)))[0]!)
    if (located.standby) return unusable("this server is a standby. Give the watcher a client of the primary.")
    if (located.grant === null) return unusable(located.problem ?? `its triggers are not installed. ${INSTALL}`)
    if (located.grant !== "")
      return unusable(`this role may not use the outbox. As the table's owner, run: ${located.grant};`)
    const [json] = yield* query(stateQuery(subject, located.outbox))
    if (json === undefined) return unusable(`the table ${located.outbox}_state has been emptied. ${INSTALL}`)
    const state: State = JSON.parse(json)
    return {
      problem: located.problem ?? triggerProblem(state, subject),
      blind: state.unwatched !== null,
      installation: { ...located, known: state.known, present: state.present },
    }
  })
