/**
 * How a `get` finds the load that it is part of. Behind a Promise, `Effect.runPromise` starts a fiber that inherits no
 * service, so the load travels in an `AsyncLocalStorage` too.
 *
 * @module
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import { CurrentLoad } from "../../Hooks.ts"
import { makeAsyncStorage } from "../runtime/host.ts"
import type { RunningLoad } from "./runningLoad.ts"

/** A socket that a lookup opened keeps its store for good, so that is emptied when the load ends. */
const storage = /* @__PURE__ */ makeAsyncStorage<{ load: RunningLoad | undefined }>()

/** How many loads run in this process. Asking a fiber for a service that it lacks is a tenth of a local hit. */
let running = 0

/** The load that a fiber has among its services, if any. */
export const givenLoadOf = (fiber: Fiber.Fiber<unknown, unknown>): RunningLoad | undefined =>
  running === 0 ? undefined : (fiber.getRef(CurrentLoad) as RunningLoad | undefined)

/** The load that the running fiber is part of, if any. */
export const loadOf = (fiber: Fiber.Fiber<unknown, unknown>): RunningLoad | undefined =>
  running === 0 ? undefined : (givenLoadOf(fiber) ?? storage?.getStore()?.load)

/** Starts a fiber at once, as a part of a load. */
export const forkLoad = <A, E, R>(
  effect: Effect.Effect<A, E, R>,
  load: RunningLoad,
  context: Context.Context<R>,
): Fiber.Fiber<A, E> => {
  const store: { load: RunningLoad | undefined } = { load }
  const run = () => Effect.runForkWith(Context.add(context, CurrentLoad, load))(effect)
  running++
  const fiber = storage === undefined ? run() : storage.run(store, run)
  fiber.addObserver(() => {
    store.load = undefined
    // While any storage is on, Node 20 slows every promise in the process.
    if (--running === 0) storage?.disable()
  })
  return fiber
}

/** Runs an effect as a part of another load than its fiber's. */
export const inLoad = <A, E, R>(effect: Effect.Effect<A, E, R>, load: RunningLoad): Effect.Effect<A, E, R> =>
  Effect.acquireUseRelease(
    Effect.map(Effect.context<R>(), (context) => forkLoad(effect, load, context)),
    Fiber.join,
    Fiber.interrupt,
  )
