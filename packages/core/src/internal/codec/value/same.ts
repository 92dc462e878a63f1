import * as Cause from "effect/Cause"
import * as Equal from "effect/Equal"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Redacted from "effect/Redacted"
import * as Result from "effect/Result"
import { classOf, containerName, isPlain } from "../schema/containers.ts"

/** A field that is `undefined` counts as left out. */
const sameFields = (given: object, read: object, names: ReadonlyArray<string>): boolean => {
  const field = (value: object, name: string) => (Object.hasOwn(value, name) ? Reflect.get(value, name) : undefined)
  return (
    names.every((name) => same(field(given, name), field(read, name))) &&
    Object.keys(given).every((name) => Object.hasOwn(read, name) || field(given, name) === undefined)
  )
}

const sameItems = (given: ReadonlyArray<unknown>, read: ReadonlyArray<unknown>): boolean =>
  given.length === read.length && read.every((item, index) => same(given[index], item))

const sameMembers = (given: ReadonlyArray<unknown>, read: ReadonlyArray<unknown>): boolean =>
  given.length === read.length &&
  given.every((item, index) => same(item, read[index]) || read.some((other) => same(item, other)))

const contentsOf = (value: object): ReadonlyArray<unknown> => {
  if (Option.isOption(value)) return Option.toArray(value)
  if (Result.isResult(value)) return [value._tag, Result.merge(value)]
  if (Exit.isExit(value)) return [value._tag, Exit.isSuccess(value) ? value.value : value.cause]
  if (Redacted.isRedacted(value)) return [Redacted.value(value)]
  if (!Cause.isCause(value)) return Array.from(value as Iterable<unknown>)
  return value.reasons.map((reason) => {
    if (reason._tag === "Fail") return [reason._tag, reason.error]
    return [reason._tag, reason._tag === "Die" ? reason.defect : reason.fiberId]
  })
}

const sameObject = (given: object, read: object): boolean => {
  if (Array.isArray(read)) return Array.isArray(given) && sameItems(given, read)
  if (isPlain(read)) {
    return isPlain(given) && sameFields(given, read, Object.keys(read)) && !hasSymbols(given)
  }
  if (read instanceof Date) return given instanceof Date && Object.is(given.getTime(), read.getTime())
  const container = containerName(read)
  if (container !== undefined) {
    const compare = /Set|Map/.test(container) ? sameMembers : sameItems
    return container === containerName(given) && compare(contentsOf(given), contentsOf(read))
  }
  const schemaClass = classOf(read)
  if (schemaClass !== undefined) {
    const isSameField = (name: string) => same(Reflect.get(given, name), Reflect.get(read, name))
    return classOf(given)?.identifier === schemaClass.identifier && Object.keys(schemaClass.fields).every(isSameField)
  }
  // Schema stores an error as its name and message, on purpose.
  if (read instanceof Error) return given instanceof Error && given.name === read.name && given.message === read.message
  if (read instanceof Uint8Array) {
    return given instanceof Uint8Array && given.length === read.length && read.every((byte, at) => byte === given[at])
  }
  if (Equal.isEqual(read)) return Equal.equals(given, read)
  if (!Object.prototype.isPrototypeOf.call(Object.getPrototypeOf(read), given)) return false
  return hasJson(read) && hasJson(given)
    ? same(given.toJSON(), read.toJSON())
    : sameFields(given, read, Object.keys(read))
}

const hasSymbols = (value: object): boolean =>
  Object.getOwnPropertySymbols(value).some((name) => Object.prototype.propertyIsEnumerable.call(value, name))

const hasJson = (value: object): value is { readonly toJSON: () => unknown } =>
  Predicate.hasProperty(value, "toJSON") && Predicate.isFunction(value.toJSON)

/**
 * Whether what was read back is what was given. `Equal.equals` will not do: it takes a class for a struct of the same
 * fields, and remembers its answers about objects that their owners may go on to change.
 */
export const same = (given: unknown, read: unknown): boolean => {
  if (given === read || Object.is(given, read)) return true
  if (typeof given !== "object" || typeof read !== "object" || given === null || read === null) return false
  return sameObject(given, read)
}
