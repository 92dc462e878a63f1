import * as Exit from "effect/Exit"
import type { Stamps } from "../../store/Slot.ts"
import { currentSince, heardNow } from "./heard.ts"
import type { Decoded } from "../codec/value/value.ts"
import type { Namespaces, StampParts } from "./namespaces.ts"

/** What a copy's `isCurrent` weighs for each key. */
const BYTES_PER_STAMP = 16

/**
 * Asks the store whether an entry's stamps still hold. If so, it gives the mark after which they were seen, and
 * otherwise zero. The entry that it gives can tell a copy when one of them goes.
 */
export type Verify<A> = (entry: Decoded<A>, done: (entry: Decoded<A>, checked: number) => void) => void

const never = () => false

/** The same entry, able to tell whether any of these stamps' keys has been heard to change since a moment. */
export const withIsCurrent = <A>(
  entry: Decoded<A>,
  namespaces: Namespaces,
  stamps: ReadonlyArray<Pick<Stamps, "cache" | "keys">>,
  since: number,
): Decoded<A> => ({
  ...entry,
  size: stamps.reduce((size, { keys }) => size + BYTES_PER_STAMP * (keys?.length ?? 1), entry.size ?? 0),
  isCurrent: entry.from?.basis.apart
    ? never
    : currentSince(
        stamps.map(({ cache, keys }) => [namespaces.find(cache)!.stamps.heard, keys]),
        since,
      ),
})

export const makeVerify = <A>({ runtime, namespaces, retained, mark }: StampParts): Verify<A> => {
  /** A value that was made from another version of an inner cache, or before that had tags, is a miss as that one's entries are. */
  const isOfThisDeploy = ({ cache, editions = [] }: Stamps) => {
    const open = namespaces.find(cache)!.editions
    return open.length === 0 || editions.every((edition) => open.includes(edition))
  }

  const verify: Verify<A> = (entry, done) => {
    const { stamps, unproven } = entry.from!.basis
    if (unproven) return done(entry, 0)
    if (stamps.length === 0) return done(entry, Infinity)
    if (stamps.some(({ cache }) => namespaces.find(cache) === undefined)) {
      return void runtime
        .fork(namespaces.open(stamps.map(({ cache }) => cache)))
        .addObserver((opened) => (Exit.isSuccess(opened) && opened.value ? verify(entry, done) : done(entry, 0)))
    }
    if (!stamps.every(isOfThisDeploy)) return done(entry, 0)
    if (retained) for (const { cache } of stamps) namespaces.find(cache)!.stamps.heard.begin()
    const since = heardNow()
    const asked = mark()
    let left = stamps.length
    let holds = true
    for (const { cache, keys, tokens } of stamps) {
      namespaces.find(cache)!.stamps.read(keys, (found) => {
        holds &&= tokens.every((token, index) => token === found[index])
        if (--left > 0) return
        if (holds) done(retained ? withIsCurrent(entry, namespaces, stamps, since) : entry, asked)
        else done(entry, 0)
      })
    }
  }
  return verify
}
