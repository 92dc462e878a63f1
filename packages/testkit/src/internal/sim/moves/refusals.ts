/**
 * Moves in which the store refuses one kind of call, or one key, and answers all the rest.
 *
 * @module
 */
import fc from "fast-check"
import type { Step } from "../../../Scenario.ts"
import { among, between, record } from "./arbitraries.ts"
import { flag, get, KEYS, type Move, oneKey, poll, refuse, slow, sweep } from "./parts.ts"

/** One step of a change is refused, from before the change or from the middle of its mutation. Another node may be loading. */
export const refusedChange: fc.Arbitrary<Move> = record({
  keys: among([1, ["x"]], [1, ["z"]]),
  member: among([3, "invalidateMany"], [3, "writeMany"], [1, "set"], [1, "invalidateAll"], [1, "transaction"]),
  /** Whether it changes the other keys too, and before this one. */
  all: flag(1),
  refused: among([3, "filter.add"], [2, "change"], [3, "key"]),
  late: flag(3),
  long: flag(1),
  proceeds: flag(1),
  loading: flag(1),
}).map(({ keys: drawn, member, all, refused, late, long, proceeds, loading }) => {
  // The filter lacks only `z`, and the store has no entry for that.
  const keys = refused === "change" ? drawn : refused === "key" ? ["x"] : ["z"]
  const mutationMs = long ? 6_000 : 300
  const call = {
    at: 500,
    node: "A",
    keys: all || refused === "key" ? [...KEYS.filter((key) => key !== keys[0]), ...keys] : keys,
  }
  const changes = {
    invalidateMany: [{ ...call, do: "invalidateMany" }, "Invalidate"],
    writeMany: [{ ...call, do: "writeMany", mutationMs, proceeds }, late && !long ? "Invalidate" : "Intend"],
    transaction: [{ ...call, do: "transaction", mutationMs, goesOn: true }, "Intend"],
    set: [{ ...call, do: "set", keys }, "Put"],
    invalidateAll: [{ ...call, do: "invalidateAll" }, "clear"],
  } as const
  const [change, on] = changes[member]
  const writes = "mutationMs" in change
  const landing = writes ? 500 + mutationMs : 500
  const from = writes && late ? 650 : 490
  const aim = refused === "key" ? { key: keys[0]! } : { on: refused === "change" ? on : refused }
  return [
    get(200, "B", keys, loading ? landing + 1_100 : 0),
    refuse(from, landing + 1_500 - from, aim),
    change,
    ...(writes ? [get(landing - 50, "B", keys)] : []),
    ...["A", "B"].flatMap((node) => poll(landing + 250, 1_150, 2, node, keys)),
    { at: landing + 2_000, do: "evictEntry", key: keys[0]! },
    ...sweep(landing + 2_000, keys),
  ]
})

/** A change is refused while the answer to the replay of an earlier one is on its way. */
export const refusedAgain: fc.Arbitrary<Move> = record({ keys: oneKey, all: flag(2) }).map(({ keys, all }) => {
  const on = all ? "clear" : "Invalidate"
  const change = (at: number): Move => [
    refuse(at - 5, 30, { on }),
    { at, do: all ? "invalidateAll" : "invalidate", node: "A", keys },
  ]
  return [...change(100), slow(130, 150, "slowReplies", on), get(260, "B", keys), ...change(320), get(700, "A", keys)]
})

/** One step of a read or a load is refused, while the key changes and callers join. */
export const refusedRead = (stamped: boolean): fc.Arbitrary<Move> =>
  record({
    keys: oneKey,
    on: stamped
      ? among([3, "readStamps"], [3, "Stamp"], [3, "Survey"], [1, "Commit"], [1, "read"], [1, undefined])
      : among([1, "read"], [1, "readStamps"], [1, "Claim"], [2, "Commit"], [1, "filter.test"], [1, undefined]),
    warm: flag(1),
    from: fc.constantFrom(290, 400),
    changeAt: between(330, 560),
  }).map(({ keys, on, warm, from, changeAt }) => [
    warm ? get(0, "A", keys) : { at: 0, do: "evictEntry", key: keys[0]! },
    refuse(from, 700, on ? { on } : { key: keys[0]! }),
    get(300, "A", keys, 300),
    { at: changeAt, do: "invalidate", node: "B", keys },
    ...["A", "B"].flatMap((node) => poll(changeAt + 30, 400, 2, node, keys)),
    ...sweep(changeAt, keys),
  ])

/** A row changes unannounced, and is refreshed. A step of that is refused, or its lease is voided or lost. */
export const refreshing: fc.Arbitrary<Move> = record({
  keys: oneKey,
  deletes: flag(3),
  upset: fc.constantFrom(undefined, undefined, "Claim", "Commit", "filter.add", "expire", "set", "pause"),
}).map(({ keys: drawn, deletes, upset }) => {
  const keys = upset === "filter.add" ? ["z"] : drawn
  const steps: Array<Step> = [
    get(0, "A", keys),
    get(150, "B", keys),
    { at: 400, do: "edit", key: keys[0]!, deletes },
    { at: 500, do: "refresh", node: "A", keys, loadMs: 300 },
  ]
  if (upset === "expire" || upset === "set") steps.push({ at: 650, do: upset, node: "B", keys })
  else if (upset === "pause") steps.push({ at: 650, do: upset, node: "A", ms: 3_300 })
  else if (upset) steps.push(refuse(490, 600, { on: upset }))
  if (upset === "filter.add") steps.push({ at: 1_250, do: "evictEntry", key: "z" })
  return [...steps, ...["A", "B"].flatMap((node) => poll(1_300, 3_000, 2, node, keys))]
})
