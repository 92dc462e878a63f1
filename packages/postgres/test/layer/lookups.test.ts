import {
  MemoryStore,
  Pipeline,
  Strategy,
  Tags,
  withBloom,
  withDistributedMutex,
  withEarlyRefresh,
  withJitter,
  withLocalTier,
  withLogicalExpiry,
  withNullSentinel,
} from "@seawall/core"
import { startReplica, startPostgres, until } from "@seawall/servers"
import { PgClient } from "@effect/sql-pg"
import { Cause, Effect, Exit, Fiber, Latch, Option, Redacted, Request, RequestResolver, Schema, Stream } from "effect"
import { SqlClient, SqlResolver, Statement } from "effect/sql"
import { beforeAll, expect } from "vitest"
import { Postgres, withSqlTracking } from "../../src/index.ts"
import { clientOf, eventually, metric, onPostgres, postgres, range } from "../support.ts"
import { onBoth, onServers, priceOf, SHOP, shop, startProcess, storeOf } from "./support.ts"

// A new role is a change of every database's schema, so it comes before the tests that run side by side.
beforeAll(() => Effect.runPromise(Effect.flatMap(postgres, ({ psql }) => psql("CREATE ROLE app LOGIN"))))

const setPrice = (sql, id, price) => sql`UPDATE products SET price = ${price} WHERE id = ${id}`
const brandOf = (sql, id) => Effect.map(sql`SELECT name FROM brands WHERE id = ${id}`, ([row]) => row.name)

onBoth("every way to read is followed", function* ({ sql, cache, calm }) {
  const select = (id) => sql`SELECT price FROM products WHERE id = ${id}`
  const ways = {
    values: (id) => select(id).values,
    raw: (id) => Effect.map(select(id).raw, ({ rows }) => rows),
    stream: (id) => Stream.runCollect(select(id).stream),
    batch: (id) => sql.batch([select(id), select(id)]),
    transaction: (id) => sql.withTransaction(sql.withTransaction(select(id))),
    reserved: (id) => Effect.flatMap(sql.reserve, (connection) => connection.executeValues(...select(id).compile())),
    service: (id) => Effect.flatMap(SqlClient.SqlClient, (own) => priceOf(own, id)),
    forked: (id) => Effect.flatMap(Effect.forkChild(select(id)), Fiber.join),
    promised: (id) => Effect.promise(() => Effect.runPromise(select(id))),
    transformed: (id) =>
      Effect.provideService(sql`SELECT 1`, Statement.CurrentTransformer, () => Effect.succeed(select(id))),
    "a parameter that is changed later": (id, ids = [id]) =>
      Effect.tap(sql`SELECT price FROM products WHERE id = ANY (${ids})`, () => Effect.sync(() => ids.fill(9))),
  }
  for (const [index, [way, read]] of Object.entries(ways).entries()) {
    const cached = yield* cache((_, id) => Effect.map(read(id), JSON.stringify))
    yield* Effect.all([cached.warm(1), cached.warm(2), setPrice(sql, 1, 100 + index), calm])
    expect([yield* cached.get(1), yield* cached.isHit(2)], way).toEqual([
      expect.stringContaining(`${100 + index}`),
      true,
    ])
  }
})

onServers("what cannot be followed is returned, counted, logged once and not stored", function* (given) {
  const { sql, inner, cache, connect, logs, calm } = given
  const [other, held] = [yield* connect(), yield* sql.reserve]
  const also = (effect) => (_, id) => Effect.andThen(effect, priceOf(sql, id))
  const local = (statement) => (_, id) => sql.withTransaction(Effect.andThen(statement, priceOf(sql, id)))
  const cases = [
    ["other_client", "another SqlClient", also(other`SELECT 1`)],
    ["other_client", "another SqlClient", (_, id) => priceOf(inner, id)],
    ["old_transaction", "did not open itself", also(held.executeRaw("SELECT 1", []))],
    ["old_transaction", "did not open itself", (_, id) => inner.withTransaction(priceOf(sql, id))],
    ["write", "it writes", also(sql`UPDATE brands SET name = name`)],
    ["write", "it writes", local(Tags.untracked(sql`UPDATE brands SET name = name`))],
    ["failure", "failed", also(Effect.ignore(sql`SELECT 1 / 0`))],
    ["setting", "standard_conforming_strings", local(sql`SET LOCAL standard_conforming_strings = off`)],
    ["read_nothing", "not seen to read", () => Effect.succeed(10)],
    ["read_nothing", "not seen to read", () => Effect.as(sql`SELECT 1`, 10)],
    ["clock", "now", also(sql`SELECT now()`)],
  ]
  yield* calm
  for (const [index, [reason, words, lookup]] of cases.entries()) {
    const name = `refused ${index}`
    const refused = yield* cache(lookup, { name })
    const outer = yield* cache((_, id) => refused.get(id), { tracked: false })
    expect([yield* refused.get(1), yield* outer.get(1), yield* outer.isHit(1)], name).toEqual([10, 10, false])
    expect(yield* metric("seawall_postgres_unstored_total", { cache: name, reason }), name).toBe(3)
    expect((yield* refused.stats).unstoredByCause.untrackableSql, name).toBe(3)
    expect(logs.filter((line) => line.includes(`${name}\\"`) || line.includes(`${name}"`))).toEqual([
      expect.stringContaining(words),
    ])
  }
  const excused = yield* cache(
    also(Tags.untracked(Effect.all([other`SELECT 1`, sql`SELECT now()`, sql`UPDATE brands SET name = name`]))),
  )
  expect(yield* excused.warm(1)).toBe(10)
})

