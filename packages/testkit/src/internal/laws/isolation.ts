import type { Call } from "../../History.ts"
import { whose } from "../words.ts"
import { abandonedBy } from "./abandonment.ts"
import { uncaused } from "./causes.ts"
import { CUT_OFF, type Ended, type Evidence, type Finding, isRead } from "./evidence.ts"

const blame = (evidence: Evidence, call: Ended<Call>): string | undefined => {
  const { outcome } = call
  if (outcome?._tag === "Defect") return `died: ${outcome.message}`
  if (outcome?._tag === "Interrupted" && !outcome.cancelled) return "was interrupted, but its caller had not given up."
  return uncaused(evidence, call)
}

/** A lookup that had the context of a caller whom it was not for, or that one caller took away from the others. */
const disturbed = (evidence: Evidence): Finding | undefined => {
  const waitsAcrossNodes = evidence.options("distributedMutex") !== undefined
  for (const lookup of evidence.lookups.items) {
    const { node, key, began, ended } = lookup
    const subject = `${node}'s lookup of ${key}`
    if (lookup.intruded)
      return { message: `${subject} saw the context of a caller that is not its own.`, key, to: began }
    const leaver = abandonedBy(evidence, lookup)
    if (leaver === undefined) continue
    const waiter = evidence
      .callsOf(key)
      .during(ended, ended)
      .find((call) => isRead(call) && call.ended > ended + 1 && (waitsAcrossNodes || call.node === node))
    if (waiter === undefined) continue
    return {
      message: `${subject} was stopped when one caller gave up, while ${whose(waiter)} still waited.`,
      key,
      from: began,
      to: ended,
    }
  }
  return undefined
}

export const isolation = (evidence: Evidence): Finding | undefined => {
  for (const call of evidence.calls) {
    const fault = blame(evidence, call)
    if (fault === undefined) continue
    const key = call.keys.length === 1 ? call.keys[0] : undefined
    return { message: `${whose(call)} ${fault}`, key, from: call.began, to: call.ended }
  }
  for (const { node, at, kind } of evidence.history.leaks ?? []) {
    // A node cannot release a lease that it has not heard of, or that it cannot reach.
    if (kind === "lease" && evidence.faults(CUT_OFF, node, at - evidence.leaseMs, at).length > 0) continue
    // Nothing can end a lookup that ignores its interruption, and closing waits for one only until its timeout.
    const stuck = evidence.lookups
      .during(at, at)
      .some((lookup) => lookup.node === node && evidence.isOverdue(lookup, at))
    if (stuck && (kind === "fiber" || kind === "timer")) continue
    return { message: `${node} left a ${kind} behind when its scope closed.`, from: at, to: at }
  }
  return disturbed(evidence)
}
