import { startPostgres } from "@seawall/servers"
import { Effect } from "effect"
import { count, percent, rate, table, time } from "../report/format.ts"
import type { Section } from "../run.ts"
import { median, quantile } from "../statistics.ts"
import type { Job, Outcome } from "../worker/yardstick.ts"
import { startWorker } from "../workers.ts"
import { createTables } from "../yardstick.ts"
import { check } from "./nodes.ts"

const IN_FLIGHT = 16
const WRITE_SHARES = [0.01, 0.05]
const CACHES = { plain: "none", byTable: "by table", tracked: "tracked", local: "tracked, with a local tier" }
const WRITERS = { plain: "no triggers", triggers: "triggers only", tracked: "through the Layer" }

const entriesOf = (labels: Partial<Record<Job["way"], string>>) => Object.entries(labels) as Array<[Job["way"], string]>

const perSecond = ({ calls, seconds }: Outcome) => rate(calls / seconds)
const statementsEach = ({ statements, calls }: Outcome) => (statements / calls).toFixed(2)

/** What SQL tracking saves beside no cache and beside invalidation by table, and what it adds to a write. */
export const yardstick: Section = Effect.fnUntraced(function* (run) {
  const { size, calls } = run.sizes.yardstick
  const postgres = yield* startPostgres
  yield* postgres.psql("ALTER SYSTEM SET shared_preload_libraries = pg_stat_statements")
  yield* postgres.restart
  yield* postgres.psql(`CREATE ROLE inspector LOGIN SUPERUSER; CREATE DATABASE fresh;\n\\connect fresh
    CREATE EXTENSION pg_stat_statements; ${createTables(size)}`)
  const urlFor = (role: string) => `postgres://${role}@${postgres.host}:${postgres.port}/shop`
  const place = { postgres: urlFor("postgres"), inspector: urlFor("inspector"), redis: run.redis.url, size }
  const worker = yield* startWorker("yardstick", "The yardstick")

  const play = Effect.fnUntraced(function* (job: Omit<Job, keyof typeof place>) {
    yield* postgres.psql("DROP DATABASE IF EXISTS shop (FORCE); CREATE DATABASE shop TEMPLATE fresh")
    yield* Effect.promise(() => run.redis.admin.flushall())
    return yield* worker("run", { ...place, ...job })
  })

  const mixes: Array<Array<string>> = []
  for (const writeShare of WRITE_SHARES) {
    for (const [way, label] of entriesOf(CACHES)) {
      // With no cache there is nothing to warm, so fewer calls give the same figures.
      const outcome = yield* play({
        way,
        writeShare,
        calls: way === "plain" ? calls * 0.4 : calls,
        inFlight: IN_FLIGHT,
      })
      const { hits, reads, checked, wrong } = outcome
      // A cache by table may store an old answer after a write has deleted its key.
      if (way === "tracked" || way === "local") {
        yield* check(checked > 0 && wrong === 0, `${wrong} of ${checked} tracked answers differed from the database`)
      }
      mixes.push([
        `${writeShare * 100}%`,
        label,
        count(outcome.calls),
        percent(hits / reads),
        perSecond(outcome),
        statementsEach(outcome),
        way === "plain" ? "" : `${count(wrong)} of ${count(checked)}`,
      ])
    }
  }

  const writes: Array<Array<string>> = []
  for (const [way, label] of entriesOf(WRITERS)) {
    const alone = yield* play({ way, writeShare: 1, calls: calls * 0.02, inFlight: 1 })
    const together = yield* play({ way, writeShare: 1, calls: calls * 0.08, inFlight: IN_FLIGHT })
    const delays = [median(alone.writeMs), quantile(alone.writeMs, 0.99)].map(time)
    writes.push([label, ...delays, statementsEach(alone), perSecond(together), statementsEach(together)])
  }

  const [version] = (yield* postgres.psql("SHOW server_version")).split(" ")
  const dropped = yield* postgres.psql("\\connect fresh\nSELECT dealloc FROM pg_stat_statements_info")
  yield* check(dropped === "0", "pg_stat_statements had no room to count every statement")
  const block = [
    table(["writes", "cache", "calls counted", "hits", "calls a second", "statements a call", "wrong answers"], mixes),
    table(
      ["a write", "alone, p50", "p99", "statements", `a second, ${IN_FLIGHT} in flight`, "statements each"],
      writes,
    ),
    `On Postgres ${version}.`,
  ]
  return { blocks: { yardstick: block.join("\n\n") } }
})
