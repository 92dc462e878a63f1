import { PgClient } from "@effect/sql-pg"
import { CacheStore, MemoryStore, withLocalTier } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { startPgBouncer, startPostgres, startProxy, startRedis } from "@seawall/servers"
import { Context, Effect, Fiber, Latch, Layer, Redacted, Stream } from "effect"
import { SqlClient, Statement } from "effect/sql"
import { expect } from "vitest"
import { Postgres } from "../../src/index.ts"
import { clientOf, eventually, onPostgres, range } from "../support.ts"
import { newRedisStore, onBoth, onServers, priceOf, SHOP, shop, startProcess, storeOf } from "./support.ts"

const local = { strategies: [withLocalTier()] }
const setPrice = (sql, id, price) => sql`UPDATE products SET price = ${price} WHERE id = ${id}`

onBoth("every way to write is read by the next get, and spares another key", function* ({ sql, inner, cache, calm }) {
  const prices = yield* cache(priceOf, local)
  const reserved = (use) => Effect.scoped(Effect.flatMap(sql.reserve, use))
  const text = (price) => `UPDATE products SET price = ${price} WHERE id = 1`
  const ways = {
    plain: (price) => setPrice(sql, 1, price),
    ...Object.fromEntries(
      ["raw", "values", "valuesUnprepared", "unprepared", "withoutTransform"].map((way) => [
        way,
        (price) => setPrice(sql, 1, price)[way],
      ]),
    ),
    unsafe: (price) => sql.unsafe(`/* a comment */ ${text(price)}`),
    withoutTransforms: (price) => setPrice(sql.withoutTransforms().safe, 1, price),
    fragment: (price) => sql`UPDATE ${sql("products")} SET ${sql.update({ price })} WHERE ${sql`id = ${1}`}`,
    cte: (price) => sql`WITH changed AS (${setPrice(sql, 1, price)} RETURNING id) SELECT * FROM changed`,
    explain: (price) => sql.unsafe(`EXPLAIN ANALYZE ${text(price)}`),
    block: (price) => sql.unsafe(`DO $$ BEGIN ${text(price)}; END $$`),
    batch: (price) => sql.batch([sql`SELECT 1`, setPrice(sql, 1, price)]),
    stream: (price) => Stream.runDrain(sql`${setPrice(sql, 1, price)} RETURNING id`.stream),
    transaction: (price) => sql.withTransaction(setPrice(sql, 1, price)),
    savepoint: (price) => sql.withTransaction(sql.withTransaction(setPrice(sql, 1, price))),
    "the wrapped client's transaction": (price) => inner.withTransaction(setPrice(sql, 1, price)),
    reserved: (price) => reserved((connection) => connection.executeRaw(text(price), [])),
    "a transaction by hand": (price) =>
      reserved((connection) =>
        Effect.forEach(["BEGIN", text(price), "COMMIT"], (one) => connection.executeUnprepared(one, [])),
      ),
  }
  yield* prices.warm(2)
  for (const [index, [way, write]] of Object.entries(ways).entries()) {
    yield* prices.warm(1)
    yield* write(100 + index)
    expect(yield* prices.get(1), way).toBe(100 + index)
    yield* calm
    expect(yield* prices.isHit(2), way).toBe(true)
  }
})

onBoth(
  "a transaction changes nothing before its COMMIT, and its callbacks read its writes",
  function* ({ sql, cache }) {
    const prices = yield* cache(priceOf, local)
    yield* prices.warm(1)
    yield* Effect.flip(sql.withTransaction(Effect.andThen(setPrice(sql, 1, 11), Effect.fail("undo"))))
    expect([yield* prices.isHit(1), yield* prices.get(1)]).toEqual([true, 10])
    const seen = []
    const look = Effect.map(Effect.orDie(prices.get(1)), (price) => void seen.push(price))
    yield* sql.withTransaction(Effect.all([sql.afterCommit(look), setPrice(sql, 1, 12), look]))
    expect(seen).toEqual([10, 12])
  },
)

