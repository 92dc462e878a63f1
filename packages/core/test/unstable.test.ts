import { CacheWriter, Pipeline } from "@seawall/core"
import { expect, vi } from "vitest"
import { defectOf, makeTable, scenario } from "./support.ts"

// Stands for a release of Effect that keeps its current transaction under another key.
vi.mock("effect/sql/SqlClient", async (original) => {
  const real = await original()
  const { Context, Effect } = await import("effect")
  const moved = Context.omit(Context.Service("effect/sql/CurrentTransactionService"))
  const makeWithTransaction = (options) => (body) =>
    real.makeWithTransaction(options)(Effect.updateContext(body, moved))
  return { ...real, makeWithTransaction }
})

scenario("where Effect hides its SQL transactions, no cache and no writer starts", function* () {
  expect(yield* defectOf(Pipeline.build(makeTable().pipeline()))).toMatch(/cannot see the SQL transactions/)
  expect(yield* defectOf(CacheWriter.make({ name: "row" }))).toMatch(/cannot see the SQL transactions/)
})
