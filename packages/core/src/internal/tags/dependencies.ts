/**
 * How a `get` inside a lookup becomes a dependency of the value that is being loaded.
 *
 * @module
 */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Bound } from "../../store/Slot.ts"
import type { Decoded } from "../codec/value/value.ts"
import type { Grounds } from "./grounds.ts"
import type { StampParts } from "./namespaces.ts"

/** A load that reads a cache. */
interface Dependent {
  readonly ground: () => Grounds
  /** False where its gets do not count, as in a fiber that has outlived it. */
  readonly tracks: boolean
  /** How long the stamps that it takes must last. */
  readonly stampMs: number
  /** What this process had heard when it began. */
  readonly heardAt: number
}

/** One cache's part in the loads that read it. */
export interface Dependencies<A> {
  /**
   * Stamps some keys for a load, and then lets it read them. A change that the read misses deletes the stamp. It gives
   * what to do if the load stops waiting, and so never learns what those keys' values rest on.
   */
  readonly before: (within: Dependent, ids: ReadonlyArray<string>, read: () => void) => Effect.Effect<void> | void
  /** Makes a load rest on all that an entry does. */
  readonly inherit: (within: Dependent, entry: Decoded<A>) => void
  /** Withdraws a load's stamp of a key, since the value that it is given is older than that. */
  readonly unstamp: (within: Dependent, id: string) => void
}

const ignore = () => {}

/** `boundOf` tells how long a value may last that was made from an entry, and `fixed` one made from any answer. */
export const makeDependencies = <A>(
  { name, runtime, session, namespaces }: StampParts,
  edition: string,
  { boundOf, fixed }: { readonly boundOf: (entry: Decoded<A>) => Bound; readonly fixed: Bound },
): Effect.Effect<Dependencies<A>, never, Scope.Scope> => {
  const { editions } = session
  const enrolled = Effect.acquireRelease(
    Effect.sync(() => editions.push(edition)),
    () => Effect.sync(() => editions.splice(editions.indexOf(edition), 1)),
  )
  return Effect.as(enrolled, {
    before: (within, ids, read) => {
      if (!within.tracks) return read()
      within.ground().bound(fixed)
      within.ground().follow(session.stamps.heard, ids)
      session.stamps.take(ids, within.stampMs, (tokens) => {
        within.ground().rely(namespaces.tags, { cache: name, keys: ids, tokens, editions: [edition] })
        read()
      })
      return Effect.sync(() => void (within.ground().proven = false))
    },

    unstamp: (within, id) => within.ground().rely(namespaces.tags, { cache: name, keys: [id], tokens: [undefined] }),

    inherit: (within, entry) => {
      if (!within.tracks) return
      const grounds = within.ground()
      grounds.bound(boundOf(entry))
      if (entry.from === undefined) return
      const { basis } = entry.from
      grounds.bound(basis)
      grounds.apart ||= basis.apart === true
      grounds.proven &&= basis.unproven !== true
      if (basis.stamps.some(({ cache }) => cache === name))
        grounds.inherited(
          name,
          basis.stamps.reduce((count, { tokens }) => count + tokens.length, 0),
        )
      for (const stamps of basis.stamps) {
        grounds.rely(namespaces.tags, stamps)
        const lanes = namespaces.find(stamps.cache)?.stamps
        if (lanes === undefined) grounds.followAll()
        else grounds.follow(lanes.heard, stamps.keys, within.heardAt)
        // They are kept only for as long as the entry, which the load may outlast.
        if (entry.expiresAt - runtime.now() < within.stampMs) lanes?.take(stamps.keys, within.stampMs, ignore)
      }
    },
  })
}