onBoth("settle covers a SELECT that writes, and another client's write", function* ({ sql, inner, cache, settle }) {
  yield* sql`CREATE FUNCTION raise(p int) RETURNS void LANGUAGE sql AS 'UPDATE products SET price = p'`
  const prices = yield* cache(priceOf, local)
  const ways = [
    Effect.andThen(sql`SELECT raise(1)::text`, settle),
    sql.withTransaction(Effect.andThen(settle, sql`SELECT raise(2)::text`)),
    Effect.andThen(setPrice(inner, 1, 3), settle),
  ]
  for (const [index, write] of ways.entries()) {
    yield* Effect.andThen(prices.warm(1), write)
    expect(yield* prices.get(1)).toBe(index + 1)
  }
})

onServers(
  "a write from psql reaches a joined page in two processes",
  function* ({ cache, connect, connectStore, psql }) {
    const page = (sql, tenant) =>
      sql`SELECT p.price, b.name FROM products p JOIN brands b ON b.id = p.brand_id WHERE p.tenant = ${tenant}`
    const other = yield* startProcess(yield* connect(), yield* connectStore)
    const pages = [yield* cache(page, local), yield* other.cache(page, local)]
    for (const each of pages) yield* Effect.all([each.warm(1), each.warm(2)])
    yield* psql("UPDATE brands SET name = 'ash' WHERE id = 1")
    for (const each of pages) {
      yield* each.becomes(1, [{ price: 10, name: "ash" }])
      expect(yield* each.isHit(2)).toBe(true)
    }
  },
)

onServers("a writer drops its own copies, though another process has fired its rows", function* (given) {
  const { sql, settle, connect, connectStore } = given
  const store = yield* connectStore
  const hearing = { deaf: false }
  const deafened = {
    open: (name, onEvent) => store.open(name, (event) => (hearing.deaf && event._tag === "Changed") || onEvent(event)),
  }
  const writer = yield* startProcess(yield* connect(), deafened)
  const prices = yield* writer.cache(priceOf, local)
  yield* prices.warm(1)
  hearing.deaf = true
  // While the writer's pool is taken, only the other process can handle the row.
  yield* Effect.scoped(
    Effect.gen(function* () {
      yield* Effect.replicateEffect(writer.inner.reserve, 4)
      yield* Effect.andThen(setPrice(sql, 1, 11), settle)
      expect(yield* prices.get(1)).toBe(10)
    }),
  )
  yield* writer.settle
  expect(yield* prices.get(1)).toBe(11)
})

onPostgres("a statement that only reads is the only one sent for it", function* ({ sql: inner, run }) {
  yield* run(SHOP)
  const sent = []
  const note = Effect.provideService(Statement.CurrentTransformer, (statement) =>
    Effect.sync(() => (sent.push(statement.compile()[0]), statement)),
  )
  const { sql } = yield* note(startProcess(inner, yield* storeOf(MemoryStore.layer())))
  const passes = () => sent.filter((text) => text.includes("'unhandled'")).length
  const before = passes()
  yield* Effect.all([
    priceOf(sql, 1),
    sql`WITH p AS (SELECT * FROM products) SELECT 'update ', now() FROM p`,
    sql.withTransaction(Effect.all([sql`SET LOCAL timezone = 'UTC'`, priceOf(sql, 1)])),
    Stream.runDrain(sql`TABLE products`.stream),
    sql`SHOW timezone`,
  ])
  expect(passes()).toBe(before)
  yield* sql.withTransaction(Effect.forEach(range(1, 20), (price) => sql.withTransaction(setPrice(sql, 1, price))))
  expect(passes() - before).toBeOneOf([1, 2, 3])
})

