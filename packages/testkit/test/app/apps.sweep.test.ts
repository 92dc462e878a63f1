import { withDistributedMutex, withLocalTier, withLogicalExpiry } from "@seawall/core"
import { Laws } from "@seawall/testkit"
import { Effect } from "effect"
import { expect, test } from "vitest"
import { library } from "./library.ts"
import { shop } from "./shop.ts"
import { counters } from "./support.ts"

test("a correct shop passes 500 runs, which exercised it", async () => {
  const report = await Effect.runPromise(Laws.checkApp(shop()))
  expect(report).toMatchObject({ runs: 500, undecided: 0 })
  for (const count of ["commits", "hits", "lookups", "faults"]) expect(report[count], count).toBeGreaterThan(500)
  expect(report.answered).toBeGreaterThan(0.95 * report.queries)
})

// All the strategies; all but the fallback; and two sets that between them have each once.
test.each([511, 255, 170, 341])("a correct library passes with the strategies of set %i", async (set) => {
  const report = await Effect.runPromise(Laws.checkApp({ ...library(set), runs: 40, seed: set }))
  expect(report.answered).toBeGreaterThan(0.8 * report.queries)
})

test("a mutation followed by expire or invalidate passes where no process dies and no caller gives up", async () => {
  const app = counters((base) =>
    base.pipe(withDistributedMutex(), withLogicalExpiry({ staleFor: "1 hour" }), withLocalTier()),
  )
  const { forget: _, ...commands } = app.commands
  const faults = ["pause", "network", "store"] as const
  const report = await Effect.runPromise(
    Laws.checkApp({ ...app, commands, queries: { x: app.queries.x }, faults, runs: 100 }),
  )
  expect(report.answered).toBe(report.queries)
})

test.each([
  ["a forgotten list invalidation", "forgetsList", /commits \w+\[1\]\.category.*gets list\[.*from the store/s],
  ["an invalidation before the COMMIT", "beforeCommit", /invalidates .*#\d commits .*from the store/s],
  ["an invalidation after the mutation, in a process that dies", "afterMutation", /commits \w+\[1\]\.price.*crashes/s],
  ["a key that leaves the tenant out", "noTenantInKey", /^(?=.*"acme")(?=.*"bolt").*gets .*product\[id:1\]/s],
] as const)("%s is caught on each of 10 seeds, in a short timeline that shows why", async (_, mistake, why) => {
  for (let seed = 1; seed <= 10; seed++) {
    const { timeline, finding } = await Effect.runPromise(Effect.flip(Laws.checkApp({ ...shop(mistake), seed })))
    expect(timeline.split("\n").length, timeline).toBeLessThanOrEqual(25)
    expect(timeline).toMatch(why)
    const [number] = finding.split(" ")
    expect(timeline).toMatch(
      new RegExp(`${number} gets .* from the .*${number} returns .*${number} should return `, "s"),
    )
  }
})
