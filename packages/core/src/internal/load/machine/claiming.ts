import * as Effect from "effect/Effect"
import { CacheError } from "../../../CacheError.ts"
import type { StoreError } from "../../../store/CacheStore.ts"
import type { ClaimReply } from "../../../store/Protocol.ts"
import { traced } from "../../telemetry.ts"
import { dismissReloads, nothingToDo } from "../claim.ts"
import type { Flight } from "../flight.ts"
import { makeLeases } from "../lease.ts"
import { outwait } from "../leaseWait.ts"
import type { Common } from "./common.ts"
import { DONE, type State } from "./states.ts"

/** Makes the step that acts on the answer to a claim. */
export const makeClaimed = <K, A, E>(
  common: Common<K, A, E>,
): ((flight: Flight<K, A, E>, reply: ClaimReply | StoreError) => State<A>) => {
  const { name, runtime, counters, verify, policy, dispatch, claims, nonsense, goRound, inTurn } = common
  const takeLease = makeLeases(common, common.leaseMs)

  return (flight, reply) => {
    switch (reply?._tag) {
      case "Granted":
        // While a key is being written or held, the source and the store may rightly differ.
        if (reply.voided) flight.answer(({ kind }) => (kind === "probe" ? nothingToDo : undefined))
        flight.lease = takeLease({ key: flight.id, owner: claims.owner, number: reply.number })
        return inTurn(flight, { _tag: "Starting", storeDown: false })
      case "Filled":
      case "HandedOff": {
        const entry = claims.decode(flight, reply)
        if (entry?.from !== undefined) {
          verify(entry, (entry, checked) => dispatch(flight, { _tag: "Verified", entry, checked }))
          return { _tag: "Verifying", reply }
        }
        claims.offer(flight, reply, entry, Infinity)
        return goRound(flight)
      }
      case "Busy": {
        dismissReloads(flight)
        if (flight.waiters.size === 0) return DONE
        if (policy === undefined) return inTurn(flight, { _tag: "Starting", storeDown: false })
        counters.leaseWaits++
        const wait = outwait(common, claims, flight, reply, policy.maxWaitMs)
        runtime
          .fork(traced(wait, "seawall.wait", { "seawall.cache": name }, flight.trace))
          .addObserver((exit) => dispatch(flight, { _tag: "Outwaited", exit }))
        return { _tag: "Outwaiting" }
      }
      case "StoreError": {
        dismissReloads(flight)
        counters.storeErrors++
        if (policy?.onStoreDown !== "fail") return inTurn(flight, { _tag: "Starting", storeDown: true })
        const detail = `the store did not answer (${reply.message}), and withDistributedMutex has onStoreDown: "fail", so the lookup was not called.`
        const reason = { _tag: "StoreUnavailable", detail, mutationRan: false } as const
        const failure = Effect.fail(new CacheError({ cache: name, reason }))
        flight.answer(() => failure)
        return goRound(flight)
      }
      default:
        throw nonsense()
    }
  }
}
