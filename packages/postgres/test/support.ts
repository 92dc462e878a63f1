import { PgClient } from "@effect/sql-pg"
import { startPostgres } from "@seawall/servers"
import { Context, Effect, Exit, Layer, Logger, Metric, Redacted, Schema, Scope } from "effect"
import { SqlClient } from "effect/sql"
import { afterAll, expect, it } from "vitest"
import { Postgres } from "../src/index.ts"

const fileScope = Scope.makeUnsafe()
afterAll(() => Effect.runPromise(Scope.close(fileScope, Exit.void)))

/** Acquires a resource when a test first needs it, and keeps it for the file. */
export const shared = (resource) => Effect.runSync(Effect.cached(Scope.provide(resource, fileScope)))

export const postgres = shared(startPostgres)

export const clientOf = (layer) => Effect.map(Layer.build(layer), Context.get(SqlClient.SqlClient))

export const as = (sql) => Effect.provideService(SqlClient.SqlClient, sql)

/** Runs a probe until `check` stops throwing, and fails with its last complaint if that takes too long. */
export const eventually = (probe, check, timeoutMs = 20_000) =>
  Effect.gen(function* () {
    const deadline = performance.now() + timeoutMs
    const attempt = Effect.map(Effect.isEffect(probe) ? probe : Effect.sync(probe), check)
    for (;;) {
      const exit = yield* Effect.exit(attempt)
      if (Exit.isSuccess(exit) || performance.now() > deadline) return yield* exit
      yield* Effect.sleep(20)
    }
  })

/** A window in which something must not happen. */
export const quietFor = (millis) => Effect.sleep(millis)

export const range = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index)

const textsOf = (sql, text) => Effect.map(sql.unsafe(text).valuesUnprepared, (rows) => rows.map(([value]) => value))

/** What a test may do with its database. `run` takes statements that end in a semicolon and a line break. */
const helpers = (sql, logs) => {
  const outboxes = textsOf(
    sql,
    "SELECT attrelid::regclass::text FROM pg_attribute JOIN pg_class c ON c.oid = attrelid WHERE attname = 'made_by' AND relkind = 'r'",
  )
  const depth = Effect.gen(function* () {
    const counts = yield* Effect.forEach(yield* outboxes, (name) => textsOf(sql, `SELECT count(*)::int FROM ${name}`))
    return counts.flat().reduce((sum, count) => sum + count, 0)
  })
  return {
    sql,
    logs,
    outboxes,
    depth,
    drained: eventually(depth, (rows) => expect(rows, "rows in the outbox").toBe(0)),
    values: (text) => textsOf(sql, text),
    run: (script) => Effect.forEach(script.split(";\n"), (statement) => sql.unsafe(statement).unprepared),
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

const newDatabase = Effect.gen(function* () {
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

/** Watches, and notes what the handlers were given once they have succeeded. */
export const observe = Effect.fnUntraced(function* (
  changes,
  { onRows = () => Effect.void, onAll = Effect.void, ...options } = {},
) {
  const seen = { rows: [], sweeps: 0, ids: () => [...new Set(seen.rows.map(({ id }) => id))].sort((a, b) => a - b) }
  yield* Postgres.watch(changes, {
    onRows: (rows) => Effect.map(onRows(rows), () => seen.rows.push(...rows)),
    onAll: Effect.map(onAll, () => seen.sweeps++),
    ...options,
  })
  return seen
})

export const installAndObserve = (changes, options) =>
  Effect.andThen(Postgres.install(changes), observe(changes, options))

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
