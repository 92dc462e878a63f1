import type { LeasePolicy } from "../../../Hooks.ts"
import * as Options from "../../../Options.ts"
import type { Verify } from "../../stamps/verify.ts"
import type { Gate } from "../caller.ts"
import { type Claims, makeClaims } from "../claim.ts"
import { deliver, type Flight, type Outcome, type Waiter } from "../flight.ts"
import type { Lookups } from "../lookup.ts"
import type { Parts } from "../parts.ts"
import type { Results } from "../results.ts"
import type { RunningLoad } from "../runningLoad.ts"
import { DONE, type Event, GO, type State } from "./states.ts"

/** The lease of a cache without the mutex, which needs one all the same to fence its commits. */
const DEFAULT_LEASE_MS = 3_000

const CLAIMING = { _tag: "Claiming" } as const

export const ignore = (): void => {}

export interface LoadOptions<K, A, E> {
  readonly gate: Gate<A>
  readonly lookups: Lookups<K, A, E>
  readonly results: Results<K, A, E>
  readonly verify: Verify<A>
  readonly policy: LeasePolicy | undefined
}

/** Tells a flight of an event. It never throws. */
export type Dispatch<K, A, E> = (flight: Flight<K, A, E>, event: Event<A, E>) => void

/** What the steps of every stage have at hand. A step gives the flight's next state. */
export interface Common<K, A, E> extends Parts<A>, LoadOptions<K, A, E> {
  readonly dispatch: Dispatch<K, A, E>
  readonly claims: Claims<K, A, E>
  readonly leaseMs: number
  readonly nonsense: () => Error
  /** Claims the key again, unless nobody is waiting. */
  readonly goRound: (flight: Flight<K, A, E>) => State<A>
  /** Stays in a state until the flight's turn in the event loop. */
  readonly inTurn: (flight: Flight<K, A, E>, state: State<A>) => State<A>
  /** Gives the lease back, if there is one, and only then lets `conclude` answer the waiters. */
  readonly release: (flight: Flight<K, A, E>, conclude: () => void) => State<A>
  /** The mark from which a caller needs a later load. A failure is as old as a value to whoever began after a change. */
  readonly overtakenAt: (load: RunningLoad) => number
  readonly fail: (flight: Flight<K, A, E>, failureFor: (waiter: Waiter<A, E>) => Outcome<A, E> | undefined) => State<A>
}

export const makeCommon = <K, A, E>(
  parts: Parts<A>,
  options: LoadOptions<K, A, E>,
  dispatch: Dispatch<K, A, E>,
): Common<K, A, E> => {
  type F = Flight<K, A, E>
  const { name, session, counters } = parts
  const { gate, results, policy } = options
  const leaseMs = Options.wholeMillis(policy?.leaseMs ?? DEFAULT_LEASE_MS)
  const claims = makeClaims<K, A, E>(parts, gate, leaseMs, policy, results.prepare)

  const nonsense = () => new Error(`Cache "${name}": its store gave an answer that the protocol does not have`)

  const goRound = (flight: F): State<A> => {
    if (flight.waiters.size === 0) return DONE
    claims.send(flight, (reply) => dispatch(flight, { _tag: "Claimed", reply }))
    return CLAIMING
  }

  const inTurn = (flight: F, state: State<A>): State<A> => {
    const go = () => session.pace(() => dispatch(flight, GO))
    if (state._tag === "Starting" && flight.reading !== undefined) flight.reading.onRead = go
    else go()
    return state
  }

  const release = (flight: F, conclude: () => void): State<A> => {
    const { lease } = flight
    if (lease === undefined) {
      conclude()
      return goRound(flight)
    }
    flight.lease = undefined
    lease.release((reply) => dispatch(flight, { _tag: "LeaseEnded", reply }))
    return { _tag: "Releasing", conclude }
  }

  // Only those who are waiting now get the failure. To whoever joins while the lease is released, it would be cached.
  const fail = (flight: F, failureFor: (waiter: Waiter<A, E>) => Outcome<A, E> | undefined): State<A> => {
    counters.loadFailures++
    const answers = flight.take(failureFor)
    return release(flight, () => deliver(answers))
  }

  const overtakenAt = (load: RunningLoad) => (results.mayBeOvertaken(load) ? load.began : load.overtaken)

  return { ...parts, ...options, dispatch, claims, leaseMs, nonsense, goRound, inTurn, release, overtakenAt, fail }
}