onPostgres("the Layer's client takes PgClient's place too", function* ({ run, server, database }) {
  yield* run(SHOP)
  const url = Redacted.make(`postgres://postgres@${server.host}:${server.port}/${database}`)
  const context = yield* Layer.build(
    Layer.provideMerge(Postgres.layer(shop), [PgClient.layer({ url }), MemoryStore.layer()]),
  )
  const pg = Context.get(context, PgClient.PgClient)
  expect(pg).toBe(Context.get(context, SqlClient.SqlClient))
  expect(yield* pg`SELECT ${pg.json({ a: 1 })} AS j`).toEqual([{ j: { a: 1 } }])
  const { cache } = yield* startProcess(yield* clientOf(PgClient.layer({ url })), Context.get(context, CacheStore))
  const prices = yield* cache()
  yield* prices.warm(1)
  yield* pg.queryTextValues("UPDATE products SET price = $1", [7])
  expect(yield* prices.get(1)).toBe(7)
})

const fortyWriters = Effect.fnUntraced(function* (inner) {
  const { sql, cache } = yield* startProcess(inner, yield* yield* newRedisStore)
  yield* sql`INSERT INTO products (id, price) SELECT n, 0 FROM generate_series(11, 50) n`
  const prices = yield* cache(priceOf, local)
  const writer = Effect.fnUntraced(function* (id) {
    for (const price of range(1, 4)) {
      expect(yield* prices.get(id)).toBe(price - 1)
      const write = setPrice(sql, id, price)
      const reserved = Effect.scoped(
        Effect.flatMap(sql.reserve, (connection) => connection.executeRaw(...write.compile())),
      )
      yield* [write, sql.withTransaction(write), reserved, Stream.runDrain(write.stream)][(id + price) % 4]
      expect(yield* prices.get(id)).toBe(price)
    }
  })
  yield* Effect.forEach(range(11, 50), writer, { concurrency: "unbounded" })
  yield* prices.warm(11)
})

onPostgres("forty writers on a pool of one each read their own write", function* ({ run, connect }) {
  yield* run(SHOP)
  yield* fortyWriters(yield* connect({ maxConnections: 1 }))
})

onPostgres("forty writers behind PgBouncer each read their own write", function* ({ run, server, database }) {
  yield* run(SHOP)
  const { host, port } = yield* startPgBouncer(server, 2)
  const url = Redacted.make(`postgres://postgres@${host}:${port}/${database}`)
  yield* fortyWriters(yield* clientOf(PgClient.layer({ url, prepare: false, maxConnections: 10 })))
})

onServers("a write that cannot settle returns, and gets go to the database until it has", function* (given) {
  const { sql, cache, connect, outboxes } = given
  const prices = yield* cache(priceOf, local)
  const outer = yield* cache((_, id) => prices.get(id), { ...local, tracked: false })
  yield* Effect.all([outer.warm(1), prices.warm(1), prices.warm(2)])
  const [blocker, [outbox], locked, done] = [yield* connect(), yield* outboxes, Latch.makeUnsafe(), Latch.makeUnsafe()]
  const lock = blocker.unsafe(`LOCK ${outbox.replace(/outbox$/, "consumers")}`)
  const blocking = yield* Effect.forkScoped(blocker.withTransaction(Effect.all([lock, locked.open, done.await])))
  yield* Effect.andThen(locked.await, setPrice(sql, 1, 11))
  expect([yield* prices.get(1), yield* outer.get(1), yield* prices.isHit(2), yield* prices.isHit(2)]).toEqual([
    11,
    11,
    false,
    false,
  ])
  yield* Effect.andThen(done.open, Fiber.join(blocking))
  expect([yield* prices.warm(1), yield* outer.warm(1)]).toEqual([11, 11])
})

onServers("a process that gets no connection to settle with serves nothing that it has stored", function* (given) {
  const { inner, cache, settle, psql } = given
  const prices = yield* cache(priceOf, local)
  yield* prices.warm(1)
  yield* Effect.scoped(
    Effect.gen(function* () {
      yield* Effect.replicateEffect(inner.reserve, 4)
      yield* Effect.andThen(psql("UPDATE products SET price = 11 WHERE id = 1"), settle)
      expect((yield* prices.getSuccess(1))._tag).toBe("None")
    }),
  )
  expect(yield* prices.warm(1)).toBe(11)
})

