/**
 * A map with a capacity, whose items expire. It evicts by S3-FIFO, so a hit only sets a flag.
 *
 * @module
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as FiberHandle from "effect/FiberHandle"
import type * as Scope from "effect/Scope"
import * as Time from "./Time.ts"
import { Evictor } from "./evictor.ts"
import { ownText } from "./ownText.ts"

/** What the map needs of an item. Items carry these themselves, which saves an object for each. */
export interface Item {
  /** The time from which the item is gone, in epoch milliseconds. */
  readonly until: number
  /** What it counts for towards `maxSize`. Nothing by default. */
  readonly size?: number | undefined
  /** Belongs to the map. Start it at `false`. */
  visited: boolean
}

/** A bounded map of items. */
export interface BoundedMap<V extends Item, K = string> {
  /** The key's item, if it is still there at `now`. */
  readonly get: (key: K, now: number) => V | undefined
  readonly set: (key: K, item: V) => void
  readonly delete: (key: K) => void
  readonly clear: () => void
  /** Every item that is held. One that has just expired may be among them. */
  readonly items: ReadonlyMap<K, V>
}

/** The bytes that a text takes in memory: one for each character if all are Latin-1, and otherwise two. */
export const bytesOf = (text: string): number => (/[\u0100-\uffff]/.test(text) ? 2 : 1) * text.length

const MIN_SWEEP_GAP_MS = 5_000

/**
 * Makes a map of at most `capacity` items, whose sizes add up to at most `maxSize`. Expired items are swept out in the
 * background until the scope closes, which empties it.
 *
 * @example
 * ```ts
 * import { BoundedMap } from "@seawall/core"
 * import { Effect } from "effect"
 *
 * export const program = Effect.gen(function* () {
 *   const seen = yield* BoundedMap.make<BoundedMap.Item & { count: number }>(10_000)
 *   const now = yield* Effect.clockWith((clock) => clock.currentTimeMillis)
 *   seen.set("tea", { count: 1, until: now + 60_000, visited: false })
 *   return seen.get("tea", now)?.count
 * }).pipe(Effect.scoped)
 * ```
 */
export const make = <V extends Item, K = string>(
  capacity: number,
  maxSize: number = Infinity,
): Effect.Effect<BoundedMap<V, K>, never, Scope.Scope> =>
  Effect.gen(function* () {
    const clock = yield* Clock.Clock
    const schedule = yield* FiberHandle.makeRuntime<never>()
    const items = new Map<K, V>()

    /** A map that has never been full has no use for one. */
    let evictor: Evictor<K> | undefined
    let sweepAt = Infinity
    let size = 0

    const drop = (key: K, item: V) => {
      items.delete(key)
      size -= item.size ?? 0
    }

    const evict = () => {
      evictor ??= new Evictor(items)
      const key = evictor.choose()
      drop(key, items.get(key)!)
    }

    const remove = (key: K) => {
      const item = items.get(key)
      if (item === undefined) return
      drop(key, item)
      evictor?.removed(key)
    }

    const clear = () => {
      items.clear()
      size = 0
      evictor = undefined
    }

    // A sweep visits every item, so a larger map is swept less often.
    const sweepGap = () => Math.max(MIN_SWEEP_GAP_MS, items.size / 20)

    const sweeper = Effect.gen(function* () {
      while (sweepAt < Infinity) {
        yield* Time.idle(sweepAt - clock.currentTimeMillisUnsafe())
        const now = clock.currentTimeMillisUnsafe()
        let earliest = Infinity
        items.forEach((item, key) => {
          if (item.until <= now) remove(key)
          else earliest = Math.min(earliest, item.until)
        })
        sweepAt = Math.max(earliest, now + sweepGap())
      }
    })

    yield* Effect.addFinalizer(() => Effect.sync(clear))
    return {
      items,
      get: (key, now) => {
        const item = items.get(key)
        if (item === undefined || item.until <= now) return undefined
        item.visited = true
        return item
      },
      set: (key, item) => {
        const needed = item.size ?? 0
        if (needed > maxSize) return remove(key)
        if (items.size >= capacity && !items.has(key)) evict()
        while (size - (items.get(key)?.size ?? 0) + needed > maxSize) evict()
        size += needed - (items.get(key)?.size ?? 0)
        const own = typeof key === "string" ? (ownText(key) as K) : key
        if (evictor !== undefined && !items.has(own)) evictor.added(own)
        items.set(own, item)
        if (item.until + 2 * sweepGap() < sweepAt) {
          sweepAt = item.until + sweepGap()
          schedule(sweeper)
        }
      },
      delete: remove,
      clear,
    }
  })
