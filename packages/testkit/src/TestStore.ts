/**
 * A store for tests. It keeps the same protocol as Redis, takes all time from `Clock`, and so runs on `TestClock`.
 *
 * @module
 */
import { CacheStore, Options, Store, StoreError } from "@seawall/core"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import { CALL_NAMES, type CallName, type Interceptor, type Items, intercept } from "./internal/intercept.ts"
import { makeBackend } from "./internal/records.ts"
import { makeWait } from "./internal/wait.ts"

export type { CallName } from "./internal/intercept.ts"

/** One key's part of a call to the store. */
export interface LogEntry {
  /** When it was sent, by `Clock`. */
  readonly at: number
  /** Counts the round trips from 1. Entries with the same number travelled together. */
  readonly trip: number
  /** The cache's `name`, or `Store.TAGS` for a tag. */
  readonly cache: string
  /** The kind of call. A miss is a `"read"`, a `"Claim"` of the right to load, and a `"Commit"` of the value. */
  readonly name: CallName
  /** The key's text: a string key itself, and JSON for any other. For a tag, `Store.tagKey(tag)`. */
  readonly key: string | undefined
  /**
   * `"hit"` or `"miss"` for a read, the store's reply to another call on a key, such as `"Granted"`, and `"ok"` for a call
   * with no key. Otherwise `"pending"`, `"failed"`, `"request dropped"`, `"reply dropped"` or `"down"`.
   */
  readonly outcome: string
}

/** Which round trips a fault strikes: those that hold an item which fits every given field. */
export interface Match {
  /** The cache's `name`, or `Store.TAGS` for the tags. */
  readonly cache?: string | undefined
  /** The kind of call, as the log gives it. */
  readonly name?: CallName | undefined
  /** The key's text, as the log gives it. */
  readonly key?: string | number | undefined
  /** How many round trips. 1 by default, and it may be `Infinity`. */
  readonly times?: number | undefined
}

/** Options of `layer`. */
export interface LayerOptions {
  /** The time of a round trip, half on each leg. Zero by default. */
  readonly latency?: Options.DurationInput | undefined
  /** How long a caller waits for a dropped call. 250 milliseconds by default. */
  readonly timeout?: Options.DurationInput | undefined
}

/** The controls of a test store. */
export interface Handle {
  /** Sets the time of a round trip from now on. */
  readonly setLatency: (latency: Options.DurationInput) => Effect.Effect<void>
  /** Makes the next matching calls fail at once, with no effect. */
  readonly fail: (match?: Match) => Effect.Effect<void>
  /** Loses the next matching requests: they have no effect, and fail after the timeout. */
  readonly dropRequest: (match?: Match) => Effect.Effect<void>
  /** Loses the next matching replies: the calls take effect, and fail after the timeout. */
  readonly dropReply: (match?: Match) => Effect.Effect<void>
  /** Forgets the faults that have not struck yet. Without this, one that never strikes fails the test when the Layer closes. */
  readonly heal: Effect.Effect<void>
  /** Begins an outage: every call fails at once, and the feed is silent. The data stays. */
  readonly down: Effect.Effect<void>
  /** Ends the outage. */
  readonly up: Effect.Effect<void>
  /** Loses one entry, or all of a cache's, and tells no local tier. Dies if no cache has had that name. */
  readonly evict: (cache: string, key?: string | number) => Effect.Effect<void>
  /** Loses what the store knows of one tag, or of all. The stored entries that have such a tag become misses. */
  readonly evictTag: (tag?: string) => Effect.Effect<void>
  /** Loses a cache's Bloom filter. Dies if no cache has had that name. */
  readonly evictFilter: (cache: string) => Effect.Effect<void>
  /** Every call so far, in the order in which they were sent. */
  readonly log: Effect.Effect<ReadonlyArray<LogEntry>>
  /** Empties the log. */
  readonly clearLog: Effect.Effect<void>
  /**
   * The same store as another process sees it. Each read of this member gives a new process.
   *
   * @example
   * ```ts
   * import { Pipeline } from "@seawall/core"
   * import { TestStore } from "@seawall/testkit"
   * import { Effect } from "effect"
   *
   * declare const prices: Pipeline.Pipeline<string, number>
   *
   * export const twoProcesses = Effect.gen(function* () {
   *   const store = yield* TestStore.TestStore
   *   const here = yield* Pipeline.build(prices)
   *   const there = yield* Effect.provide(Pipeline.build(prices), store.node)
   *   yield* here.set("tea", 450)
   *   return yield* there.get("tea")
   * })
   * ```
   */
  readonly node: Layer.Layer<CacheStore>
}

