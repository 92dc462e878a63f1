/**
 * A Fastify and Drizzle service. Its routes write with no cache in sight, and each read shows the last write.
 *
 * @module
 */
import { createSeawall } from "@seawall/promise"
import { eq, sql } from "drizzle-orm"
import { drizzle } from "drizzle-orm/node-postgres"
import type { FastifyInstance } from "fastify"
import type pg from "pg"
import { z } from "zod"
import * as schema from "./schema.ts"

const Product = z.object({
  id: z.int(),
  name: z.string(),
  priceCents: z.int(),
  updatedAt: z.date(),
  brand: z.object({ id: z.int(), name: z.string() }),
})

const whole = { type: "integer", minimum: 0, maximum: 2 ** 31 - 1 }
const having = (properties: object) => ({ type: "object", properties, required: Object.keys(properties) })
const params = having({ id: whole })

/** Adds the routes to an application, and closes their connections with it. */
export const shop = async (app: FastifyInstance, plain: pg.Pool, store: string): Promise<void> => {
  const seawall = createSeawall({ store, prefix: "seawall-fastify", logger: app.log })
  app.addHook("onClose", () => seawall.close().then(() => plain.end()))
  await plain.query(schema.MIGRATION)
  const db = drizzle(await seawall.postgres(plain, { name: "fastify", tables: schema.TABLES }), { schema })

  const products = seawall.cache({
    name: "product",
    ttl: "30m",
    value: Product,
    load: (id: number) => db.query.products.findFirst({ where: eq(schema.products.id, id), with: { brand: true } }),
    sqlTracking: true,
    localTier: true,
  })

  type Route<Body = undefined> = { Params: { id: number }; Body: Body }
  const missing = { message: "There is none with that id." }

  app.get<Route>("/products/:id", { schema: { params } }, async (request, reply) => {
    return (await products.get(request.params.id)) ?? reply.code(404).send(missing)
  })

  app.put<Route<{ priceCents: number }>>(
    "/products/:id",
    { schema: { params, body: having({ priceCents: whole }) } },
    async ({ params: { id }, body: { priceCents } }, reply) => {
      await db.update(schema.products).set({ priceCents, updatedAt: sql`now()` }).where(eq(schema.products.id, id))
      return (await products.get(id)) ?? reply.code(404).send(missing)
    },
  )

  app.put<Route<{ name: string }>>(
    "/brands/:id",
    { schema: { params, body: having({ name: { type: "string", pattern: "^[^\\u0000]{1,200}$" } }) } },
    async ({ params: { id }, body: { name } }, reply) => {
      const [brand] = await db.update(schema.brands).set({ name }).where(eq(schema.brands.id, id)).returning()
      return brand ?? reply.code(404).send(missing)
    },
  )

  app.get("/stats", () => products.stats())
  app.get("/metrics", async () => seawall.metrics())
}
