import { Clock, Effect, Exit } from "effect"
import type { Product } from "../product.ts"
import { type Open, TTL_MS } from "./contestant.ts"
import { fromGet, keepOpen } from "./effectStyle.ts"

/** The least that a hit in the process can cost in Effect: a `Map`, and the clock. Nothing is bounded, shared or invalidated. */
export const open: Open = (_setup, query) => {
  const table = new Map<number, { readonly exit: Exit.Exit<Product>; readonly until: number }>()
  const load = (id: number) =>
    Effect.promise(async () => {
      const value = await query(id)
      table.set(id, { exit: Exit.succeed(value), until: Date.now() + TTL_MS })
      return value
    })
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
