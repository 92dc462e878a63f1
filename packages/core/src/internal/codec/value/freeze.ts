import * as BigDecimal from "effect/BigDecimal"
import * as Chunk from "effect/Chunk"
import * as DateTime from "effect/DateTime"
import * as Duration from "effect/Duration"
import * as HashMap from "effect/HashMap"
import * as HashSet from "effect/HashSet"
import * as Option from "effect/Option"
import * as Result from "effect/Result"
import { classOf, isPlain } from "../schema/containers.ts"

const refuseChange = () => {
  throw new TypeError("This value is shared through a cache and cannot be changed. Change a copy of it.")
}

// `Object.freeze` does not stop the methods of a Date, Map or Set, so those are covered by getters. Getters live in V8's
// shared hidden class, and cost an object no memory.
const blocker = { get: () => refuseChange }
const blockersFor = (methods: ReadonlyArray<string>): PropertyDescriptorMap =>
  Object.fromEntries(methods.map((method) => [method, blocker]))

const dateBlockers = blockersFor(
  Object.getOwnPropertyNames(Date.prototype).filter((method) => method.startsWith("set")),
)
const collectionBlockers = blockersFor(["add", "set", "delete", "clear"])

const isImmutable = (value: object): boolean =>
  DateTime.isDateTime(value) ||
  Duration.isDuration(value) ||
  BigDecimal.isBigDecimal(value) ||
  DateTime.isTimeZone(value)

/** Freezes one object and gives what it holds, or `undefined` if it cannot be frozen. */
const freezeTop = (value: object): Iterable<unknown> | undefined => {
  if (Array.isArray(value)) return Object.freeze(value)
  if (isPlain(value) || Option.isOption(value) || Result.isResult(value)) return Object.values(Object.freeze(value))
  if (value instanceof Date || value instanceof Map || value instanceof Set) {
    const blockers = value instanceof Date ? dateBlockers : collectionBlockers
    if (Object.isExtensible(value)) Object.freeze(Object.defineProperties(value, blockers))
    return value instanceof Date ? [] : value
  }
  if (classOf(value) !== undefined) {
    return [...Object.values(Object.freeze(value)), value instanceof Error ? value.cause : undefined]
  }
  // Effect's own value types offer no way to change them, and some cache inside themselves, which freezing would break.
  if (Chunk.isChunk(value) || HashSet.isHashSet(value) || HashMap.isHashMap(value)) return value
  return isImmutable(value) ? [] : undefined
}

/** A value with more objects than this may hold itself, by a class's constructor or a transformation. */
const UNTRACKED = 10_000

/** Freezes a decoded value, all the way down, on no stack. False when some part of it stays open to change. */
export const freeze = (root: object): boolean => {
  const pending = [root]
  let seen: Set<object> | undefined
  for (let count = 0; pending.length > 0; count++) {
    const value = pending.pop()!
    if (count > UNTRACKED) {
      if ((seen ??= new Set()).has(value)) continue
      seen.add(value)
    }
    const items = freezeTop(value)
    if (items === undefined) return false
    for (const item of items) if (typeof item === "object" && item !== null) pending.push(item)
  }
  return true
}
