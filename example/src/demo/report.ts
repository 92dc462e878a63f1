/**
 * What the demo prints: results on stdout, progress on stderr.
 *
 * @module
 */
import { Effect, type Scope } from "effect"
import type { Side } from "./protocol.ts"
import type { Counts, Scene } from "./stage.ts"

/** Each side's name. */
export const labels: Record<Side, string> = { naive: "cache-aside", seawall: "Seawall" }

/** With commas between the thousands. */
export const formatCount = (count: number): string => count.toLocaleString("en-US")

/** What Seawall's side needs for a scene. */
export const usedIn = ({ strategies, holds, watched }: Scene): string =>
  [...strategies, holds === "pages" && "tags", watched && "@seawall/postgres"].filter(Boolean).join(", ") ||
  "always on, no strategy needed"

/** A scene's title and what happens in it. */
export const heading = ({ name, story }: Pick<Scene, "name" | "story">, uses: string): string =>
  [`\n${name} (${uses})`, ...story.map((line) => `  ${line}`), ""].join("\n")

const BARS = "▁▂▃▄▅▆▇█"

const sparkline = (values: ReadonlyArray<number>, top: number) =>
  values.map((value) => (value === 0 ? "·" : BARS[Math.ceil((value / top) * BARS.length) - 1])).join("")

/** The two sides' counts, one above the other. `rival` names the side that is not Seawall. */
export const table = (
  results: Record<Side, Counts>,
  { overTime = false, rival = labels.naive }: Pick<Scene, "overTime"> & { readonly rival?: string },
): string => {
  const row = (label: string, cells: ReadonlyArray<string>, last: string) =>
    `  ${label.padEnd(11)}${cells.map((cell, i) => cell.padStart([11, 19, 14][i]!)).join("")}   ${last}`.trimEnd()
  const peak = ({ queriesByWave }: Counts) => Math.max(...queriesByWave)
  const curve = (counts: Counts) =>
    `${sparkline(counts.queriesByWave, Math.max(peak(results.naive), peak(results.seawall)))} peak ${peak(counts)}`
  const line = (side: Side) => {
    const { requests, queries, staleReads, lagMs } = results[side]
    const lag = lagMs === undefined ? "" : `caught up ${formatCount(Math.round(lagMs))} ms after the UPDATE`
    return row(
      side === "naive" ? rival : labels[side],
      [requests, queries, staleReads].map(formatCount),
      overTime ? curve(results[side]) : lag,
    )
  }
  const header = row("", ["requests", "database queries", "stale reads"], overTime ? "queries over time" : "")
  return [header, line("naive"), line("seawall")].join("\n")
}

const QUIET_MS = 5_000

/** Shows how far a run is. A terminal gets one line that is rewritten and then erased, a log a line now and then. */
export const progress = Effect.fnUntraced(function* (
  label: string,
  total: number,
): Effect.fn.Return<(done: number) => void, never, Scope.Scope> {
  const { stderr } = process
  const text = (done: number) => `  ${label}: ${formatCount(done)} of ${formatCount(total)} requests`
  if (stderr.isTTY) {
    const show = (line: string) => void stderr.write(`\r${line}\x1b[K`)
    yield* Effect.addFinalizer(() => Effect.sync(() => show("")))
    show(text(0))
    return (done) => show(text(done))
  }
  let shownAt = Date.now()
  return (done) => {
    if (Date.now() - shownAt < QUIET_MS) return
    shownAt = Date.now()
    stderr.write(`${text(done)}\n`)
  }
})
