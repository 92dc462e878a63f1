import * as Cause from "effect/Cause"
import * as Chunk from "effect/Chunk"
import * as Exit from "effect/Exit"
import * as HashMap from "effect/HashMap"
import * as HashSet from "effect/HashSet"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"

/** The static side of a Schema class. */
export interface SchemaClass {
  new (fields: object, options: { readonly disableChecks: boolean }): object
  readonly identifier: string
  readonly fields: object
}

export const classOf = (value: object): SchemaClass | undefined => {
  const maker: unknown = Object.getPrototypeOf(value)?.constructor
  return Schema.isSchema(maker) && "identifier" in maker ? (maker as unknown as SchemaClass) : undefined
}

export const isPlain = (value: object): value is Record<PropertyKey, unknown> => {
  const prototype = Object.getPrototypeOf(value)
  return prototype === Object.prototype || prototype === null
}

/** The name that Schema has for a value that holds others. */
export const containerName = (value: object): string | undefined => {
  if (Option.isOption(value)) return "Option"
  if (Result.isResult(value)) return "Result"
  if (value instanceof Set) return "ReadonlySet"
  if (value instanceof Map) return "ReadonlyMap"
  if (Chunk.isChunk(value)) return "Chunk"
  if (HashSet.isHashSet(value)) return "HashSet"
  if (HashMap.isHashMap(value)) return "HashMap"
  if (Exit.isExit(value)) return "Exit"
  if (Cause.isCause(value)) return "Cause"
  return Redacted.isRedacted(value) ? "Redacted" : undefined
}

/** Is given each item of a container, and which of its Schema's type parameters describes it. */
type MapItem = (item: unknown, parameter: number) => unknown

const mapCause = (cause: Cause.Cause<unknown>, first: number, f: MapItem): Cause.Cause<unknown> =>
  Cause.fromReasons(
    cause.reasons.map((reason) => {
      if (reason._tag === "Fail") return Cause.makeFailReason(f(reason.error, first))
      return reason._tag === "Die" ? Cause.makeDieReason(f(reason.defect, first + 1)) : reason
    }),
  )

/** A new container of the same kind, with its items mapped. Any other value is returned as it is. */
export const mapContainer = (value: object, f: MapItem): object => {
  const items = (all: Iterable<unknown>) => Array.from(all, (item) => f(item, 0))
  const entries = (all: Iterable<readonly [unknown, unknown]>) =>
    Array.from(all, ([key, item]) => [f(key, 0), f(item, 1)] as const)
  if (Option.isOption(value)) return Option.map(value, (item) => f(item, 0))
  if (Result.isResult(value)) {
    return Result.isSuccess(value) ? Result.succeed(f(value.success, 0)) : Result.fail(f(value.failure, 1))
  }
  if (value instanceof Set) return new Set(items(value))
  if (value instanceof Map) return new Map(entries(value))
  if (Chunk.isChunk(value)) return Chunk.fromIterable(items(value))
  if (HashSet.isHashSet(value)) return HashSet.fromIterable(items(value))
  if (HashMap.isHashMap(value)) return HashMap.fromIterable(entries(value))
  if (Exit.isExit(value)) {
    return Exit.isSuccess(value) ? Exit.succeed(f(value.value, 0)) : Exit.failCause(mapCause(value.cause, 1, f))
  }
  if (Cause.isCause(value)) return mapCause(value, 0, f)
  return Redacted.isRedacted(value) ? Redacted.make(f(Redacted.value(value), 0), { label: value.label }) : value
}

/** Sets a field as data, even one called `__proto__`. */
export const setField = (target: object, name: PropertyKey, value: unknown): void => {
  if (!(name in target)) (target as Record<PropertyKey, unknown>)[name] = value
  else Object.defineProperty(target, name, { value, enumerable: true, writable: true, configurable: true })
}
