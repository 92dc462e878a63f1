/**
 * The engine's limits made small, and the move that passes those on how much is remembered.
 *
 * @module
 */
import fc from "fast-check"
import type { Scenario, Step } from "../../../Scenario.ts"
import { among, record } from "./arbitraries.ts"
import { flag, get, KEYS, logOf, type Move, oneKey, poll, refuse } from "./parts.ts"

type Limits = NonNullable<Scenario["limits"]>

export const FORGETFUL: Limits = { owedKeys: 1, heardKeys: 1, logReach: 1, logIntents: 0 }
export const TRIMMED: Limits = { owedKeys: 1, heardKeys: 1, logKeepsMs: 100, logKeepsLatest: 1 }

/** All at once would hide each other: a value that has too many tags never asks a log. */
export const small: fc.Arbitrary<Limits> = fc
  .subarray<Limits>(
    [
      FORGETFUL,
      { dependencies: 0 },
      { dependencies: 1, tags: 1 },
      { callGrounds: 1, smallCall: 1, shelved: 1, replayedAtOnce: 1 },
      { batch: 2, batchesInFlight: 2, keysAtOnce: 2 },
      { earlyBatch: 2, keysToSplit: 3 },
    ],
    { minLength: 2, maxLength: 3 },
  )
  .map((some) => Object.assign({}, ...some))

/** Two tags that no value has, in the same log as this one. */
const neighbours = (tag: string) => {
  const found: Array<string> = []
  for (let index = 0; found.length < 2; index++) if (logOf(`t${index}`) === logOf(tag)) found.push(`t${index}`)
  return found
}

/** Other changes crowd a key's out of a node's memory, of its debts, or of the log that a running load must ask. */
export const crowded = (tags: boolean): fc.Arbitrary<Move> =>
  record({ keys: oneKey, has: among([2, "copy"], [tags ? 4 : 1, "load"], [2, "debts"]), last: flag(3) }).map(
    ({ keys, has, last }) => {
      const node = has === "debts" ? "A" : "B"
      const others = tags ? neighbours(keys[0]!) : KEYS.filter((key) => key !== keys[0])
      const cache = tags ? "tags" : undefined
      const changed = last ? [others[0]!, ...keys] : [...keys, ...others]
      return [
        { at: 0, do: "evictEntry", key: keys[0]! },
        get(10, "A", keys, has === "load" ? 1_200 : 0),
        ...(has === "debts" ? [refuse(490, 450, {})] : []),
        ...changed.map((key, index): Step => ({ at: 500 + 150 * index, do: "invalidate", node, keys: [key], cache })),
        ...poll(2_000, 2_000, 2, "B", keys),
        ...poll(1_100, 2_500, 2, "A", keys),
      ]
    },
  )
