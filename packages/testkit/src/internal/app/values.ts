import * as Equal from "effect/Equal"
import * as Formatter from "effect/Formatter"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"

/** A deep copy that keeps prototypes, which `structuredClone` drops. Effect's own data types never change, and are shared. */
export const copy = <A>(value: A, copies: Map<unknown, unknown> = new Map()): A => {
  if (typeof value !== "object" || value === null) return value
  if (copies.has(value)) return copies.get(value) as A
  const inner = (part: unknown) => copy(part, copies)
  // Noted before it is filled, so that shared parts stay shared and cycles end.
  const note = <T>(made: T): T => (copies.set(value, made), made)
  if (Option.isOption(value)) return Option.map(value, inner) as A
  if (Equal.isEqual(value) || value instanceof URL) return value
  if (value instanceof Date || value instanceof RegExp || ArrayBuffer.isView(value)) return note(structuredClone(value))
  if (value instanceof Map) {
    const map = note(new Map())
    for (const [key, item] of value) map.set(inner(key), inner(item))
    return map as A
  }
  if (value instanceof Set) {
    const set = note(new Set())
    for (const item of value) set.add(inner(item))
    return set as A
  }
  const object: Record<string, unknown> = note(Array.isArray(value) ? [] : Object.create(Object.getPrototypeOf(value)))
  for (const [field, item] of Object.entries(value)) object[field] = inner(item)
  return object as A
}

/** Structural equality. An iterator has no structure to compare, and so equals no other. */
export const same = (a: unknown, b: unknown): boolean =>
  !(Predicate.isIterable(a) && Predicate.hasProperty(a, "next")) && Equal.equals(a, b)

/** A value as text, of at most `width` characters. */
export const show = (value: unknown, width = 60): string => {
  const text = (
    Option.isOption(value) && Option.isSome(value) ? `some(${show(value.value, width)})` : Formatter.format(value)
  ).replace(/\s*\n\s*/g, " ")
  return text.length > width ? `${text.slice(0, width - 1)}…` : text
}

/** A place at which two values differ. `undefined` stands for a part that one of them lacks. */
export interface Difference {
  readonly path: string
  readonly before: unknown
  readonly after: unknown
}

const partsOf = (value: unknown): Map<string, unknown> | undefined => {
  if (value instanceof Map) return new Map(Array.from(value, ([key, item]) => [`[${show(key)}]`, item]))
  if (Array.isArray(value)) return new Map(value.map((item, index) => [`[${index}]`, item]))
  if (typeof value !== "object" || value === null || (Predicate.isIterable(value) && !Option.isOption(value)))
    return undefined
  const fields = Object.entries(value)
  return fields.length > 0 ? new Map(fields.map(([field, item]) => [`.${field}`, item])) : undefined
}

/** The smallest parts that differ, down to a depth at which a cycle is cut. */
export function* differences(before: unknown, after: unknown, path = "", depth = 8): Generator<Difference> {
  if (same(before, after)) return
  const [left, right] = [partsOf(before), partsOf(after)]
  if (left === undefined || right === undefined || depth === 0)
    return yield { path: path.replace(/^\./, ""), before, after }
  for (const part of new Set([...left.keys(), ...right.keys()])) {
    yield* differences(left.get(part), right.get(part), path + part, depth - 1)
  }
}
