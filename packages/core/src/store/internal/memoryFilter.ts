import type * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as BoundedMap from "../../BoundedMap.ts"
import * as Bloom from "../Bloom.ts"
import type { FillReply, Filter } from "../CacheStore.ts"

/** A `Filter` in this process's memory. */
export interface MemoryFilter extends Filter {
  /** Drops the ready bitmap and the draft. */
  readonly drop: () => void
  readonly isEmpty: () => boolean
}

/** A key that a write in progress holds for the next fill. */
export interface Hold extends BoundedMap.Item {
  readonly cache: string
  readonly key: Bloom.Fingerprint
}

export const makeMemoryFilter = (
  cache: string,
  clock: Clock.Clock,
  holds: BoundedMap.BoundedMap<Hold>,
  onFilled: () => void,
): MemoryFilter => {
  let ready: { readonly bitmap: Bloom.Bitmap; readonly filledAt: number; readonly expiresAt: number } | undefined
  let draft: { readonly bitmap: Bloom.Bitmap; readonly token: string; expiresAt: number } | undefined

  const atomically = <A>(step: (now: number) => A) =>
    Effect.sync(() => {
      const now = clock.currentTimeMillisUnsafe()
      if (ready && ready.expiresAt <= now) ready = undefined
      if (draft && draft.expiresAt <= now) draft = undefined
      return step(now)
    })

  return {
    drop: () => {
      ready = draft = undefined
    },
    isEmpty: () => ready === undefined && draft === undefined,
    test: (keys) => atomically(() => ready && keys.map((key) => Bloom.has(ready!.bitmap, key))),
    add: (keys, holdMs) =>
      atomically((now) => {
        for (const key of keys) {
          if (ready) Bloom.add(ready.bitmap, key)
          if (draft) Bloom.add(draft.bitmap, key)
          if (holdMs === 0) continue
          const id = `${key.join()} ${cache}`
          const until = Math.max(now + holdMs, holds.get(id, now)?.until ?? 0)
          holds.set(id, { cache, key, until, visited: false })
        }
      }),
    beginFill: (request) =>
      atomically((now): FillReply => {
        if (ready && now - ready.filledAt < request.maxAgeMs) return { _tag: "Recent", ageMs: now - ready.filledAt }
        if (draft) return { _tag: "Busy" }
        draft = { bitmap: Bloom.empty(request), token: request.token, expiresAt: now + request.leaseMs }
        const live = [...holds.items.values()].filter((hold) => hold.cache === cache && hold.until > now)
        return { _tag: "Granted", held: live.map((hold) => hold.key) }
      }),
    renewFill: (token, leaseMs) =>
      atomically((now) => {
        if (draft?.token !== token) return false
        draft.expiresAt = now + leaseMs
        return true
      }),
    finishFill: (token, bytes, ttlMs) =>
      atomically((now) => {
        if (draft?.token !== token) return false
        const { bitmap } = draft
        for (let index = 0; index < bytes.length; index++) bitmap.bytes[index]! |= bytes[index]!
        ready = { bitmap, filledAt: now, expiresAt: now + ttlMs }
        draft = undefined
        onFilled()
        return true
      }),
    abandonFill: (token) =>
      atomically(() => {
        if (draft?.token === token) draft = undefined
      }),
    download: atomically(() => ready && { ...ready.bitmap, bytes: ready.bitmap.bytes.slice() }),
  }
}

/** The filter of records that other processes change too, whose keys this one would miss. */
export const neverFilled = (cache: string): Effect.Effect<Filter> =>
  Effect.map(
    Effect.cached(Effect.logWarning(`Cache "${cache}": its store keeps no filter, so withBloom rejects nothing.`)),
    (warn) => ({
      test: () => Effect.undefined,
      add: () => Effect.void,
      beginFill: () => Effect.as(warn, { _tag: "Busy" }),
      renewFill: () => Effect.succeed(false),
      finishFill: () => Effect.succeed(false),
      abandonFill: () => Effect.void,
      download: Effect.undefined,
    }),
  )
