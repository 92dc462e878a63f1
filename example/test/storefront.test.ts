import { startRedis } from "@seawall/servers"
import { CacheError } from "@seawall/core"
import { Effect, Logger } from "effect"
import { describe, expect, test } from "vitest"
import * as Problem from "../src/storefront/Problem.ts"
import { run, start } from "./command.ts"
import { clientOf, eventually, ids, openShop, range } from "./shop.ts"

const kettle = { category: "kettles", name: "Kettle ☕ '); DROP TABLE x; --", priceCents: 2499 }

describe("reading", () => {
  test("200 simultaneous reads of a cold product on two servers make one query", async () => {
    const { a, b, sql } = await openShop()
    sql.before = (text) => (text.startsWith("SELECT id, name") ? Effect.sleep("200 millis") : Effect.void)
    const replies = await Promise.all(range(1, 200).map((i) => (i % 2 ? a : b)("GET", "/north/products/7")))
    const product = { id: 7, name: "Product 7", priceCents: 1199, updatedAt: expect.stringMatching(/^\d{4}-.*Z$/) }
    for (const reply of replies) expect(reply).toMatchObject({ status: 200, body: product })
    expect(sql.lookups).toHaveLength(1)
  })

  test("products that never existed are 404s that make no query", async () => {
    const { a, sql } = await openShop()
    for (const id of range(101, 150)) {
      expect(await a("GET", `/north/products/${id}`)).toMatchObject({
        status: 404,
        body: { detail: `There is no product ${id}.` },
      })
    }
    expect(sql.lookups).toEqual([])
  })

  test("a cold page fetches its ids in one query and its products in another, and a warm one makes none", async () => {
    const { a, b, sql } = await openShop()
    const cold = await a("GET", "/north/products")
    expect(ids(cold)).toEqual(range(1, 20))
    expect((await b("GET", "/north/products")).body).toEqual(cold.body)
    expect(sql.listings).toHaveLength(1)
    expect(sql.lookups).toHaveLength(1)
  })

  test("following next visits each product once, and a full last page has no next", async () => {
    const { a } = await openShop()
    const first = await a("GET", "/north/products?limit=25")
    const last = await a("GET", `/north/products?limit=25&after=${first.body.next}`)
    expect([...ids(first), ...ids(last)]).toEqual(range(1, 50))
    expect(last.body.next).toBeNull()
    expect((await a("GET", "/north/products?after=50")).body).toEqual({ products: [], next: null })
  })
})

describe("changing", () => {
  test("a new product is found at once on another server, though its id had just been a 404 there", async () => {
    const { a, b } = await openShop()
    expect((await b("GET", "/north/products/101")).status).toBe(404)
    const created = await a("POST", "/north/products", { ...kettle, name: `  ${kettle.name} ` })
    expect(created).toMatchObject({ status: 201, body: { id: 101, ...kettle } })
    expect((await b("GET", created.headers.get("location"))).body).toEqual(created.body)
  })

  test("a create drops the absence that was cached for its id", async () => {
    const { a, sql, query, table, settle } = await openShop()
    // A deleted key stays in the filter, so the next read gets past it and stores the absence.
    await a("POST", "/north/products", kettle)
    await a("DELETE", "/north/products/101")
    await query(`SELECT setval(pg_get_serial_sequence('${table}', 'id'), 100)`)
    await settle()
    sql.lookups.length = 0
    expect((await a("GET", "/north/products/101")).status).toBe(404)
    expect((await a("GET", "/north/products/101")).status).toBe(404)
    expect(sql.lookups).toHaveLength(1)
    await a("POST", "/north/products", kettle)
    expect(await a("GET", "/north/products/101")).toMatchObject({ status: 200, body: kettle })
  })

  test("an update and a delete show at once on their own server, and reach the other's local tier", async () => {
    const { a, b } = await openShop()
    for (const server of [a, b, a, b]) await server("GET", "/north/products?limit=3")

    const updated = await a("PUT", "/north/products/1", kettle)
    expect(updated).toMatchObject({ status: 200, body: { id: 1, ...kettle } })
    expect((await a("GET", "/north/products/1")).body).toEqual(updated.body)
    expect((await a("DELETE", "/north/products/2")).status).toBe(204)
    expect((await a("GET", "/north/products/2")).status).toBe(404)
    expect((await a("DELETE", "/north/products/2")).status).toBe(404)

    await eventually("the delete", async () => (await b("GET", "/north/products/2")).status === 404)
    await eventually("the page", async () => ids(await b("GET", "/north/products?limit=3")).length === 3)
    const page = await b("GET", "/north/products?limit=3")
    expect(ids(page)).toEqual([1, 3, 4])
    expect(page.body.products[0]).toEqual(updated.body)
  })
})

