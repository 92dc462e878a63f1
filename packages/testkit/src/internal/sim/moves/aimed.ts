/**
 * Which races to aim at. Every move is drawn for every cache, but those that its strategies have a stake in come more often.
 *
 * @module
 */
import fc from "fast-check"
import type { Scenario } from "../../../Scenario.ts"
import type { Evidence } from "../../laws/evidence.ts"
import { among, record, weighted } from "./arbitraries.ts"
import { ageing, alone, outOfTouch, outwaited, thawed } from "./copies.ts"
import { chain, endingTogether, erring, meeting, regrounded, rereading, restingOnAbsence, returns } from "./inner.ts"
import { diamond } from "./layouts.ts"
import { crowded, FORGETFUL, TRIMMED } from "./limits.ts"
import { hotKey, hung, nested, sharedCall, sharedLoad, stampede, struckHolder } from "./loads.ts"
import { lateJoiner, scramble, straggler } from "./messages.ts"
import type { Move } from "./parts.ts"
import { refreshing, refusedAgain, refusedChange, refusedRead } from "./refusals.ts"
import {
  checking,
  distrusting,
  forgotten,
  lagging,
  outlasted,
  outliving,
  renewedInside,
  reusing,
  stamping,
  together,
} from "./stamps.ts"
import { clearing, overlappingWrites, owedChange, refill, struckWrite, undoneChange } from "./writes.ts"

/** A move, and the settings of the whole scenario that give it the best chance. `count` is that of the nodes. */
export interface Aimed {
  readonly move: Move
  readonly wants: Partial<Omit<Scenario, "nodes" | "steps">> & { readonly count?: number }
}

const wanting = (move: fc.Arbitrary<Move>, ...choices: ReadonlyArray<Aimed["wants"]>): fc.Arbitrary<Aimed> =>
  record({ move, wants: among<Aimed["wants"]>([1, {}], ...choices.map((wants) => [2, wants] as const)) })

/** The same for a move that is of no use without one of those settings. */
const needing = (move: fc.Arbitrary<Move>, ...choices: ReadonlyArray<Aimed["wants"]>): fc.Arbitrary<Aimed> =>
  record({ move, wants: fc.constantFrom(...choices) })

const QUICK = { latencyMs: 2 }
const PATIENT = { ...QUICK, loadTimeoutMs: undefined }
const THREE_ALIKE = { ...QUICK, count: 3, upgraded: undefined }
const LAGGING = { replicaLagMs: 2_400, holdMs: 2_500 }

const replica = needing(lagging, { replicaLagMs: 700, holdMs: 1_000 }, LAGGING)

const pastLimits = (tags: boolean) =>
  needing(crowded(tags), ...[FORGETFUL, TRIMMED].map((limits) => ({ ...QUICK, limits })), {
    ...QUICK,
    ...LAGGING,
    limits: FORGETFUL,
  })

/** The races that only a value with tags or dependencies has. Those of the logs are for tags alone. */
export const aimedAtStamps = (tags: boolean, cache: Evidence): fc.Arbitrary<Aimed> => {
  const mutex = cache.options("distributedMutex") !== undefined
  const ttlMs = Math.min(cache.history.ttlMs, 15_000)
  const absenceMs = cache.number("nullSentinel", "ttl") ?? Infinity
  // The caches of a run have one ttl, so only an absence has a shorter one. The filter's word has none.
  const absenceEndsFirst = absenceMs < ttlMs && cache.options("bloom") === undefined
  return weighted(
    [5, wanting(refusedRead(true), QUICK)],
    [tags ? 3 : 1, wanting(refusedChange, QUICK)],
    [tags ? 9 : 3, pastLimits(tags)],
    [tags ? (cache.options("localTier") ? 6 : 3) : 0, wanting(distrusting, QUICK)],
    [4, wanting(clearing, QUICK)],
    ...Object.entries(returns).map(
      ([key, recipes]) => [tags ? 0 : 5, needing(rereading(key), { ...QUICK, recipes })] as const,
    ),
    [
      tags ? 4 : 13,
      needing(erring(tags, mutex), { ...THREE_ALIKE, recipes: tags ? [...chain, { key: "y", tags: ["y"] }] : chain }),
    ],
    [tags ? 0 : 2, wanting(regrounded, QUICK)],
    [cache.options("localTier") ? 4 : 0, wanting(alone, QUICK)],
    [cache.history.batched ? 4 : 0, wanting(sharedCall)],
    [7, wanting(stamping(tags), QUICK, { latencyMs: 0, feedMs: 2 })],
    [4, wanting(checking, { ...QUICK, feedMs: 2 })],
    [3, wanting(together, QUICK)],
    [tags ? 0 : 2, wanting(stampede, QUICK)],
    [tags ? 3 : 0, needing(endingTogether, { ...QUICK, recipes: meeting, feedMs: 2 })],
    [tags ? 6 : 1, wanting(forgotten, QUICK)],
    [2, wanting(owedChange, { ...QUICK, feedMs: 2 })],
    [tags ? 13 : 5, wanting(outlasted, PATIENT, { ...PATIENT, limits: FORGETFUL })],
    [tags ? 1 : 6, wanting(renewedInside, QUICK)],
    [tags ? 0 : 8, needing(reusing(mutex), { ...THREE_ALIKE, recipes: diamond, feedMs: 900 })],
    [1, wanting(hotKey, QUICK)],
    [
      tags ? 1 : 5,
      wanting(
        outliving(ttlMs),
        { ...QUICK, ttlIsDeadline: true, skewMs: 0 },
        { ...QUICK, ttlIsDeadline: undefined, skewMs: 0 },
      ),
    ],
    [5, replica],
    [
      absenceEndsFirst && !tags ? 50 : 0,
      needing(restingOnAbsence(absenceMs, ttlMs), {
        ...QUICK,
        recipes: returns.z,
        ttlIsDeadline: undefined,
        skewMs: 0,
      }),
    ],
  )
}

