/**
 * In Postgres a setting outlasts the savepoint that made it, unless that is rolled back. So a guest runs in a savepoint which
 * is. Only one that has written must be kept, and then each setting is put back that it could have changed.
 *
 * @module
 */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Semaphore from "effect/Semaphore"
import type { SqlConnection } from "../../../unstable.ts"

export type Statement = readonly [sql: string, params: ReadonlyArray<unknown>]

/** Runs before each statement of the guest. One that is not its `own` is from a guest of its, which tidies up by itself. */
export type OnStatement = (statement: Statement, own: boolean) => Effect.Effect<void>

/** A savepoint that has written, even in a function, holds a lock on an id of its own. */
const WRITERS = `SELECT CASE WHEN txid_current_if_assigned() IS NULL THEN 0 ELSE
  (SELECT count(*)::int FROM pg_catalog.pg_locks WHERE locktype = 'transactionid' AND pid = pg_backend_pid()) END`
/** These take no such id where they reach a foreign table or a listener. */
const WRITES = /^\s*(insert|update|delete|merge|notify)\b|\bpg_notify\b/i
const SETS =
  /\bset_config\s*\(\s*(?:'([^']+)'|\$(\d+))|(?:\bset\s+local|(?:^|;|\*\/)\s*(?:re)?set(?:\s+session)?)\s+([\w."]+)/gi
/** Postgres cannot list an application's own settings. These are the ones that its functions and policies name, with their values. */
const NAMED_IN_DATABASE = String.raw`SELECT name, current_setting(name, true) FROM (
  SELECT lower(found[1]) FROM (
    SELECT prosrc FROM pg_catalog.pg_proc AS proc WHERE oid >= 16384 AND NOT EXISTS (
      SELECT FROM pg_catalog.pg_depend WHERE classid = proc.tableoid AND objid = proc.oid AND deptype = 'e')
    UNION ALL SELECT concat(qual, with_check) FROM pg_catalog.pg_policies
  ) AS code(source), regexp_matches(source, $$\m(?:(?:set_config|current_setting)\s*\(\s*'|set\s+(?:local\s+)?)(\w+(?:\.\w+)+)$$, 'gi') AS found
  UNION VALUES ('role'), ('search_path')) AS setting(name)`
const PUT_BACK = "SELECT set_config($1, $2, true) WHERE coalesce(current_setting($1, true), '') <> $2"
/** The settings that have a syntax of their own, by its first word. */
const ALIASES = new Map([
  ["time", "timezone"],
  ["schema", "search_path"],
  ["session", "session_authorization"],
  ["authorization", "session_authorization"],
])

const settingsIn = ([sql, params]: Statement): Array<string> =>
  Array.from(sql.matchAll(SETS), ([, quoted, parameter, word]) => {
    const name = `${quoted ?? word ?? params[Number(parameter) - 1]}`.replaceAll('"', "").toLowerCase()
    return ALIASES.get(name) ?? name
  })

const isPostgres = new WeakMap<SqlConnection, boolean>()

/** What keeps one guest's settings from its host. Other databases have none that belong to a transaction. */
export const keepingSettings = (
  connection: SqlConnection,
): {
  readonly onStatement: OnStatement
  readonly around: <A, E>(guest: Effect.Effect<A, E>) => Effect.Effect<A, E>
} => {
  // Taken before the guest's statements are looked at.
  const execute = connection.executeValues?.bind(connection)
  const value = (sql: string, ...params: Array<unknown>) =>
    Effect.map(
      Effect.suspend(() => execute(sql, params)),
      (rows) => rows[0]?.[0],
    )
  const before = new Map<string, unknown>()
  let savepoint: { readonly writers: unknown } | undefined
  let wrote = false

  const begin = Effect.gen(function* () {
    if (!isPostgres.has(connection))
      isPostgres.set(connection, `${yield* value("SELECT version()")}`.startsWith("PostgreSQL"))
    if (!isPostgres.get(connection)) return
    const writers = yield* value(WRITERS)
    yield* value("SAVEPOINT seawall_guest")
    savepoint = { writers }
    for (const [name, was] of yield* execute(NAMED_IN_DATABASE, [])) before.set(`${name}`, was)
  })

  const end = Effect.gen(function* () {
    if (savepoint === undefined) return
    // It fails where a statement of the guest has, and the rollback then saves the host's transaction too.
    const now = yield* Effect.exit(value(WRITERS))
    if (Exit.isFailure(now) || (now.value === savepoint.writers && !wrote))
      yield* value("ROLLBACK TO SAVEPOINT seawall_guest")
    else for (const [name, was] of [...before].reverse()) yield* value(PUT_BACK, name, was ?? "")
    yield* value("RELEASE SAVEPOINT seawall_guest")
  })

  const remember = (name: string) =>
    Effect.map(value("SELECT current_setting($1, true)", name), (was) => {
      // Only a name with a dot can be new. Any other that is unknown was no setting, as in `SET CONSTRAINTS`.
      if (!before.has(name) && (was !== null || name.includes("."))) before.set(name, was)
    })

  // Where one of these statements fails, so does the next of the guest or of its host, which then reports it.
  const inOrder = Semaphore.makeUnsafe(1)
  const step = (effect: Effect.Effect<unknown, unknown>) =>
    inOrder.withPermit(Effect.uninterruptible(Effect.ignore(effect)))
  let begun = false

  return {
    onStatement: (statement, own) => {
      wrote ||= WRITES.test(statement[0])
      if (!own) return Effect.void
      return step(
        Effect.gen(function* () {
          if (!begun) {
            begun = true
            yield* begin
          }
          if (savepoint !== undefined) yield* Effect.forEach(settingsIn(statement), remember)
        }),
      )
    },
    around: (guest) => Effect.ensuring(guest, step(end)),
  }
}
