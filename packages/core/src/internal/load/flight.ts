import * as Cause from "effect/Cause"
import type * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import type { MissCause } from "../../Cache.ts"
import { CacheError } from "../../CacheError.ts"
import type { Entry } from "../../Hooks.ts"
import { Caller } from "./caller.ts"
import type { Kind } from "../lookup/kind.ts"
import type { Lease } from "./lease.ts"
import type { RunningLoad } from "../lookup/runningLoad.ts"
import type { Surroundings } from "../lookup/sponsor.ts"

/** What a waiter is given. Only one in the background ever gets `undefined`, when there was nothing for it to do. */
export type Outcome<A, E> = Effect.Effect<Entry<A> | undefined, E | CacheError>

export const isLoadTimeout = (cause: Cause.Cause<unknown>): boolean => {
  const error = Cause.squash(cause)
  return error instanceof CacheError && error.reason._tag === "LoadTimeout"
}

/** A caller in a flight. */
export class Waiter<A, E> extends Caller {
  /** The start of the slot that it wants replaced. */
  seen: string | undefined
  /** Only a get has one. */
  cause: MissCause | undefined = undefined
  /** What it would lend to the load, where loads have sponsors. */
  readonly lends: Surroundings | undefined
  /** When it joined others, by `Runtime.elapsed`. The one who began the flight needs no time. */
  joinedAt = 0
  /** As in `Awaiting`. */
  doubtful = false
  /** Runs the caller's code at once, and never throws. */
  readonly resume: (outcome: Outcome<A, E>) => void

  constructor(
    kind: Kind,
    key: unknown,
    id: string,
    began: number,
    within: RunningLoad | undefined,
    seen: string | undefined,
    lends: Surroundings | undefined,
    resume: (outcome: Outcome<A, E>) => void,
  ) {
    super(kind, key, id, began, within)
    this.seen = seen
    this.lends = lends
    this.resume = resume
  }
}

/** Waiters who have left their flight, each with what it is to be given. */
export type Answers<A, E> = ReadonlyArray<readonly [Waiter<A, E>, Outcome<A, E>]>

export const deliver = <A, E>(answers: Answers<A, E>): void => {
  for (const [waiter, outcome] of answers) waiter.resume(outcome)
}

/** All the callers in this process that are waiting for one key to load. */
export class Flight<K, A, E> {
  readonly key: K
  readonly id: string
  readonly waiters: Set<Waiter<A, E>> = new Set()
  /** Only the machine changes these four. It is `stuck` while a lookup that will not stop keeps the key, with no lease. */
  ended = false
  stuck = false
  load: RunningLoad | undefined = undefined
  lease: Lease | undefined = undefined
  /** The first caller's span and tracer, under which the load and the wait for a lease appear. */
  trace: Pick<Fiber.Fiber.Cache, "span" | "tracer"> | undefined = undefined
  /** The header of a stored slot that its gets cannot use. */
  seen: string | undefined = undefined
  /** Whether a refresh or reload has joined, so that other nodes may hold an older value that is still fresh. */
  announce = false
  /** Whether a refresh has joined, so that what was made from the older value must go too. */
  isChange = false
  /** Whether it has loaded before, or waited for another process. Others may then be waiting for its hand-off. */
  contended = false
  /** Whether the cache's scope is closing. */
  closing = false
  /** The mark at which the latest claim was sent. */
  claimSent = 0
  /** True when the key may have come free since the last claim was sent. The feed can outrun that claim's answer. */
  woken = false
  onWake: (() => void) | undefined = undefined

  constructor(key: K, id: string) {
    this.key = key
    this.id = id
  }

  wake(): void {
    this.woken = true
    this.onWake?.()
  }

  takeLease(): Lease | undefined {
    const { lease } = this
    this.lease = undefined
    return lease
  }

  /** Removes the waiters for whom there is an outcome. Resuming one runs its code, so the set is settled first. */
  take(outcomeFor: (waiter: Waiter<A, E>) => Outcome<A, E> | undefined): Answers<A, E> {
    const taken: Array<readonly [Waiter<A, E>, Outcome<A, E>]> = []
    for (const waiter of this.waiters) {
      const outcome = outcomeFor(waiter)
      if (outcome !== undefined) taken.push([waiter, outcome])
    }
    if (taken.length === this.waiters.size) this.waiters.clear()
    else for (const [waiter] of taken) this.waiters.delete(waiter)
    return taken
  }

  hasOnly(kind: Kind): boolean {
    for (const waiter of this.waiters) if (waiter.kind !== kind) return false
    return true
  }

  /** Ends the wait of those for whom there is an outcome. */
  answer(outcomeFor: (waiter: Waiter<A, E>) => Outcome<A, E> | undefined): void {
    deliver(this.take(outcomeFor))
  }
}
