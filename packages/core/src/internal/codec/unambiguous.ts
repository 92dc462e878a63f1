import { Schema, SchemaAST, SchemaGetter } from "effect"
import { memoize } from "effect/Function"
import { mapChildren, withEncoding } from "./rebuild.ts"

type AST = SchemaAST.AST

const isPlainUnion = (ast: AST): ast is SchemaAST.Union => SchemaAST.isUnion(ast) && ast.encoding === undefined

const membersOf = (ast: AST): Array<AST> => (isPlainUnion(ast) ? ast.types.flatMap(membersOf) : [ast])

/** The kinds of JSON that a member is written as. */
const kindsOf = (member: AST): Array<string> =>
  membersOf(SchemaAST.toEncoded(member)).map((json) => {
    if (json._tag === "Literal") return typeof json.literal
    return json._tag === "TemplateLiteral" ? "string" : json._tag.toLowerCase()
  })

const numbered = (ast: AST, member: number): AST => {
  const schema = Schema.make<Schema.Codec<unknown, unknown>>(ast)
  const wrapper = Schema.Struct({ "~member": Schema.Literal(member), json: Schema.toEncoded(schema) })
  return schema.pipe(
    Schema.encodeTo(wrapper, {
      decode: SchemaGetter.transform(({ json }) => json),
      encode: SchemaGetter.transform((json) => ({ "~member": member, json })),
    }),
  ).ast
}

const tellApart = (union: SchemaAST.Union): AST => {
  const members = membersOf(union)
  const kinds = members.map(kindsOf)
  const hasRival = (index: number) =>
    kinds.some((others, other) => other !== index && others.some((kind) => kinds[index]!.includes(kind)))
  const visit = (ast: AST): AST => {
    if (isPlainUnion(ast)) return mapChildren(ast, visit)
    const index = members.indexOf(ast)
    return ast.encoding !== undefined && hasRival(index) ? numbered(rewrite(ast), index) : rewrite(ast)
  }
  return visit(union)
}

const rewrite: (ast: AST) => AST = memoize((ast: AST): AST => {
  const last = ast.encoding?.at(-1)
  if (last !== undefined) {
    const to = rewrite(last.to)
    if (to === last.to) return ast
    const [first, ...others] = ast.encoding!.with(-1, new SchemaAST.Link(to, last.transformation))
    return withEncoding(ast, [first!, ...others])
  }
  return isPlainUnion(ast) ? tellApart(ast) : mapChildren(ast, rewrite)
})

/**
 * A Schema's JSON codec, mended where it would read one member of a union back as another: `undefined` as `null`, or
 * `"1"` as `1n`. A member that is converted to the same kind of JSON as another is written with its number.
 */
export const toUnambiguousJson = <A>(schema: Schema.Codec<A, unknown>): Schema.Codec<A, unknown> =>
  Schema.make(rewrite(Schema.toCodecJson(schema).ast))
