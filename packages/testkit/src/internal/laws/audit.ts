import { AUDIT_GRACE_MS } from "./bounds.ts"
import { type Evidence, type Finding, isRead, isWrite } from "./evidence.ts"
import { sourceOf } from "./sources.ts"

/** Whether each change of a row was announced in time. A `set` need not be what the source gives. */
const isAllAnnounced = ({ history, calls }: Evidence) =>
  history.revisions.every(({ node, began }) => node !== undefined || began < 0) &&
  calls.every(
    (call) =>
      isRead(call) ||
      (call.outcome?._tag === "Success" &&
        call.member !== "set" &&
        (isWrite(call) || call.ended - call.began < AUDIT_GRACE_MS)),
  )

/** Whether all the lookups of a key make their values of the same things. */
const isRepeatable = ({ lookups, lookupsOf }: Evidence) =>
  lookups.items.every(({ key, uses = [] }) => uses.join() === (lookupsOf(key).items[0]!.uses ?? []).join())

/** With nothing to explain it, an audit's finding is an old value that the cache kept, or else a false alarm. */
export const falseAlarm = (evidence: Evidence): Finding | undefined => {
  const { staleFound = 0, faults, ended } = evidence.history
  if (staleFound === 0) return undefined
  const explained =
    faults.some(
      ({ kind, began }) => began < ended && kind !== "entryLoss" && kind !== "filterLoss" && kind !== "stampLoss",
    ) ||
    ![evidence, sourceOf(evidence, {}), sourceOf(evidence, { tag: true })].every(isAllAnnounced) ||
    ![evidence, sourceOf(evidence, {})].every(isRepeatable)
  return explained
    ? undefined
    : { message: "The audit found an old value, though every change was announced and nothing failed." }
}
