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

const database = ManagedRuntime.make(Database.layer(Option.none()))
afterAll(() => database.dispose())

const query = (text: string) => database.runPromise(SqlClient.SqlClient.use((sql) => sql.unsafe(text)))

export const eventually = (what: string, check: () => unknown) => Effect.runPromise(until(what, check))

/** Calls a server over HTTP. A body that is not a string is sent as JSON. */
export const clientOf = (origin: string) => async (method: string, path: string, body?: unknown) => {
  const response = await fetch(origin + path, { method, body: typeof body === "string" ? body : JSON.stringify(body) })
  const text = await response.text()
  const isJson = response.headers.get("content-type")?.includes("json")
  return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text }
}

/**
 * Two storefronts on one real Redis and one table of 50 products, with their Bloom filter filled. `a` reaches Redis
 * through `proxy`. `sql.before` runs ahead of each statement, and `sql.lookups` has those that fetch products.
 */
export const openShop = async () => {
  const scope = Scope.makeUnsafe()
  onTestFinished(() => Effect.runPromise(Scope.close(scope, Exit.void)))
  const sql = { lookups: new Array<string>(), before: (_text: string): Effect.Effect<unknown> => Effect.void }
  const watch = (statement) =>
    Effect.suspend(() => {
      const [text] = statement.compile()
      if (text.startsWith("SELECT id, name")) sql.lookups.push(text)
      return Effect.as(sql.before(text), statement)
    })

  const { a, b, redis, proxy } = await database.runPromise(
    Effect.gen(function* () {
      const redis = yield* startRedis()
      const proxy = yield* startProxy(redis)
      const catalogue = yield* Layer.build(Catalogue.layerTemporary(50))
      const serve = Effect.fnUntraced(function* (url: string) {
        const services = yield* Server.layer({ host: "127.0.0.1", port: 0 }).pipe(
          Layer.provide(Shop.layer),
          Layer.provide(RedisStore.layer({ url, prefix: "shop", timeout: "2 seconds" })),
          Layer.fresh,
          Layer.build,
          Effect.provide(Context.add(catalogue, Metric.MetricRegistry, new Map())),
        )
        return clientOf(HttpServer.formatAddress(Context.get(services, HttpServer.HttpServer).address))
      })
      return { a: yield* serve(proxy.url), b: yield* serve(redis.url), redis, proxy }
    }).pipe(
      Effect.provideService(Statement.CurrentTransformer, watch),
      Effect.provideService(References.MinimumLogLevel, "None"),
      Scope.provide(scope),
    ),
  )

  for (const server of [a, b]) {
    await eventually("the Bloom filter", async () =>
      /^seawall_bloom_ready.* 1$/m.test((await server("GET", "/metrics")).body),
    )
  }
  return { a, b, redis, proxy, sql, query }
}
