/**
 * `pnpm mutate`. Exits with 1 when too many faults get past the simulator, or any gets past everything, and with 2 when
 * the arguments or the list are wrong.
 *
 * @module
 */
import { Options } from "@seawall/core"
import { resolve } from "node:path"
import { parseArgs } from "node:util"
import { PARTS, partOf, problemsOf, readFaults } from "./Fault.ts"
import { faults as ownFaults } from "./faults/index.ts"
import { lineOf, summarise } from "./report.ts"
import { Simulator } from "./Simulator.ts"
import { tryFault, type Verdict } from "./trial.ts"

const USAGE = `Usage: pnpm mutate [options]

Plants faults in the source, one at a time, and says what catches each, and how soon. The simulator gets those of the
engine. The rest, and those that it misses, are run against the test that they name.

  --part NAME     only the faults of engine, stores (Redis and Postgres) or sql (the analysis); may be given several times
  --seed N        the scenarios are those of pnpm sim with this seed; 1 by default. May be given several times
  --count N       the most scenarios for each fault; 5,000 by default
  --only TEXT     only the faults with this in their name or file; may be given several times
  --faults FILE   another list: JSON, or a module's default export, of { name, file, find, replace }
  --harmless      also simulates the faults that are listed as breaking no law`

const whole = (flag: string, input: string, min: number) => {
  const digits = input.trim().replace(/[,_](?=\d{3})/g, "")
  return /^\d+$/.test(digits)
    ? Options.integer(flag, Number(digits), min)
    : Options.refuse(flag, "a whole number", input)
}

const parse = () =>
  parseArgs({
    args: process.argv.slice(2).filter((argument) => argument !== "--"),
    options: {
      seed: { type: "string", multiple: true, default: ["1"] },
      count: { type: "string", default: "5000" },
      only: { type: "string", multiple: true },
      faults: { type: "string" },
      harmless: { type: "boolean", default: false },
      part: { type: "string", multiple: true, default: [...PARTS] },
      help: { type: "boolean", short: "h" },
    },
  }).values

const main = async () => {
  const { only, help, ...values } = parse()
  if (help) return console.log(USAGE)
  const plan = {
    ...values,
    seeds: values.seed.map((seed) => whole("--seed", seed, 0)),
    count: whole("--count", values.count, 1),
  }
  // pnpm runs a script in the top folder, wherever it was called from.
  const all =
    values.faults === undefined ? ownFaults : await readFaults(resolve(process.env.INIT_CWD ?? "", values.faults))
  const problems = problemsOf(all)
  if (problems.length > 0) throw new Error(`The list does not fit the source:\n${problems.join("\n")}`)
  const has = (text: string) => (fault: (typeof all)[number]) =>
    `${fault.name}\n${fault.file}`.toLowerCase().includes(text.toLowerCase())
  for (const text of only ?? [])
    if (!all.some(has(text))) Options.refuse("--only", "part of a fault's name or file", text)
  const parts = values.part.map((part) => Options.oneOf("--part", part as (typeof PARTS)[number], PARTS))
  const chosen = all.filter(
    (fault) => parts.includes(partOf(fault)) && (only?.some((text) => has(text)(fault)) ?? true),
  )
  if (chosen.length === 0) throw new Error("That part has no such fault.")

  const simulator = new Simulator()
  for (const signal of ["SIGINT", "SIGTERM"])
    process.once(signal, () => void simulator.close().then(() => process.exit(1)))
  const verdicts: Array<Array<Verdict>> = []
  try {
    for (const fault of chosen) {
      if (fault.file !== verdicts.at(-1)?.[0]?.fault.file) console.log(fault.file)
      verdicts.push(await tryFault(simulator, fault, plan))
      console.log(lineOf(verdicts.at(-1)!))
    }
  } finally {
    await simulator.close()
  }
  plan.seeds.forEach((seed, index) => {
    const { text, passed } = summarise(verdicts.map((each) => each[index]!))
    const heading = `Seed ${seed}, and up to ${plan.count.toLocaleString("en-US")} scenarios for each fault.\n`
    console.log(`\n${chosen.some((fault) => partOf(fault) === "engine") ? heading : ""}${text}`)
    if (!passed) process.exitCode = 1
  })
}

await main().catch((error: Error) => {
  console.error(`${error.message}\n\npnpm mutate --help lists the options.`)
  process.exitCode = 2
})
