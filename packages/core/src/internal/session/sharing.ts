import * as Effect from "effect/Effect"
import * as RcMap from "effect/RcMap"
import * as Scope from "effect/Scope"
import { CacheStore, type Service, TAGS } from "../../store/CacheStore.ts"
import { probeSqlTransactions } from "../../unstable.ts"
import { makeSession, type Session } from "./session.ts"

const sessions = new WeakMap<Service, RcMap.RcMap<string, Session>>()

/** Held weakly, as a scope may be dropped without being closed. */
const names = new Map<WeakRef<Session>, string>()

/** The store and the name of every session that is open in this process. */
export const openSessions = (): Array<readonly [Service, string]> =>
  [...names].flatMap(([reference, name]) => {
    const session = reference.deref()
    return session === undefined ? [] : [[session.store, name] as const]
  })

const makeListed = Effect.fnUntraced(function* (store: Service, name: string) {
  const session = yield* makeSession(store, name)
  const reference = new WeakRef(session)
  names.set(reference, name)
  yield* Effect.addFinalizer(() => Effect.sync(() => names.delete(reference)))
  return session
})

/** The defect for a cache whose store has closed, and otherwise `undefined`. */
export const ifStoreClosed = (cache: string, { namespace }: Session): Effect.Effect<never> | undefined => {
  if (!namespace.closed()) return undefined
  const message = `Cache "${cache}" was used after its store's Layer had closed. Provide the store to the whole program, or to the cache's Layer, and not to Pipeline.build alone.`
  return Effect.die(new Error(message))
}

/** The session for a cache's name on the current store. It stays open while any scope that asked for it does. */
export const openSession = (cache: string): Effect.Effect<Session, never, CacheStore | Scope.Scope> =>
  Effect.gen(function* () {
    yield* probeSqlTransactions
    const store = yield* CacheStore
    // The map needs no scope of its own, as each session ends with its last user.
    const fresh = yield* Scope.provide(
      RcMap.make({ lookup: (name: string) => makeListed(store, name) }),
      Scope.makeUnsafe(),
    )
    if (!sessions.has(store)) sessions.set(store, fresh)
    const session = yield* RcMap.get(sessions.get(store)!, cache)
    return yield* (cache === TAGS ? undefined : ifStoreClosed(cache, session)) ?? Effect.succeed(session)
  })
