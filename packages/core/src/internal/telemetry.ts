import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as Metric from "effect/Metric"
import type * as Scope from "effect/Scope"
import * as Struct from "effect/Struct"
import type { MissCounts, Stats, UnstoredCause } from "../Cache.ts"
import type { CacheContext } from "../Hooks.ts"
import * as Series from "../Series.ts"
import { readCounterFrom, removeSeries } from "../unstable.ts"

export type Counters = CacheContext<never, never, never>["counters"]

type Naming = readonly [id: string, description: string, attributes?: Record<string, string>]

const HITS = "Gets answered from the cache"

const totals: Record<Exclude<keyof Stats, "missesByCause" | "unstored" | "unstoredByCause">, Naming> = {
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

// A literal, since V8 makes a hash table of an object that is given this many fields one by one.
const zeros = (): Counters => ({
  localHits: 0,
  storeHits: 0,
  staleHits: 0,
  misses: 0,
  missesByCause: {
    absent: 0,
    expired: 0,
    otherVersion: 0,
    tagChanged: 0,
    rowChanged: 0,
    dependencyChanged: 0,
    unreadable: 0,
    storeDown: 0,
  },
  loads: 0,
  loadFailures: 0,
  unstored: 0,
  unstoredByCause: {
    invalidated: 0,
    tagChanged: 0,
    rowChanged: 0,
    dependencyChanged: 0,
    loadedElsewhere: 0,
    notFound: 0,
    zeroTtl: 0,
    tooLarge: 0,
    inTransaction: 0,
    untrackableSql: 0,
    untrackableDependency: 0,
    keptOut: 0,
    storeDown: 0,
  },
  leaseWaits: 0,
  refusedCommits: 0,
  bloomRejections: 0,
  fallbacks: 0,
  audits: 0,
  staleFound: 0,
  storeErrors: 0,
})

/** A strategy may count a miss and no cause. The causes add up all the same. */
const missCountsOf = ({ misses, missesByCause }: Counters): MissCounts => {
  const counts = { ...missesByCause }
  counts.absent += Object.values(counts).reduce((left, count) => left - count, misses)
  return counts
}

/** The counters as they stand now. */
export const statsOf = (counters: Counters): Stats => ({
  ...counters,
  missesByCause: missCountsOf(counters),
  unstoredByCause: { ...counters.unstoredByCause },
})

export const countUnstored = (counters: Counters, cause: UnstoredCause): void => {
  counters.unstored++
  counters.unstoredByCause[cause]++
}

const series: ReadonlyArray<readonly [Naming, read: (counters: Counters) => number]> = [
  ...Struct.keys(totals).map((name) => [totals[name], (counters: Counters) => counters[name]] as const),
  ...Struct.keys(zeros().missesByCause).map((cause) => {
    const naming = ["seawall_miss_causes_total", "Gets that waited for a load, by cause", { cause }] as const
    return [naming, (counters: Counters) => missCountsOf(counters)[cause]] as const
  }),
  ...Struct.keys(zeros().unstoredByCause).map((cause) => {
    const naming = ["seawall_unstored_total", "Loaded values that were not stored, by cause", { cause }] as const
    return [naming, (counters: Counters) => counters.unstoredByCause[cause]] as const
  }),
]

/** The series of one cache name in one registry. */
interface Exported {
  readonly open: Set<Counters>
  /** Keeps what these have counted in the sums. The series go with the last. */
  readonly close: (counters: Counters) => void
}

const registered = new WeakMap<object, Map<string, Exported>>()

const register = (cache: string, context: Context.Context<never>, onRemoved: () => void): Exported => {
  const open = new Set<Counters>()
  const sums = series.map(([[id, description, attributes], read]) => {
    const counter = Metric.counter(id, { description, attributes: { cache, ...attributes }, incremental: true })
    const sum = { counter, read, closed: 0 }
    readCounterFrom(counter, context, () => [...open].reduce((count, counters) => count + read(counters), sum.closed))
    return sum
  })
  return {
    open,
    close: (counters) => {
      open.delete(counters)
      for (const sum of sums) {
        if (open.size > 0) sum.closed += sum.read(counters)
        else removeSeries(sum.counter, context)
      }
      if (open.size === 0) onRemoved()
    },
  }
}

/**
 * Makes a cache's or writer's counters. They are plain numbers, so counting a hit costs nothing, and each metric sums
 * those of one name when it is read.
 */
export const makeCounters = (cache: string): Effect.Effect<Counters, never, Scope.Scope> =>
  Effect.gen(function* () {
    const registry = yield* Metric.MetricRegistry
    const context = yield* Effect.context<never>()
    const counters = zeros()
    const enrol = Effect.sync(() => {
      const byName = registered.get(registry) ?? new Map<string, Exported>()
      const exported = byName.get(cache) ?? register(cache, context, () => byName.delete(cache))
      registered.set(registry, byName.set(cache, exported))
      exported.open.add(counters)
      return exported
    })
    yield* Effect.acquireRelease(enrol, ({ close }) => Effect.sync(() => close(counters)))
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
  name: "seawall.wait" | "seawall.write",
  attributes: { readonly "seawall.cache": string; readonly "seawall.operation"?: string },
  caller?: Pick<Fiber.Fiber.Cache, "span" | "tracer">,
): Effect.Effect<A, E, R> => {
  const spanned = Effect.withSpan(effect, name, { attributes, parent: caller?.span, captureStackTrace: false })
  return caller?.tracer === undefined ? spanned : Effect.withTracer(spanned, caller.tracer)
}
