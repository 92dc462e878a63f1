import type { Lookup } from "../../History.ts"
import { CUT_OFF, type Ended, type Evidence, type Finding } from "./evidence.ts"

/** Whether a fault explains why, at time `at`, this lookup might be running without a lease. */
const mayLackLease = (evidence: Evidence, { node, key, began }: Ended<Lookup>, at: number): boolean => {
  const { leaseMs, leadMs, history } = evidence
  const claimed = began - leadMs - evidence.timeIn(["pause"], node, began - leadMs, began)
  if (evidence.losses(key, claimed, at).length > 0) return true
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
  }
  return undefined
}
