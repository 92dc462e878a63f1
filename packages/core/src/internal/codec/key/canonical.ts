import * as BigDecimal from "effect/BigDecimal"
import * as Chunk from "effect/Chunk"
import * as DateTime from "effect/DateTime"
import * as Duration from "effect/Duration"
import * as HashMap from "effect/HashMap"
import * as HashSet from "effect/HashSet"
import * as Option from "effect/Option"
import * as Result from "effect/Result"
import { classOf, containerName, isPlain, type SchemaClass } from "../schema/containers.ts"
import { allowsNative, inContainer, inField, inItem, type Place, withTagsOf } from "../schema/places.ts"

/** Thrown for a value that cannot be given a text. */
export class NoText extends Error {}

/** Counts the objects that may yet be written. A few that hold each other many times over have an enormous text. */
interface Budget {
  objects: number
}

export const TOO_LONG = "its text is over 8 KiB; use a hash of it as the key"

const fields = (entries: Array<[string, unknown]>, place: Place | undefined, budget: Budget): string =>
  `{${entries
    .filter(([, field]) => field !== undefined)
    .map(([name, field]) => `${JSON.stringify(name)}:${write(field, place && inField(place, name), budget)}`)
    .sort()
    .join()}}`

/** What an instance holds when it is new. What it has put on itself since, as a getter's memo, is no part of the key. */
const entriesOf = (value: object, schemaClass: SchemaClass): Array<[string, unknown]> => {
  const entries = Object.entries(value)
  const isError = value instanceof Error
  if (!isError && entries.every(([name]) => name in schemaClass.fields)) return entries
  // An error's `message` and `cause` are not enumerable.
  const names = Object.keys(schemaClass.fields).filter((name) => Object.hasOwn(value, name))
  const own = Object.fromEntries(names.map((name) => [name, Reflect.get(value, name)]))
  return Object.entries({ ...new schemaClass(own, { disableChecks: true }), ...own })
}

const ofContainer = (value: object, name: string, place: Place | undefined, budget: Budget): string | undefined => {
  const part = (item: unknown, parameter = 0) => write(item, place && inContainer(place, name, parameter), budget)
  if (Option.isOption(value)) return Option.isSome(value) ? `Some(${part(value.value)})` : "None"
  if (Result.isResult(value)) return `${value._tag}(${part(Result.merge(value), Result.isSuccess(value) ? 0 : 1)})`
  const label = place && allowsNative(place, name) ? name : ""
  if (Chunk.isChunk(value)) return `${label}[${Array.from(value, (item) => part(item)).join()}]`
  if (value instanceof Set || HashSet.isHashSet(value)) {
    return `${label || "Set"}(${Array.from(value, (item) => part(item))
      .sort()
      .join()})`
  }
  if (value instanceof Map || HashMap.isHashMap(value)) {
    const entries = Array.from(
      value as Iterable<[unknown, unknown]>,
      ([key, item]) => `[${part(key)},${part(item, 1)}]`,
    )
    return `${label || "Map"}(${entries.sort().join()})`
  }
  return undefined
}

const ofScalar = (value: object): string => {
  if (value instanceof Date) return `Date(${value.getTime()})`
  if (value instanceof Uint8Array) return `Bytes(${value.join()})`
  if (value instanceof URL) return `URL(${JSON.stringify(value.href)})`
  if (Duration.isDuration(value)) return `Duration(${Duration.format(value)})`
  if (BigDecimal.isBigDecimal(value)) return `Decimal(${BigDecimal.format(value)})`
  if (DateTime.isDateTime(value)) {
    return `DateTime(${DateTime.isZoned(value) ? DateTime.formatIsoZoned(value) : DateTime.formatIso(value)})`
  }
  throw new NoText("it holds an object that has no stable text; build keys from texts, numbers, dates and structs")
}

const ofObject = (value: object, place: Place | undefined, budget: Budget): string => {
  if (--budget.objects < 0) throw new NoText(TOO_LONG)
  if (Array.isArray(value)) {
    return `[${Array.from(value, (item, index) => write(item, place && inItem(place, index, value.length), budget)).join()}]`
  }
  if (isPlain(value)) {
    if (place && Object.getOwnPropertySymbols({ ...value }).length > 0) {
      throw new NoText("it has a field whose name is a symbol, which has no stable text; name it by a string")
    }
    return fields(Object.entries(value), place && withTagsOf(place, value), budget)
  }
  const schemaClass = classOf(value)
  if (schemaClass !== undefined) {
    const text = fields(entriesOf(value, schemaClass), place && withTagsOf(place, value), budget)
    return `${JSON.stringify(schemaClass.identifier)}${text}`
  }
  const name = containerName(value)
  return (name && ofContainer(value, name, place, budget)) ?? ofScalar(value)
}

const write = (value: unknown, place: Place | undefined, budget: Budget): string => {
  switch (typeof value) {
    case "string":
      return JSON.stringify(value)
    case "bigint":
      return `${value}n`
    case "object":
      return value === null ? "null" : ofObject(value, place, budget)
    case "function":
    case "symbol":
      throw new NoText(`it holds a ${typeof value}, which has no stable text`)
    default:
      return String(value)
  }
}

/**
 * A text that equal values share and unequal ones never do. It works on decoded values, because their JSON would
 * confuse `1n` with `"1"` and depend on the order of a set. Throws for a value that it cannot tell from others.
 *
 * A `Chunk` is written as an array, and a `HashSet` or `HashMap` as a native one, except where `place` allows both.
 */
export const canonical = (value: unknown, place?: Place, maxObjects: number = Infinity): string =>
  write(value, place, { objects: maxObjects })
