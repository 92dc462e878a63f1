/**
 * How many keys a call of `lookupMany` may have. Each value is stored with the stamps of all that its call rested on, so
 * where every key brings dependencies or tags, a call costs the square of its size.
 *
 * @module
 */
import { limits } from "../../limits.ts"
import type { Grounds } from "../tags/grounds.ts"

/** Half of the tags that a value may have. */
const TAGS_AIM = 500
/** How far a call may be over the limit and still be used. */
const SLACK = 1.5
/**
 * Where rows get rows of their own cache through several levels, each level multiplies the list by the size of its calls.
 * So such a call should rest on this many, or on a few more than the longest list that it inherits.
 */
const TREE_AIM = 20
const TREE_STEP = 3

export const CUT =
  "a call of lookupMany got so many keys or added so many tags that it is made again in smaller calls, since each value is stored with its call's whole list. Lower maxBatch, use the tags option, or let the query fetch those rows itself."

export interface CallSize {
  readonly limit: () => number
  /** Learns from a call that has ended, and tells whether that one had far too many keys. */
  readonly learn: (keys: number, grounds: Grounds) => boolean
}

export const makeCallSize = (name: string, maxBatch: number): CallSize => {
  let limit = maxBatch
  return {
    limit: () => limit,
    learn: (keys, grounds) => {
      const { tags, stamps, longest } = grounds.gather()
      let size = tags.size
      for (const caches of stamps.values()) for (const { tokens } of caches.values()) size += tokens.size
      const least = Math.min(limits.smallCall, (keys * TAGS_AIM) / tags.size)
      const inherited = longest?.get(name) ?? 0
      const inTree =
        inherited > 0 ? (keys * Math.max(TREE_AIM - inherited, TREE_STEP)) / Math.max(1, size - inherited) : Infinity
      const fitting = Math.max(
        1,
        Math.floor(Math.min(maxBatch, inTree, Math.max(least, (keys * limits.callGrounds) / size))),
      )
      // What a few keys rest on may be the same for any number, so a light call can only raise the limit, and only if half full.
      if (size > limits.callGrounds * SLACK || keys > inTree) limit = fitting
      else if (keys * 2 >= limit) limit = Math.max(limit, fitting)
      return keys > fitting * SLACK
    },
  }
}
