/**
 * Triggers record each change of a table in an outbox, in the writer's own transaction. Watchers hand those changes to
 * your handlers, and keep them until a handler has succeeded in every consumer. `layer` needs no handler: it invalidates
 * what `withSqlTracking` has seen lookups read.
 *
 * @module
 */
import { type CacheStore, Options } from "@seawall/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import { columnNames } from "./internal/rows.ts"
import { installStatement, uninstallStatement } from "./internal/sql/install.ts"
import { MAX_ROWS, schemaName, sqlName } from "./internal/sql/names.ts"
import { dollarQuoted, REFUSED, type Subject } from "./internal/sql/text.ts"
import { type LayerOptions, subjectsOf, type TableOptions } from "./internal/tracking/options.ts"
import { SqlTracking } from "./internal/tracking/service.ts"
import { startTracking } from "./internal/tracking/start.ts"
import {
  database,
  type SqlClient,
  type SqlError,
  type Statement,
  serverMessage,
  sqlState,
} from "./internal/unstable.ts"
import type { Edit } from "./internal/watch/batch.ts"
import { callerOf } from "./internal/watch/frames.ts"
import { startWatcher } from "./internal/watch/start.ts"
import { PostgresSetupError } from "./PostgresSetupError.ts"

/** The options of `changes`. */
export interface ChangesOptions<Row> {
  /** Names the feed. All its tables share one outbox, which a process polls once. */
  readonly name: string
  /** The schema for the feed's own tables and functions, just as it is spelt. `seawall` by default. */
  readonly schema?: string | undefined
  /** As in SQL, such as `shop.products` or `"Shop"."Products"`, or just as it is spelt. */
  readonly table: string
  /** A `Schema.Struct` of the columns that the handler needs. No other is recorded for it. */
  readonly columns: Schema.Decoder<Row>
  /** When more changed rows than this are waiting, `onAll` stands in for them. 100,000 by default, and it may be infinite. */
  readonly maxRows?: number | undefined
}

/** What to record of a table. */
export interface Changes<Row> extends ChangesOptions<Row> {
  readonly schema: string
  readonly maxRows: number
  /** The names that the columns have in the database, in order. */
  readonly columnNames: ReadonlyArray<string>
}

/** The options of `install` and `installSql`. */
export interface InstallOptions {
  /** The roles that will watch, apart from the table's owner. Roles that only write to the table need nothing. */
  readonly watchers?: ReadonlyArray<string> | undefined
}

export { type Edit, type LayerOptions, SqlTracking, type TableOptions }

/** The options of `watch`. A handler may get a change more than once, in any order, and while another call runs. */
export interface WatchOptions<Row, RowsServices = never, AllServices = never> {
  /** Gets the old and the new version of each changed row. Equal versions in a batch come once. `edits` has them in pairs. */
  readonly onRows: (
    rows: ReadonlyArray<Row>,
    edits: ReadonlyArray<Edit<Row>>,
  ) => Effect.Effect<unknown, unknown, RowsServices>
  /** Invalidates all that depends on the table. It stands for any change that cannot go to `onRows`. */
  readonly onAll: Effect.Effect<unknown, unknown, AllServices>
  /** How long an idle watcher waits before it looks again. 50 ms by default. */
  readonly pollInterval?: Options.DurationInput | undefined
  /** How many changed rows are taken at once. 1,000 by default. */
  readonly batchSize?: number | undefined
  /** How long a handler may run before that counts as a failure. 30 seconds by default. */
  readonly timeout?: Options.DurationInput | undefined
  /** How often `onRows` is tried on a row before `onAll` stands in. 5 by default. An outage of the store uses none up. */
  readonly attempts?: number | undefined
  /** Change it when the handlers come to do something else with the same caches. Two versions never share work. */
  readonly version?: string | number | undefined
  /** How long changes are kept for this consumer after its last process has gone. 1 minute by default, and at least 5 seconds. */
  readonly keepFor?: Options.DurationInput | undefined
}

/**
 * Describes what to record of a table. It touches no database.
 *
 * @example
 * ```ts
 * import { Postgres } from "@seawall/postgres"
 * import { Schema } from "effect"
 *
 * export const changes = Postgres.changes({ name: "shop", table: "products", columns: Schema.Struct({ id: Schema.Int }) })
 * ```
 */
export const changes = <Row>({
  name,
  schema = "seawall",
  table,
  columns,
  maxRows = MAX_ROWS,
}: ChangesOptions<Row>): Changes<Row> => ({
  name: sqlName("Postgres.changes: name", name),
  schema: schemaName("Postgres.changes: schema", schema),
  table: sqlName("Postgres.changes: table", table),
  columns,
  columnNames: columnNames(columns).map((column) => sqlName("Postgres.changes: a column's name", column)),
  maxRows: maxRows === Infinity ? maxRows : Options.integer("Postgres.changes: maxRows", maxRows, 1),
})

/** What can be installed: one table's changes, or the options of `layer`. */
export type Installable = Changes<unknown> | LayerOptions

const tablesIn = (what: Installable): ReadonlyArray<Subject> => ("columnNames" in what ? [what] : subjectsOf(what))

const installStatements = (what: Installable, { watchers = [] }: InstallOptions = {}) => {
  if (!Array.isArray(watchers)) Options.refuse("Postgres.install: watchers", "an array of roles", watchers)
  const roles = watchers.map((role) => sqlName("Postgres.install: a watcher's role", role))
  return tablesIn(what).map((subject) => installStatement(subject, roles))
}

