import type { StoreError } from "../../../store/CacheStore.ts"
import type { Reply } from "../../../store/Protocol.ts"
import { isStoreError } from "../../client/lanes.ts"
import { newToken } from "../../client/token.ts"
import { failOrDie } from "../../codec/attempt.ts"
import type { Flight } from "../flight.ts"
import type { RunningLoad } from "../runningLoad.ts"
import type { Common } from "./common.ts"
import type { Result, State } from "./states.ts"

/** The steps that take a loaded value to the store, and then to the waiters. */
export interface Storing<F, A> {
  readonly pack: (flight: F, load: RunningLoad, value: A) => State<A>
  readonly commit: (flight: F, result: Result) => State<A>
  readonly committed: (flight: F, state: State<A> & { _tag: "Committing" }, reply: Reply | StoreError) => State<A>
}

export const makeStoring = <K, A, E>(common: Common<K, A, E>): Storing<Flight<K, A, E>, A> => {
  type F = Flight<K, A, E>
  const { runtime, session, counters, mark, results, dispatch, nonsense, goRound, release, overtakenAt, fail } = common

  const pack = (flight: F, load: RunningLoad, value: A): State<A> => {
    let result: ReturnType<typeof results.pack>
    try {
      result = results.pack(flight.key, load, value)
    } catch (error) {
      const overtaken = overtakenAt(load)
      return fail(flight, (waiter) => (waiter.began < overtaken ? failOrDie(error) : undefined))
    }
    if (flight.waiters.size > 0 && flight.hasOnly("probe")) return commit(flight, { ...result, storable: false })
    if (result.proving === undefined) return commit(flight, result)
    runtime.fork(result.proving).addObserver((exit) => dispatch(flight, { _tag: "Proved", exit }))
    return { _tag: "Proving", result }
  }

  const commit = (flight: F, result: Result): State<A> => {
    const { lease, announce } = flight
    const { load, storable } = result
    // An invalidation that this process still owes would have voided the lease.
    if (lease === undefined || !storable || session.distrusts(flight.id)) {
      const origin = load.storeDown && storable ? "outage" : "once"
      return release(flight, () => results.offer(flight, result, origin, load.began))
    }
    const sent = mark()
    const stamp = common.copies && result.packed.ttlMs > 0 ? newToken() : undefined
    flight.lease = undefined
    lease.commit(result.packed, flight, stamp, (reply) => dispatch(flight, { _tag: "LeaseEnded", reply }))
    return { _tag: "Committing", result, sent, announce, stamp }
  }

  const committed = (flight: F, state: State<A> & { _tag: "Committing" }, reply: Reply | StoreError): State<A> => {
    const result = flight.isChange ? { ...state.result, committed: !isStoreError(reply) } : state.result
    if (reply?._tag !== "Accepted" && reply?._tag !== "Refused" && !isStoreError(reply)) throw nonsense()
    if (reply._tag === "Refused" || result.proof?.basis.unproven) counters.refusedCommits++
    if (state.announce) session.emit({ _tag: "Changed", key: flight.id })
    // An accepted commit proves that nothing changed the key before it was sent.
    if (reply._tag === "Accepted")
      results.offer(flight, result, result.packed.ttlMs > 0 ? "store" : "once", state.sent, state.stamp)
    else results.offer(flight, result, isStoreError(reply) ? "outage" : "once", result.load.began)
    return goRound(flight)
  }

  return { pack, commit, committed }
}
