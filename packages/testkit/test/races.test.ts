// Races that generated scenarios reach only seldom. A replay fails if a law is broken.
import { withBloom, withDistributedMutex, withLocalTier, withLogicalExpiry } from "@seawall/core"
import { Laws } from "@seawall/testkit"
import { Effect } from "effect"
import { expect, test } from "vitest"

const get = (at, node, more = {}) => ({ at, do: "get", node, keys: ["x"], ...more })
const answers = async (steps, pipeline?, settings = {}) => {
  const { calls } = await Effect.runPromise(Laws.replay({ nodes: ["A", "B"], steps, ...settings }, { pipeline }))
  return calls.flatMap(({ outcome }) => outcome?.answers ?? [])
}

test("an intent has two thirds of its term left whenever its writer dies", async () => {
  const write = { at: 0, do: "write", node: "A", keys: ["x"], mutationMs: 7_000 }
  const steps = [write, { at: 4_900, do: "crash", node: "A", ms: 1 }, get(6_000, "B"), get(7_100, "B")]
  expect(await answers(steps)).toEqual([1, 2])
})

test("a read that a clearing overtook is not kept in the local tier", async () => {
  const slow = { at: 10, do: "slowReplies", node: "A", on: "read", ms: 5, byMs: 200 }
  const steps = [
    get(0, "B"),
    slow,
    get(11, "A"),
    { at: 50, do: "invalidateAll", node: "B", keys: ["x"] },
    get(400, "A"),
  ]
  expect(await answers(steps, withLocalTier())).toEqual([1, 1, 2])
})

test("a mirror that a clearing overtook on its way is not used", async () => {
  const steps = [
    { at: 1_000, do: "slowReplies", node: "A", on: "filter.download", ms: 150, byMs: 200 },
    { at: 1_000, do: "disconnect", node: "A" },
    { at: 1_160, do: "invalidateAll", node: "B", keys: ["z"] },
    get(1_350, "A", { keys: ["z"] }),
  ]
  const pipeline = (base, { keys }) => base.pipe(withBloom({ capacity: 10, keys, mirror: true }))
  expect(await answers(steps, pipeline, { scanMs: 500 })).toEqual([1])
})

test("the filter is not believed about an owed key, even if the replay ends before its answer comes", async () => {
  const slow = (leg, on, byMs) => ({ at: 3_000, do: leg, node: "A", on, ms: 1_000, byMs })
  const steps = [
    { at: 1_000, do: "partition", node: "A", ms: 2_000 },
    { at: 1_010, do: "write", node: "A", keys: ["z"], proceeds: true },
    slow("slowRequests", "filter.add", 120),
    slow("slowReplies", "filter.test", 200),
    get(3_050, "A", { keys: ["z"] }),
  ]
  const pipeline = (base, { keys }) => base.pipe(withBloom({ capacity: 10, keys }))
  expect(await answers(steps, pipeline, { latencyMs: 2, feedMs: 2 })).toEqual([1])
})

test("a lookup that will not stop holds up another node only until its timeout", async () => {
  const steps = [get(0, "A", { lookup: "unstoppable", loadMs: 36_000 }), get(29_000, "B")]
  expect(await answers(steps, withDistributedMutex())).toEqual([1])
})

test("a reader that waits for a reload is not given one that began before a change", async () => {
  const change = (at, member) => ({ at, do: member, node: "B", keys: ["x"] })
  const steps = [
    get(0, "A"),
    change(10, "expire"),
    get(20, "A", { loadMs: 500 }),
    change(100, "set"),
    change(110, "expire"),
    get(120, "A"),
  ]
  expect(await answers(steps, withLogicalExpiry({ staleFor: "1 hour", waitFor: Infinity }))).toEqual([1, 4, 4])
})

test("a transaction fails if the intent on any one of its keys has lapsed", async () => {
  const steps = [
    { at: 0, do: "transaction", node: "A", keys: ["x", "y"], via: "write", gapMs: 1_500, mutationMs: 2_500 },
    { at: 1_600, do: "partition", node: "A", ms: 20_000 },
    get(5_200, "B"),
    get(9_000, "B"),
  ]
  const { calls } = await Effect.runPromise(Laws.replay({ nodes: ["A", "B"], steps }))
  expect(calls.map(({ outcome }) => outcome._tag)).toEqual(["Failure", "Success", "Success"])
})

test.each(["first", "tags"])(
  "a backlog of %s that becomes a clearing still keeps out what a replica says",
  async (cache) => {
    const change = (at, key) => ({ at, do: "invalidate", node: "A", cache, keys: [key] })
    const steps = [
      { at: 0, do: "refuse", node: "A", ms: 100 },
      change(10, "x"),
      change(20, "y"),
      get(1_500, "B"),
      get(4_000, "B"),
    ]
    const recipes = cache === "tags" ? [{ key: "x", tags: ["x"] }] : []
    const scenario = { nodes: ["A", "B"], steps, recipes, limits: { owedKeys: 1 }, replicaLagMs: 2_400, holdMs: 2_500 }
    const history = await Effect.runPromise(Laws.replay(scenario))
    expect(history.lookups).toHaveLength(2)
    expect((history.tags ?? history).store.filter(({ operation }) => operation === "clear")).toHaveLength(1)
  },
)
