/**
 * How a change finds the `write` or `CacheWriter.transaction` that it is inside. An ORM's `async` callback starts a new
 * fiber that inherits no service, so a level travels in an `AsyncLocalStorage` too.
 *
 * @module
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import type * as Tracer from "effect/Tracer"
import { makeAsyncStorage } from "../runtime/host.ts"
import type { Transaction } from "./obligations.ts"

/** One `write` or `CacheWriter.transaction`. It is closed once it has ended: a fiber that outlives it is on its own. */
export interface Level {
  readonly transaction: Transaction
  readonly enclosing: Level | undefined
  open: boolean
}

export const CurrentLevel: Context.Reference<Level | undefined> = Context.Reference<Level | undefined>(
  "@seawall/core/CurrentTransaction",
  { defaultValue: () => undefined },
)

const storage = /* @__PURE__ */ makeAsyncStorage<Level>()
let openLevels = 0

/** The open level that a fiber is inside. */
export const levelOf = (fiber: Fiber.Fiber<unknown, unknown>): Level | undefined => {
  const own = fiber.getRef(CurrentLevel)
  if (own !== undefined) return own.open ? own : undefined
  // The step that ends a level may run straight on into the code after it.
  let level = storage?.getStore()
  while (level?.open === false) level = level.enclosing
  return level
}

const carriers = new WeakSet<Tracer.Tracer>()

/** A tracer's `context` is the one place where Effect lets each step of a fiber be wrapped. */
const carryingLevels = (tracer: Tracer.Tracer): Tracer.Tracer => {
  if (storage === undefined || carriers.has(tracer)) return tracer
  const carrier: Tracer.Tracer = {
    span: (options) => tracer.span(options),
    context: (primitive, fiber) => {
      const step = () =>
        tracer.context ? tracer.context(primitive, fiber) : primitive["~effect/Effect/evaluate"](fiber)
      const level = fiber.getRef(CurrentLevel)
      return level?.open ? storage.run(level, step) : step()
    },
  }
  carriers.add(carrier)
  return carrier
}

/** Takes the current level into the `async` callbacks of a user's effect. It slows every promise, so the engine's own steps go without. */
export const carried = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.flatMap(Effect.tracer, (tracer) => Effect.withTracer(effect, carryingLevels(tracer)))

/** Runs an effect as a new level of a transaction. */
export const inLevel = <A, E, R>(
  effect: Effect.Effect<A, E, R>,
  transaction: Transaction,
  enclosing: Level | undefined,
): Effect.Effect<A, E, R> =>
  Effect.suspend(() => {
    const level = { transaction, enclosing, open: true }
    openLevels++
    const close = Effect.sync(() => {
      level.open = false
      // While any storage is on, Node 20 slows every promise in the process.
      if (--openLevels === 0) storage?.disable()
    })
    return Effect.ensuring(Effect.provideService(effect, CurrentLevel, level), close)
  })
