/**
 * Moves that are aimed at a change: at its intent, the moment at which it lands, and what it leaves owed.
 *
 * @module
 */
import fc from "fast-check"
import type { Step, Transaction } from "../../../Scenario.ts"
import { among, between, rarely, record, weighted } from "./arbitraries.ts"
import { flag, get, KEYS, type Move, oneKey, poll, slow, sweep, via } from "./parts.ts"

/** When the change of a move begins, once the gets that warm its key have ended. */
const START = 500

/** A write or a transaction, short or longer than its intent. Its node is struck, while another reads round its COMMIT. */
export const struckWrite: fc.Arbitrary<Move> = record({
  keys: weighted<ReadonlyArray<string>>([4, oneKey], [1, fc.constant(["z"])], [1, fc.constant(KEYS)]),
  transaction: rarely(1, record({ via, both: flag(5), goesOn: flag(1) })),
  mutationMs: weighted([2, between(300, 3_000)], [3, between(5_500, 9_000)]),
  mutation: among([5, undefined], [3, "landsLate"]),
  proceeds: flag(3),
  cancels: flag(5),
  fault: among([2, undefined], [4, "crash"], [4, "partition"], [1, "pause"], [1, "stop"]),
  /** In hundredths of the mutation. Its caller hears of it at 125. */
  faultAt: weighted([1, fc.constant(-20)], [3, between(5, 25)], [3, between(45, 80)], [3, between(80, 120)]),
  loses: among([4, undefined], [4, "evictFilter"], [1, "evictAll"], [1, "failover"]),
  rival: among([3, undefined], [1, "write"], [1, "invalidate"]),
  readsBefore: between(20, 200),
}).map(({ keys, transaction, mutationMs, mutation, proceeds, cancels, fault, faultAt, loses, rival, readsBefore }) => {
  const landing = START + mutationMs
  const heard = landing + (mutationMs >> 2)
  const call = { at: START, node: "A", keys, mutationMs, mutation, cancelAfter: cancels && mutationMs >> 1 }
  const steps: Array<Step> = [
    get(0, "B", keys),
    transaction
      ? { ...call, do: "transaction", ...transaction }
      : { ...call, do: keys.length > 1 ? "writeMany" : "write", proceeds },
  ]
  const struckAt = Math.max(0, START + Math.round((faultAt * mutationMs) / 100))
  if (fault) steps.push({ at: struckAt, do: fault, node: "A", ms: heard + 2_000 - struckAt })
  if (loses === "evictFilter") steps.push({ at: START + 100, do: loses }, get(START + 110, "B", keys))
  if (loses === "evictAll") steps.push({ at: START + 100, do: loses, key: keys[0]! })
  if (loses === "failover") steps.push({ at: heard + 200, do: loses, ms: mutationMs })
  if (rival) steps.push({ at: landing - readsBefore - 80, do: rival, node: "B", keys: keys.slice(0, 1) })
  const reads = [landing - readsBefore, landing + 100, heard + 1_700].map((at) => get(at, "B", keys))
  return [...steps, ...reads, get(heard + 1_800, "A", keys), ...sweep(heard + 2_500, keys)]
})

/** A mutation lands after it has reported a failure, or just before its node dies. Another node reads on both sides of that. */
const unconfirmed = (
  keys: ReadonlyArray<string>,
  dies: boolean,
  call: Pick<Transaction, "via" | "goesOn"> | undefined,
): Move => {
  const mutation = { at: START, node: "A", keys, mutationMs: 1_200, mutation: dies ? undefined : "landsLate" } as const
  return [
    call ? { ...mutation, do: "transaction", ...call } : { ...mutation, do: "write" },
    get(START + 1_100, "B", keys),
    ...(dies ? [{ at: START + 1_400, do: "crash", node: "A", ms: 100 } as const] : []),
    ...poll(START + 1_500, 2_200, 2, "B", keys),
  ]
}

/** A write ends just before the move's own begins, and its last invalidation reaches the store after that one's intent. */
const overtaken = (keys: ReadonlyArray<string>): Move => [
  slow(START - 120, 100, "slowRequests", "Invalidate"),
  { at: START - 120, do: "write", node: "A", keys },
]

/** Before such a write lands, its transaction has gone on and ended, or another write of the key on its node has. */
export const overlappingWrites: fc.Arbitrary<Move> = record({
  keys: oneKey,
  goesOn: flag(1),
  otherMs: between(100, 800),
  dies: among([1, false], [2, true]),
}).map(({ keys, goesOn, otherMs, dies }) =>
  goesOn
    ? unconfirmed(keys, false, { via: "write", goesOn })
    : [
        ...(otherMs % 2 === 1 ? overtaken(keys) : []),
        { at: START - 50, do: "write", node: "A", keys, mutationMs: otherMs },
        ...unconfirmed(keys, dies, undefined),
      ],
)

