/**
 * A quicker way to decode `Schema.Date`. Effect compiles a Schema into one function only if no part of it is a
 * declaration, as `Schema.Date` is. So one date in a struct makes all its fields several times as slow.
 *
 * @module
 */
import { memoize } from "effect/Function"
import * as SchemaAST from "effect/SchemaAST"
import * as SchemaGetter from "effect/SchemaGetter"
import * as SchemaTransformation from "effect/SchemaTransformation"
import { type AST, builtInName } from "../schema/nodes.ts"
import { mapChildren, mapEncoded } from "../schema/rebuild.ts"

/** An invalid date becomes `null`, which is then refused as no object. */
const validDate = new SchemaTransformation.Transformation(
  SchemaGetter.transform((text: string) => {
    const date = new Date(text)
    return Number.isNaN(date.getTime()) ? null : date
  }),
  SchemaGetter.forbidden(() => "It only decodes"),
)

/** A JSON codec that accepts the same texts and decodes them to the same values. It cannot encode. */
export const withQuickDates: (ast: AST) => AST = memoize((ast: AST): AST => {
  if (ast.encoding === undefined) return mapChildren(ast, withQuickDates)
  const [{ to, transformation }, ...others] = ast.encoding
  const isDate = SchemaAST.isDeclaration(ast) && builtInName(ast) === "Date" && ast.encodingChecks === undefined
  if (!isDate || transformation !== SchemaTransformation.dateFromString || others.length > 0) {
    return mapEncoded(ast, withQuickDates)
  }
  return new SchemaAST.ObjectKeyword(ast.annotations, ast.checks, [new SchemaAST.Link(to, validDate)], ast.context)
})
