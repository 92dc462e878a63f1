import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { MissCause } from "../../Cache.ts"
import type { Stamps } from "../../store/Slot.ts"
import { isStoreError, makeLane } from "../runtime/batcher.ts"
import { currentSince } from "./heard.ts"
import { type Listing, Look } from "./look.ts"
import type { Decoded } from "../codec/value/value.ts"
import type { Namespaces, StampParts } from "./namespaces.ts"

/** What a copy's `isCurrent` weighs for each key. */
const BYTES_PER_STAMP = 16

/**
 * Asks the store whether an entry's stamps still hold. If so, it gives the mark after which they were seen, and
 * otherwise zero and the cause. The entry that it gives can tell a copy when one of them goes. A `look` that has been answered spares
 * the round trip, if it asked for those stamps.
 */
export type Verify<A> = (
  entry: Decoded<A>,
  done: (entry: Decoded<A>, checked: number, cause?: MissCause) => void,
  look?: Look,
) => void

const never = () => false

/** The same entry, able to tell whether any of these stamps' keys has been heard to change since a moment. */
export const withIsCurrent = <A>(
  entry: Decoded<A>,
  namespaces: Namespaces,
  stamps: Listing,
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

export const makeVerify = <A>(parts: StampParts): Verify<A> => {
  const { runtime, session, namespaces, retained } = parts

  const lookAt = makeLane<Listing, Look>(
    runtime,
    (listings) => {
      const look = new Look(parts)
      for (const listing of listings) look.add(listing)
      return look.beside(Effect.succeed(listings.map(() => look)))
    },
    { immediate: () => session.namespace.immediate === true },
  )

  /** A value that was made from another version of an inner cache, or before that had tags, is a miss as that one's entries are. */
  const isOfThisDeploy = ({ cache, editions = [] }: Stamps) => {
    const open = namespaces.find(cache)!.editions
    return open.length === 0 || editions.every((edition) => open.includes(edition))
  }

  const verify: Verify<A> = (entry, done, look) => {
    const { stamps, unproven } = entry.from!.basis
    if (unproven) return done(entry, 0, "unreadable")
    if (stamps.length === 0) return done(entry, Infinity)
    if (stamps.some(({ cache }) => namespaces.find(cache) === undefined)) {
      return void runtime
        .fork(namespaces.open(stamps.map(({ cache }) => cache)))
        .addObserver((opened) =>
          Exit.isSuccess(opened) && opened.value ? verify(entry, done) : done(entry, 0, "storeDown"),
        )
    }
    if (!stamps.every(isOfThisDeploy)) return done(entry, 0, "otherVersion")
    const holds = look?.confirms(stamps)
    if (holds === undefined) {
      return lookAt(stamps, (look) => (isStoreError(look) ? done(entry, 0, "storeDown") : verify(entry, done, look)))
    }
    if (holds !== true) return done(entry, 0, holds)
    done(retained ? withIsCurrent(entry, namespaces, stamps, look!.since) : entry, look!.asked)
  }
  return verify
}
