/**
 * Moves that are aimed at the stamps of a value, and at the logs that vouch for them. They are written for one key, and
 * a layout makes their changes those of a tag or an inner key.
 *
 * @module
 */
import fc from "fast-check"
import type { Step } from "../../../Scenario.ts"
import { among, between, rarely, record } from "./arbitraries.ts"
import { flag, get, KEYS, type Move, oneKey, poll, slow } from "./parts.ts"

const member = among([6, "invalidate"], [2, "write"], [2, "invalidateAll"], [1, "set"], [1, "expire"])

const loses = among([2, undefined], [1, "stamp"], [1, "all"], [1, "log"])

const lose = (at: number, keys: ReadonlyArray<string>, part: "stamp" | "all" | "log" | undefined): Move =>
  part === undefined ? [] : [{ at, do: "evictTag", key: keys[0]!, part }]

/** One kind of message is slow while a value is loaded and stamped. A change lands meanwhile, and callers join after it. */
export const stamping = (tags: boolean): fc.Arbitrary<Move> =>
  record({
    keys: oneKey,
    slowed: fc.constantFrom(
      ["A", "slowRequests", "Stamp"],
      ["A", "slowRequests", "Stamp"],
      ["A", "slowReplies", "Stamp"],
      ["A", "slowRequests", "Survey"],
      ["A", "slowReplies", "Survey"],
      ["A", "slowRequests", "Commit"],
      ["A", "slowRequests", "Commit"],
      ["B", "slowRequests", "Note"],
      ["B", "slowRequests", "Invalidate"],
    ),
    /** Whether the inner key is a hit. */
    warm: among([1, false], [tags ? 0 : 1, true]),
    /** Whether the race is at the beginning of the load, when a nested get takes its stamp. */
    early: among([1, false], [tags ? 0 : 1, true]),
    loadMs: among([1, 0], [2, 300]),
    member,
    changeAfter: between(10, 170),
    /** What the store loses just after the change. */
    loses,
  }).map(({ keys, slowed: [node, leg, on], warm, early, loadMs, member, changeAfter, loses }) => {
    const ends = early ? 400 : 400 + loadMs
    // A change whose own messages are slow must be under way as the load ends.
    const at = node === "B" ? ends - changeAfter : ends + changeAfter
    return [
      { at: 0, do: "evictEntry", key: keys[0]! },
      ...(warm ? [{ ...get(10, "B", KEYS), cache: "first" as const }] : []),
      { at: ends - (node === "B" ? 200 : 10), do: leg, node, on, ms: 300, byMs: 200 },
      get(400, "A", keys, loadMs),
      get(450, "C", keys),
      { at, do: member, node: "B", keys },
      ...lose(at + 15, keys, loses),
      ...["A", "B"].map((node) => get(at + 25, node, keys)),
      ...poll(ends + 900, 2_500, 2, "A", keys),
    ]
  })

/** A stored value's stamps are being checked when they go, and another get begins. The value may be stale, or in a reply. */
export const checking: fc.Arbitrary<Move> = record({
  keys: oneKey,
  found: fc.constantFrom("hit", "hit", "Filled", "stale"),
  member,
  changeAt: between(330, 420),
  asks: among([3, "get"], [1, "getSuccess"], [2, undefined]),
}).map(({ keys, found, member, changeAt, asks }) => {
  const setUps: Record<typeof found, Move> = {
    hit: [get(50, "B", keys), get(300, "A", keys)],
    Filled: [slow(90, 30, "slowReplies", "read"), get(95, "A", keys), get(130, "B", keys)],
    stale: [get(50, "B", keys), { at: 200, do: "expire", node: "B", keys, cache: "first" }],
  }
  return [
    { at: 0, do: "evictEntry", key: keys[0]! },
    slow(280, 100, "slowReplies", "readStamps"),
    ...setUps[found],
    { at: changeAt, do: member, node: "B", keys },
    ...(asks ? [{ at: changeAt + 40, do: asks, node: "A", keys }] : []),
    ...poll(1_200, 2_000, 2, "A", keys),
  ]
})

