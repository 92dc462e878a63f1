import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Metric from "effect/Metric"
import * as Result from "effect/Result"
import * as Stream from "effect/Stream"
import { CacheError } from "../CacheError.ts"
import * as Options from "../Options.ts"
import type { Pipeline } from "../Pipeline.ts"
import * as Series from "../Series.ts"
import * as Strategy from "../Strategy.ts"
import * as Time from "../Time.ts"
import { CircuitBreaker } from "../unstable.ts"

/** Options of `withCircuitBreaker`. */
export interface CircuitBreakerOptions<E = never> {
  /** The share of failed lookups in the window at which the breaker opens. 0.5 by default. */
  readonly failureRate?: number | undefined
  /** The fewest lookups on which to judge. 10 by default, or `window` if that is less. */
  readonly minimumCalls?: number | undefined
  /** How many of the latest lookups count. 50 by default, or `minimumCalls` if that is more. */
  readonly window?: number | undefined
  /** How long it stays open before one lookup is tried. 10 seconds by default. */
  readonly openFor?: Options.DurationInput | undefined
  /** Which of the lookup's errors count. The others count neither way. A timeout and a defect always do. */
  readonly isFailure?: ((error: E) => boolean) | undefined
}

const gaugeOf = { Closed: 0, HalfOpen: 1, Open: 2 }

/** The breaker as a combinator for one type of pipeline. */
type Combinator<K, A, E, R, RGet> = (self: Pipeline<K, A, E, R, RGet>) => Pipeline<K, A, E, R, RGet>

type ForLayer = Pick<Strategy.Strategy, "~definition">

const make = (options?: CircuitBreakerOptions<unknown>): Strategy.Strategy => {
  const isFailure = Options.callback("withCircuitBreaker: isFailure", options?.isFailure ?? (() => true))
  const failureRate = Options.fraction("withCircuitBreaker: failureRate", options?.failureRate ?? 0.5)
  const given = Options.integer("withCircuitBreaker: window, a count of lookups,", options?.window ?? 50, 1)
  const minimumCalls = Options.integer(
    "withCircuitBreaker: minimumCalls",
    options?.minimumCalls ?? Math.min(10, given),
    1,
  )
  const window = options?.window ?? Math.max(given, minimumCalls)
  if (minimumCalls > window)
    Options.refuse("withCircuitBreaker: minimumCalls", `at most window (${window})`, minimumCalls)
  const openFor = Options.positiveDuration("withCircuitBreaker: openFor", options?.openFor ?? "10 seconds")

  return Strategy.make({
    name: "circuitBreaker",
    order: Strategy.Order.circuitBreaker,
    options: { failureRate, minimumCalls, window, openFor },
    hooks: ({ name }) =>
      Effect.gen(function* () {
        // A wall clock that is set back must not keep the circuit open. The lookup keeps its own clock.
        const steady = yield* Time.steady
        const tripPolicy = CircuitBreaker.rate({ threshold: failureRate, minimumCalls, size: window })
        const breaker = yield* Effect.provideContext(
          CircuitBreaker.make({ tripPolicy, openDuration: openFor }),
          yield* Layer.build(CircuitBreaker.layerStoreMemory()),
        )

        const state = Metric.gauge("seawall_breaker_state", {
          description: "The lookup's circuit breaker: 0 closed, 1 probing, 2 open",
          attributes: { cache: name },
        })
        yield* Series.keep(state)
        yield* Metric.update(state, gaugeOf.Closed)
        const report = Effect.fnUntraced(function* ({ from, to }: CircuitBreaker.Transition) {
          yield* Metric.update(state, gaugeOf[to])
          if (from === "Closed")
            yield* Effect.logWarning(`Cache "${name}": the lookup keeps failing, so its circuit is open.`)
          if (to === "Closed")
            yield* Effect.logInfo(`Cache "${name}": the lookup has recovered, so its circuit is closed.`)
        })
        yield* Effect.forkScoped(Stream.runForEach(breaker.transitions, report), { startImmediately: true })

        const detail = "the lookup has been failing, so its circuit is open and it was not called. Try again later."
        const refusal = () => new CacheError({ cache: name, reason: { _tag: "CircuitOpen", detail } })

        // A function that throws has not excused the error.
        const isExcused = ({ reasons }: Cause.Cause<unknown>) =>
          reasons.every(
            (reason) =>
              Cause.isFailReason(reason) &&
              Result.getOrElse(
                Result.try(() => !isFailure(reason.error)),
                () => false,
              ),
          )

        // The breaker ignores every interruption, so it is shown the lookup's Exit: a timeout must count as a failure.
        const judge = (load: Strategy.Load) => (outer: Exit.Exit<Exit.Exit<unknown, unknown>>) => {
          const exit = Exit.isSuccess(outer) ? outer.value : outer
          if (Exit.isSuccess(exit)) return CircuitBreaker.success
          return !load.timedOut && (Exit.hasInterrupts(exit) || load.orphaned || isExcused(exit.cause))
            ? CircuitBreaker.ignored
            : CircuitBreaker.failure()
        }

        // The trial may need other keys of this cache. If their loads were refused, it could never close the circuit.
        const admitted = new WeakSet<Strategy.Load>()
        const servesAdmitted = (load: Strategy.Load) =>
          [...load.dependents()].some((one) => one !== load && admitted.has(one))

        return {
          call: (call) =>
            Effect.uninterruptibleMask((restore) =>
              Effect.withFiber((fiber) => {
                const load = fiber.getRef(Strategy.CurrentLoad)!
                const clock = fiber.getRef(Clock.Clock)
                // It stands in for a load that the breaker has let through, and its transaction may be what fails.
                if (load.inTransaction) return restore(call)
                const lookup = Effect.suspend(() => {
                  admitted.add(load)
                  return Effect.exit(Effect.provideService(restore(call), Clock.Clock, clock))
                })
                return breaker.execute(lookup, { key: name, classify: judge(load) }).pipe(
                  Effect.provideService(Clock.Clock, steady),
                  Effect.catch(() => (servesAdmitted(load) ? lookup : Effect.fail(refusal()))),
                  Effect.flatten,
                )
              }),
            ),
        }
      }),
  })
}

/**
 * Stops calling a failing lookup, and tries it again after a while. Hits are still served; misses fail with `CircuitOpen`.
 *
 * @example
 * ```ts
 * import { type Pipeline, withCircuitBreaker } from "@seawall/core"
 *
 * declare const prices: Pipeline.Pipeline<string, number>
 *
 * // Once half of the latest lookups have failed, the source is left alone for 30 seconds.
 * export const guarded = prices.pipe(withCircuitBreaker({ failureRate: 0.5, openFor: "30 seconds" }))
 * ```
 */
export const withCircuitBreaker = make as {
  (options?: CircuitBreakerOptions & { readonly isFailure?: undefined }): Strategy.Strategy
  <K, A, E, R, RGet = never>(options: CircuitBreakerOptions<NoInfer<E>>): Combinator<K, A, E, R, RGet> & ForLayer
  <E>(options: CircuitBreakerOptions<E>): ForLayer
  // Never chosen. TypeScript looks at the earlier steps of a `pipe` first only for a function that may return a bare one.
  <K, A, E, R, RGet = never>(options: CircuitBreakerOptions<E>): Combinator<K, A, E, R, RGet>
}
