import type { Call, Lookup } from "../../History.ts"
import type { Ended, Evidence } from "./evidence.ts"

/** The caller whose leaving stopped a lookup: it gave up at that very moment, and no timeout or shutdown came with it. */
export const abandonedBy = (evidence: Evidence, lookup: Ended<Lookup>): Ended<Call> | undefined => {
  const { node, key, ended, result } = lookup
  if (result !== "interrupted" || evidence.deadlineOf(lookup) <= ended + 1) return undefined
  if (evidence.faults(["stop"], node, ended, ended).length > 0) return undefined
  return evidence
    .callsOf(key)
    .during(ended - 0.5, ended + 0.5)
    .find((call) => call.node === node && call.outcome?._tag === "Interrupted" && call.ended <= ended + 0.5)
}
