import { Laws } from "@seawall/testkit"
import { Effect } from "effect"
import { describe, expect, test } from "vitest"
import { COMBINATIONS, combination } from "../scripts/combinations.ts"

const passes = async (subject, seed, runs) => {
  const built = await Effect.runPromise(Laws.replay({ nodes: ["A"], steps: [] }, subject))
  expect(built.strategies.map(({ name }) => name).sort()).toEqual(subject.names.toSorted())
  const report = await Effect.runPromise(Laws.check({ ...subject, seed, runs }))
  expect([report.runs, report.laws.length]).toEqual([runs, 6])
}

describe.each([
  ["combinators", 1_000],
  ["layers", 2_000],
])("every law holds for each subset of the six main strategies, shuffled, as %s", (form, firstSeed) => {
  for (let index = 0; index < 64; index++) {
    const subject = combination(index, form, firstSeed)
    test(subject.names.join(", ") || "none", () => passes(subject, firstSeed + index, 20))
  }
})

describe("every law holds with the bulkhead, the breaker and the fallback too", () => {
  for (let index = COMBINATIONS - 1; index >= 64; index -= 29) {
    const subject = combination(index, "combinators", 3_000)
    test(subject.names.join(", "), () => passes(subject, index, 20))
  }
})

test("the order of the strategies and their form change nothing in a history", async () => {
  const steps = ["A", "B", "A", "B"].flatMap((node, round) => [
    { at: round * 6_000, do: "getMany", node, keys: ["x", "y", "z"], loadMs: 40 },
    { at: round * 6_000 + 20, do: "write", node: "B", keys: [round % 2 ? "x" : "z"] },
  ])
  const run = (subject) => Effect.runPromise(Laws.replay({ nodes: ["A", "B"], latencyMs: 5, steps }, subject))
  const piped = await run(combination(63, "combinators", 1))
  expect(piped.calls).toHaveLength(8)
  expect(await run(combination(63, "layers", 1))).toEqual(piped)
})
