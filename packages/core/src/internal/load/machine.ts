import { Cause, Effect, Exit, Option } from "effect"
import { CacheError } from "../../CacheError.ts"
import type { Entry, LeasePolicy } from "../../Hooks.ts"
import * as Options from "../../Options.ts"
import type { StoreError } from "../../store/CacheStore.ts"
import type { ClaimReply, Reply } from "../../store/Protocol.ts"
import { isStoreError } from "../client/lanes.ts"
import { failOrDie } from "../codec/attempt.ts"
import type { Packed } from "../codec/value.ts"
import { makeMailbox } from "../runtime/mailbox.ts"
import { makeTicker } from "../runtime/ticker.ts"
import { traced } from "../telemetry.ts"
import type { Gate } from "./caller.ts"
import { dismissReloads, leadOf, makeClaims } from "./claim.ts"
import { deliver, type Flight, type Outcome, type Waiter } from "./flight.ts"
import { makeLeases } from "./lease.ts"
import { outwait } from "./leaseWait.ts"
import type { Lifetimes } from "./lifetimes.ts"
import { type Lookups, RunningLoad } from "./lookup.ts"
import type { Parts } from "./parts.ts"
import type { Event, State } from "./states.ts"

/** The lease of a cache without the mutex, which needs one all the same to fence its commits. */
const DEFAULT_LEASE_MS = 3_000

/** How long a load that has timed out may take to stop before its lease is given back all the same. */
const GRACE_MS = 250

export interface LoadOptions<K, A, E> {
  readonly gate: Gate<A>
  readonly lookups: Lookups<K, A, E>
  readonly lifetimes: Lifetimes<K, A>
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
  const { name, runtime, session, codec, counters, mark } = parts
  const { gate, lookups, lifetimes, policy } = options
  const leaseMs = Options.wholeMillis(policy?.leaseMs ?? DEFAULT_LEASE_MS)
  const claims = makeClaims<K, A, E>(parts, gate, leaseMs, policy)
  const takeLease = makeLeases(parts, leaseMs)
  const everyTimeout = makeTicker(runtime, lookups.timeoutMs)

  const nonsense = () => new Error(`Cache "${name}": its store gave an answer that the protocol does not have`)

  const goRound = (flight: F): State<A> => {
    if (flight.waiters.size === 0) return DONE
    claims.send(flight, (reply) => dispatch(flight, { _tag: "Claimed", reply }))
    return CLAIMING
  }

  const inTurn = (flight: F, state: State<A>): State<A> => {
    session.pace(() => dispatch(flight, GO))
    return state
  }

  const claimed = (flight: F, reply: ClaimReply | StoreError): State<A> => {
    switch (reply?._tag) {
      case "Granted":
        flight.lease = takeLease({ key: flight.id, owner: claims.owner, number: reply.number })
        return inTurn(flight, { _tag: "Starting", storeDown: false })
      case "Filled":
        claims.offerFilled(flight, reply.slot)
        return goRound(flight)
      case "HandedOff":
        claims.offerHandoff(flight, reply.slot, reply.below)
        return goRound(flight)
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
    const load = new RunningLoad(flight.waiters, mark(), lookups.sqlUse)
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
    return (waiter: Waiter<A, E>) => (orphaned && waiter.kind !== "reload" ? undefined : failure)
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
    const failureFor = sparing(load, lookups.failure(exit.cause))
    return fail(flight, (waiter) => (waiter.began < load.overtaken ? failureFor(waiter) : undefined))
  }

  /** Offers a loaded value to each waiter. Its key had not changed by the mark `unchanged`. */
  const offer = (flight: F, load: RunningLoad, packed: Packed, origin: Entry<A>["origin"], unchanged: number) => {
    let entry: Entry<A>
    try {
      entry = codec.fromPacked(packed, origin, parts.retained || flight.waiters.size > 1)
    } catch (error) {
      return flight.answer((waiter) => (waiter.began < unchanged ? failOrDie(error) : undefined))
    }
    const loaded = { _tag: "Loaded", entry, began: load.began, unchanged, storable: load.storable } as const
    flight.answer((waiter) => gate(waiter, loaded))
  }

  const pack = (flight: F, load: RunningLoad, value: A): State<A> => {
    let packed: Packed
    try {
      const lifetime = (value: A) => lifetimes.of(value, flight.key)
      packed = load.scope.runInAsyncScope(() => codec.pack(value, lifetime, runtime.now(), load.tookMs))
    } catch (error) {
      return fail(flight, () => failOrDie(error))
    }
    if (packed.slot === undefined) {
      runtime.fork(Effect.logWarning(`Cache "${name}": a value is over 16 MiB, so it is returned but not stored.`))
    }
    const { lease } = flight
    // An invalidation that this process still owes would have voided the lease.
    if (lease === undefined || !load.storable || session.distrusts(flight.id)) {
      const origin = load.storeDown && load.storable ? "outage" : "once"
      return release(flight, () => offer(flight, load, packed, origin, load.began))
    }
    const { announce } = flight
    const sent = mark()
    flight.lease = undefined
    lease.commit(packed, announce, (reply) => dispatch(flight, { _tag: "LeaseEnded", reply }))
    return { _tag: "Committing", load, packed, sent, announce }
  }

  const committed = (flight: F, state: State<A> & { _tag: "Committing" }, reply: Reply | StoreError): State<A> => {
    const { load, packed } = state
    if (reply?._tag === "Refused") counters.refusedCommits++
    else if (reply?._tag !== "Accepted" && !isStoreError(reply)) throw nonsense()
    if (state.announce) session.emit({ _tag: "Changed", key: flight.id })
    // An accepted commit proves that nothing changed the key before it was sent.
    if (reply._tag === "Accepted") offer(flight, load, packed, packed.ttlMs > 0 ? "store" : "once", state.sent)
    else offer(flight, load, packed, isStoreError(reply) ? "outage" : "once", load.began)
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
