import * as Effect from "effect/Effect"
import type { LeasePolicy } from "../../Hooks.ts"
import * as Options from "../../Options.ts"
import type { StoreError } from "../../store/CacheStore.ts"
import type { Claim, ClaimReply } from "../../store/Protocol.ts"
import * as Slot from "../../store/Slot.ts"
import type { Decoded } from "../codec/value/value.ts"
import { both } from "../runtime/both.ts"
import { type Gate, through } from "./caller.ts"
import type { Flight, Waiter } from "./flight.ts"
import { isBackground } from "../lookup/kind.ts"
import type { Parts } from "../parts.ts"

/** The lease of a cache without the mutex, which needs one all the same to fence its commits. */
const DEFAULT_LEASE_MS = 3_000

/** A reply that carries a value. */
type Carrying = Extract<ClaimReply, { readonly slot: string }>

/** A flight's claims, and the replies to them that carry a value. */
export interface Claims<K, A, E> {
  /** This cache's name for itself in its leases. */
  readonly owner: string
  readonly leaseMs: number
  /** Never calls back within the same tick. */
  readonly send: (flight: Flight<K, A, E>, done: (reply: ClaimReply | StoreError) => void) => void
  /** The value in a reply, if it decodes. */
  readonly decode: (reply: Carrying) => Decoded<A> | undefined
  readonly offer: (flight: Flight<K, A, E>, reply: Carrying, entry: Decoded<A> | undefined, checked: number) => void
}

/** What a reload is given when it need not load. */
export const nothingToDo: Effect.Effect<undefined> = Effect.succeed(undefined)

/** A reload neither waits for another's lease nor loads without one. */
export const dismissReloads = <K, A, E>(flight: Flight<K, A, E>): void =>
  flight.answer((waiter) => (isBackground(waiter.kind) ? nothingToDo : undefined))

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
  { session, namespaces, codec, mark }: Parts<A>,
  gate: Gate<A>,
  policy: LeasePolicy | undefined,
  needsPositions: () => boolean,
): Claims<K, A, E> => {
  // Not from Effect's Random, which may be seeded alike in every process.
  const owner = crypto.randomUUID()
  const leaseMs = Options.wholeMillis(policy?.leaseMs ?? DEFAULT_LEASE_MS)

  const claimFor = (flight: Flight<K, A, E>): Claim => {
    flight.claimSent = mark()
    flight.woken = false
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
      wait: policy !== undefined && lead !== undefined && !isBackground(lead.kind),
    }
  }

  const offerFilled = (flight: Flight<K, A, E>, slot: string, entry: Decoded<A> | undefined, checked: number) => {
    const offer = entry && ({ _tag: "Stored", entry, asked: flight.claimSent, checked } as const)
    const header = () => Slot.inspect(slot)?.header ?? ""
    flight.seen = undefined
    flight.answer((waiter) => {
      if (isBackground(waiter.kind)) {
        if (slot.startsWith(waiter.seen!)) return undefined
        if (!Slot.hasTimesOf(slot, waiter.seen!)) return nothingToDo
        // It knew the slot by its times alone, which do not tell its format.
        return void (waiter.seen = header())
      }
      const outcome = offer && through(gate, waiter, offer)
      // A get that came in time and was refused would be refused again, so the next claim passes over this slot.
      const refused = outcome === undefined && waiter.kind === "get" && waiter.began < flight.claimSent
      if (refused) flight.seen ??= header()
      return outcome
    })
  }

  const offerHandoff = (flight: Flight<K, A, E>, below: number, entry: Decoded<A> | undefined, checked: number) => {
    const offer = entry && ({ _tag: "HandedOff", entry, below, checked } as const)
    flight.answer((waiter) => offer && through(gate, waiter, offer))
    // Whoever was offered it and is still here needs a later load, as when another Schema under this version made it.
    for (const waiter of flight.waiters) {
      if (waiter.told !== undefined && waiter.told.number < below) waiter.told = { number: below, at: waiter.told.at }
    }
  }

  return {
    owner,
    leaseMs,
    send: (flight, done) => {
      const claim = () => claimFor(flight)
      if (!needsPositions()) return session.claim(flight.id, claim, done)
      const [read, answered] = both<void, ClaimReply | StoreError>((_, reply) => done(reply))
      namespaces.tags.logs!.update(() => read())
      session.claim(flight.id, claim, answered)
    },
    decode: ({ _tag, slot }) => codec.fromSlot(slot, _tag === "Filled" ? "store" : "once"),
    offer: (flight, reply, entry, checked) =>
      reply._tag === "Filled"
        ? offerFilled(flight, reply.slot, entry, checked)
        : offerHandoff(flight, reply.below, entry, checked),
  }
}
