import { PgliteClient } from "@effect/sql-pglite"
import { CacheStore, MemoryStore, Pipeline } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { startRedis } from "@seawall/servers"
import { Context, Effect, Layer, Schema } from "effect"
import { SqlClient } from "effect/sql"
import { expect, it } from "vitest"
import { Postgres, withSqlTracking } from "../../src/index.ts"
import { clientOf, eventually, helpers, onPostgres, scenario, shared } from "../support.ts"

export const SHOP = `CREATE TABLE brands (id int PRIMARY KEY, name text);
CREATE TABLE products (id int PRIMARY KEY, tenant int, brand_id int, price int, seen int);
CREATE INDEX ON products (tenant);
INSERT INTO brands VALUES (1, 'oak'), (2, 'elm');
INSERT INTO products VALUES (1, 1, 1, 10, 0), (2, 2, 2, 20, 0)`

export const shop = { name: "shop", tables: ["products", "brands"] }

const redis = shared(startRedis())
let prefixes = 0

export const storeOf = (layer) => Effect.map(Layer.build(layer), Context.get(CacheStore))

/** Gives an effect that connects one more process to a new, empty store. */
export const newRedisStore = Effect.map(redis, ({ url }) => {
  const prefix = `test${++prefixes}`
  return Effect.suspend(() => storeOf(RedisStore.layer({ url, prefix, timeout: "20 seconds" })))
})

export const priceOf = (sql, id) =>
  Effect.map(sql`SELECT price FROM products WHERE id = ${id}`, ([row]) => row?.price ?? null)

/** One process: the Layer on a client and a store. Its `cache` counts the calls of a lookup, which is given the client and the key. */
export const startProcess = Effect.fnUntraced(function* (inner, store, options = shop) {
  const given = Context.add(Context.make(SqlClient.SqlClient, inner), CacheStore, store)
  const context = Context.merge(given, yield* Effect.provideContext(Layer.build(Postgres.layer(options)), given))
  const sql = Context.get(context, SqlClient.SqlClient)
  const run = (effect) => Effect.provideContext(effect, context)
  let caches = 0
  const cache = Effect.fnUntraced(function* (lookup = priceOf, { strategies = [], tracked = true, ...rest } = {}) {
    const pipeline = Pipeline.make({
      name: `cache${++caches}`,
      key: Schema.Int,
      value: Schema.Json,
      ttl: "1 hour",
      loadTimeout: "30 seconds",
      ...(!rest.lookupMany && { lookup: (key) => lookup(sql, key) }),
      ...rest,
    })
    const built = yield* run(Pipeline.build(pipeline.pipe(...(tracked ? [withSqlTracking()] : []), ...strategies)))
    const loads = Effect.map(built.stats, (stats) => stats.loads)
    const isHit = Effect.fnUntraced(function* (key) {
      const before = yield* loads
      yield* built.get(key)
      return (yield* loads) === before
    })
    /** Gives a key's value once it is stored. A busy machine may put a process behind for a moment. */
    const warm = (key) =>
      Effect.andThen(
        eventually(Effect.andThen(built.get(key), isHit(key)), (hit) => expect(hit, `${key} is stored`).toBe(true)),
        built.get(key),
      )
    const becomes = (key, value) => eventually(built.get(key), (found) => expect(found).toEqual(value))
    return { ...built, isHit, warm, becomes }
  })
  /** Waits until the process is not behind, so that a miss can only be a change's doing. */
  const calm = Effect.flatMap(yield* Effect.cached(cache(priceOf, { name: `calm ${crypto.randomUUID()}` })), (probe) =>
    probe.warm(-1),
  )
  return { sql, inner, run, cache, calm, context, settle: run(Postgres.settle) }
})

const pglite = shared(clientOf(PgliteClient.layer()))

const emptyPglite = Effect.gen(function* () {
  const sql = yield* pglite
  yield* helpers(sql, []).run("DROP SCHEMA IF EXISTS seawall, public CASCADE;\nCREATE SCHEMA public")
  return { sql }
})

/** A test of a process on the shop's tables, on real Postgres with Redis. `connectStore` is for more processes. */
export const onServers = (name, steps, options = shop) =>
  onPostgres(name, function* (given) {
    yield* given.run(SHOP)
    const connectStore = yield* newRedisStore
    const node = yield* startProcess(given.sql, yield* connectStore, options)
    yield* steps({ ...given, ...node, script: given.run, connectStore })
  })

/** The same, and again on PGlite with a memory store. */
export const onBoth = (name, steps) => {
  onServers(`${name} (Postgres)`, steps)
  scenario(it.sequential, `${name} (PGlite)`, emptyPglite, function* (given) {
    yield* given.run(SHOP)
    const node = yield* startProcess(given.sql, yield* storeOf(MemoryStore.layer()))
    yield* steps({ ...given, ...node, script: given.run })
  })
}
