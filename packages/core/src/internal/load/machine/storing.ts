import type * as Exit from "effect/Exit"
import type { UnstoredCause } from "../../../Cache.ts"
import type { StoreError } from "../../../store/CacheStore.ts"
import type { Reply } from "../../../store/Protocol.ts"
import { isStoreError } from "../../runtime/batcher.ts"
import { newToken } from "../../runtime/token.ts"
import { failOrDie } from "../../codec/attempt.ts"
import type { Proof } from "../../tags/prove.ts"
import { countUnstored } from "../../telemetry.ts"
import type { Flight } from "../flight.ts"
import type { Result } from "../results.ts"
import type { RunningLoad } from "../../lookup/runningLoad.ts"
import { type Common, orThrow } from "./common.ts"

/** Makes the steps that take a loaded value to the store, and then to the waiters. */
export const makeStore = <K, A, E>(
  common: Common<K, A, E>,
): ((flight: Flight<K, A, E>, load: RunningLoad, value: A) => void) => {
  const { runtime, session, counters, mark, results, next, nonsense, goRound, release, fail } = common

  /** A cause that would keep the next load's value out too comes first. A probe's value is not meant to be stored. */
  const account = ({ load, storable, unfit }: Result, otherwise: UnstoredCause | undefined) => {
    const isProbe = !storable && unfit === undefined
    const cause = isProbe ? undefined : (unfit ?? otherwise)
    if (cause !== undefined) countUnstored(counters, cause)
    load.span?.conclude(cause)
  }

  const commit = (flight: Flight<K, A, E>, result: Result) => {
    const { announce, isChange } = flight
    const { load, storable, packed, proof } = result
    // An invalidation that this process still owes would have voided the lease.
    if (flight.lease === undefined || !storable || session.distrusts(flight.id)) {
      account(result, load.storeDown || flight.lease !== undefined ? "storeDown" : "loadedElsewhere")
      const origin = load.storeDown && storable ? "outage" : "once"
      return release(flight, () => results.offer(flight, result, origin, load.began))
    }
    const sent = mark()
    const stamp = common.copies && packed.ttlMs > 0 ? newToken() : undefined
    const committed = (reply: Reply | StoreError) => {
      const answered = isChange ? { ...result, committed: !isStoreError(reply) } : result
      if (reply?._tag !== "Accepted" && reply?._tag !== "Refused" && !isStoreError(reply)) throw nonsense()
      if (reply._tag === "Refused" || proof?.basis.unproven) counters.refusedCommits++
      account(result, isStoreError(reply) ? "storeDown" : reply._tag === "Refused" ? "invalidated" : proof?.cause)
      if (announce) session.emit({ _tag: "Changed", key: flight.id })
      // An accepted commit proves that nothing changed the key before it was sent.
      if (reply._tag === "Accepted") results.offer(flight, answered, packed.ttlMs > 0 ? "store" : "once", sent, stamp)
      else results.offer(flight, answered, isStoreError(reply) ? "outage" : "once", load.began)
      goRound(flight)
    }
    flight.takeLease()!.commit(packed, flight, stamp, (reply) => next(flight, () => committed(reply)))
  }

  return (flight, load, value) => {
    let result: ReturnType<typeof results.pack>
    try {
      result = results.pack(flight.key, load, value)
    } catch (error) {
      const overtaken = results.overtakenAt(load)
      return fail(flight, (waiter) => (waiter.began < overtaken ? failOrDie(error) : undefined))
    }
    if (flight.waiters.size > 0 && flight.hasOnly("probe"))
      return commit(flight, { ...result, storable: false, unfit: undefined })
    if (result.proving === undefined) return commit(flight, result)
    const proved = (proof: Exit.Exit<Proof>) =>
      commit(flight, results.withProof(result, orThrow(proof), flight.lease?.number ?? 0))
    runtime.fork(result.proving).addObserver((exit) => next(flight, () => proved(exit)))
  }
}
