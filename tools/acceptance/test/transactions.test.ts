import { PgliteClient } from "@effect/sql-pglite"
import { CacheWriter, Pipeline, withBloom, withDistributedMutex, withLocalTier } from "@seawall/core"
import { Context, Effect, Fiber, Layer, Option, Schema, Scope, Stream } from "effect"
import { SqlClient } from "effect/sql"
import { expect } from "vitest"
import { Gate } from "../src/harness/Database.ts"
import { untilFiltering } from "./support/caches.ts"
import { defectOf, eventually } from "./support/scenario.ts"
import { fileScope, onRedis, type TestedStore } from "./support/stores.ts"

const pglite = Effect.runSync(
  Layer.build(PgliteClient.layer({})).pipe(
    Effect.map(Context.get(SqlClient.SqlClient)),
    Scope.provide(fileScope),
    Effect.cached,
  ),
)

/**
 * A table with the row `k` at revision 1. PGlite has one connection, so while a transaction is open `committed`
 * stands in for a second one: it is the table as it was read after the last transaction had ended.
 */
const table = Effect.gen(function* () {
  const sql = yield* pglite
  yield* sql`DROP TABLE IF EXISTS items`
  yield* sql`CREATE TABLE items (key text PRIMARY KEY, revision int NOT NULL)`
  const upsert = (key: string) =>
    sql`INSERT INTO items VALUES (${key}, 1) ON CONFLICT (key) DO UPDATE SET revision = items.revision + 1`
  yield* upsert("k")
  const select = Effect.map(
    sql<{ key: string; revision: number }>`SELECT * FROM items`,
    (rows) => new Map(rows.map(({ key, revision }) => [key, revision])),
  )

  let snapshot: Map<string, number> | undefined
  const committed = Effect.suspend(() => (snapshot ? Effect.succeed(snapshot) : select))
  const withTransaction = <A, E>(body: Effect.Effect<A, E>) =>
    Effect.flatMap(select, (before) =>
      sql.withTransaction(
        Effect.suspend(() => ((snapshot = before), body)).pipe(
          Effect.ensuring(Effect.sync(() => (snapshot = undefined))),
        ),
      ),
    )
  const pipeline = <E>(read: Effect.Effect<Map<string, number>, E>) =>
    Pipeline.make({
      name: "item",
      value: Schema.Option(Schema.Int),
      ttl: "1 hour",
      lookup: (key) => Effect.map(read, (rows) => Option.fromUndefinedOr(rows.get(key))),
    }).pipe(withDistributedMutex())
  return { sql, upsert, select, committed, withTransaction, pipeline }
})

const twoNodes = Effect.fnUntraced(function* (store: TestedStore) {
  const db = yield* table
  const writer = yield* store.build(db.pipeline(db.committed).pipe(withLocalTier()))
  const reader = yield* store.build(db.pipeline(db.committed))
  const readBoth = Effect.all([writer.get("k"), reader.get("k")]).pipe(Effect.map((both) => both.map(Option.getOrNull)))
  expect(yield* readBoth).toEqual([1, 1])
  return { ...db, writer, reader, readBoth }
})

onRedis("a change inside a bare sql.withTransaction dies before the mutation, naming the remedy", function* (store) {
  const { sql, upsert, writer, readBoth } = yield* twoNodes(store)
  const standalone = yield* (yield* store.node).provide(CacheWriter.make({ name: "item" }))
  let mutations = 0
  const mutation = Effect.suspend(() => (mutations++, upsert("k")))
  const changes: Array<Effect.Effect<unknown, unknown>> = [
    writer.write("k", mutation),
    writer.refresh("k"),
    writer.writeMany(["k"], mutation),
    standalone.write("k", mutation),
    sql.withTransaction(writer.write("k", mutation)),
    Effect.flatMap(Effect.forkChild(writer.write("k", mutation)), Fiber.join),
    CacheWriter.transaction(writer.write("k", mutation)),
    ...[writer.invalidate("k"), writer.expire("k"), writer.set("k", Option.some(2)), writer.invalidateAll].map(
      (change) => Effect.andThen(upsert("k"), change),
    ),
  ]
  for (const change of changes)
    expect(yield* defectOf(sql.withTransaction(change))).toContain("CacheWriter.transaction")
  expect(mutations).toBe(0)
  expect(yield* sql`SELECT revision FROM items`).toEqual([{ revision: 1 }])
  expect(yield* readBoth).toEqual([1, 1])
})

type Nodes = Effect.Success<ReturnType<typeof twoNodes>>

/** Each runs `beforeCommit` as the last step of a transaction that has updated `k`. */
const rightWays: Record<
  string,
  (nodes: Nodes, beforeCommit: Effect.Effect<void, unknown>) => Effect.Effect<unknown, unknown>
