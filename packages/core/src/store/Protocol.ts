/**
 * The per-key protocol, as a pure state machine. The right to store a value is a lease, and a change voids it.
 * Durations are whole milliseconds, and only the store's clock measures them.
 *
 * @module
 */
import * as Slot from "./Slot.ts"

/** How long a load's result is kept for the nodes that waited on it, in milliseconds. */
export const HANDOFF_MS = 2_000

/** The double check and the lock in one step. */
export interface Claim {
  readonly _tag: "Claim"
  readonly key: string
  readonly owner: string
  readonly leaseMs: number
  readonly version: string
  /** A slot that starts with this text is of no use to the caller. The empty string passes over every slot. */
  readonly seen: string | undefined
  /** The lowest lease number that a waiting caller was told of. Without it, no hand-off is given. */
  readonly told: number | undefined
  /** Whether the caller will wait if the key is busy, and so wants a wake-up and a hand-off. */
  readonly wait: boolean
}

/** Names one grant. The owner alone would not do, since a delayed copy of an old claim can be granted again. */
export interface Grant {
  readonly key: string
  readonly owner: string
  readonly number: number
}

/** Extends the caller's own lease, voided or not. */
export interface Renew extends Grant {
  readonly _tag: "Renew"
  readonly leaseMs: number
}

/** Ends the caller's own lease with a result, which replaces that version's slot unless the lease was voided. */
export interface Commit extends Grant {
  readonly _tag: "Commit"
  readonly version: string
  /** `undefined` for a value too large to store or hand off. */
  readonly slot: string | undefined
  /** Zero stores nothing, and may be `Infinity`. */
  readonly ttlMs: number
  /** Whether other nodes may hold an older value that is still fresh. */
  readonly announce: boolean
}

/** Ends the caller's own lease with no result. */
export interface Release extends Grant {
  readonly _tag: "Release"
}

/** Deletes the entry and voids the lease. With `intent`, it also ends that write. */
export interface Invalidate {
  readonly _tag: "Invalidate"
  readonly key: string
  readonly intent: string | undefined
}

/** Invalidates, and records or renews a write's intent. Leases granted while any intent lives are born void. */
export interface Intend {
  readonly _tag: "Intend"
  readonly key: string
  readonly intent: string
  readonly ttlMs: number
}

/** Replaces the whole entry and voids the lease. The one operation that is not safe to run twice. */
export interface Put {
  readonly _tag: "Put"
  readonly key: string
  readonly slot: string
  /** Positive, and may be `Infinity`. */
  readonly ttlMs: number
}

/** Marks every slot stale and voids the lease. */
export interface Expire {
  readonly _tag: "Expire"
  readonly key: string
}

/** One atomic step on one key. */
export type Operation = Claim | Renew | Commit | Release | Invalidate | Intend | Put | Expire

/** The answer to a `Claim`. */
export type ClaimReply =
  | { readonly _tag: "Filled"; readonly slot: string }
  /** A load's result, right for the callers that were told of a number lower than `below`. */
  | { readonly _tag: "HandedOff"; readonly slot: string; readonly below: number }
  | { readonly _tag: "Granted"; readonly number: number }
  | { readonly _tag: "Busy"; readonly number: number; readonly remainingMs: number }

/** The answer to any other operation. Only `Renew`, `Release` and `Commit` are ever refused. */
export type Verdict = { readonly _tag: "Accepted" } | { readonly _tag: "Refused" }

/** The answer to an `Operation`. */
export type Reply = ClaimReply | Verdict

/** What a step publishes: the key's value changed, or a lease that others wait on ended. Either wakes waiters. */
export interface Announcement {
  readonly _tag: "Changed" | "Released"
  readonly key: string
}

/** The right to load and store one key. */
export interface Lease {
  readonly owner: string
  readonly number: number
  readonly expiresAt: number
  readonly voided: boolean
  readonly awaited: boolean
}

/** All that a store keeps for one key. Each part is gone from its `expiresAt` on. */
export interface State {
  readonly entry?: { readonly text: string; readonly expiresAt: number } | undefined
  readonly lease?: Lease | undefined
  readonly intents?: ReadonlyArray<{ readonly id: string; readonly expiresAt: number }> | undefined
  readonly handoff?: { readonly slot: string; readonly below: number; readonly expiresAt: number } | undefined
}

/** What a step needs from its store. */
export interface Moment {
  /** The store's time, in epoch milliseconds. */
  readonly now: number
  /** The number for a new grant: higher than any that this key was given before, even if its state was lost. */
  readonly number: number
}

/** The outcome of a step. */
export interface Step {
  readonly state: State
  readonly reply: Reply
  readonly announcement?: Announcement | undefined
}

const accepted: Verdict = { _tag: "Accepted" }
const refused: Verdict = { _tag: "Refused" }

/** The state without the parts that have expired. */
export const prune = (state: State, now: number): State => {
  const live = <T extends { readonly expiresAt: number }>(part: T | undefined) =>
    part !== undefined && part.expiresAt > now ? part : undefined
  const intents = state.intents?.filter(live)
  return {
    entry: live(state.entry),
    lease: live(state.lease),
    intents: intents?.length ? intents : undefined,
    handoff: live(state.handoff),
  }
}

