import * as Schema from "effect/Schema"
import * as SchemaAST from "effect/SchemaAST"
import * as SchemaGetter from "effect/SchemaGetter"
import { memoize } from "effect/Function"
import { type AST, alternativesOf, isOpen } from "./nodes.ts"
import { mapChildren, mapEncoded, withMembers } from "./rebuild.ts"
import { isConverting, misreads, swallows } from "./rivals.ts"

export const isPlainUnion = (ast: AST): ast is SchemaAST.Union => SchemaAST.isUnion(ast) && ast.encoding === undefined

const membersOf = (ast: AST, arrange = (types: ReadonlyArray<AST>) => types): Array<AST> =>
  isPlainUnion(ast) ? arrange(ast.types).flatMap((type) => membersOf(type, arrange)) : [ast]

/** The kinds of JSON that a member is written as. */
const kindsOf = (member: AST): Array<string> =>
  membersOf(SchemaAST.toEncoded(member)).map((json) => {
    if (json._tag === "Literal") return typeof json.literal
    return json._tag === "TemplateLiteral" ? "string" : json._tag.toLowerCase()
  })

/** A member as it is stored with its number. */
const numbered = (ast: AST, member: number): AST => {
  const schema = Schema.make<Schema.Codec<unknown, unknown>>(ast)
  // The member checks its own JSON. A second check could only drop parts of it, where a union inside it overlaps.
  const wrapper = Schema.Struct({ "~member": Schema.Literal(member), json: Schema.Any })
  return schema.pipe(
    Schema.encodeTo(wrapper, {
      decode: SchemaGetter.transform(({ json }) => json),
      encode: SchemaGetter.transform((json) => ({ "~member": member, json })),
    }),
  ).ast
}

/** The order in which to try members: a class or a `Date` before a struct or `Any` that would take it, and `Void` last. */
const narrowestFirst = (types: ReadonlyArray<AST>): ReadonlyArray<AST> => {
  const isTaken = (type: AST, index: number) =>
    types
      .slice(0, index)
      .some((first) => alternativesOf(first).some(isOpen) || (type._tag === "Declaration" && swallows(first, type)))
  const ranks = types.map((type, index) => {
    if (type._tag === "Void") return types.slice(index + 1).some((later) => swallows(type, later)) ? 2 : 1
    return isConverting(type) && !isOpen(type) && isTaken(type, index) ? 0 : 1
  })
  if (ranks.every((rank) => rank === 1)) return types
  const withRank = (rank: number) => types.filter((_, index) => ranks[index] === rank)
  // Of two classes that are both taken, the later may extend the earlier.
  return [...withRank(0).toReversed(), ...withRank(1), ...withRank(2)]
}

/** Which members of a union, as JSON, are stored with their number. */
export interface Numbering {
  /** A member's number is its place here. */
  readonly members: ReadonlyArray<AST>
  /** Those that are converted to the same kind of JSON as another. */
  readonly converted: ReadonlySet<AST>
  /** Those that another member would read as something else, for a conversion somewhere inside either. */
  readonly misread: ReadonlySet<AST>
}

export const numberingOf: (union: SchemaAST.Union) => Numbering = memoize((union: SchemaAST.Union) => {
  const members = membersOf(union)
  const kinds = members.map(kindsOf)
  const hasRival = (index: number) =>
    kinds.some((others, other) => other !== index && others.some((kind) => kinds[index]!.includes(kind)))
  const converted = new Set(members.filter((member, index) => member.encoding !== undefined && hasRival(index)))
  // What `Any` holds is left as it is, so it is the members beside it that get a number.
  const isBesideOpen = (member: AST) => !isOpen(member) && isConverting(member) && members.some(isOpen)
  const misread = new Set(members.filter((member) => !converted.has(member) && isBesideOpen(member)))
  const [literals, others]: [Array<AST>, Array<AST>] = [[], []]
  for (const member of membersOf(union, narrowestFirst)) {
    if (converted.has(member) || misread.has(member)) continue
    const isLiteral = member._tag === "Literal" && member.encoding === undefined
    if ((isLiteral ? others : [...literals, ...others]).some((first) => misreads(first, member))) misread.add(member)
    else (isLiteral ? literals : others).push(member)
  }
  // A suspended union numbers its own members, and those numbers must not meet these.
  if (misread.size > 0) for (const member of others) if (alternativesOf(member).length > 1) misread.add(member)
  return { members, converted, misread }
})

/** A union as it is stored. */
export const tellApart = (union: SchemaAST.Union): AST => {
  const { members, converted, misread } = numberingOf(union)
  const visit: (ast: AST) => AST = memoize((ast: AST): AST => {
    if (isPlainUnion(ast)) return mapChildren(withMembers(ast, narrowestFirst(ast.types)), visit)
    return converted.has(ast) || misread.has(ast) ? numbered(rewrite(ast), members.indexOf(ast)) : rewrite(ast)
  })
  return visit(union)
}

const rewrite: (ast: AST) => AST = memoize((ast: AST): AST => {
  if (ast.encoding !== undefined) return mapEncoded(ast, rewrite)
  return isPlainUnion(ast) ? tellApart(ast) : mapChildren(ast, rewrite)
})

/**
 * A Schema's JSON codec, mended where it would read one member of a union back as another: `undefined` as `null`, or
 * `"1"` as `1n`. Such a member is written with its number.
 */
export const toUnambiguousJson = <A>(schema: Schema.Codec<A, unknown>): Schema.Codec<A, unknown> =>
  Schema.make(rewrite(Schema.toCodecJson(schema).ast))
