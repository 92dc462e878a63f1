import type { Tier } from "../../History.ts"
import { ms, valueText, whose } from "../words.ts"
import { rowsOf } from "./barriers.ts"
import { CUT_OFF, type Evidence, type Finding } from "./evidence.ts"
import { indexBy, Ratchet } from "./search.ts"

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
  const versionOn = (node: string) => encodeURIComponent(history.versions?.[node] ?? "")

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

  for (const { call, key, answer, tier } of evidence.readings) {
    if (typeof answer !== "number" && (answer !== "absent" || mayBeFiltered(tier))) continue
    const source = lookupsWith(`${versionOn(call.node)} ${answer} ${key}`).before(call.ended)
    const returned = `${whose(call)} returned ${valueText(answer)}`
    if (source === undefined) {
      return { message: `${returned}, which no lookup or set had given.`, key, from: call.began, to: call.ended }
    }
    const age = call.began - source.ended
    const life = answer === "absent" ? absenceMs : freshMs + (call.nested || call.member === "getSuccess" ? 0 : staleMs)
    const limit = life + delayMs + longerLifeMs + lagMs
    if (age <= limit) continue
    // Whoever arrives while a result is on its way to the store is given it, however short its ttl.
    const delayed = evidence.timeIn([...CUT_OFF, "pause"], source.node, source.ended, source.ended + leaseMs)
    if (age <= Math.max(limit + history.skewMs, delayed + evidence.trips * history.roundTripMs)) continue
    const message = `${returned} ${ms(age)} after it was last read from the database, but it may be kept for ${ms(limit)}.`
    return { message, key, from: source.began, to: call.ended }
  }
  return undefined
}
