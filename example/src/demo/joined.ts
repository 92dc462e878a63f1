/**
 * The scene with pages that join two tables. A tracked lookup needs a client of the database, which only the demo's own
 * process has, so both sides play it there.
 *
 * @module
 */
import { type CacheStore, Pipeline } from "@seawall/core"
import { Postgres, withSqlTracking } from "@seawall/postgres"
import { Array, Duration, Effect, Layer, Option, Schedule, Schema } from "effect"
import { SqlClient, Statement } from "effect/sql"
import { explain, type UserError } from "../cli.ts"
import { NaiveStore } from "./naive.ts"
import type { Side } from "./protocol.ts"
import type { Counts, Scene } from "./stage.ts"

/** What happens in it. */
export const scene: Pick<Scene, "name" | "story"> = {
  name: "Joined page",
  story: [
    "50 pages join products with brands. 10 times, the application changes a price and each page is",
    "read. Then plain SQL renames the brand of 5 pages, and each is read 10 times. A cache that",
    "invalidates by table, as Drizzle's does, drops all 50 for each price and misses the rename.",
    "Seawall reads each page's SQL, and drops only those that changed. Its loads take two queries.",
  ],
}

const PAGES = Array.range(0, 49)
const TTL_MS = 3_600_000

const Page = Schema.Array(Schema.Struct({ id: Schema.Int, price: Schema.Int, brand: Schema.String }))
type Page = typeof Page.Type

interface Tables {
  readonly products: string
  readonly brands: string
}

/** An application with a cache of pages. */
interface Application {
  readonly get: (page: number) => Effect.Effect<Page, Error>
  readonly changePrice: (id: number) => Effect.Effect<unknown, Error>
  /** Waits until it has heard, by itself, of another's change of a page. A cache that never hears has none. */
  readonly untilHeard?: (page: number) => Effect.Effect<unknown, Error>
}

const selectPage = (sql: SqlClient.SqlClient, { products, brands }: Tables, page: number) => sql<Page[number]>`
  SELECT p.id, p.price, b.name AS brand FROM ${sql(products)} p JOIN ${sql(brands)} b ON b.id = p.brand_id
  WHERE p.page = ${page} ORDER BY p.id`

const updatePrice = (sql: SqlClient.SqlClient, { products }: Tables, id: number) =>
  sql`UPDATE ${sql(products)} SET price = price + 1 WHERE id = ${id}`

/** It keeps a set of keys for each table, and deletes them after each of its own writes of that table. */
const byTable = Effect.fnUntraced(function* (tables: Tables) {
  const [sql, store] = yield* Effect.all([SqlClient.SqlClient, NaiveStore])
  return {
    get: Effect.fnUntraced(function* (page) {
      const cached = yield* store.get(`joined:${page}`)
      if (cached !== null) return JSON.parse(cached) as Page
      const rows = yield* selectPage(sql, tables, page)
      yield* store.setTagged(`joined:${page}`, JSON.stringify(rows), TTL_MS, [tables.products, tables.brands])
      return rows
    }),
    changePrice: (id) => Effect.andThen(updatePrice(sql, tables, id), store.delTag(tables.products)),
  } satisfies Application
})

const tracked = Effect.fnUntraced(function* (tables: Tables) {
  const sql = yield* SqlClient.SqlClient
  const pages = yield* Pipeline.make({
    name: "joined",
    key: Schema.Int,
    value: Page,
    ttl: TTL_MS,
    lookup: (page) => selectPage(sql, tables, page),
  }).pipe(withSqlTracking(), Pipeline.build)
  return {
    get: pages.get,
    changePrice: (id) => updatePrice(sql, tables, id),
    untilHeard: (page) => Effect.repeat(pages.getSuccess(page), { until: Option.isNone, schedule: Schedule.spaced(2) }),
  } satisfies Application
})

/** Ten products a page, and a brand for every five pages, until the scope closes. */
const makeTables = Effect.gen(function* () {
  const sql = yield* SqlClient.SqlClient
  const prefix = `seawall_demo_${crypto.randomUUID().replaceAll("-", "")}`
  const tables: Tables = { products: `${prefix}_products`, brands: `${prefix}_brands` }
  const [products, brands] = [sql(tables.products), sql(tables.brands)]
  const create = Effect.all([
    sql`CREATE TABLE ${brands} (id integer PRIMARY KEY, name text)`,
    sql`CREATE TABLE ${products} (id integer PRIMARY KEY, page integer, brand_id integer, price integer)`,
    sql`CREATE INDEX ON ${products} (page)`,
    sql`INSERT INTO ${brands} SELECT n, 'Brand ' || n FROM generate_series(0, 9) n`,
    sql`INSERT INTO ${products} SELECT n, n / 10, n / 50, 499 FROM generate_series(0, 499) n`,
  ])
  yield* Effect.acquireRelease(sql.withTransaction(create), () =>
    Effect.catch(sql`DROP TABLE ${products}, ${brands}`, () =>
      Effect.logWarning(`Could not drop the tables ${prefix}_*.`),
    ),
  )
  return tables
})

/** Counts from outside: the SELECTs at the `plain` client, and each answer against what that client gives. */
const playOn = <R>(plain: SqlClient.SqlClient, tables: Tables, start: Effect.Effect<Application, never, R>) =>
  Effect.gen(function* () {
    const counts = { requests: 0, queries: 0, staleReads: 0 }
    const counted = Effect.provideService(Statement.CurrentTransformer, (statement) =>
      Effect.sync(() => {
        if (statement.compile()[0].trimStart().startsWith("SELECT")) counts.queries++
        return statement
      }),
    )
    const application = yield* counted(start)
    const readEach = Effect.fnUntraced(function* (times: number) {
      for (const page of PAGES) {
        const right = JSON.stringify(yield* selectPage(plain, tables, page))
        const answers = yield* counted(Effect.replicateEffect(application.get(page), times))
        counts.requests += answers.length
        counts.staleReads += answers.filter((answer) => JSON.stringify(answer) !== right).length
      }
    })

    yield* readEach(1)
    for (const round of Array.range(0, 9)) yield* Effect.andThen(application.changePrice(round * 50), readEach(1))
    yield* plain`UPDATE ${plain(tables.brands)} SET name = name || ' & Co' WHERE id = 0`
    const heard = application.untilHeard && (yield* Effect.timed(Effect.timeout(application.untilHeard(0), "1 minute")))
    yield* readEach(10)
    return { ...counts, queriesByWave: [], lagMs: heard && Duration.toMillis(heard[0]) } satisfies Counts
  })

/** Plays the scene on both sides, on tables of its own. */
export const play: Effect.Effect<
  Record<Side, Counts>,
  UserError,
  SqlClient.SqlClient | CacheStore | NaiveStore
> = Effect.gen(function* () {
  const plain = yield* SqlClient.SqlClient
  const tables = yield* makeTables
  const naive = yield* playOn(plain, tables, byTable(tables))

  const options = { name: tables.products, tables: [tables.products, tables.brands] }
  yield* Effect.addFinalizer(() =>
    Effect.catch(Postgres.uninstall(options), () => Effect.logWarning(`Could not drop the outbox of ${options.name}.`)),
  )
  const services = yield* Layer.build(Postgres.layer(options))
  return { naive, seawall: yield* playOn(plain, tables, Effect.provide(tracked(tables), services)) }
}).pipe(Effect.scoped, Effect.mapError(explain("The joined pages failed")))