onServers(
  "a role or a path that is left on a connection stops values being stored",
  function* ({ sql, cache, logged }) {
    const prices = yield* cache()
    const reserved = (...texts) =>
      Effect.scoped(
        Effect.flatMap(sql.reserve, (connection) => Effect.forEach(texts, (text) => connection.executeRaw(text, []))),
      )
    yield* reserved(
      "SET search_path = pg_catalog",
      "RESET ALL",
      "SET ROLE postgres",
      "RESET ROLE",
      "SET statement_timeout = 0",
    )
    yield* sql.withTransaction(sql`SELECT set_config('search_path', ${"pg_catalog"}, ${true})`)
    yield* prices.warm(1)
    yield* sql`SELECT set_config('search_path', 'public', false)`
    expect([yield* prices.get(2), yield* prices.isHit(2)]).toEqual([20, false])
    yield* logged("has set search_path for its whole connection")
  },
)

onPostgres("a Layer on a replica returns values, and stores none", function* ({ logged }) {
  const primary = yield* startPostgres
  yield* primary.psql(`${SHOP};\n${Postgres.installSql(shop)}`)
  const { url } = yield* startReplica(primary, 0)
  const { cache } = yield* startProcess(
    yield* clientOf(PgClient.layer({ url: Redacted.make(url) })),
    yield* storeOf(MemoryStore.layer()),
  )
  const prices = yield* cache()
  expect([yield* prices.get(1), yield* prices.isHit(1)]).toEqual([10, false])
  yield* logged("not stored, because the Layer's client reads a replica")
})

onBoth("lookups that share a resolver each follow their own rows", function* ({ sql, cache }) {
  const byIds = (ids) => sql`SELECT id, price FROM products WHERE id IN ${sql.in(ids)}`
  const Row = Schema.Struct({ id: Schema.Int, price: Schema.Int })
  const ofSql = SqlResolver.findById({ Id: Schema.Int, Result: Row, ResultId: ({ id }) => id, execute: byIds })
  class ById extends Request.Class {}
  const answer = (entries, rows) =>
    entries.forEach((entry) => entry.completeUnsafe(Exit.succeed(rows.find(({ id }) => id === entry.request.id))))
  const plain = RequestResolver.make((entries) =>
    Effect.map(byIds(entries.map(({ request }) => request.id)), (rows) => answer(entries, rows)),
  )
  const delayed = RequestResolver.setDelay(ofSql, 20)
  const ways = [
    SqlResolver.request(delayed),
    (id) => Effect.provideService(SqlResolver.request(id, delayed), SqlClient.SqlClient, sql),
    (
      (resolver) => (id) =>
        Effect.request(new ById({ id }), resolver)
    )(Tags.resolver(RequestResolver.setDelay(plain, 20))),
  ]
  for (const [index, request] of ways.entries()) {
    // The brand alone would let a lookup that missed the batch be stored.
    const prices = yield* cache((_, id) =>
      Effect.map(Effect.andThen(brandOf(sql, id), request(id)), ({ price }) => price),
    )
    yield* Effect.all([prices.getMany([1, 2]), index < 2 ? request(1) : Effect.void], { concurrency: 2 })
    yield* Effect.all([prices.warm(1), prices.warm(2)])
    for (const id of [2, 1]) {
      yield* setPrice(sql, id, 100 + index)
      expect(yield* prices.get(id)).toBe(100 + index)
    }
  }
})

