/**
 * What the sections on Postgres share.
 *
 * @module
 */
import { type PostgresServer, startPostgres } from "@seawall/servers"
import { Effect, type Scope } from "effect"
import type { Run } from "../run.ts"
import { createProducts } from "../shop.ts"
import { type BenchError, startWorker, type Worker } from "../workers.ts"

/** A Postgres with a table of products and no triggers, and two processes that do not watch it yet. */
export interface Shop {
  readonly postgres: PostgresServer
  readonly version: string
  readonly startProcess: (label: string) => Effect.Effect<Worker<"watcher">, BenchError, Scope.Scope>
  readonly inBoth: <A>(
    call: (process: Worker<"watcher">) => Effect.Effect<A, BenchError>,
  ) => Effect.Effect<Array<A>, BenchError>
  /** How many rows the outbox has. */
  readonly depth: Effect.Effect<number>
  readonly untilDrained: Effect.Effect<unknown>
}

/** Starts a shop, until the scope closes. */
export const startShop: (run: Run, rows: number) => Effect.Effect<Shop, BenchError, Scope.Scope> = Effect.fnUntraced(
  function* (run: Run, rows: number) {
    const postgres = yield* startPostgres
    yield* postgres.psql(createProducts(rows))
    const startProcess = (label: string) =>
      Effect.tap(startWorker("watcher", label), (process) => process("open", postgres.url, run.redis.url))
    const both = yield* Effect.forEach(["Watcher 1", "Watcher 2"], startProcess, { concurrency: 2 })
    const depth = Effect.map(
      postgres.psql(String.raw`SELECT 'SELECT count(*) FROM ' || tgname FROM pg_trigger WHERE tgnargs = 1 \gexec`),
      (count) => Number.parseInt(count, 10),
    )
    return {
      postgres,
      version: (yield* postgres.psql("SHOW server_version")).split(" ")[0]!,
      startProcess,
      inBoth: (call) => Effect.forEach(both, call, { concurrency: 2 }),
      depth,
      untilDrained: Effect.repeat(Effect.delay(depth, 100), { until: (count) => !(count > 0) }),
    } satisfies Shop
  },
)
