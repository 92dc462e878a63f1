import type * as SchemaAST from "effect/SchemaAST"
import { type AST, accepts, alternativesOf, builtInName, fieldOf, isOpen, itemOf, structOf } from "./nodes.ts"

/** All that a Schema allows at one place in a value. Below an open node everything is open. */
export type Place = ReadonlyArray<AST>

const below = (place: Place, step: (ast: AST) => AST | undefined): Place => {
  let found: Place = []
  for (const ast of place) {
    const next = isOpen(ast) ? ast : step(ast)
    if (next !== undefined) found = found.length === 0 ? alternativesOf(next) : [...found, ...alternativesOf(next)]
  }
  return found
}

/** The fields of a struct, record or class. */
export const fieldsOf = (ast: AST): SchemaAST.Objects | undefined => (ast._tag === "Objects" ? ast : structOf(ast))

export const inField = (place: Place, name: PropertyKey): Place =>
  below(place, (ast) => {
    const fields = fieldsOf(ast)
    return fields && fieldOf(fields, name)
  })

export const inItem = (place: Place, index: number, length: number): Place =>
  below(place, (ast) => (ast._tag === "Arrays" ? itemOf(ast, index, length) : undefined))

export const inContainer = (place: Place, name: string | undefined, parameter: number): Place =>
  below(place, (ast) =>
    ast._tag === "Declaration" && builtInName(ast) === name ? ast.typeParameters[parameter] : undefined,
  )

/** Leaves out the members whose tag is not this value's. */
export const withTagsOf = (place: Place, value: object): Place =>
  place.filter((ast) =>
    (fieldsOf(ast)?.propertySignatures ?? []).every(
      ({ name, type }) => type._tag !== "Literal" || !(name in value) || accepts(type, Reflect.get(value, name)),
    ),
  )

/** Effect's collections, each with the native one whose text it shares in a key. */
export const NATIVE: Readonly<Record<string, string>> = {
  Chunk: "Arrays",
  HashSet: "ReadonlySet",
  HashMap: "ReadonlyMap",
}

/** Whether a place allows the native counterpart of one of Effect's collections. */
export const allowsNative = (place: Place, name: string): boolean => {
  // JSON has arrays, but no sets or maps.
  const allowsAny = (ast: AST) => isOpen(ast) && (name === "Chunk" || ast._tag !== "Declaration")
  return name in NATIVE && place.some((ast) => allowsAny(ast) || (builtInName(ast) ?? ast._tag) === NATIVE[name])
}
