import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { LeasePolicy } from "../../../Hooks.ts"
import type { StoreError } from "../../../store/CacheStore.ts"
import type { ClaimReply } from "../../../store/Protocol.ts"
import { makeMailbox } from "../../runtime/mailbox.ts"
import type { Verify } from "../../tags/verify.ts"
import type { Gate } from "../caller.ts"
import { type Claims, makeClaims } from "../claim.ts"
import { deliver, type Flight, type Outcome, type Waiter } from "../flight.ts"
import type { Lookups } from "../../lookup/lookup.ts"
import type { Parts } from "../../parts.ts"
import type { Results } from "../results.ts"

export const ignore = (): void => {}

/** The result of a step's own fiber, which fails only by a defect. */
export const orThrow = <T>(exit: Exit.Exit<T>): T => {
  if (Exit.isFailure(exit)) throw Cause.squash(exit.cause)
  return exit.value
}

export interface LoadOptions<K, A, E> {
  readonly gate: Gate<A>
  readonly lookups: Lookups<K, A, E>
  readonly results: Results<K, A, E>
  readonly verify: Verify<A>
  readonly policy: LeasePolicy | undefined
}

/** The step that acts on the answer to a claim. */
export type Claimed<K, A, E> = (flight: Flight<K, A, E>, reply: ClaimReply | StoreError) => void

/** What the steps of every stage have at hand. */
export interface Common<K, A, E> extends Parts<A>, LoadOptions<K, A, E> {
  readonly claims: Claims<K, A, E>
  /** Runs a flight's step once no other step is running, unless the flight has ended. It never throws. */
  readonly next: (flight: Flight<K, A, E>, step: () => void) => void
  /** The same, in the flight's turn in the event loop. */
  readonly inTurn: (flight: Flight<K, A, E>, step: () => void) => void
  readonly end: (flight: Flight<K, A, E>) => void
  /** Claims the key again, or ends the flight if nobody is waiting. */
  readonly goRound: (flight: Flight<K, A, E>) => void
  /** Gives the lease back, if there is one, and only then lets `conclude` answer the waiters and goes round. */
  readonly release: (flight: Flight<K, A, E>, conclude: () => void) => void
  readonly fail: (flight: Flight<K, A, E>, failureFor: (waiter: Waiter<A, E>) => Outcome<A, E> | undefined) => void
  readonly nonsense: () => Error
}

export const makeCommon = <K, A, E>(
  parts: Parts<A>,
  options: LoadOptions<K, A, E>,
  claimed: Claimed<K, A, E>,
  onEnd: (flight: Flight<K, A, E>) => void,
): Common<K, A, E> => {
  type F = Flight<K, A, E>
  const { name, session, counters } = parts
  const claims = makeClaims<K, A, E>(parts, options.gate, options.policy, options.results.needsPositions)

  const end = (flight: F) => {
    flight.ended = true
    onEnd(flight)
  }

  const next = makeMailbox((flight: F, step: () => void) => {
    try {
      if (!flight.ended) step()
    } catch (defect) {
      // Its waiters get the defect, and the next caller starts afresh.
      const answers = flight.take(() => Effect.die(defect))
      end(flight)
      flight.takeLease()?.release(ignore)
      flight.load?.stop()
      deliver(answers)
    }
  })

  const goRound = (flight: F) => {
    flight.load?.span?.conclude()
    flight.load = undefined
    if (flight.waiters.size === 0) end(flight)
    else claims.send(flight, (reply) => next(flight, () => claimed(flight, reply)))
  }

  const release = (flight: F, conclude: () => void) => {
    const released = () => {
      conclude()
      goRound(flight)
    }
    const lease = flight.takeLease()
    if (lease === undefined) released()
    else lease.release(() => next(flight, released))
  }

  // Only those who are waiting now get the failure. To whoever joins while the lease is released, it would be cached.
  const fail: Common<K, A, E>["fail"] = (flight, failureFor) => {
    counters.loadFailures++
    const answers = flight.take(failureFor)
    options.results.noteFailures(flight.load!, answers)
    release(flight, () => deliver(answers))
  }

  const inTurn = (flight: F, step: () => void) => session.pace(() => next(flight, step))
  const nonsense = () => new Error(`Cache "${name}": its store gave an answer that the protocol does not have`)

  return { ...parts, ...options, claims, next, inTurn, end, goRound, release, fail, nonsense }
}
