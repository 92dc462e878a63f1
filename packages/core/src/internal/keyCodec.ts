import { Exit, Schema, SchemaAST, SchemaParser } from "effect"
import * as SchemaJITCompiler from "effect/schema/SchemaJITCompiler"
import { CacheError } from "../CacheError.ts"
import { canonical } from "./canonical.ts"
import { type JsonCodec, makeJsonCodec } from "./jsonCodec.ts"
import { explain } from "./schemaIssue.ts"
import { exceeds } from "./text.ts"

const MAX_KEY_BYTES = 8 * 1024

const onlyStrings = (ast: SchemaAST.AST): boolean => {
  switch (ast._tag) {
    case "String":
    case "TemplateLiteral":
      return true
    case "Literal":
      return typeof ast.literal === "string"
    case "Enum":
      return ast.enums.every(([, value]) => typeof value === "string")
    case "Union":
      return ast.types.every(onlyStrings)
    default:
      return false
  }
}

/** Whether a Schema's keys are their own text. */
export const isBare = (schema: Schema.Top): boolean => onlyStrings(SchemaAST.toType(schema.ast))

/**
 * Gives a key's text, or throws `InvalidKey`. Where keys can only be strings, a key is its own text. Elsewhere strings
 * are quoted, which keeps `1` and `"1"` apart.
 */
export const makeIdOf = <K>(cache: string, schema: Schema.Codec<K, unknown>): ((key: K) => string) => {
  const type = Schema.toType(schema)
  SchemaJITCompiler.enable(type.ast)
  const isKey = SchemaParser.is(type)
  const parse = SchemaParser.decodeUnknownExit(type)
  const bare = isBare(schema)
  const refuse = (why: string): never => {
    throw new CacheError({ cache, reason: { _tag: "InvalidKey", detail: `the key is not valid: ${why}` } })
  }

  const checkedText = (key: K): string => {
    // Parsing drops the fields that the Schema does not list, so a whole row finds the same entry as its key.
    const parsed = parse(key)
    if (Exit.isFailure(parsed)) return refuse(explain(parsed.cause))
    try {
      return canonical(parsed.value)
    } catch (error) {
      return refuse((error as Error).message)
    }
  }

  return (key) => {
    if (typeof key === "number" && isKey(key)) return `${key}`
    const id = bare && isKey(key) ? (key as string) : checkedText(key)
    return exceeds(id, MAX_KEY_BYTES) ? refuse("its text is over 8 KiB; use a hash of it as the key") : id
  }
}

/** Copies a key that is an object, since its lookup runs later, when the caller may have changed it. */
export const makeSnapshot = <K>(
  schema: Schema.Codec<K, unknown>,
  idOf: (key: K) => string,
): ((key: K, id: string) => K) => {
  let codec: JsonCodec<K> | undefined
  return (key, id) => {
    if (typeof key !== "object") return key
    try {
      codec ??= makeJsonCodec(Schema.toType(schema), (why) => new Error(why))
      const copy = codec.parse(codec.stringify(key))
      return idOf(copy) === id ? copy : key
    } catch {
      // Not every key with a text has JSON.
      return key
    }
  }
}
