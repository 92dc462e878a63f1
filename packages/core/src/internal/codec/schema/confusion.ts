import * as Schema from "effect/Schema"
import * as SchemaAST from "effect/SchemaAST"
import { memoize } from "effect/Function"
import { type AST, alternativesOf, childrenOf, nodesOf, structOf } from "./nodes.ts"
import { outline } from "./outline.ts"
import { withEncoding } from "./rebuild.ts"
import { convertAlike, mayRead, misreads, pairsOf } from "./rivals.ts"
import { isTransformed, traitsOf } from "./traits.ts"
import { isPlainUnion, numberingOf, tellApart } from "./unambiguous.ts"

/** How a stored value could come to be read as another member of a union than it was written as. */
export interface Confusion {
  /** Members that only their numbers tell apart, so that each would read the other's entries if they changed places. */
  readonly twins: ReadonlyArray<readonly [AST, AST]>
  /** Whether some twins have the same outline, so that nothing in the Schema shows which is which. */
  readonly identical: boolean
  /** Whether the JSON that Schema alone writes for one member may be read as another. */
  readonly ambiguous: boolean
  /** Whether one member may accept the object that holds another's number, as a record would. */
  readonly readsNumbers: boolean
}

const jsonPartsOf = (ast: AST): ReadonlyArray<AST> => (ast.encoding ? [ast.encoding.at(-1)!.to] : childrenOf(ast))

/** The parts of a node that are encoded before JSON is made of them, where no number can be put. */
const hiddenPartsOf = (ast: AST): ReadonlyArray<AST> => {
  if (isTransformed(ast)) return [withEncoding(ast, undefined), ...ast.encoding!.slice(0, -1).map(({ to }) => to)]
  return ast._tag === "Declaration" && structOf(ast) === undefined ? ast.typeParameters : []
}

const isConfused = ([a, b]: readonly [AST, AST]): boolean => misreads(a, b) || misreads(b, a)

const lookAlike = ([a, b]: readonly [AST, AST]): boolean => outline(a, 8) === outline(b, 8)

export const confusionOf: (ast: AST) => Confusion = memoize((ast: AST): Confusion => {
  const json = Schema.toCodecJson(Schema.make<Schema.Top>(ast)).ast
  const unions = nodesOf([json], jsonPartsOf).filter(isPlainUnion)
  const numberings = unions.map(numberingOf)
  const twins = numberings
    .flatMap(({ converted, misread }) => pairsOf([...converted, ...misread]))
    .filter(([a, b]) => (mayRead(a, b) || mayRead(b, a)) && !convertAlike(a, b))
  // The numbers themselves can be misread, so the unions are looked at again as they are stored.
  const readsNumbers = unions.some((union) => pairsOf(alternativesOf(tellApart(union))).some(isConfused))
  const hidden = nodesOf(nodesOf([ast]).flatMap(hiddenPartsOf)).filter(SchemaAST.isUnion)
  const confused = [
    ...hidden.flatMap(({ types }) => pairsOf(types)),
    ...numberings.flatMap(({ members, misread }) => (misread.size > 0 ? pairsOf(members) : [])),
  ].filter(isConfused)
  const identical = [...twins, ...confused].some(lookAlike)
  return {
    twins,
    identical,
    ambiguous:
      identical ||
      confused.length > 0 ||
      numberings.some(({ misread }) => misread.size > 0) ||
      readsNumbers ||
      traitsOf(ast).swallowing,
    readsNumbers,
  }
})
