import { Postgres } from "@seawall/postgres"
import { Duration, Effect, Random } from "effect"
import { count, figures, time } from "../report/format.ts"
import type { Section } from "../run.ts"
import { changes } from "../shop.ts"
import { median, quantile } from "../statistics.ts"
import { startShop } from "./watchers.ts"

const KEY = 1

/** How long other processes go on serving a value after plain SQL has changed it. */
export const commits: Section = Effect.fnUntraced(function* (run) {
  const rows = run.sizes.scale.at(-1)!
  const { postgres, version, startProcess, inBoth, untilEmpty } = yield* startShop(run, rows)
  const writer = yield* startProcess("Writer")
  const untilPrice = (price: number, local: boolean) => inBoth((process) => process("untilPrice", KEY, price, local))
  const timed = (effect: Effect.Effect<unknown, unknown>) =>
    Effect.map(Effect.timed(Effect.orDie(effect)), ([took]) => Duration.toMillis(took))
  yield* postgres.psql(Postgres.installSql(changes))
  yield* inBoth((process) => process("watch"))

  const delays: Array<number> = []
  for (let price = 1; price <= run.sizes.samples; price++) {
    yield* untilPrice(price - 1, true)
    // Each sample ends just after a poll, so a fixed pause would always meet the same part of the interval.
    yield* Effect.sleep(yield* Random.nextBetween(0, 100))
    const [seenAt, sentAt] = yield* Effect.all([untilPrice(price, false), writer("update", KEY, price)], {
      concurrency: 2,
    })
    delays.push(Math.max(...seenAt) - sentAt)
  }

  yield* untilPrice(run.sizes.samples, true)
  const statementMs = yield* timed(postgres.psql("UPDATE products SET price = -1"))
  const seenMs = yield* timed(untilPrice(-1, false))
  const drainedMs = seenMs + (yield* timed(untilEmpty))
  const memory = Math.max(...(yield* inBoth((process) => process("peakMemory"))))
  yield* inBoth((process) => process("stop"))
  yield* postgres.psql(`${Postgres.uninstallSql(changes)} VACUUM products`)
  const plainMs = yield* timed(postgres.psql("UPDATE products SET price = -2"))

  const block = figures(
    ["from an `UPDATE` to two other processes' local tiers, p50", time(median(delays))],
    ["the same, p99", time(quantile(delays, 0.99))],
    [`an \`UPDATE\` of ${count(rows)} rows, without the triggers`, time(plainMs)],
    ["the same, with them", time(statementMs)],
    ["from its end to both local tiers", time(seenMs)],
    ["from its end to an empty outbox", time(drainedMs)],
    ["a watcher's peak resident memory", `${count(memory / 2 ** 20)} MiB`],
  )
  return { blocks: { commits: `${block}\n\nOn Postgres ${version}.` } }
})