/** `cache` is the history of a run with no steps, which says what the cache is made of. */
export const aimed = (cache: Evidence, sponsored: boolean): fc.Arbitrary<Aimed> => {
  const has = (strategy: string) => cache.options(strategy) !== undefined
  const { ttlMs } = cache.history
  const staleMs = cache.number("logicalExpiry", "staleFor") ?? 0
  const mutex = has("distributedMutex")
  const copies = has("localTier") || cache.options("bloom")?.mirror === true || cache.says("lagsByFeed")
  const endsSoon = ttlMs + staleMs <= 20_000
  const waits = endsSoon && cache.options("logicalExpiry")?.waitFor !== undefined
  return weighted(
    [3, wanting(scramble)],
    [9, wanting(lateJoiner, { latencyMs: 2 })],
    [sponsored ? 11 : 8, wanting(sharedLoad, { loadTimeoutMs: 2_500 })],
    ...(cache.history.batched ? [[6, wanting(sharedCall)] as const] : []),
    ...(has("localTier") ? [[7, wanting(alone, QUICK, QUICK, LAGGING)] as const] : []),
    [2, wanting(straggler)],
    [1, wanting(hung)],
    [mutex ? 3 : 1, wanting(stampede)],
    [mutex ? 7 : 2, wanting(struckHolder)],
    [mutex ? 2 : 1, wanting(hotKey)],
    [4, wanting(nested)],
    [12, wanting(struckWrite, { scanMs: 20 })],
    [6, wanting(owedChange, { latencyMs: 2, feedMs: 2 })],
    [6, wanting(overlappingWrites, QUICK)],
    [has("bloom") ? 5 : 2, wanting(clearing, { ...QUICK, scanMs: 20 })],
    [5, wanting(refusedChange, { ...QUICK, scanMs: 20 })],
    [1, needing(refusedAgain, QUICK)],
    [2, wanting(refusedRead(false), QUICK)],
    [4, wanting(refreshing, { ...QUICK, scanMs: 20 }, { ...QUICK, upgraded: ["B"] })],
    [2, pastLimits(false)],
    [5, wanting(undoneChange)],
    [4, replica],
    [has("bloom") ? 10 : 1, wanting(refill, { scanMs: 20, latencyMs: 2, feedMs: 2 }, { scanMs: 900 })],
    [copies ? 9 : 1, wanting(outOfTouch)],
    [cache.options("localTier")?.whenCutOff === "serve" ? 9 : copies ? 2 : 1, wanting(thawed)],
    [
      waits ? 6 : 0,
      // Jitter lengthens no deadline, and so leaves the bound tight.
      needing(outwaited(ttlMs + staleMs, Math.min(cache.number("logicalExpiry", "waitFor") ?? 0, staleMs)), {
        ...PATIENT,
        skewMs: 0,
        ttlIsDeadline: has("jitter"),
      }),
    ],
    [
      endsSoon ? (waits ? 6 : staleMs > 0 ? 12 : 4) : 1,
      wanting(
        ageing(Math.min(ttlMs, 15_000), endsSoon ? staleMs : 0),
        { upgraded: ["B"], skewMs: 0 },
        { ttlIsDeadline: has("jitter"), skewMs: 0 },
      ),
    ],
  )
}
