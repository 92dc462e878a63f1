import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import * as SchemaAST from "effect/SchemaAST"
import * as SchemaParser from "effect/SchemaParser"
import { memoize } from "effect/Function"

export type AST = SchemaAST.AST

/** A Schema made by a recursive function has no last node, so every walk stops after this many suspended ones. */
export const MAX_UNFOLDINGS = 500

/** The fields, items or members of a node. */
export const childrenOf = (ast: AST): ReadonlyArray<AST> => {
  switch (ast._tag) {
    case "Objects":
      return [...ast.propertySignatures, ...ast.indexSignatures].map(({ type }) => type)
    case "Arrays":
      return [...ast.elements, ...ast.rest]
    case "Union":
      return ast.types
    case "Declaration":
      return ast.typeParameters
    case "Suspend":
      return [ast.thunk()]
    default:
      return []
  }
}

const partsOf = (ast: AST): ReadonlyArray<AST> => [...childrenOf(ast), ...(ast.encoding ?? []).map(({ to }) => to)]

/** Every node that `next` leads to, nearest first. By default that is both sides of every transformation. */
export const nodesOf = (roots: ReadonlyArray<AST>, next: (ast: AST) => ReadonlyArray<AST> = partsOf): Array<AST> => {
  const found = new Set(roots)
  let unfoldings = 0
  for (const node of found) {
    if (node._tag !== "Suspend" || ++unfoldings <= MAX_UNFOLDINGS) for (const part of next(node)) found.add(part)
  }
  return [...found]
}

/** Whether a walk that found these nodes had to stop. */
export const isEndless = (nodes: ReadonlyArray<AST>): boolean =>
  nodes.filter(SchemaAST.isSuspend).length > MAX_UNFOLDINGS

const isChoice = (ast: AST): boolean => (ast._tag === "Union" || ast._tag === "Suspend") && ast.encoding === undefined

/** What a value at this node may be: the node itself, or the members of its unions, however nested or suspended. */
export const alternativesOf: (ast: AST) => ReadonlyArray<AST> = memoize((ast: AST) =>
  nodesOf([ast], (node) => (isChoice(node) ? childrenOf(node) : [])).filter(
    (node) => !isChoice(node) && node._tag !== "Never",
  ),
)

const BUILT_IN = "effect/schema/"

/** The name of one of Effect's own declared types, such as `Option` or `Date`. */
export const builtInName = (ast: AST): string | undefined => {
  const representation = ast._tag === "Declaration" ? ast.annotations?.representation : undefined
  const id = Predicate.hasProperty(representation, "id") ? representation.id : undefined
  return typeof id === "string" && id.startsWith(BUILT_IN) ? id.slice(BUILT_IN.length) : undefined
}

/** The fields of a Schema class. */
export const structOf = (ast: AST): SchemaAST.Objects | undefined => {
  if (ast._tag !== "Declaration" || builtInName(ast) !== undefined) return undefined
  const [struct, ...others] = ast.typeParameters
  return typeof ast.annotations?.identifier === "string" && struct?._tag === "Objects" && others.length === 0
    ? struct
    : undefined
}

/** What a declared type is called. Empty for a user's own that has no identifier. */
export const nameOf = (ast: AST): string => builtInName(ast) ?? String(ast.annotations?.identifier ?? "")

/** A type that the user declared, of which the Schema shows nothing. */
export const isOpaque = (ast: AST): boolean =>
  ast._tag === "Declaration" && builtInName(ast) === undefined && structOf(ast) === undefined

/** Whether a node lets a value through whole, whatever it holds. Effect takes `Struct({})` in that way too. */
export const isOpen = (ast: AST): boolean => {
  if (ast._tag === "Objects") return ast.propertySignatures.length + ast.indexSignatures.length === 0
  if (ast._tag === "Declaration") return builtInName(ast)?.endsWith("Json") === true
  return ast._tag === "Any" || ast._tag === "Unknown" || ast._tag === "ObjectKeyword"
}

/** The values of a node that lists them all. */
export const literalsOf = (ast: AST): ReadonlyArray<unknown> | undefined => {
  if (ast._tag === "Literal") return [ast.literal]
  if (ast._tag === "Enum") return ast.enums.map(([, value]) => value)
  if (ast._tag === "Null") return [null]
  return ast._tag === "Undefined" || ast._tag === "Void" ? [undefined] : undefined
}

const decoderOf = memoize((ast: AST) => SchemaParser.decodeUnknownExit(Schema.make<Schema.Codec<unknown>>(ast)))

/** Whether a node decodes this input. */
export const accepts = (ast: AST, input: unknown): boolean => decoderOf(ast)(input)._tag === "Success"

const asName = (name: PropertyKey): string | symbol => (typeof name === "number" ? `${name}` : name)

const namedFieldsOf = memoize(
  (struct: SchemaAST.Objects) => new Map(struct.propertySignatures.map(({ name, type }) => [asName(name), type])),
)

const covers = (parameter: AST, name: string | symbol): boolean =>
  accepts(parameter, name) || (typeof name === "string" && `${+name}` === name && accepts(parameter, +name))

/** The node that a struct or record has for a field, if it lists that field. */
export const fieldOf = (struct: SchemaAST.Objects, name: PropertyKey): AST | undefined =>
  namedFieldsOf(struct).get(asName(name)) ??
  struct.indexSignatures.find(({ parameter }) => covers(parameter, asName(name)))?.type

/** The node that an array or tuple has for one of `length` items. */
export const itemOf = ({ elements, rest }: SchemaAST.Arrays, index: number, length: number): AST | undefined =>
  elements[index] ?? rest[Math.max(0, rest.length - (length - index))]
