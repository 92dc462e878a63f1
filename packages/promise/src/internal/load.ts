/**
 * A user's `load` as a lookup.
 *
 * @module
 */
import { Strategy, Tags, Time } from "@seawall/core"
import * as Clock from "effect/Clock"
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { LoadContext } from "../CacheOptions.ts"
import type { Engine } from "./engine.ts"
import { awaiting, errorOf, inward, promiseOf } from "./errors.ts"

/** A load that ignores its signal keeps its key for this many `loadTimeout`s. */
const MOST_TIMEOUTS = 10

/** The load that each signal belongs to, while it runs and has no `untracked` part under way. */
const owners = new WeakMap<AbortSignal, () => Context.Context<never> | undefined>()

/** A signal tells for certain which load a get is part of, where the async context may be another's, as behind a queue. */
export const loadOf = (signal: AbortSignal | undefined): Context.Context<never> | undefined =>
  signal === undefined ? undefined : owners.get(signal)?.()

const begin = (engine: Engine, services: Context.Context<never>) => {
  const controller = new AbortController()
  const state = { running: true, untracked: 0 }
  const runSync = (effect: Effect.Effect<void>) => {
    const exit = Effect.runSyncExitWith(services)(effect)
    if (Exit.isFailure(exit)) throw errorOf(exit.cause)
  }
  const context: LoadContext = {
    // Making a signal takes several microseconds.
    get signal() {
      owners.set(controller.signal, () => (state.running && state.untracked === 0 ? services : undefined))
      return controller.signal
    },
    tag: (...tags) => runSync(Tags.add(...tags)),
    keepOutOfStore: () => runSync(Strategy.keepOutOfStore),
    untracked: (part) => {
      state.untracked++
      return engine.run(Tags.untracked(awaiting(part)), undefined, services).finally(() => state.untracked--)
    },
  }
  return { context, controller, state }
}

/** Interrupting it aborts the load's signal, and waits for the load to settle, so that no second one starts beside it. */
export const lookupOf =
  <Input>(engine: Engine, load: (input: Input, context: LoadContext) => unknown, timeoutMs: number) =>
  (input: Input): Effect.Effect<unknown, unknown> =>
    Effect.withFiber((fiber) =>
      Effect.callback((resume) => {
        const now = () => Number(fiber.getRef(Clock.Clock).monotonicTimeNanosUnsafe()) / 1e6
        const givenUpAt = now() + MOST_TIMEOUTS * timeoutMs
        const { context, controller, state } = begin(engine, fiber.context)
        const end = (outcome: Effect.Effect<unknown, unknown>) => {
          state.running = false
          resume(outcome)
        }
        const settled = promiseOf(() => load(input, context)).then(
          (value) => end(Effect.succeed(value)),
          (thrown) => end(inward(thrown)),
        )
        return Effect.suspend(() => {
          controller.abort()
          return Effect.raceAll([Effect.promise(() => settled), Time.idle(givenUpAt - now()), engine.closing])
        })
      }),
    )
