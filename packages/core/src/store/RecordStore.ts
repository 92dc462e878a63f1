/**
 * Makes a `CacheStore` out of anything that can change one record atomically.
 *
 * @module
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as BoundedMap from "../BoundedMap.ts"
import * as Time from "../Time.ts"
import { EVERY_KEY, type FeedEvent, type Namespace, type Service, type StoreError } from "./CacheStore.ts"
import { makeTrimLog } from "./internal/logTrimming.ts"
import { type Hold, type MemoryFilter, makeMemoryFilter, neverFilled } from "./internal/memoryFilter.ts"
import * as Protocol from "./Protocol.ts"
import * as Slot from "./Slot.ts"

/** One record for each key of each cache. A record that is not there is the empty state, `{}`. */
export interface Records {
  /** Reads a record. Only its `entry` is looked at. */
  readonly get: (cache: string, key: string) => Effect.Effect<Protocol.State, StoreError>
  /** Replaces a record with `f`'s `state`, atomically, and gives `f`'s result. It may be dropped at `Protocol.expiry`. */
  readonly modify: <A extends { readonly state: Protocol.State }>(
    cache: string,
    key: string,
    f: (state: Protocol.State) => A,
  ) => Effect.Effect<A, StoreError>
  /** The keys of a cache that have a record. */
  readonly keys: (cache: string) => Effect.Effect<Iterable<string>, StoreError>
}

/** Options of `make`. */
export interface MakeOptions {
  /**
   * Whether other processes use the same records. The feed and the filter live in this process, so they are then left
   * out: waiters poll, the local tier is bypassed and `withBloom` rejects nothing. Leases are timed by each process's
   * `Clock`, so those must agree.
   */
  readonly shared: boolean
  /** Whether the records answer without waiting. */
  readonly immediate?: boolean | undefined
}

/** A store made of records. */
export interface RecordStore extends Service {
  /** Loses a cache's filter and its draft without a word, as eviction would. */
  readonly evictFilter: (cache: string) => void
}

interface Listener {
  readonly cache: string
  readonly onEvent: (event: FeedEvent) => void
}

/**
 * Makes the store. Its bookkeeping lasts until the scope closes.
 *
 * @example
 * ```ts
 * import { CacheStore, RecordStore } from "@seawall/core"
 * import { Layer } from "effect"
 *
 * declare const recordsInMyDatabase: RecordStore.Records
 *
 * export const StoreLive = Layer.effect(CacheStore, RecordStore.make(recordsInMyDatabase, { shared: true }))
 * ```
 */