/** A node distrusts a tag until its change has reached the store. It has the value, or is loading it. */
export const distrusting: fc.Arbitrary<Move> = record({ keys: oneKey, loadMs: fc.constantFrom(0, 0, 450) }).map(
  ({ keys, loadMs }) => [
    get(0, "A", keys, loadMs),
    { at: 300, do: "invalidate", node: "A", keys, distrustMs: 450 },
    ...poll(320, 250, 3, "A", keys),
  ],
)

/** A load outlasts a change, and what the store knew of it: the writer's intent expires, or the store loses or undoes it. */
export const outlasted: fc.Arbitrary<Move> = record({
  keys: oneKey,
  member,
  forgets: fc.constantFrom("dies", "dies", "dies", "log", "log", "stamp", "all", "restart", "failover", "nothing"),
  /** Whether the load begins under the writer's intent, and whether the store learns of another change afterwards. */
  underIntent: flag(1),
  again: rarely(2, fc.constantFrom("x", "y", "z")),
  joins: flag(1),
}).map(({ keys, member, forgets, underIntent, again, joins }) => {
  const dies = forgets === "dies"
  const loadMs = dies ? 6_500 : 1_800
  const steps: Array<Step> = [
    { at: 0, do: "evictEntry", key: keys[0]! },
    get(dies && underIntent ? 700 : 300, "A", keys, loadMs),
  ]
  if (dies)
    steps.push({ at: 500, do: "write", node: "B", keys, mutationMs: 400 }, { at: 950, do: "crash", node: "B", ms: 300 })
  else steps.push({ at: 600, do: member, node: "B", keys })
  if (forgets === "restart" || forgets === "failover") steps.push({ at: 1_000, do: forgets, ms: 450 })
  if (forgets === "log" || forgets === "stamp" || forgets === "all")
    steps.push({ at: 1_000, do: "evictTag", key: keys[0]!, part: forgets })
  if (again && again !== keys[0]) steps.push({ at: 1_500, do: "invalidate", node: "B", keys: [again] })
  if (joins) steps.push(get(1_700, "A", keys), get(1_700, "B", keys))
  return [...steps, get(loadMs + 1_500, "B", keys), get(loadMs + 3_500, "A", keys)]
})

/** The store loses one of its records at any moment of a race between a load and a write whose writer lives. */
export const forgotten: fc.Arbitrary<Move> = record({
  keys: oneKey,
  part: fc.constantFrom("stamp", "all", "log"),
  lostAt: between(250, 1_200),
  loadAt: between(200, 650),
  loadMs: between(100, 900),
}).map(({ keys, part, lostAt, loadAt, loadMs }) => [
  get(loadAt, "A", keys, loadMs),
  { at: 400, do: "write", node: "B", keys, mutationMs: 300 },
  ...lose(lostAt, keys, part),
  get(1_700, "B", keys),
])

/** Values are loaded together, and some are then copied from the store. One of the things that they rest on changes. */
export const together: fc.Arbitrary<Move> = record({ keys: fc.constantFrom(["x"], ["y"], ["z"]), member, loses }).map(
  ({ keys, member, loses }) => [
    get(0, "A", KEYS, 20),
    get(400, "B", KEYS),
    { at: 800, do: member, node: "C", keys },
    ...lose(900, keys, loses),
    ...["A", "B"].flatMap((node) => poll(1_300, 2_200, 2, node, keys)),
  ],
)

/** The inner entry is loaded anew between the outer one's load and a change: by a reload, a refresh or a miss. */
export const renewedInside: fc.Arbitrary<Move> = record({
  keys: oneKey,
  changes: fc.constantFrom("refresh", "refresh", "expire", "set", "invalidate"),
  reloads: flag(1),
}).map(({ keys, changes, reloads }) => {
  const inner = { cache: "first", keys } as const
  return [
    get(0, "A", keys),
    { at: 600, do: "edit", key: keys[0]! },
    { at: 700, do: changes, node: "B", ...inner },
    ...(reloads ? [{ at: 1_100, do: "get" as const, node: "B", ...inner }] : []),
    ...poll(1_400, 2_000, 2, "A", keys),
  ]
})

