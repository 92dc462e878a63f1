/**
 * A process whose cache of prices follows a table in Postgres. Times are on the machine's monotonic clock.
 *
 * @module
 */
import { setTimeout } from "node:timers/promises"
import { PgClient } from "@effect/sql-pg"
import { Pipeline, withLocalTier } from "@seawall/core"
import { Postgres } from "@seawall/postgres"
import { RedisStore } from "@seawall/redis"
import { Effect, Exit, Layer, Redacted, Schema, Scope } from "effect"
import { SqlClient } from "effect/sql"
import { changes, WRITERS } from "../shop.ts"

const now = () => Number(process.hrtime.bigint()) / 1e6

const build = Effect.gen(function* () {
  const sql = yield* SqlClient.SqlClient
  const prices = yield* Pipeline.make({
    name: "price",
    key: Schema.Int,
    value: Schema.Int,
    ttl: "1 hour",
    lookup: (id) =>
      Effect.map(sql<{ price: number }>`SELECT price FROM products WHERE id = ${id}`, ([row]) => row!.price),
  }).pipe(withLocalTier({ ttl: "1 hour" }), Pipeline.build)
  return { sql, prices }
})

let app: Effect.Success<typeof build>
let watching = Scope.makeUnsafe()

/** Connects, and builds the cache. */
export const open = async (postgresUrl: string, redisUrl: string): Promise<void> => {
  const services = Layer.mergeAll(
    PgClient.layer({ url: Redacted.make(postgresUrl), maxConnections: WRITERS }),
    RedisStore.layer({ url: redisUrl }),
  )
  const built = Effect.flatMap(Layer.build(services), (context) => Effect.provideContext(build, context))
  app = await Effect.runPromise(Scope.provide(built, Scope.makeUnsafe()))
}

/** Starts the watcher. */
export const watch = (): Promise<void> => {
  watching = Scope.makeUnsafe()
  return Postgres.watch(changes, {
    onRows: (rows) => app.prices.invalidateMany(rows.map(({ id }) => id)),
    onAll: app.prices.invalidateAll,
  }).pipe(Effect.provideService(SqlClient.SqlClient, app.sql), Scope.provide(watching), Effect.runPromise)
}

/** Stops the watcher. */
export const stop = (): Promise<void> => Effect.runPromise(Scope.close(watching, Exit.void))

/** Sets a price in plain SQL, and gives the time just before. */
export const update = async (id: number, price: number): Promise<number> => {
  const began = now()
  await Effect.runPromise(app.sql`UPDATE products SET price = ${price} WHERE id = ${id}`)
  return began
}

/** Reads a price every millisecond, and gives the time at which it first was this one, from the local tier if `local`. */
export const untilPrice = async (id: number, price: number, local: boolean): Promise<number> => {
  const localHits = () => Effect.runSync(app.prices.stats).localHits
  for (const deadline = now() + 300_000; now() < deadline; await setTimeout(1)) {
    const before = localHits()
    if ((await Effect.runPromise(app.prices.get(id))) === price && (!local || localHits() > before)) return now()
  }
  throw new Error(`The price of ${id} did not become ${price} in 5 minutes`)
}

/** The most memory that the process has had, in bytes. */
export const peakMemory = (): number => process.resourceUsage().maxRSS * 1_024

/** Has all the writers update random rows through `effect/sql` for a while, and gives how many they did. */
export const write = async (rows: number, seconds: number): Promise<{ count: number; perSecond: number }> => {
  const began = now()
  let count = 0
  const writer = Effect.whileLoop({
    while: () => now() - began < seconds * 1_000,
    body: () => app.sql`UPDATE products SET price = price + 1 WHERE id = ${1 + Math.floor(Math.random() * rows)}`,
    step: () => void count++,
  })
  await Effect.runPromise(Effect.replicateEffect(writer, WRITERS, { concurrency: "unbounded" }))
  return { count, perSecond: (count * 1_000) / (now() - began) }
}
