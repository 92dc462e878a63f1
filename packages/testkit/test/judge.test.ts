import { Laws } from "@seawall/testkit"
import { describe, expect, test } from "vitest"
import { broken, fault, get, history, lagging, local, lookup, row, write } from "./histories.ts"

describe("two lookups of one key at once", () => {
  const lookups = [lookup("A", 10_000, 20_000), lookup("B", 15_000, 15_100)]

  test.each([
    ["nothing", false, []],
    ["a long pause of the holder", true, [fault("pause", "A", 11_000, 16_000)]],
    ["a pause of under two thirds of the lease", false, [fault("pause", "A", 13_100, 15_050)]],
    ["a pause that comes later", false, [fault("pause", "A", 15_500, 19_000)]],
    ["a pause that came before the claim", false, [fault("pause", "A", 1_000, 9_000)]],
    ["a pause of a third node", false, [fault("pause", "C", 11_000, 16_000)]],
    ["the holder's partition", true, [fault("partition", "A", 11_000, 16_000)]],
    ["a partition too recent for the lease to have run out", false, [fault("partition", "A", 14_000, 16_000)]],
    ["the second loader's partition", true, [fault("partition", "B", 14_900, 16_000)]],
    ["an outage that is over", false, [fault("outage", undefined, 1_000, 9_000)]],
    ["the eviction of that lease", true, [fault("eviction", undefined, 12_000, 12_000, "x")]],
    ["the eviction of another key's", false, [fault("eviction", undefined, 12_000, 12_000, "y")]],
    ["a silent feed", false, [fault("feedLoss", "B", 0, 30_000)]],
  ])("with %s: excused is %s", (_, excused, faults) => {
    expect(broken(Laws.oneLoader, { lookups, faults })).toBe(!excused)
  })

  test("in one node are excused by nothing", () => {
    const parts = { lookups: lookups.map((each) => ({ ...each, node: "A" })), faults: [fault("outage", undefined, 0)] }
    expect(broken(Laws.promised([])[0], parts)).toBe(true)
  })

  test("do not count once the first one's node has crashed", () => {
    const cutShort = [{ node: "A", key: "x", began: 10_000 }, lookups[1]]
    expect(broken(Laws.oneLoader, { lookups: cutShort, faults: [fault("crash", "A", 11_000)] })).toBe(false)
    expect(broken(Laws.oneLoader, { lookups: cutShort, faults: [fault("crash", "A", 1_000, 2_000)] })).toBe(true)
  })
})

describe("an old value after a write", () => {
  const revisions = [row(1, 0), row(2, 1_001)]
  const cutOff = [fault("partition", "B", 500, 50_000)]
  const failover = fault("failover", undefined, 1_500, 4_000)
  const died = fault("crash", "A", 1_400)
  const deaf = fault("feedLoss", "C", 900, 1_400)

  test.each([
    ["by a get that began before the write ended", true, get("B", 1_001, 1, 9_000), [], []],
    [
      "through a pause, a crash and a partition",
      false,
      get("B", 1_003, 1),
      [],
      [fault("crash", "A", 1_002), ...cutOff],
    ],
    ["from another node's local tier, within 2 s", true, get("B", 3_000, 1), [local()], []],
    ["from another node's local tier, after 2 s", false, get("B", 3_010, 1), [local()], []],
    ["from a user's strategy that says it lags, within 2 s", true, get("B", 3_000, 1), [lagging], []],
    ["from a user's strategy that says it lags, after 2 s", false, get("B", 3_010, 1), [lagging], []],
    ["from the writer's own local tier", false, get("A", 1_003, 1), [local()], [fault("outage", undefined, 0)]],
    ["from a local tier that is cut off", true, get("B", 10_000, 1), [local()], cutOff],
    ["from one that is cut off, past its ttl", false, get("B", 14_000, 1), [local()], cutOff],
    ["from a brief one that is cut off, within 2 s", true, get("B", 3_000, 1), [local("brief")], cutOff],
    ["from a brief one that is cut off, after 2 s", false, get("B", 3_010, 1), [local("brief")], cutOff],
    ["from one that should be bypassed", false, get("B", 10_000, 1), [local("bypass")], cutOff],
    ["from a local tier while another node is cut off", false, get("C", 10_000, 1), [local()], cutOff],
    [
      "from one that was cut off only after it had heard",
      false,
      get("B", 9_000, 1),
      [local()],
      [fault("partition", "B", 4_000)],
    ],
    ["during a failover, when every node had heard of the write", false, get("B", 3_000, 1), [], [failover]],
    ["after a failover that its writer did not live through", false, get("B", 9_000, 1), [], [failover, died]],
    ["during a failover, when a node may not have heard", true, get("B", 3_000, 1), [], [failover, deaf]],
    ["after that failover", false, get("B", 4_100, 1), [], [failover, deaf]],
    ["after that failover, if its writer has died", true, get("B", 9_000, 1), [], [failover, deaf, died]],
    ["before a failover", false, get("B", 1_200, 1), [], [failover, deaf]],
    [
      "during a failover that had begun before it",
      true,
      get("B", 3_000, 1),
      [],
      [fault("failover", undefined, 500, 4_000)],
    ],
    [
      "during a restart that had begun before it",
      false,
      get("B", 3_000, 1),
      [],
      [fault("restart", undefined, 500, 4_000)],
    ],
    ["during a restart that cut it short", true, get("B", 3_000, 1), [], [fault("restart", undefined, 1_001, 4_000)]],
  ])("%s: excused is %s", (_, excused, read, strategies, faults) => {
    expect(broken(Laws.freshness, { revisions, calls: [write("A", 1_000, 2), read], strategies, faults })).toBe(
      !excused,
    )
  })

  test("is a breach also when the writer died after its mutation", () => {
    const calls = [{ node: "A", member: "write", keys: ["x"], versions: [2], began: 1_000 }, get("B", 2_000, 1)]
    expect(broken(Laws.freshness, { revisions, calls, faults: [fault("crash", "A", 1_002)] })).toBe(true)
  })

  test("is excused by a set of that value only if the set overlapped the write", () => {
    const calls = (began) => [{ ...write("B", began, 1), member: "set" }, write("A", 1_000, 2), get("B", 2_000, 1)]
    expect(broken(Laws.freshness, { revisions, calls: calls(999) })).toBe(false)
    expect(broken(Laws.freshness, { revisions, calls: calls(500) })).toBe(true)
  })

  test("is not excused by a set of that value that had failed before the write", () => {
    const failed = { ...write("B", 500, 1), member: "set", outcome: { _tag: "Failure", error: "StoreUnavailable" } }
    expect(broken(Laws.freshness, { revisions, calls: [failed, write("A", 1_000, 2), get("B", 2_000, 1)] })).toBe(true)
  })

  test("from a local tier is a breach once a known delay of the feed has passed, unless a fault struck its node", () => {
    const parts = { revisions, strategies: [local()], feedMs: 100, calls: [write("A", 1_000, 2), get("B", 1_500, 1)] }
    expect(broken(Laws.freshness, parts)).toBe(true)
    expect(broken(Laws.freshness, { ...parts, faults: [fault("pause", "B", 1_050, 1_500)] })).toBe(false)
  })

  test("is no breach after expire, which promises nothing", () => {
    const calls = (member) => [{ ...write("A", 1_002, 2), member }, get("B", 2_000, 1)]
    expect(broken(Laws.freshness, { revisions, calls: calls("expire") })).toBe(false)
    expect(broken(Laws.freshness, { revisions, calls: calls("invalidate") })).toBe(true)
  })
})

