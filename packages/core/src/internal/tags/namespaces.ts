import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Scope from "effect/Scope"
import { CacheStore, type FeedEvent, type Namespace, TAGS } from "../../store/CacheStore.ts"
import { makeRuntime, type Runtime } from "../runtime/runtime.ts"
import type { StampLanes } from "./stampLanes.ts"
import type { TagLogs } from "./tagLogs.ts"

/** What the work on stamps needs of a session. */
export interface OpenNamespace {
  readonly namespace: Namespace
  readonly stamps: StampLanes
  /** One for each cache that is open on it, as `Slot.Stamps` has them. */
  readonly editions: Array<string>
  /** Whether a change that this process made with a hold was still held at this time, by `Runtime.elapsed`. */
  readonly wasHolding: (at: number) => boolean
  /** Only that of the tags has them. */
  readonly logs: TagLogs | undefined
  readonly subscribe: (listener: (event: FeedEvent) => void) => Effect.Effect<void, never, Scope.Scope>
}

/** The namespaces that one cache's values rest on. Each stays open for as long as that cache, so its feed is heard. */
export interface Namespaces<Open extends OpenNamespace = OpenNamespace> {
  readonly tags: Open
  /** The session, if it is open already. */
  readonly find: (name: string) => OpenNamespace | undefined
  /** Opens those that are not. Gives false if one could not be. */
  readonly open: (names: Iterable<string>) => Effect.Effect<boolean>
}

export const makeNamespaces = <Open extends OpenNamespace>(
  openSession: (name: string) => Effect.Effect<Open, never, CacheStore | Scope.Scope>,
): Effect.Effect<Namespaces<Open>, never, CacheStore | Scope.Scope> =>
  Effect.gen(function* () {
    const store = yield* CacheStore
    const runtime = yield* makeRuntime
    // Forked now, it closes after the flights that use it.
    const scope = yield* Scope.fork(yield* Effect.scope)
    const sessions = new Map<string, OpenNamespace>()

    const openOne = (name: string) =>
      openSession(name).pipe(
        Effect.map((session) => {
          sessions.set(name, session)
          return session
        }),
        Effect.provideService(CacheStore, store),
        Effect.provideService(Scope.Scope, scope),
      )

    const opening = new Map<string, Effect.Effect<boolean>>()
    const once = (name: string) => {
      const known = opening.get(name)
      if (known !== undefined) return known
      const fiber = runtime.fork(openOne(name))
      const opened = Effect.map(Fiber.await(fiber), Exit.isSuccess)
      opening.set(name, opened)
      return opened
    }

    const tags = yield* openOne(TAGS)
    tags.stamps.heard.begin()
    return {
      tags,
      find: (name) => sessions.get(name),
      open: (names) =>
        Effect.map(
          Effect.forEach(
            Array.from(names).filter((name) => !sessions.has(name)),
            once,
          ),
          (opened) => !opened.includes(false),
        ),
    }
  })

/** What the work on stamps needs of its cache. */
export interface StampParts {
  readonly name: string
  readonly runtime: Runtime
  readonly session: OpenNamespace
  readonly namespaces: Namespaces
  /** Whether a strategy sees the entries that callers get, and so may keep one or hand it to several. */
  readonly retained: boolean
  /** Gives a higher number each time. Marks put this cache's events in order without a clock. */
  readonly mark: () => number
  /** Logs a warning under the cache's name, unless it has logged that one before. */
  readonly warnOnce: (what: string) => void
}
