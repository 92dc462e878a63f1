/**
 * The states of a flight, and the events that move it.
 *
 * ```text
 * New → Claiming ⇄ Outwaiting, Verifying
 *          ↓ granted, or to load without a lease
 *       Starting → Loading → Packing → Proving → Committing or Releasing → Claiming, while anyone still waits
 *                     ↓                                                  → Done
 *                   Stuck, until the lookup ends
 * ```
 *
 * @module
 */
import type * as Exit from "effect/Exit"
import type * as Option from "effect/Option"
import type { CacheError } from "../../../CacheError.ts"
import type { StoreError } from "../../../store/CacheStore.ts"
import type { ClaimReply, Reply } from "../../../store/Protocol.ts"
import type { Decoded, Packed } from "../../codec/value.ts"
import type { RunningLoad } from "../runningLoad.ts"
import type { Proof } from "../../stamps/prove.ts"

/** A reply that carries a value. */
export type Carrying = Extract<ClaimReply, { readonly slot: string }>

/** A load's value, made ready for the store. */
export interface Result {
  readonly load: RunningLoad
  readonly packed: Packed
  readonly storable: boolean
  /** Only for a value that has tags or dependencies. */
  readonly proof: Proof | undefined
  /** Whether the store has answered a refresh's commit of it. */
  readonly committed?: boolean | undefined
}

export type State<A> =
  | { readonly _tag: "New" }
  /** A claim is on its way. */
  | { readonly _tag: "Claiming" }
  /** Another process holds the lease. */
  | { readonly _tag: "Outwaiting" }
  /** The stamps of a value that came with a reply are being checked. */
  | { readonly _tag: "Verifying"; readonly reply: Carrying }
  /** The load waits for its turn in the event loop. */
  | { readonly _tag: "Starting"; readonly storeDown: boolean }
  | { readonly _tag: "Loading"; readonly load: RunningLoad }
  /** The lookup has timed out and will not stop. It has no lease, or that is being given back. */
  | { readonly _tag: "Stuck"; readonly load: RunningLoad; readonly releasing: boolean }
  /** The loaded value waits for its turn to be encoded. */
  | { readonly _tag: "Packing"; readonly load: RunningLoad; readonly value: A }
  /** The stamps of what it rests on are being taken. */
  | { readonly _tag: "Proving"; readonly result: Result }
  /** The commit left at the mark `sent`. With `stamp`, its value is to be kept as a copy. */
  | {
      readonly _tag: "Committing"
      readonly result: Result
      readonly sent: number
      readonly announce: boolean
      readonly stamp: string | undefined
    }
  /** The lease is being given back. `conclude` then answers those who were waiting for the load. */
  | { readonly _tag: "Releasing"; readonly conclude: () => void }
  | { readonly _tag: "Done" }

export type Event<A, E> =
  /** The first waiter has joined, or it is the flight's turn in the event loop. */
  | { readonly _tag: "Go" }
  | { readonly _tag: "Claimed"; readonly reply: ClaimReply | StoreError }
  /** The wait for another's lease has ended, with the reply that ended it unless every waiter left. */
  | { readonly _tag: "Outwaited"; readonly exit: Exit.Exit<Option.Option<ClaimReply | StoreError>> }
  | { readonly _tag: "Verified"; readonly entry: Decoded<A>; readonly checked: number }
  | { readonly _tag: "Proved"; readonly exit: Exit.Exit<Proof> }
  | { readonly _tag: "LookupEnded"; readonly exit: Exit.Exit<A, E | CacheError> }
  /** Another `loadTimeout` has passed, or the short time that a load is then given to stop. */
  | { readonly _tag: "TimedOut" | "Overdue"; readonly load: RunningLoad }
  /** The store has answered the commit or the release. */
  | { readonly _tag: "LeaseEnded"; readonly reply: Reply | StoreError }
  /** The last waiter has left, or was sent away because the cache is closing. */
  | { readonly _tag: "Deserted" }

export const GO = { _tag: "Go" } as const
export const DONE = { _tag: "Done" } as const
