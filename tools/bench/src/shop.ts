/**
 * The table of the sections on Postgres.
 *
 * @module
 */
import { Postgres } from "@seawall/postgres"
import { Schema } from "effect"

/** How many connections write at once. */
export const WRITERS = 32

/** What the triggers record. */
export const changes: Postgres.Changes<{ readonly id: number; readonly category: string }> = Postgres.changes({
  name: "bench",
  table: "products",
  columns: Schema.Struct({ id: Schema.Int, category: Schema.String }),
})

/** A script that makes the table, with ids from 1 and a price of 0. */
export const createProducts = (rows: number): string => `
  CREATE TABLE products (id int PRIMARY KEY, category text NOT NULL, name text NOT NULL, price int NOT NULL);
  INSERT INTO products SELECT id, 'category ' || id % 100, 'Harbour lantern no. ' || id, 0 FROM generate_series(1, ${rows}) id;
  CREATE INDEX ON products (category);
  VACUUM ANALYZE products;`
