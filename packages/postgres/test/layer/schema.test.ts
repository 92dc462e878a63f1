import { MemoryStore, withLocalTier } from "@seawall/core"
import { Effect, Schema } from "effect"
import { expect, it } from "vitest"
import { Postgres } from "../../src/index.ts"
import { eventually, installAndObserve, newDatabase, onPostgres, refusal } from "../support.ts"
import { newRedisStore, onBoth, onServers, priceOf, SHOP, shop, startProcess, storeOf } from "./support.ts"

const local = { strategies: [withLocalTier()] }
const brandOf = (sql, id) => Effect.map(sql`SELECT name FROM brands WHERE id = ${id}`, ([row]) => row?.name ?? null)
const rowOf = (sql, id) =>
  Effect.map(sql`SELECT to_jsonb(p) AS row FROM products p WHERE id = ${id}`, ([{ row }]) => row)

onBoth("a change of the schema through the Layer is read by the next get", function* ({ sql, cache }) {
  yield* sql`CREATE VIEW shown AS SELECT id, price FROM products`
  const shown = yield* cache((_, id) => sql`SELECT price FROM shown WHERE id = ${id}`.valuesUnprepared, local)
  const rows = yield* cache(rowOf, local)
  yield* Effect.all([shown.warm(1), rows.warm(1)])
  yield* sql`CREATE OR REPLACE VIEW shown AS SELECT id, length(name) AS price FROM brands`
  expect([yield* shown.get(1), yield* shown.warm(1)]).toEqual([[[3]], [[3]]])
  yield* sql`UPDATE brands SET name = 'willow'`
  expect(yield* shown.get(1)).toEqual([[6]])
  yield* Effect.andThen(rows.warm(1), sql`ALTER TABLE products ADD stock int DEFAULT 5`)
  expect(yield* rows.get(1)).toMatchObject({ stock: 5 })
})

onBoth("a TRUNCATE and a large change invalidate their table, and no other", function* ({ sql, cache, calm }) {
  const [prices, brands] = [yield* cache(priceOf, local), yield* cache(brandOf, local)]
  yield* Effect.all([prices.warm(1), prices.warm(5_000), brands.warm(1)])
  yield* sql`INSERT INTO products (id, price) SELECT n, n FROM generate_series(3, 5000) n`
  expect([yield* prices.get(5_000), yield* prices.isHit(1)]).toEqual([5_000, false])
  yield* Effect.andThen(prices.warm(1), sql`TRUNCATE products`)
  yield* calm
  expect([yield* prices.get(1), yield* brands.isHit(1)]).toEqual([null, true])
})

onServers("changes that fire no trigger are found by themselves", function* ({ cache, psql, logged, run }) {
  const prices = yield* cache(priceOf, local)
  const scripts = [
    "BEGIN; ALTER TABLE products DISABLE TRIGGER USER; UPDATE products SET price = 1; ALTER TABLE products ENABLE TRIGGER USER; COMMIT",
    "ALTER TABLE products ALTER price TYPE int USING 2",
    "DROP SCHEMA seawall CASCADE; UPDATE products SET price = 3",
    "DROP TABLE products; CREATE TABLE products AS SELECT 1 AS id, 4 AS price",
    `DO $$ BEGIN UPDATE products SET price = 5; EXECUTE (
      SELECT 'TRUNCATE ' || string_agg(oid::regclass::text, ', ') FROM pg_class WHERE relname ~ '^seawall_' AND relkind = 'r'); END $$`,
  ]
  for (const [index, script] of scripts.entries()) {
    yield* Effect.andThen(prices.warm(1), psql(script))
    yield* prices.becomes(1, index + 1)
    yield* run(Postgres.install(shop))
    expect(yield* prices.warm(1)).toBe(index + 1)
  }
  yield* logged("Run Postgres.install")
})

