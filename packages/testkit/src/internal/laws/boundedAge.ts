import type { Call, Part, Tier } from "../../History.ts"
import { ms, partText, valueText, whose } from "../words.ts"
import { rowsOf } from "./barriers.ts"
import { CUT_OFF, type Ended, type Evidence, type Finding } from "./evidence.ts"
import { indexBy, Ratchet } from "./search.ts"
import { sourceOf } from "./sources.ts"

/** A deadline that a ttl function gave to an inner value binds all that was made from that. */
const outlivedDeadline = (evidence: Evidence): Finding | undefined => {
  const { ttlIsDeadline, ttlMs, skewMs, roundTripMs } = evidence.history
  if (!ttlIsDeadline) return undefined
  const { delayMs, longerLifeMs, lagMs } = evidence.declared
  const limit = ttlMs + delayMs + longerLifeMs + lagMs + skewMs + evidence.trips * roundTripMs
  const inner = sourceOf(evidence, {})
  for (const { call, parts } of evidence.readings) {
    for (const part of parts) {
      if (part.tag || typeof part.answer !== "number") continue
      const lookups = inner
        .lookupsOf(part.key)
        .items.filter(({ result }) => result === part.answer || result === "failed")
      const sources = [...lookups, ...rowsOf(inner)(part.key).sets(`${part.answer}`)]
      const read = Math.max(...sources.flatMap(({ began, ended }) => (began <= call.ended ? [ended] : [])))
      if (sources.length === 0 || call.began - read <= limit) continue
      if (evidence.faults([...CUT_OFF, "pause"], undefined, read, call.began).length > 0) continue
      const message = `${whose(call)} returned a value made with ${partText(part)}, ${ms(call.began - read)} after that was last read from the database, but its ttl function gave it ${ms(ttlMs)}.`
      return { message, from: read, to: call.ended }
    }
  }
  return undefined
}

export const boundedAge = (evidence: Evidence): Finding | undefined => {
  const { history, leaseMs } = evidence
  const jittered = (ttl: number) =>
    ttl === Infinity
      ? ttl
      : ttl + Math.min(evidence.number("jitter", "by") ?? 0, ttl * (evidence.number("jitter", "maxRatio") ?? 0))
  const { delayMs, longerLifeMs, lagMs } = evidence.declared
  const freshMs = history.ttlIsDeadline ? history.ttlMs : jittered(history.ttlMs)
  const staleMs = evidence.number("logicalExpiry", "staleFor") ?? 0
  const absenceMs = jittered(evidence.number("nullSentinel", "ttl") ?? 0)
  // The filter's "absent" comes from no lookup, and so has no age.
  const bloom = evidence.options("bloom")
  const mayBeFiltered = (tier: Tier | undefined) =>
    bloom !== undefined && (tier === undefined || tier === "filter" || (tier !== "load" && bloom.mirror === true))
  // A value lasts no longer than the fixed ttl of what it was made from. The filter's word and an error have none of their own.
  const timesAbsence =
    absenceMs > 0 &&
    !bloom &&
    ![evidence, sourceOf(evidence, {})].some(({ lookups }) => lookups.items.some(({ wentOn }) => wentOn))
  const boundOf = ({ tag, answer }: Part) =>
    tag ? Infinity : answer === "absent" && timesAbsence ? Math.min(absenceMs, history.ttlMs) : history.ttlMs
  const versionOn = (node: string) => encodeURIComponent(history.versions?.[node] ?? "")

  // A get that waits for a reload takes the stale entry as it ends. A `getMany` may then wait for its other keys.
  const waits = evidence.options("logicalExpiry")?.waitFor !== undefined
  const servedAt = ({ member, node, began, ended }: Ended<Call>, tier: Tier | undefined) =>
    waits && tier === "stale" && member === "get" && evidence.faults(["pause"], node, began, ended).length === 0
      ? ended
      : began

  const lookupsWith = indexBy(
    evidence.lookups.items,
    ({ node, result, key }) => [`${versionOn(node)} ${result} ${key}`],
    (lookups, name) => {
      const [version, answer, ...key] = name.split(" ")
      const sets = rowsOf(evidence)(key.join(" "))
        .sets(answer!)
        .filter(({ node }) => versionOn(node) === version)
      return new Ratchet(
        [...lookups, ...sets],
        (source) => source.began,
        (source) => source.ended,
      )
    },
  )

  for (const { call, key, answer, tier, parts } of evidence.readings) {
    if (typeof answer !== "number" && (answer !== "absent" || mayBeFiltered(tier))) continue
    const source = lookupsWith(`${versionOn(call.node)} ${answer} ${key}`).before(call.ended)
    const returned = `${whose(call)} returned ${valueText(answer)}`
    if (source === undefined) {
      return { message: `${returned}, which no lookup or set had given.`, key, from: call.began, to: call.ended }
    }
    const age = servedAt(call, tier) - source.ended
    const ownMs = Math.min(freshMs, ...parts.map(boundOf))
    const life = answer === "absent" ? absenceMs : ownMs + (call.nested || call.member === "getSuccess" ? 0 : staleMs)
    const limit = life + delayMs + longerLifeMs + lagMs
    if (age <= limit) continue
    // Whoever arrives while a result is on its way to the store is given it, however short its ttl.
    const delayed = evidence.timeIn([...CUT_OFF, "pause"], source.node, source.ended, source.ended + leaseMs)
    if (age <= Math.max(limit + history.skewMs, delayed + evidence.trips * history.roundTripMs)) continue
    const message = `${returned} ${ms(age)} after it was last read from the database, but it may be kept for ${ms(limit)}.`
    return { message, key, from: source.began, to: call.ended }
  }
  return outlivedDeadline(evidence)
}
