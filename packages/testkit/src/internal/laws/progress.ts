import type { Call } from "../../History.ts"
import { ms, whose } from "../words.ts"
import { NOTICE_MS } from "./bounds.ts"
import { CUT_OFF, type Ended, type Evidence, type Finding, isRead } from "./evidence.ts"

/** "A few load times": the load that a get arrives in, the one that it is told of, the one that answers it, and one more. */
const LOADS = 4

/** The longest that a get may wait for this key, given the lookups and the faults that it met. */
const allowance = (evidence: Evidence, call: Ended<Call>, key: string, end: number, roundMs: number): number => {
  const { leaseMs, leadMs } = evidence
  const lookups = evidence.lookupsOf(key).during(call.began, end)
  const length = (span: { began: number; ended: number }) => Math.min(span.ended, end) - span.began
  let allowed = LOADS * (lookups.reduce((longest, lookup) => Math.max(longest, length(lookup)), 0) + roundMs)

  // A lookup that gave no value brings nobody closer, and in a bulkhead a lookup of any key may be ahead in the queue.
  const queued = evidence.options("bulkhead") !== undefined
  for (const lookup of queued ? evidence.lookups.during(call.began, end) : lookups) {
    const fruitless = typeof lookup.result !== "number" && lookup.result !== "absent"
    if (fruitless || lookup.key !== key) allowed += length(lookup) + roundMs
  }

  for (const fault of evidence.faults([...CUT_OFF, "crash", "pause"], undefined, call.began - leaseMs, end)) {
    const to = fault.kind === "crash" ? fault.began : Math.min(fault.ended, end)
    const from = fault.began - leadMs - leaseMs
    const mayHoldKey = [evidence.callsOf(key), evidence.lookupsOf(key)].some((spans) =>
      spans.during(from, to).some(({ node }) => node === (fault.node ?? node)),
    )
    // The lease of a holder that is gone runs out one term after the store last heard from it.
    if (mayHoldKey) allowed += Math.max(0, to + leaseMs - Math.max(fault.began, call.began)) + roundMs
  }
  return allowed + evidence.losses(key, call.began, end).length * leaseMs
}

export const progress = (evidence: Evidence): Finding | undefined => {
  const { history } = evidence
  const roundMs = 2 * history.roundTripMs + NOTICE_MS
  for (const call of evidence.calls) {
    const end = Math.min(call.ended, history.ended)
    const took = end - call.began
    if (took <= LOADS * roundMs) continue
    // Only gets have a bound of their own. A refresh waits for its node's turn, and a write for its mutation.
    const allowed =
      isRead(call) && call.member !== "refresh"
        ? call.keys.reduce((most, key) => Math.max(most, allowance(evidence, call, key, end, roundMs)), 0)
        : call.ended === Infinity
          ? history.loadTimeoutMs + evidence.timeIn(["pause"], call.node, call.began, end) + 30_000
          : Infinity
    if (took <= allowed) continue
    const what = call.ended === Infinity ? `had not ended after ${ms(took)}` : `took ${ms(took)}`
    const message = `${whose(call)} ${what}, but the lookups and faults that it met explain only ${ms(allowed)}.`
    return { message, key: call.keys.length === 1 ? call.keys[0] : undefined, from: call.began, to: end }
  }
  return undefined
}
