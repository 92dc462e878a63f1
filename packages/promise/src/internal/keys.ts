/**
 * Keys that have no schema. A number, a bigint and a text with the same digits are one key, at any depth, since a route's
 * parameter, a row's column and a driver's `bigint` seldom agree on which it is.
 *
 * @module
 */
import { Custom, KeyText } from "@seawall/core"
import type * as Schema from "effect/Schema"
import { giveUp } from "./errors.ts"

/** How a key that is no text or number begins. A text that begins so is quoted. */
const TAKEN = /^(["[{]|(Date|Bytes|URL|Set|Map)\()/
/** Each takes at least a byte of a key's 8 KiB. */
const MOST_PARTS = 8 * 1024
const MOST_DEPTH = 256

const isPlain = (value: object) => {
  const prototype: unknown = Object.getPrototypeOf(value)
  return prototype === null || Object.getPrototypeOf(prototype) === null
}

/** A new key of the same form, with each primitive mapped. */
const mapKey = (root: unknown, leaf: (primitive: unknown) => unknown, refuse: Custom.Refuse): unknown => {
  let parts = 0
  const visit =
    (depth: number) =>
    (key: unknown): unknown => {
      if (++parts > MOST_PARTS || depth > MOST_DEPTH)
        refuse("it is too large, or holds itself. Use a hash of it as the key.")
      if (typeof key === "function" || typeof key === "symbol") refuse(`it holds a ${typeof key}`)
      if (typeof key !== "object" || key === null) return leaf(key)
      const inner = visit(depth + 1)
      if (Array.isArray(key)) return Array.from(key, inner)
      if (isPlain(key)) {
        if (Object.getOwnPropertySymbols({ ...key }).length > 0) refuse("it has a field whose name is a symbol")
        return Object.fromEntries(Object.entries(key).map(([name, field]) => [name, inner(field)]))
      }
      if (key instanceof Date) return Number.isNaN(key.getTime()) ? refuse("it holds an invalid Date") : new Date(key)
      if (key instanceof Uint8Array) return Uint8Array.prototype.slice.call(key)
      if (key instanceof URL) return new URL(key)
      if (key instanceof Set) return new Set(Array.from(key, inner))
      if (key instanceof Map) {
        const map = new Map(Array.from(key, ([name, item]) => [inner(name), inner(item)]))
        return map.size === key.size ? map : refuse("it holds a Map with both a number and its text as keys")
      }
      return refuse(`it holds an instance of ${key.constructor?.name}. Use its text, or a plain object.`)
    }
  return visit(0)(root)
}

const oneSpelling = (primitive: unknown): unknown => {
  if (typeof primitive !== "string" && typeof primitive !== "bigint") return primitive
  const [text, number] = [`${primitive}`, Number(primitive)]
  return Number.isFinite(number) && `${number}` === text ? number : text
}

const textOf = (key: unknown, refuse: Custom.Refuse): string => {
  if (typeof key === "string") return TAKEN.test(key) ? JSON.stringify(key) : key
  if (Number.isFinite(key) || typeof key === "bigint" || typeof key === "boolean") return `${key}`
  if (typeof key === "object" && key !== null) return KeyText.of(mapKey(key, oneSpelling, refuse))
  return refuse(`it is ${typeof key === "function" || typeof key === "symbol" ? `a ${typeof key}` : key}`)
}

/** A key that its caller can no longer change. One that is not valid stays as it is, to be refused. */
export const copyKey = <K>(key: K): K => {
  if (typeof key !== "object") return key
  try {
    return mapKey(key, (primitive) => primitive, giveUp) as K
  } catch {
    return key
  }
}

export const Key: Schema.Codec<unknown, unknown> = /* @__PURE__ */ Custom.key({ textOf, copy: copyKey })