onBoth("tracking composes with batches, hooks, hand-written tags and nested gets", function* ({ sql, cache, run }) {
  const withBrand = Strategy.make({
    name: "brand",
    hooks: Effect.succeed({ load: (next) => (id) => Effect.all([next(id), brandOf(sql, id)]) }),
  })
  const lookupMany = (ids) => sql`SELECT id, price FROM products WHERE id = ANY (${ids})`.values
  const strategies = [
    withBrand,
    withJitter(),
    withDistributedMutex(),
    withEarlyRefresh(),
    withLogicalExpiry({ staleFor: "1 hour" }),
  ]
  const inner = yield* cache(undefined, { lookupMany, strategies, tags: (_, id) => [`p${id}`] })
  const outer = yield* cache((_, id) => inner.get(id), { strategies: [withLocalTier({ verify: true })] })
  expect(yield* outer.getMany([1, 2])).toEqual([
    [10, "oak"],
    [20, "elm"],
  ])
  yield* Effect.andThen(outer.warm(1), setPrice(sql, 1, 11))
  expect(yield* outer.get(1)).toEqual([11, "oak"])
  yield* Effect.andThen(outer.warm(1), sql`UPDATE brands SET name = 'ash' WHERE id = 1`)
  expect(yield* outer.warm(1)).toEqual([11, "ash"])
  yield* (yield* run(Tags.make())).invalidate("p1")
  expect(yield* outer.isHit(1)).toBe(false)
})

onBoth("an entry that was stored without tracking is a miss, and set stores nothing", function* ({ inner, cache }) {
  yield* (yield* cache(priceOf, { name: "price", tracked: false })).warm(1)
  yield* setPrice(inner, 1, 11)
  const prices = yield* cache(priceOf, { name: "price" })
  yield* prices.set(2, 99)
  expect(yield* prices.getMany([1, 2])).toEqual([11, 20])
})

onBoth("a load that races a write is not stored, and a caught failure is not either", function* ({ sql, cache }) {
  const [read, written] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
  const slow = yield* cache((_, id) => Effect.tap(priceOf(sql, id), Effect.andThen(read.open, written.await)))
  const racing = yield* Effect.forkChild(slow.get(1))
  yield* Effect.all([read.await, setPrice(sql, 1, 11)])
  const later = yield* Effect.forkChild(slow.get(1))
  yield* written.open
  expect([yield* Fiber.join(racing), yield* Fiber.join(later), yield* slow.get(1)]).toEqual([10, 11, 11])

  const strict = yield* cache((_, id) => Effect.filterOrFail(priceOf(sql, id), (price) => price !== null))
  const lenient = yield* cache((_, id) => Effect.orElseSucceed(strict.get(id), () => 0), { tracked: false })
  expect(yield* lenient.get(3)).toBe(0)
  yield* sql`INSERT INTO products (id, price) VALUES (3, 30)`
  expect(yield* lenient.get(3)).toBe(30)
})

onBoth("a lookup reads its own write through values that are not stored", function* ({ sql, cache }) {
  const prices = yield* cache((_, id) => Effect.tap(priceOf(sql, id), Strategy.keepOutOfStore))
  const middles = yield* cache((_, id) => prices.get(id), { tracked: false })
  const raise = (id) => Effect.all([prices.get(id), Effect.andThen(setPrice(sql, id, 11), middles.get(id))])
  const pages = yield* cache((_, id) => raise(id), { tracked: false })
  expect(yield* pages.get(1)).toEqual([10, 11])
})

