import { AsyncLocalStorage } from "node:async_hooks"
import { installSql } from "@seawall/promise"
import fc from "fast-check"
import { describe, expect, it, onTestFinished } from "vitest"
import { orms, shops, TRACKED } from "./shop.ts"
import { errorOf, eventually, range } from "./support.ts"

const newShop = shops()

/** A write that could not settle within its second leaves the process reading the database for a moment. */
const untilStored = (cache, keys) =>
  eventually("the keys to be stored", async () => {
    const { loads } = await cache.stats()
    return (await cache.getMany(keys).then(cache.stats)).loads === loads
  })

describe.each(Object.keys(orms))("with %s", (orm) => {
  it("a joined row is stored, and goes when one of its rows changes, whoever changes it", async () => {
    const { start, psql } = await newShop()
    const { pool, cache, logs } = await start()
    const db = orms[orm](pool)
    const loaded = []
    // An async function returns a lazy query without having started it.
    const products = cache({ load: async (id) => (loaded.push(id), db.product(id)) })
    await untilStored(products, [1, 2, 99])
    loaded.length = 0
    await db.rename(1, "Ash")
    expect(await products.get(1)).toEqual({ price: 0, brand: { name: "Ash" } })
    await untilStored(products, [1])
    await psql("INSERT INTO products VALUES (99, 'odd', 1, 7)")
    await eventually("the new row", async () => (await products.get(99))?.price === 7)
    expect([await products.get(2), loaded.includes(2), logs]).toEqual([{ price: 0, brand: { name: "Oak" } }, false, []])
  })

  it("on a pool of 4, twenty transactions that each read a cold cache and write all finish, store nothing uncommitted, and read their own write", async () => {
    const { start } = await newShop()
    const [{ pool, cache }, other] = [await start(), await start()]
    const db = orms[orm](pool)
    const products = cache({ load: db.product })
    const elsewhere = other.cache({ load: orms[orm](other.pool).product, localTier: false })
    const outcomes = await Promise.all(
      range(20).map(async (id) => {
        const inside = []
        const transaction = db.transaction(async (tx) => {
          await tx.setPrice(id, -1)
          inside.push((await products.get(id)).price, (await elsewhere.get(id)).price)
          if (id % 5 === 0) throw "rolled back"
          await tx.setPrice(id, id)
        })
        await (id % 5 === 0 ? errorOf(transaction) : transaction)
        return [...inside, (await products.get(id)).price]
      }),
    )
    expect(outcomes).toEqual(range(20).map((id) => [0, 0, id % 5 === 0 ? 0 : id]))
    await untilStored(products, range(20))
    expect((await elsewhere.getMany(range(20))).map(({ price }) => price)).toEqual(outcomes.map((each) => each[2]))
  })

  it("two tenants in AsyncLocalStorage never get each other's value, under row-level security", async () => {
    const { start, psql, url } = await newShop()
    const role = `app_${orm.toLowerCase()}`
    await psql(`CREATE ROLE ${role} LOGIN; GRANT ALL ON products, brands TO ${role}; ALTER TABLE products ENABLE ROW LEVEL SECURITY;
      CREATE POLICY own ON products USING (tenant = current_setting('app.tenant', true));
      ${await installSql(TRACKED, { watchers: [role] })}`)
    const { pool, cache, logs } = await start(
      { connectionString: url.replace("postgres@", `${role}@`) },
      { ...TRACKED, install: false },
    )
    const db = orms[orm](pool)
    const current = new AsyncLocalStorage()
    onTestFinished(() => current.disable())
    const read = (tenant) =>
      db.transaction(async (tx) => (await tx.asTenant(tenant), (await tx.ids()).map(({ id }) => id)))
    const byKey = cache({ load: ({ tenant }) => read(tenant) })
    const forgetful = cache({ name: "forgetful", load: () => read(current.getStore() ?? "nobody") })
    const request = (tenant) =>
      current.run(tenant, async () => [
        await byKey.get({ tenant: current.getStore() }),
        await forgetful.get("page"),
        current.getStore(),
      ])
    const tenants = range(40).map((n) => (n % 2 ? "odd" : "even"))
    const expected = tenants.map((tenant) => [tenant === "odd" ? [1, 3] : [2, 4], [], tenant])
    for (const _ of range(2)) expect(await Promise.all(tenants.map(request))).toEqual(expected)
    await untilStored(byKey, [{ tenant: "odd" }, { tenant: "even" }])
    expect(logs).toEqual([])
  })

  it("in a seeded run of two processes, a get shows each write of its own process that ended before it began, and none that was rolled back", async () => {
    const { start } = await newShop()
    const nodes = [await start(), await start()].map(({ pool, cache, seawall }) => {
      const db = orms[orm](pool)
      const products = cache({ load: db.product })
      const pages = cache({ name: "page", sqlTracking: false, load: (id, { signal }) => products.get(id, { signal }) })
      return { db, products, pages, seawall, least: {} }
    })
    const steps = fc.array(fc.record({ node: fc.nat(1), does: fc.nat(7), id: fc.integer({ min: 1, max: 4 }) }), {
      minLength: 50,
      maxLength: 50,
    })
    const latest = {}
    // Each of four workers writes one row, so a row's prices rise.
    const work = async (list, index) => {
      const own = index + 1
      for (const { node, does, id } of list) {
        const { db, products, pages, least } = nodes[node]
        const price = (latest[own] ?? 0) + 1
        if (does === 0)
          await errorOf(
            db.transaction((tx) =>
              tx
                .setPrice(own, -1)
                .then(() => products.get(own))
                .then(() => Promise.reject()),
            ),
          )
        else if (does <= 2) {
          await (does === 1
            ? db.setPrice(own, price)
            : db.transaction((tx) => tx.setPrice(own, price).then(() => pages.get(own))))
          least[own] = latest[own] = price
        } else {
          const floor = least[id] ?? 0
          expect((await (does % 2 ? products : pages).get(id)).price).toBeGreaterThanOrEqual(floor)
        }
      }
    }
    await Promise.all(fc.sample(steps, { seed: 3, numRuns: 4 }).map(work))
    for (const { seawall, pages } of nodes) {
      await seawall.settle()
      expect((await pages.getMany(range(4))).map(({ price }) => price)).toEqual(range(4).map((id) => latest[id]))
      await untilStored(pages, range(4))
    }
  })
})
