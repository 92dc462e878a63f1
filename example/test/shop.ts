import { Postgres } from "@seawall/postgres"
import { RedisStore } from "@seawall/redis"
import { startPostgres, startProxy, startRedis, until } from "@seawall/servers"
import { Context, Effect, Exit, Layer, ManagedRuntime, Metric, Option, Redacted, References, Scope } from "effect"
import { HttpServer } from "effect/http"
import { SqlClient, Statement } from "effect/sql"
import { afterAll, onTestFinished } from "vitest"
import * as Database from "../src/catalogue/Database.ts"
import * as Table from "../src/catalogue/Table.ts"
import * as Server from "../src/storefront/server.ts"
import { Shop } from "../src/storefront/Shop.ts"

const database = ManagedRuntime.make(
  Layer.unwrap(Effect.map(startPostgres, ({ url }) => Database.layer(Option.some(Redacted.make(url))))),
)
afterAll(() => database.dispose())

const query = (text: string) => database.runPromise(SqlClient.SqlClient.use((sql) => sql.unsafe(text)))

export const eventually = (what: string, check: () => unknown) => Effect.runPromise(until(what, check))

export const ids = (page) => page.body.products.map((product) => product.id)
export const range = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, i) => from + i)

/** Calls a server over HTTP. A body that is not a string is sent as JSON. */
export const clientOf = (origin: string) => async (method: string, path: string, body?: unknown) => {
  const response = await fetch(origin + path, { method, body: typeof body === "string" ? body : JSON.stringify(body) })
  const text = await response.text()
  const isJson = response.headers.get("content-type")?.includes("json")
  return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text }
}

/**
 * Two storefronts on one real Redis and one table of a real Postgres, with their Bloom filter filled. North has products 1 to 50, and south
 * 51 to 100. `a` reaches Redis through `proxy`. After `settle`, neither has a change left to pass on.
 *
 * `sql.before` runs ahead of each statement. `sql.lookups` has the ids of each that fetches products, and `sql.listings`
 * has those that fetch a page's ids.
 */
export const openShop = async () => {
  const scope = Scope.makeUnsafe()
  onTestFinished(async () => {
    await Effect.runPromise(Scope.close(scope, Exit.void))
    await query("DROP SCHEMA IF EXISTS seawall CASCADE")
  })
  const settles = new Array<Effect.Effect<void>>()
  const sql = {
    lookups: new Array<Array<number>>(),
    listings: new Array<string>(),
    before: (_text: string): Effect.Effect<unknown> => Effect.void,
  }
  const record = (statement) =>
    Effect.suspend(() => {
      const [text, [asked]] = statement.compile()
      if (text.startsWith("SELECT id, name")) sql.lookups.push(asked)
      if (text.includes("strpos(lower(name)")) sql.listings.push(text)
      return Effect.as(sql.before(text), statement)
    })

  const { a, b, redis, proxy, table } = await database.runPromise(
    Effect.gen(function* () {
      const redis = yield* startRedis()
      const proxy = yield* startProxy(redis)
      const built = yield* Layer.build(Table.layerTemporary({ tenants: ["north", "south"], products: 50 }))
      const serve = Effect.fnUntraced(function* (url: string) {
        const services = yield* Server.layer({ host: "127.0.0.1", port: 0 }).pipe(
          Layer.provideMerge(Shop.layer),
          Layer.provide(RedisStore.layer({ url, prefix: "shop", timeout: "2 seconds" })),
          Layer.fresh,
          Layer.build,
          Effect.provide(Context.add(built, Metric.MetricRegistry, new Map())),
        )
        settles.push(Effect.provide(Postgres.settle, services))
        return clientOf(HttpServer.formatAddress(Context.get(services, HttpServer.HttpServer).address))
      })
      return {
        a: yield* serve(proxy.url),
        b: yield* serve(redis.url),
        redis,
        proxy,
        table: Context.get(built, Table.Table).name,
      }
    }).pipe(
      Effect.provideService(Statement.CurrentTransformer, record),
      Effect.provideService(References.MinimumLogLevel, "None"),
      Scope.provide(scope),
    ),
  )

  for (const server of [a, b]) {
    await eventually("the Bloom filter", async () =>
      /^seawall_bloom_ready.* 1$/m.test((await server("GET", "/metrics")).body),
    )
  }
  return { a, b, redis, proxy, sql, query, table, settle: () => Effect.runPromise(Effect.all(settles)) }
}
