import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"

/** A schema may make its parts anew, without end. */
const MOST_NODES = 20_000

/** Where JSON Schema, valibot and zod list an object's fields. */
const LISTS = ["properties", "entries", "shape"]

const describe = (schema: StandardSchemaV1): unknown => {
  const { jsonSchema } = schema["~standard"] as Partial<StandardJSONSchemaV1.Props>
  const options = { target: "draft-2020-12", libraryOptions: { unrepresentable: "any" } }
  return Result.getOrElse(
    Result.try(() => jsonSchema!.output(options)),
    () => schema,
  )
}

/**
 * The names of each object's fields in a schema. An entry from before an optional field was added still fits, so only
 * these show that it is out of date.
 */
export const fieldsOf = (schema: StandardSchemaV1): Array<string> => {
  const found = new Set<string>()
  const nodes = new Set([describe(schema)])
  for (const node of nodes) {
    if (!Predicate.isObjectKeyword(node) || nodes.size > MOST_NODES) continue
    const list = LISTS.map((name) => Reflect.get(node, name)).find(Predicate.isObject)
    if (list !== undefined) found.add(JSON.stringify(Object.keys(list).sort()))
    // A field may itself be called "shape", so a list is not a node.
    for (const child of [...Object.values(list ?? {}), ...Object.values(node)]) if (child !== list) nodes.add(child)
  }
  return [...found].sort()
}