export const make = (records: Records, options: MakeOptions): Effect.Effect<RecordStore, never, Scope.Scope> =>
  Effect.gen(function* () {
    // Only the wall clock is the same in every process.
    const clock = yield* options.shared ? Clock.Clock : Time.steady
    const holds = yield* Time.withSteady(BoundedMap.make<Hold>(Infinity))
    const listeners = new Set<Listener>()
    const filters = new Map<string, MemoryFilter>()
    const wideStamps = yield* Time.withSteady(BoundedMap.make<BoundedMap.Item & { readonly token: string }>(Infinity))
    /** Spares a store of one process the look at that record. */
    const everyKey = new Map<string, Protocol.State>()
    const trimLog = options.immediate ? undefined : makeTrimLog()
    let lastNumber = 0

    const publish = (cache: string, event: FeedEvent) => {
      if (event._tag === "Changed" || event._tag === "Cleared") wideStamps.delete(cache)
      for (const listener of listeners) if (listener.cache === cache) listener.onEvent(event)
    }

    let closed = false
    yield* Effect.addFinalizer(() =>
      Effect.sync(() => {
        closed = true
        for (const { onEvent } of listeners) onEvent({ _tag: "Cleared" })
      }),
    )

    // Lease numbers follow the clock, so that they go on rising when a record or the whole process is lost.
    const step = (state: Protocol.State, operation: Protocol.Operation) => {
      const now = clock.currentTimeMillisUnsafe()
      lastNumber = Math.max(lastNumber + 1, Math.floor(now * 1000), state.handoff?.below ?? 0)
      const next = Protocol.step(state, operation, { now, number: lastNumber })
      const isOnLog = operation._tag === "Note" || operation._tag === "Survey"
      return isOnLog && trimLog ? { ...next, state: trimLog(operation.key, next.state, now) } : next
    }

    const read = (cache: string, key: string) =>
      Effect.map(records.get(cache, key), ({ entry }) =>
        entry !== undefined && entry.expiresAt > clock.currentTimeMillisUnsafe() ? entry.text : undefined,
      )

    const apply = (cache: string, operation: Protocol.Operation) =>
      Effect.map(
        records.modify(cache, operation.key, (state) => step(state, operation)),
        ({ state, reply, announcement }) => {
          if (operation.key === EVERY_KEY) everyKey.set(cache, state)
          if (announcement !== undefined) publish(cache, announcement)
          return reply
        },
      )

    const keepOut = (cache: string, key: string, reply: Protocol.Reply): Effect.Effect<Protocol.Reply, StoreError> =>
      reply._tag === "Granted"
        ? Effect.as(
            records.modify(cache, key, (state) => ({ state: Protocol.voidLease(state) })),
            { ...reply, voided: true },
          )
        : Effect.succeed(reply._tag === "Stamped" ? { _tag: "Refused" } : reply)

    // The look comes after the steps. An intent that it misses is followed by a clearing, which undoes them.
    const applyAll = (cache: string, operations: ReadonlyArray<Protocol.Operation>) =>
      Effect.flatMap(
        Effect.forEach(operations, (operation) => apply(cache, operation)),
        (replies) => {
          const heed = ({ state }: { readonly state: Protocol.State | undefined }) =>
            state && Protocol.prune(state, clock.currentTimeMillisUnsafe()).intents
              ? Effect.forEach(replies, (reply, index) => keepOut(cache, operations[index]!.key, reply))
              : Effect.succeed(replies)
          return options.shared && replies.some(({ _tag }) => _tag === "Granted" || _tag === "Stamped")
            ? Effect.flatMap(
                records.modify(cache, EVERY_KEY, (state) => ({ state })),
                heed,
              )
            : heed({ state: everyKey.get(cache) })
        },
      )

    const updateAll = (cache: string, f: (state: Protocol.State) => Protocol.State) =>
      Effect.flatMap(records.keys(cache), (keys) =>
        Effect.forEach(keys, (key) => records.modify(cache, key, (state) => ({ state: f(state) })), { discard: true }),
      )

    // In one pass, a load could commit to a key that the pass had not listed.
    const clear = Effect.fnUntraced(function* (cache: string) {
      filters.get(cache)?.drop()
      yield* updateAll(cache, Protocol.voidLease)
      yield* updateAll(cache, Protocol.withoutEntry)
      publish(cache, { _tag: "Cleared" })
    })

    const wideStamp =
      (cache: string): Namespace["wideStamp"] =>
      (make) =>
        Effect.sync(() => {
          const now = clock.currentTimeMillisUnsafe()
          const known = wideStamps.get(cache, now)
          if (make === undefined) return known?.token
          const token = known?.token ?? make.token
          wideStamps.set(cache, { token, until: Math.max(known?.until ?? 0, now + make.ttlMs), visited: false })
          return token
        })

    const close = (listener: Listener) => {
      listeners.delete(listener)
      const inUse = [...listeners].some(({ cache }) => cache === listener.cache)
      if (!inUse && filters.get(listener.cache)?.isEmpty()) filters.delete(listener.cache)
    }

    const open = Effect.fnUntraced(function* (cache: string, onEvent: (event: FeedEvent) => void) {
      const listener = { cache, onEvent }
      listeners.add(listener)
      yield* Effect.addFinalizer(() => Effect.sync(() => close(listener)))
      if (!options.shared) {
        onEvent({ _tag: "Link", reachable: true, trustedUntil: Infinity })
        const onFilled = () => publish(cache, { _tag: "FilterFilled" })
        if (!filters.has(cache)) filters.set(cache, makeMemoryFilter(cache, clock, holds, onFilled))
      }
      const namespace: Namespace = {
        read: (keys) => Effect.forEach(keys, (key) => read(cache, key)),
        apply: (operations) => applyAll(cache, operations),
        clear: clear(cache),
        readStamps: (keys) =>
          Effect.forEach(keys, (key) => Effect.map(read(cache, key), (text) => text && Slot.stampOf(text))),
        wideStamp: options.shared ? () => Effect.undefined : wideStamp(cache),
        keyShape: { read: Effect.undefined, write: () => Effect.void },
        closed: () => closed,
        filter: filters.get(cache) ?? (yield* neverFilled(cache)),
        immediate: options.immediate,
      }
      return namespace
    })

    return { open, evictFilter: (cache) => filters.get(cache)?.drop() }
  })
