import { CacheStore, Tags } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { startRedis } from "@seawall/servers"
import { Effect } from "effect"
import { expect } from "vitest"
import { seawall } from "../../../redis/test/cliSupport.ts"
import { eventually, onPostgres } from "../support.ts"
import { SHOP, startProcess, storeOf } from "./support.ts"

const pageOf = (sql, tenant) =>
  Effect.as(
    Effect.all([
      sql`SELECT price, name FROM products p JOIN brands b ON b.id = p.brand_id WHERE tenant = ${tenant}`,
      sql`SELECT count(*) FROM "Odd (table)"`,
    ]),
    tenant,
  )

onPostgres("the command and the stats say which tracked rows have changed", function* (given) {
  yield* given.run(`${SHOP};\nINSERT INTO products VALUES (3, 1, 2, 30, 0);\nCREATE TABLE "Odd (table)" (id int)`)
  const { url } = yield* startRedis()
  const store = yield* storeOf(RedisStore.layer({ url, timeout: "20 seconds" }))
  const options = { name: "shop", tables: ["products", "brands", '"Odd (table)"'] }
  const { sql, cache } = yield* startProcess(given.sql, store, options)
  const pages = yield* cache(pageOf, { name: "page", tags: () => ["mine"] })
  const run = (...argv) => seawall(argv, { REDIS_URL: url })
  const tables = Effect.map(run("show", "page", "1"), ({ out }) =>
    (/^ +tables +(.*)\n +tags +mine \(holds\)\n +depends/ms.exec(out)?.[1] ?? out).split(/\n +/),
  )

  yield* pages.warm(1)
  expect((yield* run("keys", "page")).out).toBe("1\n")
  expect(yield* tables).toEqual([
    'public."Odd (table)": every row (unchanged)',
    "public.brands: the rows with 2 values of id (unchanged)",
    "public.products: the rows with 1 value of tenant (unchanged)",
  ])
  expect((yield* run("show", "page", "1", "--full")).out).toMatch(/public\.products\(tenant\)=[\w-]{12} \(holds\)/)

  for (const [change, line] of [
    [
      "UPDATE brands SET name = 'ash' WHERE id = 2",
      "public.brands: the rows with 2 values of id (changed for 1 of them)",
    ],
    ["UPDATE products SET price = 11 WHERE id = 1", "public.products: the rows with 1 value of tenant (changed)"],
    ['INSERT INTO "Odd (table)" VALUES (1)', 'public."Odd (table)": every row (changed)'],
    ["TRUNCATE brands", expect.stringMatching(/^public.brands: .*\(changed as a whole/)],
    ["ALTER TABLE products ADD COLUMN note text", "the database's schema has changed"],
  ]) {
    yield* pages.warm(1)
    yield* sql.unsafe(change)
    // A busy machine may put the process behind for a moment, and the store then has the change a little later.
    yield* eventually(tables, (lines) => expect(lines).toContainEqual(line))
    const [version] = (yield* run("show", "page", "1", "--json")).json.keys[0].versions
    expect(version).toMatchObject({ state: "invalid", sql: { schemaChanged: change.startsWith("ALTER") } })

    const before = (yield* pages.stats).missesByCause
    yield* pages.get(1)
    expect((yield* pages.stats).missesByCause).toEqual({ ...before, rowChanged: before.rowChanged + 1 })
  }
  expect((yield* run("list", "--json")).json).toMatchObject({ caches: [{ name: "page" }] })
  yield* pages.warm(1)
  yield* Effect.provideService(
    Effect.flatMap(Tags.make(), (tags) => tags.invalidateAll),
    CacheStore,
    store,
  )
  expect((yield* run("show", "page", "1")).out).not.toMatch(/schema has changed|TRUNCATE/)
})
