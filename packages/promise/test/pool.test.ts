import { AsyncLocalStorage, AsyncResource } from "node:async_hooks"
import { execFile } from "node:child_process"
import { once } from "node:events"
import { promisify } from "node:util"
import { bundled } from "@seawall/servers"
import { Kysely, PostgresDialect } from "kysely"
import pg from "pg"
import { expect, it, onTestFinished, vi } from "vitest"
import { shops, TRACKED } from "./shop.ts"
import { errorOf, eventually, latch, open, range } from "./support.ts"

const newShop = shops()
const PRICE = "SELECT price FROM products WHERE id = $1"
const SET = "UPDATE products SET price = $1 WHERE id = 1"

const startPrices = async (...options) => {
  const shop = await newShop()
  const node = await shop.start(...options)
  const prices = node.cache({ load: async (id) => (await node.pool.query(PRICE, [id])).rows[0]?.price })
  await prices.get(1)
  return { ...shop, ...node, prices }
}

const onClient = async (pool, use) => {
  const client = await pool.connect()
  return use(client).finally(() => client.release())
}

it("a write in each of node-postgres's forms shows before it returns", async () => {
  const { pool, prices } = await startPrices()
  const calledBack = (send) =>
    new Promise((resolve, reject) => send((error, result) => (error ? reject(error) : resolve(result))))
  const forms = (on) => [
    (price) => on.query(SET, [price]),
    (price) => on.query({ text: SET, values: [price], name: "set" }),
    (price) =>
      on.query(`BEGIN; UPDATE products SET price = ${price} WHERE id = 1; COMMIT`).then((results) => results[1]),
    (price) => calledBack((callback) => on.query(SET, [price], callback)),
    (price) => calledBack((callback) => on.query(`UPDATE products SET price = ${price} WHERE id = 1`, callback)),
    (price) => calledBack((callback) => on.query({ text: SET, values: [price], callback })),
  ]
  let price = 0
  const expectShown = async (write) =>
    expect([(await write(++price)).rowCount, await prices.get(1)]).toEqual([1, price])
  for (const write of forms(pool)) await expectShown(write)
  const [client, done] = await new Promise((resolve) => pool.connect((_, ...rest) => resolve(rest)))
  try {
    for (const write of forms(client)) await expectShown(write)
    await expectShown((price) =>
      client
        .query(`UPDATE products SET price = ${price} WHERE id = 1; COMMIT; SELECT 1 / 0`)
        .catch(() => ({ rowCount: 1 })),
    )
    await once(client.query(new pg.Query(SET, [++price])), "end")
  } finally {
    done()
  }
  expect(await prices.get(1)).toBe(price)
})

it("it is a Pool to its users, with one client for each connection", async () => {
  const { pool } = await startPrices()
  const onCreateConnection = vi.fn()
  const db = new Kysely({ dialect: new PostgresDialect({ pool, onCreateConnection }) })
  for (const _ of range(12)) await db.selectFrom("brands").selectAll().execute()
  expect([
    pool instanceof pg.Pool,
    pool.on("remove", () => {}) === pool,
    onCreateConnection.mock.calls.length <= 4,
  ]).toEqual([true, true, true])
  const client = await pool.connect()
  client.release()
  expect(() => client.release()).toThrow("already been released")
  await db.destroy()
  expect([pool.ended, pool.totalCount]).toEqual([true, 0])
})

it("others wait in order for all connections but one, as long as the pool's timeout allows, and loads go ahead", async () => {
  const { pool, prices } = await startPrices({ connectionTimeoutMillis: 3_000 })
  const current = new AsyncLocalStorage()
  onTestFinished(() => current.disable())
  const held = await Promise.all(range(3).map(() => pool.connect()))
  onTestFinished(() => held.forEach((client) => client.release()))
  const turns = []
  const waiters = range(3).map((n) =>
    current.run(
      n,
      () => new Promise((resolve) => pool.query("SELECT 1", () => resolve(turns.push(current.getStore())))),
    ),
  )
  expect([await prices.get(2), turns, pool.waitingCount >= 3]).toEqual([0, [], true])
  held.shift().release()
  await Promise.all(waiters)
  held.push(await pool.connect())
  expect([turns, (await errorOf(pool.connect())).message]).toEqual([
    [1, 2, 3],
    "timeout exceeded when trying to connect",
  ])
})

