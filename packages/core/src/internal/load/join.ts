import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import * as Latch from "effect/Latch"
import type * as Scope from "effect/Scope"
import type { MissCause } from "../../Cache.ts"
import { WhileWaiting } from "../../Hooks.ts"
import { sqlTransactionIn } from "../../unstable.ts"
import { ifStoreClosed } from "../session/sharing.ts"
import { isBackground, type Kind } from "../lookup/kind.ts"
import { nothingToDo } from "./claim.ts"
import { deliver, Flight, type Outcome, Waiter } from "./flight.ts"
import { makeOrLoadAlone } from "./inTransaction.ts"
import { givenLoadOf, attributeToLoad } from "../lookup/currentLoad.ts"
import type { RunningLoad } from "../lookup/runningLoad.ts"
import type { LoadOptions } from "./machine/common.ts"
import { makeMachine } from "./machine/index.ts"
import type { Parts } from "../parts.ts"
import { isCallerOf, type Surroundings, surroundingsOf } from "../lookup/sponsor.ts"

/** Waits for a key's load. `seen` is the start of the slot that the caller wants replaced, and `cause` is why a get has missed. */
export type Join<K, A, E> = (kind: Kind, key: K, id: string, seen?: string, cause?: MissCause) => Outcome<A, E>

/** Keeps one flight for each key that callers are waiting on. Closing the scope waits until each has ended. */
export const makeJoin = <K, A, E>(
  parts: Parts<A>,
  options: LoadOptions<K, A, E>,
): Effect.Effect<Join<K, A, E>, never, Scope.Scope> =>
  Effect.gen(function* () {
    const { name, runtime, session, sponsored, mark } = parts
    const { lookups, gate, results } = options
    const flights = new Map<string, Flight<K, A, E>>()
    const idle = Latch.makeUnsafe()
    let closed = false

    const orLoadAlone = makeOrLoadAlone(parts, lookups, gate)
    const machine = makeMachine(parts, options, (flight) => {
      flights.delete(flight.id)
      if (closed && flights.size === 0) runtime.contain(() => idle.openUnsafe(), undefined)
    })

    const refuse = (why: string) => Effect.die(new Error(`Cache "${name}"${why}`))
    const afterClose = (kind: Kind) =>
      isBackground(kind) ? nothingToDo : refuse(" was used after its scope had closed")

    const overtake = ({ load }: Flight<K, A, E>) => {
      if (load !== undefined) load.overtaken = Math.min(load.overtaken, mark())
    }

    yield* session.subscribe((event) => {
      if (event._tag === "Cleared") return flights.forEach(overtake)
      const flight = event._tag === "Changed" || event._tag === "Released" ? flights.get(event.key) : undefined
      if (flight !== undefined && event._tag === "Changed") overtake(flight)
      flight?.wake()
    })

    // Flights are not interrupted but left without waiters, so that each releases its lease on the way out.
    yield* Effect.addFinalizer(() => {
      closed = true
      for (const flight of Array.from(flights.values())) {
        const answers = flight.take(({ kind }) => afterClose(kind))
        flight.closing = true
        machine.desert(flight)
        deliver(answers)
      }
      return flights.size === 0 ? Effect.void : idle.await
    })

    const wait = (
      kind: Kind,
      key: K,
      id: string,
      seen: string | undefined,
      cause: MissCause | undefined,
      fiber: Fiber.Fiber<unknown, unknown>,
      within: RunningLoad | undefined,
      lends: Surroundings | undefined,
    ): Outcome<A, E> =>
      Effect.callback((resume) => {
        if (closed) return resume(afterClose(kind))
        const misuse = ifStoreClosed(name, session)
        if (misuse !== undefined) return resume(isBackground(kind) ? nothingToDo : misuse)
        const existing = flights.get(id)
        const doubtful = within !== undefined && givenLoadOf(fiber) === undefined
        if (existing?.load?.stopped === false && within?.mayWaitFor(existing.load, "all") === false) {
          const why = ": a lookup asked for its own key, directly or through other lookups, and would wait for itself"
          // A cycle with a doubtful wait in it may be none. If it is one, a timeout ends it.
          if (doubtful) within = undefined
          else if (!within.mayWaitFor(existing.load, "certain")) return resume(refuse(why))
        }
        const answer = (outcome: Outcome<A, E>) => runtime.contain(resume, outcome)
        const waiter = new Waiter<A, E>(kind, key, id, mark(), within, seen, lends, answer)
        waiter.doubtful = doubtful
        waiter.cause = cause
        const reused = within && results.withoutLoad(waiter)
        if (reused !== undefined) return resume(reused)
        within?.sqlUse.waitsFor(lookups.sqlUse)
        const flight = existing ?? new Flight<K, A, E>(key, id)
        if (flight.waiters.size === 0) flight.trace = isBackground(kind) ? undefined : fiber.cache
        flight.announce ||= kind === "refresh" || kind === "reload"
        flight.isChange ||= kind === "refresh"
        if (existing !== undefined) waiter.joinedAt = runtime.elapsed()
        flight.waiters.add(waiter)
        if (within?.tracks) within.ground().unanswered.add(waiter)
        if (existing === undefined) {
          if (kind === "get") flight.seen = seen
          flights.set(id, flight)
          machine.begin(flight)
        }
        return Effect.sync(() => {
          if (flight.waiters.delete(waiter) && flight.waiters.size === 0) machine.desert(flight)
        })
      })

    return (kind, key, id, seen, cause) =>
      Effect.withFiber((fiber) => {
        if (sponsored && isBackground(kind) && !isCallerOf(fiber, name, id)) {
          return refuse(' has requireServicesAt: "lookup", so a reload must be run or forked by a caller of that key')
        }
        const lends = sponsored ? surroundingsOf(fiber) : undefined
        const within = isBackground(kind) ? givenLoadOf(fiber) : attributeToLoad(fiber)
        const shared = wait(kind, key, id, seen, cause, fiber, within, lends)
        const transaction = isBackground(kind) ? undefined : sqlTransactionIn(fiber.context)
        const outcome = transaction
          ? orLoadAlone(shared, transaction, key, id, lends ?? lookups.nobodys, cause)
          : shared
        return within === undefined ? outcome : fiber.getRef(WhileWaiting)(outcome)
      })
  })
