import * as SchemaAST from "effect/SchemaAST"
import * as SchemaTransformation from "effect/SchemaTransformation"
import { memoize } from "effect/Function"
import { type AST, builtInName, isEndless, isOpaque, isOpen, nodesOf, structOf } from "./nodes.ts"
import { overlap, pairsOf, swallows } from "./rivals.ts"

/** What a Schema calls for, beyond its parser. It is worked out once, so that an ordinary Schema pays for none of it. */
export interface Traits {
  /** A value may fit one member of a union and hold fields of another, which the parser would drop. */
  readonly overlapping: boolean
  /** A member of a union accepts the very values of a later one, and drops a part of them. */
  readonly swallowing: boolean
  /** Something in it may give back another value than it was given. */
  readonly lossy: boolean
  /** Its type lets a caller change a value. */
  readonly mutable: boolean
  /** No code of the user's makes its values, so a copy of one is as good as a second decode. */
  readonly inert: boolean
}

/** The declared types that `copyOf` copies, or that cannot be changed. */
const COPIED =
  /^(Option|Result|Exit|Cause|Redacted|Chunk|Readonly(Set|Map)|Hash(Set|Map)|Date|Uint8Array|URL|(Mutable)?Json|Duration|BigDecimal|DateTime.*|TimeZone.*)$/

const FAITHFUL: ReadonlyArray<unknown> = [
  SchemaTransformation.numberFromString,
  SchemaTransformation.bigintFromString,
  SchemaTransformation.dateFromString,
  SchemaTransformation.dateFromMillis,
]

/** Whether a node has a transformation, other than that between a class and its fields. */
export const isTransformed = (ast: AST): boolean =>
  ast.encoding !== undefined && !(ast.encoding.length === 1 && ast.encoding[0].to === structOf(ast))

const hasOwnCode = (ast: AST): boolean =>
  isOpaque(ast) ||
  (isTransformed(ast) && !ast.encoding!.every(({ transformation }) => FAITHFUL.includes(transformation)))

const isMutable = (ast: AST): boolean =>
  (ast._tag === "Arrays" && ast.isMutable) || ast.context?.isMutable === true || builtInName(ast) === "MutableJson"

export const traitsOf: (ast: AST) => Traits = memoize((ast: AST): Traits => {
  const nodes = nodesOf([ast])
  const types = nodesOf([SchemaAST.toType(ast)])
  const pairs = types.filter(SchemaAST.isUnion).flatMap((union) => pairsOf(union.types))
  const overlapping = pairs.some((pair) => overlap(...pair))
  const ownCode = nodes.some(hasOwnCode) || isEndless(nodes)
  return {
    overlapping,
    swallowing: overlapping && pairs.some((pair) => swallows(...pair)),
    lossy: overlapping || ownCode || nodes.some(isOpen),
    mutable: types.some(isMutable),
    inert: !ownCode && types.every((type) => type._tag !== "Declaration" || COPIED.test(builtInName(type) ?? "")),
  }
})
