/**
 * How a `get` inside a lookup becomes a dependency of the value that is being loaded.
 *
 * @module
 */
import { Effect } from "effect"
import type { Decoded } from "../codec/value.ts"
import type { Grounds } from "./grounds.ts"
import type { StampParts } from "./namespaces.ts"

/** A load that reads a cache. */
interface Dependent {
  readonly ground: () => Grounds
  /** How long the stamps that it takes must last. */
  readonly stampMs: number
}

/** One cache's part in the loads that read it. */
export interface Dependencies<A> {
  /** Stamps some keys for a load, and then lets it read them. A change that the read misses deletes the stamp. */
  readonly before: (within: Dependent, ids: ReadonlyArray<string>, read: () => void) => void
  /** Makes a load rest on all that an entry does. */
  readonly inherit: (within: Dependent, entry: Decoded<A>) => void
}

const ignore = () => {}

export const makeDependencies = <A>({ name, runtime, session, namespaces }: StampParts): Dependencies<A> => {
  let warned = false

  return {
    before: (within, ids, read) => {
      const grounds = within.ground()
      if (!grounds.tracks) return read()
      if (!namespaces.tags.logs!.areKept()) {
        const message = `Cache "${name}": its store keeps no stamps, so its changes will not reach the caches whose lookups read it.`
        if (!warned) runtime.fork(Effect.logWarning(message))
        warned = true
        return read()
      }
      session.stamps.take(ids, within.stampMs, (tokens) => {
        grounds.rely(session.store, { cache: name, keys: ids, tokens })
        read()
      })
    },

    inherit: (within, { from, expiresAt }) => {
      const grounds = within.ground()
      if (from === undefined || !grounds.tracks) return
      grounds.proven &&= from.basis.unproven !== true
      for (const stamps of from.basis.stamps) {
        grounds.rely(session.store, stamps)
        // They are kept only for as long as the entry, which the load may outlast.
        if (expiresAt - runtime.now() < within.stampMs) {
          namespaces.find(stamps.cache)?.stamps.take(stamps.keys, within.stampMs, ignore)
        }
      }
    },
  }
}
