import { Equal, Option, Predicate, Result, Schema } from "effect"

const refuseChange = () => {
  throw new TypeError("This value is shared through a cache and cannot be changed. Change a copy of it.")
}

// Getters live in V8's shared hidden class, so guarding an object costs it no memory.
const guard = { get: () => refuseChange }
const guardsFor = (methods: ReadonlyArray<string>): PropertyDescriptorMap =>
  Object.fromEntries(methods.map((method) => [method, guard]))

const dateGuards = guardsFor(Object.getOwnPropertyNames(Date.prototype).filter((method) => method.startsWith("set")))
const collectionGuards = guardsFor(["add", "set", "delete", "clear"])

const freezeEach = (items: Iterable<unknown>, shared: boolean): boolean => {
  let safe = true
  for (const item of items) safe = freeze(item, shared) && safe
  return safe
}

const freezeFields = (value: object, shared: boolean): boolean => {
  let safe = true
  for (const field of Object.values(value)) if (typeof field === "object") safe = freeze(field, shared) && safe
  Object.freeze(value)
  return safe
}

const lock = (value: object, guards: PropertyDescriptorMap): void => {
  if (Object.isExtensible(value)) Object.freeze(Object.defineProperties(value, guards))
}

/**
 * Freezes a decoded value, all the way down. `Object.freeze` does not stop the methods of a Date, Map or Set, so those
 * are replaced too, which is slow enough to do only for a `shared` value. False when some part stays open to change.
 */
export const freeze = (value: unknown, shared: boolean): boolean => {
  if (typeof value !== "object" || value === null) return true
  const prototype = Object.getPrototypeOf(value)
  if (prototype === Object.prototype || prototype === null || Array.isArray(value)) return freezeFields(value, shared)
  if (value instanceof Date) {
    if (shared) lock(value, dateGuards)
    return true
  }
  if (Option.isOption(value) || Result.isResult(value) || Schema.isSchema(value.constructor)) {
    return freezeFields(value, shared)
  }
  if (value instanceof Map || value instanceof Set) {
    if (shared) lock(value, collectionGuards)
    return freezeEach(value, shared)
  }
  // Effect's own value types offer no way to change them, and some cache inside themselves, which freezing would break.
  return Equal.isEqual(value) && (!Predicate.isIterable(value) || freezeEach(value, shared))
}
