/** A long run of the simulator over every combination of strategies: `pnpm sim --seed 1 --count 100000`. */
import { parseArgs } from "node:util"
import { Options } from "@seawall/core"
import { Laws } from "@seawall/testkit"
import { Effect } from "effect"
import { rounds } from "./combinations.ts"

const USAGE = "Usage: pnpm sim [--seed N] [--count N]"

const parse = () => {
  try {
    const { values } = parseArgs({
      args: process.argv.slice(2).filter((argument) => argument !== "--"),
      options: { seed: { type: "string", default: "1" }, count: { type: "string", default: "100000" } },
    })
    const whole = (name: "seed" | "count", min: number) => {
      const digits = values[name].trim().replace(/[,_](?=\d{3})/g, "")
      if (!/^\d+$/.test(digits)) return Options.refuse(`--${name}`, "a whole number", values[name])
      return Options.integer(`--${name}`, Number(digits), min)
    }
    return { seed: whole("seed", 0), count: whole("count", 1) }
  } catch (error) {
    console.error(`${(error as Error).message}\n${USAGE}`)
    return process.exit(2)
  }
}

const { seed, count } = parse()
const started = performance.now()
const seconds = () => (performance.now() - started) / 1000
const totals: Record<string, number> = {}
const coverage: Record<string, number> = {}
const add = (sums: Record<string, number>, counts: object) => {
  for (const [name, value] of Object.entries(counts)) sums[name] = (sums[name] ?? 0) + value
}
const number = (value = 0) => Math.round(value).toLocaleString("en-US")

let lastShownAt = 0
const showProgress = (done: number) => {
  if (done < count && seconds() - lastShownAt < (process.stdout.isTTY ? 0.2 : 10)) return
  lastShownAt = seconds()
  const line = `seed ${seed}: ${number(done)} of ${number(count)} scenarios, ${number(done / seconds())} a second`
  process.stdout.write(process.stdout.isTTY ? `\r${line} ${done === count ? "\n" : ""}` : `${line}\n`)
}

let done = 0
for (const { subject, source, seed: roundSeed, runs } of rounds(seed, count)) {
  const result = await Effect.runPromise(Effect.result(Laws.check({ ...subject, runs, seed: roundSeed })))
  if (result._tag === "Failure") {
    console.error(`\n${result.failure.message}\n\nStrategies: ${subject.names.join(", ") || "none"}. To run it again:`)
    console.error(`Laws.replay(${JSON.stringify(result.failure.scenario)}, ${source})`)
    process.exit(1)
  }
  const { calls, lookups, virtualMs } = result.success
  add(totals, { calls, lookups, hours: virtualMs / 3_600_000 })
  add(coverage, result.success.coverage)
  showProgress((done += runs))
}

console.log(
  `Every law held: ${number(totals.calls)} calls, ${number(totals.lookups)} lookups and ${number(totals.hours)} hours of virtual time in ${number(seconds())} s. Scenarios with:`,
)
for (const [name, runs] of Object.entries(coverage)) console.log(`  ${name.padEnd(22)} ${number(runs).padStart(9)}`)
