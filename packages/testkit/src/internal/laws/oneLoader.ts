import type { Call, Lookup } from "../../History.ts"
import { INTENT_MS, NOTICE_MS } from "./bounds.ts"
import { CUT_OFF, type Ended, type Evidence, type Finding, gaveValue } from "./evidence.ts"
import { mayBeUnstamped } from "./sources.ts"

/** Whether a fault explains why, at time `at`, this lookup might be running without a lease. */
const mayLackLease = (evidence: Evidence, lookup: Ended<Lookup>, at: number): boolean => {
  const { node, key, began } = lookup
  const { leaseMs, leadMs, history } = evidence
  const claimed = began - leadMs - evidence.timeIn(["pause"], node, began - leadMs, began)
  if (evidence.losses(key, claimed, at).length > 0 || evidence.isOverdue(lookup, at)) return true
  // A lease is renewed every third of its length, so two thirds are always left, less the renewal's way to the store.
  const safeMs = (2 * leaseMs) / 3 - history.roundTripMs
  const cutOff = evidence.faults(CUT_OFF, node, claimed, at)
  if (cutOff.some((fault) => fault.began <= began || fault.began + safeMs <= at)) return true
  return evidence.faults(["pause"], node, claimed, at).some((pause) => {
    const from = pause.began - leaseMs
    // A renewal that a short cut has already lost leaves less for the pause.
    return evidence.timeIn(["pause"], node, from, Math.min(pause.ended, at)) >= safeMs || cutOff.length > 0
  })
}

/**
 * The load that `later` repeats: one that its node waited for, that gave its own caller a value, and that nothing
 * disturbed. Loading by turns is as hard on the database as loading side by side.
 */
const repeated = (evidence: Evidence, later: Ended<Lookup>): Ended<Lookup> | undefined => {
  const { key, node, began } = later
  // A read, a test of the filter, a call that is already under way and two claims, with a poll between them.
  const joinMs = 6 * evidence.history.roundTripMs + NOTICE_MS + evidence.declared.delayMs
  const getsAt = (node: string, time: number) =>
    evidence
      .callsOf(key)
      .during(time, time)
      .filter((call) => call.node === node && call.member === "get")
  const answered = ({ outcome }: Call) => outcome?._tag === "Success" && outcome.answers?.[0] !== "degraded"
  const waiter = getsAt(node, began)[0]
  if (waiter === undefined) return undefined
  return evidence
    .lookupsOf(key)
    .during(waiter.began + joinMs, began)
    .find((earlier) => {
      if (earlier.node === node || earlier.ended > began || earlier.ended - earlier.began <= joinMs) return false
      if (!gaveValue(earlier) || !evidence.sameVersion(earlier.node, node)) return false
      if (!getsAt(earlier.node, earlier.began).some((get) => answered(get) && get.ended >= earlier.ended)) return false
      // A value that ends with an inner one may have ended before its lookup did.
      if (evidence.history.ttlIsDeadline && earlier.uses) return false
      const from = earlier.began - evidence.leadMs - INTENT_MS - 2 * (evidence.history.holdMs ?? 0)
      if (evidence.trips > 2 && mayBeUnstamped(evidence, from, began)) return false
      const others = [...evidence.callsOf(key).during(from, began), ...evidence.clears.during(from, began)]
      return (
        others.every(({ member }) => member.startsWith("get")) &&
        evidence.faults([...CUT_OFF, "pause", "crash"], undefined, from, began).length === 0 &&
        evidence.losses(key, from, began).length === 0
      )
    })
}

export const oneLoader = (evidence: Evidence, acrossNodes: boolean): Finding | undefined => {
  for (const later of evidence.lookups.items) {
    const { key, node, began } = later
    for (const earlier of evidence.lookupsOf(key).during(began, began)) {
      if (earlier === later || earlier.ended <= began) continue
      const apart = earlier.node !== node
      if (apart && (!acrossNodes || mayLackLease(evidence, earlier, began) || mayLackLease(evidence, later, began))) {
        continue
      }
      const message = `${node} began a lookup of ${key} while ${apart ? `${earlier.node}'s` : "its own"} was still running.`
      return { message, key, from: earlier.began, to: began }
    }
    const earlier = acrossNodes ? repeated(evidence, later) : undefined
    if (earlier !== undefined) {
      const message = `${node} waited for ${earlier.node}'s lookup of ${key}, and then looked it up again, though nothing had changed.`
      return { message, key, from: earlier.began, to: began }
    }
  }
  return undefined
}
