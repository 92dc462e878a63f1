import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as Bloom from "../../store/Bloom.ts"
import { canonical } from "./key/canonical.ts"
import { confusionOf } from "./schema/confusion.ts"
import { contentsOfOption } from "./value/json.ts"
import { type AST, isEndless, MAX_UNFOLDINGS, nodesOf } from "./schema/nodes.ts"
import { outline } from "./schema/outline.ts"

const fingerprint = (text: string): string => Bloom.fingerprint(text)[1].toString(16).padStart(8, "0")

/** Leaves the wording and the order of fields out of a JSON Schema. A field of such a name has an object as its value. */
const shapeOnly = (name: string, value: unknown): unknown => {
  if (name === "title" || name === "description") return typeof value === "string" ? undefined : value
  if (!Array.isArray(value)) return value
  return name === "examples" ? undefined : name === "required" ? value.toSorted() : value
}

const shapeOf = (ast: AST): string => {
  if (isEndless(nodesOf([ast]))) return outline(ast, MAX_UNFOLDINGS)
  const document = Schema.toJsonSchemaDocument(Schema.make<Schema.Top>(ast))
  return canonical(JSON.parse(JSON.stringify(document, shapeOnly)))
}

/** The version that a Schema has by default: it changes when the shape of the JSON does. */
export const defaultVersion = (schema: Schema.Top): string => fingerprint(shapeOf(schema.ast))

/** The version of entries that strategies have tagged in some way, if any have. */
export const underScheme = (version: string, tagScheme: string | undefined): string =>
  tagScheme === undefined ? version : `${version}.t${fingerprint(tagScheme)}`

/** A version in the alphabet that a slot allows. */
export const escapeVersion = (version: string): string =>
  version.replace(/[^\w.-]/g, (unit) => `%${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)

/**
 * The version that entries are stored under. Where the order of a union's members decides what an entry is read as, and
 * `version` would not change with that order, a fingerprint of the order is added.
 */
export const storedVersion = (schema: Schema.Codec<unknown, unknown>, version: string): string => {
  const { twins, ambiguous } = confusionOf((contentsOfOption(schema) ?? schema).ast)
  // Not every Schema with a version of its own has a JSON Schema.
  const followsOrder = () =>
    Result.getOrUndefined(Result.try(() => defaultVersion(schema))) === version &&
    twins.every(([a, b]) => shapeOf(a) !== shapeOf(b))
  if (!ambiguous && (twins.length === 0 || followsOrder())) return version
  return `${version}.${fingerprint(outline(schema.ast, MAX_UNFOLDINGS))}`
}
