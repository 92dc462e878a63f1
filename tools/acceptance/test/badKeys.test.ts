import { PgClient } from "@effect/sql-pg"
import { Pipeline, withNullSentinel } from "@seawall/core"
import { startPostgres } from "@seawall/servers"
import { Context, Effect, Layer, Option, Redacted, Schema } from "effect"
import { SqlClient } from "effect/sql"
import { expect } from "vitest"
import { range, scenario, together } from "./support/scenario.ts"
import { memoryStore } from "./support/stores.ts"

scenario("on a uuid column, a text that is no uuid and one in upper case fail alone", function* () {
  const { url } = yield* startPostgres
  const sql = Context.get(yield* Layer.build(PgClient.layer({ url: Redacted.make(url) })), SqlClient.SqlClient)
  yield* sql`CREATE TABLE users AS SELECT md5(n::text)::uuid AS id, n FROM generate_series(0, 18) n`
  const ids = (yield* sql`SELECT id FROM users ORDER BY n`).map(({ id }) => id)
  const lookupMany = (keys) =>
    Effect.map(sql`SELECT id, n FROM users WHERE ${sql.in("id", keys)}`, (rows) =>
      rows.map(({ id, n }) => [id, Option.some(n)]),
    )
  const pipeline = Pipeline.make({ name: "user", value: Schema.Option(Schema.Int), ttl: "1 hour", lookupMany })
  const cache = yield* (yield* memoryStore).build(pipeline.pipe(withNullSentinel()))
  const outcome = (key) =>
    Effect.match(cache.get(key), {
      onSuccess: Option.getOrNull,
      onFailure: (error) => (error._tag === "CacheError" ? error.reason._tag : error._tag),
    })

  for (const [odd, from, error] of [
    ["undefined", 0, "SqlError"],
    [ids[0].toUpperCase(), 1, "InvalidKey"],
    [ids[0].toUpperCase(), 0, "InvalidKey"],
    [ids[0].replaceAll("-", ""), 0, "InvalidKey"],
  ]) {
    yield* cache.invalidateAll
    expect(yield* Effect.forEach([odd, ...ids.slice(from)], outcome, together)).toEqual([
      error,
      ...range(19).slice(from),
    ])
  }
})
