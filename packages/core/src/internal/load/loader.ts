import { Cause, Context, Duration, Effect, Exit, Tracer } from "effect"
import { CacheError } from "../../CacheError.ts"
import { CurrentLoad, type Entry, type Lifetime } from "../../Hooks.ts"
import type { StoreError } from "../../store/CacheStore.ts"
import type { Commit, Grant, Release, Reply } from "../../store/Protocol.ts"
import { isStoreError } from "../client/lanes.ts"
import { failOrDie } from "../codec/attempt.ts"
import type { Packed } from "../codec/value.ts"
import { makeTicker } from "../runtime/ticker.ts"
import { loadDuration, traced } from "../telemetry.ts"
import type { Parts } from "./parts.ts"
import { everyone, type Flight, type Outcome, RunningLoad } from "./waiters.ts"

export interface LoaderOptions<K, A, E> {
  readonly load: (key: K) => Effect.Effect<A, E | CacheError>
  readonly lifetime: (value: A, key: K) => Lifetime
  readonly loadTimeoutMs: number
  readonly leaseMs: number
}

/** Runs one load for a flight and answers the waiters that it is right for. */
export interface Loader<K, A, E> {
  /** Loads under a lease, which it renews meanwhile and ends afterwards. */
  readonly leased: (flight: Flight<K, A, E>, grant: Grant, done: () => void) => void
  /** Loads and stores nothing. */
  readonly unleased: (flight: Flight<K, A, E>, origin: "once" | "outage", done: () => void) => void
}

/** A load's value, or the failure and those who waited for it. */
type Result =
  { readonly packed: Packed; readonly began: number } | { readonly packed: undefined; readonly fail: () => void }