test("a row is absent rightly until it is written, and again once it is deleted", () => {
  const revisions = [row(0, 0, false), row(1, 1_001), row(2, 5_000, false)]
  const at = (time) =>
    broken(Laws.noFalseAbsence, { revisions, calls: [write("A", 1_000, 1), get("B", time, "absent")] })
  expect([500, 2_000, 6_000].map(at)).toEqual([false, true, false])
})

test("a crash adds one lease to the wait, and only for a key that its node was using", () => {
  const waited = (ended, key) =>
    broken(Laws.progress, {
      calls: [get("B", 10, 1, ended)],
      lookups: [{ node: "A", key, began: 0 }],
      faults: [fault("crash", "A", 20)],
    })
  expect([waited(3_100, "x"), waited(6_100, "x"), waited(3_100, "y")]).toEqual([false, true, true])
})

test("a value may be served for ttl + jitter + staleFor, and no longer", () => {
  const strategies = [
    { name: "jitter", options: { by: 5_000, maxRatio: 0.5 } },
    { name: "logicalExpiry", options: { staleFor: 10_000 } },
  ]
  const at = (time) =>
    broken(Laws.boundedAge, { strategies, lookups: [lookup("A", 0, 100)], calls: [get("B", time, 1)] })
  expect([75_100, 75_101].map(at)).toEqual([false, true])
})

test("in 300,000 calls, the one stale read is found and shown with its surroundings only", () => {
  const parts = { calls: [], lookups: [], revisions: [], faults: [] }
  for (let round = 1; round <= 100_000; round++) {
    const [at, key] = [round * 10, `k${round % 5}`]
    parts.revisions.push(row(round, at + 1, true, key))
    parts.lookups.push(lookup("B", at + 4, at + 5, round, key))
    parts.calls.push(write("A", at, round, key), get("B", at + 3, round, at + 6, key))
    parts.calls.push(get("C", at + 7, round === 90_000 ? round - 5 : round, at + 8, key))
    if (round % 100 === 0) parts.faults.push(fault("pause", "D", at, at + 500))
  }
  const breaches = Laws.judge(history(parts))
  expect(breaches.map(({ law, message }) => `${law}: ${message}`)).toEqual([
    "freshness: C's get(k0) returned v89995, but A's write(k0) of v90000 had succeeded 5 ms before it began.",
  ])
  expect(breaches[0].timeline.split("\n").length).toBeLessThan(210)
  expect(breaches[0].timeline).not.toContain("k1")
})

describe("a lookup that ignores its timeout", () => {
  const stuck = lookup("A", 0, 40_000)

  test("may be overlapped by another node's only after that timeout, and never by its own node's", () => {
    const overlapped = (node, at) => broken(Laws.oneLoader, { lookups: [stuck, lookup(node, at, at + 10)] })
    expect([overlapped("B", 29_000), overlapped("B", 31_000), overlapped("A", 31_000)]).toEqual([true, false, true])
  })

  test("may outlive its own node's scope only after that timeout, and never with its lease", () => {
    const leaks = (node, at, kind) => broken(Laws.isolation, { lookups: [stuck], leaks: [{ node, at, kind }] })
    expect(leaks("A", 31_000, "fiber")).toBe(false)
    const others = [
      leaks("A", 29_000, "fiber"),
      leaks("A", 41_000, "fiber"),
      leaks("B", 31_000, "fiber"),
      leaks("A", 31_000, "lease"),
    ]
    expect(others).toEqual([true, true, true, true])
  })
})
