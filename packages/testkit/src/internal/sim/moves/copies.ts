/**
 * Moves that are aimed at what is kept: a copy whose node is out of touch, and an entry at the end of its life.
 *
 * @module
 */
import fc from "fast-check"
import type { Step } from "../../../Scenario.ts"
import { among, between, rarely, record, weighted } from "./arbitraries.ts"
import { flag, get, type Move, oneKey, poll } from "./parts.ts"

/** A node keeps a copy, and is deaf, cut off or frozen while the key changes. */
export const outOfTouch: fc.Arbitrary<Move> = record({
  keys: among([1, ["x"]], [1, ["z"]]),
  fault: among([2, undefined], [3, "feedLoss"], [4, "partition"], [1, "disconnect"]),
  ms: weighted([1, between(300, 3_000)], [2, between(7_300, 9_000)]),
  frozenMs: rarely(2, between(2_600, 8_000)),
  member: among([4, "write"], [2, "invalidateAll"], [1, "set"]),
  changer: among([3, "B"], [1, "A"]),
  /** Whether it changes again, once the node has made a copy during the fault. */
  again: among([1, false], [1, true]),
}).map(({ keys, fault, ms, frozenMs, member, changer, again }) => {
  const steps: Array<Step> = [get(0, "A", keys)]
  if (frozenMs) steps.push({ at: 1_400, do: "pause", node: "A", ms: frozenMs }, get(1_390 + frozenMs, "A", keys))
  if (fault)
    steps.push(fault === "disconnect" ? { at: 1_450, do: fault, node: "A" } : { at: 600, do: fault, node: "A", ms })
  steps.push({ at: 1_500, do: member, node: changer, keys }, get(1_560, "A", keys))
  if (again) steps.push({ at: 4_300, do: "write", node: "B", keys })
  return [...steps, ...poll(1_900, 1_900, 4, "A", keys), get(900 + ms, "A", keys)]
})

/** A node that is cut off loads a value by itself, and reads it again once it or another node has changed that. */
export const alone: fc.Arbitrary<Move> = record({
  keys: oneKey,
  member: among([3, "invalidate"], [1, "invalidateAll"]),
  changer: among([1, "A"], [2, "B"]),
  /** Before or after the copies from before the cut have gone, and before or after the change. */
  loadAt: fc.constantFrom(900, 3_000, 3_000),
  changeAfter: weighted([3, between(100, 600)], [1, fc.constant(-1_400)]),
  loadMs: fc.constantFrom(0, 400, 1_500, 1_500),
}).map(({ keys, member, changer, loadAt, changeAfter, loadMs }) => [
  { at: 0, do: "partition", node: "A", ms: loadAt + 4_500 },
  get(loadAt, "A", keys, loadMs),
  { at: Math.max(0, loadAt + changeAfter), do: member, node: changer, keys },
  ...[1_300, 1_900, 2_750, 3_900].map((after) => get(loadAt + after, "A", keys)),
])

/** A node finds itself cut off, and then sleeps until the store has long been back. It is asked as it wakes. */
export const thawed: fc.Arbitrary<Move> = record({ keys: oneKey, frozenMs: between(2_600, 6_000) }).map(
  ({ keys, frozenMs }) => [
    get(0, "A", keys),
    { at: 300, do: "partition", node: "A", ms: 1_500 },
    { at: 1_200, do: "pause", node: "A", ms: frozenMs },
    { at: 1_210, do: "write", node: "B", keys },
    get(1_190 + frozenMs, "A", keys),
    { at: 1_195 + frozenMs, do: "write", node: "A", keys: ["y"] },
  ],
)

/** A stale entry's life ends while its reader waits for a reload, which is slow and then fails. */
export const outwaited = (lifeMs: number, waitMs: number): fc.Arbitrary<Move> =>
  record({ node: fc.constantFrom("A", "B"), hundredths: between(30, 80) }).map(({ node, hundredths }) => {
    const leftMs = Math.round((hundredths * waitMs) / 100)
    return [
      { at: 0, do: "evictEntry", key: "x" },
      get(0, "A", ["x"]),
      { at: lifeMs - leftMs, do: "get", node, keys: ["x"], lookup: "fails", loadMs: leftMs + 600 },
    ]
  })

/** An entry is read round the end of its life and after it, while its row changes unannounced and its reloads may fail. */
export const ageing = (freshMs: number, staleMs: number): fc.Arbitrary<Move> =>
  record({
    /** When, in tenths of the ttl, a second node reads it. If that has another version, the record outlives the first slot. */
    tenths: between(5, 9),
    expires: among([1, false], [staleMs > 0 ? 2 : 0, true]),
    fails: flag(1),
    /** When the reads begin, in hundredths of the ttl from the end of its life. */
    from: weighted([2, between(1, 8)], [2, between(8, 40)], [1, between(-60, 0)]),
    everyMs: between(100, 2_000),
  }).map(({ tenths, expires, fails, from, everyMs }) => {
    const keys = ["x"]
    const second = Math.round((tenths * freshMs) / 10)
    const steps: Array<Step> = [
      { at: 0, do: "evictEntry", key: "x" },
      get(0, "A", keys),
      { at: 500, do: "edit", key: "x" },
      get(second, "B", keys),
    ]
    if (expires) steps.push({ at: second + 300, do: "expire", node: "B", keys })
    for (let index = 0; index < 4; index++) {
      const at = Math.round(staleMs + freshMs * (1 + from / 100) + index * everyMs)
      steps.push({ at, do: "get", node: index === 2 ? "B" : "A", keys, lookup: fails && "fails" })
    }
    return steps
  })
