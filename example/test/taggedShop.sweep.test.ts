import { Tags } from "@seawall/core"
import { Laws } from "@seawall/testkit"
import { Effect, Layer } from "effect"
import { expect, test } from "vitest"
import { catalogueOn, taggedShopApp } from "./taggedShopApp.ts"

const RUNS = 60

test("a shop with tags answers as it would with no cache, under every fault", async () => {
  const report = await Effect.runPromise(Laws.checkApp({ ...taggedShopApp(), runs: RUNS }))
  expect(report.commits).toBeGreaterThan(60)
  expect(report.hits).toBeGreaterThan(120)
  expect(report.answered).toBeGreaterThan(0.9 * report.queries)
})

test("the check would notice a catalogue that changes a row behind the cache's back", async () => {
  const cascading = (db) => {
    const catalogue = catalogueOn(db)
    const removeFirst = catalogue.remove({ tenant: "north", id: 1 })
    return { ...catalogue, insert: (tenant, input) => Effect.tap(catalogue.insert(tenant, input), removeFirst) }
  }
  const violation = await Effect.runPromise(Effect.flip(Laws.checkApp(taggedShopApp({ catalogue: cascading }))))
  expect(violation.finding).toMatch(/get\(1\) returned some.* It misses the commit of #\d create\(/)
})

test.each([
  ["category:north/lamps", /^#\d+ category\("lamps"\) returned .* but with no cache/],
  ["search:north", /^#\d+ (search|list)\(.*\) returned .* but with no cache/],
])("the check would notice a shop that forgets the tag %s", async (forgotten, finding) => {
  const forgetful = Effect.map(Tags.make(), (writer) => ({
    ...writer,
    invalidateMany: (tags) => writer.invalidateMany([...tags].filter((tag) => tag !== forgotten)),
  }))
  const app = taggedShopApp({ tags: Layer.effect(Tags.Tags, forgetful) })
  const violation = await Effect.runPromise(Effect.flip(Laws.checkApp({ ...app, runs: RUNS })))
  expect(violation.finding).toMatch(finding)
})
