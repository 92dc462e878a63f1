import fc from "fast-check"
import type { Scenario, Step } from "../../Scenario.ts"

const NODES = ["A", "B", "C", "D"]

/** A weighted choice that shrinks towards its first alternative. */
export const weighted = <T>(
  ...choices: ReadonlyArray<readonly [weight: number, arbitrary: fc.Arbitrary<T>]>
): fc.Arbitrary<T> =>
  fc.oneof({ withCrossShrink: true }, ...choices.map(([weight, arbitrary]) => ({ weight, arbitrary })))

export const among = <const T>(...choices: ReadonlyArray<readonly [weight: number, value: T]>): fc.Arbitrary<T> =>
  fc.constantFrom(...choices.flatMap(([weight, value]) => Array.from({ length: weight }, () => value)))

export const record = <T>(model: { [Field in keyof T]: fc.Arbitrary<T[Field]> }): fc.Arbitrary<T> =>
  fc.record<T>(model, { noNullPrototype: true }) as fc.Arbitrary<T>

export const between = (min: number, max: number): fc.Arbitrary<number> => fc.integer({ min, max })
export const rarely = <T>(odds: number, arbitrary: fc.Arbitrary<T>): fc.Arbitrary<T | undefined> =>
  weighted<T | undefined>([odds, fc.constant(undefined)], [1, arbitrary])

const node = fc.constantFrom(...NODES)
const key = among([6, "x"], [1, "y"], [3, "z"])
const oneKey = key.map((key) => [key])
const someKeys = fc.subarray(["x", "y", "z"], { minLength: 1 })
const deletes = among([4, undefined], [1, true])
const cancelAfter = rarely(7, weighted([2, between(0, 100)], [1, between(0, 3_000)]))
const faultMs = weighted([2, between(1, 400)], [3, between(400, 9_000)])

// Loads that fit into a round trip, that others can overtake, that outlast a lease, and that time out.
const loadMs = weighted(
  [80, between(0, 20)],
  [150, between(20, 400)],
  [40, between(400, 2_000)],
  [29, between(2_000, 7_000)],
  [1, fc.constant(32_000)],
)
const load = { loadMs, lookup: among([14, undefined], [2, "fails"], [1, "unstoppable"]), cancelAfter }
const mutation = {
  mutationMs: weighted([6, between(0, 30)], [3, between(30, 400)], [1, between(400, 8_000)]),
  mutation: among([12, undefined], [1, "fails"], [1, "landsLate"]),
  deletes,
  cancelAfter,
}

/** Steps whose times count from the moment at which the move begins. */
type Move = ReadonlyArray<Step>
type Timeless<T> = T extends unknown ? Omit<T, "at"> : never

const single = (arbitrary: fc.Arbitrary<Timeless<Step>>): fc.Arbitrary<Move> =>
  arbitrary.map((step) => [{ at: 0, ...step }])

const get = single(record({ do: fc.constant("get" as const), node, keys: oneKey, ...load }))

const read = weighted(
  [6, get],
  [1, single(record({ do: fc.constant("getMany" as const), node, keys: someKeys, ...load }))],
  [1, single(record({ do: fc.constant("refresh" as const), node, keys: oneKey, ...load }))],
)

const change = weighted(
  [5, single(record({ do: fc.constant("write" as const), node, keys: oneKey, ...mutation }))],
  [6, single(record({ do: among([3, "invalidate"], [1, "expire"], [1, "set"]), node, keys: oneKey, deletes }))],
  [1, single(record({ do: fc.constant("writeMany" as const), node, keys: someKeys, ...mutation }))],
  [1, single(record({ do: fc.constant("invalidateAll" as const), node, keys: someKeys, deletes }))],
  [1, single(record({ do: fc.constant("edit" as const), key, deletes }))],
)

const skip = between(0, 4)
const nodeFault = among([3, "pause"], [3, "crash"], [2, "partition"], [1, "feedLoss"], [1, "stop"])
const fault = weighted(
  [10, single(record({ do: nodeFault, node, ms: faultMs }))],
  [2, single(record({ do: fc.constantFrom("loseReply" as const, "loseRequest" as const), node, skip }))],
  [2, single(record({ do: fc.constant("delayRequest" as const), node, skip, ms: faultMs }))],
  [2, single(record({ do: fc.constantFrom("outage" as const, "failover" as const), ms: faultMs }))],
  [1, single(record({ do: fc.constant("restart" as const), ms: weighted([3, faultMs], [1, between(9_000, 60_000)]) }))],
  [2, single(record({ do: fc.constantFrom("evictEntry" as const, "evictAll" as const), key }))],
  [1, single(fc.constant({ do: "evictFilter" as const }))],
)

