import { GENERAL } from "./checks.ts"
import { partOf } from "./Fault.ts"
import type { Verdict } from "./trial.ts"

/** The share of the faults that break a law which the simulator must catch. */
const TARGET = 0.95

const number = (value: number) => value.toLocaleString("en-US")

const detailsOf = (verdict: Verdict): readonly [head: string, detail: string] => {
  switch (verdict._tag) {
    case "Simulator":
      return [number(verdict.after), verdict.by + (verdict.fault.harmless ? ", ALTHOUGH IT IS LISTED AS HARMLESS" : "")]
    case "Test":
      return ["test", `${verdict.fault.test!.split(" > ")[0]}: ${verdict.finding}`]
    case "Harmless":
      return ["no law", verdict.fault.harmless!]
    case "Missed":
      return ["MISSED", verdict.finding]
  }
}

/** For each seed, after how many scenarios a fault was caught, or what else became of it. Then its seconds. */
export const lineOf = (verdicts: ReadonlyArray<Verdict>): string => {
  const details = verdicts.map(detailsOf)
  const heads = details.map(([head]) => head.padStart(8)).join("")
  const { fault, seconds } = verdicts[0]!
  return `${heads}${seconds.toFixed(1).padStart(7)} s  ${fault.name} (${[...new Set(details.map(([, detail]) => detail))].join("; ")})`
}

/** One seed's totals, and whether they are good enough. */
export const summarise = (verdicts: ReadonlyArray<Verdict>): { readonly text: string; readonly passed: boolean } => {
  const count = (tag: Verdict["_tag"]) => verdicts.filter(({ _tag }) => _tag === tag).length
  const simulated = verdicts.filter(({ _tag, fault }) => _tag !== "Harmless" && partOf(fault) === "engine")
  const after = verdicts
    .flatMap((verdict) => (verdict._tag === "Simulator" ? [verdict.after] : []))
    .sort((a, b) => a - b)
  const mislabelled = simulated.filter(({ fault }) => fault.harmless !== undefined).length
  const share = after.length / Math.max(1, simulated.length)
  const tested = verdicts.filter(({ _tag }) => _tag === "Test").sort((a, b) => b.seconds - a.seconds)
  const catchers = tested.map(({ fault }) => (GENERAL.has(fault.test!) ? fault.test! : "specific tests"))
  const tally = [...new Set(catchers)]
    .sort()
    .map((name) => `${name}: ${catchers.filter((each) => each === name).length}`)
  const lines = [
    simulated.length > 0 &&
      `The simulator caught ${after.length} of ${simulated.length} faults that break a law (${(100 * share).toFixed(1)}%).`,
    after.length > 0 &&
      `Half took ${number(after[(after.length - 1) >> 1]!)} scenarios or fewer, and the hardest ${number(after.at(-1)!)}.`,
    tested.length > 0 &&
      `Tests caught ${tested.length} (${tally.join("; ")}). The slowest took ${tested[0]!.seconds.toFixed(1)} s.`,
    `${count("Missed")} got through, and ${count("Harmless")} break no law.`,
    mislabelled > 0 && `${mislabelled} that are listed as harmless do break a law.`,
  ]
  return {
    text: lines.filter((line) => line !== false).join("\n"),
    passed: count("Missed") === 0 && mislabelled === 0 && (simulated.length === 0 || share >= TARGET),
  }
}
