/**
 * Finds a field of `columns` that no value of its column could ever fit. It refuses only what is certain.
 *
 * @module
 */
import * as Schema from "effect/Schema"
import type * as SchemaAST from "effect/SchemaAST"
import { fieldsOf } from "./rows.ts"

/** What the catalog says of a column. */
export interface Column {
  readonly name: string
  readonly type: string
  /** The `typcategory` of its type, or of its elements' type. A uuid counts as an enum does. */
  readonly category: string
  readonly isArray: boolean
  /** Whether that type is `timestamp`. */
  readonly zoneless: boolean
}

const TEXTS = ["String", "TemplateLiteral"]

/** The kinds of Schema that can read each category. */
const READERS: Readonly<Record<string, ReadonlyArray<string>>> = {
  S: [...TEXTS, "BigInt"],
  E: TEXTS,
  N: [...TEXTS, "Number", "BigInt"],
  D: [...TEXTS, "Number"],
  B: ["Boolean"],
}

const KNOWN = new Set([...Object.values(READERS).flat(), "Arrays", "Objects", "Null", "Undefined"])
const OF_LITERAL: Readonly<Record<string, string>> = {
  string: "String",
  number: "Number",
  bigint: "BigInt",
  boolean: "Boolean",
}

const canFit = (field: SchemaAST.AST, column: Pick<Column, "category" | "isArray">): boolean => {
  // A class, such as `Date`, is read from the JSON that it declares.
  if (field._tag === "Declaration") {
    const json = Schema.toEncoded(Schema.toCodecJson(Schema.make<Schema.Codec<unknown>>(field))).ast
    return json._tag === "Declaration" || canFit(json, column)
  }
  if (field._tag === "Union") return field.types.some((member) => canFit(member, column))
  const kind = field._tag === "Literal" ? OF_LITERAL[typeof field.literal]! : field._tag
  if (!KNOWN.has(kind)) return true
  if (!column.isArray) return READERS[column.category]?.includes(kind) ?? true
  if (field._tag !== "Arrays") return false
  // An array of any number of dimensions has the same type.
  return [...field.elements, ...field.rest].some(
    (item) => canFit(item, { ...column, isArray: false }) || (item._tag === "Arrays" && canFit(item, column)),
  )
}

/** The first column of which its field could read no value but null. */
export const neverFitting = (columns: Schema.Top, found: ReadonlyArray<Column>): Column | undefined =>
  found.find((column) => !canFit(fieldsOf(columns).find(({ name }) => name === column.name)!.type, column))
