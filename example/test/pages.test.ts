import { Effect } from "effect"
import { expect, test } from "vitest"
import { eventually, ids, openShop, range } from "./shop.ts"

const lantern = { category: "lamps", name: "Lantern", priceCents: 2499 }
const search = (text: string) => `/north/products?search=${encodeURIComponent(text)}`

test("following next visits each product of a category, or of a search in it, once", async () => {
  const { a } = await openShop()
  const walk = async (query: string, after = 0) => {
    const page = await a("GET", `/north/products?${query}&limit=3&after=${after}`)
    return page.body.next === null ? ids(page) : [...ids(page), ...(await walk(query, page.body.next))]
  }
  expect(await walk("category=lamps")).toEqual(range(1, 50).filter((id) => id % 3 === 1))
  expect(await walk("search=product+4")).toEqual([4, ...range(40, 49)])
  expect(await walk("category=lamps&search=4")).toEqual([4, 34, 40, 43, 46, 49])
  expect(await walk("category=nothing")).toEqual([])
})

test("a product that is made, moved, renamed or deleted joins and leaves the cached pages of both servers", async () => {
  const { a, b } = await openShop()
  const pages = ["category=lamps&after=50", "category=desks&after=50", "search=lantern"]
  const listed = (server) => Promise.all(pages.map(async (page) => ids(await server("GET", `/north/products?${page}`))))
  const expectListed = async (expected: Array<Array<number>>) => {
    expect(await listed(a)).toEqual(expected)
    await eventually("the other server", async () => JSON.stringify(await listed(b)) === JSON.stringify(expected))
  }
  await expectListed([[], [], []])
  await a("POST", "/north/products", lantern)
  await expectListed([[101], [], [101]])
  await a("PUT", "/north/products/101", { ...lantern, category: "desks" })
  await expectListed([[], [101], [101]])
  await a("PUT", "/north/products/101", { ...lantern, category: "desks", name: "Bureau" })
  await expectListed([[], [101], []])
  await a("DELETE", "/north/products/101")
  await expectListed([[], [], []])
})

test("a change reloads its own pages and their rows, and leaves other categories and other tenants hits", async () => {
  const { a, b, sql, settle } = await openShop()
  const others = ["/south/products?category=lamps", "/south/products?search=product", "/north/products?category=desks"]
  for (const path of [...others, "/north/products?category=lamps"]) await a("GET", path)
  await a("PUT", "/north/products/1", lantern)
  await settle()
  sql.lookups.length = sql.listings.length = 0

  // `b` has nothing in its local tier, so its hits are the store's.
  for (const server of [a, b]) for (const path of others) expect(ids(await server("GET", path))).not.toEqual([])
  expect([sql.listings.length, sql.lookups.length]).toEqual([0, 0])
  expect((await a("GET", "/north/products?category=lamps")).body.products[0]).toMatchObject(lantern)
  expect(sql.listings).toHaveLength(1)
  // The changed row's entry is gone, for the filter's sake. Those that were loaded with it take longer to be found old.
  expect(sql.lookups.flat().sort((x, y) => x - y)).toEqual(range(1, 50).filter((id) => id % 3 === 1))
  expect(sql.lookups.length).toBeLessThanOrEqual(2)
})

test("featured products stay the same and up to date, until their tenant has them drawn again", async () => {
  const { a, b, sql } = await openShop()
  let draws = 0
  sql.before = (text) => Effect.sync(() => (draws += Number(text.includes("random()"))))
  const paths = ["/north/featured/lamps", "/north/featured/desks", "/south/featured/lamps"]
  const featured = (server) => Promise.all(paths.map(async (path) => ids(await server("GET", path))))
  const drawn = await featured(a)
  expect(drawn.map((some) => some.map((id) => id % 3).join())).toEqual(["1,1,1", "2,2,2", "1,1,1"])
  expect([await featured(b), draws]).toEqual([drawn, 3])

  const [renamed, moved, deleted] = drawn[0]
  await a("PUT", `/north/products/${renamed}`, lantern)
  await a("PUT", `/north/products/${moved}`, { ...lantern, category: "chairs" })
  await a("DELETE", `/north/products/${deleted}`)
  expect((await a("GET", paths[0])).body.products).toMatchObject([{ id: renamed, ...lantern }])

  expect((await a("DELETE", "/north/featured")).status).toBe(204)
  const [lamps, , south] = await featured(a)
  expect([lamps.length, south, draws]).toEqual([3, drawn[2], 5])
})

test("a tenant can neither see nor change another's products, cached or not", async () => {
  const { a } = await openShop()
  expect((await a("GET", "/south/products/1")).status).toBe(404)
  const before = await a("GET", "/north/products?limit=100")
  expect(ids(before)).toEqual(range(1, 50))
  for (const method of ["GET", "PUT", "DELETE"]) {
    expect((await a(method, "/south/products/1", method === "PUT" ? lantern : undefined)).status).toBe(404)
  }
  expect(ids(await a("GET", "/south/products?limit=100"))).toEqual(range(51, 100))
  expect(ids(await a("GET", "/west/products?limit=100"))).toEqual([])

  expect((await a("POST", "/south/products", { ...lantern, tenant: "north" })).body.tenant).toBe("south")
  expect((await a("GET", "/north/products?limit=100")).body).toEqual(before.body)
  expect(ids(await a("GET", search("lantern")))).toEqual([])
})

test("a search is text, whatever it means in SQL or Redis", async () => {
  const { a } = await openShop()
  const names = ["100% wool", "snake_case", "back\\slash", "o'clock'; --", "{a}:*", "☕".repeat(200)]
  for (const name of names) await a("POST", "/north/products", { ...lantern, name })
  for (const [i, text] of ["%", "_", "\\", "'; --", "{a}:*", "☕".repeat(200)].entries()) {
    expect(ids(await a("GET", search(text))), text).toEqual([101 + i])
  }
  for (const text of ["Pro%1", "Product _", "' OR '1'='1"]) expect(ids(await a("GET", search(text))), text).toEqual([])
})

test("capitals, spaces round a word, an accent's spelling and an empty search make no difference", async () => {
  const { a } = await openShop()
  const created = await a("POST", "/North/products", { ...lantern, category: " Lamps " })
  expect(created.body).toMatchObject({ tenant: "north", category: "lamps" })
  expect(ids(await a("GET", "/NORTH/products?category=+LAMPS&search=+LANTERN+"))).toEqual([101])
  expect(ids(await a("GET", "/north/products?search=+"))).toEqual(range(1, 20))
  await a("POST", "/north/products", { ...lantern, name: "Caf\u00e9 table" })
  expect(ids(await a("GET", search("cafe\u0301")))).toEqual([102])
})
