import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Scheduler from "effect/Scheduler"
import type * as Scope from "effect/Scope"
import { blankScope } from "./host.ts"
import { Roll } from "./roll.ts"

/** Runs background work from plain callbacks, with the services of the place where it was made. */
export interface Runtime {
  readonly context: Context.Context<never>
  /** Epoch milliseconds. */
  readonly now: () => number
  /** Milliseconds on a clock that never jumps. */
  readonly elapsed: () => number
  /** Runs a task once the work of the current tick is done. */
  readonly defer: (task: () => void) => void
  /**
   * Runs someone else's code. Resuming a fiber runs whatever observes its end, and if that throws it must not keep
   * the others from being resumed. So the throw is logged.
   */
  readonly contain: <A>(code: (input: A) => unknown, input: A) => void
  /** Starts a fiber at once, with no caller's `AsyncLocalStorage`. The scope's end interrupts it. */
  readonly fork: <A, E>(effect: Effect.Effect<A, E>) => Fiber.Fiber<A, E>
}

export const makeRuntime: Effect.Effect<Runtime, never, Scope.Scope> = Effect.gen(function* () {
  const context = yield* Effect.context<never>()
  const clock = Context.get(context, Clock.Clock)
  const dispatcher = Context.get(context, Scheduler.Scheduler).makeDispatcher()
  const run = Effect.runForkWith(context)
  const fibers = new Roll<Fiber.Fiber<unknown, unknown>>()
  let closed = false
  yield* Effect.addFinalizer(() => {
    closed = true
    return Fiber.interruptAll(fibers.oldestWhile(() => true))
  })
  return {
    context,
    now: () => clock.currentTimeMillisUnsafe(),
    elapsed: () => Number(clock.monotonicTimeNanosUnsafe()) / 1e6,
    defer: (task) => dispatcher.scheduleTask(task, 0),
    contain: (code, input) => {
      try {
        code(input)
      } catch (error) {
        run(Effect.logError("A callback threw while a cache was answering its callers.", Cause.die(error)))
      }
    },
    fork: (effect) => {
      const fiber = blankScope.runInAsyncScope(() => run(closed ? Effect.interrupt : effect))
      if (fiber.pollUnsafe() === undefined) fiber.addObserver(fibers.add(fiber))
      return fiber
    },
  }
})
