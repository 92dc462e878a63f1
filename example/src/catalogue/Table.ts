import { Context, Effect, Layer } from "effect"
import { SqlClient, type SqlError } from "effect/sql"
import { UserError } from "../cli.ts"
import { SLUG } from "./Product.ts"

/** What a new table holds: that many products for each tenant in turn, with ids from 1 and in three categories. */
export interface Seed {
  readonly tenants: ReadonlyArray<string>
  readonly products: number
}

/** The table of products, once it exists. */
export class Table extends Context.Service<
  Table,
  {
    readonly name: string
    /** Given when the table is made, so no other table has it, nor an earlier one of the same name. */
    readonly id: string
  }
>()("@seawall/example/Table") {}

/** The table's comment is this and then its id. A table without it is somebody else's. */
const MARK = "Seawall example catalogue "

/** Makes the table, unless it is there already, and gives its id. It must run in a transaction. */
const openTable = Effect.fnUntraced(function* (
  name: string,
  { tenants, products }: Seed,
): Effect.fn.Return<string, SqlError.SqlError | UserError, SqlClient.SqlClient> {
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
  // CREATE and COMMENT take no parameters.
  const slug = sql.literal(`'${SLUG.source}'`)
  yield* sql`
    CREATE TABLE ${table} (
      id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
      tenant text NOT NULL CHECK (tenant ~ ${slug}),
      category text NOT NULL CHECK (category ~ ${slug}),
      name text NOT NULL,
      price_cents integer NOT NULL,
      updated_at timestamptz NOT NULL DEFAULT now()
    )`
  yield* sql`COMMENT ON TABLE ${table} IS ${sql.literal(`'${MARK}${id}'`)}`
  for (const [i, tenant] of tenants.entries()) {
    yield* sql`
      INSERT INTO ${table} (tenant, category, name, price_cents)
      SELECT ${tenant}, (ARRAY['chairs', 'lamps', 'desks'])[n % 3 + 1], 'Product ' || n, 499 + n % 50 * 100
      FROM generate_series(${i * products + 1}::integer, ${(i + 1) * products}::integer) AS n`
  }
  yield* sql`CREATE INDEX ON ${table} (tenant, category, id)`
  return id
})

const make = (name: string, seed: Seed) =>
  SqlClient.SqlClient.use((sql) => Effect.map(sql.withTransaction(openTable(name, seed)), (id) => ({ name, id })))

type TableLayer = Layer.Layer<Table, SqlError.SqlError | UserError, SqlClient.SqlClient>

/** The table of this name, which is made on first use. */
export const layer = (name: string, seed: Seed): TableLayer => Layer.effect(Table, make(name, seed))

/** A new table, which is dropped when the Layer closes. */
export const layerTemporary = (seed: Seed): TableLayer =>
  Layer.effect(
    Table,
    SqlClient.SqlClient.use((sql) =>
      Effect.acquireRelease(make(`seawall_demo_${crypto.randomUUID().replaceAll("-", "")}`, seed), ({ name }) =>
        Effect.catch(sql`DROP TABLE ${sql(name)}`, () => Effect.logWarning(`Could not drop the table ${name}.`)),
      ),
    ),
  )
