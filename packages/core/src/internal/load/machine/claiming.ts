import * as Effect from "effect/Effect"
import { CacheError } from "../../../CacheError.ts"
import { traced } from "../../telemetry.ts"
import { dismissReloads, nothingToDo } from "../claim.ts"
import type { Flight } from "../flight.ts"
import { makeLeases } from "../lease.ts"
import { outwait } from "../leaseWait.ts"
import { type Claimed, type Common, orThrow } from "./common.ts"

/** Makes the step that acts on the answer to a claim. */
export const makeClaimed = <K, A, E>(
  common: Common<K, A, E>,
  load: (flight: Flight<K, A, E>, storeDown: boolean) => void,
): Claimed<K, A, E> => {
  const { name, runtime, counters, verify, policy, claims, next, nonsense, goRound, inTurn } = common
  const takeLease = makeLeases(common, claims.leaseMs)

  const claimed: Claimed<K, A, E> = (flight, reply) => {
    switch (reply?._tag) {
      case "Granted":
        // While a key is being written or held, the source and the store may rightly differ.
        if (reply.voided) flight.answer(({ kind }) => (kind === "probe" ? nothingToDo : undefined))
        flight.lease = takeLease({ key: flight.id, owner: claims.owner, number: reply.number })
        return inTurn(flight, () => load(flight, false))
      case "Filled":
      case "HandedOff": {
        const found = claims.decode(reply)
        const offer = (entry: typeof found, checked: number) =>
          next(flight, () => {
            claims.offer(flight, reply, entry, checked)
            goRound(flight)
          })
        return found?.from === undefined ? offer(found, Infinity) : verify(found, offer)
      }
      case "Busy": {
        dismissReloads(flight)
        if (flight.waiters.size === 0) return goRound(flight)
        if (policy === undefined) return inTurn(flight, () => load(flight, false))
        counters.leaseWaits++
        flight.contended = true
        const wait = outwait(common, claims, flight, reply, policy.maxWaitMs)
        const waited = runtime.fork(traced(wait, "seawall.wait", { "seawall.cache": name }, flight.trace))
        return void waited.addObserver((exit) =>
          next(flight, () => {
            const last = orThrow(exit)
            return last === undefined ? goRound(flight) : claimed(flight, last)
          }),
        )
      }
      case "StoreError": {
        dismissReloads(flight)
        counters.storeErrors++
        if (policy?.onStoreDown !== "fail") return inTurn(flight, () => load(flight, true))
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
  return claimed
}
