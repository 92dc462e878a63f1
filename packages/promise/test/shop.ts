import { startPostgres, startRedis } from "@seawall/servers"
import { eq, relations, sql as drizzleSql } from "drizzle-orm"
import { drizzle } from "drizzle-orm/node-postgres"
import { integer, pgTable, text } from "drizzle-orm/pg-core"
import { Effect } from "effect"
import { Kysely, PostgresDialect, sql as kyselySql } from "kysely"
import pg from "pg"
import { onTestFinished } from "vitest"
import { open, shared } from "./support.ts"

const SHOP = `
  CREATE TABLE brands (id int PRIMARY KEY, name text);
  CREATE TABLE products (id int PRIMARY KEY, tenant text, brand_id int, price int);
  INSERT INTO brands VALUES (0, 'Oak'), (1, 'Elm');
  INSERT INTO products SELECT n, CASE WHEN n % 2 = 0 THEN 'even' ELSE 'odd' END, n % 2, 0 FROM generate_series(1, 20) n;`

export const TRACKED = { name: "shop", tables: ["products", "brands"] }

/** Starts the servers for a file. It gives what makes a database for a test, on which that may start several processes. */
export const shops = () => {
  const servers = shared(Effect.all({ postgres: startPostgres, redis: startRedis() }, { concurrency: 2 }))
  let count = 0
  return async () => {
    const name = `shop${++count}`
    const url = servers.postgres.url.replace(/postgres$/, name)
    const psql = (script) => Effect.runPromise(servers.postgres.psql(`\\c ${name}\n${script}`))
    await Effect.runPromise(servers.postgres.psql(`CREATE DATABASE ${name};\n\\c ${name}\n${SHOP}`))
    const plainPool = (options) => {
      const plain = new pg.Pool({ connectionString: url, max: 4, ...options })
      onTestFinished(() => plain.ending || plain.end())
      return plain
    }
    const start = async (poolOptions = {}, tracked = TRACKED) => {
      const plain = plainPool(poolOptions)
      const { seawall, logs, cache } = open({ store: servers.redis.url, prefix: name })
      const pool = await seawall.postgres(plain, tracked)
      return {
        seawall,
        logs,
        plain,
        pool,
        cache: (options) => cache({ sqlTracking: true, localTier: true, ...options }),
      }
    }
    return { start, plainPool, psql, url, servers }
  }
}

const brands = pgTable("brands", { id: integer().primaryKey(), name: text() })
const products = pgTable("products", {
  id: integer().primaryKey(),
  tenant: text(),
  brandId: integer("brand_id"),
  price: integer(),
})
const ofProducts = relations(products, ({ one }) => ({
  brand: one(brands, { fields: [products.brandId], references: [brands.id] }),
}))

/** The same shop in each ORM. A product is `{ price, brand: { name } }`. */
export const orms = {
  Drizzle: (pool) => {
    const on = (db) => ({
      product: (id) =>
        db.query.products.findFirst({
          where: eq(products.id, id),
          columns: { price: true },
          with: { brand: { columns: { name: true } } },
        }),
      ids: () => db.select({ id: products.id }).from(products).orderBy(products.id).limit(2),
      setPrice: (id, price) => db.update(products).set({ price }).where(eq(products.id, id)),
      rename: (id, name) => db.update(brands).set({ name }).where(eq(brands.id, id)),
      asTenant: (tenant) => db.execute(drizzleSql`SELECT set_config('app.tenant', ${tenant}, true)`),
      transaction: (body) => db.transaction((tx) => body(on(tx))),
    })
    return on(drizzle(pool, { schema: { brands, products, ofProducts } }))
  },
  Kysely: (pool) => {
    const on = (db) => ({
      product: async (id) => {
        const joined = db.selectFrom("products as p").innerJoin("brands as b", "b.id", "p.brand_id")
        const row = await joined.select(["p.price", "b.name"]).where("p.id", "=", id).executeTakeFirst()
        return row && { price: row.price, brand: { name: row.name } }
      },
      ids: () => db.selectFrom("products").select("id").orderBy("id").limit(2).execute(),
      setPrice: (id, price) => db.updateTable("products").set({ price }).where("id", "=", id).execute(),
      rename: (id, name) => db.updateTable("brands").set({ name }).where("id", "=", id).execute(),
      asTenant: (tenant) => kyselySql`SELECT set_config('app.tenant', ${tenant}, true)`.execute(db),
      transaction: (body) => db.transaction().execute((tx) => body(on(tx))),
    })
    return on(new Kysely({ dialect: new PostgresDialect({ pool }) }))
  },
}
