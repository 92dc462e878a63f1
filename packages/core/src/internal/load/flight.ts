import { Effect, Exit, type Fiber, Latch, type Scope } from "effect"
import { CacheError } from "../../CacheError.ts"
import { CurrentLoad, type LeasePolicy, WhileWaiting } from "../../Hooks.ts"
import * as Options from "../../Options.ts"
import type { StoreError } from "../../store/CacheStore.ts"
import type { Claim, ClaimReply } from "../../store/Protocol.ts"
import * as Slot from "../../store/Slot.ts"
import { ChurningMap } from "../runtime/churningMap.ts"
import { traced } from "../telemetry.ts"
import { outwait } from "./leaseWait.ts"
import { type LoaderOptions, makeLoader } from "./loader.ts"
import type { Parts } from "./parts.ts"
import { everyone, Flight, type Kind, type Outcome, type RunningLoad, Waiter } from "./waiters.ts"

/** The lease of a cache without the mutex, which needs one all the same to fence its commits. */
const DEFAULT_LEASE_MS = 3_000

/** Waits for a key's load. `seen` is the start of the slot that a refresh or reload wants replaced. */
export type Join<K, A, E> = (kind: Kind, key: K, id: string, seen?: string) => Outcome<A, E>

const nothingToDo = Effect.succeed(undefined)

/**
 * Runs one flight for each key that callers are waiting on: it claims the key and acts on the answer until none is left.
 * A flight moves by callbacks from the store's batches, since a fiber for each would add a fifth to the cost of a load.
 */
