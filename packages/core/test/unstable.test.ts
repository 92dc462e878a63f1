import { Context, Effect } from "effect"
import { expect, onTestFinished, vi } from "vitest"
import { defectOf, makeTable, scenario } from "./support.ts"

/** Seawall, on a release of Effect that keeps its current transaction under another key. */
const onLaterEffect = Effect.promise(() => {
  const moved = Context.omit(Context.Service("effect/sql/CurrentTransactionService"))
  vi.resetModules()
  vi.doMock("effect/sql/SqlClient", async (original) => {
    const real = await original()
    const makeWithTransaction = (options) => (body) =>
      real.makeWithTransaction(options)(Effect.updateContext(body, moved))
    return { ...real, makeWithTransaction }
  })
  return import("@seawall/core")
})

scenario("where Effect hides its SQL transactions, no cache and no writer starts", function* () {
  onTestFinished(() => {
    vi.doUnmock("effect/sql/SqlClient")
    vi.resetModules()
  })
  const { CacheWriter, Pipeline } = yield* onLaterEffect
  expect(yield* defectOf(Pipeline.build(makeTable().pipeline()))).toMatch(/cannot see the SQL transactions/)
  expect(yield* defectOf(CacheWriter.make({ name: "row" }))).toMatch(/cannot see the SQL transactions/)
})
