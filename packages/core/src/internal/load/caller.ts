import * as Exit from "effect/Exit"
import type { MissCause } from "../../Cache.ts"
import type { Entry } from "../../Hooks.ts"
import type { Decoded } from "../codec/value/value.ts"
import type { Kind } from "../lookup/kind.ts"
import type { RunningLoad } from "../lookup/runningLoad.ts"
import type { Shelved } from "../lookup/shelf.ts"
import type { Grounds } from "../tags/grounds.ts"

// A class, like all that is made for each call and holds its caller. V8 sees a first burst of literals outlive a
// collection and makes all later ones in the old generation, from where they keep their callers' garbage alive.
/** One call that wants a key's value. */
export class Caller {
  readonly kind: Kind
  readonly key: unknown
  readonly id: string
  /** The mark at which it began. */
  readonly began: number
  /** The load that it is part of, when a lookup asks the cache. */
  readonly within: RunningLoad | undefined
  /** The first lease that it was told of by a claim sent after it began, and when. */
  told: { readonly number: number; readonly at: number } | undefined = undefined

  constructor(kind: Kind, key: unknown, id: string, began: number, within: RunningLoad | undefined) {
    this.kind = kind
    this.key = key
    this.id = id
    this.began = began
    this.within = within
  }
}

/** Why the store's answer was of no use to a get. */
export interface Miss {
  readonly cause: MissCause
  /** The start of the slot that it was given, if no get will ever be able to use that. */
  readonly seen?: string | undefined
}

/** A value, and what is known of how new it is. */
export type Offer<A> = {
  readonly entry: Decoded<A>
  /** The mark after which its stamps were seen to hold. Zero if they were not, and `Infinity` if it has none. */
  readonly checked: number
} & (
  | {
      /** The store held it at some moment after the mark `asked`. As `Stale`, it need not be fresh. */
      readonly _tag: "Stored" | "Stale"
      readonly asked: number
    }
  | {
      /** Another process loaded it, after every lease with a number lower than `below` was seen. */
      readonly _tag: "HandedOff"
      readonly below: number
    }
  | {
      /** A lookup that began at the mark `began` gave it, and its key had not changed by the mark `unchanged`. */
      readonly _tag: "Loaded"
      readonly began: number
      readonly unchanged: number
      readonly storable: boolean
      /** Those of its load, if it may be shelved. */
      readonly grounds?: Grounds | undefined
    }
  | ({
      /** It is on the caller's shelf. */
      readonly _tag: "Shelved"
    } & Shelved<A>)
)

/** Whether the caller may have the value. If so, a lookup that the caller is part of now rests on it. */
export type Gate<A> = (caller: Caller, offer: Offer<A>) => boolean

/** What the caller goes on with, or `undefined` if it may not have the value. */
export const through = <A>(gate: Gate<A>, caller: Caller, offer: Offer<A>): Exit.Exit<Entry<A>> | undefined =>
  gate(caller, offer) ? Exit.succeed(offer.entry) : undefined
