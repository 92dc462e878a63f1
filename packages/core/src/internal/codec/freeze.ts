import { Equal, Option, Predicate, Redacted, Result, Schema } from "effect"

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

const freezeEach = (items: Iterable<unknown>): boolean => {
  let safe = true
  for (const item of items) safe = freeze(item) && safe
  return safe
}

const isRecord = (value: object): boolean => {
  const prototype = Object.getPrototypeOf(value)
  if (prototype === Object.prototype || prototype === null || Array.isArray(value)) return true
  return Option.isOption(value) || Result.isResult(value) || Schema.isSchema(value.constructor)
}

/** Freezes a decoded value, all the way down. False when some part of it stays open to change. */
export const freeze = (value: unknown): boolean => {
  if (typeof value !== "object" || value === null) return true
  if (value instanceof Date || value instanceof Map || value instanceof Set) {
    const blockers = value instanceof Date ? dateBlockers : collectionBlockers
    if (Object.isExtensible(value)) Object.freeze(Object.defineProperties(value, blockers))
    return value instanceof Date || freezeEach(value)
  }
  if (isRecord(value)) return freezeEach(Object.values(Object.freeze(value)))
  if (Redacted.isRedacted(value)) return false
  // Effect's own value types offer no way to change them, and some cache inside themselves, which freezing would break.
  return Equal.isEqual(value) && (!Predicate.isIterable(value) || freezeEach(value))
}
