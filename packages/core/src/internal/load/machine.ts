import { Cause, Duration, Effect, Exit, Option } from "effect"
import { CacheError } from "../../CacheError.ts"
import type { Entry, LeasePolicy, Lifetime } from "../../Hooks.ts"
import * as Options from "../../Options.ts"
import type { StoreError } from "../../store/CacheStore.ts"
import type { ClaimReply, Reply } from "../../store/Protocol.ts"
import { isStoreError } from "../client/lanes.ts"
import { failOrDie } from "../codec/attempt.ts"
import type { Packed } from "../codec/value.ts"
import { makeMailbox } from "../runtime/mailbox.ts"
import { traced } from "../telemetry.ts"
import type { Gate } from "./caller.ts"
import { dismissReloads, makeClaims } from "./claim.ts"
import { deliver, type Flight, type Outcome } from "./flight.ts"
import { makeLeases } from "./lease.ts"
import { outwait } from "./leaseWait.ts"
import { makeStartLookup, RunningLoad } from "./lookup.ts"
import type { Parts } from "./parts.ts"
import type { Event, State } from "./states.ts"

/** The lease of a cache without the mutex, which needs one all the same to fence its commits. */
const DEFAULT_LEASE_MS = 3_000

export interface LoadOptions<K, A, E> {
  readonly gate: Gate<A>
  /** The lookup inside its `load` hooks. */
  readonly load: (key: K) => Effect.Effect<A, E | CacheError>
  readonly lifetime: (value: A, key: K) => Lifetime
  readonly loadTimeoutMs: number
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
  const { gate, policy, loadTimeoutMs } = options
  const leaseMs = Options.wholeMillis(policy?.leaseMs ?? DEFAULT_LEASE_MS)
  const claims = makeClaims<K, A, E>(parts, gate, leaseMs, policy)
  const takeLease = makeLeases(parts, leaseMs)
  const startLookup = makeStartLookup(parts, options.load, loadTimeoutMs)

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
  const fail = (flight: F, failure: Outcome<A, E>): State<A> => {
    counters.loadFailures++
    const answers = flight.take(() => failure)
    return release(flight, () => deliver(answers))
  }

  const start = (flight: F, storeDown: boolean): State<A> => {
    if (flight.waiters.size === 0) return release(flight, ignore)
    const load = new RunningLoad(flight.waiters, mark(), storeDown)
    const state: State<A> = { _tag: "Loading", load }
    // The lookup starts at once, and may ask for its own key.
    flight.state = state
    startLookup(
      load,
      flight.key,
      flight.trace,
      () => dispatch(flight, { _tag: "TimedOut", load }),
      (exit) => dispatch(flight, { _tag: "LookupEnded", exit }),
    )
    return state
  }

  // A lookup that will not stop keeps the key, and each further timeout frees those who have joined since.
  const timeOut = (flight: F, load: RunningLoad) => {
    if (!load.stopped) counters.loadFailures++
    load.timedOut = true
    const detail = `the lookup took longer than ${Duration.format(Duration.millis(loadTimeoutMs))}. Speed it up, or raise loadTimeout. If this get is inside a SQL transaction, its lookup may be waiting for a second connection.`
    const failure = Effect.fail(new CacheError({ cache: name, reason: { _tag: "LoadTimeout", detail } }))
    const answers = flight.take(() => failure)
    load.stop()
    deliver(answers)
  }

  const lookupEnded = (flight: F, load: RunningLoad, exit: Exit.Exit<A, E | CacheError>): State<A> => {
    if (load.stopped) return release(flight, ignore)
    load.stopped = true
    if (Exit.isSuccess(exit)) return inTurn(flight, { _tag: "Packing", load, value: exit.value })
    // Passed on as it is, a lookup's interruption would interrupt its callers.
    if (!Cause.hasInterruptsOnly(exit.cause)) return fail(flight, Effect.failCause(exit.cause))
    return fail(flight, Effect.die(new Error(`Cache "${name}": the lookup interrupted itself`)))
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
      packed = codec.pack(value, (value) => options.lifetime(value, flight.key), runtime.now(), load.tookMs)
    } catch (error) {
      return fail(flight, failOrDie(error))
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
    let announce = false
    for (const waiter of flight.waiters) announce ||= waiter.kind !== "get"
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
        break
      case "LeaseEnded":
        if (state._tag === "Committing") return committed(flight, state, event.reply)
        if (state._tag !== "Releasing") break
        state.conclude()
        return goRound(flight)
      case "TimedOut":
        if (state._tag === "Loading" && state.load === event.load) timeOut(flight, state.load)
        return state
      case "Deserted":
        flight.wake.openUnsafe()
        if (state._tag === "Loading" && flight.waiters.size === 0) state.load.stop()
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
