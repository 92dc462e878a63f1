import { Laws } from "@seawall/testkit"
import { Effect } from "effect"
import { describe, expect, test } from "vitest"
import { mistakes } from "./mistakes.ts"

const violationOf = (options) => Effect.runPromise(Effect.flip(Laws.check(options)))
const seeds = Array.from({ length: 10 }, (_, index) => index + 1)

describe("within 500 runs for each of 10 seeds, the checker catches", () => {
  test.each(Object.entries(mistakes))("%s", async (_, { caughtBy, ...subject }) => {
    for (const seed of seeds) {
      const { law, scenario } = await violationOf({ ...subject, seed, runs: 500, shrink: false })
      expect(caughtBy, `seed ${seed}`).toContain(law)
      // The scenario is not to blame: the same strategies, with nothing planted, pass it.
      await Effect.runPromise(Laws.replay(scenario, { pipeline: subject.sound ?? subject.pipeline }))
    }
  })
})

const { caughtBy: _, ...unfenced } = mistakes["a commit that ignores invalidation"]

test.each(seeds)("a violation of seed %i names its seed, and shrinks to 25 lines or fewer", async (seed) => {
  const { message } = await violationOf({ ...unfenced, seed })
  expect(message).toContain(`(seed ${seed}, run `)
  expect(message.split("\n").length, message).toBeLessThanOrEqual(25)
})
