/**
 * Whose context a load runs in. A loaded value is shared, so by default it is nobody's. With `requireServicesAt:
 * "lookup"` it is that of one caller of the very key, the load's sponsor.
 *
 * @module
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import { detached } from "../detach.ts"
import { type AsyncScope, captureAsyncScope } from "../runtime/host.ts"

/** All that a lookup can see apart from its key. */
export interface Surroundings {
  readonly context: Context.Context<never>
  readonly scope: AsyncScope
}

/** What a caller lends to a load. It must be taken while that caller runs. */
export const surroundingsOf = (fiber: Fiber.Fiber<unknown, unknown>): Surroundings => ({
  context: detached(fiber.context),
  scope: captureAsyncScope(),
})

/** The key that a fiber was forked for, by the name of its cache and its id. */
const AskedFor = Context.Reference<readonly [cache: string, id: string] | undefined>("@seawall/core/AskedFor", {
  defaultValue: () => undefined,
})

/** Makes an effect, and all that it forks, a caller of this key. */
export const asCallerOf = <A, E>(effect: Effect.Effect<A, E>, cache: string, id: string): Effect.Effect<A, E> =>
  Effect.provideService(effect, AskedFor, [cache, id])

export const isCallerOf = (fiber: Fiber.Fiber<unknown, unknown>, cache: string, id: string): boolean => {
  const asked = fiber.getRef(AskedFor)
  return asked?.[0] === cache && asked[1] === id
}
