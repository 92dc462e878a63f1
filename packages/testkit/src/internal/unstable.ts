/**
 * All that the testkit takes from Effect which Effect marks as unstable.
 *
 * @module
 */
import * as Context from "effect/Context"
import type * as Fiber from "effect/Fiber"
import * as Supervisor from "effect/Supervisor"

/** Makes every fiber that runs in a context a member of `fibers` for as long as it lives. */
export const trackFibers =
  (fibers: Set<Fiber.Fiber<unknown, unknown>>) =>
  (context: Context.Context<never>): Context.Context<never> =>
    Context.add(context, Supervisor.Supervisor, {
      onStart: (fiber) => fibers.add(fiber),
      onEnd: (fiber) => fibers.delete(fiber),
      onBlock: () => {},
      onUnblock: () => {},
    })