describe("bad input", () => {
  test("gets a 400 that names each bad field, and changes nothing", async () => {
    const { a } = await openShop()
    const before = await a("GET", "/north/products?limit=100")
    const bodies = [
      [{}, "category", "name", "priceCents"],
      [{ ...kettle, name: 7, priceCents: "12" }, "name", "priceCents"],
      ...["", "a/b", "home & garden", "x".repeat(41), 7].map((category) => [{ ...kettle, category }, "category"]),
      ...["", "  ", "x".repeat(201), "a\0b", "\ud800", null].map((name) => [{ ...kettle, name }, "name"]),
      ...[-1, 19.99, 2 ** 31, null].map((priceCents) => [{ ...kettle, priceCents }, "priceCents"]),
      ...["", "{", "null", "[]", "name=Kettle"].map((text) => [text, "body"]),
    ]
    const cases = [
      ...bodies.map((rest) => ["POST", "/north/products", ...rest]),
      ...bodies.map((rest) => ["PUT", "/north/products/1", ...rest]),
      ...["abc", "1.5", "-1", "0x10", "1e1", "2147483648", "9".repeat(400)].flatMap((id) => [
        ["GET", `/north/products/${id}`, undefined, "id"],
        ["PUT", `/north/products/${id}`, kettle, "id"],
        ["DELETE", `/north/products/${id}`, undefined, "id"],
      ]),
      ...["0", "101", "", "ten", "1&limit=2"].map((limit) => [
        "GET",
        `/north/products?limit=${limit}`,
        undefined,
        "limit",
      ]),
      ["GET", "/north/products?after=x&limit=0", undefined, "after", "limit"],
      ["GET", "/north/products?category=a%2Fb&search=a%00b", undefined, "category", "search"],
      ["GET", `/north/products?search=${"x".repeat(201)}`, undefined, "search"],
      ["GET", "/no%2Frth/products", undefined, "tenant"],
      ["GET", "/north/featured/a%2Fb", undefined, "category"],
      ["POST", "/no_rth/products", kettle, "tenant"],
      ["GET", `/${"x".repeat(41)}/products/abc`, undefined, "tenant", "id"],
    ]
    for (const [method, path, body, ...fields] of cases) {
      const reply = await a(method, path, body)
      const named = [...new Set(reply.body.errors?.map((error) => error.field))]
      expect([reply.status, named], `${method} ${path} ${JSON.stringify(body)}`).toEqual([400, fields])
      expect(reply.headers.get("content-type")).toBe("application/problem+json")
    }
    expect((await a("GET", "/north/products?limit=100")).body).toEqual(before.body)
  })

  test("a body over the limit is a 413, and an unknown route a 404", async () => {
    const { a } = await openShop()
    const padded = (bytes: number) => JSON.stringify({ ...kettle, name: "Kettle" }).padEnd(bytes)
    expect((await a("POST", "/north/products", padded(16 * 1024))).status).toBe(201)
    const tooLarge = await a("POST", "/north/products", padded(16 * 1024 + 1))
    expect(tooLarge).toMatchObject({ status: 413, body: { detail: "The body is over 16 KiB." } })
    expect(await a("GET", "/nothing")).toMatchObject({ status: 404, body: { status: 404 } })
  })
})

