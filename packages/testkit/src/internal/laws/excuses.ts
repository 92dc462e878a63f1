/**
 * The exceptions of freshness: when a read may miss a change that had ended before it began.
 *
 * @module
 */
import type { Call, Fault } from "../../History.ts"
import type { Barrier } from "./barriers.ts"
import { FEED_LAG_MS, REPLAY_MS, VOUCHING_MS } from "./bounds.ts"
import { CUT_OFF, DEAFENING, type Ended, type Evidence, type Reading } from "./evidence.ts"
import type { Closed } from "./search.ts"
import { sourceOf } from "./sources.ts"

/** A row that an answer shows: the reading's own, or that of a tag or an inner key. */
export interface Shown {
  readonly source: Evidence
  readonly key: string
  /** The calls of `set` that may have given the answer. */
  readonly sets: ReadonlyArray<Ended<Call>>
}

/** Whether the node that vouches after a failover or a restart may never have heard of a change that was made by `time`. */
export const mayBeUnheard = (evidence: Evidence, call: Closed, time: number, loss: Ended<Fault>): boolean => {
  const { roundTripMs } = evidence.history
  const heardBy = time + roundTripMs
  // Only a failover leaves an old server that can still take changes.
  if (loss.began <= heardBy) return loss.kind === "failover" || call.began <= loss.began + roundTripMs
  if (loss.began > heardBy + VOUCHING_MS) return false
  // A node that has found a gap in its feed does not vouch for it.
  return evidence
    .faults(DEAFENING, undefined, call.began, heardBy)
    .some(({ ended }) => ended >= loss.began - FEED_LAG_MS)
}

/** The time from which the store surely has the change. If no other node could put it back, its writer must. */
const settled = (evidence: Evidence, { call, at, owed }: Barrier, key: string, read: Ended<Call>): number => {
  const cutOff = evidence.faults(CUT_OFF, call.node, call.began, call.ended).length > 0
  const isGone = (time: number) => evidence.faults(["crash", "stop"], call.node, call.began, time).length > 0
  let time = owed ? evidence.backInTouch(call.node, at, REPLAY_MS + 4 * evidence.history.roundTripMs) : at
  if (owed && isGone(time)) return Infinity
  for (const loss of evidence.losses(key, call.began, read.ended)) {
    // An eviction matters only to a write that leant on its intent because its last invalidation did not get through.
    const matters =
      loss.kind === "eviction" ? cutOff && loss.began <= call.ended : mayBeUnheard(evidence, call, time, loss)
    if (!matters) continue
    time = evidence.backInTouch(call.node, Math.max(time, loss.ended))
    if (isGone(time)) return Infinity
  }
  return time
}

/** Whether a copy in the reader's process may not have heard of a change that was made at this time. */
const mayLag = (evidence: Evidence, change: Ended<Call>, since: number, { call, key, answer }: Reading): boolean => {
  const tier = evidence.options("localTier")
  const local = tier?.verify === true ? undefined : tier
  const mirrored = answer === "absent" && evidence.options("bloom")?.mirror === true
  const declared = evidence.says("lagsByFeed")
  if (call.nested || (local === undefined && !mirrored && !declared)) return false
  const heardBy = declared ? since + FEED_LAG_MS : evidence.heardBy(since)
  if (call.began <= heardBy) return true
  if (evidence.faults(DEAFENING, call.node, change.began, heardBy).length === 0) return false
  if (call.began <= since + FEED_LAG_MS) return true
  const cutOff = evidence.faults(CUT_OFF, call.node, call.began, call.ended).some(({ kind }) => kind !== "disconnect")
  if (local?.whenCutOff !== "serve" || !cutOff) return false
  // A load that was under way at the change starts the local ttl only when it ends.
  const loads = evidence.lookupsOf(key).during(since - (evidence.history.replicaLagMs ?? 0), since)
  const loaded = Math.max(since, ...loads.map((lookup) => (lookup.node === call.node ? lookup.ended : since)))
  const paused = evidence.timeIn(["pause"], call.node, loaded, call.began)
  return call.began <= loaded + paused + FEED_LAG_MS + evidence.number("localTier", "ttl")!
}

