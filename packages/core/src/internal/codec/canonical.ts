import { BigDecimal, Chunk, DateTime, Duration, HashMap, HashSet, Option, Result, Schema } from "effect"

const list = (items: Iterable<unknown>): Array<string> => Array.from(items, canonical)

const fields = (value: object): string =>
  `{${Object.entries(value)
    .filter(([, field]) => field !== undefined)
    .map(([name, field]) => `${JSON.stringify(name)}:${canonical(field)}`)
    .sort()
    .join()}}`

const isSchemaClass = (input: unknown): input is { readonly identifier: string } =>
  Schema.isSchema(input) && "identifier" in input

const ofObject = (value: object): string => {
  if (Array.isArray(value) || Chunk.isChunk(value)) return `[${list(value).join()}]`
  const prototype = Object.getPrototypeOf(value)
  if (prototype === Object.prototype || prototype === null) return fields(value)
  if (isSchemaClass(value.constructor)) return `${JSON.stringify(value.constructor.identifier)}${fields(value)}`
  if (Option.isOption(value)) return Option.isSome(value) ? `Some(${canonical(value.value)})` : "None"
  if (Result.isResult(value)) return `${value._tag}(${canonical(Result.merge(value))})`
  if (value instanceof Set || HashSet.isHashSet(value)) return `Set(${list(value).sort().join()})`
  if (value instanceof Map || HashMap.isHashMap(value)) return `Map(${list(value).sort().join()})`
  if (value instanceof Date) return `Date(${value.getTime()})`
  if (value instanceof Uint8Array) return `Bytes(${value.join()})`
  if (value instanceof URL) return `URL(${JSON.stringify(value.href)})`
  if (Duration.isDuration(value)) return `Duration(${Duration.format(value)})`
  if (BigDecimal.isBigDecimal(value)) return `Decimal(${BigDecimal.format(value)})`
  if (DateTime.isDateTime(value)) {
    return `DateTime(${DateTime.isZoned(value) ? DateTime.formatIsoZoned(value) : DateTime.formatIso(value)})`
  }
  throw new TypeError("it holds an object that has no stable text; build keys from texts, numbers, dates and structs")
}

/**
 * A text that equal values share and unequal ones never do. It works on decoded values, because their JSON would
 * confuse `1n` with `"1"` and depend on the order of a set. Throws for a value that it cannot tell from others.
 */
export const canonical = (value: unknown): string => {
  switch (typeof value) {
    case "string":
      return JSON.stringify(value)
    case "bigint":
      return `${value}n`
    case "object":
      return value === null ? "null" : ofObject(value)
    case "function":
    case "symbol":
      throw new TypeError(`it holds a ${typeof value}, which has no stable text`)
    default:
      return String(value)
  }
}
