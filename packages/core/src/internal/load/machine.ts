import { Cause, Effect, Exit, Option } from "effect"
import { CacheError } from "../../CacheError.ts"
import type { LeasePolicy } from "../../Hooks.ts"
import * as Options from "../../Options.ts"
import type { StoreError } from "../../store/CacheStore.ts"
import type { ClaimReply, Reply } from "../../store/Protocol.ts"
import { isStoreError } from "../client/lanes.ts"
import { failOrDie } from "../codec/attempt.ts"
import { makeMailbox } from "../runtime/mailbox.ts"
import { makeTicker } from "../runtime/ticker.ts"
import { traced } from "../telemetry.ts"
import { type Gate, isBackground } from "./caller.ts"
import { dismissReloads, leadOf, makeClaims, nothingToDo } from "./claim.ts"
import { deliver, type Flight, type Outcome, type Waiter } from "./flight.ts"
import { makeLeases } from "./lease.ts"
import { outwait } from "./leaseWait.ts"
import type { Lookups } from "./lookup.ts"
import type { RunningLoad } from "./runningLoad.ts"
import type { Parts } from "./parts.ts"
import type { Results } from "./results.ts"
import type { Event, Result, State } from "./states.ts"
import type { Verify } from "../stamps/verify.ts"

/** The lease of a cache without the mutex, which needs one all the same to fence its commits. */
const DEFAULT_LEASE_MS = 3_000

/** How long a load that has timed out may take to stop before its lease is given back all the same. */
const GRACE_MS = 250

export interface LoadOptions<K, A, E> {
  readonly gate: Gate<A>
  readonly lookups: Lookups<K, A, E>
  readonly results: Results<K, A, E>
  readonly verify: Verify<A>
  readonly policy: LeasePolicy | undefined
}

/** Tells a flight of an event. It never throws. */
export type Dispatch<K, A, E> = (flight: Flight<K, A, E>, event: Event<A, E>) => void

