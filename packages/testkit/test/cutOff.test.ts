// What a node that is cut off keeps must still follow its own changes, at any depth. A replay fails if a law is broken.
import { withLocalTier } from "@seawall/core"
import { Laws } from "@seawall/testkit"
import { Effect } from "effect"
import { expect, test } from "vitest"

const top = (at) => ({ at, do: "get", node: "A", cache: "second", keys: ["x"] })
const invalidate = (at, cache) => ({ at, do: "invalidate", node: "A", cache, keys: ["y"] })
const outer = (uses) => ({ cache: "second", key: "x", uses })
/** How often the top loads, after a first get that begins the watch on the inner cache. */
const innerReads = async (steps, settings) => {
  const scenario = {
    nodes: ["A"],
    steps: [{ at: 0, do: "partition", node: "A", ms: 9_000 }, top(0), ...steps],
    ...settings,
  }
  const { calls } = await Effect.runPromise(Laws.replay(scenario, { pipeline: withLocalTier({ whenCutOff: "serve" }) }))
  return calls.filter(({ withinOuter, began }) => withinOuter !== undefined && began > 500).length
}

test("a value made of a key that it holds is not kept", async () => {
  const settings = { recipes: [outer(["y"])], replicaLagMs: 2_400, holdMs: 2_500 }
  expect(await innerReads([invalidate(0, "first"), top(2_000), top(3_800)], settings)).toBe(2)
})

test.each([
  ["key", { key: "x", uses: ["y"] }, "first"],
  ["tag", { key: "x", tags: ["y"] }, "tags"],
])("a value does not outlive its change of a %s two levels down", async (_, middle, cache) => {
  expect(
    await innerReads([top(1_000), invalidate(1_100, cache), top(3_000)], { recipes: [outer(["x"]), middle] }),
  ).toBe(2)
})

test("a value made of a plain key is kept", async () => {
  expect(await innerReads([top(1_000), top(3_000)], { recipes: [outer(["y"])] })).toBe(1)
})

test("by default, a copy that is made while cut off lags another node's write by 2 seconds at most", async () => {
  const get = (at) => ({ at, do: "get", node: "A", keys: ["x"] })
  const steps = [
    { at: 0, do: "partition", node: "A", ms: 9_000 },
    get(3_000),
    { at: 3_500, do: "write", node: "B", keys: ["x"] },
    get(4_500),
    get(5_600),
  ]
  const { calls } = await Effect.runPromise(Laws.replay({ nodes: ["A", "B"], steps }, { pipeline: withLocalTier() }))
  expect(calls.flatMap(({ outcome }) => outcome.answers ?? [])).toEqual([1, 1, 2])
})
