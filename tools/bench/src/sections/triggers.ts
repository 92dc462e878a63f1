import { Postgres } from "@seawall/postgres"
import { Effect } from "effect"
import { percent, rate, table } from "../report/format.ts"
import type { Section } from "../run.ts"
import { changes, WRITERS } from "../shop.ts"
import { median } from "../statistics.ts"
import { check } from "./nodes.ts"
import { startShop } from "./watchers.ts"

const UPDATE = "UPDATE products SET price = price + 1 WHERE id = :id;"
const CLEANING_SECONDS = 9

/** How much of their throughput writers keep under the triggers. */
export const triggers: Section = Effect.fnUntraced(function* (run) {
  const products = run.sizes.keys * 10
  const { postgres, version, startProcess, inBoth, depth, untilHandled } = yield* startShop(run, products)

  const pgbench = Effect.fnUntraced(function* (script: string) {
    // pgbench takes only whole seconds.
    const length = run.sizes.writeSeconds < 1 ? "--transactions=3" : `--time=${run.sizes.writeSeconds}`
    const flags = [`--client=${WRITERS}`, length, "--protocol=prepared"]
    const report = yield* postgres.pgbench(`\\set id random(1, ${products})\n${script}\n`, flags)
    return {
      perSecond: Number(/^tps = ([\d.]+)/m.exec(report)![1]),
      count: Number(/processed: (\d+)/.exec(report)![1]),
    }
  })

  const application = yield* startProcess("Writer")
  const fromNode = application("write", products, run.sizes.writeSeconds)
  const workloads = {
    "one `UPDATE`, from `effect/sql`": fromNode,
    "`BEGIN`, `SELECT`, `UPDATE`, `COMMIT`, from `pgbench`": pgbench(
      `BEGIN;\nSELECT * FROM products WHERE id = :id;\n${UPDATE}\nCOMMIT;`,
    ),
    "one `UPDATE`, from `pgbench`": pgbench(UPDATE),
  }
  // A cold start would slow the first plain round, and flatter the triggers.
  yield* fromNode

  const round = Effect.fnUntraced(function* (workload: typeof fromNode) {
    const write = Effect.andThen(postgres.psql("VACUUM"), workload)
    const plain = yield* write
    yield* postgres.psql(Postgres.installSql(changes))
    const recorded = yield* write
    const rows = yield* depth
    yield* check(rows === recorded.count, `${recorded.count} transactions left ${rows} rows in the outbox`)
    yield* postgres.psql(Postgres.uninstallSql(changes) + Postgres.installSql(changes))
    yield* inBoth((process) => process("watch"))
    // Watchers delete a row some seconds after they have handled it. Writing goes on until they do, so that this counts too.
    if (run.sizes.writeSeconds >= 1)
      yield* Effect.replicateEffect(workload, Math.ceil(CLEANING_SECONDS / run.sizes.writeSeconds))
    const watched = yield* Effect.all([write, workload])
    yield* untilHandled
    yield* inBoth((process) => process("stop"))
    yield* postgres.psql(Postgres.uninstallSql(changes))
    return {
      plain: plain.perSecond,
      recorded: recorded.perSecond,
      watched: (watched[0].perSecond + watched[1].perSecond) / 2,
    }
  })

  const rows: Array<Array<string>> = []
  for (const [label, workload] of Object.entries(workloads)) {
    const rounds = yield* Effect.replicateEffect(round(workload), run.rounds)
    const speed = (how: keyof (typeof rounds)[number]) => rate(median(rounds.map((round) => round[how])))
    const kept = (how: "recorded" | "watched") => median(rounds.map((round) => round[how] / round.plain))
    rows.push([label, speed("plain"), speed("recorded"), percent(kept("recorded")), percent(kept("watched"))])
  }
  const header = ["transaction", "a second, plain", "with triggers", "kept", "kept beside watchers"]
  return { blocks: { triggers: `${table(header, rows)}\n\nOn Postgres ${version}.` } }
})
