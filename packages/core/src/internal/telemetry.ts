import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as Metric from "effect/Metric"
import type * as Scope from "effect/Scope"
import type { Stats } from "../Cache.ts"
import * as Series from "../Series.ts"
import { readCounterFrom } from "../unstable.ts"

export type Counters = { -readonly [Name in keyof Stats]: number }

const HITS = "Gets answered from the cache"

const series: Record<keyof Stats, readonly [id: string, description: string, attributes?: Record<string, string>]> = {
  localHits: ["seawall_hits_total", HITS, { tier: "local" }],
  storeHits: ["seawall_hits_total", HITS, { tier: "store" }],
  staleHits: ["seawall_hits_total", HITS, { tier: "stale" }],
  misses: ["seawall_misses_total", "Gets that waited for a load"],
  loads: ["seawall_loads_total", "Calls of the lookup"],
  loadFailures: ["seawall_load_failures_total", "Loads that failed, timed out or were turned away"],
  leaseWaits: ["seawall_lease_waits_total", "Waits for another process's lease"],
  refusedCommits: ["seawall_refused_commits_total", "Loaded values whose lease was voided or lost"],
  bloomRejections: ["seawall_bloom_rejections_total", "Gets that the Bloom filter answered"],
  fallbacks: ["seawall_fallbacks_total", "Gets that the fallback answered"],
  audits: ["seawall_audits_total", "Hits that were compared with the source"],
  staleFound: ["seawall_stale_found_total", "Audited entries that differed from the source, with no change announced"],
  storeErrors: ["seawall_store_errors_total", "Operations that the store did not answer"],
}

const names = Object.keys(series) as Array<keyof Stats>

/** For each metric registry and cache name: the counters in use, after those of the caches that have closed. */
const registered = new WeakMap<object, Map<string, Array<Counters>>>()

const zeros = () => Object.fromEntries(names.map((name) => [name, 0])) as Counters

const counterOf = (cache: string, name: keyof Stats) => {
  const [id, description, attributes] = series[name]
  return Metric.counter(id, { description, attributes: { cache, ...attributes }, incremental: true })
}

const register = (cache: string, context: Context.Context<never>): Array<Counters> => {
  const sources = [zeros()]
  for (const name of names) {
    readCounterFrom(counterOf(cache, name), context, () => sources.reduce((sum, counters) => sum + counters[name], 0))
  }
  return sources
}

/**
 * Makes a cache's or writer's counters. They are plain numbers, so counting a hit costs nothing, and each metric sums
 * those of one name when it is read. The series go when the last of that name closes.
 */
export const makeCounters = (cache: string): Effect.Effect<Counters, never, Scope.Scope> =>
  Effect.gen(function* () {
    const registry = yield* Metric.MetricRegistry
    const context = yield* Effect.context<never>()
    const byName = registered.get(registry) ?? new Map<string, Array<Counters>>()
    const sources = byName.get(cache) ?? register(cache, context)
    registered.set(registry, byName.set(cache, sources))
    for (const name of names) yield* Series.keep(counterOf(cache, name))
    const counters = zeros()
    sources.push(counters)
    yield* Effect.addFinalizer(() =>
      Effect.sync(() => {
        sources.splice(sources.indexOf(counters), 1)
        for (const name of names) sources[0]![name] += counters[name]
        if (sources.length === 1) byName.delete(cache)
      }),
    )
    return counters
  })

/** Records how long a load took, in milliseconds. */
export type LoadDuration = (millis: number) => void

export const makeLoadDuration = (cache: string): Effect.Effect<LoadDuration, never, Scope.Scope> =>
  Effect.gen(function* () {
    const context = yield* Effect.context<never>()
    const histogram = Metric.histogram("seawall_load_duration_seconds", {
      description: "How long loads took",
      attributes: { cache },
      boundaries: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30],
    })
    yield* Series.keep(histogram)
    // A lookup that could not be stopped may end after its cache, and would bring the series back.
    let open = true
    yield* Effect.addFinalizer(() => Effect.sync(() => (open = false)))
    return (millis) => open && histogram.updateUnsafe(millis / 1000, context)
  })

/** Runs an effect in a span, as if `caller` had. No key or value ever goes into its attributes. */
export const traced = <A, E, R>(
  effect: Effect.Effect<A, E, R>,
  name: "seawall.load" | "seawall.wait" | "seawall.write",
  attributes: { readonly "seawall.cache": string; readonly "seawall.operation"?: string },
  caller?: Pick<Fiber.Fiber.Cache, "span" | "tracer">,
): Effect.Effect<A, E, R> => {
  const spanned = Effect.withSpan(effect, name, { attributes, parent: caller?.span, captureStackTrace: false })
  return caller?.tracer === undefined ? spanned : Effect.withTracer(spanned, caller.tracer)
}
