import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as BoundedMap from "../../BoundedMap.ts"
import * as Slot from "../../store/Slot.ts"
import type { Decoded } from "../codec/value/value.ts"
import type { Parts } from "../parts.ts"
import { Look } from "../tags/look.ts"

/** For one cache. That is about 20,000 keys with three short tags each. */
const MAX_BYTES = 16 * 1024 * 1024
/** An item weighs this much beside its key and its basis, which it holds as text and as objects. */
const BYTES_PER_ITEM = 360
const BYTES_PER_CHARACTER = 3

/** A key's basis, as its entry last had it. */
export interface Listed extends Slot.KnownBasis, BoundedMap.Item {}

/**
 * Remembers which stamps each key's entry listed, so that the next read can ask for them beside it. This is only a guess
 * at what to ask for: the entry that comes says which stamps must hold.
 */
export interface Listings {
  /** `listed` is what was remembered when the entry was asked for. */
  readonly note: (id: string, entry: Decoded<unknown>, listed?: Listed) => void
  /** Tells each read what its key listed, and gives a look at all those stamps if there are any. */
  readonly lookFor: (
    reads: ReadonlyArray<{ readonly id: string; listed: Listed | undefined; look: Look | undefined }>,
  ) => Look | undefined
}

export const makeListings = (parts: Parts<unknown>): Effect.Effect<Listings, never, Scope.Scope> =>
  Effect.map(BoundedMap.make<Listed>(Infinity, MAX_BYTES), (map) => ({
    note: (id, { from, expiresAt: until }, listed) => {
      if (from?.basis === listed?.basis && (listed === undefined || until === listed.until)) return
      // A store that answers at once has no round trip to save.
      if (from === undefined || from.basis.unproven || parts.session.namespace.immediate) return map.delete(id)
      const { text, basis } = Slot.know(from.basis)
      const size = BYTES_PER_ITEM + id.length + BYTES_PER_CHARACTER * text.length
      map.set(id, { text, basis, size, until, visited: false })
    },
    lookFor: (reads) => {
      if (map.items.size === 0) return undefined
      let look: Look | undefined
      for (const read of reads) {
        // One that has expired is as good a guess as any, so no clock is read.
        read.listed = map.get(read.id, 0)
        if (read.listed !== undefined) (read.look = look ??= new Look(parts)).add(read.listed.basis.stamps)
      }
      return look
    },
  }))
