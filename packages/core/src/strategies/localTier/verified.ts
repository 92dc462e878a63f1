import * as Effect from "effect/Effect"
import * as BoundedMap from "../../BoundedMap.ts"
import type * as Strategy from "../../Strategy.ts"
import * as Time from "../../Time.ts"
import type { MakeTier } from "./tier.ts"

interface Item extends BoundedMap.Item, Strategy.Copy<Strategy.AnyValue> {}

/** A tier that only keeps copies. The engine asks the store about one each time before it serves it. */
export const verified: MakeTier = Effect.fnUntraced(function* ({ capacity, maxBytes, ttl }) {
  const clock = yield* Time.steady
  const items = yield* Time.withSteady(BoundedMap.make<Item>(capacity, maxBytes))
  return {
    copies: {
      find: (id) => items.get(id, clock.currentTimeMillisUnsafe()),
      keep: (id, { entry, stamp }) => {
        const until = Math.min(entry.freshUntil + clock.aheadMs(), Math.floor(clock.currentTimeMillisUnsafe() + ttl))
        items.set(id, { entry, stamp, until, size: (entry.size ?? 0) + BoundedMap.bytesOf(id), visited: false })
      },
      drop: items.delete,
    },
    // Where there is a feed, it saves the check that would fail, and brings a reload's value sooner.
    changed: (event) => {
      if (event._tag === "Changed") items.delete(event.key)
    },
  }
})
