import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as BoundedMap from "../../BoundedMap.ts"
import type { Runtime } from "../runtime/runtime.ts"
import { ALL, type Backlog, MAX_KEYS } from "./backlog.ts"

/** How far back a lost connection may have undone what the store acknowledged. */
const RECENT_MS = 30_000

/** The changes that this process made lately, kept for a store that cannot tell whether it has lost them. */
export interface Recent {
  readonly acknowledged: (id: string | typeof ALL) => void
  /** Owes them all again. */
  readonly doubt: () => void
}

export const makeRecent = (runtime: Runtime, backlog: Backlog): Effect.Effect<Recent, never, Scope.Scope> =>
  Effect.map(BoundedMap.make(Infinity), (keys) => {
    let allUntil = -Infinity
    return {
      acknowledged: (id) => {
        const until = runtime.now() + RECENT_MS
        if (id !== ALL && keys.items.size < MAX_KEYS) return keys.set(id, { until, visited: false })
        allUntil = until
        keys.clear()
      },
      doubt: () => {
        const now = runtime.now()
        if (allUntil > now)
          backlog.clearUnasked("its store may have lost a clearing, or more changes than are remembered")
        else for (const [id, { until }] of keys.items) if (until > now) backlog.owe(id)
      },
    }
  })
