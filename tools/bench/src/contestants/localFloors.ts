/**
 * The least that a hit in the process can cost in Effect. Nothing is bounded, shared or invalidated.
 *
 * @module
 */
import { Clock, Effect, Exit } from "effect"
import type { Product } from "../product.ts"
import { type Open, type Query, TTL_MS } from "./contestant.ts"
import { fromGet, keepOpen } from "./effectStyle.ts"

const makeTable = (query: Query) => {
  const table = new Map<number, { readonly exit: Exit.Exit<Product>; readonly until: number }>()
  const load = (id: number) =>
    Effect.promise(async () => {
      const value = await query(id)
      table.set(id, { exit: Exit.succeed(value), until: Date.now() + TTL_MS })
      return value
    })
  return { table, load }
}

/** An Effect that only reads a `Map`. */
export const openMap: Open = (_setup, query) => {
  const { table, load } = makeTable(query)
  return keepOpen(Effect.succeed(fromGet((id) => Effect.suspend(() => table.get(id)?.exit ?? load(id)))))
}

/** An Effect that reads a `Map`, and the clock to see that the value has not expired. */
export const openMapAndClock: Open = (_setup, query) => {
  const { table, load } = makeTable(query)
  return keepOpen(
    Effect.map(Clock.Clock, (clock) =>
      fromGet((id) =>
        Effect.suspend(() => {
          const item = table.get(id)
          return item !== undefined && clock.currentTimeMillisUnsafe() < item.until ? item.exit : load(id)
        }),
      ),
    ),
  )
}
