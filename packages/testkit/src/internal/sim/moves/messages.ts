/**
 * Moves that are aimed at the messages of a load: replies that are overtaken, and requests that arrive late.
 *
 * @module
 */
import fc from "fast-check"
import type { Step } from "../../../Scenario.ts"
import { among, between, rarely, record, weighted } from "./arbitraries.ts"
import { get, type Move, oneKey, poll, slow, sweep } from "./parts.ts"

/** Calls on one key, so close together that each meets the others' messages on the wire. Some of those are late or slow. */
export const scramble: fc.Arbitrary<Move> = record({
  keys: oneKey,
  unitMs: fc.constantFrom(1, 2, 4, 10, 10, 40),
  late: rarely(3, record({ skip: between(0, 4), ms: between(0, 2_000) })),
  slowOn: among([2, undefined], [4, "Claim"], [2, "Commit"], [2, "read"], [1, "Release"]),
  calls: fc.array(
    record({
      do: among([14, "get"], [6, "invalidate"], [1, "refresh"], [1, "set"], [1, "invalidateAll"]),
      node: among([3, "A"], [2, "B"], [1, "C"]),
      gap: between(0, 10),
      load: between(0, 20),
    }),
    { maxLength: 24, size: "max" },
  ),
}).map(({ keys, unitMs, late, slowOn, calls }) => {
  let at = 0
  const steps = calls.map(({ gap, load, node, do: member }): Step => {
    const step = { at: (at += gap * unitMs), node, keys }
    return member === "get" || member === "refresh"
      ? { ...step, do: member, loadMs: load * unitMs }
      : { ...step, do: member }
  })
  if (late) steps.unshift({ at: 0, do: "delayRequest", node: "A", ...late })
  if (slowOn)
    steps.unshift({ at: 0, do: "slowReplies", node: "A", on: slowOn, ms: at + 1, byMs: Math.min(200, 20 * unitMs) })
  return [...steps, ...sweep(at, keys)]
})

/** A reply is on its way to a node when the key changes, and another get begins there. */
export const lateJoiner: fc.Arbitrary<Move> = record({
  keys: oneKey,
  reply: fc.constantFrom("hit", "Filled", "Busy", "Accepted", "lost", "failure", "Release"),
  change: among([4, "invalidate"], [3, "invalidateAll"], [1, "set"], [1, undefined]),
  changer: among([3, "B"], [1, "A"]),
  changeAt: between(30, 90),
  joinAfter: between(10, 90),
}).map(({ keys, reply, change, changer, changeAt, joinAfter }) => {
  // In each, the reply leaves the store at about 300 ms. For a failure or a lost commit, the load still runs then.
  const setUps: Record<typeof reply, Move> = {
    hit: [get(100, "B", keys), slow(290, 30, "slowReplies", "read"), get(295, "A", keys)],
    Filled: [
      slow(90, 30, "slowReplies", "read"),
      slow(90, 300, "slowReplies", "Claim"),
      get(95, "A", keys),
      get(130, "B", keys),
      { at: 200, do: "edit", key: keys[0]! },
      { at: 295, do: "refresh", node: "A", keys },
    ],
    Busy: [
      get(100, "B", keys, 210),
      { at: 200, do: "edit", key: keys[0]! },
      slow(200, 200, "slowReplies", "Claim"),
      get(270, "A", keys),
      { at: 270, do: "refresh", node: "A", keys },
    ],
    Accepted: [
      slow(100, 300, "slowReplies", "Commit"),
      get(100, "A", keys, 190),
      { at: 200, do: "edit", key: keys[0]! },
      { at: 220, do: "refresh", node: "A", keys },
    ],
    failure: [{ at: 100, do: "get", node: "A", keys, lookup: "fails", loadMs: 450 }],
    Release: [
      slow(100, 300, "slowReplies", "Release"),
      { at: 100, do: "get", node: "A", keys, lookup: "fails", loadMs: 190 },
    ],
    lost: [{ at: 100, do: "loseReply", node: "A", on: "Commit", skip: 0 }, get(100, "A", keys, 450)],
  }
  const at = 300 + changeAt
  const after: Move = [
    ...(change ? [{ at, do: change, node: changer, keys }] : []),
    get(at + joinAfter, "A", keys),
    get(1_200, "A", keys),
  ]
  return [{ at: 0, do: "invalidate", node: "B", keys }, ...setUps[reply], ...after]
})

/** A message of one load arrives during a later load of the same node, after a change. */
export const straggler: fc.Arbitrary<Move> = record({
  keys: oneKey,
  on: among([3, "Commit"], [1, "Release"], [2, "Claim"]),
  againAt: weighted([1, between(700, 1_500)], [3, between(3_400, 4_000)]),
  lateBy: between(100, 1_000),
}).map(({ keys, on, againAt, lateBy }) => [
  { at: 0, do: "delayRequest", node: "A", on, skip: 0, ms: againAt + lateBy },
  { at: 0, do: "get", node: "A", keys, lookup: on === "Release" ? "fails" : undefined },
  { at: 600, do: "write", node: "B", keys },
  get(againAt, "A", keys, 2_500),
  ...(on === "Claim" ? [{ at: againAt + 200, do: "write" as const, node: "B", keys }] : []),
  ...poll(againAt + 700, 1_100, 3, "B", keys),
])