onServers("a lookup that sets its tenant is stored, and follows what the policy reads", function* (given) {
  const { script, connect, connectStore, psql } = given
  yield* script(`CREATE TABLE members (tenant text, product int);
INSERT INTO members VALUES ('oak', 1), ('elm', 2);
GRANT SELECT ON products, members TO app;
ALTER TABLE products ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON products USING (id IN (SELECT product FROM members WHERE tenant = current_setting('app.tenant', true)))`)
  const options = { name: "secured", tables: ["products", "members"], install: false }
  yield* Postgres.install(options, { watchers: ["app"] }).pipe(given.run)
  const { sql, cache } = yield* startProcess(yield* connect({ user: "app" }), yield* connectStore, options)
  const set = (tenant) => sql`SELECT set_config('app.tenant', ${tenant}, true)`
  const ids = Effect.map(sql`SELECT id FROM products ORDER BY id`.values, (rows) => rows.flat())
  const byTenant = (lookup) => cache((_, tenant) => lookup(tenant), { key: Schema.String })

  const visible = yield* byTenant((tenant) => sql.withTransaction(Effect.andThen(set(tenant), ids)))
  expect([yield* visible.warm("oak"), yield* visible.warm("elm")]).toEqual([[1], [2]])
  yield* psql("INSERT INTO members VALUES ('oak', 2)")
  yield* visible.becomes("oak", [1, 2])

  const undone = (tenant) => Effect.ignore(sql.withTransaction(Effect.andThen(set(tenant), Effect.fail("undo"))))
  const unset = [
    () => ids,
    (tenant) => Effect.andThen(sql.withTransaction(set(tenant)), ids),
    (tenant) => sql.withTransaction(Effect.andThen(undone(tenant), ids)),
    (tenant) =>
      sql.withTransaction(Effect.andThen(Effect.all([sql`SAVEPOINT s`, set(tenant), sql`ROLLBACK TO s`]), ids)),
  ]
  for (const lookup of unset) {
    const refused = yield* byTenant(lookup)
    expect([yield* refused.get("oak"), yield* refused.isHit("oak")]).toEqual([[], false])
  }
})

const filtered = { ...shop, tables: [{ name: "products", bloom: { cache: "product", key: "id" } }] }
const productOptions = (key, keys) => ({
  name: "product",
  key,
  value: Schema.Option(Schema.Int),
  strategies: [withNullSentinel(), withBloom({ capacity: 10_000, keys, mirror: true })],
})
let absent = 10_000
const untilRejecting = (products, of) =>
  Effect.flatMap(products.stats, (before) =>
    eventually(
      Effect.andThen(
        Effect.suspend(() => products.get(of(++absent))),
        products.stats,
      ),
      ({ bloomRejections }) => expect(bloomRejections).toBeGreaterThan(before.bloomRejections),
    ),
  )
const maybePrice = (sql, id) => Effect.map(priceOf(sql, id), Option.fromNullishOr)

for (const [kind, key, of] of [
  ["number", Schema.Int, Number],
  ["bigint", Schema.BigInt, BigInt],
  ["text", Schema.String, String],
]) {
  onServers(
    `a Bloom filter with ${kind} keys gets each new row's, whichever release handles it`,
    function* ({ sql, inner, cache, connect, connectStore }) {
      const keys = Stream.map(inner`SELECT id FROM products`.stream, ({ id }) => of(id))
      const products = yield* cache(maybePrice, productOptions(key, keys))
      const rejects = untilRejecting(products, of)
      yield* Effect.andThen(rejects, sql`INSERT INTO products (id, price) VALUES (3, 30)`)
      expect(yield* products.get(of(3))).toEqual(Option.some(30))

      const other = yield* startProcess(yield* connect(), yield* connectStore, { name: "shop", tables: ["brands"] })
      yield* Effect.scoped(
        Effect.andThen(Effect.replicateEffect(inner.reserve, 4), other.sql`UPDATE products SET id = 4 WHERE id = 3`),
      )
      yield* products.becomes(of(4), Option.some(30))

      yield* Effect.andThen(
        rejects,
        sql`INSERT INTO products (id, price) SELECT n, n FROM generate_series(100, 1200) n`,
      )
      expect(yield* products.getMany([of(100), of(1200)])).toEqual([Option.some(100), Option.some(1200)])
      yield* rejects
      yield* Effect.scoped(
        Effect.gen(function* () {
          yield* (yield* sql.reserve).executeRaw("INSERT INTO products (id, price) VALUES (5, 50)", [])
          expect(yield* products.get(of(5))).toEqual(Option.some(50))
        }),
      )
    },
    filtered,
  )
}

const defectOf = (effect) => Effect.map(Effect.exit(effect), (exit) => Cause.squash(exit.cause).message)

onServers(
  "a Bloom filter is refused unless a table feeds it, in the cache's own spelling",
  function* ({ cache }) {
    const unlisted = cache(maybePrice, { ...productOptions(Schema.Int, Stream.empty), name: "other" })
    expect(yield* defectOf(unlisted)).toContain('List that table as { name, bloom: { cache: "other", key: "id" } }')
    const byStruct = yield* cache(
      (sql, { id }) => maybePrice(sql, id),
      productOptions(Schema.Struct({ id: Schema.Int }), Stream.empty),
    )
    expect(yield* defectOf(byStruct.get({ id: 1 }))).toContain("its key must be one column's value")
  },
  filtered,
)