onPostgres("a writer that is cut off from Redis reads its write, and the others do once it is back", function* (given) {
  const { sql: inner, run, connect, logged } = given
  yield* run(SHOP)
  const redis = yield* startRedis()
  const proxy = yield* startProxy(redis)
  const { sql, cache } = yield* startProcess(inner, yield* storeOf(RedisStore.layer({ url: proxy.url })))
  const options = { name: "price", strategies: [withLocalTier({ whenCutOff: "serve" })] }
  const prices = yield* cache(priceOf, options)
  yield* prices.warm(1)
  yield* Effect.andThen(proxy.refuse, proxy.cut())
  for (const price of [11, 12, 13]) {
    yield* setPrice(sql, 1, price)
    expect([yield* prices.get(1), yield* prices.get(1)]).toEqual([price, price])
  }
  yield* logged("the cache's store is down")
  yield* setPrice(inner, 1, 14)
  yield* prices.becomes(1, 14)

  yield* proxy.retarget(redis)
  expect(yield* prices.warm(1)).toBe(14)
  const other = yield* startProcess(yield* connect(), yield* storeOf(RedisStore.layer({ url: redis.url })))
  expect(yield* (yield* other.cache(priceOf, options)).get(1)).toBe(14)
})

onPostgres("a Layer has caught up before it is built, and its rows leave the outbox", function* ({ sql, run, depth }) {
  yield* run(SHOP)
  const store = yield* yield* newRedisStore
  const open = Effect.flatMap(startProcess(sql, store), ({ cache }) => cache(priceOf, { name: "price" }))
  yield* Effect.scoped(Effect.flatMap(open, (prices) => Effect.all([prices.warm(1), prices.warm(2)])))
  yield* setPrice(sql, 1, 11)
  const prices = yield* open
  expect([yield* prices.get(1), yield* prices.isHit(2)]).toEqual([11, true])
  yield* eventually(depth, (rows) => expect(rows).toBe(0))
})

onServers("a write that is interrupted after its COMMIT is read by its own process", function* (given) {
  const { sql, cache, connect, outboxes } = given
  const prices = yield* cache(priceOf, local)
  yield* prices.warm(1)
  const [other, [outbox]] = [yield* connect(), yield* outboxes]
  const held = yield* other.reserve
  yield* Effect.forEach(["BEGIN", `LOCK ${outbox.replace(/outbox$/, "consumers")}`], (text) =>
    held.executeRaw(text, []),
  )
  const writing = yield* Effect.forkChild(setPrice(sql, 1, 11))
  yield* Effect.repeat(priceOf(given.inner, 1), { until: (price) => price === 11 })
  yield* Fiber.interrupt(writing)
  expect(yield* prices.get(1)).toBe(11)
  yield* held.executeRaw("ROLLBACK", [])
})

onPostgres("a commit that a crash undoes is not served", function* () {
  const server = yield* startPostgres
  yield* server.psql(`${SHOP};\nALTER SYSTEM SET wal_writer_delay = '10s'`)
  yield* server.restart
  const inner = yield* clientOf(PgClient.layer({ url: Redacted.make(server.url) }))
  const { sql, cache, settle } = yield* startProcess(inner, yield* storeOf(MemoryStore.layer()))
  const prices = yield* cache()
  yield* sql.withTransaction(Effect.andThen(sql`SET LOCAL synchronous_commit = off`, setPrice(sql, 1, 11)))
  expect(yield* prices.warm(1)).toBe(11)
  yield* server.restart
  yield* server.psql("DO $$ BEGIN FOR n IN 1..50 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$")
  const price = Number(yield* server.psql("SELECT price FROM products WHERE id = 1"))
  yield* eventually(Effect.andThen(settle, prices.getSuccess(1)), ({ _tag }) => expect(_tag).toBe("None"))
  expect(yield* prices.warm(1)).toBe(price)
})
