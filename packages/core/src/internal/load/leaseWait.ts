import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { CacheError } from "../../CacheError.ts"
import type { StoreError } from "../../store/CacheStore.ts"
import type { ClaimReply } from "../../store/Protocol.ts"
import { type Claims, dismissReloads } from "./claim.ts"
import type { Flight, Waiter } from "./flight.ts"
import type { Parts } from "../parts.ts"

/** How often a waiter asks again, in case the feed does not wake it. */
const POLL_MS = 100

const lockTimeout = (cache: string, maxWaitMs: number) => {
  const detail = `another process held the key for longer than ${Duration.format(Duration.millis(maxWaitMs))}. Speed up the lookup, or raise maxWait.`
  return Effect.fail(new CacheError({ cache, reason: { _tag: "LockTimeout", detail } }))
}

/** Claims again and again while another process holds the key. Gives the first other reply, or none if every waiter leaves first. */
export const outwait = <K, A, E>(
  { name, runtime }: Parts<A>,
  claims: Claims<K, A, E>,
  flight: Flight<K, A, E>,
  first: ClaimReply,
  maxWaitMs: number,
): Effect.Effect<ClaimReply | StoreError | undefined> =>
  Effect.gen(function* () {
    let reply: ClaimReply | StoreError = first
    while (reply?._tag === "Busy") {
      dismissReloads(flight)
      const now = runtime.elapsed()
      // Any later lease is granted after this claim was sent, and so after these waiters began.
      const told = { number: reply.number, at: now }
      for (const waiter of flight.waiters) if (waiter.began < flight.claimSent) waiter.told ??= told

      const patience = (waiter: Waiter<A, E>) => (waiter.told?.at ?? now) + maxWaitMs - now
      flight.answer((waiter) => (patience(waiter) > 0 ? undefined : lockTimeout(name, maxWaitMs)))
      const oldest = flight.waiters.values().next().value
      if (oldest === undefined) return undefined

      const pause = Math.min(POLL_MS, reply.remainingMs, patience(oldest))
      const woken = Effect.callback<void>((resume) => void (flight.onWake = () => resume(Effect.void)))
      if (!flight.woken) yield* Effect.timeoutOption(woken, Math.max(1, Math.ceil(pause)))
      if (flight.waiters.size === 0) return undefined
      reply = yield* Effect.callback<ClaimReply | StoreError>((resume) =>
        claims.send(flight, (next) => resume(Effect.succeed(next))),
      )
    }
    return reply
  })
