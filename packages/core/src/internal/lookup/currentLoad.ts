/**
 * How a `get` finds the load that it is part of, also from behind a Promise.
 *
 * @module
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import { CurrentLoad } from "../../Hooks.ts"
import { Ambient } from "../runtime/ambient.ts"
import type { RunningLoad } from "./runningLoad.ts"

const ambient = /* @__PURE__ */ new Ambient(CurrentLoad as Context.Reference<RunningLoad | undefined>)

/** The load that a fiber has among its services, if any. */
export const givenLoadOf = (fiber: Fiber.Fiber<unknown, unknown>): RunningLoad | undefined =>
  ambient.count === 0 ? undefined : (fiber.getRef(CurrentLoad) as RunningLoad | undefined)

/**
 * Gives the load that the running fiber is part of, if any. Where only `AsyncLocalStorage` tells, it counts that as one of
 * the load's `BareUses`, so call it only for a get or a tag.
 */
export const attributeToLoad = (fiber: Fiber.Fiber<unknown, unknown>): RunningLoad | undefined => {
  // Asking a fiber for a service that it lacks is a tenth of a local hit.
  if (ambient.count === 0) return undefined
  const given = givenLoadOf(fiber)
  if (given !== undefined) return given
  const load = ambient.get()
  if (load?.bareUses !== undefined) {
    load.bareUses.count++
    load.ground().bare = true
  }
  return load?.ended ? undefined : load
}

/** The load that the running code is part of, if any, for one who neither gets nor tags. */
export const loadAround = (fiber: Fiber.Fiber<unknown, unknown>): RunningLoad | undefined =>
  ambient.count === 0 ? undefined : (givenLoadOf(fiber) ?? ambient.get())

/** Whether code that has no fiber was started by a load. */
export const mayBeInLoad = (): boolean => ambient.count > 0 && ambient.get() !== undefined

/** Comes before a change, so that the load which makes it, if any, reads it afterwards. */
export const beforeChange = (fiber: Fiber.Fiber<unknown, unknown>): void => loadAround(fiber)?.heedChanges()

/** Starts a load's own fiber at once. */
export const forkLoad = <A, E>(
  effect: Effect.Effect<A, E>,
  load: RunningLoad,
  context: Context.Context<never>,
): Fiber.Fiber<A, E> => {
  ambient.open()
  const fiber = ambient.run(load, () => Effect.runForkWith(Context.add(context, CurrentLoad, load))(effect))
  fiber.addObserver(() => {
    load.ended = true
    ambient.close()
  })
  return fiber
}

/** Runs an effect as a part of another load than its fiber's. */
export const inLoad = <A, E, R>(effect: Effect.Effect<A, E, R>, load: RunningLoad): Effect.Effect<A, E, R> =>
  Effect.ensuring(
    Effect.provideService(ambient.carry(effect), CurrentLoad, load),
    Effect.sync(() => (load.ended = true)),
  )
