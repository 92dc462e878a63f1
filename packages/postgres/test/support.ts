import { execFile } from "node:child_process"
import { join } from "node:path"
import { promisify } from "node:util"
import { PgClient } from "@effect/sql-pg"
import { pacer, startPostgres } from "@seawall/servers"
import { Context, Effect, Exit, Layer, Logger, Metric, Redacted, Schema, Scope } from "effect"
import { SqlClient } from "effect/sql"
import { afterAll, expect, it } from "vitest"
import { Postgres } from "../src/index.ts"
import { feedOf } from "../src/internal/sql/tables.ts"

const fileScope = Scope.makeUnsafe()
afterAll(() => Effect.runPromise(Scope.close(fileScope, Exit.void)))

/** Acquires a resource when a test first needs it, and keeps it for the file. */
export const shared = (resource) => Effect.runSync(Effect.cached(Scope.provide(resource, fileScope)))

export const postgres = shared(startPostgres)

export const clientOf = (layer) => Effect.map(Layer.build(layer), Context.get(SqlClient.SqlClient))

export const as = (sql) => Effect.provideService(SqlClient.SqlClient, sql)

/** Runs a probe until `check` stops throwing, and fails with its last complaint if that takes too long. */
export const eventually = (probe, check, timeoutMs = 40_000) =>
  Effect.gen(function* () {
    const pace = pacer(timeoutMs, 100)
    const attempt = Effect.map(Effect.isEffect(probe) ? probe : Effect.sync(probe), check)
    for (;;) {
      const pauseMs = pace()
      const exit = yield* Effect.exit(attempt)
      if (Exit.isSuccess(exit) || pauseMs === undefined) return yield* exit
      yield* Effect.sleep(pauseMs)
    }
  })

/** A window in which something must not happen. */
export const quietFor = (millis) => Effect.sleep(millis)

export const range = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index)

const textsOf = (sql, text) => Effect.map(sql.unsafe(text).valuesUnprepared, (rows) => rows.map(([value]) => value))

const outboxesOf = (sql) =>
  textsOf(sql, "SELECT oid::regclass::text FROM pg_class WHERE relname ~ '^seawall_.*_outbox$' ORDER BY relname")

/** The sum of a count over every feed. `text` gets the name of one of its tables from that table's kind. */
const overFeeds = (sql, text) =>
  Effect.gen(function* () {
    const count = (outbox) => textsOf(sql, `SELECT (${text((kind) => outbox.replace(/outbox$/, kind))})::int`)
    return (yield* Effect.forEach(yield* outboxesOf(sql), count)).flat().reduce((sum, some) => sum + some, 0)
  })

/** What a test may do with its database. `run` takes statements that end in a semicolon and a line break. */
export const helpers = (sql, logs) => {
  const owed = overFeeds(
    sql,
    (table) => `(SELECT count(*) FROM ${table("batches")}) + (
      SELECT count(*) FROM ${table("consumers")} JOIN ${table("outbox")} USING (source) WHERE NOT pg_visible_in_snapshot(made_by, passed))`,
  )
  return {
    sql,
    logs,
    outboxes: outboxesOf(sql),
    /** How many rows the outboxes hold. */
    depth: overFeeds(sql, (table) => `SELECT count(*) FROM ${table("outbox")}`),
    owed,
    consumers: overFeeds(sql, (table) => `SELECT count(passed) FROM ${table("consumers")}`),
    /** Waits until no consumer owes anything. */
    drained: eventually(owed, (count) => expect(count, "rows and batches that wait").toBe(0)),
    values: (text) => textsOf(sql, text),
    run: (script) => Effect.forEach(script.split(";\n"), (statement) => sql.unsafe(statement).unprepared),
    logged: (words) =>
      eventually(
        () => logs.join("\n"),
        (text) => expect(text).toContain(words),
      ),
  }
}

/** A test with a client, logs and metrics of its own. */
export const scenario = (define, name, open, steps) =>
  define(name, ({ signal }) =>
    Effect.gen(function* () {
      const logs = []
      const { sql, ...rest } = yield* open
      yield* Effect.gen(() => steps({ ...helpers(sql, logs), ...rest })).pipe(
        Effect.scoped,
        as(sql),
        Effect.provideService(Metric.MetricRegistry, new Map()),
        Effect.provide(Logger.layer([Logger.map(Logger.formatSimple, (line) => void logs.push(line))])),
      )
    }).pipe(Effect.scoped, (test) => Effect.runPromise(test, { signal })),
  )

