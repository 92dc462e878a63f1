/** The two databases that statements are tried on, and a cache whose keys are statements. */
import { PgliteClient } from "@effect/sql-pglite"
import { MemoryStore, Pipeline } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { startRedis } from "@seawall/servers"
import { Effect, Layer, Schema } from "effect"
import { SqlClient } from "effect/sql"
import { expect } from "vitest"
import { Postgres, withSqlTracking } from "../../../src/index.ts"
import { clientOf, eventually, newDatabase, shared } from "../../support.ts"

const redis = shared(startRedis())
const pglite = shared(clientOf(PgliteClient.layer()))

/** Each opens an empty database, with a store for it. */
export const DATABASES = {
  Postgres: Effect.gen(function* () {
    const opened = yield* newDatabase
    const { url } = yield* redis
    return { ...opened, store: RedisStore.layer({ url, prefix: opened.database, timeout: "20 seconds" }) }
  }),
  PGlite: Effect.gen(function* () {
    const sql = yield* pglite
    yield* Effect.all([sql`DROP SCHEMA IF EXISTS public, seawall CASCADE`, sql`CREATE SCHEMA public`])
    yield* sql`GRANT USAGE ON SCHEMA public TO PUBLIC`
    return { sql, store: MemoryStore.layer() }
  }),
}

/** Roles belong to the server, which the tests share. */
export const role = (name, options = "") =>
  `DO $$ BEGIN CREATE ROLE ${name} ${options}; EXCEPTION WHEN duplicate_object THEN END $$`

/** Sends `{ text, params, settings }`, and gives its rows as one text, in a fixed order. */
export const send = (sql, { text, params = [], settings }) => {
  const spell = (row) => JSON.stringify(row, (_, value) => (typeof value === "bigint" ? String(value) : value))
  const rows = Effect.map(sql.unsafe(text, params).values, (rows) => rows.map(spell).sort().join("\n"))
  if (settings === undefined) return rows
  const calls = Object.keys(settings).map((_, index) => `set_config($${2 * index + 1}, $${2 * index + 2}, true)`)
  return sql.withTransaction(Effect.andThen(sql.unsafe(`SELECT ${calls}`, Object.entries(settings).flat()), rows))
}

/** `get` gives a statement's rows through a tracked cache, and says whether that was a hit. */
export const track = Effect.fnUntraced(function* (store, tables) {
  const services = yield* Layer.build(Layer.provideMerge(Postgres.layer({ name: "shop", tables }), store))
  const provide = Effect.provide(services)
  const sql = yield* provide(Effect.service(SqlClient.SqlClient))
  const keys = new WeakMap()
  const asked = new Map()
  let count = 0
  const cache = yield* provide(
    Pipeline.make({
      name: "statements",
      key: Schema.Int,
      value: Schema.String,
      ttl: "1 hour",
      lookup: (key) =>
        Effect.suspend(() => {
          asked.get(key).hit = false
          return send(sql, asked.get(key).statement)
        }),
    }).pipe(withSqlTracking(), Pipeline.build),
  )
  const get = Effect.fnUntraced(function* (statement) {
    if (!keys.has(statement)) keys.set(statement, ++count)
    const key = keys.get(statement)
    const call = { statement, hit: true }
    asked.set(key, call)
    const rows = yield* cache.get(key)
    asked.delete(key)
    return { rows, hit: call.hit }
  })
  // On a busy machine settling can run out of time, and then nothing is a hit until the process has caught up.
  const probe = { text: `SELECT count(*) FROM ${tables[0].name ?? tables[0]}` }
  const caughtUp = eventually(Effect.andThen(get(probe), get(probe)), ({ hit }) => expect(hit).toBe(true))
  yield* caughtUp
  return {
    get,
    write: (text) => sql.unsafe(text).unprepared,
    settle: Effect.andThen(provide(Postgres.settle), caughtUp),
    explain: ({ text, params = [] }) => provide(Postgres.explain(sql.unsafe(text, params))),
  }
})
