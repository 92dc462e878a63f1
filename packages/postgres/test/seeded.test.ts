import { expect } from "vitest"
import { FLAWLESS, seededRun } from "./seeded.ts"
import { onPostgres } from "./support.ts"

onPostgres("random writers, and workers that stall and die, lose no change", function* (given) {
  const consumers = yield* seededRun(given, { seed: 1, transactions: 160, faults: 8 })
  for (const { missed } of consumers) expect(missed, `a consumer missed ${missed.length} committed rows`).toEqual([])
  expect(consumers).toEqual(FLAWLESS)
})

onPostgres("such a run loses changes with the handling of open transactions planted out", function* (given) {
  const guard = "WHERE pg_visible_in_snapshot(was_open,"
  const plant = (text) => {
    expect(text).toContain(guard)
    return text.replace(guard, "WHERE false AND pg_visible_in_snapshot(was_open,")
  }
  for (const { missed } of yield* seededRun(given, { seed: 1, transactions: 40, faults: 0, plant }))
    expect(missed).toContain("1")
})