/**
 * The bottom of a `diamond` is loaded under a write, and is asked for again once that has ended. Gets of the middle begin
 * meanwhile, here and on a node that must wait for this one's lease.
 */
export const reusing = (mutex: boolean): fc.Arbitrary<Move> =>
  record({
    writer: among([2, "B"], [1, "A"]),
    loadMs: between(300, 700),
    middleMs: among([1, 0], [3, 400]),
    /** Whether the middle's lease is held at first, by a node that then stops. */
    held: among([1, false], [mutex ? 2 : 0, true]),
    joins: between(0, 150),
    claimMs: among([1, 0], [1, 100]),
    deaf: among([1, false], [3, true]),
    /** Whether a second write keeps the bottom out of the store. */
    twice: among([1, false], [3, true]),
  }).map(({ writer, loadMs, middleMs, held, joins, claimMs, deaf, twice }) => {
    const [bottom, middle] = [["y"], ["x"]]
    const first = (step: Step) => ({ ...step, cache: "first" }) as Step
    const again = 600 + loadMs
    return [
      first(get(0, "A", middle, middleMs)),
      { at: 500, do: "write", node: writer, cache: "first", keys: bottom, mutationMs: 200 },
      ...(twice ? [first({ at: 770, do: "write", node: "B", keys: bottom, mutationMs: 1_500 })] : []),
      // Sets how long the bottom takes on this node.
      first({ ...get(520, "A", bottom, loadMs), cancelAfter: 0 } as Step),
      ...(deaf ? [{ at: 590, do: "feedLoss", node: "A", ms: 2_000 } as const] : []),
      { ...get(600, "A", middle), cache: "second" } as Step,
      ...(held
        ? [
            first(get(again - 130, "C", middle, 1_000)),
            first(get(again - 60, "B", middle)),
            { at: again - 40, do: "stop", node: "C", ms: 300 } as const,
          ]
        : []),
      first(get(again + (held ? 300 : joins), "A", middle, middleMs)),
      ...(held || claimMs === 0 ? [] : [slow(again - 50, 200, "slowReplies", "Claim", claimMs)]),
      first(get(again + 1_500, "B", middle)),
    ]
  })

/** A value is made from an inner entry that is half-way through its life, and is read once that has ended, and once a whole ttl has. */
export const outliving = (ttlMs: number): fc.Arbitrary<Move> =>
  oneKey.map((keys) => [
    { ...get(0, "B", KEYS), cache: "first" },
    get(0.5 * ttlMs, "A", KEYS),
    ...["A", "B"].map((node) => get(1.25 * ttlMs, node, KEYS)),
    get(1.5 * ttlMs + 100, "A", keys),
  ])

/** A row changes, and is read while a replica may still lack that, and after. Its writer may die or be cut off. */
export const lagging: fc.Arbitrary<Move> = record({
  keys: oneKey,
  member,
  writer: flag(2),
  /** A write whose writer is lost before its COMMIT, so that its intent ends before the replica has caught up. */
  late: flag(4),
  fault: among([3, undefined], [1, "crash"], [3, "partition"]),
  faultMs: fc.constantFrom(1_800, 8_000),
  reader: among([1, "A"], [2, "B"]),
  readAfter: between(100, 500),
  loadMs: fc.constantFrom(0, 0, 0, 1_200, 2_800),
}).map(({ keys, member, writer, late, fault, faultMs, reader, readAfter, loadMs }) => {
  const call = { at: 500, node: "B", keys }
  if (late) {
    return [
      { ...call, do: "write", mutationMs: 3_000 },
      { at: 650, do: fault ?? "crash", node: "B", ms: 9_000 },
      ...[5_500 + readAfter, 7_200, 8_500].map((at) => get(at, "A", keys)),
    ]
  }
  const steps: Array<Step> = [member === "set" ? { ...call, do: member } : { ...call, do: member, writer }]
  if (fault) steps.push({ at: fault === "crash" ? 500 + readAfter : 490, do: fault, node: "B", ms: faultMs })
  return [
    ...steps,
    get(500 + readAfter, reader, keys, loadMs),
    ...[2_000, 2_700, 4_500, 7_000].map((at) => get(at, reader, keys)),
  ]
})
