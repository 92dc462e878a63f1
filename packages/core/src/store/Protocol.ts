/**
 * The per-key protocol, as a pure state machine. The right to store a value is a lease, and a change voids it.
 * Durations are whole milliseconds, and only the store's clock measures them.
 *
 * @module
 */
import * as ChangeLog from "./ChangeLog.ts"
import type {
  Announcement,
  Change,
  Changing,
  Claim,
  Commit,
  Grant,
  Note,
  Operation,
  Release,
  Renew,
  Reply,
  Stamp,
  Survey,
  Verdict,
} from "./Operation.ts"
import * as Slot from "./Slot.ts"

export type * from "./Operation.ts"

/** How long a load's result is kept for the nodes that waited on it, in milliseconds. */
export const HANDOFF_MS = 2_000

/** The right to load and store one key. */
export interface Lease {
  readonly owner: string
  readonly number: number
  readonly expiresAt: number
  readonly voided: boolean
  readonly awaited: boolean
  /** Whether a `Put` has replaced the entry since it was granted. */
  readonly overruled?: true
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

/** The id of the intent that a change with `holdMs` leaves behind. */
export const HOLD: string = ChangeLog.HOLD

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

/** What a clearing leaves of a state once its lease is void. A change log stays, for the sake of its intents. */
export const withoutEntry = (state: State): State =>
  state.entry === undefined || ChangeLog.isLog(state.entry.text) ? state : { ...state, entry: undefined }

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
    reply: { _tag: "Granted", number: granted.number, ...(granted.voided && { voided: true }) },
  }
}

/**
 * Puts a commit's slot first, and keeps the newest other version beside it while that one may still be served. The
 * key's stamp stays too. A change keeps neither.
 */
const merge = (entry: State["entry"], op: Commit, now: number): State["entry"] => {
  const other = Slot.split(entry?.text ?? "").find((slot) => {
    const { version, expiresAt } = Slot.inspect(slot)!
    return !op.isChange && version !== op.version && expiresAt > now
  })
  const token = entry === undefined || op.isChange ? undefined : Slot.stampOf(entry.text)
  const kept = other === undefined ? [] : [other]
  const keptUntil = other === undefined && token === undefined ? undefined : entry!.expiresAt
  if (op.slot === undefined || op.ttlMs === 0) {
    return keptUntil === undefined ? undefined : { text: Slot.join(kept, token), expiresAt: keptUntil }
  }
  return { text: Slot.join([op.slot, ...kept], token ?? op.stamp), expiresAt: Math.max(now + op.ttlMs, keptUntil ?? 0) }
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

const leaseOf = ({ lease }: State, { owner, number }: Grant): Lease | undefined =>
  lease?.owner === owner && lease.number === number ? lease : undefined

const underLease = (state: State, op: Renew | Commit | Release, now: number): Step => {
  const lease = leaseOf(state, op)
  if (lease === undefined) return { state, reply: refused }
  switch (op._tag) {
    case "Renew":
      return { state: { ...state, lease: { ...lease, expiresAt: now + op.leaseMs } }, reply: accepted }
    case "Release":
      return { state: { ...state, lease: undefined }, reply: accepted, announcement: wake(lease, op.key) }
    case "Commit":
      return commit(state, lease, op, now)
  }
}

/** A lease may be lost, or voided by what leaves the old value in place. A change must end that value all the same. */
const commitChange = (state: State, op: Commit, now: number): Step => {
  const step = underLease(state, op, now)
  if (step.reply._tag === "Accepted" || leaseOf(state, op)?.overruled) return step
  return {
    state: { ...voidLease(step.state), entry: undefined },
    reply: refused,
    announcement: { _tag: "Changed", key: op.key },
  }
}

const change = (state: State, op: Change, now: number): State => {
  switch (op._tag) {
    case "Invalidate":
    case "Intend": {
      const intents = (state.intents ?? []).filter(({ id }) => id !== op.intent)
      const earlier = state.intents?.find(({ id }) => id === op.intent)?.expiresAt ?? 0
      if (op._tag === "Intend") intents.push({ id: op.intent, expiresAt: Math.max(earlier, now + op.ttlMs) })
      return { ...state, entry: undefined, intents: intents.length > 0 ? intents : undefined }
    }
    case "Put":
      return {
        ...state,
        entry: { text: Slot.join([op.slot]), expiresAt: now + op.ttlMs },
        lease: state.lease && { ...state.lease, overruled: true },
      }
    case "Expire": {
      const slots = Slot.split(state.entry?.text ?? "").map(Slot.asStale)
      return {
        ...state,
        entry: state.entry && slots.length > 0 ? { ...state.entry, text: Slot.join(slots) } : undefined,
      }
    }
  }
}

const hold = (state: State, { holdMs = 0 }: Changing, now: number): State => {
  if (holdMs === 0) return state
  const earlier = state.intents?.find(({ id }) => id === HOLD)
  const expiresAt = Math.max(earlier?.expiresAt ?? 0, now + holdMs)
  return {
    ...state,
    intents: [...(state.intents ?? []).filter((intent) => intent !== earlier), { id: HOLD, expiresAt }],
  }
}

const stamp = (state: State, op: Stamp, now: number): Step => {
  if (state.intents !== undefined) return { state, reply: refused }
  const { entry } = state
  const known = entry && Slot.stampOf(entry.text)
  const text = known === undefined ? Slot.join(Slot.split(entry?.text ?? ""), op.token) : entry!.text
  const expiresAt = Math.max(entry?.expiresAt ?? 0, now + op.ttlMs)
  const unchanged = text === entry?.text && expiresAt === entry.expiresAt
  return {
    state: unchanged ? state : { ...state, entry: { text, expiresAt } },
    reply: { _tag: "Stamped", token: known ?? op.token },
  }
}

const onLog = (state: State, op: Note | Survey, now: number): Step => {
  const stored = state.entry !== undefined && ChangeLog.isLog(state.entry.text) ? state.entry : undefined
  const opened = ChangeLog.open(stored?.text, op.epoch)
  const log = ChangeLog.settle(opened, now)
  const keeping = (log: ChangeLog.Log, busyMs: number): State => {
    const expiresAt = Math.max(stored?.expiresAt ?? 0, now + busyMs + ChangeLog.IDLE_MS)
    return { ...state, entry: { text: ChangeLog.encode(log), expiresAt } }
  }
  if (op._tag === "Note") {
    return { state: keeping(ChangeLog.note(log, op, now), Math.max(op.intentMs, op.holdMs)), reply: accepted }
  }
  const unchanged = log === opened && stored !== undefined && stored.expiresAt > now + ChangeLog.IDLE_MS / 2
  const changed = op.since === undefined ? "" : ChangeLog.changedSince(log, op.since, op.digests)
  return {
    state: unchanged ? state : keeping(log, 0),
    reply: { _tag: "Surveyed", epoch: log.epoch, count: log.count, changed },
  }
}

/** Runs one operation on one key's state. */
export const step = (current: State, op: Operation, moment: Moment): Step => {
  const state = prune(current, moment.now)
  switch (op._tag) {
    case "Claim":
      return claim(state, op, moment)
    case "Commit":
      return (op.isChange ? commitChange : underLease)(state, op, moment.now)
    case "Renew":
    case "Release":
      return underLease(state, op, moment.now)
    case "Stamp":
      return stamp(state, op, moment.now)
    case "Note":
    case "Survey":
      return onLog(state, op, moment.now)
    default:
      return {
        state: hold(change(voidLease(state), op, moment.now), op, moment.now),
        reply: accepted,
        announcement: { _tag: "Changed", key: op.key },
      }
  }
}
