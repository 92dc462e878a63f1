import type { Part } from "../../History.ts"
import { ms, partText, valueText, whose } from "../words.ts"
import { falseAlarm } from "./audit.ts"
import { type Barrier, rowsOf } from "./barriers.ts"
import { CUT_OFF, type Evidence, type Finding, type Reading } from "./evidence.ts"
import { isExcused } from "./excuses.ts"
import { sourceOf } from "./sources.ts"

const missedText = ({ call, owed, floor, at }: Barrier, began: number, prefix = "") => {
  const end = owed
    ? "had been left owing"
    : call.outcome?._tag === "Success"
      ? "had succeeded"
      : "had changed the database"
  return `but ${whose(call, prefix)} of v${floor} ${end} ${began - at < 1 ? "just" : ms(began - at)} before it began`
}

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
  if (call.member === "getSuccess" && (answer === "degraded" || tier === "stale" || tier === "load")) {
    return found("but it must give only a fresh value that is cached", call.began)
  }
  if (answer === "degraded") return undefined
  if (answer === "unknown") {
    const stray = call.outcome?._tag === "Success" ? call.outcome.strays?.[call.keys.indexOf(key)] : undefined
    const message = `${whose(call)} returned ${stray || answer}, which the database never held for ${key}.`
    // It may have come from any key, so the timeline shows them all.
    return { message, from: call.began, to: call.ended }
  }

  const revision = typeof answer === "number" ? row.revisions.get(answer) : undefined
  const held = revision?.exists && revision.began <= call.ended ? revision.version : undefined
  const version = answer === "absent" ? row.absent(call.ended) : held
  if (version === undefined) {
    return found(answer === "absent" ? "but the row has always existed" : "which the database never held", call.began)
  }
  const readable = row.landed(call.began - (evidence.history.replicaLagMs ?? 0))
  if (call.member === "refresh" && version < readable) {
    return found(`but the database held v${readable} before it began`, call.began)
  }
  const refresh = tier === "filter" ? admitting(evidence, reading, version) : undefined
  if (refresh !== undefined) return found(`but ${whose(refresh)} had found the row`, refresh.began)
  for (const barrier of row.barriers.above(version, call.began)) {
    if (isExcused(evidence, { source: evidence, key, sets: row.sets(`${answer}`) }, barrier, reading)) continue
    return found(missedText(barrier, call.began), barrier.call.began)
  }
  return undefined
}

/** A tag or an inner key binds the value that rests on it as a key binds its own. */
const judgePart = (evidence: Evidence, reading: Reading, part: Part): Finding | undefined => {
  const { call, key, answer, parts } = reading
  const source = sourceOf(evidence, part)
  const row = rowsOf(source)(part.key)
  const version = part.answer === "absent" ? row.absent(call.ended) : part.answer
  if (typeof version !== "number") return undefined
  // A value that is `set` bears tags too, be it this one or an inner one.
  const setsOf = (each: Part) => rowsOf(sourceOf(evidence, each))(each.key).sets(`${each.answer}`)
  for (const barrier of row.barriersOutside().above(version, call.began)) {
    const sets = part.tag ? [...rowsOf(evidence)(key).sets(`${answer}`), ...parts.flatMap(setsOf)] : setsOf(part)
    if (isExcused(evidence, { source, key: part.key, sets }, barrier, reading)) continue
    const returned = `${whose(call)} returned ${valueText(answer)}${call.keys.length > 1 ? ` for ${key}` : ""}`
    const missed = missedText(barrier, call.began, part.tag ? "tags." : source === evidence ? "" : "inner.")
    return { message: `${returned}, made with ${partText(part)}, ${missed}.`, from: barrier.call.began, to: call.ended }
  }
  return undefined
}

const firstAmong = (evidence: Evidence, matters: (shown: Pick<Part, "answer" | "tag">) => boolean) => {
  for (const reading of evidence.readings) {
    let finding = matters(reading) ? judge(evidence, reading) : undefined
    for (const part of reading.parts) if (matters(part)) finding ??= judgePart(evidence, reading, part)
    if (finding !== undefined) return finding
  }
  return undefined
}

export const freshness = (evidence: Evidence): Finding | undefined =>
  firstAmong(evidence, () => true) ?? falseAlarm(evidence)

/** From outside, a rejection by the filter is an answer of "absent" for a row that the cache was told of. */
export const noFalseAbsence = (evidence: Evidence): Finding | undefined =>
  firstAmong(evidence, ({ answer, tag }) => answer === "absent" && !tag)
