import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { EVERY_KEY, type FeedEvent } from "../../store/CacheStore.ts"
import type { Backlog } from "./backlog.ts"

/** The keys on whose stamps, and on whose absence from the filter, this process does not take the store's word. */
export interface Distrusted extends Pick<Backlog, "owes" | "isEmpty"> {
  /** Adds keys, or `EVERY_KEY`, until the scope closes. Copies of them are dropped, and none can be made meanwhile. */
  readonly add: (ids: ReadonlyArray<string>) => Effect.Effect<void, never, Scope.Scope>
}

/** The keys of the backlog are always among them. */
export const makeDistrusted = (backlog: Backlog, emit: (event: FeedEvent) => void): Distrusted => {
  const counts = new Map<string, number>()
  const count = (ids: ReadonlyArray<string>, by: number) => {
    for (const id of ids) {
      const sum = (counts.get(id) ?? 0) + by
      if (sum > 0) counts.set(id, sum)
      else counts.delete(id)
    }
  }
  return {
    owes: (id) => backlog.owes(id) || (counts.size > 0 && (counts.has(id) || counts.has(EVERY_KEY))),
    isEmpty: () => backlog.isEmpty() && counts.size === 0,
    add: (ids) =>
      Effect.acquireRelease(
        Effect.sync(() => {
          count(ids, 1)
          for (const key of ids) emit(key === EVERY_KEY ? { _tag: "Cleared" } : { _tag: "Changed", key })
        }),
        () => Effect.sync(() => count(ids, -1)),
      ),
  }
}
