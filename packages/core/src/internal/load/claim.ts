import { Effect } from "effect"
import type { LeasePolicy } from "../../Hooks.ts"
import type { StoreError } from "../../store/CacheStore.ts"
import type { Claim, ClaimReply } from "../../store/Protocol.ts"
import * as Slot from "../../store/Slot.ts"
import type { Gate } from "./caller.ts"
import type { Flight, Waiter } from "./flight.ts"
import type { Parts } from "./parts.ts"

/** A flight's claims, and the replies to them that carry a value. */
export interface Claims<K, A, E> {
  /** This cache's name for itself in its leases. */
  readonly owner: string
  /** Never calls back within the same tick. */
  readonly send: (flight: Flight<K, A, E>, done: (reply: ClaimReply | StoreError) => void) => void
  readonly offerFilled: (flight: Flight<K, A, E>, slot: string) => void
  readonly offerHandoff: (flight: Flight<K, A, E>, slot: string, below: number) => void
}

/** What a reload is given when it need not load. */
export const nothingToDo: Effect.Effect<undefined> = Effect.succeed(undefined)

/** A reload neither waits for another's lease nor loads without one. */
export const dismissReloads = <K, A, E>(flight: Flight<K, A, E>): void =>
  flight.answer((waiter) => (waiter.kind === "reload" ? nothingToDo : undefined))

/** Whom a claim or a load is for: the oldest get, whose needs cover those of the later ones, and a reload last. */
export const leadOf = <A, E>(waiters: Iterable<Waiter<A, E>>): Waiter<A, E> | undefined => {
  let lead: Waiter<A, E> | undefined
  for (const waiter of waiters) {
    if (waiter.kind === "get") return waiter
    if (lead?.kind !== "refresh") lead = waiter
  }
  return lead
}

export const makeClaims = <K, A, E>(
  { session, codec, retained, mark }: Parts<A>,
  gate: Gate<A>,
  leaseMs: number,
  policy: LeasePolicy | undefined,
): Claims<K, A, E> => {
  // Not from Effect's Random, which may be seeded alike in every process.
  const owner = crypto.randomUUID()

  const claimFor = (flight: Flight<K, A, E>): Claim => {
    flight.claimSent = mark()
    flight.wake.closeUnsafe()
    const lead = leadOf(flight.waiters)
    const isGet = lead === undefined || lead.kind === "get"
    return {
      _tag: "Claim",
      key: flight.id,
      owner,
      leaseMs,
      version: codec.version,
      seen: isGet ? flight.seen : lead.seen,
      told: isGet ? lead?.told?.number : undefined,
      wait: policy !== undefined && lead !== undefined && lead.kind !== "reload",
    }
  }

  return {
    owner,
    send: (flight, done) => session.claim(flight.id, () => claimFor(flight), done),

    offerFilled: (flight, slot) => {
      const entry = codec.fromSlot(slot, "store", retained || flight.waiters.size > 1)
      const offer = entry && ({ _tag: "Stored", entry, asked: flight.claimSent } as const)
      flight.seen = undefined
      flight.answer((waiter) => {
        if (waiter.kind === "reload") return slot.startsWith(waiter.seen!) ? undefined : nothingToDo
        const outcome = offer && gate(waiter, offer)
        // A get that came in time and was refused would be refused again, so the next claim passes over this slot.
        const refused = outcome === undefined && waiter.kind === "get" && waiter.began < flight.claimSent
        if (refused) flight.seen ??= Slot.inspect(slot)?.header ?? ""
        return outcome
      })
    },

    offerHandoff: (flight, slot, below) => {
      const entry = codec.fromSlot(slot, "once", retained || flight.waiters.size > 1)
      const offer = entry && ({ _tag: "HandedOff", entry, below } as const)
      flight.answer((waiter) => offer && gate(waiter, offer))
      // Whoever was offered it and is still here needs a later load, as when another Schema under this version made it.
      for (const waiter of flight.waiters) {
        if (waiter.told !== undefined && waiter.told.number < below) waiter.told = { number: below, at: waiter.told.at }
      }
    },
  }
}
