import { Effect, type Fiber, Latch, type Scope } from "effect"
import { WhileWaiting } from "../../Hooks.ts"
import { ChurningMap } from "../runtime/churningMap.ts"
import type { Kind } from "./caller.ts"
import { nothingToDo } from "./claim.ts"
import { deliver, Flight, type Outcome, Waiter } from "./flight.ts"
import { loadOf, type RunningLoad } from "./lookup.ts"
import { GO, type LoadOptions, makeMachine } from "./machine.ts"
import type { Parts } from "./parts.ts"

/** Waits for a key's load. `seen` is the start of the slot that a refresh or reload wants replaced. */
export type Join<K, A, E> = (kind: Kind, key: K, id: string, seen?: string) => Outcome<A, E>

const DESERTED = { _tag: "Deserted" } as const

/** Keeps one flight for each key that callers are waiting on. Closing the scope waits until each has ended. */
export const makeJoin = <K, A, E>(
  parts: Parts<A>,
  options: LoadOptions<K, A, E>,
): Effect.Effect<Join<K, A, E>, never, Scope.Scope> =>
  Effect.gen(function* () {
    const { name, runtime, session, mark } = parts
    const flights = new ChurningMap<string, Flight<K, A, E>>()
    const idle = Latch.makeUnsafe()
    let closed = false

    const dispatch = makeMachine(parts, options, (flight) => {
      flights.delete(flight.id)
      if (closed && flights.items.size === 0) runtime.contain(() => idle.openUnsafe(), undefined)
    })

    const afterClose = (kind: Kind) =>
      kind === "reload" ? nothingToDo : Effect.die(new Error(`Cache "${name}" was used after its scope had closed`))

    yield* session.subscribe((event) => {
      if (event._tag === "Changed" || event._tag === "Released") flights.items.get(event.key)?.wake.openUnsafe()
    })

    // Flights are not interrupted but left without waiters, so that each releases its lease on the way out.
    yield* Effect.addFinalizer(() => {
      closed = true
      for (const flight of Array.from(flights.items.values())) {
        const answers = flight.take(({ kind }) => afterClose(kind))
        dispatch(flight, DESERTED)
        deliver(answers)
      }
      return flights.items.size === 0 ? Effect.void : idle.await
    })

    const wait = (
      kind: Kind,
      key: K,
      id: string,
      seen: string | undefined,
      fiber: Fiber.Fiber<unknown, unknown>,
      within: RunningLoad | undefined,
    ): Outcome<A, E> =>
      Effect.callback((resume) => {
        if (closed) return resume(afterClose(kind))
        const existing = flights.items.get(id)
        if (existing?.state._tag === "Loading" && within?.dependents().has(existing.state.load)) {
          const message = `Cache "${name}": a lookup asked for its own key, directly or through other lookups, and would wait for itself`
          return resume(Effect.die(new Error(message)))
        }
        const flight = existing ?? new Flight<K, A, E>(key, id)
        if (flight.waiters.size === 0) flight.trace = fiber.cache
        const waiter = new Waiter<A, E>(kind, id, mark(), within, seen, (outcome) => runtime.contain(resume, outcome))
        flight.waiters.add(waiter)
        if (existing === undefined) {
          flights.items.set(id, flight)
          dispatch(flight, GO)
        }
        return Effect.sync(() => {
          if (flight.waiters.delete(waiter) && flight.waiters.size === 0) dispatch(flight, DESERTED)
        })
      })

    return (kind, key, id, seen) =>
      Effect.withFiber((fiber) => {
        const within = loadOf(fiber)
        const outcome = wait(kind, key, id, seen, fiber, within)
        return within === undefined ? outcome : fiber.getRef(WhileWaiting)(outcome)
      })
  })
