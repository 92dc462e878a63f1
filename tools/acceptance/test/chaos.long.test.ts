import { expect, it } from "vitest"
import { heapGrowth, MAX_GROWTH_BYTES } from "../src/chaos/heapGrowth.ts"
import { render } from "../src/chaos/report.ts"
import { runChaos } from "../src/chaos/run.ts"
import { range, scenario } from "./support/scenario.ts"

scenario(
  "a short seeded chaos run breaks no law, and the laws judge much of it",
  function* () {
    const report = yield* runChaos({ topology: "single", seconds: 15, seed: 1 })
    expect(report.breaches, render(report)).toEqual([])
    expect(new Set(report.struck).size).toBeGreaterThanOrEqual(3)
    const { reads, readsWithLocalTier, lookups } = report.coverage
    for (const { judged } of [reads, readsWithLocalTier, lookups]) expect(judged).toBeGreaterThan(100)
    // Without a restart, nothing excuses a stale read on a node that has no local tier.
    const restarted = report.recorder.faults.some(({ kind }) => kind === "restart")
    expect(reads.judged / reads.total).toBeGreaterThanOrEqual(restarted ? 0.8 : 1)
    expect(lookups.judged).toBeLessThan(lookups.total)
  },
  180_000,
)

scenario(
  "with fencing planted out, the chaos run finds a stale read",
  function* () {
    // A run is measured in seconds, in which a busy machine makes fewer calls.
    let report
    for (const seconds of [5, 15, 45]) {
      report = yield* runChaos({ topology: "single", seconds, seed: 1, plant: "no-fencing" })
      if (report.breaches.length > 0) break
    }
    expect(report.breaches.map(({ law }) => law)).toContain("freshness")
    expect(render(report)).toContain("BROKEN: freshness")
  },
  180_000,
)

it("a heap that warms up or spikes counts as flat, and one that leaks 20 kB a second for five minutes does not", () => {
  const growthOf = (bytesAt: (second: number) => number) =>
    heapGrowth(range(300).map((second) => ({ at: second * 1_000, bytes: bytesAt(second) })))
  expect(growthOf((second) => Math.min(second, 60) * 1e5)).toBe(0)
  expect(growthOf((second) => (second > 290 ? 5e7 : 0))).toBe(0)
  expect(growthOf((second) => second * 20_000)).toBeGreaterThan(MAX_GROWTH_BYTES)
})