/** Reads on two nodes once the feed's lag has passed, which bring out whatever a race has left in a tier. */
const sweep = (after: number, keys: ReadonlyArray<string>): Move =>
  ["A", "B"].map((node) => ({ at: after + 2_500, do: keys.length > 1 ? "getMany" : "get", node, keys }))

/** Every node asks for one key, each a little after the last. */
const stampede = record({ keys: oneKey, gapMs: weighted([2, between(0, 30)], [1, between(0, 2_000)]), loadMs }).map(
  ({ keys, gapMs, loadMs }): Move => NODES.map((node, index) => ({ at: index * gapMs, do: "get", node, keys, loadMs })),
)

/** One key is written faster than it can be loaded, while the nodes read it by turns. */
const hotKey = record({ keys: oneKey, node, rounds: between(2, 30), everyMs: between(10, 60) }).map(
  ({ keys, node, rounds, everyMs }): Move =>
    Array.from({ length: rounds }, (_, round): Move => {
      const at = round * everyMs
      return [
        { at, do: "get", node: NODES[round % NODES.length]!, keys, loadMs: Math.ceil(2.5 * everyMs) },
        { at: at + 1, do: "write", node, keys },
      ]
    }).flat(),
)

/**
 * Gets and invalidations of one key, so close together that each meets the others' messages on the wire. One store call
 * among them may arrive late.
 */
const scramble = record({
  keys: oneKey,
  unitMs: fc.constantFrom(1, 2, 4, 40),
  late: rarely(
    1,
    record({ do: fc.constant("delayRequest" as const), node: fc.constant("A"), skip, ms: between(0, 2_000) }),
  ),
  calls: fc.array(
    record({
      do: among([5, "get"], [2, "invalidate"]),
      node: among([3, "A"], [2, "B"], [1, "C"]),
      gap: between(0, 10),
      load: between(0, 20),
    }),
    { maxLength: 24, size: "max" },
  ),
}).map(({ keys, unitMs, late, calls }): Move => {
  let at = 0
  const steps = calls.map(({ gap, load, ...call }): Step => {
    const step = { at: (at += gap * unitMs), node: call.node, keys }
    return call.do === "get" ? { ...step, do: "get", loadMs: load * unitMs } : { ...step, do: "invalidate" }
  })
  return [...(late === undefined ? [] : [{ at: 0, ...late }]), ...steps, ...sweep(at, keys)]
})

const move = weighted([30, read], [20, change], [10, stampede], [15, fault], [4, scramble], [1, hotKey])

/** Moves that begin close enough together to meet. */
const burst = record({
  // Gaps within the feed's lag, past a lease or a ttl, past the default sentinel and local ttls, and past an hour.
  gapMs: weighted(
    [200, between(0, 4_000)],
    [120, between(4_000, 15_000)],
    [6, between(0, 400_000)],
    [1, fc.constant(3_700_000)],
  ),
  moves: fc.array(record({ move, at: weighted([3, between(0, 100)], [2, between(0, 600)], [2, between(0, 5_000)]) }), {
    maxLength: 10,
    size: "max",
  }),
})

/** Any scenario. */
export const scenarios: fc.Arbitrary<Scenario> = record({
  bursts: fc.array(burst, { minLength: 1, maxLength: 3, size: "max" }),
  count: between(2, NODES.length),
  latencyMs: weighted([1, fc.constant(0)], [3, between(1, 5)], [2, between(5, 40)], [3, between(40, 120)]),
  feedMs: weighted([3, between(0, 10)], [2, between(10, 300)], [1, between(300, 2_500)]),
  scanMs: weighted([1, between(0, 50)], [1, between(50, 4_000)]),
  skewMs: weighted([2, fc.constant(0)], [1, between(-3_000, 3_000)]),
  seed: fc.noShrink(fc.nat()),
}).map(({ bursts, count, ...settings }) => {
  const steps: Array<Step> = []
  let start = 0
  for (const [index, { gapMs, moves }] of bursts.entries()) {
    if (index > 0) start += gapMs
    for (const { at, move } of moves) {
      for (const step of move) {
        const placed = "node" in step ? { ...step, node: NODES[NODES.indexOf(step.node) % count]! } : step
        steps.push({ ...placed, at: start + at + step.at })
      }
    }
  }
  steps.push(...sweep(Math.max(0, ...steps.map((step) => step.at)), ["x", "y", "z"]))
  return { nodes: NODES.slice(0, count), ...settings, steps: steps.sort((a, b) => a.at - b.at) }
})