> = {
  "write inside CacheWriter.transaction": ({ withTransaction, writer, upsert }, beforeCommit) =>
    CacheWriter.transaction(withTransaction(Effect.andThen(writer.write("k", upsert("k")), beforeCommit))),
  "invalidate inside CacheWriter.transaction": ({ withTransaction, writer, upsert }, beforeCommit) =>
    CacheWriter.transaction(withTransaction(Effect.all([upsert("k"), writer.invalidate("k"), beforeCommit]))),
  "invalidateAll inside CacheWriter.transaction": ({ withTransaction, writer, upsert }, beforeCommit) =>
    CacheWriter.transaction(withTransaction(Effect.all([upsert("k"), writer.invalidateAll, beforeCommit]))),
  "write in a savepoint": ({ sql, withTransaction, writer, upsert }, beforeCommit) =>
    CacheWriter.transaction(
      withTransaction(Effect.andThen(sql.withTransaction(writer.write("k", upsert("k"))), beforeCommit)),
    ),
  "a transaction inside write": ({ withTransaction, writer, upsert }, beforeCommit) =>
    writer.write("k", withTransaction(Effect.andThen(upsert("k"), beforeCommit))),
  "sql.afterCommit(invalidate)": ({ sql, withTransaction, writer, upsert }, beforeCommit) =>
    withTransaction(Effect.all([upsert("k"), sql.afterCommit(Effect.orDie(writer.invalidate("k"))), beforeCommit])),
}

for (const [way, update] of Object.entries(rightWays)) {
  onRedis(`with ${way}, a read just before the COMMIT leaves no old row cached`, function* (store) {
    const nodes = yield* twoNodes(store)
    const expectOld = Effect.map(nodes.readBoth, (both) => expect(both).toEqual([1, 1]))
    yield* update(nodes, expectOld)
    expect(yield* nodes.readBoth).toEqual([2, 2])

    const { loads } = yield* nodes.reader.stats
    yield* nodes.readBoth
    expect((yield* nodes.reader.stats).loads, "caching resumes at once").toBe(loads)
  })
}

onRedis("a value that was set in a transaction that rolls back is never served", function* (store) {
  const { withTransaction, upsert, writer, readBoth } = yield* twoNodes(store)
  const body = Effect.all([upsert("k"), writer.set("k", Option.some(2)), readBoth, Effect.fail("rolled back")])
  expect(yield* Effect.flip(CacheWriter.transaction(withTransaction(body)))).toBe("rolled back")
  expect(yield* readBoth).toEqual([1, 1])
})

onRedis("a load does not run in its caller's transaction, so an uncommitted row is never cached", function* (store) {
  const { sql, upsert, select, pipeline } = yield* table
  const cache = yield* store.build(pipeline(select))
  let answer: Fiber.Fiber<Option.Option<number>, unknown> | undefined
  const body = Effect.gen(function* () {
    yield* upsert("k")
    answer = yield* Effect.forkDetach(cache.get("k"))
    yield* eventually(cache.stats, (stats) => expect(stats.loads).toBe(1))
    return yield* Effect.fail("rolled back")
  })
  expect(yield* Effect.flip(sql.withTransaction(body))).toBe("rolled back")
  expect([yield* Fiber.join(answer!), yield* cache.get("k")]).toEqual([Option.some(1), Option.some(1)])
})

for (const mirror of [false, true]) {
  onRedis(
    `refills that race an uncommitted INSERT lose no key, ${mirror ? "with" : "without"} mirror`,
    function* (store) {
      const { withTransaction, upsert, committed, pipeline } = yield* table
      let scans = 0
      const keys = Stream.fromIterableEffect(Effect.map(committed, (rows) => (scans++, rows.keys())))
      const frozen = new Gate()
      let lastScan = Infinity
      // No later scan may put right what the racing ones missed.
      const untilFrozen = Stream.suspend(() => (scans >= lastScan ? Stream.fromEffectDrain(frozen.pass) : keys))
      const reader = yield* store.build(
        pipeline(committed).pipe(withBloom({ capacity: 100, keys: untilFrozen, refillEvery: 100, mirror })),
      )
      const writer = yield* (yield* store.node).provide(CacheWriter.make({ name: "item" }))
      yield* untilFiltering(reader)

      const insert = Effect.gen(function* () {
        yield* Effect.andThen(upsert("new"), writer.invalidate("new"))
        lastScan = scans + 2
        yield* frozen.reached
        yield* untilFiltering(reader)
      })
      // The read comes straight after the COMMIT, and before the writer's closing step, which a crash would skip.
      const readAfterCommit = Effect.andThen(withTransaction(insert), reader.get("new"))
      expect(yield* CacheWriter.transaction(readAfterCommit)).toEqual(Option.some(1))
      expect(yield* reader.get("new")).toEqual(Option.some(1))
    },
  )
}
