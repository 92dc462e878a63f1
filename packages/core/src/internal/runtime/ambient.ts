import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Tracer from "effect/Tracer"
import { makeAsyncStorage } from "./host.ts"

/**
 * Takes a service into `async` callbacks, where `Effect.runPromise` starts a fiber that inherits none. While any
 * `AsyncLocalStorage` is on, Node 20 slows every promise in the process, so this one is on only between `open` and `close`.
 */
export class Ambient<T> {
  /** How many are open. */
  count = 0
  private readonly storage = makeAsyncStorage<T>()
  private readonly reference: Context.Reference<T | undefined>
  private readonly carriers = new WeakSet<Tracer.Tracer>()

  constructor(reference: Context.Reference<T | undefined>) {
    this.reference = reference
  }

  open(): void {
    this.count++
  }

  close(): void {
    if (--this.count === 0) this.storage?.disable()
  }

  /** The value that the running code was started with. */
  get(): T | undefined {
    return this.storage?.getStore()
  }

  run<A>(value: T | undefined, code: () => A): A {
    return value !== undefined && this.count > 0 && this.storage ? this.storage.run(value, code) : code()
  }

  /** Runs each step of an effect with its fiber's service. A tracer's `context` is the one place where Effect allows that. */
  carry<A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> {
    return Effect.flatMap(Effect.tracer, (tracer) => {
      if (this.carriers.has(tracer)) return effect
      const carrier: Tracer.Tracer = {
        span: (options) => tracer.span(options),
        context: (primitive, fiber) =>
          this.run(fiber.getRef(this.reference), () =>
            tracer.context ? tracer.context(primitive, fiber) : primitive["~effect/Effect/evaluate"](fiber),
          ),
      }
      this.carriers.add(carrier)
      return Effect.withTracer(effect, carrier)
    })
  }
}
