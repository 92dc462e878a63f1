import type { Caller, Gate, Offer } from "../load/caller.ts"
import type { Dependencies } from "../tags/dependencies.ts"
import type { Lifetimes } from "../load/lifetimes.ts"
import type { Parts } from "../parts.ts"
import type { Tagging } from "../tags/tagging.ts"

/** Makes the one function through which every stored, handed-off or loaded value reaches a caller. */
export const makeGate = <A>(
  { runtime, session }: Parts<A>,
  lifetimes: Lifetimes<unknown, A>,
  tagging: Tagging<unknown, A> | undefined,
  dependencies: Dependencies<A>,
): Gate<A> => {
  /** A tag or an inner key cannot void this key's lease. Only a look at their stamps shows that they have not changed. */
  const trustsStamps = (caller: Caller, offer: Offer<A>) => caller.began < offer.checked

  const isTagged = (caller: Caller, offer: Offer<A>) => tagging === undefined || tagging.fits(offer.entry, caller.key)

  /** A caller who began after the store was asked may have begun after a change that the answer missed. */
  const believesStore = (caller: Caller, offer: Offer<A>, asked: number) =>
    caller.kind === "get" &&
    caller.began < asked &&
    !session.distrusts(caller.id) &&
    trustsStamps(caller, offer) &&
    isTagged(caller, offer)

  const mayHave = (caller: Caller, offer: Offer<A>): boolean => {
    switch (offer._tag) {
      case "Stored":
        return believesStore(caller, offer, offer.asked) && lifetimes.isFresh(offer.entry, caller.key, runtime.now())
      case "Stale":
        // What a lookup is given will be stored as fresh.
        return (
          caller.within === undefined &&
          believesStore(caller, offer, offer.asked) &&
          lifetimes.isServable(offer.entry, caller.key, runtime.now())
        )
      case "HandedOff": {
        const told = caller.kind === "get" ? caller.told?.number : undefined
        if (told === undefined || told >= offer.below) return false
        // One who began before the lookup needs no stamps, or a tag that keeps changing would starve it.
        return told < (offer.entry.from?.lease ?? 0) || (trustsStamps(caller, offer) && isTagged(caller, offer))
      }
      case "Shelved":
        return lifetimes.isFresh(offer.entry, caller.key, runtime.now())
      case "Loaded":
        if (caller.began < offer.began) return true
        // A refresh is there for changes that nobody announced, so only a lookup that began after it will do.
        return caller.kind !== "refresh" && caller.began < offer.unchanged && trustsStamps(caller, offer)
    }
  }

  return (caller, offer) => {
    if (!mayHave(caller, offer)) return false
    const { within } = caller
    if (within !== undefined) {
      const { storable = true, grounds } = offer._tag === "Loaded" || offer._tag === "Shelved" ? offer : {}
      if (!storable) within.keepOutOfStore("untrackableDependency")
      if (offer._tag === "Shelved") dependencies.unstamp(within, caller.id)
      if (grounds?.onOldError) within.ground().onOldError = true
      if (grounds !== undefined) within.ground().sources.push(grounds)
      else if (!storable || offer.entry.from?.basis.unproven) within.ground().followAll()
      dependencies.inherit(within, offer.entry)
      within.grounds?.unanswered.delete(caller)
    }
    return true
  }
}