export const GO = { _tag: "Go" } as const
const CLAIMING = { _tag: "Claiming" } as const
const DONE = { _tag: "Done" } as const
const ignore = () => {}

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
  const { name, runtime, session, counters, mark } = parts
  const { gate, lookups, results, verify, policy } = options
  const leaseMs = Options.wholeMillis(policy?.leaseMs ?? DEFAULT_LEASE_MS)
  const claims = makeClaims<K, A, E>(parts, gate, leaseMs, policy, results.prepare)
  const takeLease = makeLeases(parts, leaseMs)
  const everyTimeout = makeTicker(runtime, lookups.timeoutMs)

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

  const claimed = (flight: F, reply: ClaimReply | StoreError): State<A> => {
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
        const wait = outwait(parts, claims, flight, reply, policy.maxWaitMs)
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

  /** Gives the lease back, if there is one, and only then lets `conclude` answer the waiters. */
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

  const start = (flight: F, storeDown: boolean): State<A> => {
    const sponsor = leadOf(flight.waiters)
    if (sponsor === undefined) return release(flight, ignore)
    const load = lookups.create(flight.waiters)
    load.storeDown = storeDown
    if (sponsor.lends !== undefined) load.sponsor = sponsor
    const state: State<A> = { _tag: "Loading", load }
    // The lookup starts at once, and may ask for its own key.
    flight.state = state
    const fiber = lookups.start(load, flight.key, sponsor.lends ?? lookups.nobodys, flight.trace)
    const cancelTimeout = everyTimeout(() => dispatch(flight, { _tag: "TimedOut", load }))
    fiber.addObserver((exit) => {
      cancelTimeout()
      dispatch(flight, { _tag: "LookupEnded", exit })
    })
    return state
  }

  /** A load whose sponsor has left may have failed for that alone, so those who can sponsor another go round again. */
  const sparing = (load: RunningLoad, failure: Outcome<A, E>) => {
    const { orphaned } = load
    return (waiter: Waiter<A, E>) => (orphaned && !isBackground(waiter.kind) ? undefined : failure)
  }

  // A lookup that will not stop keeps the key in this process, and each further timeout frees those who joined since.
  const timeOut = (flight: F, load: RunningLoad) => {
    const failure = lookups.timeout()
    const answers = flight.take(load.timedOut ? () => failure : sparing(load, failure))
    if (!load.stopped) counters.loadFailures++
    if (!load.timedOut)
      runtime.fork(Effect.sleep(GRACE_MS)).addObserver(() => dispatch(flight, { _tag: "Overdue", load }))
    load.timedOut = true
    load.stop()
    deliver(answers)
  }

  /** A closing cache leaves a stuck lookup behind, once its lease is given back. */
  const stuck = (flight: F, load: RunningLoad, releasing: boolean): State<A> =>
    flight.closing && !releasing ? DONE : { _tag: "Stuck", load, releasing }

  const giveUpOn = (flight: F, load: RunningLoad): State<A> => {
    const message = `Cache "${name}": a lookup ran past loadTimeout and could not be interrupted. Other processes may now load its key, but this one cannot until it ends.`
    runtime.fork(Effect.logWarning(message))
    const { lease } = flight
    flight.lease = undefined
    lease?.release((reply) => dispatch(flight, { _tag: "LeaseEnded", reply }))
    return stuck(flight, load, lease !== undefined)
  }

  const lookupEnded = (flight: F, load: RunningLoad, exit: Exit.Exit<A, E | CacheError>): State<A> => {
    if (load.stopped) return release(flight, ignore)
    load.stopped = true
    if (Exit.isSuccess(exit)) return inTurn(flight, { _tag: "Packing", load, value: exit.value })
    if (flight.waiters.size === 0) {
      runtime.fork(Effect.logWarning(`Cache "${name}": a lookup failed after its callers had left.`, exit.cause))
    }
    // An error may be an answer, such as "no such row", and is as old as a value to whoever began after a change.
    const overtaken = results.mayBeOvertaken(load) ? load.began : load.overtaken
    const failureFor = sparing(load, lookups.failure(exit.cause))
    const shareWith = results.shareFailure(load)
    return fail(flight, (waiter) => {
      const failure = waiter.began < overtaken ? failureFor(waiter) : undefined
      if (failure !== undefined) shareWith(waiter)
      return failure
    })
  }

  const pack = (flight: F, load: RunningLoad, value: A): State<A> => {
    let result: ReturnType<typeof results.pack>
    try {
      result = results.pack(flight.key, load, value)
    } catch (error) {
      return fail(flight, () => failOrDie(error))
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
    flight.lease = undefined
    lease.commit(result.packed, flight, (reply) => dispatch(flight, { _tag: "LeaseEnded", reply }))
    return { _tag: "Committing", result, sent, announce }
  }

  const committed = (flight: F, state: State<A> & { _tag: "Committing" }, reply: Reply | StoreError): State<A> => {
    const { result } = state
    if (reply?._tag !== "Accepted" && reply?._tag !== "Refused" && !isStoreError(reply)) throw nonsense()
    if (reply._tag === "Refused" || result.proof?.basis.unproven) counters.refusedCommits++
    if (state.announce) session.emit({ _tag: "Changed", key: flight.id })
    // An accepted commit proves that nothing changed the key before it was sent.
    if (reply._tag === "Accepted") results.offer(flight, result, result.packed.ttlMs > 0 ? "store" : "once", state.sent)
    else results.offer(flight, result, isStoreError(reply) ? "outage" : "once", result.load.began)
    return goRound(flight)
  }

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

  const dispatch: Dispatch<K, A, E> = makeMailbox((flight, event) => {
    if (flight.state === DONE) return
    try {
      flight.state = step(flight, flight.state, event)
      if (flight.state === DONE) onDone(flight)
    } catch (defect) {
      crash(flight, defect)
    }
  })
  return dispatch
}