onServers("nothing is served or stored while changes go unrecorded", function* ({ cache, psql, settle }) {
  const [prices, brands] = [yield* cache(priceOf, local), yield* cache(brandOf, local)]
  yield* Effect.all([prices.warm(1), psql("ALTER TABLE products DISABLE TRIGGER USER"), settle, brands.warm(1)])
  expect([yield* prices.isHit(1), yield* prices.isHit(1)]).toEqual([false, false])
  yield* Effect.andThen(psql("DROP SCHEMA seawall CASCADE"), settle)
  expect([yield* brands.isHit(1), yield* brands.isHit(1)]).toEqual([false, false])
})

onServers("a process that has not seen a new view stores nothing by the old one", function* (given) {
  const { sql, cache, connect, connectStore } = given
  yield* sql`CREATE VIEW shown AS SELECT id, price FROM products`
  const lookup = (sql, id) => sql`SELECT price FROM shown WHERE id = ${id}`.valuesUnprepared
  const replaceView = Effect.andThen(
    given.psql("CREATE OR REPLACE VIEW shown AS SELECT id, length(name) AS price FROM brands"),
    given.settle,
  )
  // Its looks find no connection, while its lookup keeps one.
  const lagging = yield* startProcess(yield* connect({ maxConnections: 1 }), yield* connectStore)
  const connected = (_, id) => lagging.sql.withTransaction(Effect.andThen(replaceView, lookup(lagging.sql, id)))
  expect(yield* (yield* lagging.cache(connected, { name: "shown" })).get(1)).toEqual([[3]])
  yield* sql`UPDATE brands SET name = 'willow'`
  expect(yield* (yield* cache(lookup, { name: "shown" })).get(1)).toEqual([[6]])
})

onPostgres(
  "releases with different tables and ignored columns run together",
  function* ({ sql, run, connect, logged }) {
    yield* run(SHOP)
    const connectStore = yield* newRedisStore
    const ignoring = { name: "shop", tables: [{ name: "products", ignore: ["seen"] }] }
    const old = yield* startProcess(sql, yield* connectStore, ignoring)
    const seenOf = (sql, id) => sql`SELECT seen FROM products WHERE id = ${id}`.values
    const [prices, oldSeen, oldBrands] = [yield* old.cache(), yield* old.cache(seenOf), yield* old.cache(brandOf)]
    yield* Effect.all([prices.warm(1), old.sql`UPDATE products SET seen = 1`, old.calm])
    expect([yield* prices.isHit(1), yield* oldSeen.get(1), yield* oldSeen.isHit(1)]).toEqual([true, [[1]], false])
    yield* old.sql`UPDATE products SET seen = 2, price = 11`
    expect(yield* prices.get(1)).toBe(11)

    const next = yield* startProcess(yield* connect(), yield* connectStore)
    const [seen, brands] = [yield* next.cache(seenOf, { name: "seen" }), yield* next.cache(brandOf, { name: "brand" })]
    yield* Effect.scoped(startProcess(sql, yield* connectStore, ignoring))
    yield* logged("still invalidate, as an earlier release")
    yield* Effect.all([seen.warm(1), brands.warm(1)])
    // Only the old release can handle these.
    yield* Effect.scoped(
      Effect.gen(function* () {
        yield* Effect.replicateEffect(next.inner.reserve, 4)
        yield* Effect.all([old.sql`UPDATE products SET seen = 3`, old.sql`UPDATE brands SET name = 'ash'`])
        yield* eventually(Effect.all([seen.getSuccess(1), brands.getSuccess(1)]), (found) =>
          expect(found.map(({ _tag }) => _tag)).toEqual(["None", "None"]),
        )
      }),
    )
    expect([yield* seen.get(1), yield* brands.get(1)]).toEqual([[[3]], "ash"])
    expect([yield* oldBrands.get(1), yield* oldBrands.isHit(1)]).toEqual(["ash", false])
  },
)

onServers("a new index makes a statement precise once it is installed", function* ({ sql, cache, run, calm }) {
  const counts = yield* cache((_, brand) => sql`SELECT count(*)::int FROM products WHERE brand_id = ${brand}`.values)
  const sparedBy = (price) =>
    Effect.all([counts.warm(1), sql`UPDATE products SET price = ${price} WHERE id = 2`, calm]).pipe(
      Effect.andThen(counts.isHit(1)),
    )
  yield* sql`CREATE INDEX ON products (brand_id)`
  expect(yield* sparedBy(21)).toBe(false)
  yield* Effect.andThen(run(Postgres.install(shop)), run(Postgres.settle))
  expect(yield* sparedBy(22)).toBe(true)
  yield* sql`UPDATE products SET brand_id = 1`
  expect(yield* counts.get(1)).toEqual([[2]])
})

