import { parseArgs } from "node:util"
import Fastify from "fastify"
import pg from "pg"
import { shop } from "./app.ts"
import { startEmbedded } from "./database.ts"

const HELP = `Usage: pnpm fastify [--port PORT]

Serves three products with Fastify and Drizzle, behind a cache that follows their SQL. It listens on
127.0.0.1, at port 3000 by default; 0 takes any free port.

Environment:
  REDIS_URL     the cache's store; without it, this process's memory
  DATABASE_URL  Postgres, where it keeps the schema seawall_fastify; without it, an embedded one

Routes:
  GET /products/ID
  PUT /products/ID   {"priceCents": 1999}
  PUT /brands/ID     {"name": "Ash"}
  GET /stats
  GET /metrics`

const app = Fastify({ logger: { level: "warn" } })
const stop = () => void app.close()

const start = async () => {
  const { help, port } = parseArgs({
    options: { help: { type: "boolean", short: "h" }, port: { type: "string", default: "3000" } },
  }).values
  if (help) return console.log(HELP)
  if (!/^\d+$/.test(port) || Number(port) > 65_535)
    throw new Error(`--port must be a number from 0 to 65535, not "${port}".`)

  const connectionString = process.env.DATABASE_URL?.trim()
  const database = connectionString
    ? { pool: new pg.Pool({ connectionString }), stop: async () => {} }
    : await startEmbedded()
  app.addHook("onClose", database.stop)
  await shop(app, database.pool, process.env.REDIS_URL?.trim() || "memory")
  console.log(`Listening on ${await app.listen({ host: "127.0.0.1", port: Number(port) })}/products/1`)
  process.once("SIGINT", stop).once("SIGTERM", stop)
}

await start().catch((error: Error & { readonly code?: string }) => {
  console.error(`fastify: ${error.message || error.code}`)
  process.exitCode = 1
  stop()
})
