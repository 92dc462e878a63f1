/**
 * How the simulator learns which tier answered. A `read` or `get` hook would take the engine off its fast paths, which
 * must be simulated too. So it spies on misses, and on the reads that are sent to the store.
 *
 * @module
 */
import { type Store, Strategy } from "@seawall/core"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { Tier } from "../../History.ts"
import type { CacheName } from "../../Scenario.ts"

/** One read, as the fibers that work for it can see it. */
export interface Asker {
  readonly cache: CacheName
  readonly keys: ReadonlyArray<string>
  /** What answered each key that the store had no fresh entry for. */
  readonly tiers: Map<string, Tier>
  readonly hasLeft: () => boolean
}

export const Asker: Context.Reference<Asker | undefined> = Context.Reference<Asker | undefined>(
  "@seawall/testkit/Asker",
  { defaultValue: () => undefined },
)

const PREFIX = "@seawall/testkit/"

export const isSpy = ({ name }: { readonly name: string }): boolean => name.startsWith(PREFIX)

type NameOf = (key: unknown) => string

const note = (name: string, tier: Tier) => Effect.map(Asker, (asker) => asker?.tiers.set(name, tier))

/** Records what answers each miss, and hands out the cache's `idOf`. */
export const missSpy = (nameOf: NameOf, onBuild: (idOf: (key: never) => string) => void): Strategy.Strategy =>
  Strategy.make({
    name: `${PREFIX}misses`,
    order: -Number.MAX_VALUE,
    hooks: ({ absent, idOf }) => {
      onBuild(idOf)
      return Effect.succeed({
        miss: (next) => (key, id, stale) =>
          Effect.tap(next(key, id, stale), (entry) =>
            note(nameOf(key), entry === stale ? "stale" : entry === absent ? "filter" : "load"),
          ),
      })
    },
  })

/** A fallback may answer anything, so only a hook just inside it can tell its answers from the cache's. */
export const fallbackSpy = (nameOf: NameOf): Strategy.Strategy =>
  Strategy.make({
    name: `${PREFIX}fallback`,
    order: Strategy.Order.fallback + 0.5,
    hooks: Effect.succeed({ get: (next) => (key) => Effect.tapError(next(key), () => note(nameOf(key), "fallback")) }),
  })

/** The same store, which tells `onRead` of each key that it is asked for. */
export const reportingReads = (store: Store.Service, onRead: (cache: string, id: string) => void): Store.Service => ({
  open: (cache, onEvent) =>
    Effect.map(store.open(cache, onEvent), (namespace) => ({
      ...namespace,
      read: (ids) => {
        for (const id of ids) onRead(cache, id)
        return namespace.read(ids)
      },
    })),
})
