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

/** What `toISOString` writes in the years 1000 to 9999. A day past its month's end runs into the next, as in `new Date`. */
const ISO = /^[1-9]\d{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}Z$/

/** From the first of March in the year 0 to the start of 1970. */
const DAYS_TO_EPOCH = 719_468

const digitAt = (text: string, at: number) => text.charCodeAt(at) - 48
const pairAt = (text: string, at: number) => 10 * digitAt(text, at) + digitAt(text, at + 1)

/** The same as `Date.parse`, in a third of its time. Years are counted from March, so that a leap day comes last. */
const millisOf = (text: string): number => {
  if (!ISO.test(text)) return Date.parse(text)
  const months = 12 * (100 * pairAt(text, 0) + pairAt(text, 2)) + pairAt(text, 5) - 3
  const years = (months / 12) | 0
  const leapDays = (years >> 2) - ((years / 100) | 0) + ((years / 400) | 0)
  const days = 365 * years + leapDays + (((153 * (months % 12) + 2) / 5) | 0) + pairAt(text, 8) - 1 - DAYS_TO_EPOCH
  const seconds = 3_600 * pairAt(text, 11) + 60 * pairAt(text, 14) + pairAt(text, 17)
  return 86_400_000 * days + 1_000 * seconds + 10 * pairAt(text, 20) + digitAt(text, 22)
}

/** An invalid date becomes `null`, which is then refused as no object. */
const validDate = new SchemaTransformation.Transformation(
  SchemaGetter.transform((text: string) => {
    const millis = millisOf(text)
    return Number.isNaN(millis) ? null : new Date(millis)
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
