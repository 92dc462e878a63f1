import { Duration, Effect, Exit, type Fiber, Latch, type Scope } from "effect"
import { CacheError, type Reason } from "../CacheError.ts"
import type { StoreError } from "../CacheStore.ts"
import { CurrentLoad, type LeasePolicy, WhileWaiting } from "../Hooks.ts"
import * as Options from "../Options.ts"
import type { Claim, ClaimReply } from "../Protocol.ts"
import * as Slot from "../Slot.ts"
import { ChurningMap } from "./churningMap.ts"
import { everyone, Flight, type Kind, type Outcome, type RunningLoad, Waiter } from "./flight.ts"
import { type LoaderOptions, makeLoader } from "./loader.ts"
import type { Parts } from "./parts.ts"
import { whenDone } from "./runtime.ts"
import { traced } from "./telemetry.ts"

/** The lease of a cache without the mutex, which needs one all the same to fence its commits. */
const DEFAULT_LEASE_MS = 3_000
/** How often a waiter asks again, in case the feed does not wake it. */
const POLL_MS = 100

/** Waits for a key's load. `seen` is the start of the slot that a refresh or reload wants replaced. */
export type Join<K, A, E> = (kind: Kind, key: K, id: string, seen?: string) => Outcome<A, E>

/** A claim's answer, and its place in the flight's order of events. */
interface Answer {
  readonly reply: ClaimReply | StoreError
  readonly sent: number
}

const nothingToDo = Effect.succeed(undefined)

