import type { Call, Lookup } from "../../History.ts"
import { ms, whose } from "../words.ts"
import { abandonedBy } from "./abandonment.ts"
import { GRACE_MS, NOTICE_MS } from "./bounds.ts"
import { CUT_OFF, type Ended, type Evidence, type Finding, gaveValue, isRead } from "./evidence.ts"

/** "A few load times": the load that a get arrives in, the one that it is told of, the one that answers it, and one more. */
const LOADS = 4

/** The longest that a get may wait for this key, given the lookups and the faults that it met. */
const allowance = (evidence: Evidence, call: Ended<Call>, key: string, end: number, roundMs: number): number => {
  const { leaseMs, leadMs } = evidence
  const { loadTimeoutMs } = evidence.history
  // One caller's leaving excuses nobody else's wait, and a nested get does not queue behind its own lookup or batch.
  const own = call.within === undefined ? [] : evidence.lookupsOn(call.node, call.within, call.began, call.began)
  const isOwn = ({ node, key, batch }: Lookup) =>
    node === call.node && (key === call.within || (batch !== undefined && own.some((each) => each.batch === batch)))
  const counts = (lookup: Ended<Lookup>) => abandonedBy(evidence, lookup) === undefined && !isOwn(lookup)
  const isFruitful = (lookup: Ended<Lookup>) =>
    lookup.key === key &&
    gaveValue(lookup) &&
    evidence.sameVersion(lookup.node, call.node) &&
    lookup.ended - lookup.began < loadTimeoutMs

  // A lookup that gave no value in time brings nobody closer, nor does one of another version. In a bulkhead a lookup of
  // any key may be ahead in the queue, and so it may in the reloader for a reader who waits for that.
  const queued = evidence.options("bulkhead") !== undefined || evidence.options("logicalExpiry")?.waitFor !== undefined
  let longest = 0
  let allowed = 0
  for (const lookup of (queued ? evidence.lookups : evidence.lookupsOf(key)).during(call.began, end).filter(counts)) {
    const { node, began } = lookup
    const ended = Math.min(lookup.ended, end)
    if (isFruitful(lookup)) longest = Math.max(longest, ended - began)
    if (isFruitful(lookup) && evidence.deadlineOf(lookup) > lookup.ended) continue
    // Another node's lookup loses its lease at its timeout, but keeps its seat in a bulkhead for as long as it runs.
    const outOfTheWay = node === call.node || queued ? ended : Math.min(ended, began + loadTimeoutMs + GRACE_MS)
    allowed += Math.max(0, outOfTheWay - Math.max(began, call.began)) + roundMs
  }
  allowed += LOADS * (longest + roundMs)

  // A key of a `lookupMany` call that failed has its answer only once the retries of the others have ended.
  for (const failed of evidence.lookupsOf(key).during(call.began - loadTimeoutMs, end)) {
    if (failed.result !== "failed" || failed.batch === undefined) continue
    const near = evidence.lookupsOn(failed.node, undefined, failed.began, end)
    const keys = near.flatMap((each) => (each.batch === failed.batch ? [each.key] : []))
    if (keys.length < 2) continue
    let until = failed.ended
    for (const { key, began, ended } of near)
      if (keys.includes(key) && began >= until && began < until + 1) until = Math.min(ended, end)
    allowed += Math.max(0, until - Math.max(failed.ended, call.began))
  }

  // A lookup gives up its seat while its get waits, and then queues for one in its own cache's bulkhead.
  if (call.withinOuter !== undefined && evidence.options("bulkhead") !== undefined) {
    for (const { node, key, began, ended = end } of evidence.history.outer?.lookups ?? []) {
      if (node !== call.node || key === call.withinOuter) continue
      allowed += Math.max(0, Math.min(ended, end) - Math.max(began, call.began))
    }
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
  const roundMs = evidence.trips * history.roundTripMs + NOTICE_MS + evidence.declared.delayMs
  for (const call of evidence.calls) {
    const end = Math.min(call.ended, history.ended)
    const took = end - call.began
    if (took <= LOADS * roundMs) continue
    // Past a limit, the keys of a `getMany` wait for each other.
    const join = history.pastLimits ? (a: number, b: number) => a + b : Math.max
    // Only gets have a bound of their own. A refresh waits for its node's turn, and a write for its mutation.
    const allowed =
      isRead(call) && call.member !== "refresh"
        ? call.keys.reduce((most, key) => join(most, allowance(evidence, call, key, end, roundMs)), 0)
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
