/**
 * Values to text and back, by devalue. What would come back as something else is refused.
 *
 * @module
 */
import { Buffer } from "node:buffer"
import type { Custom } from "@seawall/core"
import * as devalue from "devalue"
import * as Predicate from "effect/Predicate"
import type { Classes } from "./classes.ts"

const defaults = devalue.defaultStringifyOperations

const hasOwnFields = (value: object) => {
  const names = ArrayBuffer.isView(value) ? [] : Object.keys(value)
  return names.length > (Array.isArray(value) || value instanceof String ? devalue.filterArrayIndices(names).length : 0)
}

const operations: Partial<devalue.StringifyOperations> = {
  // devalue would store a subclass of Array, Map or Date as the base class, and drop any fields. As an Object it is refused.
  tagOf: (value: object) => {
    const tag = defaults.tagOf(value)
    return tag === "Object" || (tag.endsWith(value.constructor?.name) && !hasOwnFields(value)) ? tag : "Object"
  },
  // A view would bring all of its buffer, which may hold other data of the process.
  viewInfo: (view: ArrayBufferView) => {
    const { buffer, byteOffset, byteLength } = view
    const own = buffer.slice(byteOffset, byteOffset + byteLength)
    return { ...defaults.viewInfo(view), buffer: own, byteOffset: 0, bufferByteLength: byteLength }
  },
}

const BUFFERS: Classes[number] = {
  label: ".",
  prototype: Buffer.prototype,
  encode: (bytes) => (bytes as Buffer).toString("base64"),
  decode: (text) => Buffer.from(text as string, "base64"),
}

const describe = (value: unknown): string => {
  if (typeof value !== "object") return `a ${typeof value}`
  if (Predicate.isPromiseLike(value)) return "a Promise. Await it in the load"
  const name = Object.getPrototypeOf(value)?.constructor?.name ?? "Object"
  if (name === "Object") return "an object with a field that is named __proto__, or by a symbol"
  const isBuiltIn = name === defaults.tagOf(value) && hasOwnFields(value!)
  return isBuiltIn
    ? `an instance of ${name} with fields of its own`
    : `an instance of ${name}. List that class in types, or return plain data`
}

/** Of two listings of one class or name, the first counts. */
export const textOf = (classes: Classes): Custom.ValueFormat<unknown> => {
  const all = [...classes, BUFFERS].toReversed()
  // A reducer's falsy answer means "not mine", so what it stores goes in a list.
  const reducers = Object.fromEntries(
    all.map(({ label, prototype, encode }) => [
      label,
      (value: unknown) =>
        Predicate.isObjectKeyword(value) && Object.getPrototypeOf(value) === prototype && [encode(value)],
    ]),
  )
  const revivers = Object.fromEntries(
    all.map(({ label, decode }) => [label, ([stored]: Array<unknown>) => decode(stored)]),
  )
  return {
    parse: (json) => devalue.parse(json, revivers),
    stringify: (value, refuse) => {
      try {
        return devalue.stringify(value, reducers, { operations })
      } catch (error) {
        if (!(error instanceof devalue.DevalueError)) throw error
        // A Map's keys are data, and this may be logged.
        const path = error.path.replace(/\.get\(("(\\.|[^"\\])*"|[^)]*)\)/g, ".get(…)")
        return refuse(`value${path} is ${describe(error.value)}.`)
      }
    },
  }
}
