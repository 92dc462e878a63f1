/**
 * All that the testkit takes from Effect which Effect marks as unstable.
 *
 * @module
 */
import { Context, type Fiber, Supervisor } from "effect"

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
