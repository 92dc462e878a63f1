import { Tags } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { startProxy, startRedis, until } from "@seawall/servers"
import { Context, Effect, Exit, Layer, ManagedRuntime, Metric, Option, References, Scope } from "effect"
import { HttpServer } from "effect/http"
import { SqlClient, Statement } from "effect/sql"
import { afterAll, onTestFinished } from "vitest"
import * as Catalogue from "../src/catalogue/Catalogue.ts"
import * as Database from "../src/catalogue/Database.ts"
import * as Server from "../src/storefront/server.ts"
import { Shop } from "../src/storefront/Shop.ts"
import * as Watcher from "../src/storefront/watcher.ts"

const database = ManagedRuntime.make(Database.layer(Option.none()))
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
 * Two storefronts on one real Redis and one table, with their Bloom filter filled. North has products 1 to 50, and south
 * 51 to 100. `a` reaches Redis through `proxy`. They watch the table only if asked, since a watcher would hide an
 * invalidation that the shop forgets.
 *
 * `sql.before` runs ahead of each statement, and `sql.beforeCommit` ahead of each COMMIT of a change. `sql.lookups` has the
 * statements that fetch products, and `sql.listings` those that fetch a page's ids.
 */
export const openShop = async ({ watch = false } = {}) => {
  const scope = Scope.makeUnsafe()
  onTestFinished(() => Effect.runPromise(Scope.close(scope, Exit.void)))
  const sql = {
    lookups: new Array<string>(),
    listings: new Array<string>(),
    before: (_text: string): Effect.Effect<unknown> => Effect.void,
    beforeCommit: Effect.void,
  }
  const record = (statement) =>
    Effect.suspend(() => {
      const [text] = statement.compile()
      if (text.startsWith("SELECT id, name")) sql.lookups.push(text)
      if (text.includes("strpos(lower(name)")) sql.listings.push(text)
      return Effect.as(sql.before(text), statement)
    })

  const { a, b, redis, proxy, table } = await database.runPromise(
    Effect.gen(function* () {
      const redis = yield* startRedis()
      const proxy = yield* startProxy(redis)
      const built = yield* Layer.build(Catalogue.layerTemporary({ tenants: ["north", "south"], products: 50 }))
      const real = Context.get(built, Catalogue.Catalogue)
      const catalogue = Context.make(Catalogue.Catalogue, {
        ...real,
        transaction: (effect) => real.transaction(Effect.tap(effect, () => sql.beforeCommit)),
      })
      const serve = Effect.fnUntraced(function* (url: string) {
        const services = yield* Server.layer({ host: "127.0.0.1", port: 0 }).pipe(
          Layer.provide(watch ? Watcher.layer : Shop.layer),
          Layer.provide(Tags.layer()),
          Layer.provide(RedisStore.layer({ url, prefix: "shop", timeout: "2 seconds" })),
          Layer.fresh,
          Layer.build,
          Effect.provide(Context.add(catalogue, Metric.MetricRegistry, new Map())),
        )
        return clientOf(HttpServer.formatAddress(Context.get(services, HttpServer.HttpServer).address))
      })
      return { a: yield* serve(proxy.url), b: yield* serve(redis.url), redis, proxy, table: real.table }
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
  return { a, b, redis, proxy, sql, query, table }
}
