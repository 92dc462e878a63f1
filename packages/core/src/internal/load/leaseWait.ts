import { Duration, Effect } from "effect"
import { CacheError } from "../../CacheError.ts"
import type { StoreError } from "../../store/CacheStore.ts"
import type { ClaimReply } from "../../store/Protocol.ts"
import type { Parts } from "./parts.ts"
import type { Flight, Waiter } from "./waiters.ts"

/** How often a waiter asks again, in case the feed does not wake it. */
const POLL_MS = 100

/** Claims again and again while another process holds the key. Gives `undefined` if every waiter leaves first. */
export const outwait = <K, A, E>(
  { name, runtime }: Parts<A>,
  flight: Flight<K, A, E>,
  first: ClaimReply,
  claim: Effect.Effect<ClaimReply | StoreError>,
  maxWaitMs: number,
): Effect.Effect<ClaimReply | StoreError | undefined> =>
  Effect.gen(function* () {
    let reply: ClaimReply | StoreError = first
    while (reply._tag === "Busy") {
      const now = runtime.elapsed()
      // Any later lease is granted after this claim was sent, and so after these waiters began.
      const told = { number: reply.number, at: now }
      for (const waiter of flight.waiters) if (waiter.began < flight.claimSent) waiter.told ??= told

      const patience = (waiter: Waiter<A, E>) => (waiter.told?.at ?? now) + maxWaitMs - now
      for (const waiter of flight.take((waiter) => patience(waiter) <= 0)) {
        const detail = `another process held the key for longer than ${Duration.format(Duration.millis(maxWaitMs))}. Speed up the lookup, or raise maxWait.`
        waiter.resume(Effect.fail(new CacheError({ cache: name, reason: { _tag: "LockTimeout", detail } })))
      }
      const oldest = flight.waiters.values().next().value
      if (oldest === undefined) return undefined

      const pause = Math.min(POLL_MS, reply.remainingMs, patience(oldest))
      yield* Effect.timeoutOption(flight.wake.await, Math.max(1, Math.ceil(pause)))
      if (flight.waiters.size === 0) return undefined
      reply = yield* claim
    }
    return reply
  })
