import {
  CacheWriter,
  Pipeline,
  withBulkhead,
  withCircuitBreaker,
  withDistributedMutex,
  withLocalTier,
  withLogicalExpiry,
} from "@seawall/core"
import { Context, Effect, Fiber, Latch, References, Schema, Stream } from "effect"
import { SqlClient } from "effect/sql"
import { expect } from "vitest"
import { Gate } from "../src/harness/Database.ts"
import { poolOf } from "./support/postgres.ts"
import { eventually, quietFor, range, together } from "./support/scenario.ts"
import { onEachStore, onRedis } from "./support/stores.ts"

/** A pool on a table of 20 rows, each at revision 1. */
const database = Effect.fnUntraced(function* (connections = 10) {
  const sql = yield* poolOf(connections)
  yield* sql`DROP TABLE IF EXISTS items`
  yield* sql`CREATE TABLE items AS SELECT id, 1 AS revision FROM generate_series(0, 19) id`
  return sql
})

const revisionOf = (sql, id) => Effect.map(sql`SELECT revision FROM items WHERE id = ${id}`, ([row]) => row.revision)

// Its timeout is past the test's, so a deadlock cannot pass for slowness.
const items = (lookup, options) =>
  Pipeline.make({
    name: "item",
    key: Schema.Int,
    value: Schema.Int,
    ttl: "1 hour",
    loadTimeout: "1 hour",
    lookup,
    ...options,
  })

/** Runs transactions that all reach `body` only once they hold every connection of the pool. */
const crowd = (sql, connections, count, body) => {
  const full = Latch.makeUnsafe()
  let open = 0
  const untilFull = Effect.suspend(() => (++open === connections ? full.open : full.await))
  return Effect.forEach(range(count), (index) => sql.withTransaction(Effect.andThen(untilFull, body(index))), together)
}

const caches = {
  "a closure holds the client": (store, sql) => store.build(items((id) => revisionOf(sql, id))),
  "the lookup opens a transaction": (store, sql) =>
    store.build(items((id) => sql.withTransaction(revisionOf(sql, id)))),
  "the lookup opens a transaction, with tracing off": (store, sql) =>
    Effect.provideService(
      store.build(items((id) => sql.withTransaction(revisionOf(sql, id)))),
      References.TracerEnabled,
      false,
    ),
  "it is behind the mutex, a bulkhead and a breaker": (store, sql) =>
    store.build(
      items((id) => revisionOf(sql, id)).pipe(
        withDistributedMutex(),
        withBulkhead({ concurrency: 1 }),
        withCircuitBreaker(),
        withLocalTier(),
      ),
    ),
  "the SQL is in a cache that the lookup reads": (store, sql) =>
    Effect.flatMap(store.build(items((id) => revisionOf(sql, id), { name: "inner" })), (inner) =>
      store.build(items(inner.get)),
    ),
  "the lookup takes many keys": (store, sql) => {
    const lookupMany = (ids) =>
      Effect.map(sql`SELECT id, revision FROM items WHERE ${sql.in("id", ids)}`, (rows) =>
        rows.map((row) => [row.id, row.revision]),
      )
    return store.build(items(undefined, { lookupMany }).pipe(withBulkhead({ concurrency: 1 })))
  },
  "the entries are stale, and their readers wait for the reload": (store, sql) =>
    Effect.tap(
      store.build(
        items((id) => revisionOf(sql, id)).pipe(withLogicalExpiry({ staleFor: "1 hour", waitFor: Infinity })),
      ),
      (cache) => Effect.forEach(range(6), (id) => Effect.andThen(cache.get(id), cache.expire(id))),
    ),
  "the callers lend the client": (store) =>
    store.build(
      items((id) => Effect.flatMap(SqlClient.SqlClient, (sql) => revisionOf(sql, id)), { requireServicesAt: "lookup" }),
    ),
}

