import { Context, Effect, Layer, Option, Schema, Stream } from "effect"
import { SqlClient, type SqlError } from "effect/sql"
import { type Listing, Product, type ProductInput, type ProductKey } from "./Product.ts"
import { Table } from "./Table.ts"

/** The database failed, or gave a row that is not a product. */
export type CatalogueError = SqlError.SqlError | Schema.SchemaError

type Ids = Effect.Effect<ReadonlyArray<number>, CatalogueError>
type Found = Effect.Effect<Option.Option<Product>, CatalogueError>

/** The products in SQL. It knows nothing of caching. */
export class Catalogue extends Context.Service<
  Catalogue,
  {
    /** Those of the products that exist, whatever their tenants, in one query. */
    readonly findMany: (ids: ReadonlyArray<number>) => Effect.Effect<ReadonlyArray<Product>, CatalogueError>
    /** The ids of a listing, in order. */
    readonly ids: (listing: Listing) => Ids
    /** Three ids of a category, drawn anew each time. */
    readonly draw: (tenant: string, category: string) => Ids
    /** Every id of every tenant, read a page at a time. */
    readonly allIds: Stream.Stream<number, CatalogueError>
    readonly insert: (tenant: string, input: ProductInput) => Effect.Effect<Product, CatalogueError>
    readonly update: (key: ProductKey, input: ProductInput) => Found
    readonly remove: (key: ProductKey) => Found
  }
>()("@seawall/example/Catalogue") {}

const IDS_PER_PAGE = 10_000

type Rows = Effect.Effect<ReadonlyArray<unknown>, SqlError.SqlError>
const decode = Schema.decodeUnknownEffect(Schema.Array(Product))
const all = (rows: Rows) => Effect.flatMap(rows, (found) => decode(found))
const first = (rows: Rows) => Effect.map(all(rows), ([product]) => Option.fromUndefinedOr(product))
const idsOf = Effect.map((rows: ReadonlyArray<{ readonly id: number }>) => rows.map(({ id }) => id))

const make = Effect.gen(function* () {
  const sql = yield* SqlClient.SqlClient
  const table = sql((yield* Table).name)
  const columns = sql`id, name, tenant, category, price_cents AS "priceCents", updated_at AS "updatedAt"`
  const hasKey = ({ tenant, id }: ProductKey) => sql`tenant = ${tenant} AND id = ${id}`

  return Catalogue.of({
    findMany: (ids) => all(sql`SELECT ${columns} FROM ${table} WHERE id = ANY (${ids}::integer[])`),
    // In `strpos`, unlike in LIKE, no character has a meaning of its own.
    ids: ({ tenant, category, search, after, limit }) =>
      idsOf(sql`
        SELECT id FROM ${table}
        WHERE tenant = ${tenant} AND ${category === undefined ? sql`true` : sql`category = ${category}`}
          AND strpos(lower(name), lower(${search})) > 0 AND id > ${after}
        ORDER BY id LIMIT ${limit}`),
    draw: (tenant, category) =>
      idsOf(sql`SELECT id FROM ${table} WHERE tenant = ${tenant} AND category = ${category} ORDER BY random() LIMIT 3`),
    allIds: Stream.paginate(0, (after) =>
      idsOf(sql`SELECT id FROM ${table} WHERE id > ${after} ORDER BY id LIMIT ${IDS_PER_PAGE}`).pipe(
        Effect.map((ids) => [ids, Option.fromUndefinedOr(ids[IDS_PER_PAGE - 1])]),
      ),
    ),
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
  })
})

/** The catalogue in the `Table`. */
export const layer: Layer.Layer<Catalogue, never, SqlClient.SqlClient | Table> = Layer.effect(Catalogue, make)
