import type { Entry, Lifetime, Wrap } from "../../Hooks.ts"
import { Misreturned } from "../../Options.ts"
import { type Bound, NEVER } from "../../store/Slot.ts"
import { blankScope } from "../runtime/host.ts"

/** How far another node's clock may be ahead before its entries seem to outlive this cache's own. */
const SKEW_MS = 2_000

/** How long this cache keeps values. */
export interface Lifetimes<K, A> {
  /** Throws a defect that names the cache if a ttl function or a hook got it wrong. */
  readonly of: (value: A, key: K) => Lifetime
  /** The same for a value that was made from others, at the time `now`. */
  readonly within: (bound: Bound, value: A, key: K, now: number) => Lifetime
  /** What a value takes on that is made from an entry of this cache, or without one from a failure of its lookup. */
  readonly boundOf: (entry: Entry<A> | undefined) => Bound
  /** What it takes on in any case. */
  readonly fixed: Bound
  /** Whether a value stands for a missing row, and this cache has never given one a lifetime. */
  readonly isUnkeptAbsence: (value: A) => boolean
  /** Whether an entry is fresh, by its own times and by this cache's bounds. */
  readonly isFresh: (entry: Entry<A>, key: K, now: number) => boolean
  /** Whether an entry may be served as stale, by its own times and by this cache's bounds. */
  readonly isServable: (entry: Entry<A>, key: K, now: number) => boolean
}

export interface LifetimeOptions<K, A> {
  readonly name: string
  readonly ttlMs: number | ((value: A, key: K) => number)
  readonly isAbsent: (value: A) => boolean
  readonly hooks: Wrap<(value: A, key: K) => Lifetime> | undefined
  readonly warnOnce: (what: string) => void
}

const SHORTENED =
  "its lookup reads a cache with a shorter ttl, and its values last no longer than that. Lengthen that ttl, or put Tags.untracked round a get that the value does not depend on."

const UNTIMED =
  "a lookup went on from an absence or a failure of this cache, whose ttl function gives no time for those, so its value is returned but not stored. For absences, add withNullSentinel."

const NOT_KEPT: Lifetime = { freshMs: 0, staleMs: 0 }

/**
 * An entry's times are its writer's, who may have had a longer ttl, or a clock that has since been set back. So they
 * count only as far as this cache could have given them itself.
 */
export const makeLifetimes = <K, A>({
  name,
  ttlMs,
  isAbsent,
  hooks,
  warnOnce,
}: LifetimeOptions<K, A>): Lifetimes<K, A> => {
  const ttl = (value: A, key: K): Lifetime => {
    if (isAbsent(value)) return NOT_KEPT
    if (typeof ttlMs === "number") return { freshMs: ttlMs, staleMs: 0 }
    const freshMs = ttlMs(value, key)
    // A function need not give the same answer twice.
    return { freshMs, staleMs: 0, deadline: true, longestMs: 2 * freshMs }
  }
  const wrapped = hooks?.(ttl) ?? ttl

  /** The longest lifetimes given so far, so that a hit need not ask the hooks. */
  const ofValues = { freshMs: 0, staleMs: 0, deadline: typeof ttlMs !== "number" }
  const ofAbsence = { freshMs: 0, staleMs: 0, deadline: false }
  const longestFor = (value: A) => (isAbsent(value) ? ofAbsence : ofValues)

  const of = (value: A, key: K): Lifetime => {
    let lifetime: Lifetime
    try {
      lifetime = wrapped(value, key)
    } catch (cause) {
      if (cause instanceof Misreturned) throw cause
      throw new Error(`Cache "${name}": the ttl function threw`, { cause })
    }
    if (Number.isNaN(lifetime.freshMs) || !(lifetime.staleMs >= 0)) {
      throw new Error(`Cache "${name}": the ttl function must return a duration, such as "30 seconds"`)
    }
    const longest = longestFor(value)
    longest.freshMs = Math.max(longest.freshMs, lifetime.freshMs, lifetime.longestMs ?? 0)
    longest.staleMs = Math.max(longest.staleMs, lifetime.staleMs)
    longest.deadline ||= lifetime.deadline === true
    return lifetime
  }

  const shorten = ({ freshMs, deadline, longestMs = freshMs }: Lifetime, toMs: number) => {
    if (freshMs <= toMs) return freshMs
    if (typeof ttlMs !== "number" || ttlMs > toMs) warnOnce(SHORTENED)
    // A draw keeps its share of the most that it could have been, so that jitter still spreads the ends.
    return deadline || !(freshMs < longestMs) ? toMs : (toMs * freshMs) / longestMs
  }

  const fixed: Bound = typeof ttlMs === "number" ? { ttlMs } : {}

  const untimed = (): Bound => {
    if (typeof ttlMs === "number") return fixed
    warnOnce(UNTIMED)
    return { deadline: 0 }
  }

  const learnFrom = (value: A, key: K) => {
    try {
      blankScope.runInAsyncScope(() => of(value, key))
    } catch {
      // The entry is then a miss, and the load that follows reports the throw to its callers.
    }
  }

  const mayBeFresh = ({ value, freshUntil }: Entry<A>, now: number) => {
    const { freshMs } = longestFor(value)
    return freshMs > 0 && freshUntil - now <= freshMs + SKEW_MS
  }

  const mayBeStale = ({ value, freshUntil, expiresAt }: Entry<A>, now: number) => {
    const { freshMs, staleMs } = longestFor(value)
    if (0 < freshUntil && freshUntil <= now) return now < freshUntil + staleMs
    // It was marked stale, or claims too long a life. Either way only its end tells of its age.
    return expiresAt - now <= freshMs + staleMs + SKEW_MS
  }

  return {
    of,
    within: ({ ttlMs = Infinity, deadline = Infinity }, value, key, now) => {
      const lifetime = of(value, key)
      const freshMs = Math.min(shorten(lifetime, ttlMs), deadline - now)
      return {
        freshMs,
        staleMs: deadline === Infinity ? lifetime.staleMs : Math.min(lifetime.staleMs, deadline - now - freshMs),
      }
    },
    fixed,
    isUnkeptAbsence: (value) => isAbsent(value) && ofAbsence.freshMs === 0,
    boundOf: (entry) => {
      if (entry === undefined) return untimed()
      const longest = longestFor(entry.value)
      if (longest.deadline) return entry.freshUntil < NEVER ? { deadline: entry.freshUntil } : {}
      if (longest === ofValues) return fixed
      return longest.freshMs > 0 ? { ttlMs: longest.freshMs } : untimed()
    },
    isFresh: (entry, key, now) => {
      if (now >= entry.freshUntil) return false
      if (mayBeFresh(entry, now)) return true
      learnFrom(entry.value, key)
      return mayBeFresh(entry, now)
    },
    isServable: (entry, key, now) => {
      if (now >= entry.expiresAt) return false
      if (mayBeStale(entry, now)) return true
      learnFrom(entry.value, key)
      return mayBeStale(entry, now)
    },
  }
}
