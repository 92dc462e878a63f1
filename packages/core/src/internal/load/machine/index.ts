/**
 * The steps of a cache's flights: claim the key and act on the answer, until no waiter is left. Each step names the next,
 * by a callback, since a fiber for each flight would add a fifth to the cost of a load.
 *
 * @module
 */
import type { Flight } from "../flight.ts"
import type { Parts } from "../../parts.ts"
import { makeClaimed } from "./claiming.ts"
import { type Claimed, type LoadOptions, makeCommon } from "./common.ts"
import { makeLoad } from "./loading.ts"
import { makeStore } from "./storing.ts"

export interface Machine<K, A, E> {
  /** The first waiter has joined. */
  readonly begin: (flight: Flight<K, A, E>) => void
  /** The last waiter has left, or was sent away because the cache is closing. */
  readonly desert: (flight: Flight<K, A, E>) => void
}

export const makeMachine = <K, A, E>(
  parts: Parts<A>,
  options: LoadOptions<K, A, E>,
  onEnd: (flight: Flight<K, A, E>) => void,
): Machine<K, A, E> => {
  const common = makeCommon(parts, options, (flight, reply) => claimed(flight, reply), onEnd)
  const claimed: Claimed<K, A, E> = makeClaimed(common, makeLoad(common, makeStore(common)))
  const { next, goRound, end } = common

  return {
    begin: (flight) => next(flight, () => goRound(flight)),
    desert: (flight) =>
      next(flight, () => {
        const { load, closing, stuck, waiters } = flight
        flight.wake()
        if (closing && stuck) end(flight)
        // The source is already at work on a lookup that has begun. Stopping it would only make the next caller start again.
        else if (waiters.size === 0 && (closing || !load?.lookingUp)) load?.stop()
      }),
  }
}