const asOne = (statements: ReadonlyArray<string>) => {
  const each = statements.map((statement) => `EXECUTE ${dollarQuoted("table", statement)};\n`)
  return statements.length === 1 ? statements[0]! : `DO ${dollarQuoted("tables", `BEGIN\n${each.join("")}END`)};\n`
}

/** What `install` runs, as one statement for a migration tool. */
export const installSql = (what: Installable, options?: InstallOptions): string =>
  asOne(installStatements(what, options))

/** What `uninstall` runs, as one statement for a migration tool. */
export const uninstallSql = (what: Installable): string => asOne(tablesIn(what).map(uninstallStatement))

const runSetup = (statement: string): Effect.Effect<void, PostgresSetupError | SqlError, SqlClient> =>
  Effect.gen(function* () {
    const { query, readCommitted, inTransaction } = yield* database
    // Whoever has waited for another installer must then see what that one made.
    yield* (yield* inTransaction) ? query(statement) : readCommitted(query(statement))
  }).pipe(
    Effect.mapError((error) =>
      sqlState(error) === REFUSED ? new PostgresSetupError({ message: serverMessage(error)! }) : error,
    ),
  )

/**
 * Creates the outbox and the triggers, or repairs them. Every process may run it at start: where nothing is amiss, it
 * does not lock the table.
 */
export const install = (
  what: Installable,
  options?: InstallOptions,
): Effect.Effect<void, PostgresSetupError | SqlError, SqlClient> =>
  Effect.forEach(installStatements(what, options), runSetup, { discard: true })

/** Removes a table's triggers and waiting changes, and with a name's last table its outbox. It succeeds where there is nothing. */
export const uninstall = (what: Installable): Effect.Effect<void, PostgresSetupError | SqlError, SqlClient> =>
  Effect.forEach(tablesIn(what).map(uninstallStatement), runSetup, { discard: true })

/**
 * Follows some tables for `withSqlTracking`. It gives a `SqlClient` that wraps the one it is given, and through which a
 * write returns only once the caches show it.
 *
 * @example
 * ```ts
 * import { Postgres } from "@seawall/postgres"
 *
 * export const TrackedSql = Postgres.layer({ name: "shop", tables: ["products", { name: "users", ignore: ["last_seen"] }] })
 * ```
 */
export const layer = (
  options: LayerOptions,
): Layer.Layer<SqlClient | SqlTracking, PostgresSetupError | SqlError, SqlClient | CacheStore> => {
  const installs = Options.oneOf("Postgres.layer: install", options.install ?? true, [true, false])
  return Layer.effectContext(startTracking(subjectsOf(options), installs ? install(options) : Effect.void))
}

/**
 * Waits, as a write through the Layer's client does, until the caches show all that has been committed. Use it after a
 * `SELECT` that writes, and in tests. In a transaction it does so after the COMMIT.
 */
export const settle: Effect.Effect<void, never, SqlTracking> = SqlTracking.use(({ settle }) => settle)

/** Says in plain words what a statement depends on, or why it would not be stored. It does not run the statement. */
export const explain = (statement: Statement<unknown> | string): Effect.Effect<string, never, SqlTracking> =>
  SqlTracking.use(({ explain }) =>
    typeof statement === "string" ? explain(statement, []) : explain(...statement.compile()),
  )

/** Checks the set-up, and then hands changes to the handlers in the background until the scope closes. */
export const watch = <Row, RowsServices = never, AllServices = never>(
  changes: Changes<Row>,
  options: WatchOptions<Row, RowsServices, AllServices>,
): Effect.Effect<void, PostgresSetupError | SqlError, SqlClient | Scope.Scope | RowsServices | AllServices> => {
  const { onAll, pollInterval = 50, batchSize = 1_000, timeout = "30 seconds", attempts = 5 } = options
  const { version = "", keepFor = "1 minute" } = options
  const onRows = Options.callback("Postgres.watch: onRows", options.onRows)
  if (!Effect.isEffect(onAll)) Options.refuse("Postgres.watch: onAll", "an Effect", onAll)
  const settings = {
    pollMs: Options.positiveDuration("Postgres.watch: pollInterval", pollInterval),
    batchSize: Options.integer("Postgres.watch: batchSize", batchSize, 1),
    timeoutMs: Options.positiveDuration("Postgres.watch: timeout", timeout),
    attempts: Options.integer("Postgres.watch: attempts", attempts, 1),
    keepMs: Math.ceil(Options.positiveDuration("Postgres.watch: keepFor", keepFor)),
  }
  if (settings.keepMs < 5_000 || settings.keepMs > 365 * 24 * 3_600_000) {
    Options.refuse("Postgres.watch: keepFor", "from 5 seconds to a year", keepFor)
  }
  if (typeof version !== "string" && typeof version !== "number") {
    Options.refuse("Postgres.watch: version", "a text or a number", version)
  }
  const site = callerOf(watch)
  const signature = JSON.stringify([site, String(onRows), String(version), changes.columnNames])
  if (settings.pollMs === Infinity) Options.refuse("Postgres.watch: pollInterval", "finite", pollInterval)
  return startWatcher<Row, RowsServices | AllServices>(
    changes,
    { ...settings, site, signature },
    {
      onRows: (rows, edits) => Effect.suspend(() => Options.effect("Postgres.watch: onRows", onRows(rows, edits))),
      onAll,
    },
  )
}
