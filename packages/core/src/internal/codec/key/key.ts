import * as Exit from "effect/Exit"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as SchemaAST from "effect/SchemaAST"
import * as SchemaParser from "effect/SchemaParser"
import { CacheError } from "../../../CacheError.ts"
import * as Bloom from "../../../store/Bloom.ts"
import { EVERY_KEY } from "../../../store/CacheStore.ts"
import { compileSchema } from "../../../unstable.ts"
import { exceeds } from "../../runtime/byteLength.ts"
import { canonical, NoText, TOO_LONG } from "./canonical.ts"
import { copyOf } from "../value/copy.ts"
import { type KeyFormat, keyFormats } from "../value/custom.ts"
import { EXACT, type JsonCodec, makeJsonCodec } from "../value/json.ts"
import { CUSTOM, keyShapeOf, onlyStrings } from "./keyShape.ts"
import { listed } from "../schema/listed.ts"
import { type AST, alternativesOf, builtInName, isOpaque, isOpen, nodesOf } from "../schema/nodes.ts"
import { allowsNative } from "../schema/places.ts"
import { explain, explainThrown } from "../schema/schemaIssue.ts"
import { spell } from "./spell.ts"
import { hasSpelling } from "./spelling.ts"
import { traitsOf } from "../schema/traits.ts"

const MAX_KEY_BYTES = 8 * 1024

/** What a cache does with its keys. */
export interface KeyCodec<K> {
  /** Whether keys can only be strings, and so are their own text. Elsewhere strings are quoted, to tell `1` from `"1"`. */
  readonly bare: boolean
  /** Describes the texts of its keys, for `keyShapesDiffer`. */
  readonly shape: string
  /** Where the Schema trims any text or settles its case, a short name for how it does. */
  readonly spelling: string | undefined
  /** The key in that spelling. It never throws. `idOf` and `snapshot` take any spelling. */
  readonly spelled: (key: K) => K
  /** Gives a key's text, or throws `InvalidKey`. */
  readonly idOf: (key: K) => string
  /** Copies a key that is an object, since its lookup runs later, when the caller may have changed it. */
  readonly snapshot: (key: K, id: string) => K
}

const MIXED =
  "no member of its union fits all the fields that it has; pass the fields of one member only, or give each member a tag"

/** Makes a function that drops the fields that the Schema does not list, so a whole row finds the same entry as its key. */
const makeEssence = <K>(type: Schema.Codec<K>): ((key: K) => K) => {
  const parse = SchemaParser.decodeUnknownExit(type)
  const parsed = (key: K): K => {
    const exit = parse(key)
    if (Exit.isFailure(exit)) throw new NoText(explain(exit.cause, type.ast))
    return exit.value
  }
  if (!traitsOf(type.ast).overlapping) return parsed
  return (key) => {
    parsed(key)
    const essence = listed(type.ast, key, "key") as K
    if (Exit.isFailure(parse(essence, EXACT))) throw new NoText(MIXED)
    return essence
  }
}

const hasSymbolNames = (ast: AST): boolean =>
  ast._tag === "Objects" &&
  (ast.propertySignatures.some(({ name }) => typeof name === "symbol") ||
    ast.indexSignatures.some(({ parameter }) => alternativesOf(parameter).some(SchemaAST.isSymbol)))

/** Whether a key's text has to be written with its Schema at hand. */
const needsPlaces = (ast: AST): boolean => {
  const nodes = nodesOf([ast])
  const hasTwin = (node: AST) => nodes.some(SchemaAST.isUnion) && allowsNative(nodes, builtInName(node) ?? "")
  return nodes.some(
    (node) => isOpen(node) || isOpaque(node) || hasSymbolNames(node) || (node._tag === "Declaration" && hasTwin(node)),
  )
}

const refusal =
  (cache: string) =>
  (why: string): never => {
    throw new CacheError({ cache, reason: { _tag: "InvalidKey", detail: `the key is not valid: ${why}` } })
  }

const allowed = (id: string, refuse: (why: string) => never): string => {
  if (id === EVERY_KEY) return refuse("its text is the one that stands for all the keys of a cache")
  return exceeds(id, MAX_KEY_BYTES) ? refuse(TOO_LONG) : id
}

const makeIdOf = <K>(cache: string, type: Schema.Codec<K>, essenceOf: (key: K) => K): KeyCodec<K>["idOf"] => {
  const bare = onlyStrings(type.ast)
  const isKey = SchemaParser.is(type)
  const place = needsPlaces(type.ast) ? alternativesOf(type.ast) : undefined
  const refuse = refusal(cache)

  const checkedText = (key: K): string => {
    try {
      return canonical(essenceOf(key), place, MAX_KEY_BYTES)
    } catch (error) {
      return refuse(error instanceof NoText ? error.message : explainThrown(error))
    }
  }

  return (key) => {
    if (typeof key === "number" && isKey(key)) return `${key}`
    return allowed(bare && isKey(key) ? (key as string) : checkedText(key), refuse)
  }
}

const makeSnapshot = <K>(
  type: Schema.Codec<K>,
  essenceOf: (key: K) => K,
  idOf: KeyCodec<K>["idOf"],
): KeyCodec<K>["snapshot"] => {
  const copy = (key: K): K => (typeof key === "object" ? copyOf(essenceOf(key)) : key)
  if (traitsOf(type.ast).inert) return copy
  // Only decoding makes a new instance of a class.
  let codec: JsonCodec<K> | undefined
  return (key, id) => {
    if (typeof key !== "object") return key
    try {
      codec ??= makeJsonCodec(type, (why) => new Error(why))
      const decoded = codec.parse(codec.stringify(key))
      return idOf(decoded) === id ? decoded : copy(key)
    } catch {
      // Not every key with a text has JSON.
      return copy(key)
    }
  }
}

const ofFormat = <K>(cache: string, { textOf, copy }: KeyFormat<K>): KeyCodec<K> => {
  const refuse = refusal(cache)
  const idOf = (key: K) => allowed(textOf(key, refuse), refuse)
  return { bare: false, shape: CUSTOM, spelling: undefined, spelled: (key) => key, idOf, snapshot: (key) => copy(key) }
}

export const makeKeyCodec = <K>(cache: string, schema: Schema.Codec<K, unknown>): KeyCodec<K> => {
  const custom = keyFormats.get(schema.ast)
  if (custom) return ofFormat(cache, custom as KeyFormat<K>)
  const type = Schema.toType(schema)
  compileSchema(type.ast)
  const essenceOf = makeEssence(type)
  const idOf = makeIdOf(cache, type, essenceOf)
  const snapshot = makeSnapshot(type, essenceOf, idOf)
  const [bare, shape] = [onlyStrings(type.ast), keyShapeOf(schema.ast)]
  if (!hasSpelling(schema.ast)) return { bare, shape, spelling: undefined, spelled: (key) => key, idOf, snapshot }
  // What cannot be spelled is no key, and `idOf` says why.
  const spelled = (key: K) =>
    Result.getOrElse(
      Result.try(() => spell(schema.ast, key) as K),
      () => key,
    )
  return {
    bare,
    shape,
    spelling: Bloom.fingerprint(shape).join("-"),
    spelled,
    idOf: (key) => idOf(spelled(key)),
    snapshot: (key, id) => snapshot(spelled(key), id),
  }
}
