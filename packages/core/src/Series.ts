/**
 * Metrics that last as long as the caches that report to them.
 *
 * @module
 */
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Metric from "effect/Metric"
import type * as Scope from "effect/Scope"
import { removeSeries } from "./unstable.ts"

/** For each registry, how many open scopes use each series. */
const users = new WeakMap<object, Map<string, number>>()

/** Keeps a metric's series in the registry until the last scope that asked for it has closed. */
export const keep = <Input, State>(metric: Metric.Metric<Input, State>): Effect.Effect<void, never, Scope.Scope> =>
  Effect.gen(function* () {
    const context: Context.Context<never> = yield* Effect.context<never>()
    const registry = yield* Metric.MetricRegistry
    const counts = users.get(registry) ?? new Map<string, number>()
    users.set(registry, counts)
    const name = JSON.stringify([metric.id, metric.attributes, yield* Metric.CurrentMetricAttributes])
    counts.set(name, (counts.get(name) ?? 0) + 1)
    yield* Effect.addFinalizer(() =>
      Effect.sync(() => {
        const left = counts.get(name)! - 1
        if (left > 0) return void counts.set(name, left)
        counts.delete(name)
        removeSeries(metric, context)
      }),
    )
  })
