import { Context, Effect, Layer, Option, RequestResolver, Schema, Stream } from "effect"
import { SqlClient, type SqlError, SqlResolver, SqlSchema } from "effect/sql"
import { UserError } from "../cli.ts"
import { Product, ProductInput } from "./Product.ts"

/** The database failed, or gave a row that is not a product. */
export type CatalogueError = SqlError.SqlError | Schema.SchemaError

/** The products in SQL. It knows nothing of caching. */
export class Catalogue extends Context.Service<
  Catalogue,
  {
    /** Given when the table is made, so no other table has it, nor an earlier one of the same name. */
    readonly id: string
    /** One query. */
    readonly find: (id: number) => Effect.Effect<Option.Option<Product>, CatalogueError>
    /** Calls that run together share one query. */
    readonly findBatched: (id: number) => Effect.Effect<Option.Option<Product>, CatalogueError>
    /** The next `limit` ids above `after`, in order. */
    readonly idsAfter: (after: number, limit: number) => Effect.Effect<ReadonlyArray<number>, CatalogueError>
    /** Every id, read a page at a time. */
    readonly allIds: Stream.Stream<number, CatalogueError>
    readonly insert: (input: ProductInput) => Effect.Effect<Product, CatalogueError>
    readonly update: (id: number, input: ProductInput) => Effect.Effect<Option.Option<Product>, CatalogueError>
    readonly remove: (id: number) => Effect.Effect<Option.Option<Product>, CatalogueError>
    /** Runs the effect's queries in one transaction. */
    readonly transaction: <A, E>(effect: Effect.Effect<A, E>) => Effect.Effect<A, E | CatalogueError>
  }
>()("@seawall/example/Catalogue") {}

/** The table's comment is this and then the catalogue's id. A table without it is somebody else's. */
const MARK = "Seawall example catalogue "
const IDS_PER_PAGE = 10_000
/** Each id is a parameter, and Postgres limits those. */
const IDS_PER_LOOKUP = 1_000

/** Makes the table with products 1 to `products`, unless it is there already, and gives the catalogue's id. */
const openTable = Effect.fnUntraced(function* (name: string, products: number) {
  const sql = yield* SqlClient.SqlClient
  const table = sql(name)
  // Servers that start together take turns, so one makes the table and the others find it.
  yield* sql`SELECT pg_advisory_xact_lock(hashtext(${name}))::text`
  const [found] = yield* sql<{ readonly comment: string | null }>`
    SELECT obj_description(oid, 'pg_class') AS comment FROM pg_class WHERE oid = to_regclass(${name})`
  if (found?.comment?.startsWith(MARK)) return found.comment.slice(MARK.length)
  if (found !== undefined) {
    return yield* new UserError({
      message: `The database has a table ${name} that this example did not make. Point DATABASE_URL at another database.`,
    })
  }
  const id = crypto.randomUUID().slice(0, 8)
  yield* sql`
    CREATE TABLE ${table} (
      id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
      name text NOT NULL,
      price_cents integer NOT NULL,
      updated_at timestamptz NOT NULL DEFAULT now()
    )`
  // COMMENT takes no parameters.
  yield* sql`COMMENT ON TABLE ${table} IS ${sql.literal(`'${MARK}${id}'`)}`
  yield* sql`
    INSERT INTO ${table} (name, price_cents)
    SELECT 'Product ' || n, 499 + n % 50 * 100 FROM generate_series(1, ${products}::integer) AS n`
  return id
})

const make = Effect.fnUntraced(function* (name: string, products: number) {
  const sql = yield* SqlClient.SqlClient
  const id = yield* sql.withTransaction(openTable(name, products))
  const table = sql(name)
  const columns = sql`id, name, price_cents AS "priceCents", updated_at AS "updatedAt"`

  const byId = SqlResolver.findById({
    Id: Schema.Int,
    Result: Product,
    ResultId: (product) => product.id,
    execute: (ids) => sql`SELECT ${columns} FROM ${table} WHERE ${sql.in("id", ids)}`,
  }).pipe(RequestResolver.batchN(IDS_PER_LOOKUP))
  const idsAfter = (after: number, limit: number) =>
    Effect.map(
      sql<{ readonly id: number }>`SELECT id FROM ${table} WHERE id > ${after} ORDER BY id LIMIT ${limit}`,
      (rows) => rows.map((row) => row.id),
    )
  const insert = SqlSchema.findOneOption({
    Request: ProductInput,
    Result: Product,
    execute: ({ name, priceCents }) =>
      sql`INSERT INTO ${table} (name, price_cents) VALUES (${name}, ${priceCents}) RETURNING ${columns}`,
  })
  const update = SqlSchema.findOneOption({
    Request: Schema.Struct({ id: Schema.Int, ...ProductInput.fields }),
    Result: Product,
    execute: ({ id, name, priceCents }) => sql`
      UPDATE ${table} SET name = ${name}, price_cents = ${priceCents}, updated_at = now()
      WHERE id = ${id} RETURNING ${columns}`,
  })

  return Catalogue.of({
    id,
    find: SqlSchema.findOneOption({
      Request: Schema.Int,
      Result: Product,
      execute: (id) => sql`SELECT ${columns} FROM ${table} WHERE id = ${id}`,
    }),
    findBatched: (id) => Effect.catchNoSuchElement(SqlResolver.request(id, byId)),
    idsAfter,
    allIds: Stream.paginate(0, (after) =>
      Effect.map(idsAfter(after, IDS_PER_PAGE), (ids) => [ids, Option.fromUndefinedOr(ids[IDS_PER_PAGE - 1])]),
    ),
    insert: (input) => Effect.map(insert(input), Option.getOrThrow),
    update: (id, input) => update({ ...input, id }),
    remove: SqlSchema.findOneOption({
      Request: Schema.Int,
      Result: Product,
      execute: (id) => sql`DELETE FROM ${table} WHERE id = ${id} RETURNING ${columns}`,
    }),
    transaction: sql.withTransaction,
  })
})

type CatalogueLayer = Layer.Layer<Catalogue, SqlError.SqlError | UserError, SqlClient.SqlClient>

/** The catalogue in `table`. On first use the table is made, with ids 1 to `products`. */
export const layer = (table: string, products: number): CatalogueLayer => Layer.effect(Catalogue, make(table, products))

/** A catalogue with ids 1 to `products`, in a new table that is dropped when the Layer closes. */
export const layerTemporary = (products: number): CatalogueLayer =>
  Layer.effect(
    Catalogue,
    Effect.gen(function* () {
      const sql = yield* SqlClient.SqlClient
      const table = `seawall_demo_${crypto.randomUUID().replaceAll("-", "")}`
      return yield* Effect.acquireRelease(make(table, products), () =>
        Effect.catch(sql`DROP TABLE ${sql(table)}`, () => Effect.logWarning(`Could not drop the table ${table}.`)),
      )
    }),
  )