for (const [where, build] of Object.entries(caches)) {
  onEachStore(`12 transactions that get cold keys do not lock up a pool of 10, where ${where}`, function* (store) {
    const sql = yield* database()
    const cache = yield* build(store, sql)
    const get = (id) => Effect.provideService(cache.get(id), SqlClient.SqlClient, sql)
    // Each changes its row, reads it through the cache, and rolls back.
    const body = (index) =>
      sql
        .withTransaction(
          sql`UPDATE items SET revision = 2 WHERE id = ${index}`.pipe(
            Effect.andThen(get(index % 6)),
            Effect.flatMap(Effect.fail),
          ),
        )
        .pipe(Effect.flip)
    const answers = yield* crowd(sql, 10, 12, body)
    expect(answers.slice(6), "those who read another's row").toEqual([1, 1, 1, 1, 1, 1])
    expect(answers.slice(0, 6), "someone read on its own connection").toContain(2)

    // The shared loads go on outside, and only they are stored.
    expect(yield* Effect.forEach(range(6), get)).toEqual([1, 1, 1, 1, 1, 1])
    const { loads } = yield* cache.stats
    expect(yield* Effect.forEach(range(6), get)).toEqual([1, 1, 1, 1, 1, 1])
    expect(yield* cache.stats).toMatchObject({ loads })
  })
}

onEachStore(
  "with a connection to spare, gets in transactions share one load that sees nothing uncommitted",
  function* (store) {
    const sql = yield* database()
    const cache = yield* store.build(items((id) => revisionOf(sql, id)))
    const body = (index) => Effect.andThen(sql`UPDATE items SET revision = 2 WHERE id = ${index}`, cache.get(0))
    expect(yield* crowd(sql, 5, 5, body)).toEqual([1, 1, 1, 1, 1])
    expect(yield* cache.stats).toMatchObject({ loads: 1 })
  },
)

onEachStore("a slow lookup that runs no SQL stays shared, though a client is among its services", function* (store) {
  const sql = yield* database()
  const gate = new Gate()
  const cache = yield* Effect.provideService(
    store.build(items(() => Effect.as(gate.pass, 7))),
    SqlClient.SqlClient,
    sql,
  )
  const callers = yield* Effect.forkChild(crowd(sql, 10, 10, () => cache.get(0)))
  yield* Effect.all([gate.reached, quietFor(1_500), gate.open])
  expect(new Set(yield* Fiber.join(callers))).toEqual(new Set([7]))
  expect(yield* cache.stats).toMatchObject({ loads: 1 })
})

onEachStore(
  "on one connection, a transaction reads its own write, and a rollback leaves none of it cached",
  function* (store) {
    const sql = yield* database(1)
    const cache = yield* store.build(items((id) => revisionOf(sql, id)).pipe(withLocalTier()))
    const update = cache.write(0, sql`UPDATE items SET revision = 2`)
    const body = Effect.flatMap(
      Effect.andThen(update, Effect.all([cache.getMany([0, 1]), cache.refresh(2)], together)),
      Effect.fail,
    )
    expect(yield* Effect.flip(CacheWriter.transaction(sql.withTransaction(body)))).toEqual([[2, 2], 2])
    expect(yield* cache.getMany([0, 1, 2])).toEqual([1, 1, 1])
  },
)

onEachStore("what a lookup makes from a read inside its own transaction is not stored", function* (store) {
  const sql = yield* database(1)
  const inner = yield* store.build(items((id) => revisionOf(sql, id), { name: "inner" }))
  const dryRun = (id) =>
    Effect.flip(
      sql.withTransaction(
        sql`UPDATE items SET revision = 2`.pipe(Effect.andThen(inner.get(id)), Effect.flatMap(Effect.fail)),
      ),
    )
  const outer = yield* store.build(items(dryRun))
  expect([yield* outer.get(0), yield* inner.get(0), yield* outer.get(0)]).toEqual([2, 1, 1])
})

onRedis("two processes whose transactions wait for each other's leases both go on", function* (store) {
  const pools = [yield* database(1), yield* poolOf(1)]
  const build = (name, sql) => store.build(items((id) => revisionOf(sql, id), { name }).pipe(withDistributedMutex()))
  const nodes = yield* Effect.forEach(pools, (sql) => Effect.all([build("x", sql), build("y", sql)]))
  const bothLoading = eventually(Effect.all([nodes[0][0].stats, nodes[1][1].stats]), (stats) =>
    expect(stats).toMatchObject([{ loads: 1 }, { loads: 1 }]),
  )
  const transact = (sql, index) => {
    const start = Effect.forkChild(Effect.updateContext(nodes[index][index].get(0), () => Context.empty()))
    return sql.withTransaction(start.pipe(Effect.andThen(bothLoading), Effect.andThen(nodes[index][1 - index].get(0))))
  }
  expect(yield* Effect.forEach(pools, transact, together)).toEqual([1, 1])
})

