import { Effect } from "effect"
import type { Cache } from "../Cache.ts"
import type { CacheError } from "../CacheError.ts"
import { CurrentLoad, type Entry, type Hooks } from "../Hooks.ts"
import { attempt, failOrDie } from "./attempt.ts"
import type { Join } from "./flights.ts"
import { lazily } from "./lazily.ts"
import type { Parts } from "./parts.ts"
import { makeReader } from "./reader.ts"

export const valueOf = <A>(entry: Entry<A>): A => (entry.copy === undefined ? entry.value : entry.copy())

/** The path of a read, from the `get` hooks through the `read` hooks and the store to the `miss` hooks and a flight. */
export const makeReads = <K, A, E>(
  parts: Parts<A>,
  { idOf, snapshot }: { readonly idOf: (key: K) => string; readonly snapshot: (key: K, id: string) => K },
  join: Join<K, A, E>,
  wraps: { readonly [Name in "get" | "read" | "peek" | "miss"]: Hooks<K, A, E>[Name] | undefined },
): Pick<Cache<K, A, E>, "get" | "getMany"> => {
  type Read = Effect.Effect<Entry<A>, E | CacheError>
  const { runtime, counters } = parts
  const reader = makeReader(parts)

  const awaitLoad = (key: K, id: string, _stale: Entry<A> | undefined): Read =>
    Effect.suspend(() => {
      counters.misses++
      return join("get", key, id) as Read
    })
  const miss = wraps.miss?.(awaitLoad) ?? awaitLoad

  const isHit = (entry: Entry<A> | undefined, now: number): entry is Entry<A> => {
    if (entry === undefined || !(now < entry.freshUntil)) return false
    counters.storeHits++
    return true
  }

  const afterMiss = (key: K, id: string, entry: Entry<A> | undefined): Read =>
    Effect.suspend(() => miss(key, id, entry !== undefined && runtime.now() < entry.expiresAt ? entry : undefined))

  const readStore = (key: K, id: string): Read =>
    Effect.callback((resume) =>
      reader.read(id, (entry) =>
        resume(isHit(entry, runtime.now()) ? Effect.succeed(entry) : afterMiss(key, id, entry)),
      ),
    )
  const read = wraps.read?.(readStore) ?? readStore

  const { peek } = wraps
  const readValue = lazily((key: K, fiber): Effect.Effect<A, E | CacheError> => {
    let id: string
    try {
      id = idOf(key)
    } catch (error) {
      return failOrDie(error)
    }
    const hit = peek !== undefined && fiber.getRef(CurrentLoad) === undefined ? peek(id) : undefined
    return hit ?? Effect.mapEager(read(snapshot(key, id), id), valueOf)
  })
  const get = wraps.get?.(readValue) ?? readValue

  /** Where no hook needs a fiber for each caller, only the misses get one. */
  const getTogether = (given: ReadonlyArray<K>) => {
    const ids = given.map(idOf)
    const keys = given.map((key, index) => snapshot(key, ids[index]!))
    return Effect.callback<Array<A>, E | CacheError>((resume) => {
      const values = keys.map((): A | undefined => undefined) as Array<A>
      const misses: Array<Effect.Effect<unknown, E | CacheError>> = []
      let remaining = keys.length
      ids.forEach((id, index) =>
        reader.read(id, (entry) => {
          if (isHit(entry, runtime.now())) values[index] = valueOf(entry)
          else misses.push(Effect.map(afterMiss(keys[index]!, id, entry), (found) => (values[index] = valueOf(found))))
          if (--remaining > 0) return
          resume(Effect.as(Effect.all(misses, { concurrency: "unbounded", discard: true }), values))
        }),
      )
    })
  }

  const getMany = (keys: Iterable<K>) => {
    const list = Array.from(keys)
    const direct = wraps.get === undefined && wraps.read === undefined && list.length > 0
    return attempt(() => {
      reader.keepTogether()
      return direct ? getTogether(list) : Effect.forEach(list, (key) => get(key), { concurrency: "unbounded" })
    })
  }

  return { get, getMany }
}