export const makeLoader = <K, A, E>(parts: Parts<A>, options: LoaderOptions<K, A, E>): Loader<K, A, E> => {
  const { name, runtime, session, codec, counters } = parts
  const { leaseMs, loadTimeoutMs } = options
  const everyTimeout = makeTicker(runtime, loadTimeoutMs)
  const everyRenewal = makeTicker(runtime, Math.max(1, leaseMs / 3))
  const { pace } = session
  const duration = loadDuration(name)
  const attributes = { "seawall.cache": name }
  const hasTracer = runtime.context.mapUnsafe.has(Tracer.Tracer.key)
  const nothing: Result = { packed: undefined, fail: () => {} }

  // A lookup that will not stop keeps the key, and each further timeout frees those who have joined since.
  const timeOut = (flight: Flight<K, A, E>, load: RunningLoad) => {
    if (!load.stopped) counters.loadFailures++
    load.timedOut = true
    const detail = `the lookup took longer than ${Duration.format(Duration.millis(loadTimeoutMs))}. Speed it up, or raise loadTimeout. If this get is inside a SQL transaction, its lookup may be waiting for a second connection.`
    const waiters = flight.take(everyone)
    flight.abandon()
    const failure = Effect.fail(new CacheError({ cache: name, reason: { _tag: "LoadTimeout", detail } }))
    for (const waiter of waiters) waiter.resume(failure)
  }

  // Only those who are waiting now get the failure. To whoever joins while the lease is released, it would be cached.
  const failed = (flight: Flight<K, A, E>, outcome: Outcome<A, E>): Result => {
    counters.loadFailures++
    const waiters = flight.take(everyone)
    return { packed: undefined, fail: () => waiters.forEach((waiter) => waiter.resume(outcome)) }
  }

  // Passed on as it is, a lookup's interruption would interrupt its callers.
  const failureOf = (cause: Cause.Cause<E | CacheError>): Outcome<A, E> =>
    Cause.hasInterruptsOnly(cause)
      ? Effect.die(new Error(`Cache "${name}": the lookup interrupted itself`))
      : Effect.failCause(cause)

  const pack = (flight: Flight<K, A, E>, loaded: A, began: number, loadMs: number): Result => {
    try {
      const packed = codec.pack(loaded, (value) => options.lifetime(value, flight.key), runtime.now(), loadMs)
      if (packed.slot === undefined) {
        runtime.fork(Effect.logWarning(`Cache "${name}": a value is over 16 MiB, so it is returned but not stored.`))
      }
      return { packed, began }
    } catch (error) {
      return failed(flight, failOrDie(error))
    }
  }

  const start = (flight: Flight<K, A, E>, done: (result: Result) => void) => {
    if (flight.waiters.size === 0) return done(nothing)
    const began = flight.mark()
    const startedAt = runtime.elapsed()
    const load = new RunningLoad(flight.waiters)
    flight.load = load
    const cancelTimeout = everyTimeout(() => timeOut(flight, load))
    const lookup = Effect.suspend(() => options.load(flight.key))
    const run = Effect.runForkWith(Context.add(runtime.context, CurrentLoad, load))
    // With no tracer to export it and no parent to join, nobody would see the span.
    const unseen = flight.caller?.span === undefined && !hasTracer
    const fiber = run(unseen ? lookup : traced(lookup, "seawall.load", attributes, flight.caller))
    load.fiber = fiber
    if (load.stopped) fiber.interruptUnsafe()
    fiber.addObserver((exit) => {
      cancelTimeout()
      const loadMs = runtime.elapsed() - startedAt
      duration.updateUnsafe(loadMs / 1000, runtime.context)
      const wanted = !load.stopped
      load.stopped = true
      flight.load = undefined
      if (!wanted) done(nothing)
      else if (Exit.isFailure(exit)) done(failed(flight, failureOf(exit.cause)))
      else pace(() => done(pack(flight, exit.value, began, loadMs)))
    })
  }

  const serve = (flight: Flight<K, A, E>, packed: Packed, origin: Entry<A>["origin"], began: number, upTo: number) => {
    let outcome: Outcome<A, E>
    try {
      outcome = Effect.succeed(codec.fromPacked(packed, origin, parts.retained || flight.waiters.size > 1))
    } catch (error) {
      outcome = failOrDie(error)
    }
    flight.answer((waiter) => waiter.began < (waiter.kind === "refresh" ? began : upTo), outcome)
  }

  /** Answers those who began before a load that was not committed did. */
  const deliver = (flight: Flight<K, A, E>, result: Result, origin: Entry<A>["origin"]) =>
    result.packed ? serve(flight, result.packed, origin, result.began, result.began) : result.fail()

  const end = (operation: Commit | Release, done: (reply: Reply | StoreError) => void) =>
    session.endings(
      () => operation,
      (reply) => {
        if (isStoreError(reply)) counters.storeErrors++
        done(reply)
      },
    )

  const commit = (
    flight: Flight<K, A, E>,
    { key, owner, number }: Grant,
    packed: Packed,
    began: number,
    done: () => void,
  ) => {
    let announce = false
    for (const waiter of flight.waiters) announce ||= waiter.kind !== "get"
    const sent = flight.mark()
    const { slot, ttlMs } = packed
    end({ _tag: "Commit", key, owner, number, version: codec.version, slot, ttlMs, announce }, (reply) => {
      if (reply._tag === "Refused") counters.refusedCommits++
      if (announce) session.emit({ _tag: "Changed", key })
      // An accepted commit proves that nothing changed the key before it was sent, so late joiners can take it too.
      if (reply._tag === "Accepted") serve(flight, packed, ttlMs > 0 ? "store" : "once", began, sent)
      else serve(flight, packed, isStoreError(reply) ? "outage" : "once", began, began)
      done()
    })
  }

  /** Renews a lease until told to stop or until it is lost, with one renewal on its way at a time. */
  const keepAlive = (grant: Grant) => {
    let onItsWay = false
    const stop = everyRenewal(() => {
      if (onItsWay) return
      onItsWay = true
      session.renewals(
        () => ({ _tag: "Renew", ...grant, leaseMs }),
        (reply) => {
          onItsWay = false
          if (reply._tag === "Refused") stop()
          else if (isStoreError(reply)) counters.storeErrors++
        },
      )
    })
    return stop
  }

  const lookUp = (flight: Flight<K, A, E>, done: (result: Result) => void) => pace(() => start(flight, done))

  return {
    unleased: (flight, origin, done) =>
      lookUp(flight, (result) => {
        deliver(flight, result, origin)
        done()
      }),

    leased: (flight, grant, done) => {
      const stopRenewing = keepAlive(grant)
      const finish = () => {
        stopRenewing()
        done()
      }
      lookUp(flight, (result) => {
        // An invalidation that this process still owes would have voided the lease.
        if (result.packed && !session.distrusts(grant.key))
          return commit(flight, grant, result.packed, result.began, finish)
        end({ _tag: "Release", ...grant }, () => {
          deliver(flight, result, "once")
          finish()
        })
      })
    },
  }
}