it("no open transaction gets back into the pool, where a load would read it and the feed commit it", async () => {
  const { pool, prices, psql } = await startPrices()
  expect(await errorOf(pool.query("BEGIN"))).toMatchObject({
    code: "MISUSE",
    message: expect.stringContaining("pool.connect()"),
  })
  await onClient(pool, (client) => client.query("BEGIN; UPDATE products SET price = -1"))
  expect(await prices.getMany(range(20))).toEqual(Array(20).fill(0))
  await pool.query(SET, [5])
  expect(await psql("SELECT sum(price) FROM products")).toBe("5")
})

it("a cache without tracking is refused a write that would end before its COMMIT, and stores no uncommitted row", async () => {
  const { pool, cache, seawall } = await startPrices()
  let reader = pool
  const load = async (id) => (await reader.query(PRICE, [id])).rows[0].price
  const prices = cache({ name: "by hand", sqlTracking: false, load })
  const transaction = (body, end) =>
    onClient(pool, (client) =>
      client
        .query("BEGIN")
        .then(() => body(client))
        .finally(() => client.query(end)),
    )
  const write = (client) => prices.write(1, () => client.query(SET, [3])).then(() => prices.get(1))
  const refusal = { code: "MISUSE", message: expect.stringContaining("Put seawall.transaction round") }
  expect(await errorOf(transaction(write, "COMMIT"))).toMatchObject(refusal)
  expect([await seawall.transaction(() => transaction(write, "COMMIT")), await prices.get(1)]).toEqual([0, 3])

  const peek = (client) => (reader = client).query("UPDATE products SET price = -1").then(() => prices.get(2))
  expect([await transaction(peek, "ROLLBACK"), await prices.getSuccess(2)]).toEqual([-1, undefined])
})

it.each([true, false])(
  "a query behind a queue is followed if its job is bound, or else seen to stray: %s",
  async (bound) => {
    const { pool, cache, logs } = await startPrices()
    const jobs = []
    const next = () => jobs[0]?.().then(() => (jobs.shift(), next()))
    const queued = (job) =>
      new Promise((resolve) => {
        const run = () => job().then(resolve)
        if (jobs.push(bound ? AsyncResource.bind(run) : run) === 1) next()
      })
    const firstEnded = latch()
    let turns = 0
    const read = async (id) => {
      await (++turns === 1 ? eventually("the second job", () => jobs.length === 2) : firstEnded.opened)
      return (await pool.query(PRICE, [id])).rows[0].price
    }
    const prices = cache({ name: "queued", load: (id) => pool.query(PRICE, [20]).then(() => queued(() => read(id))) })
    await Promise.all([1, 2].map((id) => prices.get(id).then(firstEnded.open)))
    expect(logs).toEqual(bound ? [] : [expect.stringContaining("AsyncResource.bind")])
    await pool.query("UPDATE products SET price = 4 WHERE id < 3")
    expect(await Promise.all([1, 2].map((id) => prices.getSuccess(id)))).toEqual([undefined, undefined])
  },
)

