/**
 * How one member of a union can be taken for another. Schema gives a value to the first member that accepts it, and that
 * member drops what it does not list and converts the rest in its own way. Where in doubt, these tests say that it can.
 */
import * as Exit from "effect/Exit"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import * as SchemaAST from "effect/SchemaAST"
import * as SchemaParser from "effect/SchemaParser"
import * as SchemaTransformation from "effect/SchemaTransformation"
import {
  type AST,
  accepts,
  alternativesOf,
  childrenOf,
  fieldOf,
  isOpaque,
  isOpen,
  literalsOf,
  nameOf,
  nodesOf,
  structOf,
} from "./nodes.ts"
import { outline } from "./outline.ts"
import { withEncoding } from "./rebuild.ts"

/** One question about two members. `steps` bounds it, since they may be recursive. */
interface Inquiry {
  /** Whether a value may have more fields than its member lists, as a whole row does. */
  readonly excess: boolean
  steps: number
}

const inquiry = (excess: boolean): Inquiry => ({ excess, steps: 300 })

const somePair = (one: AST, other: AST, test: (a: AST, b: AST) => boolean): boolean =>
  alternativesOf(one).some((a) => alternativesOf(other).some((b) => test(a, b)))

/** Each part of `b`, after the part of `a` that would read it, if there is one. */
const aligned = (a: AST, b: AST): Array<readonly [AST | undefined, AST]> => {
  if (a._tag === "Objects" && b._tag === "Objects") {
    const anyName = a.indexSignatures.find(({ parameter }) => parameter._tag === "String" && !parameter.checks)
    return [
      ...b.propertySignatures.map(({ name, type }) => [fieldOf(a, name), type] as const),
      ...b.indexSignatures.flatMap(({ parameter, type }) => [
        [(a.indexSignatures.find((index) => index.parameter === parameter) ?? anyName)?.type, type] as const,
        ...a.propertySignatures.map((field) => [field.type, type] as const),
      ]),
    ]
  }
  if (a._tag === "Arrays" && b._tag === "Arrays") {
    const readers = (index: number) => (a.elements[index] ? [a.elements[index]] : a.rest)
    return [
      ...b.elements.flatMap((item, index) => readers(index).map((reader) => [reader, item] as const)),
      ...b.rest.flatMap((item) => childrenOf(a).map((reader) => [reader, item] as const)),
    ]
  }
  if (a._tag !== "Declaration" || b._tag !== "Declaration") return []
  return b.typeParameters.map((parameter, index) => [a.typeParameters[index], parameter])
}

/** A class's node does not name its parent, so where the fields allow it, an empty instance is made and tried. */
const isSubclass = (child: AST, parent: AST): boolean => {
  const [own, inherited] = [structOf(child), structOf(parent)]
  if (!own || !inherited?.propertySignatures.every(({ name }) => fieldOf(own, name))) return false
  const toCodec = child.annotations?.toCodec
  if (!Predicate.isFunction(toCodec)) return true
  const maker = Schema.make<Schema.Codec<unknown>>(withEncoding(SchemaAST.toType(child), [toCodec([Schema.Unknown])]))
  const instance = SchemaParser.decodeUnknownExit(maker)({})
  return !Exit.isSuccess(instance) || accepts(parent, instance.value)
}

const structTakes = (a: SchemaAST.Objects, b: SchemaAST.Objects, ask: Inquiry): boolean => {
  const isRequired = (struct: SchemaAST.Objects, name: PropertyKey) =>
    struct.propertySignatures.some((field) => field.name === name && !SchemaAST.isOptional(field.type))
  const fits = (name: PropertyKey) => {
    const [reader, written] = [fieldOf(a, name), fieldOf(b, name)]
    if (written === undefined) return ask.excess || !isRequired(a, name)
    return reader === undefined || !(isRequired(a, name) || isRequired(b, name)) || takes(reader, written, ask)
  }
  // Tags come first: they settle most pairs at once.
  const fields = [...a.propertySignatures, ...b.propertySignatures]
  const tags = fields.filter(({ type }) => type._tag === "Literal")
  return tags.every(({ name }) => fits(name)) && a.propertySignatures.every(({ name }) => fits(name))
}

const tupleTakes = (a: SchemaAST.Arrays, b: SchemaAST.Arrays, ask: Inquiry): boolean => {
  const required = (tuple: SchemaAST.Arrays) => tuple.elements.filter((item) => !SchemaAST.isOptional(item)).length
  return Array.from({ length: Math.max(required(a), required(b)) }).every((_, index) => {
    const [readers, written] = [a, b].map(({ elements, rest }) => (elements[index] ? [elements[index]] : rest))
    return readers!.some((reader) => written!.some((item) => takes(reader, item, ask)))
  })
}

const primitiveOf = ({ _tag }: AST): string => (_tag === "TemplateLiteral" ? "String" : _tag.replace("Unique", ""))

