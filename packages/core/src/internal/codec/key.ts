import { Exit, Schema, SchemaAST, SchemaParser } from "effect"
import { compileSchema } from "../../unstable.ts"
import { CacheError } from "../../CacheError.ts"
import { exceeds } from "./byteLength.ts"
import { canonical } from "./canonical.ts"
import { type JsonCodec, makeJsonCodec } from "./json.ts"
import { explain } from "./schemaIssue.ts"

const MAX_KEY_BYTES = 8 * 1024

/** What a cache does with its keys. */
export interface KeyCodec<K> {
  /** Whether keys can only be strings, and so are their own text. Elsewhere strings are quoted, to tell `1` from `"1"`. */
  readonly bare: boolean
  /** Gives a key's text, or throws `InvalidKey`. */
  readonly idOf: (key: K) => string
  /** Copies a key that is an object, since its lookup runs later, when the caller may have changed it. */
  readonly snapshot: (key: K, id: string) => K
}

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

const makeIdOf = <K>(cache: string, type: Schema.Codec<K>, bare: boolean): KeyCodec<K>["idOf"] => {
  compileSchema(type.ast)
  const isKey = SchemaParser.is(type)
  const parse = SchemaParser.decodeUnknownExit(type)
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

const makeSnapshot = <K>(type: Schema.Codec<K>, idOf: KeyCodec<K>["idOf"]): KeyCodec<K>["snapshot"] => {
  let codec: JsonCodec<K> | undefined
  return (key, id) => {
    if (typeof key !== "object") return key
    try {
      codec ??= makeJsonCodec(type, (why) => new Error(why))
      const copy = codec.parse(codec.stringify(key))
      return idOf(copy) === id ? copy : key
    } catch {
      // Not every key with a text has JSON.
      return key
    }
  }
}

export const makeKeyCodec = <K>(cache: string, schema: Schema.Codec<K, unknown>): KeyCodec<K> => {
  const type = Schema.toType(schema)
  const bare = onlyStrings(type.ast)
  const idOf = makeIdOf(cache, type, bare)
  return { bare, idOf, snapshot: makeSnapshot(type, idOf) }
}
