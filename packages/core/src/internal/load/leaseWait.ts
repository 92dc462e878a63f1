import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { CacheError } from "../../CacheError.ts"
import type { StoreError } from "../../store/CacheStore.ts"
import type { ClaimReply } from "../../store/Protocol.ts"
import { type Claims, dismissReloads } from "./claim.ts"
import type { Flight, Waiter } from "./flight.ts"
import type { Lookups } from "../lookup/lookup.ts"
import type { RunningLoad } from "../lookup/runningLoad.ts"
import type { Parts } from "../parts.ts"

/** How often a waiter asks again, in case the feed does not wake it. */
const POLL_MS = 100

const lockTimeout = (cache: string, maxWaitMs: number) => {
  const detail = `another process held the key for longer than ${Duration.format(Duration.millis(maxWaitMs))}. Speed up the lookup, or raise maxWait.`
  return Effect.fail(new CacheError({ cache, reason: { _tag: "LockTimeout", detail } }))
}

/** How long a call of `lookupMany` waits for a key of another cache before it is parted, unless `loadTimeout` is short. */
const PART_AFTER_MS = 1_000

/**
 * A call of `lookupMany` keeps the leases of all its keys while it waits, and the process that it waits for may need one
 * of them. Neither can see that, so a call that has waited for long is parted. Among calls of one key, only a cycle in
 * the data can leave both waiting. Rows that get rows of their own cache meet this often, and so wait the least.
 */
const partCalls = <K, A, E>({ owns, timeoutMs }: Lookups<K, A, E>, { within }: Waiter<A, E>, waitedMs: number) => {
  const isDue = (load: RunningLoad) =>
    !load.parting && waitedMs >= Math.min(owns(load) ? POLL_MS : PART_AFTER_MS, timeoutMs / 10)
  if (within === undefined || !isDue(within)) return
  for (const load of within.dependents()) if (load.waiters.size > 1 && !load.stopped && isDue(load)) load.part?.([])
}

/** Claims again and again while another process holds the key. Gives the first other reply, or none if every waiter leaves first. */
export const outwait = <K, A, E>(
  { name, runtime, lookups }: Parts<A> & { readonly lookups: Lookups<K, A, E> },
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
      for (const waiter of flight.waiters) partCalls(lookups, waiter, now - (waiter.told?.at ?? now))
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
