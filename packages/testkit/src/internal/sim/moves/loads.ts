/**
 * Moves that are aimed at a load, and at those who wait for it.
 *
 * @module
 */
import fc from "fast-check"
import type { Step } from "../../../Scenario.ts"
import { among, between, rarely, record, weighted } from "./arbitraries.ts"
import { flag, get, KEYS, loadMs, type Move, NODES, node, oneKey, someKeys } from "./parts.ts"

/** Every node asks for one key, each a little after the last. */
export const stampede: fc.Arbitrary<Move> = record({
  keys: oneKey,
  gapMs: weighted([2, between(0, 30)], [1, between(0, 2_000)]),
  loadMs,
}).map(({ keys, gapMs, loadMs }) => NODES.map((node, index) => get(index * gapMs, node, keys, loadMs)))

/** One key is written faster than it can be loaded, while the nodes read it by turns. */
export const hotKey: fc.Arbitrary<Move> = record({
  keys: oneKey,
  node,
  rounds: between(2, 28),
  everyMs: between(10, 100),
}).map(({ keys, node, rounds, everyMs }) =>
  Array.from(
    { length: rounds },
    (_, round): Move => [
      get(round * everyMs, NODES[round % NODES.length]!, keys, Math.ceil(2.5 * everyMs)),
      { at: round * everyMs + 1, do: "write", node, keys },
    ],
  ).flat(),
)

/** Callers share a load while its first caller gives up, it fails or hangs, its key changes, or its node is struck. */
export const sharedLoad: fc.Arbitrary<Move> = record({
  keys: oneKey,
  tenthMs: weighted([1, between(10, 100)], [1, between(300, 900)]),
  lookup: among([3, undefined], [3, "fails"], [2, "unstoppable"]),
  leaves: rarely(1, between(1, 9)),
  changed: rarely(1, record({ tenths: between(1, 6), do: among([3, "invalidate"], [1, "invalidateAll"]), node })),
  struck: rarely(2, record({ tenths: between(1, 9), do: fc.constantFrom("stop", "crash", "pause", "partition") })),
  joiners: fc.array(record({ tenths: between(0, 12), node: among([2, "A"], [1, "B"]), refreshes: flag(5) }), {
    minLength: 2,
    maxLength: 5,
  }),
}).map(({ keys, tenthMs, lookup, leaves, changed, struck, joiners }) => {
  const steps: Array<Step> = [
    { at: 0, do: "get", node: "A", keys, loadMs: 10 * tenthMs, lookup, cancelAfter: leaves && leaves * tenthMs },
  ]
  if (changed) steps.push({ at: changed.tenths * tenthMs, do: changed.do, node: changed.node, keys })
  if (struck) steps.push({ at: struck.tenths * tenthMs, do: struck.do, node: "A", ms: 10 * tenthMs })
  for (const { tenths, node, refreshes } of joiners) {
    const at = tenths * tenthMs + 5
    if (refreshes) steps.push({ at, do: "edit", key: keys[0]! })
    steps.push({ at, do: refreshes ? "refresh" : "get", node, keys, loadMs: 5 * tenthMs })
  }
  return steps
})

/** A call is made again in parts, as its rows get one of its own keys. Those outlast the short timeout, and are asked for again. */
const parted = (at: number): Move => [
  { at, do: "invalidateMany", node: "B", keys: ["x", "y"] },
  { at, do: "evictEntry", key: "z" },
  { at: at + 300, do: "getMany", node: "A", keys: KEYS, uses: ["z"], loadMs: 3_500 },
  get(at + 3_200, "A", KEYS),
]