export const makeFlights = <K, A, E>(
  parts: Parts<A>,
  options: Omit<LoaderOptions<K, A, E>, "leaseMs">,
  policy: LeasePolicy | undefined,
): Effect.Effect<Join<K, A, E>, never, Scope.Scope> =>
  Effect.gen(function* () {
    const { name, runtime, session, codec, counters } = parts
    const leaseMs = Options.wholeMillis(policy?.leaseMs ?? DEFAULT_LEASE_MS)
    const loader = makeLoader(parts, { ...options, leaseMs })
    // Not from Effect's Random, which may be seeded alike in every process.
    const owner = crypto.randomUUID()
    const flights = new ChurningMap<string, Flight<K, A, E>>()
    const idle = Latch.makeUnsafe()
    let closed = false

    const closedDefect = () => Effect.die(new Error(`Cache "${name}" was used after its scope had closed`))

    /** The claim speaks for the oldest get, whose needs cover those of the later ones. */
    const claimFor = (flight: Flight<K, A, E>): Claim => {
      flight.claimSent = flight.mark()
      flight.wake.closeUnsafe()
      let lead: Waiter<A, E> | undefined
      for (const waiter of flight.waiters) {
        if (waiter.kind === "get") {
          lead = waiter
          break
        }
        if (lead?.kind !== "refresh") lead = waiter
      }
      const isGet = lead === undefined || lead.kind === "get"
      return {
        _tag: "Claim",
        key: flight.id,
        owner,
        leaseMs,
        version: codec.version,
        seen: isGet ? flight.seen : lead!.seen,
        told: isGet ? lead?.told?.number : undefined,
        wait: policy !== undefined && lead !== undefined && lead.kind !== "reload",
      }
    }

    const claim = (flight: Flight<K, A, E>, done: (reply: ClaimReply | StoreError) => void) =>
      session.claim(
        flight.id,
        () => claimFor(flight),
        (reply) => {
          const barred = reply._tag === "Busy" || reply._tag === "StoreError"
          if (barred) flight.answer((waiter) => waiter.kind === "reload", nothingToDo)
          done(reply)
        },
      )

    const takeFilled = (flight: Flight<K, A, E>, slot: string) => {
      const entry = codec.fromSlot(slot, "store", parts.retained || flight.waiters.size > 1)
      const usable = entry !== undefined && runtime.now() < entry.freshUntil && !session.distrusts(flight.id)
      flight.seen = usable ? undefined : (Slot.inspect(slot)?.header ?? "")
      flight.answer((waiter) => waiter.kind === "reload" && !slot.startsWith(waiter.seen!), nothingToDo)
      if (usable)
        flight.answer((waiter) => waiter.kind === "get" && waiter.began < flight.claimSent, Effect.succeed(entry))
    }

    const takeHandoff = (flight: Flight<K, A, E>, slot: string, below: number) => {
      const entry = codec.fromSlot(slot, "once", parts.retained || flight.waiters.size > 1)
      const entitled = (waiter: Waiter<A, E>) => waiter.kind === "get" && (waiter.told?.number ?? Infinity) < below
      if (entry !== undefined) return flight.answer(entitled, Effect.succeed(entry))
      // Another Schema under the same version made it, so these waiters need a later load.
      for (const waiter of flight.waiters) if (entitled(waiter)) waiter.told = { number: below, at: waiter.told!.at }
    }

    const refuseWithoutStore = (flight: Flight<K, A, E>, error: StoreError) => {
      const detail = `the store did not answer (${error.message}), and withDistributedMutex has onStoreDown: "fail", so the lookup was not called.`
      const reason = { _tag: "StoreUnavailable", detail, mutationRan: false } as const
      flight.answer(everyone, Effect.fail(new CacheError({ cache: name, reason })))
    }

    const waitForLease = (flight: Flight<K, A, E>, busy: ClaimReply, maxWaitMs: number) => {
      counters.leaseWaits++
      const again = Effect.callback<ClaimReply | StoreError>((resume) =>
        claim(flight, (reply) => resume(Effect.succeed(reply))),
      )
      const wait = traced(
        outwait(parts, flight, busy, again, maxWaitMs),
        "seawall.wait",
        { "seawall.cache": name },
        flight.caller,
      )
      runtime
        .fork(wait)
        .addObserver((exit) =>
          Exit.isSuccess(exit) && exit.value !== undefined ? actOn(flight, exit.value) : advance(flight),
        )
    }

    const actOn = (flight: Flight<K, A, E>, reply: ClaimReply | StoreError): void => {
      const next = () => advance(flight)
      switch (reply._tag) {
        case "Granted":
          return loader.leased(flight, { key: flight.id, owner, number: reply.number }, next)
        case "Filled":
          takeFilled(flight, reply.slot)
          return next()
        case "HandedOff":
          takeHandoff(flight, reply.slot, reply.below)
          return next()
        case "Busy":
          if (policy === undefined || flight.waiters.size === 0) return loader.unleased(flight, "once", next)
          return waitForLease(flight, reply, policy.maxWaitMs)
        case "StoreError":
          counters.storeErrors++
          if (policy?.onStoreDown !== "fail") return loader.unleased(flight, "outage", next)
          refuseWithoutStore(flight, reply)
          return next()
        default: {
          const defect = new Error(`Cache "${name}": its store gave a claim an answer that the protocol does not have`)
          flight.answer(everyone, Effect.die(defect))
          return next()
        }
      }
    }

    const advance = (flight: Flight<K, A, E>): void => {
      if (flight.waiters.size > 0) return claim(flight, (reply) => actOn(flight, reply))
      flights.delete(flight.id)
      if (closed && flights.items.size === 0) idle.openUnsafe()
    }

    yield* session.subscribe((event) => {
      if (event._tag === "Changed" || event._tag === "Released") flights.items.get(event.key)?.wake.openUnsafe()
    })

    // Flights are not interrupted but left without waiters, so that each releases its lease on the way out.
    yield* Effect.addFinalizer(() => {
      closed = true
      for (const flight of Array.from(flights.items.values())) {
        const waiters = flight.take(everyone)
        flight.abandon()
        for (const waiter of waiters) waiter.resume(waiter.kind === "reload" ? nothingToDo : closedDefect())
      }
      return flights.items.size === 0 ? Effect.void : idle.await
    })

    const join = (
      kind: Kind,
      key: K,
      id: string,
      seen: string | undefined,
      caller: Fiber.Fiber<unknown, unknown>,
      within: RunningLoad | undefined,
    ): Outcome<A, E> =>
      Effect.callback((resume) => {
        if (closed) return resume(kind === "reload" ? nothingToDo : closedDefect())
        const existing = flights.items.get(id)
        if (existing?.load !== undefined && within?.dependents().has(existing.load)) {
          const message = `Cache "${name}": a lookup asked for its own key, directly or through other lookups, and would wait for itself`
          return resume(Effect.die(new Error(message)))
        }
        const flight = existing ?? new Flight<K, A, E>(key, id)
        if (flight.waiters.size === 0) flight.caller = caller.cache
        const waiter = new Waiter(kind, flight.mark(), seen, within, resume)
        flight.waiters.add(waiter)
        if (existing === undefined) {
          flights.items.set(id, flight)
          advance(flight)
        }
        return Effect.sync(() => {
          if (flight.waiters.delete(waiter) && flight.waiters.size === 0) flight.abandon()
        })
      })

    return (kind, key, id, seen) =>
      Effect.withFiber((caller) => {
        const within = caller.getRef(CurrentLoad) as RunningLoad | undefined
        const wait = join(kind, key, id, seen, caller, within)
        return within === undefined ? wait : caller.getRef(WhileWaiting)(wait)
      })
  })
