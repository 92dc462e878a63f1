/**
 * A Standard Schema round a format. It is applied before a value is stored, and again each time that one is read.
 *
 * @module
 */
import { isDeepStrictEqual } from "node:util"
import type { Custom } from "@seawall/core"
import type { StandardSchemaV1 } from "@standard-schema/spec"
import * as Predicate from "effect/Predicate"
import { giveUp } from "../errors.ts"

const pathText = (path: ReadonlyArray<unknown>): string =>
  path.map((step) => (typeof step === "number" ? `[${step}]` : typeof step === "string" ? `.${step}` : "[…]")).join("")

const kindOf = (value: unknown): string =>
  value == null
    ? `${value}`
    : typeof value === "object"
      ? `an instance of ${value.constructor?.name}`
      : `a ${typeof value}`

/** The issue's own message is left out, since it may quote the value. */
const misfit = (value: unknown, [issue]: ReadonlyArray<StandardSchemaV1.Issue>): string => {
  const path = Array.from(issue?.path ?? [], (step) => (typeof step === "object" ? step.key : step))
  const part = path.reduce((holder, step) => Object(holder)[step], value)
  const hint = value === null ? " For a missing row, return undefined." : ""
  return `value${pathText(path)}, which is ${kindOf(part)}, does not fit the cache's schema.${hint}`
}

/** The way to the first place in which two unequal values differ. */
const pathToDifference = (one: unknown, other: unknown, seen = new Set<unknown>()): Array<unknown> => {
  if (!Predicate.isObjectKeyword(one) || !Predicate.isObjectKeyword(other) || seen.size === seen.add(one).size)
    return []
  const parts = (name: string) => [Reflect.get(one, name), Reflect.get(other, name)] as const
  const name = Object.keys({ ...one, ...other }).find((name) => !isDeepStrictEqual(...parts(name)))
  return name === undefined ? [] : [Array.isArray(one) ? Number(name) : name, ...pathToDifference(...parts(name), seen)]
}

const CHANGES =
  "would be changed by the schema again, each time that it is read. Give a schema that leaves its own output as it is, and transform in the load."

export const validated = (
  { parse, stringify }: Custom.ValueFormat<unknown>,
  schema: StandardSchemaV1,
): Custom.ValueFormat<unknown> => {
  const standard = schema["~standard"]
  const validate = (value: unknown, refuse: Custom.Refuse) => {
    const result = standard.validate(value)
    if (!Predicate.isPromiseLike(result)) return result as Awaited<typeof result>
    result.then(undefined, () => {})
    return refuse("the cache's schema is asynchronous, or has thrown. Give one that answers at once.")
  }
  return {
    parse: (json) => {
      const result = validate(parse(json), giveUp)
      return result.issues ? giveUp() : result.value
    },
    stringify: (given, refuse) => {
      const first = validate(given, refuse)
      if (first.issues) return refuse(misfit(given, first.issues))
      const json = stringify(first.value, refuse)
      const second = validate(parse(json), refuse)
      if (second.issues) return refuse(`${misfit(first.value, second.issues).split(",")[0]} ${CHANGES}`)
      // The texts also differ where the schema has only copied something that was shared.
      if (stringify(second.value, refuse) === json || isDeepStrictEqual(parse(json), second.value)) return json
      return refuse(`value${pathText(pathToDifference(parse(json), second.value))} ${CHANGES}`)
    },
  }
}
