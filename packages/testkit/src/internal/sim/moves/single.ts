/**
 * One call or one fault, at any moment.
 *
 * @module
 */
import fc from "fast-check"
import type { Step } from "../../../Scenario.ts"
import { among, between, rarely, record, weighted } from "./arbitraries.ts"
import { cancelAfter, faultMs, flag, key, loadMs, type Move, node, oneKey, someKeys, via } from "./parts.ts"

type Timeless<T> = T extends unknown ? Omit<T, "at"> : never

const single = (arbitrary: fc.Arbitrary<Timeless<Step>>): fc.Arbitrary<Move> =>
  arbitrary.map((step) => [{ at: 0, ...step }])

const is = <const T>(value: T) => fc.constant(value)

const load = { node, loadMs, lookup: among([14, undefined], [2, "fails"], [1, "unstoppable"]), cancelAfter }
const edit = { node, deletes: flag(4) }
const mutation = {
  ...edit,
  mutationMs: weighted([6, between(0, 30)], [3, between(30, 400)], [1, between(400, 8_000)]),
  mutation: among([12, undefined], [1, "fails"], [1, "landsLate"]),
  cancelAfter,
}
const write = { ...mutation, proceeds: flag(5), writer: flag(9) }
const told = { ...edit, writer: flag(9), cancelAfter }

export const read: fc.Arbitrary<Move> = weighted(
  [12, single(record({ do: is("get"), keys: oneKey, ...load }))],
  [2, single(record({ do: is("getMany"), keys: someKeys, ...load }))],
  [2, single(record({ do: is("refresh"), keys: oneKey, ...load }))],
  [2, single(record({ do: is("getSuccess"), keys: oneKey, node }))],
  // A lookup uses only keys that come after its own, so that none waits for itself.
  [1, single(record({ do: is("get"), keys: is(["x"]), uses: fc.subarray(["y", "z"], { minLength: 1 }), ...load }))],
)

export const change: fc.Arbitrary<Move> = weighted(
  [5, single(record({ do: is("write"), keys: oneKey, ...write }))],
  [5, single(record({ do: among([3, "invalidate"], [1, "expire"]), keys: oneKey, ...told }))],
  [1, single(record({ do: is("set"), keys: oneKey, ...edit }))],
  [1, single(record({ do: is("writeMany"), keys: someKeys, ...write }))],
  [2, single(record({ do: fc.constantFrom("invalidateMany", "invalidateAll"), keys: someKeys, ...told }))],
  [
    2,
    single(
      record({
        do: is("transaction"),
        keys: someKeys,
        via,
        gapMs: rarely(1, between(0, 1_500)),
        both: flag(4),
        goesOn: flag(3),
        ...mutation,
      }),
    ),
  ],
  [1, single(record({ do: is("edit"), key, deletes: flag(4) }))],
)

const skip = between(0, 4)
const nodeFault = among([3, "pause"], [3, "crash"], [2, "partition"], [1, "feedLoss"], [1, "stop"])

export const fault: fc.Arbitrary<Move> = weighted(
  [10, single(record({ do: nodeFault, node, ms: faultMs }))],
  [2, single(record({ do: fc.constantFrom("loseReply", "loseRequest"), node, skip }))],
  [2, single(record({ do: is("refuse"), node, ms: faultMs, key }))],
  [2, single(record({ do: is("delayRequest"), node, skip, ms: faultMs }))],
  [
    1,
    single(record({ do: fc.constantFrom("slowReplies", "slowRequests"), node, ms: faultMs, byMs: between(20, 200) })),
  ],
  [2, single(record({ do: fc.constantFrom("outage", "failover"), ms: faultMs }))],
  [1, single(record({ do: is("restart"), ms: weighted([3, faultMs], [1, between(9_000, 60_000)]) }))],
  [2, single(record({ do: fc.constantFrom("evictEntry", "evictAll"), key }))],
  [1, single(is({ do: "evictFilter" }))],
)
