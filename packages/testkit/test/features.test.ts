import {
  Strategy,
  withBloom,
  withDistributedMutex,
  withFallback,
  withLocalTier,
  withLogicalExpiry,
} from "@seawall/core"
import { Laws } from "@seawall/testkit"
import { Effect, Option } from "effect"
import { describe, expect, test } from "vitest"

const get = (at, node, more = {}) => ({ at, do: "get", node, keys: ["x"], ...more })
const play = (steps, subject = {}, settings = {}) =>
  Effect.runPromise(Laws.replay({ nodes: ["A", "B"], steps, ...settings }, subject))
const answers = ({ calls }) => calls.flatMap(({ outcome }) => outcome?.answers ?? [])
const tiers = ({ calls }) => calls.flatMap(({ outcome }) => outcome?.tiers ?? [])

describe("in the simulator", () => {
  test.each([
    ["number", 0],
    ["struct", { tenant: "oak", id: 1 }],
  ])("a strategy is given keys of the type %s, and a fault finds their entries", async (key, expected) => {
    const seen = []
    const hooks = Effect.succeed({ load: (next) => (key) => (seen.push(key), next(key)) })
    const steps = [get(0, "A"), get(1, "B"), { at: 2, do: "evictEntry", key: "x" }, get(3, "B")]
    await play(steps, { key, pipeline: Strategy.make({ name: "spy", hooks }) })
    expect(seen).toEqual([expected, expected])
  })

  test("each answer says which tier gave it", async () => {
    const pipeline = (base, { keys }) =>
      base.pipe(
        withLocalTier(),
        withLogicalExpiry({ staleFor: "1 hour" }),
        withBloom({ capacity: 10, keys }),
        withFallback(() => Effect.succeed(Option.none())),
      )
    const others = [get(500, "A", { keys: ["z"] }), get(501, "A", { keys: ["y"], lookup: "fails" }), get(11_000, "A")]
    const history = await play([get(0, "A"), get(1, "A"), get(2, "B"), ...others], { pipeline })
    expect(tiers(history)).toEqual(["load", "local", "store", "filter", "fallback", "stale"])
  })

  test("two versions each load for themselves, and one invalidation reaches both", async () => {
    const steps = [
      get(0, "A"),
      get(1, "B"),
      get(2, "A"),
      { at: 3, do: "invalidateMany", node: "A", keys: ["x", "y"] },
      get(4, "B"),
    ]
    const history = await play(steps, {}, { upgraded: ["B"] })
    expect([tiers(history), answers(history)]).toEqual([
      ["load", "load", "store", "load"],
      [1, 1, 1, 2],
    ])
  })

  test("a nested get passes a local copy that lags, and its answer is part of the outer value", async () => {
    const y = { keys: ["y"] }
    const steps = [
      get(0, "A", y),
      { at: 1, do: "feedLoss", node: "A", ms: 900 },
      { at: 2, do: "write", node: "B", ...y },
      get(3, "A", y),
      get(4, "A", { uses: ["y"] }),
    ]
    const history = await play(steps, { pipeline: withLocalTier() })
    expect(answers(history)).toEqual([1, 1, 1, 2])
    expect(history.calls[3].outcome.parts).toEqual([[{ key: "y", answer: 2 }]])
    expect(history.calls[4].nested).toBe(true)
  })

  test("the second cache is judged too, and shares no entry with the first", async () => {
    const second = { cache: "second" }
    const steps = [
      get(0, "A", second),
      { at: 1, do: "invalidate", node: "A", keys: ["x"], ...second },
      get(2, "A", second),
      get(3, "A"),
    ]
    expect(tiers(await play(steps))).toEqual(["load"])
    const oneName = (real) => ({ open: (_, onEvent) => real.open("both", onEvent) })
    await expect(play([get(0, "A"), get(1, "A", second)], { store: oneName })).rejects.toThrow(
      "This is the second cache.",
    )
  })

  test("a transaction that outlasts its intent keeps its keys out of the store until it has committed", async () => {
    const transaction = {
      at: 0,
      do: "transaction",
      node: "A",
      keys: ["x", "y"],
      via: "set",
      gapMs: 10,
      mutationMs: 8_000,
    }
    const steps = [
      transaction,
      get(7_000, "B"),
      get(7_001, "B"),
      { at: 8_030, do: "crash", node: "A", ms: 1 },
      get(8_040, "B"),
    ]
    const history = await play(steps)
    expect([tiers(history), answers(history)]).toEqual([
      ["load", "load", "load"],
      [1, 1, 2],
    ])
  })

  test("a get that begins while an older answer is on its way does not take it", async () => {
    const slow = { at: 1, do: "slowReplies", node: "A", on: "read", ms: 5, byMs: 200 }
    const history = await play([
      get(0, "B"),
      slow,
      get(2, "A"),
      { at: 10, do: "write", node: "B", keys: ["x"] },
      get(20, "A"),
    ])
    expect(answers(history)).toEqual([1, 1, 2])
    expect(Math.floor(history.calls[1].ended)).toBe(202)
  })

  test("a node that was cut off, and then frozen until the store was back, serves no copy as it wakes", async () => {
    const steps = (ms) => [
      get(0, "A"),
      { at: 10, do: "partition", node: "A", ms: 2_000 },
      { at: 1_000, do: "pause", node: "A", ms },
      { at: 1_100, do: "write", node: "B", keys: ["x"] },
      get(1_200, "A"),
    ]
    const answer = async (ms) => answers(await play(steps(ms), { pipeline: withLocalTier({ whenCutOff: "serve" }) }))[1]
    expect([await answer(500), await answer(5_000)]).toEqual([1, 2])
  })

  test("a lookup fails with its sponsor's leaving, and the other caller gets a load of its own", async () => {
    const steps = [get(0, "A", { loadMs: 100, cancelAfter: 50 }), get(10, "A", { loadMs: 100 })]
    const { lookups } = await play(steps, { requireServicesAt: "lookup" })
    expect(lookups.map(({ result }) => result)).toEqual(["failed", 1])
  })

  test("a lookup that a closed scope left behind does not count against the cache that is built next", async () => {
    const steps = [
      get(0, "A", { loadMs: 2_754, lookup: "unstoppable" }),
      { at: 253, do: "stop", node: "A", ms: 0 },
      get(2_753, "A"),
    ]
    const { lookups } = await play(steps, { pipeline: withDistributedMutex() }, { loadTimeoutMs: 2_500 })
    expect(lookups.map(({ result }) => result)).toEqual([undefined, 1])
  })

  test("the store may refuse one key of a call and answer the others", async () => {
    const refuse = { at: 0, do: "refuse", node: "A", key: "x", ms: 100 }
    const both = (at, node) => get(at, node, { do: "getMany", keys: ["x", "y"] })
    expect(tiers(await play([refuse, both(1, "A"), both(2, "B")]))).toEqual(["load", "load", "load", "store"])
  })

  test("small limits last for one run", async () => {
    const settings = { recipes: [{ key: "x", tags: ["x", "y"] }] }
    const steps = [get(0, "A"), get(1, "A")]
    expect(tiers(await play(steps, {}, { ...settings, limits: { tags: 1 } }))).toEqual(["load", "load"])
    expect(tiers(await play(steps, {}, settings))).toEqual(["load", "store"])
  })

  test("a lookup may read a key on both sides of its own change, or go on from that key's error", async () => {
    const partsOf = async (recipe, ...steps) => {
      const { calls } = await play(steps, {}, { recipes: [{ key: "x", uses: ["y"], ...recipe }] })
      return calls.find(({ keys }) => keys[0] === "x").outcome.parts[0].map(({ answer }) => answer)
    }
    expect(await partsOf({ usesLater: ["y"] }, get(0, "A", { invalidates: "y" }))).toEqual([1, 2])
    const failing = get(0, "A", { keys: ["y"], lookup: "fails", loadMs: 100 })
    const change = { at: 10, do: "edit", key: "y" }
    expect(await partsOf({ goesOn: true }, failing, change, get(20, "A"))).toEqual([1])
  })
})
