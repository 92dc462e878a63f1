/**
 * What moves are made of. A move is a few steps that belong together, timed from its own beginning.
 *
 * @module
 */
import { ChangeLog, Store } from "@seawall/core"
import fc from "fast-check"
import type { Aim, Step } from "../../../Scenario.ts"
import type { Slow } from "../wire.ts"
import { among, between, rarely, weighted } from "./arbitraries.ts"

export type Move = ReadonlyArray<Step>

export const NODES: ReadonlyArray<string> = ["A", "B", "C", "D"]
export const KEYS: ReadonlyArray<string> = ["x", "y", "z"]

/** The change log that a tag is in. */
export const logOf = (tag: string): number => ChangeLog.locate(Store.tagKey(tag))[0]

export const node: fc.Arbitrary<string> = fc.constantFrom(...NODES)
export const key: fc.Arbitrary<string> = among([6, "x"], [1, "y"], [3, "z"])
export const oneKey: fc.Arbitrary<Array<string>> = key.map((key) => [key])
export const someKeys: fc.Arbitrary<Array<string>> = fc.subarray([...KEYS], { minLength: 1 })
export const faultMs: fc.Arbitrary<number> = weighted([2, between(1, 400)], [3, between(400, 9_000)])

/** `true` once in `odds + 1` times, and otherwise left out. */
export const flag = (odds: number): fc.Arbitrary<true | undefined> => among([odds, undefined], [1, true])

export const cancelAfter: fc.Arbitrary<number | undefined> = rarely(
  7,
  weighted([2, between(0, 100)], [1, between(0, 3_000)]),
)

/** Loads that fit into a round trip, that others can overtake, that outlast a lease, and that time out. */
export const loadMs: fc.Arbitrary<number> = weighted(
  [80, between(0, 20)],
  [150, between(20, 400)],
  [40, between(400, 2_000)],
  [29, between(2_000, 7_000)],
  [1, fc.constant(32_000)],
)

export const via: fc.Arbitrary<Extract<Step, { do: "transaction" }>["via"]> = among(
  [3, undefined],
  [1, "invalidateMany"],
  [2, "write"],
  [1, "set"],
  [1, "expire"],
  [1, "refresh"],
  [2, "invalidateAll"],
)

export const get = (at: number, node: string, keys: ReadonlyArray<string>, loadMs = 0): Step => ({
  at: Math.max(0, Math.round(at)),
  do: keys.length > 1 ? "getMany" : "get",
  node,
  keys,
  loadMs,
})

/** A's requests or replies of one kind take longer for a while. */
export const slow = (at: number, ms: number, leg: Slow["do"], on: Slow["on"], byMs = 200): Step => ({
  at,
  do: leg,
  node: "A",
  on,
  ms,
  byMs,
})

/** The store refuses some of A's calls for a while. */
export const refuse = (at: number, ms: number, aim: { readonly on?: Aim["on"]; readonly key?: string }): Step => ({
  at,
  do: "refuse",
  node: "A",
  ms,
  ...aim,
})

/** Reads on two nodes once the feed's lag has passed, which bring out whatever a race has left in a tier. */
export const sweep = (after: number, keys: ReadonlyArray<string>): Move =>
  ["A", "B"].map((node) => get(after + 2_500, node, keys))

/** `count` gets on one node, evenly spaced. */
export const poll = (from: number, everyMs: number, count: number, node: string, keys: ReadonlyArray<string>): Move =>
  Array.from({ length: count }, (_, index) => get(from + index * everyMs, node, keys))
