import { checkOf } from "./checks.ts"
import { type Fault, partOf, plant } from "./Fault.ts"
import { type Outcome, runCheck } from "./runCheck.ts"
import type { Catch } from "./search.ts"
import type { Simulator } from "./Simulator.ts"

/** What to try each fault with. */
export interface Plan {
  readonly seeds: ReadonlyArray<number>
  readonly count: number
  /** Whether to simulate the faults that are said to break no law too. */
  readonly harmless: boolean
}

type Result =
  | ({ readonly _tag: "Simulator" } & Catch)
  | { readonly _tag: "Test" | "Missed"; readonly finding: string }
  | { readonly _tag: "Harmless" }

/** What became of one fault, and how long it ran in all. */
export type Verdict = Result & { readonly fault: Fault; readonly seconds: number }

const cleanRuns = new Map<string, Outcome>()

const secondsSince = (began: number) => (performance.now() - began) / 1_000

/** Runs a fault against its test. That is also run without a fault, once for all that name it, which is not timed. */
export const tryTest = async (fault: Fault): Promise<Verdict> => {
  const { test } = fault
  if (test === undefined) return { fault, seconds: 0, _tag: "Missed", finding: "it names no test" }
  const began = performance.now()
  const outcome = await runCheck(checkOf(test), plant(fault))
  const timed = { fault, seconds: secondsSince(began) }
  const missed = (why: string): Verdict => ({ ...timed, _tag: "Missed", finding: `${test} ${why}` })
  if (outcome._tag === "Passed") return missed("passes")
  if (outcome._tag === "Broken") return missed(`fails, but finds nothing: ${outcome.text}`)
  const clean = cleanRuns.get(test) ?? (await runCheck(checkOf(test)))
  cleanRuns.set(test, clean)
  if (clean._tag !== "Passed") return missed(`fails without the fault too: ${clean.text}`)
  return { ...timed, _tag: "Test", finding: outcome.text }
}

/** Gives a verdict for each seed. The engine's faults go to the simulator first. */
export const tryFault = async (simulator: Simulator, fault: Fault, plan: Plan): Promise<Array<Verdict>> => {
  const isHarmless = fault.harmless !== undefined
  const began = performance.now()
  const catches =
    partOf(fault) === "engine" && (plan.harmless || !isHarmless)
      ? await simulator.hunt(fault, plan.seeds, plan.count)
      : plan.seeds.map(() => undefined)
  const simulated = secondsSince(began)
  const otherwise: Verdict =
    isHarmless || !catches.includes(undefined) ? { fault, seconds: 0, _tag: "Harmless" } : await tryTest(fault)
  const seconds = simulated + otherwise.seconds
  return catches.map((caught) =>
    caught ? { fault, seconds, _tag: "Simulator", ...caught } : { ...otherwise, seconds },
  )
}
