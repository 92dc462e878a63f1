/**
 * Moves that are aimed at what a lookup does with its gets. Each names its caches, and comes with the recipes that it needs.
 *
 * @module
 */
import fc from "fast-check"
import type { Recipe, Step } from "../../../Scenario.ts"
import { among, between, record } from "./arbitraries.ts"
import { flag, get, type Move, poll, refuse } from "./parts.ts"

const X = ["x"]
const inFirst = (...steps: Move): Move => steps.map((step) => ({ ...step, cache: "first" }) as Step)
const inSecond = (...steps: Move): Move => steps.map((step) => ({ ...step, cache: "second" }) as Step)
const evicted: Move = inFirst(...["x", "y"].map((key): Step => ({ at: 0, do: "evictEntry", key })))
const later = (from: number) => ["A", "B"].flatMap((node) => inSecond(...poll(from, 2_200, 2, node, X)))

/** The second cache's `x` gets the first's, which gets `y`. Both go on from an error. */
export const chain: ReadonlyArray<Recipe> = [
  { key: "x", uses: ["y"], goesOn: true },
  { cache: "second", key: "x", uses: X, goesOn: true },
]

/** The ways in which the second cache's `x` comes back to a key that it has read: itself or through `x`, at any depth. */
export const returns: Readonly<Record<string, ReadonlyArray<Recipe>>> = {
  x: [{ cache: "second", key: "x", uses: X, usesLater: X }],
  y: [chain[0]!, { cache: "second", key: "x", uses: ["y"], usesLater: X }],
  z: [chain[0]!, { key: "y", uses: ["z"] }, { cache: "second", key: "x", uses: X, usesLater: X }],
}

/** A key changes between a lookup's two gets, by that lookup or by another caller. The inner value may not be storable. */
export const rereading = (key: string): fc.Arbitrary<Move> =>
  record({
    by: among([4, "lookup"], [2, "B"], [1, "A"]),
    unstored: among([1, undefined], [4, "written"], [1, "refused"]),
  }).map(({ by, unstored }) => {
    const invalidates = by === "lookup" ? key : undefined
    return [
      ...evicted,
      ...(unstored === "refused" ? [refuse(100, 250, { on: "Commit" })] : []),
      ...(unstored === "written" ? inFirst({ at: 50, do: "write", node: "B", keys: [key], mutationMs: 250 }) : []),
      ...inSecond({ at: 200, do: "get", node: "A", keys: X, loadMs: 400, invalidates }),
      ...(invalidates ? [] : inFirst({ at: 450, do: "invalidate", node: by, keys: [key] })),
      ...inSecond(get(520, "A", X), get(540, "B", X)),
      ...later(1_200),
    ]
  })

/** A is the first to claim the outer key once C has let go of it. B has been told of C's lease, and hears late that it is free. */
const held: Move = [
  ...inSecond(get(200, "C", X, 1_000), get(230, "B", X)),
  { at: 230, do: "slowReplies", node: "B", on: "Claim", ms: 50, byMs: 150 },
  { at: 280, do: "stop", node: "C", ms: 300 },
]

/** A lookup goes on from an inner error. That load is its own, or is older than a change which its node has not heard of. */
export const erring = (tags: boolean, mutex: boolean): fc.Arbitrary<Move> =>
  record({
    fails: fc.constantFrom("x", "y", "y"),
    changes: fc.constantFrom("x", "y", "y"),
    /** With `"held"`, another node waits for the outer key from before that load, as its lease was a third's at first. */
    older: among([2, undefined], [mutex ? 0 : 2, "joined"], [mutex ? 4 : 0, "held"]),
    changeAt: between(450, 1_100),
  }).map(({ fails, changes, older, changeAt }) => [
    ...evicted,
    { at: 0, do: "feedLoss", node: "A", ms: 2_000 },
    // A caller that leaves at once only sets how the next lookup behaves.
    ...inFirst({
      at: 20,
      do: "get",
      node: "A",
      keys: [fails],
      lookup: "fails",
      loadMs: 600,
      cancelAfter: older ? 50 : 0,
    }),
    {
      at: older ? 150 : changeAt,
      do: "invalidate",
      node: "B",
      ...(tags ? { cache: "tags", keys: ["y"] } : { cache: "first", keys: [older ? fails : changes] }),
    },
    ...(older === "held" ? held : []),
    ...inSecond(get(300, "A", X), get(500, "B", X)),
    ...later(1_500),
  ])

/** A value is loaded anew from more keys than a node has seen it rest on, and one of those changes. */
export const regrounded: fc.Arbitrary<Move> = record({ warm: flag(1) }).map(({ warm }) => [
  ...inSecond({ at: 0, do: "get", node: warm ? "B" : "A", keys: X, uses: X }, get(200, "A", X)),
  ...inSecond({ at: 410, do: "invalidate", node: "B", keys: X }),
  ...inSecond({ at: 500, do: "get", node: "B", keys: X, uses: ["x", "z"] }),
  ...inFirst({ at: 800, do: "invalidate", node: "B", keys: ["z"] }),
  ...inSecond(...poll(1_100, 1_900, 2, "A", X)),
])

/** With `returns.z`, a value rests on an absence three levels down. It is read between the end of that and its own. */
export const restingOnAbsence = (absenceMs: number, ttlMs: number): fc.Arbitrary<Move> =>
  record({ warm: flag(1), reader: fc.constantFrom("A", "B") }).map(({ warm, reader }) => [
    ...evicted,
    ...(warm ? inFirst(get(10, "B", X)) : []),
    ...inSecond(
      get(200, "A", X),
      // It takes no stale entry, so `staleFor` is no excuse.
      { at: absenceMs + 1_000, do: "getSuccess", node: reader, keys: X },
      get(0.9 * ttlMs, reader, X),
    ),
  ])

/** Two values have one tag, and both get `y`: one as its lookup begins, and one as it ends. */
export const meeting: ReadonlyArray<Recipe> = [
  { key: "x", tags: X },
  { cache: "second", key: "x", tags: X, usesLater: ["y"] },
  { cache: "second", key: "y", tags: X, uses: ["y"] },
]

/** Their loads begin on either side of a change of that tag. They wait for one load of `y`, and so end in one tick, in either order. */
export const endingTogether: fc.Arbitrary<Move> = record({ olderMs: among([3, 600], [1, 400]) }).map(({ olderMs }) => [
  ...evicted,
  ...inSecond(get(10, "A", X, olderMs)),
  { at: 150, do: "invalidate", node: "B", cache: "tags", keys: X },
  ...inFirst(get(350, "A", ["y"], 500)),
  ...inSecond(get(500, "A", ["y"]), get(1_200, "B", X)),
])