/** Whether a nested get may have been given a value that its outermost load had got before a change. */
const mayBeReused = (evidence: Evidence, change: Call, since: number, { call, tier }: Reading) => {
  if (!call.nested || (tier ?? "load") !== "load") return false
  // A lookup reads what it has changed itself.
  if (change.withinOuter !== undefined && change.withinOuter === call.withinOuter && change.node === call.node)
    return false
  const { outer, loadTimeoutMs, replicaLagMs = 0 } = evidence.history
  // A load may be more than one lookup, unless it is prompt.
  const runsAt = call.began - (evidence.prompt ? 0 : loadTimeoutMs)
  return [...evidence.lookups.items, ...(outer?.lookups ?? [])].some(
    ({ node, began, ended = Infinity }) => node === call.node && began <= since + replicaLagMs && ended >= runsAt,
  )
}

/** Whether a lookup that the reader waited for may have gone on from the error of a load that was older than a change. */
const mayRestOnError = (evidence: Evidence, since: number, { call, tier }: Reading) => {
  if ((tier ?? "load") !== "load") return false
  const { roundTripMs, replicaLagMs = 0 } = evidence.history
  const lookups = [...new Set([evidence, sourceOf(evidence, {})])]
    .flatMap((each) => each.lookupsOn(call.node, undefined, -Infinity, call.ended))
    .sort((a, b) => b.ended - a.ended)
  // An error passes from one lookup to the next, with the release of a lease between them.
  let from = call.began
  let wentOn = false
  for (const lookup of lookups) {
    if (lookup.ended < from - roundTripMs - evidence.declared.delayMs - 1) break
    wentOn ||= lookup.wentOn === true
    if (lookup.result === "failed" || evidence.history.batched) from = Math.min(from, lookup.began)
  }
  return wentOn && from <= since + replicaLagMs
}

/** Whether the reader's own process made the change, and so believes nothing older, whether it has paid yet or not. */
const isDebtor = (evidence: Evidence, { call, owed }: Barrier, read: Ended<Call>): boolean =>
  owed === true &&
  call.node === read.node &&
  evidence.faults(["crash", "stop"], call.node, call.began, read.began).length === 0 &&
  evidence.faults(["failover", "restart"], undefined, call.began, read.ended).length === 0

export const isExcused = (
  evidence: Evidence,
  { source, key, sets }: Shown,
  barrier: Barrier,
  given: Reading,
): boolean => {
  // A strategy that declares a lag may answer as a read would have that began that much sooner.
  const { lagMs } = evidence.declared
  const reading = lagMs > 0 ? { ...given, call: { ...given.call, began: given.call.began - lagMs } } : given
  const { call: read } = reading
  const { replicaLagMs = 0 } = evidence.history
  if (read.began <= barrier.at + replicaLagMs) return true
  // Only its hold keeps out what a replica says, and the store may lose that.
  if (replicaLagMs > 0 && source.losses(key, barrier.call.began, barrier.at + replicaLagMs).length > 0) return true
  // `set` is on the caller's word, so its value stands unless it had surely been stored before the change began.
  const mayBeLater = ({ ended, outcome }: Ended<Call>) =>
    outcome?._tag === "Success"
      ? ended >= barrier.call.began
      : outcome?._tag !== "Failure" || ended + evidence.history.roundTripMs >= barrier.call.began
  if (sets.some((set) => set.began < read.ended && mayBeLater(set))) return true
  const mayBeOlder = (since: number) =>
    mayBeReused(evidence, barrier.call, since, reading) || mayRestOnError(evidence, since, reading)
  const knowsDebts = source === evidence || !evidence.history.apart
  if (knowsDebts && isDebtor(evidence, barrier, read)) return mayBeOlder(barrier.at)
  const since = settled(source, barrier, key, read)
  if (read.began <= since || mayBeOlder(since)) return true
  const ownWrite = barrier.call.node === read.node && since === barrier.call.ended
  return !ownWrite && mayLag(evidence, barrier.call, since + replicaLagMs, reading)
}