describe("failures", () => {
  test("with Redis down, reads and changes go on, and only a new draw is a 503", async () => {
    const { a, b, redis } = await openShop()
    for (const server of [a, b, a, b]) await server("GET", "/north/products?limit=100")
    await Effect.runPromise(redis.kill)
    expect((await b("POST", "/north/products", kettle)).status).toBe(201)
    expect((await b("PUT", "/north/products/1", kettle)).status).toBe(200)
    expect((await b("DELETE", "/north/products/2")).status).toBe(204)
    const expectChanged = async (server) => {
      const page = await server("GET", "/north/products?limit=100")
      expect(ids(page)).toEqual([1, ...range(3, 50), 101])
      expect(page.body.products[0]).toMatchObject(kettle)
    }
    await expectChanged(b)
    const redraw = await b("DELETE", "/north/featured")
    expect([redraw.status, redraw.headers.get("retry-after")]).toEqual([503, "1"])

    await Effect.runPromise(redis.restart)
    await eventually("a draw to succeed", async () => (await b("DELETE", "/north/featured")).status === 204)
    for (const server of [a, b]) await expectChanged(server)
  })

  test("an update on a server that has lost Redis shows there at once, and the other server passes it on", async () => {
    const { a, b, proxy } = await openShop()
    for (const server of [a, b, a, b]) await server("GET", "/north/products/1")
    await Effect.runPromise(proxy.blackHole("all"))
    expect(await a("PUT", "/north/products/1", kettle)).toMatchObject({ status: 200, body: { id: 1, ...kettle } })
    expect((await a("GET", "/north/products/1")).body).toMatchObject(kettle)
    await eventually(
      "the new price",
      async () => (await b("GET", "/north/products/1")).body.priceCents === kettle.priceCents,
    )
    await Effect.runPromise(proxy.heal)
  })

  test("with lookups failing, cached products are served, and the others are a 500 until they work", async () => {
    const { a, sql } = await openShop()
    await a("GET", "/north/products/1")
    sql.before = (text) => (text.startsWith("SELECT id, name") ? Effect.fail(new Error("broken")) : Effect.void)
    expect((await a("GET", "/north/products/1")).status).toBe(200)
    expect(await a("GET", "/north/products/2")).toMatchObject({ status: 500, body: { detail: "The database failed." } })
    sql.before = () => Effect.void
    expect((await a("GET", "/north/products/2")).status).toBe(200)
  })

  test.each([
    ["LoadTimeout", 504],
    ["LockTimeout", 504],
    ["CircuitOpen", 503],
    ["Overloaded", 503],
    ["InvalidValue", 500],
  ])("%s is a %i, whose cause goes to the log and not to the client", (_tag, status) => {
    const logged = []
    const problem = Problem.fromShop(new CacheError({ cache: "product", reason: { _tag, detail: "the cause" } })).pipe(
      Effect.flip,
      Effect.provide(Logger.layer([Logger.make(({ message }) => logged.push(String(message)))])),
      Effect.runSync,
    )
    expect(problem.status).toBe(status)
    expect(problem.detail).not.toContain("the cause")
    expect(logged).toEqual(['Cache "product": the cause'])
  })
})

test("/metrics gives Prometheus the exact counts of a known sequence of reads", async () => {
  const { a, b } = await openShop()
  await b("GET", "/north/products/2")
  for (const id of [1, 1, 1, 2, 999]) await a("GET", `/north/products/${id}`)
  const { status, headers, body } = await a("GET", "/metrics")
  expect([status, headers.get("content-type")]).toEqual([200, "text/plain; version=0.0.4; charset=utf-8"])
  expect(body.split("\n")).toEqual(
    expect.arrayContaining([
      "# TYPE seawall_hits_total counter",
      'seawall_hits_total{cache="product",tier="local"} 2',
      'seawall_hits_total{cache="product",tier="store"} 1',
      'seawall_loads_total{cache="product"} 1',
      'seawall_load_duration_seconds_count{cache="product"} 1',
      'seawall_bloom_rejections_total{cache="product"} 1',
    ]),
  )
})

describe("the command", { timeout: 180_000 }, () => {
  const serve = async (env: NodeJS.ProcessEnv, use: (call: ReturnType<typeof clientOf>) => Promise<void>) => {
    const storefront = start("storefront", ["--port", "0"], env)
    const [, origin] = await storefront.printed(/Listening on (http:\/\/127\.0\.0\.1:\d+)/)
    await use(clientOf(origin))
    storefront.ctrlC()
    expect(await storefront.ended).toMatchObject({ code: 130, stderr: "" })
  }

  test("listens on loopback, and after a restart serves nothing that Redis kept from the last embedded database", () =>
    Effect.gen(function* () {
      const { url, admin } = yield* startRedis()
      yield* Effect.promise(async () => {
        await serve({ REDIS_URL: url }, async (call) => {
          await call("PUT", "/north/products/1", kettle)
          expect((await call("GET", "/north/products/1")).body).toMatchObject(kettle)
        })
        expect(await admin.keys("seawall-storefront-*")).not.toEqual([])
        await serve({ REDIS_URL: url }, async (call) => {
          expect((await call("GET", "/north/products/1")).body.name).toBe("Product 1")
        })
      })
    }).pipe(Effect.scoped, Effect.runPromise))

  test("needs no Redis", () =>
    serve({}, async (call) => {
      expect((await call("POST", "/north/products", kettle)).body.id).toBe(1001)
      expect((await call("GET", "/north/products/1001")).body).toMatchObject(kettle)
    }))

  test("refuses a bad port in one line", async () => {
    const { code, stderr } = await run("storefront", ["--port", "http"], {}, { fromSource: true })
    expect([code, stderr]).toEqual([1, 'storefront: --port must be a number from 0 to 65535, not "http".\n'])
  })
})
