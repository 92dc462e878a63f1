import { ms, valueText, whose } from "../words.ts"
import { type Barrier, rowsOf } from "./barriers.ts"
import { CUT_OFF, type Evidence, type Finding, type Reading } from "./evidence.ts"
import { isExcused } from "./excuses.ts"

const endText = ({ call, owed }: Barrier) =>
  owed ? "had been left owing" : call.outcome?._tag === "Success" ? "had succeeded" : "had changed the database"

/** A refresh puts its key in the filter. Gives one that had seen the row since it was last missing. */
const admitting = (evidence: Evidence, { call, key }: Reading, missingAt: number) =>
  evidence
    .callsOf(key)
    .during(-Infinity, call.began)
    .find(({ member, outcome, node, began, ended }) => {
      const seen = member === "refresh" && outcome?._tag === "Success" ? outcome.answers?.[0] : undefined
      if (typeof seen !== "number" || seen < missingAt || ended >= call.began) return false
      const existed = rowsOf(evidence)(key).landed(began) > missingAt
      return existed && evidence.faults(CUT_OFF, node, began, ended).length === 0
    })

const judge = (evidence: Evidence, reading: Reading): Finding | undefined => {
  const { call, key, answer, tier } = reading
  const row = rowsOf(evidence)(key)
  const found = (why: string, from: number): Finding => ({
    message: `${whose(call)} returned ${valueText(answer)}${call.keys.length > 1 ? ` for ${key}` : ""}, ${why}.`,
    key,
    from,
    to: call.ended,
  })

  if (call.nested && (answer === "degraded" || tier === "stale")) {
    return found("but a lookup must be given no stale or degraded answer", call.began)
  }
  if (answer === "degraded") return undefined

  const revision = typeof answer === "number" ? row.revisions.get(answer) : undefined
  const held = revision?.exists && revision.began <= call.ended ? revision.version : undefined
  const version = answer === "absent" ? row.absent(call.ended) : held
  if (version === undefined) {
    return found(answer === "absent" ? "but the row has always existed" : "which the database never held", call.began)
  }
  if (call.member === "refresh" && version < row.landed(call.began)) {
    return found(`but the database held v${row.landed(call.began)} before it began`, call.began)
  }
  const refresh = tier === "filter" ? admitting(evidence, reading, version) : undefined
  if (refresh !== undefined) return found(`but ${whose(refresh)} had found the row`, refresh.began)
  for (const barrier of row.barriers.above(version, call.began)) {
    if (isExcused(evidence, row, barrier, reading)) continue
    const gap = call.began - barrier.at
    const why = `but ${whose(barrier.call)} of v${barrier.floor} ${endText(barrier)} ${gap < 1 ? "just" : ms(gap)} before it began`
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
