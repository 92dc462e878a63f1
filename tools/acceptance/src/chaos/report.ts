import { Array } from "effect"
import type { Share } from "./coverage.ts"
import { heapGrowth } from "./heapGrowth.ts"
import type { HeapSample } from "./Node.ts"
import type { ChaosReport } from "./run.ts"

const count = (number: number) => number.toLocaleString("en-US").padStart(9)
const megabytes = (bytes: number) => (bytes / 1e6).toFixed(1)

/** A time in a run, as its report shows it. */
export const clock = (millis: number): string => `${(millis / 1_000).toFixed(1).padStart(7)} s`

const tally = (names: ReadonlyArray<string>) =>
  Object.entries(Array.groupBy(names, (name) => name))
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([name, { length }]) => `${count(length)}  ${name}`)

const share = ({ judged, total }: Share, what: string) =>
  `${count(judged)}  of ${count(total).trim()} ${what} (${Math.round((100 * judged) / Math.max(1, total))}%)`

const heapLine = (name: string, samples: ReadonlyArray<HeapSample>) => {
  const growth = heapGrowth(samples)
  const shown = samples.filter((_, index) => index % Math.ceil(samples.length / 10) === 0)
  const verdict = growth === undefined ? "too short to judge" : `growth ${megabytes(growth)}`
  return `  ${name} from ${clock(samples[0]!.at)}: ${shown.map(({ bytes }) => megabytes(bytes)).join(" ")} (${verdict})`
}

/** A run's report, as text. */
export const render = ({ recorder, tookMs, struck, nodes, coverage, breaches }: ChaosReport): string => {
  const outcomes = recorder.calls.map(({ member, outcome }) => {
    if (outcome === undefined) return `${member}, cut short`
    return outcome._tag === "Success"
      ? member
      : `${member}, ${outcome._tag === "Failure" ? outcome.error : outcome._tag}`
  })
  const leadUp = ({ to }: { readonly to?: number | undefined }) =>
    recorder.journal
      .filter(({ at }) => to !== undefined && at > to - 15_000 && at < to + 1_000)
      .map(({ at, text }) => `${clock(at)}  ${text}`)
  return [
    `${count(recorder.calls.length).trim()} calls and ${count(recorder.lookups.size).trim()} lookups in ${clock(tookMs).trim()}`,
    ...tally(outcomes),
    `\n${struck.length} faults`,
    ...tally(struck),
    `${count(recorder.stalls.length)}  times that a server, or the proxy before it, was seen to stall`,
    "\nJudged, where no condition of the law would have excused a wrong one",
    share(coverage.reads, "answers after a change, on A and B"),
    share(coverage.readsWithLocalTier, "answers after a change, on C and D, whose local tier may lag"),
    share(coverage.lookups, "lookups"),
    "\nHeap of each process over time, in MB",
    ...nodes.flatMap(({ name, heaps }) => heaps.filter(({ length }) => length > 0).map((life) => heapLine(name, life))),
    ...breaches.flatMap((breach) => [`\nBROKEN: ${breach.law}. ${breach.message}`, breach.timeline, ...leadUp(breach)]),
    breaches.length === 0 ? "\nEvery law held, no read failed, and the heaps are flat." : "\nThe run failed.",
  ].join("\n")
}
