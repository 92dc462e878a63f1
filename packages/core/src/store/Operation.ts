/**
 * What can be asked of one key of a store, and the answers. `Protocol.step` says what each operation does.
 *
 * @module
 */
import type { Fingerprint } from "./Bloom.ts"
import type * as ChangeLog from "./ChangeLog.ts"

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
  /**
   * Whether the result stands for a change, as a refresh's does. The key's stamp and the other version's slot then go.
   * If it is refused it acts as an `Invalidate`, unless a `Put` has overruled its lease.
   */
  readonly isChange?: boolean | undefined
  /** The token of the stamp to make with a stored slot, where the key has none. */
  readonly stamp?: string | undefined
}

/** Ends the caller's own lease with no result. */
export interface Release extends Grant {
  readonly _tag: "Release"
}

/** What the operations that change a key have in common. Each deletes the key's stamp. */
export interface Changing {
  /** Leaves an intent behind for this long, unless an earlier hold lasts longer. */
  readonly holdMs?: number | undefined
  /** What `Filter.add` would have been given first. Only a store whose filter says `addsWithChanges` is sent this. */
  readonly add?: { readonly key: Fingerprint; readonly holdMs: number } | undefined
}

/** Deletes the entry and voids the lease. With `intent`, it also ends that write. */
export interface Invalidate extends Changing {
  readonly _tag: "Invalidate"
  readonly key: string
  readonly intent: string | undefined
}

/** Invalidates, and records or renews an intent, which that never shortens. Leases granted while any intent lives are born void. */
export interface Intend extends Changing {
  readonly _tag: "Intend"
  readonly key: string
  readonly intent: string
  readonly ttlMs: number
}

/** Replaces the whole entry and voids the lease. The one operation that is not safe to run twice. */
export interface Put extends Changing {
  readonly _tag: "Put"
  readonly key: string
  readonly slot: string
  /** Positive, and may be `Infinity`. */
  readonly ttlMs: number
}

/** Marks every slot stale and voids the lease. */
export interface Expire extends Changing {
  readonly _tag: "Expire"
  readonly key: string
}

/** An operation that changes a key's value. */
export type Change = Invalidate | Intend | Put | Expire

/** Gives the key's stamp, made with `token` if there is none, and keeps it for at least `ttlMs`. Refused while an intent lives. */
export interface Stamp {
  readonly _tag: "Stamp"
  readonly key: string
  readonly token: string
  readonly ttlMs: number
}

/** A step on a key that holds a change log. Where there is none, it starts one with `epoch`. */
export interface OnLog {
  readonly key: string
  readonly epoch: string
}

/** Tells a change log of some tags. */
export interface Note extends OnLog, ChangeLog.Notice {
  readonly _tag: "Note"
}

/** Asks a change log for its position, and which of some digests have changed since an earlier one. */
export interface Survey extends OnLog {
  readonly _tag: "Survey"
  readonly since: ChangeLog.Position | undefined
  readonly digests: string
}

/** One atomic step on one key. */
export type Operation = Claim | Renew | Commit | Release | Change | Stamp | Note | Survey

/** The answer to a `Claim`. */
export type ClaimReply =
  | { readonly _tag: "Filled"; readonly slot: string }
  /** A load's result, right for the callers that were told of a number lower than `below`. */
  | { readonly _tag: "HandedOff"; readonly slot: string; readonly below: number }
  /** With `voided`, its commit will be refused. */
  | { readonly _tag: "Granted"; readonly number: number; readonly voided?: true }
  | { readonly _tag: "Busy"; readonly number: number; readonly remainingMs: number }

/** The answer to a `Stamp` that is not refused. */
export interface Stamped {
  readonly _tag: "Stamped"
  readonly token: string
}

/** The answer to a `Survey`. `changed` is what `ChangeLog.changedSince` gives, and empty without `since`. */
export interface Surveyed extends ChangeLog.Position {
  readonly _tag: "Surveyed"
  readonly changed: string
}

/** The answer to any other operation. Only `Renew`, `Release`, `Commit` and `Stamp` are ever refused. */
export type Verdict = { readonly _tag: "Accepted" } | { readonly _tag: "Refused" }

/** The answer to an `Operation`. */
export type Reply = ClaimReply | Stamped | Surveyed | Verdict

/** What a step publishes: the key's value changed, or a lease that others wait on ended. Either wakes waiters. */
export interface Announcement {
  readonly _tag: "Changed" | "Released"
  readonly key: string
}