onServers("two names and two databases on one store leave each other's entries alone", function* (given) {
  const { sql, inner, cache, connectStore, calm, settle } = given
  const second = yield* newDatabase
  yield* second.psql(SHOP)
  const elsewhere = yield* startProcess(second.sql, yield* connectStore)
  const renamed = yield* startProcess(inner, yield* connectStore, { name: "other", tables: ["brands"] })
  const [prices, brands] = [yield* cache(), yield* renamed.cache(brandOf, { name: "brand" })]
  yield* Effect.all([
    // The other name's triggers are a change of the schema, which this process may not have seen yet.
    settle,
    prices.warm(1),
    brands.warm(1),
    elsewhere.sql`UPDATE products SET price = 0`,
    elsewhere.sql`TRUNCATE products`,
    settle,
    calm,
  ])
  expect(yield* prices.isHit(1)).toBe(true)
  yield* Effect.andThen(sql`ALTER TABLE products ADD stock int`, renamed.settle)
  expect(yield* brands.isHit(1)).toBe(true)
})

onServers("a watcher of the same name gets every change, through the Layer's client", function* ({ sql, cache, run }) {
  const changes = Postgres.changes({ name: "shop", table: "products", columns: Schema.Struct({ id: Schema.Int }) })
  const seen = yield* run(installAndObserve(changes))
  const prices = yield* cache()
  yield* Effect.andThen(prices.warm(1), sql`UPDATE products SET price = 11 WHERE id = 1`)
  expect(yield* prices.get(1)).toBe(11)
  yield* eventually(seen.ids, (ids) => expect(ids).toEqual([1]))
})

onPostgres("install and uninstall take the Layer's options, and a wrong set-up is refused", function* (given) {
  const { sql, run, psql, values } = given
  yield* run(SHOP)
  const store = yield* storeOf(MemoryStore.layer())
  const start = (options) => Effect.scoped(startProcess(sql, store, { ...shop, ...options }))
  expect(yield* refusal(start({ install: false }))).toContain("its triggers are not installed. Run Postgres.install")
  expect(yield* refusal(start({ tables: ["product"] }))).toContain("no such table")
  expect(yield* refusal(start({ tables: [{ name: "products", ignore: ["sen"] }] }))).toMatch(
    /no column sen.*in `tables`/,
  )
  const triggers = values("SELECT count(*)::int FROM pg_trigger WHERE tgname ~ '^seawall'")
  for (const send of [psql, (text) => sql.unsafe(text).unprepared]) {
    yield* Effect.andThen(send(Postgres.installSql(shop)), start({ install: false }))
    expect(yield* triggers).toEqual([4])
    yield* send(Postgres.uninstallSql(shop))
    expect(yield* triggers).toEqual([0])
  }
  yield* Effect.andThen(Postgres.install(shop), Postgres.uninstall(shop))
  expect(yield* values("SELECT count(*)::int FROM pg_namespace WHERE nspname = 'seawall'")).toEqual([0])
})

it.each([
  [{ tables: [] }, "tables must be an array of one table or more"],
  [{ tables: "products" }, "tables must be an array"],
  [{ tables: [undefined] }, "a table's name must be a text"],
  [{ tables: [{ table: "products" }] }, "a table's name must be a text"],
  [{ tables: [{ name: "products", ignored: [] }] }, 'must be "name" or "ignore" or "bloom"'],
  [{ tables: [{ name: "products", ignore: "seen" }] }, "ignore must be an array of columns"],
  [
    { tables: [{ name: "products", ignore: ["id"], bloom: { cache: "c", key: "id" } }] },
    "a column that is not ignored",
  ],
  [{ install: "false" }, "install must be true or false"],
])("the options %j are refused", (options, message) => {
  expect(() => Postgres.layer({ ...shop, ...options })).toThrow(message)
})