/** Such a write is a transaction that has only called `invalidateAll`. */
export const clearing: fc.Arbitrary<Move> = record({
  keys: among([1, ["x"]], [1, ["z"]]),
  dies: among([1, false], [2, true]),
}).map(({ keys, dies }) => unconfirmed(keys, dies, { via: "invalidateAll" }))

/** A node's change does not reach the store. It goes on reading the key, most often just as the store comes back. */
export const owedChange: fc.Arbitrary<Move> = record({
  keys: oneKey,
  member: among([4, "invalidate"], [1, "invalidateMany"], [3, "invalidateAll"], [1, "set"], [2, "write"]),
  writer: flag(4),
  cutMs: between(1_400, 2_400),
  /** A load that holds its lease from before the cut until about its end. */
  loading: flag(2),
  /** Whether it has owed something before, and whether it leaves the paying to its replay. */
  before: flag(3),
  silent: flag(2),
  again: rarely(3, between(-1_100, 200)),
  slowOn: fc.constantFrom("read", "Claim", "filter.test", undefined),
}).map(({ keys, member, writer, cutMs, loading, before, silent, again, slowOn }) => {
  const back = START + cutMs
  const change = (at: number): Step => {
    const call = { at, node: "A", keys }
    if (member === "set") return { ...call, do: member }
    return member === "write" ? { ...call, do: member, proceeds: true, writer } : { ...call, do: member, writer }
  }
  const cut: Move = [{ at: START, do: "partition", node: "A", ms: cutMs }, change(START + 10)]
  const steps = [
    get(0, "A", keys, loading ? back + 110 : 0),
    ...cut,
    get(back - 60, "B", keys),
    ...sweep(back + 500, keys),
  ]
  if (again !== undefined) steps.push(change(back + again))
  if (!silent) {
    // The replay is held up, so that reads pass it on their way there, and it passes their replies on the way back.
    steps.push(slow(back, 200, "slowRequests", member === "invalidateAll" ? "clear" : "filter.add", 120))
    if (slowOn) steps.push(slow(back, 400, "slowReplies", slowOn), slow(back, 400, "slowReplies", "readStamps"))
    steps.push(...poll(back - 50, 60, 5, "A", keys))
  }
  return before ? [...cut, ...steps.map((step) => ({ ...step, at: step.at + back + 1_000 }))] : steps
})

/** The store goes back to before a change, whose writer may have left by then. */
export const undoneChange: fc.Arbitrary<Move> = record({
  keys: oneKey,
  member: among([3, "write"], [1, "invalidateAll"]),
  leaves: among([1, undefined], [1, "stop"], [1, "crash"]),
  loss: among([2, "restart"], [1, "failover"]),
  afterMs: between(300, 3_000),
}).map(({ keys, member, leaves, loss, afterMs }) => {
  const at = START + afterMs
  const steps: Array<Step> = [
    get(0, "B", keys),
    { at: START, do: member, node: "A", keys },
    { at, do: loss, ms: afterMs + 50 },
  ]
  if (leaves) steps.push({ at: START + 250, do: leaves, node: "A", ms: afterMs })
  return [...steps, get(at + 400, "B", keys), ...sweep(at, keys)]
})

/** A row is made while the filter is being filled anew, or while a mirror of it is on its way. */
export const refill: fc.Arbitrary<Move> = record({
  cause: among([3, "evictFilter"], [1, "invalidateAll"], [4, "disconnect"], [1, undefined]),
  member: among([1, "write"], [3, "invalidate"], [1, "set"], [2, "refresh"], [4, "invalidateAll"]),
  at: weighted([4, between(120, 280)], [1, between(280, 4_000)]),
  lostAgain: rarely(1, between(20, 150)),
}).map(({ cause, member, at, lostAgain }) => {
  const keys = ["z"]
  const made = START + at
  const steps: Array<Step> = []
  if (cause === "evictFilter") steps.push({ at: START, do: cause }, get(START + 5, "A", keys))
  if (cause === "invalidateAll") steps.push({ at: START, do: cause, node: "B", keys: ["y"] })
  if (cause === "disconnect")
    steps.push({ at: START, do: cause, node: "A" }, slow(START, 500, "slowReplies", "filter.download"))
  if (member === "refresh") steps.push({ at: made, do: "edit", key: "z" })
  steps.push({ at: made, do: member, node: "B", keys })
  if (cause === "evictFilter" && lostAgain !== undefined) {
    steps.push({ at: made + lostAgain, do: cause }, get(made + lostAgain + 1, "B", keys))
  }
  const reads = [made + 400, made + 2_500, made + 5_000]
  return [...steps, ...reads.flatMap((at): Move => [{ at, do: "evictEntry", key: "z" }, get(at, "A", keys)])]
})
