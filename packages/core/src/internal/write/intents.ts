import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import type { StoreError } from "../../store/CacheStore.ts"
import type { Change } from "../../store/Protocol.ts"
import type { Runtime } from "../runtime/runtime.ts"
import type { SharedIntents } from "../session/sharedIntents.ts"
import type { Outcome } from "./obligations.ts"

/** How long a dead writer keeps its keys out of the store. A live one renews every third of this. */
const INTENT_MS = 5_000
/** Added for each key, since recording and renewing a large write takes time too. */
const INTENT_MS_PER_KEY = 0.1

/** Past this many keys, a transaction's intents grow with its age, by at most this much for each further key. */
const MANY_KEYS = 100
const GROWTH_MS_PER_KEY = 10

/** Sends changes and gives the first failure. With `replay`, a key that failed is invalidated later. */
export type Send = (changes: ReadonlyArray<Change>, replay: boolean) => Effect.Effect<StoreError | undefined>

/** One transaction's part in the intents on some keys of one cache. */
export interface Intents {
  /** Records it on more keys, and gives the store's failure. Keys that failed are renewed only if `regardless`. */
  readonly add: (ids: ReadonlyArray<string>, regardless: boolean) => Effect.Effect<StoreError | undefined>
  /** Invalidates every key, and leaves its intent unless `pending`. Gives a failure only if some key may have been stored since. */
  readonly confirm: (outcome: Outcome) => Effect.Effect<StoreError | undefined>
  readonly letGo: Effect.Effect<void>
}

// It runs for each write, and so has no generator: V8 makes a new prototype for every generator function.
export const makeIntents = (runtime: Runtime, send: Send, shared: SharedIntents, holdMs: number): Intents => {
  const intent = crypto.randomUUID()
  /** The id of each key's intent, from before it is first sent until it is left. */
  const joined = new Map<string, string>()
  /** Until when the store is known to keep each key out. */
  const liveUntil = new Map<string, number>()
  let renewal: Fiber.Fiber<never> | undefined

  const began = runtime.elapsed()

  // With a fixed term, a transaction that writes keys one by one would renew them a number of times that grows with the
  // square of their count. A term of twice its age renews each key less than once on average.
  const growth = () =>
    Math.min(2 * (runtime.elapsed() - began), Math.max(0, liveUntil.size - MANY_KEYS) * GROWTH_MS_PER_KEY)

  const term = (count: number) => INTENT_MS + (liveUntil.size + count) * INTENT_MS_PER_KEY

  const record = (ids: ReadonlyArray<string>, replay: boolean, extraMs: number) => {
    const ttlMs = Math.ceil(term(ids.length) + extraMs)
    const until = runtime.elapsed() + ttlMs
    const intends = ids.map((key): Change => ({ _tag: "Intend", key, intent: joined.get(key) ?? intent, ttlMs }))
    return Effect.map(send(intends, replay), (error) => {
      if (error === undefined) for (const id of ids) liveUntil.set(id, until)
      return error
    })
  }

  const renew = Effect.suspend(() => {
    const due = runtime.elapsed() + INTENT_MS + 2 * liveUntil.size * INTENT_MS_PER_KEY
    return record(
      [...liveUntil].flatMap(([id, until]) => (until <= due ? [id] : [])),
      false,
      growth(),
    )
  })

  // A leaver's own hold may not reach the store, so the invalidation that ends the intent carries it too.
  const leave = (ids: ReadonlyArray<string>, doubtful: boolean, now: number) => {
    const ownMs = Math.ceil(holdMs + (doubtful ? term(ids.length) : 0))
    const ended = new Map([...joined.keys()].map((key) => [key, shared.leave(key, now + ownMs)]))
    joined.clear()
    return ids.map((key): Change => {
      const last = ended.get(key)
      const neededMs = last !== undefined && last.neededUntil > now + ownMs ? Math.ceil(last.neededUntil - now) : ownMs
      return { _tag: "Invalidate", key, intent: last?.id, ...(neededMs > 0 && { holdMs: neededMs }) }
    })
  }

  return {
    add: (ids, regardless) =>
      Effect.suspend(() => {
        const soon = runtime.elapsed() + INTENT_MS / 2
        const needed = ids.filter((id) => !(liveUntil.get(id)! > soon))
        for (const id of needed) if (!joined.has(id)) joined.set(id, shared.join(id, intent).id)
        return Effect.map(record(needed, regardless, growth()), (error) => {
          if (error !== undefined && regardless)
            for (const id of needed) liveUntil.set(id, liveUntil.get(id) ?? -Infinity)
          if (liveUntil.size > 0) renewal ??= runtime.fork(Effect.forever(Effect.delay(renew, INTENT_MS / 3)))
          return error
        })
      }),
    confirm: (outcome) =>
      Effect.suspend(() => {
        const now = runtime.elapsed()
        const ids = [...liveUntil.keys()]
        const outlivedMutation = ids.every((id) => now < liveUntil.get(id)!)
        const ends = () => leave(ids, outcome === "doubtful", now)
        return Effect.map(outcome === "pending" ? record(ids, true, 0) : send(ends(), true), (error) =>
          outlivedMutation ? undefined : error,
        )
      }),
    letGo: Effect.suspend(() => (renewal === undefined ? Effect.void : Fiber.interrupt(renewal))),
  }
}
