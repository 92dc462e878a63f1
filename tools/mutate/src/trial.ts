import { chaosBreach, failingTest } from "./elsewhere.ts"
import type { Fault } from "./Fault.ts"
import type { Catch } from "./search.ts"
import type { Simulator } from "./Simulator.ts"

/** What to try each fault with. */
export interface Plan {
  readonly seeds: ReadonlyArray<number>
  readonly count: number
  /** Whether to simulate the faults that are said to break no law too. */
  readonly harmless: boolean
  readonly chaos: boolean
}

/** What became of one fault. */
export type Verdict = { readonly fault: Fault } & (
  | ({ readonly _tag: "Simulator" } & Catch)
  | { readonly _tag: "Test" | "Chaos"; readonly finding: string }
  | { readonly _tag: "Missed" | "Harmless" | "NotRun" }
)

/** Gives a verdict for each seed. */
export const tryFault = async (simulator: Simulator, fault: Fault, plan: Plan): Promise<Array<Verdict>> => {
  const { chaos, harmless, test } = fault
  const elsewhere = (_tag: "Test" | "Chaos", finding: string | undefined): Verdict =>
    finding === undefined ? { fault, _tag: "Missed" } : { fault, _tag, finding }
  if (chaos !== undefined) {
    return plan.seeds.map((seed) =>
      plan.chaos ? elsewhere("Chaos", chaosBreach(fault, chaos, seed)) : { fault, _tag: "NotRun" },
    )
  }
  if (harmless !== undefined && !plan.harmless) return plan.seeds.map(() => ({ fault, _tag: "Harmless" }))
  let otherwise: Verdict | undefined = harmless === undefined ? undefined : { fault, _tag: "Harmless" }
  return (await simulator.hunt(fault, plan.seeds, plan.count)).map((caught) =>
    caught
      ? { fault, _tag: "Simulator", ...caught }
      : (otherwise ??= elsewhere("Test", test && failingTest(fault, test))),
  )
}
