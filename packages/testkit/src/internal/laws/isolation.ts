import type { Call } from "../../History.ts"
import { whose } from "../words.ts"
import { CUT_OFF, type Ended, type Evidence, type Finding } from "./evidence.ts"

const blame = (evidence: Evidence, { outcome, keys, node, began, ended }: Ended<Call>): string | undefined => {
  if (outcome?._tag === "Defect") return `died: ${outcome.message}`
  if (outcome?._tag === "Interrupted" && !outcome.cancelled) return "was interrupted, but its caller had not given up."
  if (outcome?._tag !== "Failure" || outcome.error !== "lookup") return undefined
  const from = began - evidence.history.roundTripMs - 1
  const met = (key: string) =>
    evidence
      .lookupsOf(key)
      .during(from, ended)
      .some((lookup) => lookup.result === "failed" && lookup.node === node && lookup.ended <= ended)
  return keys.some(met) ? undefined : "failed with the error of a lookup that had ended before it began."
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
  return undefined
}
