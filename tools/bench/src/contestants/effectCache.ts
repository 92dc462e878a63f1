import { Cache, Effect } from "effect"
import { type StructKey, structKey } from "../product.ts"
import { type Open, TTL_MS } from "./contestant.ts"
import { fromGet, keepOpen } from "./effectStyle.ts"

/** Effect's `Cache`. It has no tags, and runs without them where Seawall has some. */
export const open: Open = ({ capacity, variant }, query) => {
  const make = <K>(idOf: (key: K) => number) =>
    Cache.make({ capacity, timeToLive: TTL_MS, lookup: (key: K) => Effect.promise(() => query(idOf(key))) })
  return keepOpen(
    variant === "struct"
      ? Effect.map(
          make<StructKey>(({ id }) => id),
          (cache) => fromGet((id) => Cache.get(cache, structKey(id))),
        )
      : Effect.map(
          make<number>((id) => id),
          (cache) => fromGet((id) => Cache.get(cache, id)),
        ),
  )
}