const memberTakes = (a: AST, b: AST, ask: Inquiry): boolean => {
  if (a === b || a._tag === "Void") return true
  const literals = literalsOf(b) ?? literalsOf(a)
  if (literals !== undefined) return literals.some((value) => accepts(a, value) && accepts(b, value))
  if (isOpen(a) || isOpen(b)) return true
  if (a._tag === "Objects") {
    const fields = b._tag === "Objects" ? b : structOf(b)
    if (fields !== undefined) return --ask.steps < 0 || structTakes(a, fields, ask)
    // A struct takes any object that has its fields, a `Date` or an `Option` too.
    return (
      b._tag === "Declaration" && (ask.excess || a.propertySignatures.every(({ type }) => SchemaAST.isOptional(type)))
    )
  }
  if (a._tag === "Arrays") return b._tag === "Arrays" && (--ask.steps < 0 || tupleTakes(a, b, ask))
  if (a._tag !== "Declaration") return primitiveOf(a) === primitiveOf(b)
  if (isOpaque(a) || isOpaque(b)) return ask.excess
  return b._tag === "Declaration" && (nameOf(a) === nameOf(b) || isSubclass(b, a))
}

const takes = (reader: AST, written: AST, ask: Inquiry): boolean =>
  reader === written || somePair(reader, written, (a, b) => memberTakes(a, b, ask))

const loses = (reader: AST, written: AST, ask: Inquiry): boolean =>
  reader !== written &&
  somePair(reader, written, (a, b) => {
    if (a._tag === "Void") return b._tag !== "Void" && b._tag !== "Undefined"
    if (a === b || isOpen(a) || childrenOf(a).length === 0 || !memberTakes(a, b, inquiry(ask.excess))) return false
    if (isOpen(b) || a._tag !== b._tag || (a._tag === "Declaration" && nameOf(a) !== nameOf(b))) return true
    return --ask.steps < 0 || aligned(a, b).some(([part, other]) => part === undefined || loses(part, other, ask))
  })

/** Whether `reader` may accept what `written` encodes to. */
export const mayRead = (reader: AST, written: AST): boolean => {
  const ask = inquiry(false)
  return somePair(SchemaAST.toEncoded(reader), SchemaAST.toEncoded(written), (a, b) => {
    const literals = literalsOf(b) ?? literalsOf(a)
    return literals?.some((value) => accepts(reader, value) && accepts(written, value)) ?? memberTakes(a, b, ask)
  })
}

/** Whether `first` may accept a value of `later`, and drop a part of it. */
export const swallows = (first: AST, later: AST): boolean =>
  loses(SchemaAST.toType(first), SchemaAST.toType(later), inquiry(false))

/** Whether a value that one member accepts may hold something that only the other lists. */
export const overlap = (one: AST, other: AST): boolean => {
  const [a, b] = [SchemaAST.toType(one), SchemaAST.toType(other)]
  return loses(a, b, inquiry(true)) || loses(b, a, inquiry(true))
}

/** Whether a node changes what passes through it. `Unknown` has an encoding too, which only checks for JSON. */
export const isConverting = (ast: AST): boolean =>
  ast.encoding !== undefined &&
  !(isOpen(ast) && ast.encoding.every(({ transformation }) => transformation === SchemaTransformation.passthrough()))

const isConverted = (ast: AST): boolean => nodesOf([ast]).some(isConverting)

/** Whether two nodes are known to convert alike. A user's own transformations and types are known only by identity. */
export const convertAlike = (a: AST, b: AST): boolean => {
  if (a === b) return true
  if (outline(a, 8) !== outline(b, 8)) return false
  const [ours, theirs] = [nodesOf([a]), nodesOf([b])].map((nodes) =>
    nodes.flatMap((node): ReadonlyArray<unknown> => {
      if (node._tag === "Declaration" && isOpaque(node)) return [node.run]
      const links = node.encoding?.map(({ transformation }) => transformation) ?? []
      // A declared type's own link to JSON is made anew for each use.
      return node._tag === "Declaration" && node.typeParameters.length > 0 ? [] : links
    }),
  )
  return ours!.every((link) => theirs!.includes(link))
}

const converts = (reader: AST, written: AST, ask: Inquiry): boolean =>
  reader !== written &&
  somePair(reader, written, (a, b) => {
    if (a === b || !mayRead(a, b)) return false
    if (isConverting(a) || isConverting(b)) return !convertAlike(a, b)
    if (isOpen(a) || isOpen(b)) return isConverted(a) || isConverted(b)
    // A field that is absent from the JSON, and yet required of the value, gets a default.
    const adds = ({ name, type }: SchemaAST.PropertySignature) =>
      b._tag === "Objects" && !fieldOf(b, name) && type.encoding !== undefined && !SchemaAST.isOptional(type)
    if (a._tag === "Objects" && a.propertySignatures.some(adds)) return true
    const parts = aligned(a, b)
    return parts.some(([part, other]) => part !== undefined && (--ask.steps < 0 || converts(part, other, ask)))
  })

/** Whether `reader` may accept what `written` encodes to, and decode it to another value. */
export const misreads = (reader: AST, written: AST): boolean => converts(reader, written, inquiry(false))

/** Each member with each later one. Two literals are never rivals, and a union may list thousands. */
export const pairsOf = (members: ReadonlyArray<AST>): Array<readonly [first: AST, later: AST]> => {
  const isLiteral = (member: AST) => member._tag === "Literal" && member.encoding === undefined
  return members.flatMap((member, at) =>
    isLiteral(member)
      ? []
      : [
          ...members
            .slice(0, at)
            .filter(isLiteral)
            .map((first) => [first, member] as const),
          ...members.slice(at + 1).map((later) => [member, later] as const),
        ],
  )
}
