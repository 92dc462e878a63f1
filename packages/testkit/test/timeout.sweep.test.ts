import { Strategy } from "@seawall/core"
import { Laws } from "@seawall/testkit"
import { Effect } from "effect"
import { expect, test } from "vitest"

test("a strategy that gives each load half a second keeps the laws", async () => {
  const hooks = Effect.succeed({ load: (next) => (key) => Effect.timeout(next(key), 500) })
  const pipeline = Strategy.make({ name: "timeout", options: { mayRefuse: true }, hooks })
  expect((await Effect.runPromise(Laws.check({ pipeline, runs: 75 }))).runs).toBe(75)
})
