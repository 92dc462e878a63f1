/**
 * How a change finds the `write` or `CacheWriter.transaction` that it is inside, also from an ORM's `async` callback.
 *
 * @module
 */
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import { CurrentTransaction } from "../detach.ts"
import { Ambient } from "../runtime/ambient.ts"
import type { Transaction } from "./obligations.ts"

/** One `write` or `CacheWriter.transaction`. It is closed once it has ended: a fiber that outlives it is on its own. */
export interface Level {
  readonly transaction: Transaction
  readonly enclosing: Level | undefined
  open: boolean
}

const CurrentLevel = CurrentTransaction as Context.Reference<Level | undefined>
const ambient = /* @__PURE__ */ new Ambient(CurrentLevel)

/** The open level that a fiber is inside. */
export const levelOf = (fiber: Fiber.Fiber<unknown, unknown>): Level | undefined => {
  const own = fiber.getRef(CurrentLevel)
  if (own !== undefined) return own.open ? own : undefined
  // The step that ends a level may run straight on into the code after it.
  let level = ambient.get()
  while (level?.open === false) level = level.enclosing
  return level
}

/** Takes the current level into the `async` callbacks of a user's effect. It slows every promise, so the engine's own steps go without. */
export const carried = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> => ambient.carry(effect)

/** Runs an effect as a new level of a transaction. */
export const inLevel = <A, E, R>(
  effect: Effect.Effect<A, E, R>,
  transaction: Transaction,
  enclosing: Level | undefined,
): Effect.Effect<A, E, R> =>
  Effect.suspend(() => {
    const level = { transaction, enclosing, open: true }
    ambient.open()
    const close = Effect.sync(() => {
      level.open = false
      ambient.close()
    })
    return Effect.ensuring(Effect.provideService(effect, CurrentLevel, level), close)
  })
