import { Laws } from "@seawall/testkit"
import { describe, expect, test } from "vitest"
import { broken, fault, get, local, lookup, row, write } from "./histories.ts"

const failing = (call, error) => ({ ...call, outcome: { _tag: "Failure", error } })
const mutex = (options) => ({ name: "distributedMutex", options: { lease: 3_000, maxWait: 5_000, ...options } })
const bulkhead = { name: "bulkhead", options: { concurrency: 1, queue: 0 } }
const breaker = { name: "circuitBreaker", options: { failureRate: 0.5, minimumCalls: 2, openFor: 1_000 } }
const cutOff = [fault("partition", "A", 39_000, 41_000)]
const failed = (began, ended) => lookup("A", began, ended, "failed")

describe("a get from 40,000 to 40,100 ms that fails", () => {
  test.each([
    ["lookup", "a lookup that failed meanwhile", true, { lookups: [failed(39_000, 40_050)] }],
    ["lookup", "one that had failed before", false, { lookups: [failed(38_000, 39_000)] }],
    [
      "lookup",
      "one whose batch was still being retried",
      true,
      { batched: true, lookups: [failed(38_000, 39_000), lookup("A", 39_000, 40_050, 1, "y")] },
    ],
    [
      "lookup",
      "one whose batch had ended",
      false,
      { batched: true, lookups: [failed(38_000, 39_000), lookup("A", 39_500, 40_050, 1, "y")] },
    ],
    [
      "lookup",
      "one that its node's write had overtaken",
      false,
      { lookups: [failed(39_000, 40_050)], calls: [write("A", 39_500, 2)] },
    ],
    [
      "lookup",
      "one that a write overtook unheard",
      true,
      { lookups: [failed(39_000, 40_050)], calls: [write("B", 39_500, 2)] },
    ],
    ["Mine", "a lookup that failed meanwhile", true, { lookups: [failed(39_000, 40_050)] }],
    ["Mine", "a partition", false, { faults: cutOff }],
    ["LockTimeout", "a maxWait of 100 ms", true, { strategies: [mutex({ maxWait: 100 })] }],
    ["LockTimeout", "a maxWait of 5 s", false, { strategies: [mutex({})] }],
    [
      "StoreUnavailable",
      'a partition and "fail"',
      true,
      { strategies: [mutex({ onStoreDown: "fail" })], faults: cutOff },
    ],
    ["StoreUnavailable", '"fail" alone', false, { strategies: [mutex({ onStoreDown: "fail" })] }],
    ["StoreUnavailable", "a partition alone", false, { faults: cutOff }],
    ["Overloaded", "a full bulkhead", true, { strategies: [bulkhead], lookups: [lookup("A", 39_000, 41_000, 1, "y")] }],
    ["Overloaded", "another node's", false, { strategies: [bulkhead], lookups: [lookup("B", 39_000, 41_000, 1, "y")] }],
    ["CircuitOpen", "a recent failure", true, { strategies: [breaker], lookups: [failed(39_000, 39_500)] }],
    ["CircuitOpen", "an old failure", false, { strategies: [breaker], lookups: [failed(30_000, 30_500)] }],
    ["CircuitOpen", "a recent success", false, { strategies: [breaker], lookups: [lookup("A", 39_000, 39_500)] }],
  ])("with %s after %s: has a cause is %s", (error, _, caused, parts) => {
    const calls = [...(parts.calls ?? []), failing(get("A", 40_000, 1, 40_100), error)]
    expect(broken(Laws.isolation, { ...parts, calls })).toBe(!caused)
  })
})

test.each([
  [20_000, 30_000, true],
  [20_000, 20_000, false],
  [100, 30_000, false],
])("a LoadTimeout after a wait of %d ms for a lookup of %d ms: has a cause is %s", (waited, ran, caused) => {
  const calls = [failing(get("A", 40_100 - waited, 1, 40_100), "LoadTimeout")]
  expect(broken(Laws.isolation, { calls, lookups: [lookup("A", 40_100 - ran, 40_100, "interrupted")] })).toBe(!caused)
})

test("a change may find the store unavailable only while its own node is out of touch", () => {
  const on = (node) =>
    broken(Laws.isolation, { calls: [failing(write(node, 40_000, 2), "StoreUnavailable")], faults: cutOff })
  expect([on("A"), on("B")]).toEqual([false, true])
})

describe("an old value after an invalidation that failed", () => {
  const owed = failing({ ...write("A", 1_002, 2), member: "invalidate" }, "StoreUnavailable")
  const cut = fault("partition", "A", 500, 5_000)

  test.each([
    ["on its own node, at once", false, get("A", 1_100, 1), []],
    ["on another node, while the first is cut off", true, get("B", 4_000, 1), []],
    ["on another node, once the first is back", false, get("B", 6_100, 1), []],
    ["after its node died owing it", true, get("A", 9_000, 1), [fault("crash", "A", 2_000, 3_000)]],
    ["after its node died having paid", false, get("A", 9_000, 1), [fault("crash", "A", 7_000, 8_000)]],
  ])("%s: excused is %s", (_, excused, read, faults) => {
    const parts = { revisions: [row(1, 0), row(2, 1_001)], calls: [owed, read], faults: [cut, ...faults] }
    expect(broken(Laws.freshness, parts)).toBe(!excused)
  })
})

describe("a lookup that is stopped as one caller gives up", () => {
  const leaver = { ...get("A", 0, 1, 5_000), outcome: { _tag: "Interrupted", cancelled: true } }
  const lookups = [lookup("A", 0, 5_000, "interrupted"), lookup("A", 5_001, 5_010)]
  const parts = { lookups, calls: [leaver, get("A", 10, 1, 5_011)] }

  test("breaks isolation, and explains no other caller's wait", () => {
    expect([broken(Laws.isolation, parts), broken(Laws.progress, parts)]).toEqual([true, true])
  })

  test("breaks nothing if it timed out then, or if nobody else was waiting", () => {
    const timedOut = { ...parts, loadTimeoutMs: 5_000 }
    expect([broken(Laws.isolation, timedOut), broken(Laws.progress, timedOut)]).toEqual([false, false])
    expect(broken(Laws.isolation, { lookups, calls: [leaver] })).toBe(false)
  })
})

test("a local tier may lag for a get and for a node that is cut off, but not for a lookup or a node that only woke", () => {
  const stale = (read, faults = []) =>
    broken(Laws.freshness, {
      strategies: [local()],
      revisions: [row(1, 0), row(2, 1_001)],
      calls: [write("A", 1_000, 2), read],
      faults,
    })
  expect([stale(get("B", 1_500, 1)), stale({ ...get("B", 1_500, 1), nested: true })]).toEqual([false, true])
  const woken = (kind) => stale(get("B", 5_001, 1), [fault("pause", "B", 500, 5_000), fault(kind, "B", 600, 6_000)])
  expect([woken("partition"), woken("disconnect")]).toEqual([false, true])
})

test.each([
  [{ nested: true }, true, true],
  [{ nested: true }, false, false],
  [{}, true, false],
])(
  "a get %o that repeats an earlier one's error, where batched is %s: has a cause is %s",
  (inside, batched, caused) => {
    const calls = [get("A", 38_000, 1, 39_001), get("A", 40_000, 1)].map((call) => ({
      ...failing(call, "lookup"),
      ...inside,
    }))
    expect(broken(Laws.isolation, { batched, calls, lookups: [failed(38_000, 39_000)] })).toBe(!caused)
  },
)
