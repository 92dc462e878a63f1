import { relations } from "drizzle-orm"
import { integer, pgSchema, text, timestamp } from "drizzle-orm/pg-core"

/** A schema of its own, so that the example can run in a database that holds other data. */
const shop = pgSchema("seawall_fastify")

export const brands = shop.table("brands", { id: integer().primaryKey(), name: text().notNull() })

export const products = shop.table("products", {
  id: integer().primaryKey(),
  brandId: integer("brand_id").notNull(),
  name: text().notNull(),
  priceCents: integer("price_cents").notNull(),
  updatedAt: timestamp("updated_at", { withTimezone: true }).notNull().defaultNow(),
})

export const productRelations = relations(products, ({ one }) => ({
  brand: one(brands, { fields: [products.brandId], references: [brands.id] }),
}))

/** The tables that Seawall follows. */
export const TABLES: ReadonlyArray<string> = ["seawall_fastify.products", "seawall_fastify.brands"]

/** Stands in for an application's migrations. The lock lets several processes start at once. */
export const MIGRATION: string = `
  SELECT pg_advisory_xact_lock(hashtext('seawall_fastify'));
  CREATE SCHEMA IF NOT EXISTS seawall_fastify;
  CREATE TABLE IF NOT EXISTS seawall_fastify.brands (id int PRIMARY KEY, name text NOT NULL);
  CREATE TABLE IF NOT EXISTS seawall_fastify.products (
    id int PRIMARY KEY,
    brand_id int NOT NULL REFERENCES seawall_fastify.brands,
    name text NOT NULL,
    price_cents int NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now()
  );
  INSERT INTO seawall_fastify.brands VALUES (1, 'Oak'), (2, 'Elm') ON CONFLICT DO NOTHING;
  INSERT INTO seawall_fastify.products VALUES (1, 1, 'Lamp', 2499), (2, 1, 'Desk', 18900), (3, 2, 'Chair', 7900) ON CONFLICT DO NOTHING;`