let databases = 0

export const newDatabase = Effect.gen(function* () {
  const server = yield* postgres
  const database = `test${++databases}`
  yield* server.psql(`CREATE DATABASE ${database}`)
  const connect = ({ user = "postgres", ...options } = {}) =>
    clientOf(
      PgClient.layer({
        url: Redacted.make(`postgres://${user}@${server.host}:${server.port}/${database}`),
        maxConnections: 4,
        ...options,
      }),
    )
  return {
    sql: yield* connect(),
    server,
    database,
    connect,
    psql: (script, user) => server.psql(`\\connect ${database}\n${script}`, user),
  }
})

/** Each has a database of its own, so they run side by side. */
export const onPostgres = (name, steps) => scenario(it.concurrent, name, newDatabase, steps)

export const ITEMS = "CREATE TABLE items (id int PRIMARY KEY, category text DEFAULT 'lamps', price int DEFAULT 1)"

export const changesOf = (options) =>
  Postgres.changes({ name: "shop", table: "items", columns: Schema.Struct({ id: Schema.Int }), ...options })

export const items = changesOf()

/** The names of the tables of `items`' feed. */
export const feed = feedOf(items)

const watchAndNote = Effect.fnUntraced(function* (
  changes,
  { onRows = () => Effect.void, onAll = Effect.void, ...options } = {},
  started,
) {
  const seen = {
    started,
    rows: [],
    sweeps: 0,
    ids: () => [...new Set(seen.rows.map(({ id }) => id))].sort((a, b) => a - b),
    swept: (count, why) =>
      eventually(
        () => seen.sweeps,
        (sweeps) =>
          expect(sweeps, why).toSatisfy((sweeps) => (typeof count === "number" ? sweeps === count : count(sweeps))),
      ),
  }
  yield* Postgres.watch(changes, {
    onRows: (rows) => Effect.map(onRows(rows), () => seen.rows.push(...rows)),
    onAll: Effect.suspend(() =>
      seen.started ? Effect.map(onAll, () => seen.sweeps++) : Effect.sync(() => (seen.started = true)),
    ),
    // Idle polls would be most of these tests' CPU.
    pollInterval: 200,
    ...options,
  })
  return seen
})

/** Watches, and notes what the handlers were given once they have succeeded. */
export const observe = (changes, options) => watchAndNote(changes, options, true)

/** The same as a new consumer, from the end of the sweep that it starts with. */
export const installAndObserve = Effect.fnUntraced(function* (changes, options) {
  yield* Postgres.install(changes)
  const seen = yield* watchAndNote(changes, options, false)
  const owed = textsOf(yield* SqlClient.SqlClient, `SELECT lane FROM ${feedOf(changes).batches} WHERE lane = 'sweep'`)
  yield* eventually(owed, (sweeps) => expect([seen.started, sweeps]).toEqual([true, []]))
  return seen
})

/** Leaves a consumer that no watcher runs, and that the next `observe` resumes. */
export const installAndLeave = (changes, options) => Effect.scoped(installAndObserve(changes, options))

/** The message with which an effect refuses a set-up. */
export const refusal = (effect) =>
  Effect.map(Effect.flip(effect), (error) => {
    expect(error._tag, String(error.cause?.cause)).toBe("PostgresSetupError")
    return error.message
  })

export const metric = (id, attributes = {}) =>
  Effect.map(Metric.snapshot, (all) => {
    const matches = (series) => Object.entries(attributes).every(([name, value]) => series.attributes[name] === value)
    const state = all.find((series) => series.id === id && matches(series))?.state
    return state?.value ?? state?.count
  })

/** A database's dump, as a script for `psql`. */
export const dump = Effect.fnUntraced(function* ({ psql, host, port }, database, ...flags) {
  const program = join(yield* psql("SELECT setting FROM pg_config WHERE name = 'BINDIR'"), "pg_dump")
  const target = ["-h", host, "-p", String(port), "-U", "postgres", database]
  return (yield* Effect.promise(() => promisify(execFile)(program, [...flags, ...target]))).stdout
})
