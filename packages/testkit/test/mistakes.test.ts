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

describe("a violation", () => {
  const { caughtBy: _, ...unfenced } = mistakes["a commit that ignores invalidation"]

  test("shows the race, with a lane for each node", async () => {
    const steps = [
      { at: 0, do: "get", node: "A", keys: ["x"], loadMs: 20 },
      { at: 10, do: "write", node: "B", keys: ["x"] },
      { at: 30, do: "get", node: "B", keys: ["x"] },
    ]
    const { message } = await Effect.runPromise(Effect.flip(Laws.replay({ nodes: ["A", "B"], steps }, unfenced)))
    expect(message).toMatchInlineSnapshot(`
      "Law "freshness" is broken: B's get(x) returned v1, but B's write(x) of v2 had succeeded 20 ms before it began.

      At first the database holds x = v1.
      ms | node A               | node B
       0 | get(x) begins        |
       0 |   lookup(x) begins   |
      10 |                      | write(x) begins
      10 |                      |   database: x = v2
      10 |                      | write(x) succeeds
      20 |   lookup(x) gives v1 |
      20 | get(x) returns v1    |
      30 |                      | get(x) begins
      30 |                      | get(x) returns v1"
    `)
  })

  test.each(seeds)("of seed %i names its seed, and shrinks to 20 lines or fewer", async (seed) => {
    const { message } = await violationOf({ ...unfenced, seed })
    expect(message).toContain(`(seed ${seed}, run `)
    expect(message.split("\n").length, message).toBeLessThanOrEqual(20)
  })

  test("is the same, byte for byte, for the same seed", async () => {
    for (const shrink of [true, false]) {
      const options = { ...unfenced, seed: 5, shrink }
      const [first, second] = [await violationOf(options), await violationOf(options)]
      expect(second.message).toBe(first.message)
      expect(JSON.stringify(second.scenario)).toBe(JSON.stringify(first.scenario))
    }
  })

  test("holds a scenario that breaks the law again after a trip through JSON", async () => {
    const found = await violationOf({ ...unfenced, seed: 2 })
    const again = await Effect.runPromise(
      Effect.flip(Laws.replay(JSON.parse(JSON.stringify(found.scenario)), unfenced)),
    )
    expect([again.law, again.finding, again.timeline]).toEqual([found.law, found.finding, found.timeline])
  })
})
