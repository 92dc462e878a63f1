import { Laws } from "@seawall/testkit"
import { Effect } from "effect"
import { expect, test } from "vitest"
import { catalogueOn, storefrontApp } from "./storefrontApp.ts"

test("the storefront answers as it would with no cache, under every fault", async () => {
  const report = await Effect.runPromise(Laws.checkApp({ ...storefrontApp(), runs: 60 }))
  expect(report.commits).toBeGreaterThan(60)
  expect(report.hits).toBeGreaterThan(120)
  expect(report.answered).toBeGreaterThan(0.9 * report.queries)
})

test("the check would notice a catalogue that changes a row behind the cache's back", async () => {
  const cascading = (db) => {
    const catalogue = catalogueOn(db)
    return { ...catalogue, insert: (input) => Effect.tap(catalogue.insert(input), catalogue.remove(1)) }
  }
  const violation = await Effect.runPromise(Effect.flip(Laws.checkApp(storefrontApp(cascading))))
  expect(violation.finding).toMatch(/get\(1\) returned some.* It misses the commit of #\d create\(\)/)
})