/** When the last part of a state expires, after which a store can forget it. `-Infinity` for an empty state. */
export const expiry = (state: State): number =>
  [state.entry, state.lease, state.handoff, ...(state.intents ?? [])].reduce(
    (latest, part) => Math.max(latest, part?.expiresAt ?? -Infinity),
    -Infinity,
  )

/** Voids the lease but leaves it held: deleting it would let a second loader start beside the first. */
export const voidLease = (state: State): State =>
  state.lease === undefined ? state : { ...state, lease: { ...state.lease, voided: true } }

const claim = (state: State, op: Claim, { now, number }: Moment): Step => {
  const slot = state.entry && Slot.find(state.entry.text, op.version)
  if (slot !== undefined && (op.seen === undefined || !slot.startsWith(op.seen))) {
    return { state, reply: { _tag: "Filled", slot } }
  }
  const { handoff, lease } = state
  if (handoff && op.told !== undefined && op.told < handoff.below) {
    if (Slot.inspect(handoff.slot)?.version === op.version) {
      return { state, reply: { _tag: "HandedOff", slot: handoff.slot, below: handoff.below } }
    }
  }
  if (lease !== undefined && lease.owner !== op.owner) {
    return {
      state: op.wait ? { ...state, lease: { ...lease, awaited: true } } : state,
      reply: { _tag: "Busy", number: lease.number, remainingMs: lease.expiresAt - now },
    }
  }
  // An owner whose reply was lost gets its own lease back as it stands, and need not wait it out.
  const granted = lease ?? { owner: op.owner, number, voided: state.intents !== undefined, awaited: false }
  return {
    state: { ...state, lease: { ...granted, expiresAt: now + op.leaseMs } },
    reply: { _tag: "Granted", number: granted.number },
  }
}

/** Puts a commit's slot first, and keeps the newest other version beside it while that one may still be served. */
const merge = (entry: State["entry"], op: Commit, now: number): State["entry"] => {
  const other = Slot.split(entry?.text ?? "").find((slot) => {
    const { version, expiresAt } = Slot.inspect(slot)!
    return version !== op.version && expiresAt > now
  })
  const kept = entry && other !== undefined ? { slots: [other], expiresAt: entry.expiresAt } : undefined
  if (op.slot === undefined || op.ttlMs === 0) return kept && { text: Slot.join(kept.slots), expiresAt: kept.expiresAt }
  return {
    text: Slot.join([op.slot, ...(kept?.slots ?? [])]),
    expiresAt: Math.max(now + op.ttlMs, kept?.expiresAt ?? 0),
  }
}

const wake = (lease: Lease, key: string): Announcement | undefined =>
  lease.awaited ? { _tag: "Released", key } : undefined

const commit = (state: State, lease: Lease, op: Commit, now: number): Step => {
  // A result is right for every caller that began before its lease was granted. If nothing voided the lease, it is
  // also right for those that began during the load, who were told of this very number.
  const handoff =
    lease.awaited && op.slot !== undefined
      ? { slot: op.slot, below: lease.voided ? lease.number : lease.number + 1, expiresAt: now + HANDOFF_MS }
      : state.handoff
  const ended = { ...state, lease: undefined, handoff }
  if (lease.voided) return { state: ended, reply: refused, announcement: wake(lease, op.key) }
  return {
    state: { ...ended, entry: merge(state.entry, op, now) },
    reply: accepted,
    announcement: op.announce ? { _tag: "Changed", key: op.key } : wake(lease, op.key),
  }
}

const underLease = (state: State, op: Renew | Commit | Release, now: number): Step => {
  const { lease } = state
  if (lease?.owner !== op.owner || lease.number !== op.number) return { state, reply: refused }
  switch (op._tag) {
    case "Renew":
      return { state: { ...state, lease: { ...lease, expiresAt: now + op.leaseMs } }, reply: accepted }
    case "Release":
      return { state: { ...state, lease: undefined }, reply: accepted, announcement: wake(lease, op.key) }
    case "Commit":
      return commit(state, lease, op, now)
  }
}

const change = (state: State, op: Invalidate | Intend | Put | Expire, now: number): State => {
  switch (op._tag) {
    case "Invalidate":
    case "Intend": {
      const intents = (state.intents ?? []).filter(({ id }) => id !== op.intent)
      if (op._tag === "Intend") intents.push({ id: op.intent, expiresAt: now + op.ttlMs })
      return { ...state, entry: undefined, intents: intents.length > 0 ? intents : undefined }
    }
    case "Put":
      return { ...state, entry: { text: Slot.join([op.slot]), expiresAt: now + op.ttlMs } }
    case "Expire": {
      const slots = Slot.split(state.entry?.text ?? "").map(Slot.markStale)
      return {
        ...state,
        entry: state.entry && slots.length > 0 ? { ...state.entry, text: Slot.join(slots) } : undefined,
      }
    }
  }
}

/** Runs one operation on one key's state. */
export const step = (current: State, op: Operation, moment: Moment): Step => {
  const state = prune(current, moment.now)
  switch (op._tag) {
    case "Claim":
      return claim(state, op, moment)
    case "Renew":
    case "Commit":
    case "Release":
      return underLease(state, op, moment.now)
    default:
      return {
        state: change(voidLease(state), op, moment.now),
        reply: accepted,
        announcement: { _tag: "Changed", key: op.key },
      }
  }
}
