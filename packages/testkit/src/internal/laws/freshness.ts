import type { Call, Fault, FaultKind } from "../../History.ts"
import { ms, valueText, whose } from "../words.ts"
import { type Barrier, type Row, rowsOf } from "./barriers.ts"
import { FEED_LAG_MS, VOUCHING_MS } from "./bounds.ts"
import { CUT_OFF, type Ended, type Evidence, type Finding, type Reading } from "./evidence.ts"

/** The faults in which a node may miss an announcement, or hear it late. */
const DEAFENING: ReadonlyArray<FaultKind> = [...CUT_OFF, "feedLoss", "pause"]

/** Whether the node that vouches after a failover or a restart may never have heard of a change that was made by `time`. */
const mayBeUnheard = (evidence: Evidence, call: Ended<Call>, time: number, loss: Ended<Fault>): boolean => {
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
const settled = (evidence: Evidence, { call, at }: Barrier, { key, call: read }: Reading): number => {
  const cutOff = evidence.faults(CUT_OFF, call.node, call.began, call.ended).length > 0
  let time = at
  for (const loss of evidence.losses(key, call.began, read.ended)) {
    // An eviction matters only to a write that leant on its intent because its last invalidation did not get through.
    const matters =
      loss.kind === "eviction" ? cutOff && loss.began <= call.ended : mayBeUnheard(evidence, call, time, loss)
    if (!matters) continue
    time = Math.max(time, loss.ended)
    for (let last = -Infinity; last < time; ) {
      last = time
      for (const fault of evidence.faults([...CUT_OFF, "pause"], call.node, time, time))
        time = Math.max(time, fault.ended)
    }
    if (evidence.faults(["crash", "stop"], call.node, call.began, time).length > 0) return Infinity
  }
  return time
}

/** Whether a copy in the reader's process may not have heard of a change that was made at this time. */
const mayLag = (evidence: Evidence, change: Ended<Call>, since: number, { call, key, answer }: Reading): boolean => {
  const local = evidence.options("localTier")
  const mirrored = answer === "absent" && evidence.options("bloom")?.mirror === true
  const declared = evidence.history.strategies.some(({ options }) => options.lagsByFeed === true)
  if (local === undefined && !mirrored && !declared) return false
  const heardBy = since + Math.min(evidence.history.feedMs ?? Infinity, FEED_LAG_MS)
  if (call.began <= heardBy) return true
  if (evidence.faults(DEAFENING, call.node, change.began, heardBy).length === 0) return false
  if (call.began <= since + FEED_LAG_MS) return true
  if (local?.whenCutOff !== "serve" || evidence.faults(CUT_OFF, call.node, call.began, call.ended).length === 0) {
    return false
  }
  // A load that was under way at the change starts the local ttl only when it ends.
  const loads = evidence.lookupsOf(key).during(since, since)
  const loaded = Math.max(since, ...loads.map((lookup) => (lookup.node === call.node ? lookup.ended : since)))
  const paused = evidence.timeIn(["pause"], call.node, loaded, call.began)
  return call.began <= loaded + paused + FEED_LAG_MS + evidence.number("localTier", "ttl")!
}

const isExcused = (evidence: Evidence, row: Row, barrier: Barrier, reading: Reading): boolean => {
  const { call: read, answer } = reading
  // `set` is on the caller's word, so its value stands unless it had surely been stored before the change began.
  const mayBeLater = ({ ended, outcome }: Ended<Call>) =>
    outcome?._tag === "Success"
      ? ended >= barrier.call.began
      : outcome?._tag !== "Failure" || ended + evidence.history.roundTripMs >= barrier.call.began
  if (row.sets(`${answer}`).some((set) => set.began < read.ended && mayBeLater(set))) return true
  const since = settled(evidence, barrier, reading)
  if (read.began <= since) return true
  const ownWrite = barrier.call.node === read.node && since === barrier.call.ended
  return !ownWrite && mayLag(evidence, barrier.call, since, reading)
}

const judge = (evidence: Evidence, reading: Reading): Finding | undefined => {
  const { call, key, answer } = reading
  if (answer === "degraded") return undefined
  const row = rowsOf(evidence)(key)
  const found = (why: string, from: number): Finding => ({
    message: `${whose(call)} returned ${valueText(answer)}${call.keys.length > 1 ? ` for ${key}` : ""}, ${why}.`,
    key,
    from,
    to: call.ended,
  })

  const revision = typeof answer === "number" ? row.revisions.get(answer) : undefined
  const held = revision?.exists && revision.began <= call.ended ? revision.version : undefined
  const version = answer === "absent" ? row.absent(call.ended) : held
  if (version === undefined) {
    return found(answer === "absent" ? "but the row has always existed" : "which the database never held", call.began)
  }
  if (call.member === "refresh" && version < row.landed(call.began)) {
    return found(`but the database held v${row.landed(call.began)} before it began`, call.began)
  }
  for (const barrier of row.barriers.above(version, call.began)) {
    if (isExcused(evidence, row, barrier, reading)) continue
    const end = barrier.call.outcome?._tag === "Success" ? "had succeeded" : "had changed the database"
    const gap = call.began - barrier.at
    const why = `but ${whose(barrier.call)} of v${barrier.floor} ${end} ${gap < 1 ? "just" : ms(gap)} before it began`
    return found(why, barrier.call.began)
  }
  return undefined
}

const firstAmong = (evidence: Evidence, matters: (reading: Reading) => boolean) => {
  for (const reading of evidence.readings) {
    const finding = matters(reading) ? judge(evidence, reading) : undefined
    if (finding !== undefined) return finding
  }
  return undefined
}

export const freshness = (evidence: Evidence): Finding | undefined => firstAmong(evidence, () => true)

/** From outside, a rejection by the filter is an answer of "absent" for a row that the cache was told of. */
export const noFalseAbsence = (evidence: Evidence): Finding | undefined =>
  firstAmong(evidence, ({ answer }) => answer === "absent")