onEachStore("a lookup is outside the transactions of every client that its caller has open", function* (store) {
  const [sql, other] = [yield* database(), yield* poolOf(1)]
  const cache = yield* store.build(items((id) => revisionOf(sql, id), { requireServicesAt: "lookup" }))
  const body = Effect.andThen(sql`UPDATE items SET revision = 2`, other.withTransaction(cache.get(0)))
  expect(yield* sql.withTransaction(body)).toBe(1)
})

onEachStore("under row-level security, a lookup sets the tenant of its own key", function* (store) {
  const sql = yield* database()
  yield* sql`DROP ROLE IF EXISTS app`
  for (const statement of [
    "CREATE ROLE app",
    "GRANT SELECT ON items TO app",
    "ALTER TABLE items ENABLE ROW LEVEL SECURITY",
    "CREATE POLICY own ON items USING (id = current_setting('app.tenant')::int)",
  ])
    yield* sql.unsafe(statement)
  const as = (tenant, effect) =>
    sql.withTransaction(
      Effect.andThen(
        sql`SELECT set_config('role', 'app', true), set_config('app.tenant', ${String(tenant)}, true)`,
        effect,
      ),
    )
  const cache = yield* store.build(
    items((tenant) =>
      as(
        tenant,
        Effect.map(sql`SELECT id FROM items`, ([row]) => row.id),
      ),
    ),
  )
  expect(yield* Effect.forEach(range(20), (tenant) => as(tenant, cache.get(tenant)), together)).toEqual(range(20))
})

onEachStore(
  "a lookup's own transaction reaches none of the statements that its caller runs meanwhile",
  function* (store) {
    const sql = yield* database(1)
    const gate = new Gate()
    const setting = Effect.map(sql`SELECT current_setting('app.tenant') AS tenant`, ([row]) => row.tenant)
    const lookup = () =>
      sql.withTransaction(Effect.all([sql`SET LOCAL app.tenant = 'oak'`, gate.pass, Effect.fail("no such row")]))
    const cache = yield* store.build(items(lookup))
    const streamed = Effect.map(
      Stream.runCollect(sql`SELECT current_setting('app.tenant') AS tenant`.stream),
      ([row]) => row.tenant,
    )
    const meanwhile = Effect.all(
      [setting, streamed, sql`INSERT INTO items VALUES (99, 1)`, Effect.andThen(quietFor(100), gate.open)],
      together,
    )
    const body = Effect.all([Effect.flip(cache.get(0)), Effect.andThen(gate.reached, meanwhile)], together)
    const [failure, seen] = yield* sql.withTransaction(Effect.andThen(sql`SET LOCAL app.tenant = 'ash'`, body))
    expect([failure, seen[0], seen[1], yield* revisionOf(sql, 99)]).toEqual(["no such row", "ash", "ash", 1])
  },
)

onEachStore(
  "lookups that open transactions and read other caches all fit on their caller's one connection",
  function* (store) {
    const sql = yield* database(1)
    const inner = yield* store.build(items((id) => sql.withTransaction(revisionOf(sql, id)), { name: "inner" }))
    const outer = yield* store.build(
      items((id) => sql.withTransaction(Effect.map(inner.getMany([id, id + 1]), ([a, b]) => a + b))),
    )
    expect(yield* sql.withTransaction(outer.getMany([0, 2]))).toEqual([2, 2])
  },
)

onEachStore(
  "a lookup that sets another cache works in its caller's transaction, and stores nothing uncommitted",
  function* (store) {
    const sql = yield* database(1)
    const other = yield* store.build(items((id) => revisionOf(sql, id), { name: "other" }))
    const cache = yield* store.build(
      items((id) => Effect.tap(revisionOf(sql, id), (revision) => other.set(id, revision))),
    )
    const outside = yield* store.build(items(() => Effect.succeed(1), { name: "other" }))
    const body = Effect.andThen(sql`UPDATE items SET revision = 2`, Effect.all([cache.get(0), outside.get(0)]))
    expect(yield* Effect.flip(sql.withTransaction(Effect.flatMap(body, Effect.fail)))).toEqual([2, 1])
  },
)

onEachStore(
  "a shared load that times out for want of its caller's connection does not fail that caller",
  function* (store) {
    const sql = yield* database(1)
    const cache = yield* store.build(items((id) => revisionOf(sql, id), { loadTimeout: 800 }))
    expect(yield* sql.withTransaction(cache.get(0))).toBe(1)
  },
)
