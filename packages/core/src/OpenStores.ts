/**
 * Which stores and caches this process uses. By these, processes that pass on a database's changes can tell whether
 * one's invalidation does for the other too.
 *
 * @module
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import { Link } from "./internal/session/link.ts"
import { openSessions } from "./internal/session/sharing.ts"
import { newToken } from "./internal/runtime/token.ts"
import { CacheStore, type Namespace, type Service, StoreError } from "./store/CacheStore.ts"

/** A namespace of its own, so that no `invalidateAll` reaches the token. */
export const NAMESPACE = "seawall:identity"
const KEY = "store"
const KEPT_MS = 30 * 24 * 60 * 60_000

/** One store that is in use. */
export interface OpenStore {
  /** The names of its open caches and writers, in order. The tags, which every cache opens, are `Store.TAGS`. */
  readonly names: ReadonlyArray<string>
  /**
   * Asks the store for a random token that is kept in it, and so is the same for just those who share it. A store that
   * loses its data gets a new one. It is `undefined` where the store answers but cannot keep one, as when it is full.
   */
  readonly token: Effect.Effect<string | undefined, StoreError>
  /** Whether it is known to be out of reach. */
  readonly isDown: () => boolean
}

const tokenIn = (namespace: Namespace): OpenStore["token"] => {
  const stamp = Effect.suspend(() => namespace.apply([{ _tag: "Stamp", key: KEY, token: newToken(), ttlMs: KEPT_MS }]))
  const read = Effect.flatMap(namespace.readStamps([KEY]), ([token]) =>
    token instanceof StoreError ? Effect.fail(token) : Effect.succeed(token),
  )
  return Effect.flatMap(
    Effect.orElseSucceed(stamp, () => []),
    ([reply]) => (reply?._tag === "Stamped" ? Effect.succeed(reply.token) : read),
  )
}

/** Every store on which a cache or a writer is open now, and first the current `CacheStore` if there is one. */
export const list: Effect.Effect<Array<OpenStore>, never, Scope.Scope> = Effect.gen(function* () {
  const stores = new Map<Service, Array<string>>()
  for (const store of Option.toArray(yield* Effect.serviceOption(CacheStore))) stores.set(store, [])
  for (const [store, name] of openSessions()) stores.set(store, [...(stores.get(store) ?? []), name])
  const clock = yield* Clock.Clock
  return yield* Effect.forEach(stores, ([store, names]) => {
    const link = new Link(() => clock.currentTimeMillisUnsafe())
    return Effect.map(
      store.open(NAMESPACE, (event) => event._tag === "Link" && link.update(event)),
      (namespace) => ({
        names: names.sort(),
        token: Effect.suspend(() => tokenIn(namespace)),
        isDown: () => !link.reachable,
      }),
    )
  })
})
