/**
 * Runs the engine's Effects as Promises, and owns all that they build.
 *
 * @module
 */
import type { CacheStore } from "@seawall/core"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Latch from "effect/Latch"
import * as Layer from "effect/Layer"
import * as EffectLogger from "effect/Logger"
import * as Metric from "effect/Metric"
import * as References from "effect/References"
import * as Scope from "effect/Scope"
import type { Logger } from "../Seawall.ts"
import { closedError, errorOf, setupErrorOf } from "./errors.ts"
import { loggerOf } from "./logger.ts"

type Task<A> = Effect.Effect<A, unknown>
type Building<A> = Effect.Effect<A, unknown, CacheStore | Scope.Scope>

/** Something that is built once, at its first use, and lasts until `close`. */
export interface Part<T> {
  /** It is there once it has been built. */
  readonly built: T | undefined
  readonly use: <A>(use: (built: T) => Task<A>) => Task<A>
}

export interface Engine {
  readonly context: Context.Context<never>
  /** Waits for the store. */
  readonly store: Task<Context.Context<CacheStore>>
  readonly part: <T>(build: Building<T>) => Part<T>
  /** `within` is the context of a load that it is part of. */
  readonly run: <A>(task: Task<A>, signal?: AbortSignal, within?: Context.Context<never>) => Promise<A>
  /** Runs a task that `close` waits for, since it must reach the store. What `make` throws is a rejection. */
  readonly change: <A>(make: () => Task<A>) => Promise<A>
  /** Ends once `close` has begun to stop things. */
  readonly closing: Effect.Effect<void>
  readonly closed: () => boolean
  readonly close: () => Promise<void>
}

const toPromise = <A>(fiber: Fiber.Fiber<A, unknown>, signal: AbortSignal | undefined): Promise<A> => {
  const early = fiber.pollUnsafe()
  if (early?._tag === "Success") return Promise.resolve(early.value)
  return new Promise((resolve, reject) => {
    fiber.addObserver((exit) => (exit._tag === "Success" ? resolve(exit.value) : reject(errorOf(exit.cause))))
    if (signal === undefined) return
    const abort = () => {
      reject(signal.reason)
      fiber.interruptUnsafe()
    }
    signal.addEventListener("abort", abort)
    fiber.addObserver(() => signal.removeEventListener("abort", abort))
  })
}

export const makeEngine = (layer: Layer.Layer<CacheStore, unknown>, logger: Logger | undefined): Engine => {
  const context = Context.empty().pipe(
    Context.add(EffectLogger.CurrentLoggers, new Set([loggerOf(logger)])),
    Context.add(Metric.MetricRegistry, new Map()),
    Context.add(References.TracerEnabled, false),
  )
  const fork = Effect.runForkWith(context)
  const scope = Scope.makeUnsafe()
  const closing = Latch.makeUnsafe()
  const builders: Array<Fiber.Fiber<unknown, unknown>> = []
  const changes = new Set<Promise<unknown>>()
  let closed = false

  const start = <T>(build: Effect.Effect<T, unknown, Scope.Scope>) => {
    const fiber = fork(Effect.mapError(Scope.provide(build, scope), setupErrorOf))
    builders.push(fiber)
    return Fiber.join(fiber)
  }
  const store = start(Layer.build(layer))

  const run: Engine["run"] = (task, signal, within) => {
    if (closed) return Promise.reject(closedError())
    if (signal?.aborted) return Promise.reject(signal.reason)
    return toPromise(within === undefined ? fork(task) : Effect.runForkWith(within)(task), signal)
  }

  const close = async () => {
    await Promise.allSettled(changes)
    closed = true
    closing.openUnsafe()
    await toPromise(fork(Effect.andThen(Fiber.interruptAll(builders), Scope.close(scope, Exit.void))), undefined)
  }
  let ending: Promise<void> | undefined

  return {
    context,
    store,
    run,
    part: <T>(build: Building<T>) => {
      let building: Task<T> | undefined
      const built = Effect.flatMap(store, (services) => Effect.provideContext(build, services))
      const part = {
        built: undefined as T | undefined,
        use: <A>(use: (built: T) => Task<A>) => {
          if (part.built !== undefined) return use(part.built)
          return Effect.flatMap(
            Effect.suspend(() => (building ??= start(Effect.map(built, (value) => (part.built = value))))),
            use,
          )
        },
      }
      return part
    },
    change: (make) => {
      const change = run(Effect.suspend(make))
      // The caller gets a Promise of its own, so that a failure which it ignores is still reported as unhandled.
      changes.add(change)
      return change.finally(() => changes.delete(change))
    },
    closing: closing.await,
    closed: () => closed,
    close: () => (ending ??= close()),
  }
}
