import { Cache, Effect } from "effect"
import { type Open, TTL_MS } from "./contestant.ts"
import { fromGet, keepOpen } from "./effectStyle.ts"

/** Effect's `Cache`. */
export const open: Open = ({ capacity }, query) =>
  keepOpen(
    Effect.map(
      Cache.make({ capacity, timeToLive: TTL_MS, lookup: (id: number) => Effect.promise(() => query(id)) }),
      (cache) => fromGet((id) => Cache.get(cache, id)),
    ),
  )
