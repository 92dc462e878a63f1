/**
 * What must have happened for a call to fail. Without this, a cache could keep every law by refusing to answer.
 *
 * @module
 */
import type { Call, Lookup } from "../../History.ts"
import { CUT_OFF, DEAFENING, type Ended, type Evidence, gaveValue, isRead, isWrite } from "./evidence.ts"

type Cause = (evidence: Evidence, call: Ended<Call>, key: string) => boolean

/** The earliest that the load whose failure a call was given can have ended. */
const since = ({ history, declared }: Evidence, { began }: Ended<Call>) =>
  began - history.roundTripMs - declared.delayMs - 1

const outOfTouch = (evidence: Evidence, call: Ended<Call>) =>
  evidence.faults([...CUT_OFF, "pause"], call.node, since(evidence, call), call.ended).length > 0

/** Whether the caller's node had surely heard of a change that came after the lookup began, when the call did. */
const overtaken = (evidence: Evidence, call: Ended<Call>, lookup: Ended<Lookup>) =>
  [
    ...evidence.callsOf(lookup.key).during(lookup.began, call.began),
    ...evidence.clears.during(lookup.began, call.began),
  ].some((change) => {
    if (isRead(change) || change.outcome?._tag !== "Success" || change.began < lookup.began) return false
    if (change.node === call.node) return change.ended < call.began - evidence.declared.lagMs
    const heardBy = evidence.heardBy(change.ended)
    return (
      heardBy < call.began - evidence.declared.lagMs &&
      evidence.faults(DEAFENING, call.node, change.began, heardBy).length === 0
    )
  })

/** A key of a `lookupMany` call has its error only once the retries of the others have ended. They run one after another. */
const retriedSince = (evidence: Evidence, call: Ended<Call>) => {
  let from = since(evidence, call)
  if (!evidence.history.batched) return from
  const lookups = evidence.lookupsOn(call.node, undefined, from - evidence.history.loadTimeoutMs, call.ended)
  for (const { began, ended } of [...lookups].reverse()) if (ended >= from) from = Math.min(from, began - 1)
  return from
}

const failedLookups = (evidence: Evidence, call: Ended<Call>, key: string) =>
  evidence
    .lookupsOn(call.node, key, retriedSince(evidence, call), call.ended)
    .filter(({ result, ended }) => result === "failed" && ended <= call.ended)

const lookupFailed: Cause = (evidence, call, key) =>
  failedLookups(evidence, call, key).some((lookup) => !overtaken(evidence, call, lookup))

const timedOut: Cause = (evidence, call, key) => {
  const { node, began, ended } = call
  const { loadTimeoutMs } = evidence.history
  // Whoever came in the last half of a load's time waits for a new one.
  if (ended - began + evidence.declared.lagMs + 1 < loadTimeoutMs / 2) return false
  // Whoever began after a change waits for a new load, or for the next timeout of one that will not stop.
  const due = (lookup: Ended<Lookup>) =>
    evidence.deadlineOf(lookup) + (overtaken(evidence, call, lookup) ? loadTimeoutMs : 0) <= ended + 1
  if (evidence.lookupsOn(node, key, since(evidence, call), ended).some(due)) return true
  if (evidence.prompt) return false
  // A load that is held back may time out before its lookup has begun.
  const from = began - loadTimeoutMs
  const queued =
    evidence.options("bulkhead") !== undefined && evidence.lookupsOn(node, undefined, from, ended).length > 0
  return queued || evidence.declared.delayMs > 0 || evidence.faults(["pause"], node, from, ended).length > 0
}

const waitedLong: Cause = (evidence, { began, ended }) =>
  ended - began + 1 >= (evidence.number("distributedMutex", "maxWait") ?? Infinity)

const storeDown: Cause = (evidence, call) =>
  evidence.options("distributedMutex")?.onStoreDown === "fail" && outOfTouch(evidence, call)

const bulkheadFull: Cause = (evidence, call) => {
  const seats = evidence.number("bulkhead", "concurrency")
  if (seats === undefined) return false
  // Each key has one load at a time.
  const keys = new Set([...evidence.history.revisions, ...evidence.lookups.items].map(({ key }) => key))
  for (const { keys: asked } of evidence.calls) for (const key of asked) keys.add(key)
  if (keys.size <= seats + evidence.number("bulkhead", "queue")!) return false
  const running = evidence.lookupsOn(call.node, undefined, since(evidence, call), call.ended)
  return running.length >= seats || evidence.declared.delayMs > 0
}

