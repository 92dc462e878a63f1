/**
 * Which races to aim at. Every move is drawn for every cache, but those that its strategies have a stake in come more often.
 *
 * @module
 */
import type fc from "fast-check"
import type { Scenario } from "../../../Scenario.ts"
import type { Evidence } from "../../laws/evidence.ts"
import { among, record, weighted } from "./arbitraries.ts"
import { ageing, alone, outOfTouch, thawed } from "./copies.ts"
import { diamond } from "./layouts.ts"
import { hotKey, hung, nested, sharedCall, sharedLoad, stampede, struckHolder } from "./loads.ts"
import { lateJoiner, scramble, straggler } from "./messages.ts"
import type { Move } from "./parts.ts"
import {
  checking,
  forgotten,
  lagging,
  outlasted,
  outliving,
  renewedInside,
  reusing,
  stamping,
  together,
} from "./stamps.ts"
import { owedChange, refill, struckWrite, undoneChange } from "./writes.ts"

/** A move, and the settings of the whole scenario that give it the best chance. */
export interface Aimed {
  readonly move: Move
  readonly wants: Partial<Omit<Scenario, "nodes" | "steps">>
}

const wanting = (move: fc.Arbitrary<Move>, ...choices: ReadonlyArray<Aimed["wants"]>): fc.Arbitrary<Aimed> =>
  record({ move, wants: among<Aimed["wants"]>([1, {}], ...choices.map((wants) => [2, wants] as const)) })

const replica = record({
  move: lagging,
  wants: among<Aimed["wants"]>([1, { replicaLagMs: 700, holdMs: 1_000 }], [1, { replicaLagMs: 2_400, holdMs: 2_500 }]),
})

const QUICK = { latencyMs: 2 }

/** The races that only a value with tags or dependencies has. Those of the logs are for tags alone. */
export const aimedAtStamps = (tags: boolean, ttlMs: number): fc.Arbitrary<Aimed> =>
  weighted(
    [7, wanting(stamping(tags), QUICK, { latencyMs: 0, feedMs: 2 })],
    [4, wanting(checking, { ...QUICK, feedMs: 2 })],
    [3, wanting(together, QUICK)],
    [2, wanting(stampede, QUICK)],
    [tags ? 4 : 1, wanting(forgotten, QUICK)],
    [2, wanting(owedChange, { ...QUICK, feedMs: 2 })],
    [tags ? 10 : 5, wanting(outlasted, { ...QUICK, loadTimeoutMs: undefined })],
    [tags ? 1 : 6, wanting(renewedInside, QUICK)],
    [
      tags ? 0 : 8,
      record({ move: reusing, wants: among<Aimed["wants"]>([1, { ...QUICK, recipes: diamond, feedMs: 900 }]) }),
    ],
    [2, wanting(hotKey, QUICK)],
    [tags ? 1 : 3, wanting(outliving(Math.min(ttlMs, 15_000)), { ...QUICK, ttlIsDeadline: true, skewMs: 0 })],
    [5, replica],
  )

/** `cache` is the history of a run with no steps, which says what the cache is made of. */
export const aimed = (cache: Evidence, sponsored: boolean): fc.Arbitrary<Aimed> => {
  const has = (strategy: string) => cache.options(strategy) !== undefined
  const { ttlMs } = cache.history
  const staleMs = cache.number("logicalExpiry", "staleFor") ?? 0
  const mutex = has("distributedMutex")
  const copies = has("localTier") || cache.options("bloom")?.mirror === true || cache.says("lagsByFeed")
  const endsSoon = ttlMs + staleMs <= 20_000
  return weighted(
    [3, wanting(scramble)],
    [9, wanting(lateJoiner, { latencyMs: 2 })],
    [sponsored ? 10 : 4, wanting(sharedLoad, { loadTimeoutMs: 2_500 })],
    ...(cache.history.batched ? [[6, wanting(sharedCall)] as const] : []),
    ...(has("localTier") ? [[4, wanting(alone)] as const] : []),
    [2, wanting(straggler)],
    [1, wanting(hung)],
    [mutex ? 3 : 1, wanting(stampede)],
    [mutex ? 4 : 1, wanting(struckHolder)],
    [mutex ? 2 : 1, wanting(hotKey)],
    [4, wanting(nested)],
    [9, wanting(struckWrite, { scanMs: 20 })],
    [6, wanting(owedChange, { latencyMs: 2, feedMs: 2 })],
    [2, wanting(undoneChange)],
    [3, replica],
    [has("bloom") ? 10 : 1, wanting(refill, { scanMs: 20, latencyMs: 2, feedMs: 2 }, { scanMs: 900 })],
    [copies ? 9 : 1, wanting(outOfTouch)],
    [copies ? 2 : 1, wanting(thawed)],
    [
      endsSoon ? (staleMs > 0 ? 12 : 4) : 1,
      wanting(
        ageing(Math.min(ttlMs, 15_000), endsSoon ? staleMs : 0),
        { upgraded: ["B"], skewMs: 0 },
        { ttlIsDeadline: has("jitter"), skewMs: 0 },
      ),
    ],
  )
}