/** Keys share one call of the source, which may fail or hang, while one of them changes or its caller leaves. */
export const sharedCall: fc.Arbitrary<Move> = record({
  keys: oneKey,
  lookup: among([2, undefined], [2, "fails"], [1, "unstoppable"]),
  loadMs: weighted([3, between(200, 600)], [1, between(2_600, 4_000)]),
  cancelAfter: rarely(2, between(1, 200)),
  changes: flag(1),
  /** Whether only one key is at fault, so that a retry answers the others. */
  alone: flag(1),
}).map(({ keys, lookup, loadMs, cancelAfter, changes, alone }) => [
  { at: 0, do: "invalidateMany", node: "B", keys: KEYS },
  { at: 300, do: "getMany", node: "A", keys: KEYS, lookup: alone ? undefined : lookup, loadMs, cancelAfter },
  ...(alone ? [{ at: 300, do: "get" as const, node: "A", keys, lookup, loadMs, cancelAfter }] : []),
  ...(changes ? [{ at: 420, do: "write" as const, node: "B", keys }] : []),
  ...["A", "B"].map((node) => get(480, node, KEYS)),
  ...(changes ? [] : parted(900 + loadMs)),
])

/** A holder is struck for longer than its lease, while others wait, take over, and ask again once it is back. */
export const struckHolder: fc.Arbitrary<Move> = record({
  keys: oneKey,
  fault: among([4, "crash"], [3, "pause"], [1, "partition"]),
  ms: between(3_300, 4_500),
  loadMs: between(300, 1_500),
}).map(({ keys, fault, ms, loadMs }) => [
  { at: 0, do: "evictEntry", key: keys[0]! },
  get(0, "A", keys, loadMs),
  get(150, "B", keys, 2_200),
  { at: 250, do: fault, node: "A", ms },
  get(300 + ms, "C", keys, 100),
])

/** A lookup runs far past either timeout that a scenario may have, while its own node and another ask for its key. */
export const hung: fc.Arbitrary<Move> = record({
  keys: oneKey,
  lookup: among([3, "unstoppable"], [1, undefined]),
  stopsAt: rarely(2, between(100, 32_000)),
}).map(({ keys, lookup, stopsAt }) => [
  { at: 0, do: "invalidate", node: "B", keys },
  { at: 300, do: "get", node: "A", keys, lookup, loadMs: 36_000 },
  ...(stopsAt === undefined ? [] : [{ at: stopsAt, do: "stop" as const, node: "A", ms: 10 }]),
  ...[1_000, 29_000].map((at) => get(at, "B", keys)),
  { at: 3_500, do: "edit", key: keys[0]! },
  ...[4_000, 31_000].map((at): Step => ({ at, do: "refresh", node: "A", keys })),
])

/** A lookup of either cache gets keys of the first, just after those have changed or gone stale. */
export const nested: fc.Arbitrary<Move> = record({
  uses: someKeys,
  outer: oneKey,
  change: among([3, "write"], [2, "expire"], [1, "edit"], [1, "fails"]),
  deaf: flag(1),
  sameCache: flag(2),
  afterMs: weighted([3, between(1, 600)], [1, between(2_000, 12_000)]),
}).map(({ uses, outer, change, deaf, sameCache, afterMs }) => {
  const keys = uses.slice(0, 1)
  const at = 600 + afterMs
  const steps: Array<Step> = [get(0, "A", uses, 20)]
  if (deaf) steps.push({ at: 590, do: "feedLoss", node: "A", ms: 2_000 })
  steps.push(
    change === "edit"
      ? { at: 600, do: change, key: keys[0]! }
      : { at: 600, do: change === "fails" ? "write" : change, node: "B", keys },
  )
  if (change === "fails") steps.push({ at: at + 1, do: "get", node: "A", keys, lookup: "fails", loadMs: 300 })
  if (sameCache) {
    const others = uses.filter((key) => key !== "x")
    return [...steps, { at: at + 1, do: "refresh", node: "A", keys: ["x"], uses: others }]
  }
  steps.push({ at: at + 1, do: "get", node: "A", cache: "second", keys: outer, uses })
  return [...steps, { ...get(at + 300, "B", outer), cache: "second" }]
})
