import { type Effect, type Fiber, Latch } from "effect"
import type { CacheError } from "../../CacheError.ts"
import type { Entry, Load } from "../../Hooks.ts"

/** What a waiter is given. Only a reload ever gets `undefined`, when there was nothing for it to do. */
export type Outcome<A, E> = Effect.Effect<Entry<A> | undefined, E | CacheError>

/** A get takes any value that is new enough, a refresh only its own process's load, and a reload waits for no lease. */
export type Kind = "get" | "refresh" | "reload"

export class Waiter<A, E> {
  readonly kind: Kind
  /** Its place in the flight's order of events. */
  readonly began: number
  /** For a refresh or reload, the start of the slot that it wants replaced. */
  readonly seen: string | undefined
  /** The load that it is part of, when a lookup asks the cache. */
  readonly within: RunningLoad | undefined
  readonly resume: (outcome: Outcome<A, E>) => void
  /** The first lease that it was told of by a claim sent after it began, and when. */
  told: { readonly number: number; readonly at: number } | undefined = undefined

  constructor(
    kind: Kind,
    began: number,
    seen: string | undefined,
    within: RunningLoad | undefined,
    resume: (outcome: Outcome<A, E>) => void,
  ) {
    this.kind = kind
    this.began = began
    this.seen = seen
    this.within = within
    this.resume = resume
  }
}

export class RunningLoad implements Load {
  timedOut = false
  /** True once it has been told to stop: whoever joins later goes round again. */
  stopped = false
  fiber: Fiber.Fiber<unknown, unknown> | undefined = undefined
  readonly waiters: ReadonlySet<{ readonly within: RunningLoad | undefined }>

  constructor(waiters: RunningLoad["waiters"]) {
    this.waiters = waiters
  }

  dependents(): ReadonlySet<RunningLoad> {
    const found = new Set<RunningLoad>([this])
    for (const load of found) {
      if (load.stopped) continue
      for (const { within } of load.waiters) if (within !== undefined) found.add(within)
    }
    return found
  }
}

/** All the callers in this process that are waiting for one key to load. */
export class Flight<K, A, E> {
  readonly key: K
  readonly id: string
  readonly waiters: Set<Waiter<A, E>> = new Set()
  /** The first caller's span and tracer, under which the load and the wait for a lease appear. */
  caller: Pick<Fiber.Fiber.Cache, "span" | "tracer"> | undefined = undefined
  /** The header of a stored slot that its gets cannot use. */
  seen: string | undefined = undefined
  /** The latest claim's place in the order of events. */
  claimSent = 0
  load: RunningLoad | undefined = undefined
  /** Open when the key may have come free since the last claim was sent. The feed can outrun that claim's answer. */
  readonly wake: Latch.Latch = Latch.makeUnsafe()
  private events = 0

  constructor(key: K, id: string) {
    this.key = key
    this.id = id
  }

  /** Marks an event. A result is right only for the waiters that began before the event that produced it. */
  mark(): number {
    return ++this.events
  }

  /** Removes the waiters that match. Resuming one runs its code at once, so the set must be settled first. */
  take(matches: (waiter: Waiter<A, E>) => boolean): Array<Waiter<A, E>> {
    const taken: Array<Waiter<A, E>> = []
    for (const waiter of this.waiters) if (matches(waiter)) taken.push(waiter)
    if (taken.length === this.waiters.size) this.waiters.clear()
    else for (const waiter of taken) this.waiters.delete(waiter)
    return taken
  }

  /** Ends the wait of those that match. */
  answer(matches: (waiter: Waiter<A, E>) => boolean, outcome: Outcome<A, E>): void {
    for (const waiter of this.take(matches)) waiter.resume(outcome)
  }

  /** Stops whatever is being done for waiters who have all gone. */
  abandon(): void {
    this.wake.openUnsafe()
    if (this.load === undefined) return
    this.load.stopped = true
    this.load.fiber?.interruptUnsafe()
  }
}

export const everyone = (): boolean => true
