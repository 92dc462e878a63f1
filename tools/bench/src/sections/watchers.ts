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
  readonly untilHandled: Effect.Effect<unknown>
  /** Rows are deleted 5 to 10 seconds after they were handled. */
  readonly untilEmpty: Effect.Effect<unknown>
}

/** Starts a shop, until the scope closes. */
export const startShop: (run: Run, rows: number) => Effect.Effect<Shop, BenchError, Scope.Scope> = Effect.fnUntraced(
  function* (run: Run, rows: number) {
    const postgres = yield* startPostgres
    yield* postgres.psql(createProducts(rows))
    const startProcess = (label: string) =>
      Effect.tap(startWorker("watcher", label), (process) => process("open", postgres.url, run.redis.url))
    const both = yield* Effect.forEach(["Watcher 1", "Watcher 2"], startProcess, { concurrency: 2 })
    /** Runs a count over the feed's tables, whose names `%1$s` begins. Without a feed it is 0. */
    const countOf = (query: string) =>
      Effect.map(
        postgres.psql(
          String.raw`SELECT format('${query}', 'seawall.' || left(relname, -6)) FROM pg_class WHERE relname ~ '^seawall_.*outbox$' \gexec`,
        ),
        Number,
      )
    const depth = countOf("SELECT count(*) FROM %1$soutbox")
    const owed = countOf(`SELECT count(*) FROM %1$sconsumers c WHERE EXISTS (SELECT FROM %1$sbatches)
      OR EXISTS (SELECT FROM %1$soutbox WHERE source = c.source AND made_by >= pg_snapshot_xmin(passed) AND NOT pg_visible_in_snapshot(made_by, passed))`)
    const untilNone = (count: Effect.Effect<number>) =>
      Effect.repeat(Effect.delay(count, 100), { until: (left) => left === 0 })
    return {
      postgres,
      version: (yield* postgres.psql("SHOW server_version")).split(" ")[0]!,
      startProcess,
      inBoth: (call) => Effect.forEach(both, call, { concurrency: 2 }),
      depth,
      untilHandled: untilNone(owed),
      untilEmpty: untilNone(depth),
    } satisfies Shop
  },
)
