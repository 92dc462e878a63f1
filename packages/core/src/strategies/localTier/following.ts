import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Latch from "effect/Latch"
import * as BoundedMap from "../../BoundedMap.ts"
import { MAX_FEED_LAG_MS } from "../../store/CacheStore.ts"
import type * as Strategy from "../../Strategy.ts"
import * as Time from "../../Time.ts"
import type { MakeTier } from "./tier.ts"

type Entry = Strategy.Entry<Strategy.AnyValue>

/** A kept entry. Its times count from `until`, since small integers take no memory of their own and large ones do. */
interface Copy extends BoundedMap.Item, Pick<Entry, "loadMs" | "copy" | "isCurrent"> {
  readonly hit: Exit.Success<Strategy.AnyValue>
  readonly freshMs: number
  readonly keptMs: number
  /** `changesHeard` when `isCurrent` last said so. */
  currentAt: number
}

const toCopy = (
  handle: string | number,
  { value, freshUntil, expiresAt, loadMs, copy, isCurrent, size = 0 }: Entry,
  until: number,
  ahead: number,
): Copy => ({
  hit: Exit.succeed(value) as Copy["hit"],
  until,
  size: size + (typeof handle === "string" ? BoundedMap.bytesOf(handle) : 0),
  visited: false,
  freshMs: Math.round(freshUntil + ahead - until),
  keptMs: Math.round(expiresAt + ahead - until),
  loadMs,
  copy,
  isCurrent,
  currentAt: -1,
})

const toEntry = ({ hit, until, freshMs, keptMs, loadMs, copy, isCurrent }: Copy, ahead: number): Entry => ({
  value: hit.value,
  freshUntil: until - ahead + freshMs,
  expiresAt: until - ahead + keptMs,
  loadMs,
  origin: "local",
  copy,
  isCurrent,
})

/** The reads of one key that are under way. A change takes it away, and only its bearers may fill the key. */
interface Reading {
  /** Opens when one of them has ended. It is made only while the store is out of reach. */
  ended?: Latch.Latch
}

/** Until when the feed can be trusted for copies, on the steady clock. A heartbeat from before a step would claim too long. */
const trustOf = (clock: Time.SteadyClock, { trustedUntil }: { readonly trustedUntil: number }): number =>
  trustedUntil === Infinity
    ? Infinity
    : Math.min(clock.currentTimeMillisUnsafe() + MAX_FEED_LAG_MS, trustedUntil + clock.aheadMs())

/** A tier that answers by itself, and follows the feed to learn what has changed. */
export const following: MakeTier = ({ capacity, maxBytes, ttl, whenCutOff }, { link, counters, changesHeard }) =>
  Effect.gen(function* () {
    // Copies are timed by a clock that cannot be set back. Entries and the link tell the wall's time.
    const clock = yield* Time.steady
    const copies = yield* Time.withSteady(BoundedMap.make<Copy, string | number>(capacity, maxBytes))
    const reading = new Map<string, Reading>()
    let wasReachable = link.reachable
    let trustedUntil = trustOf(clock, link)
    /** Under "brief", when the copies from before the cut must go. Those made since then have a limit of their own. */
    let graceEnd = Infinity

    const usableCutOff = (now: number) => {
      if (now >= graceEnd) {
        graceEnd = Infinity
        copies.clear()
      }
      return whenCutOff !== "bypass"
    }

    // Checked at each read and not on a timer, so a process that wakes from a pause serves nothing old.
    const usable = (now: number) => (link.reachable ? now < trustedUntil : usableCutOff(now))

    const find = (handle: string | number) => {
      const now = clock.currentTimeMillisUnsafe()
      const kept = usable(now) ? copies.get(handle, now) : undefined
      if (kept?.isCurrent === undefined || kept.currentAt === changesHeard()) return kept
      if (!kept.isCurrent()) return void copies.delete(handle)
      kept.currentAt = changesHeard()
      return kept
    }

    const fill = (handle: string | number, entry: Entry, began: number) => {
      const now = clock.currentTimeMillisUnsafe()
      // While the store answers, a value that it does not hold may be one that a write is about to replace.
      const { origin } = entry
      const keepable = origin === "store" || origin === "stamped" || (origin === "outage" && !link.reachable)
      if (!keepable || !usable(now)) return
      const ahead = clock.aheadMs()
      // With no feed, all that is known of a value is that it was right when its read began.
      const limit = whenCutOff === "brief" && !wasReachable ? Math.min(now + ttl, began + MAX_FEED_LAG_MS) : now + ttl
      const until = Math.min(entry.freshUntil + ahead, Math.floor(limit))
      if (now < until) copies.set(handle, toCopy(handle, entry, until, ahead))
    }

    const readThrough = <E>(handle: string | number, id: string, read: Effect.Effect<Entry, E>) =>
      Effect.suspend(() => {
        const earlier = reading.get(id)
        const token = earlier ?? {}
        reading.set(id, token)
        const began = clock.currentTimeMillisUnsafe()
        const own = Effect.onExit(read, (exit) => {
          if (reading.get(id) !== token) return Effect.void
          reading.delete(id)
          if (Exit.isSuccess(exit)) fill(handle, exit.value, began)
          token.ended?.openUnsafe()
          return Effect.void
        })
        if (earlier === undefined || link.reachable || whenCutOff === "bypass") return own
        // A load without a lease is too old for whoever comes during it, and its copy saves them a second one.
        const copied = Effect.flatMap((earlier.ended ??= Latch.makeUnsafe()).await, () => {
          const kept = find(handle)
          return kept === undefined ? Effect.never : Effect.succeed(toEntry(kept, clock.aheadMs()))
        })
        return Effect.raceFirst(own, copied)
      })

    const dropAll = () => {
      copies.clear()
      reading.clear()
    }

    return {
      peek: (handle) => {
        const kept = find(handle)
        if (kept === undefined || kept.copy !== undefined) return undefined
        counters.localHits++
        return kept.hit
      },
      read: (next) => (key, id) =>
        Effect.suspend(() => {
          const handle = typeof key === "number" ? key : id
          const kept = find(handle)
          if (kept === undefined) return readThrough(handle, id, next(key, id))
          counters.localHits++
          return Effect.succeed(toEntry(kept, clock.aheadMs()))
        }),
      changed: (event) => {
        if (event._tag === "Changed") {
          copies.delete(event.key)
          copies.delete(Number(event.key))
          reading.delete(event.key)
        } else if (event._tag === "Cleared") {
          dropAll()
        } else if (event._tag === "Link") {
          if (event.reachable && !wasReachable) dropAll()
          if (whenCutOff === "brief" && wasReachable && !event.reachable)
            graceEnd = Math.min(trustedUntil, clock.currentTimeMillisUnsafe() + MAX_FEED_LAG_MS)
          wasReachable = event.reachable
          trustedUntil = trustOf(clock, event)
        }
      },
    }
  })
