import * as SchemaAST from "effect/SchemaAST"
import { type AST, alternativesOf, isOpaque, isOpen, literalsOf, nameOf, structOf } from "../schema/nodes.ts"
import { allowsNative, NATIVE } from "../schema/places.ts"
import { hasSpelling, membersOf, type Step, spellingOf } from "./spelling.ts"

/** One form that the text of a key, or of a part of one, can have. Checks and brands do not change it. */
export interface Form {
  /** `"any"` is whatever it is given, and `"more"` stands for what was left out to keep the description short. */
  readonly is: string
  /** The only value that it has. */
  readonly tag?: string | undefined
  /** The Effect collection that it is, where that is written as a native one. */
  readonly from?: string | undefined
  /** What is done to a string before it is written. */
  readonly spelled?: ReadonlyArray<Step> | undefined
  /** Fields by name, and a tuple's items or a container's contents by position. */
  readonly has?: Readonly<Record<string, Shape>> | undefined
  readonly may?: Readonly<Record<string, Shape>> | undefined
  readonly rest?: Shape | undefined
}

export type Shape = ReadonlyArray<Form>

/** The most nodes that a description spells out. */
const MAX_FORMS = 200

export const onlyStrings = (ast: AST): boolean => {
  if (ast._tag === "Union") return ast.types.every(onlyStrings)
  const isString = ast._tag === "String" || ast._tag === "TemplateLiteral"
  return isString || literalsOf(ast)?.every((value) => typeof value === "string") === true
}

const stepsOf = (ast: AST): Form["spelled"] => (spellingOf(ast) || undefined)?.steps

const describe = (root: AST): Shape => {
  const choicesOf = hasSpelling(root) ? membersOf : alternativesOf
  let forms = 0

  const withParts = (
    is: string,
    parts: ReadonlyArray<readonly [string, AST]>,
    rest: ReadonlyArray<AST>,
    path: ReadonlyArray<AST>,
  ): Form => {
    const record = (optional: boolean) => {
      const chosen = parts
        .filter(([, ast]) => SchemaAST.isOptional(ast) === optional)
        .sort(([a], [b]) => (a < b ? -1 : 1))
      return chosen.length === 0
        ? undefined
        : Object.fromEntries(chosen.map(([name, ast]) => [name, shapeOf([ast], path)]))
    }
    return { is, has: record(false), may: record(true), rest: rest.length === 0 ? undefined : shapeOf(rest, path) }
  }

  const formOf = (ast: AST, siblings: ReadonlyArray<AST>, outer: ReadonlyArray<AST>): Form => {
    if (isOpen(ast)) return { is: "any" }
    if (isOpaque(ast) || outer.includes(ast) || outer.length > 8 || ++forms > MAX_FORMS) return { is: "more" }
    const path = [...outer, ast]
    const inOrder = (parts: ReadonlyArray<AST>) => parts.map((part, index) => [`${index}`, part] as const)
    const struct = ast._tag === "Objects" ? ast : structOf(ast)
    if (struct !== undefined) {
      const fields = struct.propertySignatures.map(({ name, type }) => [String(name), type] as const)
      const rest = struct.indexSignatures.map(({ type }) => type)
      return withParts(struct === ast ? "object" : `class ${nameOf(ast)}`, fields, rest, path)
    }
    if (ast._tag === "Arrays") return withParts("Arrays", inOrder(ast.elements), ast.rest, path)
    if (ast._tag !== "Declaration")
      return { is: ast._tag === "TemplateLiteral" ? "string" : ast._tag.toLowerCase(), spelled: stepsOf(ast) }
    const name = nameOf(ast)
    const native = allowsNative(siblings, name) ? undefined : NATIVE[name]
    const [parts, rest] = name === "Chunk" ? [[], ast.typeParameters] : [inOrder(ast.typeParameters), []]
    return { ...withParts(native ?? name, parts, rest, path), from: native && name }
  }

  const shapeOf = (nodes: ReadonlyArray<AST>, path: ReadonlyArray<AST>): Shape => {
    const members = nodes.flatMap(choicesOf)
    const all = members.flatMap((member): Shape => {
      const literals = literalsOf(member)
      const tag = members.length === 1 && member._tag === "Literal" ? String(member.literal) : undefined
      return (
        literals?.map((value) => ({ is: value === null ? "null" : typeof value, tag })) ?? [
          formOf(member, members, path),
        ]
      )
    })
    return [...new Map(all.map((form) => [JSON.stringify(form), form]))].sort().map(([, form]) => form)
  }

  return shapeOf([root], [])
}

/** The description of keys that are their own text. The steps of their spelling follow it, each after a space. */
export const BARE = "text"

/** The description of keys that bring their own text. A tool tries each way of reading one, and a writer takes them for `BARE`. */
export const CUSTOM = "custom"

/** A short description of the texts that a key Schema's keys have. */
export const keyShapeOf = (ast: AST): string => {
  const type = SchemaAST.toType(ast)
  if (onlyStrings(type)) return [BARE, ...(membersOf(ast).map(stepsOf).find(Boolean) ?? [])].join(" ")
  return JSON.stringify(describe(hasSpelling(ast) ? ast : type))
}
