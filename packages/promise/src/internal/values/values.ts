import { createHash } from "node:crypto"
import { Custom, Options } from "@seawall/core"
import type { StandardSchemaV1 } from "@standard-schema/spec"
import type * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { Classes } from "./classes.ts"
import { giveUp } from "../errors.ts"
import { fieldsOf } from "./fields.ts"
import { textOf } from "./text.ts"
import { validated } from "./validated.ts"

interface Given {
  readonly value?: StandardSchemaV1 | undefined
  readonly version?: string | number | undefined
}

/** Keeps these entries apart from an Effect cache's of the same name and version, which are other JSON. */
const FORMAT = "devalue"

/** A pipeline's `value` and `version`. */
export const valuesOf = (
  title: string,
  { value: schema, version }: Given,
  classes: Classes,
): { readonly value: Schema.Codec<Option.Option<unknown>, unknown>; readonly version: string } => {
  if (schema === undefined && version === undefined) {
    throw new RangeError(
      `${title} needs a schema as value, or else a version such as "1", so that a deploy is not given entries of an older shape.`,
    )
  }
  if (schema !== undefined && typeof schema?.["~standard"]?.validate !== "function") {
    throw new RangeError(`${title}: value must be a Standard Schema, such as zod's or valibot's`)
  }
  const own =
    version === undefined
      ? []
      : [Options.name(`${title}: version`, typeof version === "number" ? `${version}` : version)]
  const fields = schema ? [createHash("sha256").update(fieldsOf(schema).join()).digest("hex").slice(0, 12)] : []
  const format = schema ? validated(textOf(classes), schema) : textOf(classes)
  return { value: Schema.Option(Custom.value(format)), version: [FORMAT, ...fields, ...own].join("-") }
}

/** A value that its caller can no longer change. One that has no text stays as it is, for its schema to mend or refuse. */
export const copyValue = (classes: Classes, value: unknown): unknown => {
  const { parse, stringify } = textOf(classes)
  try {
    return parse(stringify(value, giveUp))
  } catch {
    return value
  }
}
