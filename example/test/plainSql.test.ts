import { startPostgres } from "@seawall/servers"
import { Effect } from "effect"
import { expect, test } from "vitest"
import { start } from "./command.ts"
import { clientOf, eventually, ids, openShop } from "./shop.ts"

const expectListed = async (servers, path: string, expected: Array<number>) => {
  for (const server of servers) {
    await expect.poll(async () => ids(await server("GET", path)), { timeout: 30_000, interval: 10 }).toEqual(expected)
  }
}

test("a plain UPDATE reaches the product and its old and new pages on both servers, and no other tenant's", async () => {
  const { a, b, sql, query, table } = await openShop()
  const page = (filter: string) => `/north/products?${filter}&limit=2`
  await expectListed([a, b], page("category=lamps"), [1, 4])
  await expectListed([a, b], page("category=desks"), [2, 5])
  await expectListed([a, b], page("search=bureau"), [])
  await expectListed([a], "/south/products?category=lamps&limit=2", [52, 55])

  await query(`UPDATE ${table} SET category = 'desks', name = 'Bureau', price_cents = 7 WHERE id = 1`)
  await expectListed([a, b], page("category=lamps"), [4, 7])
  await expectListed([a, b], page("category=desks"), [1, 2])
  await expectListed([a, b], page("search=bureau"), [1])
  for (const server of [a, b]) {
    await eventually("the new price", async () => (await server("GET", "/north/products/1")).body.priceCents === 7)
  }

  sql.lookups.length = sql.listings.length = 0
  await expectListed([a, b], "/south/products?category=lamps&limit=2", [52, 55])
  expect([...sql.listings, ...sql.lookups]).toEqual([])
})

test("a plain INSERT gets past the Bloom filter that had rejected its id, and a DELETE takes it away", async () => {
  const { a, b, sql, query, table } = await openShop()
  await expectListed([a, b], "/north/products?search=lantern", [])
  for (const server of [a, b]) expect((await server("GET", "/north/products/101")).status).toBe(404)
  expect(sql.lookups).toEqual([])

  await query(`INSERT INTO ${table} (tenant, category, name, price_cents) VALUES ('north', 'lamps', 'Lantern', 1)`)
  await expectListed([a, b], "/north/products?search=lantern", [101])
  await query(`DELETE FROM ${table} WHERE id = 101`)
  await eventually("the delete", async () => (await b("GET", "/north/products/101")).status === 404)
})

test("a product that is given to another tenant leaves the first, and TRUNCATE empties both caches", async () => {
  const { a, b, query, table } = await openShop()
  await expectListed([a, b], "/north/products?limit=1", [1])
  await expectListed([a, b], "/south/products?limit=1", [51])
  await query(`UPDATE ${table} SET tenant = 'south' WHERE id = 1`)
  await expectListed([a, b], "/north/products?limit=1", [2])
  await expectListed([a, b], "/south/products?limit=1", [1])
  await eventually("the old key", async () => (await b("GET", "/north/products/1")).status === 404)

  await query(`TRUNCATE ${table}`)
  // A page that was left in the cache would still have a `next`.
  await eventually("the page", async () => (await b("GET", "/north/products?limit=1")).body.next === null)
  await eventually("the product", async () => (await b("GET", "/north/products/2")).status === 404)
})

test("the command follows psql on a Postgres server", { timeout: 180_000 }, () =>
  Effect.gen(function* () {
    const { url, psql } = yield* startPostgres
    const storefront = start("storefront", ["--port", "0"], { DATABASE_URL: url })
    yield* Effect.promise(async () => {
      const [, origin] = await storefront.printed(/Listening on (http:\/\/127\.0\.0\.1:\d+)/)
      const call = clientOf(origin)
      await expectListed([call], "/north/products?search=%25", [])
      await call("PUT", "/north/products/7", { category: "desks", name: "Bureau", priceCents: 1 })
      expect((await call("GET", "/north/products/7")).body.name).toBe("Bureau")
      await Effect.runPromise(psql("UPDATE seawall_storefront SET name = '100% oak' WHERE id = 8"))
      await expectListed([call], "/north/products?search=%25", [8])
      storefront.ctrlC()
      expect(await storefront.ended).toMatchObject({ code: 130, stderr: "" })
    })
  }).pipe(Effect.scoped, Effect.runPromise),
)
