import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { CacheError } from "../../../CacheError.ts"
import { makeTicker } from "../../runtime/ticker.ts"
import { isBackground } from "../../lookup/kind.ts"
import { leadOf } from "../claim.ts"
import { deliver, type Flight, isLoadTimeout, type Outcome, type Waiter } from "../flight.ts"
import type { RunningLoad } from "../../lookup/runningLoad.ts"
import { type Common, ignore } from "./common.ts"

/** How long a load that has timed out may take to stop before its lease is given back all the same. */
const GRACE_MS = 250

/** Makes the steps from the start of a flight's lookup to its end. */
export const makeLoad = <K, A, E>(
  common: Common<K, A, E>,
  store: (flight: Flight<K, A, E>, load: RunningLoad, value: A) => void,
): ((flight: Flight<K, A, E>, storeDown: boolean) => void) => {
  type F = Flight<K, A, E>
  const { name, runtime, counters, lookups, results, next, inTurn, end, goRound, release, fail } = common
  const everyTimeout = makeTicker(runtime, lookups.timeoutMs)
  /** The calls of `lookupMany` whose failure has reached a caller or the log. Once is enough, for all their keys. */
  const reported = new WeakSet<RunningLoad>()

  /**
   * Those who began after a change go round again. So do those who can sponsor another load, where this one's sponsor has
   * left, since it may have failed for that alone.
   */
  const sparing = (load: RunningLoad, failure: Outcome<A, E>) => {
    const { orphaned } = load
    const overtaken = results.overtakenAt(load)
    return (waiter: Waiter<A, E>) => {
      if (waiter.began >= overtaken) return undefined
      return orphaned && !isBackground(waiter.kind) ? undefined : failure
    }
  }

  /**
   * A timeout at `dueAt` says little to one who came in the last half of the time that ran out. That may be a retry, which
   * an earlier timeout of the same stall has set off.
   */
  const cameLate = (load: RunningLoad, dueAt: number) => (waiter: Waiter<A, E>) =>
    waiter.began > load.began && waiter.joinedAt > dueAt - lookups.timeoutMs / 2

  // A lookup that will not stop keeps the key in this process, and each further timeout frees those who joined since.
  const timeOut = (flight: F, load: RunningLoad) => {
    const failure = lookups.timeout()
    const failureFor = load.timedOut ? () => failure : sparing(load, failure)
    const isLate = cameLate(load, load.timedOut ? runtime.elapsed() : load.startedAt + lookups.timeoutMs)
    const answers = flight.take((waiter) => (isLate(waiter) ? undefined : failureFor(waiter)))
    if (!load.stopped) counters.loadFailures++
    if (!load.timedOut)
      runtime.fork(Effect.sleep(GRACE_MS)).addObserver(() => next(flight, () => giveUpOn(flight, load)))
    load.timedOut = true
    load.stop()
    deliver(answers)
  }

  const giveUpOn = (flight: F, load: RunningLoad) => {
    if (load.fiber!.pollUnsafe() !== undefined) return
    const message = `Cache "${name}": a lookup ran past loadTimeout and could not be interrupted. Other processes may now load its key, but this one cannot until it ends.`
    runtime.fork(Effect.logWarning(message))
    flight.load = undefined
    // A closing cache leaves the lookup behind, once its lease is given back.
    const released = () => {
      if (flight.closing) return end(flight)
      flight.stuck = true
      load.fiber!.addObserver(() =>
        next(flight, () => {
          flight.stuck = false
          goRound(flight)
        }),
      )
    }
    const lease = flight.takeLease()
    if (lease === undefined) released()
    else lease.release(() => next(flight, released))
  }

  const lookupEnded = (flight: F, load: RunningLoad, exit: Exit.Exit<A, E | CacheError>) => {
    if (flight.load !== load) return
    if (load.stopped) return release(flight, ignore)
    load.stopped = true
    if (Exit.isSuccess(exit)) return inTurn(flight, () => store(flight, load, exit.value))
    if (flight.waiters.size === 0 && !reported.has(load.call ?? load)) {
      runtime.fork(Effect.logWarning(`Cache "${name}": a lookup failed after its callers had left.`, exit.cause))
    }
    if (load.call !== undefined) reported.add(load.call)
    const failureFor = sparing(load, lookups.failure(exit.cause))
    const shareWith = results.shareFailure(load)
    // The clock that ran out may be that of a cache which the lookup reads.
    const isLate = isLoadTimeout(exit.cause) ? cameLate(load, runtime.elapsed()) : () => false
    return fail(flight, (waiter) => {
      const failure = isLate(waiter) ? undefined : failureFor(waiter)
      if (failure !== undefined) shareWith(waiter)
      return failure
    })
  }

  return (flight, storeDown) => {
    const sponsor = leadOf(flight.waiters)
    if (sponsor === undefined) return release(flight, ignore)
    // The lookup starts at once, and may ask for its own key.
    const load = (flight.load = lookups.create(flight.waiters))
    load.storeDown = storeDown
    // What is made from a shelf is of no use to other processes, which would then take turns.
    if (!flight.contended) load.shareShelf()
    flight.contended = true
    if (sponsor.lends !== undefined) load.sponsor = sponsor
    const fiber = lookups.start(load, flight.key, sponsor.lends ?? lookups.nobodys, flight.trace, sponsor.cause)
    const cancelTimeout = everyTimeout(() => next(flight, () => timeOut(flight, load)))
    fiber.addObserver((exit) => {
      cancelTimeout()
      next(flight, () => lookupEnded(flight, load, exit))
    })
  }
}
