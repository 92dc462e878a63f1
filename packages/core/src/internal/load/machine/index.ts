import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import { makeMailbox } from "../../runtime/mailbox.ts"
import { deliver, type Flight } from "../flight.ts"
import type { Parts } from "../parts.ts"
import { makeClaimed } from "./claiming.ts"
import { type Dispatch, ignore, type LoadOptions, makeCommon } from "./common.ts"
import { makeLoading } from "./loading.ts"
import { DONE, type Event, type State } from "./states.ts"
import { makeStoring } from "./storing.ts"

/**
 * Makes the state machine of a cache's flights: claim the key and act on the answer, until no waiter is left. It moves
 * by callbacks from the store's batches, since a fiber for each flight would add a fifth to the cost of a load.
 */
export const makeMachine = <K, A, E>(
  parts: Parts<A>,
  options: LoadOptions<K, A, E>,
  onDone: (flight: Flight<K, A, E>) => void,
): Dispatch<K, A, E> => {
  type F = Flight<K, A, E>
  const dispatch: Dispatch<K, A, E> = makeMailbox((flight, event) => {
    if (flight.state === DONE) return
    try {
      flight.state = step(flight, flight.state, event)
      if (flight.state === DONE) onDone(flight)
    } catch (defect) {
      crash(flight, defect)
    }
  })
  const common = makeCommon(parts, options, dispatch)
  const { name, results, claims, goRound } = common
  const claimed = makeClaimed(common)
  const { start, timeOut, giveUpOn, stuck, lookupEnded } = makeLoading(common)
  const { pack, commit, committed } = makeStoring(common)

  const step = (flight: F, state: State<A>, event: Event<A, E>): State<A> => {
    switch (event._tag) {
      case "Go":
        if (state._tag === "New") return goRound(flight)
        if (state._tag === "Starting") return start(flight, state.storeDown)
        if (state._tag === "Packing") return pack(flight, state.load, state.value)
        break
      case "Claimed":
        if (state._tag === "Claiming") return claimed(flight, event.reply)
        break
      case "Outwaited":
        if (state._tag !== "Outwaiting") break
        if (Exit.isFailure(event.exit)) throw Cause.squash(event.exit.cause)
        return Option.isNone(event.exit.value) ? goRound(flight) : claimed(flight, event.exit.value.value)
      case "Verified":
        if (state._tag !== "Verifying") break
        claims.offer(flight, state.reply, event.entry, event.checked)
        return goRound(flight)
      case "Proved":
        if (state._tag !== "Proving") break
        if (Exit.isFailure(event.exit)) throw Cause.squash(event.exit.cause)
        return commit(flight, results.withProof(state.result, event.exit.value, flight.lease?.number ?? 0))
      case "LookupEnded":
        if (state._tag === "Loading") return lookupEnded(flight, state.load, event.exit)
        if (state._tag === "Stuck") return state.releasing ? { _tag: "Releasing", conclude: ignore } : goRound(flight)
        break
      case "LeaseEnded":
        if (state._tag === "Committing") return committed(flight, state, event.reply)
        if (state._tag === "Stuck") return stuck(flight, state.load, false)
        if (state._tag !== "Releasing") break
        state.conclude()
        return goRound(flight)
      case "TimedOut":
        if ((state._tag === "Loading" || state._tag === "Stuck") && state.load === event.load)
          timeOut(flight, state.load)
        return state
      case "Overdue":
        return state._tag === "Loading" && state.load === event.load ? giveUpOn(flight, state.load) : state
      case "Deserted":
        flight.wake.openUnsafe()
        if (state._tag === "Stuck") return stuck(flight, state.load, state.releasing)
        if (state._tag !== "Loading" || flight.waiters.size > 0) return state
        // The source is already at work on a lookup that has begun. Stopping it would only make the next caller start again.
        if (flight.closing || !state.load.lookingUp) state.load.stop()
        return state
    }
    throw new Error(`Cache "${name}": a flight was told ${event._tag} while it was ${state._tag}`)
  }

  /** Ends a flight whose step threw. Its waiters get the defect, and the next caller starts afresh. */
  const crash = (flight: F, defect: unknown) => {
    const { state, lease } = flight
    const answers = flight.take(() => Effect.die(defect))
    flight.state = DONE
    onDone(flight)
    lease?.release(ignore)
    if (state._tag === "Loading") state.load.stop()
    deliver(answers)
  }

  return dispatch
}
