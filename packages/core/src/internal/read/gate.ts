import { Effect } from "effect"
import type { Caller, Gate, Offer } from "../load/caller.ts"
import type { Lifetimes } from "../load/lifetimes.ts"
import type { Parts } from "../load/parts.ts"

/** Makes the one function through which every stored, handed-off or loaded value reaches a caller. */
export const makeGate = <A>({ runtime, session }: Parts<A>, lifetimes: Lifetimes<unknown, A>): Gate<A> => {
  /** A caller who began after the store was asked may have begun after a change that the answer missed. */
  const believesStore = (caller: Caller, asked: number) =>
    caller.kind === "get" && caller.began < asked && !session.distrusts(caller.id)

  const mayHave = (caller: Caller, offer: Offer<A>): boolean => {
    switch (offer._tag) {
      case "Stored":
        return believesStore(caller, offer.asked) && lifetimes.isFresh(offer.entry, caller.key, runtime.now())
      case "Stale":
        // What a lookup is given will be stored as fresh.
        return (
          caller.within === undefined &&
          believesStore(caller, offer.asked) &&
          lifetimes.isServable(offer.entry, caller.key, runtime.now())
        )
      case "HandedOff":
        return caller.kind === "get" && caller.told !== undefined && caller.told.number < offer.below
      case "Loaded":
        // A refresh is there for changes that nobody announced, so only a lookup that began after it will do.
        return caller.began < (caller.kind === "refresh" ? offer.began : offer.unchanged)
    }
  }

  return (caller, offer) => {
    if (!mayHave(caller, offer)) return undefined
    if (offer._tag === "Loaded" && !offer.storable) caller.within?.keepOutOfStore()
    return Effect.succeed(offer.entry)
  }
}
