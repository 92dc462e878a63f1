/**
 * Which consumer a watcher belongs to. Two watchers that are wrongly told apart do a change twice, and two that are
 * wrongly taken for one lose it. So every doubt parts them.
 *
 * @module
 */
import { OpenStores, Store } from "@seawall/core"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { hashOf } from "../sql/tables.ts"

/** Stands for a store that is known to this process alone. */
let processToken: string | undefined

interface Seat {
  readonly signature: string
  table?: string
  consumer?: string
  /** Set once it has had a twin. */
  own?: string
}

/** The watchers that run in this process. */
const seats = new Set<Seat>()

export interface Identity {
  /** Asks each store for its token. One that is down keeps its last. */
  readonly refresh: Effect.Effect<void>
  /** Its consumer for a table of one feed. There is none until a store has answered. */
  readonly consumerOf: (
    source: string,
    lineage: string,
  ) => { readonly id: string; readonly uses: ReadonlyArray<string> } | undefined
  /** The consumers of this process's other watchers of the table. They have the same caches open, and other handlers. */
  readonly siblings: () => ReadonlyArray<string>
}

/** `signature` is all that is known of the handlers. Which caches they use is not, so every open one counts. */
export const makeIdentity: (signature: string) => Effect.Effect<Identity, never, Scope.Scope> = Effect.fnUntraced(
  function* (signature: string) {
    const local = (processToken ??= crypto.randomUUID())
    const stores = yield* OpenStores.list
    const tokens = new Map<OpenStores.OpenStore, string>()
    const seat: Seat = { signature }
    seats.add(seat)
    yield* Effect.addFinalizer(() => Effect.sync(() => seats.delete(seat)))
    const siblings = () => [...seats].filter((other) => other !== seat && other.table === seat.table)

    const usesOf = (store: OpenStores.OpenStore) => {
      // Every cache opens the tags, so they make no kin of two services that only have a store in common.
      const caches = store.names.filter((name) => name !== Store.TAGS)
      return (caches.length > 0 ? caches : [Store.TAGS]).map((name) =>
        JSON.stringify([tokens.get(store) ?? local, name]),
      )
    }

    return {
      refresh: Effect.forEach(
        stores,
        (store) => Effect.ignoreCause(Effect.map(store.token, (token) => tokens.set(store, token ?? local))),
        { concurrency: "unbounded", discard: true },
      ),
      consumerOf: (source, lineage) => {
        seat.table = `${source} ${lineage}`
        // Twins may start in another order in another process, so their places here say nothing of their handlers.
        for (const twin of siblings().filter((other) => other.signature === signature)) {
          twin.own ??= crypto.randomUUID()
          seat.own ??= crypto.randomUUID()
        }
        if (stores.length > 0 && tokens.size === 0) return undefined
        const uses = [...new Set(stores.length === 0 ? [local] : stores.flatMap(usesOf))]
          .map((use) => hashOf(use).slice(0, 16))
          .sort()
        seat.consumer = hashOf(JSON.stringify([source, signature, uses, seat.own])).slice(0, 32)
        return { id: seat.consumer, uses }
      },
      siblings: () => siblings().flatMap(({ consumer }) => consumer ?? []),
    } satisfies Identity
  },
)
