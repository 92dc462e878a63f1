import type { Profiler } from "node:inspector"
import { percent, table } from "./format.ts"

const SHOWN = 30

/** The functions that the most samples of a CPU profile stopped in. */
export const hottest = ({ nodes }: Profiler.Profile): string => {
  const samples = new Map<string, number>()
  let total = 0
  for (const { callFrame, hitCount = 0 } of nodes) {
    const file = callFrame.url.replace(/.*\/(node_modules|packages)\//, "")
    const name = `${callFrame.functionName || "(anonymous)"} ${file && `${file}:${callFrame.lineNumber + 1}`}`
    samples.set(name, (samples.get(name) ?? 0) + hitCount)
    total += hitCount
  }
  const top = [...samples].sort(([, a], [, b]) => b - a).slice(0, SHOWN)
  return table(
    ["self time", "function"],
    top.map(([name, hits]) => [percent(hits / total), name]),
  )
}
