import type { Call, Lookup } from "../../History.ts"
import type { Ended, Evidence } from "./evidence.ts"

/** The caller whose leaving stopped a lookup: it gave up at that very moment, and no timeout or shutdown came with it. */
export const abandonedBy = (evidence: Evidence, lookup: Ended<Lookup>): Ended<Call> | undefined => {
  const { node, key, ended, result } = lookup
  if (result !== "interrupted" || evidence.deadlineOf(lookup) <= ended + 1) return undefined
  if (evidence.faults(["stop"], node, ended, ended).length > 0) return undefined
  // A call of `lookupMany` that needs one of its own keys is stopped with its nested gets, and made again.
  const isParted = (call: Ended<Call>) =>
    call.within !== undefined && call.node === node && Math.abs(call.ended - ended) < 0.5
  if (evidence.history.batched && evidence.calls.some(isParted)) return undefined
  return evidence
    .callsOf(key)
    .during(ended - 0.5, ended + 0.5)
    .filter(({ stoppedBy }) => stoppedBy === lookup.stoppedBy)
    .find((call) => call.node === node && call.outcome?._tag === "Interrupted" && call.ended <= ended + 0.5)
}
