import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import * as Random from "effect/Random"
import * as Options from "../Options.ts"
import * as Strategy from "../Strategy.ts"

/** Options of `withAudit`. */
export interface AuditOptions {
  /** The share of hits that are compared with the source. 0.001 by default. */
  readonly rate?: number | undefined
}

/** How long a change may take to be announced, as by an `invalidate` after its COMMIT or by a watcher. */
const GRACE_MS = 1_000

type Entry = Strategy.Entry<Strategy.AnyValue>

const repairOwn = Effect.fnUntraced(function* ({ cache, key, id, seen }: Strategy.Probe, value: unknown) {
  if (cache.isSame(value, seen.value)) return false
  yield* Effect.sleep(GRACE_MS)
  // Any announced change would have taken this very entry out of the store, or marked it stale.
  const stored = (yield* cache.stored(key, id))?.entry
  if (stored?.freshUntil !== seen.freshUntil || !cache.isSame(stored.value, seen.value)) return false
  yield* Effect.ignore(cache.invalidate(key))
  return true
})

/** Invalidates the entry if it is old, and each old one that it was made from, which takes it along. Tells whether any was. */
const repair = (probe: Strategy.Probe): Effect.Effect<boolean> =>
  Effect.flatMap(probe.outcome, (outcome) => {
    if (outcome._tag !== "Loaded") return Effect.succeed(false)
    const repairs = [repairOwn(probe, outcome.entry.value), ...(outcome.inner ?? []).map(repair)]
    return Effect.map(Effect.all(repairs, { concurrency: "unbounded" }), (repaired) => repaired.includes(true))
  })

/**
 * Compares a share of the hits with the source, in the background. It repairs and counts an entry that nothing
 * invalidated.
 *
 * @example
 * ```ts
 * import { type Pipeline, withAudit } from "@seawall/core"
 *
 * declare const prices: Pipeline.Pipeline<string, number>
 *
 * // One hit in a hundred is checked. `stats.staleFound` counts those that were wrong.
 * export const audited = prices.pipe(withAudit({ rate: 0.01 }))
 * ```
 */
export const withAudit = (options?: AuditOptions): Strategy.Strategy => {
  const rate = Options.fraction("withAudit: rate", options?.rate ?? 0.001)
  return Strategy.make({
    name: "audit",
    order: Strategy.Order.audit,
    options: { rate },
    hooks: (cache) =>
      Effect.gen(function* () {
        const { name, reloader, counters } = cache
        const random = yield* Random.Random
        const fork = yield* FiberSet.makeRuntime<never>()
        const auditing = new Set<string>()

        const judge = Effect.fnUntraced(function* (probe: Strategy.Probe) {
          if ((yield* probe.outcome)._tag !== "Loaded") return
          counters.audits++
          if (!(yield* repair(probe))) return
          if (counters.staleFound++ > 0) return
          yield* Effect.logWarning(
            `Cache "${name}": an entry, or one that it was made from, differed from its source, and no change had been announced. It was invalidated. stats.staleFound counts these.`,
          )
        })

        const missed = new WeakSet<Entry>()
        const isHit = (entry: Entry) => entry.origin !== "once" && !missed.has(entry)

        return {
          miss: (next) => (key, id, stale) =>
            Effect.map(next(key, id, stale), (entry) => {
              missed.add(entry)
              return entry
            }),
          read: (next) => (key, id) =>
            Effect.flatMap(next(key, id), (entry) => {
              if (random.nextDoubleUnsafe() >= rate || !isHit(entry) || auditing.has(id)) return Effect.succeed(entry)
              auditing.add(id)
              return Effect.map(reloader.probe(key, id, entry), (outcome) => {
                fork(judge({ cache, key, id, seen: entry, outcome } as Strategy.Probe)).addObserver(() =>
                  auditing.delete(id),
                )
                return entry
              }).pipe(Effect.uninterruptible)
            }),
        }
      }),
  })
}
