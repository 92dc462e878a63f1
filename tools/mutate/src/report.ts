import type { Verdict } from "./trial.ts"

/** The share of the faults that break a law which the simulator must catch. */
const TARGET = 0.95

const number = (value: number) => value.toLocaleString("en-US")

const detailsOf = (verdict: Verdict): readonly [head: string, detail: string] => {
  switch (verdict._tag) {
    case "Simulator":
      return [number(verdict.after), verdict.by + (verdict.fault.harmless ? ", ALTHOUGH IT IS LISTED AS HARMLESS" : "")]
    case "Test":
      return ["test", `${verdict.fault.test}: ${verdict.finding}`]
    case "Chaos":
      return ["chaos", verdict.finding]
    case "Harmless":
      return ["no law", verdict.fault.harmless!]
    case "NotRun":
      return ["not run", "it is in the Redis store, and needs --chaos"]
    case "Missed":
      return ["MISSED", verdict.fault.test ? `also by ${verdict.fault.test}` : "by all that was tried"]
  }
}

/** For each seed, after how many scenarios a fault was caught, or what else became of it. */
export const lineOf = (verdicts: ReadonlyArray<Verdict>): string => {
  const details = verdicts.map(detailsOf)
  const heads = details.map(([head]) => head.padStart(8)).join("")
  return `${heads}  ${verdicts[0]!.fault.name} (${[...new Set(details.map(([, detail]) => detail))].join("; ")})`
}

/** One seed's totals, and whether they are good enough. */
export const summarise = (verdicts: ReadonlyArray<Verdict>): { readonly text: string; readonly passed: boolean } => {
  const count = (tag: Verdict["_tag"]) => verdicts.filter(({ _tag }) => _tag === tag).length
  const simulated = verdicts.filter(({ _tag, fault }) => _tag !== "Harmless" && fault.chaos === undefined)
  const after = verdicts
    .flatMap((verdict) => (verdict._tag === "Simulator" ? [verdict.after] : []))
    .sort((a, b) => a - b)
  const mislabelled = simulated.filter(({ fault }) => fault.harmless !== undefined).length
  const share = after.length / Math.max(1, simulated.length)
  const lines = [
    simulated.length > 0 &&
      `The simulator caught ${after.length} of ${simulated.length} faults that break a law (${(100 * share).toFixed(1)}%).`,
    after.length > 0 &&
      `Half took ${number(after[(after.length - 1) >> 1]!)} scenarios or fewer, and the hardest ${number(after.at(-1)!)}.`,
    `Tests caught ${count("Test")}, chaos caught ${count("Chaos")}, and ${count("Missed")} got through. ${count("Harmless")} break no law, and ${count("NotRun")} were not run.`,
    mislabelled > 0 && `${mislabelled} that are listed as harmless do break a law.`,
  ]
  return {
    text: lines.filter((line) => line !== false).join("\n"),
    passed: count("Missed") === 0 && mislabelled === 0 && (simulated.length === 0 || share >= TARGET),
  }
}