/** The handle of the test store, as a service. */
export class TestStore extends Context.Service<TestStore, Handle>()("@seawall/testkit/TestStore") {}

type FaultKind = "failed" | "request dropped" | "reply dropped"

interface Fault {
  readonly kind: FaultKind
  readonly match: Match
  left: number
  struck?: boolean
}

const fits = ({ match }: Fault, cache: string, items: Items) =>
  (match.cache ?? cache) === cache &&
  items.some(({ name, key }) => (match.name ?? name) === name && (match.key === undefined || `${match.key}` === key))

const outcomeOf = ({ name, key }: Items[number], answer: unknown, index: number): string => {
  if (key === undefined) return "ok"
  const item = (answer as ReadonlyArray<unknown>)[index]
  if (name === "read" || name === "readStamps") return item === undefined ? "miss" : "hit"
  return (item as { readonly _tag: string })._tag
}

const make = Effect.fnUntraced(function* (initialLatencyMs: number, timeoutMs: number) {
  const clock = yield* Clock.Clock
  const backend = yield* makeBackend()
  const listeners = new Set<(event: Store.FeedEvent) => void>()
  let faults: Array<Fault> = []
  let log: Array<LogEntry> = []
  let latencyMs = initialLatencyMs
  let trips = 0
  let isDown = false

  const link = (): Store.FeedEvent => ({ _tag: "Link", reachable: !isDown, trustedUntil: isDown ? 0 : Infinity })
  const wait = makeWait()

  const opened = new Set<string>()
  const demandOpened = (cache: string | undefined) => {
    if (cache === undefined || cache === Store.TAGS || opened.has(cache)) return
    const names = [...opened].filter((name) => name !== Store.TAGS).map((name) => JSON.stringify(name))
    throw new Error(`TestStore: no cache is named ${JSON.stringify(cache)}. It has had ${names.join(", ") || "none"}.`)
  }
  // A test that has failed keeps its own error.
  yield* Effect.addFinalizer((exit) =>
    Effect.sync(() => {
      const idle = Exit.isSuccess(exit) ? faults.find(({ struck }) => !struck) : undefined
      if (idle === undefined) return
      demandOpened(idle.match.cache)
      throw new Error(
        `TestStore: the fault for ${JSON.stringify(idle.match)} never struck. Compare it with the log, or run heal if no call was meant to match.`,
      )
    }),
  )

  const interceptor =
    (cache: string, connecting: boolean): Interceptor =>
    (call, describe) =>
      Effect.gen(function* () {
        const items = describe()
        // Opening the tags' logs is a part of connecting, which a test of something else must not meet.
        const opensLogs = connecting && items[0]?.name === "Survey"
        connecting = false
        if (opensLogs && !isDown) return yield* call
        const sent = { at: clock.currentTimeMillisUnsafe(), trip: ++trips, cache }
        const entries = items.map((item) => ({ ...sent, ...item, outcome: "pending" }))
        for (const entry of entries) log.push(entry)
        const failWith = (outcome: FaultKind | "down") =>
          Effect.suspend(() => {
            for (const entry of entries) entry.outcome = outcome
            return Effect.fail(new StoreError({ message: `test store: ${outcome}` }))
          })

        if (isDown) return yield* failWith("down")
        const fault = faults.find((fault) => fault.left > 0 && fits(fault, cache, items))
        if (fault !== undefined) Object.assign(fault, { left: fault.left - 1, struck: true })
        if (fault?.kind === "failed") return yield* failWith(fault.kind)
        if (fault?.kind === "request dropped") return yield* Effect.andThen(wait(timeoutMs), failWith(fault.kind))
        const leg = latencyMs / 2
        yield* wait(leg)
        if (isDown) return yield* failWith("down")
        const answer = yield* call
        if (fault !== undefined) return yield* Effect.andThen(wait(timeoutMs - leg), failWith(fault.kind))
        entries.forEach((entry, index) => (entry.outcome = outcomeOf(entry, answer, index)))
        yield* wait(leg)
        return answer
      })

  const open = Effect.fnUntraced(function* (
    cache: string,
    onEvent: (event: Store.FeedEvent) => void,
  ): Effect.fn.Return<Store.Namespace, never, Scope.Scope> {
    opened.add(cache)
    const namespace = yield* backend.store.open(cache, (event) => onEvent(event._tag === "Link" ? link() : event))
    const listener = (event: Store.FeedEvent) => onEvent(event)
    listeners.add(listener)
    yield* Effect.addFinalizer(() => Effect.sync(() => listeners.delete(listener)))
    return {
      ...intercept(namespace, interceptor(cache, cache === Store.TAGS)),
      get immediate() {
        return latencyMs === 0
      },
    }
  })

  const setDown = (value: boolean, event: Store.FeedEvent) =>
    Effect.sync(() => {
      if (isDown === value) return
      isDown = value
      for (const listener of listeners) for (const next of [event, link()]) listener(next)
    })

  const arm =
    (kind: FaultKind) =>
    (match: Match = {}) =>
      Effect.sync(() => {
        const left = match.times === Infinity ? Infinity : Options.integer("TestStore: times", match.times ?? 1, 1)
        if (match.name !== undefined) Options.oneOf("TestStore: name", match.name, CALL_NAMES)
        faults.push({ kind, match, left })
      })

  const handle: Handle = {
    setLatency: (latency) => Effect.sync(() => void (latencyMs = Options.duration("TestStore: latency", latency))),
    fail: arm("failed"),
    dropRequest: arm("request dropped"),
    dropReply: arm("reply dropped"),
    heal: Effect.sync(() => {
      for (const { match } of faults) demandOpened(match.cache)
      faults = []
    }),
    down: setDown(true, { _tag: "Disconnected" }),
    up: setDown(false, { _tag: "Cleared" }),
    evict: (cache, key) =>
      Effect.orDie(
        Effect.gen(function* () {
          demandOpened(cache)
          const keys = key === undefined ? yield* backend.records.keys(cache) : [`${key}`]
          for (const each of keys) yield* backend.evict(cache, each, "entry")
        }),
      ),
    evictTag: (tag) => handle.evict(Store.TAGS, tag === undefined ? tag : Store.tagKey(tag)),
    evictFilter: (cache) =>
      Effect.sync(() => {
        demandOpened(cache)
        backend.store.evictFilter(cache)
      }),
    log: Effect.sync(() => log.map((entry) => ({ ...entry }))),
    clearLog: Effect.sync(() => void (log = [])),
    get node() {
      return Layer.sync(CacheStore, () => ({ open }))
    },
  }
  return Context.make(CacheStore, { open }).pipe(Context.add(TestStore, handle))
})

/**
 * Provides a `CacheStore` and its handle, `TestStore`. Provide `TestClock` to this Layer too, so that entries expire on
 * virtual time. A call that waits for that clock goes on without it once it has stood still for a second, so that a
 * test can end while calls are under way.
 *
 * @example
 * ```ts
 * import { Pipeline } from "@seawall/core"
 * import { TestStore } from "@seawall/testkit"
 * import { Effect } from "effect"
 * import { TestClock } from "effect/testing"
 *
 * declare const prices: Pipeline.Pipeline<string, number>
 *
 * export const survivesAnOutage = Effect.gen(function* () {
 *   const store = yield* TestStore.TestStore
 *   const cache = yield* Pipeline.build(prices)
 *   yield* store.down
 *   return yield* cache.get("tea")
 * }).pipe(Effect.scoped, Effect.provide(TestStore.layer()), Effect.provide(TestClock.layer()))
 * ```
 */
export const layer = (options?: LayerOptions): Layer.Layer<CacheStore | TestStore> =>
  Layer.effectContext(
    make(
      Options.duration("TestStore: latency", options?.latency ?? 0),
      Options.duration("TestStore: timeout", options?.timeout ?? 250),
    ),
  )