/** Runs one flight for each key that callers are waiting on: it claims the key and acts on the answer until none is left. */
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

    const fail = (reason: Reason) => Effect.fail(new CacheError({ cache: name, reason }))
    const closedDefect = () => Effect.die(new Error(`Cache "${name}" was used after its scope had closed`))

    /** The claim speaks for the oldest get, whose needs cover those of the later ones. */
    const claimFor = (flight: Flight<K, A, E>, seen: string | undefined): Claim => {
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
        seen: isGet ? seen : lead!.seen,
        told: isGet ? lead?.told?.number : undefined,
        wait: policy !== undefined && lead !== undefined && lead.kind !== "reload",
      }
    }

    const claim = (flight: Flight<K, A, E>, seen: string | undefined): Effect.Effect<Answer> => {
      let sent: number | undefined
      const operation = () => {
        sent = flight.mark()
        flight.wake.closeUnsafe()
        return claimFor(flight, seen)
      }
      return Effect.map(session.claim(flight.id, operation), (reply) => {
        const busy = reply._tag === "Busy"
        if (busy || reply._tag === "StoreError") flight.answer((waiter) => waiter.kind === "reload", nothingToDo)
        return { reply, sent: sent ?? flight.mark() }
      })
    }

    /** Claims again and again while the key is busy. Gives `undefined` if every waiter leaves first. */
    const outwait = Effect.fnUntraced(function* (
      flight: Flight<K, A, E>,
      seen: string | undefined,
      first: Answer,
      maxWaitMs: number,
    ) {
      let answer = first
      while (answer.reply._tag === "Busy") {
        const now = runtime.elapsed()
        const told = { number: answer.reply.number, at: now }
        for (const waiter of flight.waiters) if (waiter.began < answer.sent) waiter.told ??= told
        const patience = (waiter: Waiter<A, E>) => (waiter.told?.at ?? now) + maxWaitMs - now
        for (const waiter of flight.take((waiter) => patience(waiter) <= 0)) {
          const detail = `another process held the key for longer than ${Duration.format(Duration.millis(maxWaitMs))}. Speed up the lookup, or raise maxWait.`
          waiter.resume(fail({ _tag: "LockTimeout", detail }))
        }
        const oldest = flight.waiters.values().next().value
        if (oldest === undefined) return undefined
        const pause = Math.min(POLL_MS, answer.reply.remainingMs, patience(oldest))
        yield* Effect.timeoutOption(flight.wake.await, Math.max(1, Math.ceil(pause)))
        if (flight.waiters.size === 0) return undefined
        answer = yield* claim(flight, seen)
      }
      return answer
    })

    /** Answers those that a stored slot is right for. Gives its header if the gets cannot use it. */
    const takeFilled = (flight: Flight<K, A, E>, slot: string, sent: number): string | undefined => {
      const entry = codec.fromSlot(slot, "store", parts.retained || flight.waiters.size > 1)
      const usable = entry !== undefined && runtime.now() < entry.freshUntil && !session.distrusts(flight.id)
      flight.answer((waiter) => waiter.kind === "reload" && !slot.startsWith(waiter.seen!), nothingToDo)
      if (!usable) return Slot.inspect(slot)?.header ?? ""
      flight.answer((waiter) => waiter.kind === "get" && waiter.began < sent, Effect.succeed(entry))
      return undefined
    }

    const takeHandoff = (flight: Flight<K, A, E>, slot: string, below: number) => {
      const entry = codec.fromSlot(slot, "once", parts.retained || flight.waiters.size > 1)
      const entitled = (waiter: Waiter<A, E>) => waiter.kind === "get" && (waiter.told?.number ?? Infinity) < below
      if (entry !== undefined) return flight.answer(entitled, Effect.succeed(entry))
      // Another Schema under the same version made it, so these waiters need a later load.
      for (const waiter of flight.waiters) if (entitled(waiter)) waiter.told = { number: below, at: waiter.told!.at }
    }

    const withoutStore = (flight: Flight<K, A, E>, error: StoreError) => {
      counters.storeErrors++
      if (policy?.onStoreDown !== "fail") return loader.unleased(flight, "outage")
      const detail = `the store did not answer (${error.message}), and withDistributedMutex has onStoreDown: "fail", so the lookup was not called.`
      return Effect.sync(() => flight.answer(everyone, fail({ _tag: "StoreUnavailable", detail, mutationRan: false })))
    }

    const land = (flight: Flight<K, A, E>) => {
      flights.delete(flight.id)
      if (closed && flights.items.size === 0) idle.openUnsafe()
    }

    const fly = Effect.fnUntraced(function* (flight: Flight<K, A, E>) {
      let seen: string | undefined
      while (flight.waiters.size > 0) {
        let answer: Answer | undefined = yield* claim(flight, seen)
        if (answer.reply._tag === "Busy" && policy !== undefined && flight.waiters.size > 0) {
          counters.leaseWaits++
          const wait: Effect.Effect<Answer | undefined> = outwait(flight, seen, answer, policy.maxWaitMs)
          answer = yield* traced(wait, "seawall.wait", { "seawall.cache": name }, flight.span)
        }
        const reply = answer?.reply
        if (reply?._tag === "Granted") yield* loader.leased(flight, { key: flight.id, owner, number: reply.number })
        else if (reply?._tag === "Filled") seen = takeFilled(flight, reply.slot, answer!.sent)
        else if (reply?._tag === "HandedOff") takeHandoff(flight, reply.slot, reply.below)
        else if (reply?._tag === "Busy") yield* loader.unleased(flight, "once")
        else if (reply !== undefined) yield* withoutStore(flight, reply)
      }
      land(flight)
    })

    // No defect of a store or a Schema may leave callers waiting on a flight that is gone.
    const crash = (flight: Flight<K, A, E>, exit: Exit.Exit<void>) => {
      if (Exit.isSuccess(exit)) return
      land(flight)
      flight.answer(everyone, Effect.failCause(exit.cause))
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

    const run = Effect.runForkWith(runtime.context)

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
        if (flight.waiters.size === 0) flight.span = caller.cache.span
        const waiter = new Waiter(kind, flight.mark(), seen, within, resume)
        flight.waiters.add(waiter)
        if (existing === undefined) {
          flights.items.set(id, flight)
          whenDone(run(fly(flight)), (exit) => crash(flight, exit))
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
