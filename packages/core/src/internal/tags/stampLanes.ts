import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { Namespace, StoreError } from "../../store/CacheStore.ts"
import type { Stamp } from "../../store/Protocol.ts"
import type { Runtime } from "../runtime/runtime.ts"
import { Heard } from "./heard.ts"
import { errorOf, isStoreError, makeLane } from "../runtime/batcher.ts"
import { newToken } from "../runtime/token.ts"

/** A token for each key. A key has none if it lacks a stamp, the store did not answer, or its invalidation is owed. */
export type Tokens = ReadonlyArray<string | undefined>

/** Takes the tokens. `isUnanswered` tells which of the missing ones the store did not speak for. */
export type OnTokens = (tokens: Tokens, isUnanswered: (index: number) => boolean) => void

/** The stamps of one namespace's keys. `null` stands for its wide stamp. */
export interface StampLanes {
  readonly heard: Heard
  /** Asks at once, so the caller gathers the keys. */
  readonly read: (keys: ReadonlyArray<string> | null, done: OnTokens) => void
  /** Makes the stamps that are missing, and keeps them all for at least `ttlMs`. Calls of one tick travel together. */
  readonly take: (keys: ReadonlyArray<string> | null, ttlMs: number, done: OnTokens) => void
}

const NOWHERE = -1

const always = () => true

/** Asks for some keys, each with the longest time that any request wants it kept. */
type Ask = (
  keys: ReadonlyArray<string>,
  ttls: ReadonlyArray<number>,
) => Effect.Effect<ReadonlyArray<unknown>, StoreError>

export const makeStampLanes = (
  runtime: Runtime,
  namespace: Namespace,
  backlog: { readonly owes: (key: string) => boolean; readonly isEmpty: () => boolean },
): StampLanes => {
  const heard = new Heard()
  const immediate = () => namespace.immediate === true

  const lane = (ask: Ask, owes: (key: string) => boolean) => {
    const send = (requests: ReadonlyArray<readonly [keys: ReadonlyArray<string>, ttlMs: number]>) => {
      // Each key is asked for once, and each request notes where its keys' answers will be.
      const places = new Map<string, number>()
      const wanted: Array<string> = []
      const ttls: Array<number> = []
      const placeOf = (key: string, ttlMs: number) => {
        // The debt may be paid before the answer comes, so it counts at either end.
        if (owes(key)) return NOWHERE
        let place = places.get(key)
        if (place === undefined) places.set(key, (place = wanted.push(key) - 1))
        ttls[place] = Math.max(ttlMs, ttls[place] ?? 0)
        return place
      }
      const placed = requests.map(([keys, ttlMs]) => keys.map((key) => placeOf(key, ttlMs)))
      return Effect.map(wanted.length === 0 ? Effect.succeed([]) : ask(wanted, ttls), (answers) => {
        const tokens = wanted.map((key, place) => {
          const token = answers[place]
          return isStoreError(token) || (typeof token === "string" && !owes(key)) ? token : undefined
        })
        return placed.map((some) => some.map((place) => (place === NOWHERE ? undefined : tokens[place])))
      })
    }
    const submit = makeLane(runtime, send, { immediate })
    return (keys: ReadonlyArray<string>, ttlMs: number, done: OnTokens) =>
      submit([keys, ttlMs], (answer) => {
        const answers = isStoreError(answer) ? keys.map(() => answer) : answer
        const tokens = answers.map((token) => (typeof token === "string" ? token : undefined))
        done(tokens, (index) => isStoreError(answers[index]))
      })
  }

  const read = (keys: ReadonlyArray<string>, done: OnTokens) => {
    const owed = backlog.isEmpty() ? undefined : keys.map(backlog.owes)
    runtime.fork(namespace.readStamps(keys)).addObserver((exit) => {
      if (errorOf(runtime, exit, keys.length) !== undefined || !Exit.isSuccess(exit)) return done([], always)
      const isOwed = (index: number) => owed?.[index] || backlog.owes(keys[index]!)
      const tokens = exit.value.map((token, index) => (typeof token === "string" && !isOwed(index) ? token : undefined))
      done(tokens, (index) => isStoreError(exit.value[index]))
    })
  }

  const take = lane((keys, ttls) => {
    const stamps = keys.map((key, index): Stamp => ({ _tag: "Stamp", key, token: newToken(), ttlMs: ttls[index]! }))
    return Effect.map(namespace.apply(stamps), (replies) =>
      replies.map((reply) => (reply?._tag === "Stamped" ? reply.token : reply)),
    )
  }, backlog.owes)

  const wide = lane(
    (_, [ttlMs = 0]) =>
      Effect.map(namespace.wideStamp(ttlMs > 0 ? { token: newToken(), ttlMs } : undefined), (token) => [token]),
    () => !backlog.isEmpty(),
  )

  return {
    heard,
    read: (keys, done) => (keys === null ? wide([""], 0, done) : read(keys, done)),
    take: (keys, ttlMs, done) => {
      heard.begin()
      const submit = keys === null ? wide : take
      submit(keys ?? [""], ttlMs, done)
    },
  }
}
