/**
 * `pnpm chaos`. Exits with 1 when a law is broken, and with 2 when the arguments are wrong or Redis is missing.
 *
 * @module
 */
import { Options } from "@seawall/core"
import { hasRedis } from "@seawall/servers"
import { Cause, Effect, Exit, Record } from "effect"
import { randomInt } from "node:crypto"
import { parseArgs } from "node:util"
import { plants } from "../harness/stores.ts"
import { clock, render } from "./report.ts"
import { type ChaosOptions, runChaos } from "./run.ts"

const USAGE = `Usage: pnpm chaos [options]

Four processes read and write through real Redis servers while faults strike, and the laws judge what they saw.

  --topology single|sentinel|cluster   single by default
  --seconds N, or --minutes N          one minute by default
  --seed N                             fixes the faults and the operations; random by default
  --only TEXT                          only the faults with this in their name
  --plant no-fencing|no-tag-logs       breaks the store on purpose, so that the run must fail`

const text = { type: "string" } as const

const positive = (flag: string, input: string): number =>
  Number(input) > 0 && Number(input) < Infinity ? Number(input) : Options.refuse(flag, "a number above zero", input)

const parse = (): ChaosOptions | "help" => {
  const { values } = parseArgs({
    // pnpm passes on the "--" that npm needs before a script's options.
    args: process.argv.slice(2).filter((argument) => argument !== "--"),
    options: {
      topology: text,
      seconds: text,
      minutes: text,
      seed: text,
      plant: text,
      only: text,
      help: { type: "boolean", short: "h" },
    },
  })
  const { topology = "single", seconds, minutes, seed = `${randomInt(1_000_000)}`, plant, only, help } = values
  if (help) return "help"
  if (seconds !== undefined && minutes !== undefined) throw new RangeError("Give --seconds or --minutes, not both")
  if (!hasRedis()) throw new Error("The run needs redis-server 7 or later on the PATH")
  return {
    topology: Options.oneOf("--topology", topology.toLowerCase() as ChaosOptions["topology"], [
      "single",
      "sentinel",
      "cluster",
    ]),
    seconds: seconds === undefined ? 60 * positive("--minutes", minutes ?? "1") : positive("--seconds", seconds),
    seed: /^\d{1,15}$/.test(seed) ? Number(seed) : Options.refuse("--seed", "a whole number", seed),
    plant:
      plant === undefined ? undefined : Options.oneOf("--plant", plant as keyof typeof plants, Record.keys(plants)),
    only,
    onFault: (atMs, name) => console.log(`${clock(atMs)}  ${name}`),
  }
}

const main = Effect.gen(function* () {
  const options = yield* Effect.try({ try: parse, catch: (error) => (error as Error).message })
  if (options === "help") return console.log(USAGE)
  const planted = (options.plant ? ` --plant ${options.plant}` : "") + (options.only ? ` --only "${options.only}"` : "")
  console.log(`chaos --topology ${options.topology} --seconds ${options.seconds} --seed ${options.seed}${planted}`)
  const report = yield* runChaos(options)
  console.log(`\n${render(report)}`)
  if (report.breaches.length > 0) process.exitCode = 1
})

const refuse = (message: string) =>
  Effect.sync(() => {
    console.error(`${message}\n\n${USAGE}`)
    process.exitCode = 2
  })

// A paused worker would not notice that this process had gone, so a signal must let the finalizers kill it.
const fiber = Effect.runFork(Effect.catch(main, refuse))
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => fiber.interruptUnsafe())
fiber.addObserver((exit) => {
  if (Exit.isSuccess(exit)) return
  console.error(Exit.hasInterrupts(exit) ? "Stopped before the end." : Cause.pretty(exit.cause))
  process.exitCode = 1
})