const circuitOpen: Cause = (evidence, call) => {
  const openFor = evidence.number("circuitBreaker", "openFor")
  if (openFor === undefined) return false
  const lookups = evidence.lookupsOn(call.node, undefined, -Infinity, call.ended)
  const failures = lookups.filter(
    (lookup) => (!gaveValue(lookup) && !lookup.exempt) || evidence.deadlineOf(lookup) <= lookup.ended,
  )
  const needed = evidence.number("circuitBreaker", "minimumCalls")! * evidence.number("circuitBreaker", "failureRate")!
  // It opens as a lookup ends, and stays shut to others while its probe runs.
  return failures.length >= needed && lookups.some(({ ended }) => ended + openFor >= since(evidence, call))
}

const CAUSES: ReadonlyMap<string, readonly [Cause, lacking: string]> = new Map([
  ["LoadTimeout", [timedOut, "no load that it could take had run for that long"]],
  ["LockTimeout", [waitedLong, "it had not waited for maxWait"]],
  ["StoreUnavailable", [storeDown, 'that takes a store that is out of reach, and onStoreDown: "fail"']],
  ["Overloaded", [bulkheadFull, "no bulkhead was full"]],
  ["CircuitOpen", [circuitOpen, "too few lookups had failed lately"]],
])

const ADVICE = "A strategy that turns calls away on purpose must say so, with options: { mayRefuse: true }."

const uncausedRead = (evidence: Evidence, call: Ended<Call>, error: string): string | undefined => {
  const met = (cause: Cause) => call.keys.some((key) => cause(evidence, call, key))
  if (error === "orphaned") return "failed because another caller, whose services the lookup had, gave up."
  if (error === "lookup") {
    if (met(lookupFailed)) return undefined
    const late = call.keys.some((key) => failedLookups(evidence, call, key).length > 0)
    return `failed with the error of a lookup that had ${late ? "been overtaken by a change" : "ended"} before it began.`
  }
  if (evidence.says("mayRefuse")) return undefined
  const known = CAUSES.get(error)
  if (known !== undefined) return met(known[0]) ? undefined : `failed with ${error}, but ${known[1]}. ${ADVICE}`
  // A strategy may give any failure a name of its own.
  return met(anyCause) ? undefined : `failed, though its lookup had not, and nothing else had gone wrong. ${ADVICE}`
}

const anyCause: Cause = (...args) => lookupFailed(...args) || [...CAUSES.values()].some(([cause]) => cause(...args))

/** Whether a get may be in a retry of a `lookupMany` call, which is given the errors that the call's gets have had. */
const repeatsError = (evidence: Evidence, call: Ended<Call>) =>
  call.nested === true &&
  evidence.history.batched === true &&
  call.keys.some((key) =>
    evidence
      .callsOf(key)
      .during(call.began - evidence.history.loadTimeoutMs, call.began)
      .some(
        ({ nested, node, ended, outcome }) =>
          nested && node === call.node && ended < call.began && outcome?._tag === "Failure",
      ),
  )

/** Says what is missing, for a call that failed or fell back with nothing to explain it. */
export const uncaused = (evidence: Evidence, call: Ended<Call>): string | undefined => {
  const { outcome, keys } = call
  if (outcome?._tag === "Success") {
    const baseless = outcome.answers?.some(
      (answer, index) => answer === "degraded" && !anyCause(evidence, call, keys[index]!),
    )
    return baseless && !evidence.says("mayRefuse")
      ? `was answered by the fallback, though nothing had gone wrong. ${ADVICE}`
      : undefined
  }
  if (outcome?._tag !== "Failure" || repeatsError(evidence, call)) return undefined
  if (call.member === "refresh" && outcome.error === "StoreUnavailable" && outOfTouch(evidence, call)) return undefined
  if (isRead(call)) return uncausedRead(evidence, call, outcome.error)
  // A mutation's own error may have any name.
  if ((isWrite(call) && outcome.error !== "StoreUnavailable") || outOfTouch(evidence, call)) return undefined
  return `failed with ${outcome.error}, but its node was in touch with the store.`
}
