import { Overdue } from "./failures.ts"
import type { Waiting } from "./request.ts"

/** However short the timeout, a connection is not behind until an answer is this late. */
const LEAST_LAG_MS = 600
/** A get makes several trips, so a command may spend only this share of that behind others. */
const QUEUE_SHARE = 0.6
/** A queue with more arguments than this is a burst of small keys, which is work for Redis and no sign of a slow link. */
const BURST_ARGUMENTS = 2_000

/**
 * Notices a connection that has fallen behind. A link that carries less than is asked of it is never silent, and its
 * queue would grow without end.
 */
export interface LagGuard {
  /** Fails every hurried command if the connection is behind. `now` is by the clock of `sentAt`. */
  readonly check: (now: number, distanceMs: number) => void
  /** The error for a new hurried command, until all that was waiting at the check has been answered. */
  readonly refusal: () => Overdue | undefined
}

/** `waiting` holds the commands that await their answers, oldest first. */
export const makeLagGuard = (label: string, timeoutMs: number, waiting: ReadonlyArray<Waiting>): LagGuard => {
  const limitMs = Math.max(LEAST_LAG_MS, 2 * timeoutMs)
  let behind: { readonly since: number; readonly error: Overdue } | undefined
  // The command itself is not kept, as it would keep its answer.
  let head = { sentAt: -1, since: 0 }

  const refusal = () => {
    if (behind !== undefined && (waiting[0]?.sentAt ?? Infinity) > behind.since) behind = undefined
    return behind?.error
  }

  const isBurst = () => waiting.reduce((sum, { request }) => sum + request.args.length, 0) > BURST_ARGUMENTS

  return {
    refusal,
    check: (now, distanceMs) => {
      const [oldest] = waiting
      if (oldest === undefined || refusal() !== undefined) return
      if (oldest.sentAt !== head.sentAt) head = { sentAt: oldest.sentAt, since: now }
      const lagMs = now - oldest.sentAt - distanceMs
      const queuedMs = oldest.request.pooled ? lagMs : head.since - oldest.sentAt - distanceMs
      if (lagMs < limitMs && (queuedMs < QUEUE_SHARE * limitMs || isBurst())) return
      const error = new Overdue({ message: `${label} has taken over ${Math.floor(now - oldest.sentAt)} ms to answer` })
      behind = { since: now, error }
      for (const command of waiting) if (command.request.hurried) command.reject(error)
    },
  }
}
