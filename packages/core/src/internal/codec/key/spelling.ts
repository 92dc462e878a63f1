/**
 * Finds the transformations of a key's Schema that settle a text's case or trim it. They are known by what they do, since
 * one that is composed or written by hand bears no name.
 *
 * @module
 */
import { memoize } from "effect/Function"
import * as Result from "effect/Result"
import type * as SchemaAST from "effect/SchemaAST"
import { capitalize, toLowerCase, toUpperCase, trim, uncapitalize } from "effect/String"
import { type AST, childrenOf, nodesOf } from "../schema/nodes.ts"

const STEPS = { trim, toLowerCase, toUpperCase, capitalize, uncapitalize }

export type Step = keyof typeof STEPS

/** A text after these steps. */
export const respell = (text: string, steps: ReadonlyArray<Step>): string =>
  steps.reduce((spelled, step) => STEPS[step](spelled), text)

/** How the texts at one node are spelled. `apply` is the Schema's own code, and `steps` is what that was seen to do. */
export interface Spelling {
  readonly steps: ReadonlyArray<Step>
  readonly apply: (text: string) => string
}

const SAMPLES = [" aB@cD_e ", "aB@cD_e", "Ab@Cd_E"]

const KNOWN = ([[], ["trim"]] as const).flatMap((space) =>
  ([[], ["toLowerCase"], ["toUpperCase"]] as const).flatMap((all) =>
    ([[], ["capitalize"], ["uncapitalize"]] as const).map((first): Array<Step> => [...space, ...all, ...first]),
  ),
)

const recognise = (apply: Spelling["apply"]): Spelling | undefined => {
  const given = Result.getOrUndefined(Result.try(() => SAMPLES.map((sample) => apply(sample))))
  const steps = KNOWN.find((steps) => SAMPLES.every((sample, index) => respell(sample, steps) === given?.[index]))
  return steps && { steps, apply }
}

const isText = (ast: AST): boolean => ast._tag === "String" || ast._tag === "TemplateLiteral"

/** The transformations that lead to a node, the last one first. */
const linksOf = (ast: AST): Array<SchemaAST.Link> => (ast.encoding ?? []).flatMap((link) => [link, ...linksOf(link.to)])

/** Only what is done to a text last counts. A decoded key is no input for any step before that. */
export const spellingOf: (ast: AST) => Spelling | false = memoize((ast: AST) => {
  let found: Spelling = { steps: [], apply: (text) => text }
  for (const { to, transformation } of isText(ast) ? linksOf(ast) : []) {
    if (transformation._tag !== "Transformation") break
    const { decode } = transformation
    if (decode._tag === "Passthrough") continue
    if (decode._tag !== "Transform" || !isText(to)) break
    const later = found.apply
    const both = recognise(decode.transform) && recognise((text) => later(decode.transform(text)))
    if (both === undefined) break
    found = both
  }
  return found.steps.length > 0 && found
})

/** Whether any text in a Schema is spelled, on either side of its transformations. */
export const hasSpelling: (ast: AST) => boolean = memoize((ast: AST) =>
  nodesOf([ast]).some(
    (node) =>
      spellingOf(node) ||
      (node._tag === "Objects" && node.indexSignatures.some(({ parameter }) => spellingOf(parameter))),
  ),
)

/** As `alternativesOf`, for a Schema that still has its transformations. */
export const membersOf: (ast: AST) => ReadonlyArray<AST> = memoize((ast: AST) =>
  ast._tag === "Union" || ast._tag === "Suspend"
    ? childrenOf(ast).flatMap(membersOf)
    : ast._tag === "Never"
      ? []
      : [ast],
)