onPostgres("new texts cost no query of the catalog, and a tag shows no value", function* ({ sql: inner, run }) {
  yield* run(`${SHOP};\nCREATE TABLE users (email text PRIMARY KEY)`)
  const [sent, tags, memory] = [[], new Set(), yield* storeOf(MemoryStore.layer())]
  const noting = (namespace) => ({
    ...namespace,
    apply: (operations) => (
      operations.forEach(({ key }) => key.startsWith("#") && tags.add(key)), namespace.apply(operations)
    ),
  })
  const store = { open: (name, onEvent) => Effect.map(memory.open(name, onEvent), noting) }
  const note = Effect.provideService(Statement.CurrentTransformer, (statement) =>
    Effect.sync(() => (sent.push(statement.compile()[0]), statement)),
  )
  const { sql, cache } = yield* startProcess(inner, store, { name: "shop", tables: ["products", "users"] })
  const prices = yield* note(
    cache((_, id) => Effect.map(sql.unsafe(`SELECT price FROM products WHERE id = ${id}`), (rows) => rows.length)),
  )
  yield* prices.getMany(range(1, 200))
  expect([sent.length, yield* prices.isHit(200)]).toEqual([200, true])

  yield* sql`INSERT INTO users VALUES ('ada@example.com')`
  const ofUsers = () => [...tags].filter((tag) => tag.includes("public.users(email)="))
  yield* until("the row's tag", () => ofUsers().length > 0)
  expect([ofUsers().length, ofUsers().join().includes("ada")]).toEqual([1, false])
})

onServers("a tracked lookup is in no transaction until it opens one", function* ({ cache }) {
  const isInTransaction = Effect.flatMap(SqlClient.SqlClient, (sql) =>
    Effect.map(Effect.serviceOption(sql.transactionService), Option.isSome),
  )
  const looks = yield* cache((sql, id) =>
    Effect.all([isInTransaction, sql.withTransaction(isInTransaction), priceOf(sql, id)]),
  )
  expect(yield* looks.warm(1)).toEqual([false, true, 10])
})

onServers("a tracked cache on another store than the Layer's is refused", function* ({ run }) {
  const pipeline = Pipeline.make({ name: "astray", value: Schema.String, ttl: "1 hour", lookup: Effect.succeed })
  const build = Effect.provide(Pipeline.build(pipeline.pipe(withSqlTracking())), MemoryStore.layer())
  expect(yield* defectOf(run(build))).toContain("has another store than Postgres.layer")
})

onServers(
  "a Bloom filter rejects no row that an UPDATE has brought in, or that went unrecorded",
  function* ({ sql, inner, cache, run, psql, settle, logged }) {
    yield* sql`UPDATE products SET seen = id % 2`
    const keys = Stream.map(inner`SELECT id FROM products WHERE seen = 1`.stream, ({ id }) => id)
    const lookup = (sql, id) =>
      Effect.map(sql`SELECT price FROM products WHERE id = ${id} AND seen = 1`, ([row]) =>
        Option.fromNullishOr(row?.price),
      )
    const products = yield* cache(lookup, productOptions(Schema.Int, keys))
    yield* Effect.andThen(untilRejecting(products, Number), sql`UPDATE products SET seen = 1 WHERE id = 2`)
    expect(yield* products.get(2)).toEqual(Option.some(20))

    const breaks = [
      "ALTER TABLE products DISABLE TRIGGER ALL",
      "CREATE TABLE next AS TABLE products; ALTER TABLE products RENAME TO old; ALTER TABLE next RENAME TO products",
    ]
    for (const [index, script] of breaks.entries()) {
      yield* Effect.all([psql(script), settle, logged("the triggers of public.products are missing or disabled")])
      yield* eventually(metric("seawall_bloom_ready", { cache: "product" }), (ready) => expect(ready).toBe(1))
      yield* sql`INSERT INTO products (id, price, seen) VALUES (${3 + index}, 30, 1)`
      expect(yield* products.get(3 + index)).toEqual(Option.some(30))
      yield* Effect.all([run(Postgres.install(filtered)), settle, untilRejecting(products, Number)])
      expect(yield* products.warm(3 + index)).toEqual(Option.some(30))
    }
  },
  filtered,
)