it("what cannot be followed is returned and not stored, and the log says why in this API's words", async () => {
  const { pool, plain, cache, logs, seawall } = await startPrices({}, { name: "shop", tables: ["products"] })
  const outside = await pool.connect()
  onTestFinished(() => outside.release())
  const loads = {
    "did not open itself.*Let the load query the pool": () => outside.query(PRICE, [1]),
    "it writes.*put untracked round it": () => pool.query(SET, [1]),
    "was not seen to read any table": () => plain.query(PRICE, [1]),
    "one of its statements failed": () => pool.query(PRICE, [1]).then(() => pool.query("SELECT 1 / 0").catch(() => {})),
    "a cursor or a stream": () => onClient(pool, (client) => once(client.query(new pg.Query(PRICE, [1])), "end")),
    'Add it to the "tables" of seawall.postgres': () => pool.query("TABLE brands"),
    "the present day or moment": () =>
      pool.query("SELECT price FROM products WHERE $1::timestamptz > '2000-01-01'", ["now"]),
  }
  for (const [why, load] of Object.entries(loads)) {
    const items = cache({ name: `c${logs.length}`, load: () => load().then(() => "value") })
    expect([await items.get(1), await items.getSuccess(1), logs.at(-1)]).toEqual([
      "value",
      undefined,
      expect.stringMatching(why),
    ])
  }
  expect(logs.filter((line) => /Effect|Schema|Layer|SqlClient|lookup|Tags\.|Postgres\.|with[A-Z]/.test(line))).toEqual(
    [],
  )
  expect(await seawall.explain(PRICE, [1])).toBe("public.products: the rows with the given id")
  const joined = "SELECT 1 FROM products a JOIN products b ON b.id = a.id WHERE a.id = $1"
  expect(await seawall.explain(joined, [1])).toMatch(/^public.products: the rows with the given id/)
})

it("a filter learns of new rows, and the application's type parsers do not reach the feed", async () => {
  const types = { getTypeParser: () => (text) => `<${text}>` }
  const tables = [{ name: "products", bloom: { cache: "item", key: "id" } }]
  const { pool, cache } = await (await newShop()).start({ types }, { name: "shop", tables })
  const keys = async () => (await pool.query("SELECT id FROM products")).rows.map(({ id }) => id.slice(1, -1))
  const loadMany = async (ids) =>
    (await pool.query("SELECT id, price FROM products WHERE id = ANY($1)", [ids])).rows.map(({ id, price }) => [
      id.slice(1, -1),
      price,
    ])
  const prices = cache({ loadMany, bloom: { capacity: 1_000, keys } })
  let absent = 100
  await eventually("the filter", () =>
    prices.get(++absent).then(async () => (await prices.stats()).bloomRejections > 0),
  )
  await pool.query("INSERT INTO products VALUES (50, 'even', 0, 9)")
  expect(await prices.getMany([50, 1, 51])).toEqual(["<9>", "<0>", undefined])
})

it("losing every connection ends neither the process nor the feed", async () => {
  const { psql, prices } = await startPrices()
  await psql(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid();
    UPDATE products SET price = 8`)
  await eventually("the change", async () => (await prices.get(1)) === 8)
})

it("a start that fails says why, and may be tried again. A cache may be made before it", async () => {
  const { plainPool, url } = await newShop()
  const { seawall, cache } = open()
  const early = cache({ sqlTracking: true, load: async () => (await pool.query(PRICE, [1])).rowCount })
  const failures = [
    [plainPool({ max: 1 }), TRACKED, "INVALID_OPTION", "2 or more"],
    [new pg.Client(url), TRACKED, "INVALID_OPTION", "a Pool of node-postgres"],
    [plainPool(), { ...TRACKED, tables: ["prodcts"] }, "SETUP", "prodcts"],
    [plainPool(), { ...TRACKED, install: false }, "SETUP", "Run the text of installSql"],
    [plainPool({ connectionString: `${url}x` }), TRACKED, "3D000", "does not exist"],
  ]
  for (const [plain, options, code, why] of failures) {
    const [start, get] = [seawall.postgres(plain, options), early.get(1)].map(errorOf)
    expect([await start, await get]).toMatchObject(Array(2).fill({ code, message: expect.stringContaining(why) }))
  }
  const pool = await seawall.postgres(plainPool(), TRACKED)
  expect([await early.get(1), await early.getSuccess(1)]).toEqual([1, 1])
  expect((await errorOf(seawall.postgres(pool, TRACKED))).code).toBe("MISUSE")
})

it("a script ends by itself after close, though its pool would keep idle connections for ever", async () => {
  const { url, servers } = await newShop()
  const env = { DATABASE_URL: url, REDIS_URL: servers.redis.url }
  const ended = await promisify(execFile)(process.execPath, [bundled(new URL("script.ts", import.meta.url))], {
    env,
    timeout: 60_000,
  })
  expect(ended).toEqual({ stdout: "0 5\n", stderr: "" })
})
