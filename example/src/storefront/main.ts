import { MemoryStore } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { Console, Effect, Layer, Option, type Redacted } from "effect"
import { HttpServer } from "effect/http"
import * as Database from "../catalogue/Database.ts"
import * as Table from "../catalogue/Table.ts"
import { readOptions, runCommand, UserError, urlFromEnv } from "../cli.ts"
import * as Server from "./server.ts"
import { Shop } from "./Shop.ts"

const HELP = `Usage: pnpm storefront [--port PORT] [--host HOST]

Serves a product catalogue over HTTP, behind Seawall caches. It starts with the tenants north and
south, and the categories chairs, desks and lamps.

Options:
  --port PORT   3000 by default; 0 takes any free port
  --host HOST   127.0.0.1 by default. The service has no authentication
  -h, --help    show this text

Environment:
  REDIS_URL     the cache's store; without it, this process's memory
  DATABASE_URL  Postgres, where it keeps and tracks the table seawall_storefront; without it, an
                embedded one

Routes:
  GET    /TENANT/products?category=NAME&search=TEXT&after=ID&limit=N
  POST   /TENANT/products       {"name": "Lantern", "category": "lamps", "priceCents": 2499}
  GET    /TENANT/products/ID
  PUT    /TENANT/products/ID    {"name": "Lantern", "category": "lamps", "priceCents": 1999}
  DELETE /TENANT/products/ID
  GET    /TENANT/featured/CATEGORY
  DELETE /TENANT/featured
  GET    /metrics`

// Redis can outlive a table or serve several, and entries of one must never answer for another.
const redisStore = (url: Redacted.Redacted) =>
  Layer.unwrap(Table.Table.useSync(({ id }) => RedisStore.layer({ url, prefix: `seawall-storefront-${id}` })))

const storefront = Effect.gen(function* () {
  const { help, host, port } = yield* readOptions({
    help: { type: "boolean", short: "h" },
    host: { type: "string", default: "127.0.0.1" },
    port: { type: "string", default: "3000" },
  })
  if (help) return yield* Console.log(HELP)
  if (!/^\d+$/.test(port) || Number(port) > 65_535) {
    return yield* new UserError({ message: `--port must be a number from 0 to 65535, not "${port}".` })
  }
  // Node takes an empty host to mean every interface.
  if (host === "") return yield* new UserError({ message: "--host must not be empty." })
  const redisUrl = yield* urlFromEnv("REDIS_URL")
  const databaseUrl = yield* urlFromEnv("DATABASE_URL")

  yield* Console.log(`Database: ${Database.describe(databaseUrl)}`)
  yield* Console.log(`Store:    ${Option.isSome(redisUrl) ? "Redis at REDIS_URL" : "memory, as REDIS_URL is not set"}`)
  const app = Server.layer({ host, port: Number(port) }).pipe(
    Layer.provide(Shop.layer),
    Layer.provide(Option.isSome(redisUrl) ? redisStore(redisUrl.value) : MemoryStore.layer()),
    Layer.provide(Table.layer("seawall_storefront", { tenants: ["north", "south"], products: 500 })),
    Layer.provide(Database.layer(databaseUrl)),
  )
  const announce = HttpServer.addressFormattedWith((address) => Console.log(`Listening on ${address}/north/products`))
  return yield* Effect.provide(Effect.andThen(announce, Effect.never), app)
})

runCommand("storefront", storefront)
