import { Context, Effect, Layer, Option, Schema, Stream } from "effect"
import { SqlClient, type SqlError } from "effect/sql"
import type { UserError } from "../cli.ts"
import { type Listing, Product, type ProductInput, type ProductKey } from "./Product.ts"
import { openTable, type Seed } from "./table.ts"

/** The database failed, or gave a row that is not a product. */
export type CatalogueError = SqlError.SqlError | Schema.SchemaError

type Found = Effect.Effect<Option.Option<Product>, CatalogueError>

/** The products in SQL. It knows nothing of caching. */
export class Catalogue extends Context.Service<
  Catalogue,
  {
    /** Given when the table is made, so no other table has it, nor an earlier one of the same name. */
    readonly id: string
    readonly table: string
    /** Those of the products that exist, in one query. */
    readonly findMany: (keys: ReadonlyArray<ProductKey>) => Effect.Effect<ReadonlyArray<Product>, CatalogueError>
    /** The ids of a listing, in order. */
    readonly ids: (listing: Listing) => Effect.Effect<ReadonlyArray<number>, CatalogueError>
    /** Every key of every tenant, read a page at a time. */
    readonly allKeys: Stream.Stream<ProductKey, CatalogueError>
    /** Reads a product, and keeps others from changing it until the transaction ends. */
    readonly lock: (key: ProductKey) => Found
    readonly insert: (tenant: string, input: ProductInput) => Effect.Effect<Product, CatalogueError>
    readonly update: (key: ProductKey, input: ProductInput) => Found
    readonly remove: (key: ProductKey) => Found
    /** Runs the effect's queries in one transaction. */
    readonly transaction: <A, E>(effect: Effect.Effect<A, E>) => Effect.Effect<A, E | CatalogueError>
  }
>()("@seawall/example/Catalogue") {}

const KEYS_PER_PAGE = 10_000

type Rows = Effect.Effect<ReadonlyArray<unknown>, SqlError.SqlError>
const decode = Schema.decodeUnknownEffect(Schema.Array(Product))
const all = (rows: Rows) => Effect.flatMap(rows, (found) => decode(found))
const first = (rows: Rows) => Effect.map(all(rows), ([product]) => Option.fromUndefinedOr(product))

const make = Effect.fnUntraced(function* (name: string, seed: Seed) {
  const sql = yield* SqlClient.SqlClient
  const id = yield* sql.withTransaction(openTable(name, seed))
  const table = sql(name)
  const columns = sql`id, name, tenant, category, price_cents AS "priceCents", updated_at AS "updatedAt"`
  const hasKey = ({ tenant, id }: ProductKey) => sql`tenant = ${tenant} AND id = ${id}`

  return Catalogue.of({
    id,
    table: name,
    findMany: (keys) =>
      all(sql`SELECT ${columns} FROM ${table} WHERE (tenant, id) IN (
        SELECT * FROM json_to_recordset(${JSON.stringify(keys)}::text::json) AS keys (tenant text, id integer))`),
    // In `strpos`, unlike in LIKE, no character has a meaning of its own.
    ids: ({ tenant, category, search, after, limit }) =>
      sql<{ readonly id: number }>`
        SELECT id FROM ${table}
        WHERE tenant = ${tenant} AND ${category === undefined ? sql`true` : sql`category = ${category}`}
          AND strpos(lower(name), lower(${search})) > 0 AND id > ${after}
        ORDER BY id LIMIT ${limit}`.pipe(Effect.map((rows) => rows.map((row) => row.id))),
    allKeys: Stream.paginate(0, (after) =>
      Effect.map(
        sql<ProductKey>`SELECT tenant, id FROM ${table} WHERE id > ${after} ORDER BY id LIMIT ${KEYS_PER_PAGE}`,
        (keys) => [keys, Option.fromUndefinedOr(keys[KEYS_PER_PAGE - 1]?.id)],
      ),
    ),
    lock: (key) => first(sql`SELECT ${columns} FROM ${table} WHERE ${hasKey(key)} FOR UPDATE`),
    insert: (tenant, { category, name, priceCents }) =>
      first(sql`
        INSERT INTO ${table} (tenant, category, name, price_cents)
        VALUES (${tenant}, ${category}, ${name}, ${priceCents}) RETURNING ${columns}`).pipe(
        Effect.map(Option.getOrThrow),
      ),
    update: (key, { category, name, priceCents }) =>
      first(sql`
        UPDATE ${table} SET category = ${category}, name = ${name}, price_cents = ${priceCents}, updated_at = now()
        WHERE ${hasKey(key)} RETURNING ${columns}`),
    remove: (key) => first(sql`DELETE FROM ${table} WHERE ${hasKey(key)} RETURNING ${columns}`),
    transaction: sql.withTransaction,
  })
})

type CatalogueLayer = Layer.Layer<Catalogue, SqlError.SqlError | UserError, SqlClient.SqlClient>

/** The catalogue in `table`, which is made on first use. */
export const layer = (table: string, seed: Seed): CatalogueLayer => Layer.effect(Catalogue, make(table, seed))

/** A catalogue in a new table, which is dropped when the Layer closes. */
export const layerTemporary = (seed: Seed): CatalogueLayer =>
  Layer.effect(
    Catalogue,
    Effect.gen(function* () {
      const sql = yield* SqlClient.SqlClient
      const table = `seawall_demo_${crypto.randomUUID().replaceAll("-", "")}`
      return yield* Effect.acquireRelease(make(table, seed), () =>
        Effect.catch(sql`DROP TABLE ${sql(table)}`, () => Effect.logWarning(`Could not drop the table ${table}.`)),
      )
    }),
  )
