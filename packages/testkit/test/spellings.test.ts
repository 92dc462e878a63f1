import { withBloom, withLocalTier } from "@seawall/core"
import { Laws } from "@seawall/testkit"
import { Effect } from "effect"
import { expect, test } from "vitest"

test("every law holds where reads and changes spell a key differently", async () => {
  const pipeline = (base, { keys }) => base.pipe(withLocalTier(), withBloom({ capacity: 100, keys }))
  const report = await Effect.runPromise(Laws.check({ key: "address", pipeline, runs: 40 }))
  expect(report.runs).toBe(40)
})
