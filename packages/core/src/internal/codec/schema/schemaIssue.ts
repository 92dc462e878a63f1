import * as Cause from "effect/Cause"
import * as SchemaAST from "effect/SchemaAST"
import * as SchemaIssue from "effect/SchemaIssue"
import { memoize } from "effect/Function"
import { type AST, nodesOf } from "./nodes.ts"

/** The nesting that every Schema can be relied on to reach. Beyond it, the size of the stack decides. */
const MAX_DEPTH = 256

/** Says why something was thrown. Its message is left out, since that may quote a key or a value. */
export const explainThrown = (thrown: unknown): string => {
  if (thrown instanceof Error && /call stack|too much recursion|circular|cyclic/i.test(thrown.message)) {
    return `it holds itself, or is nested too deeply; keep it within ${MAX_DEPTH} levels`
  }
  if (thrown instanceof RangeError && /string length/i.test(thrown.message)) return "its text is too long for a string"
  if (thrown instanceof TypeError && /serialize.*BigInt/.test(thrown.message)) {
    return "it holds a bigint where the Schema takes anything; use Schema.BigInt there"
  }
  const name = thrown instanceof Error ? thrown.name : typeof thrown
  return `a check or transformation threw (${name}) or did not finish synchronously; run the Schema by itself to see why`
}

const fieldNamesOf = memoize((ast: AST) => {
  const fields = nodesOf([ast])
    .filter(SchemaAST.isObjects)
    .flatMap((struct) => struct.propertySignatures)
  return new Set(
    ["value", "entries", "values", ...fields.map(({ name }) => String(name))].map((name) => JSON.stringify(name)),
  )
})

/**
 * Says on one line what a Schema expected, and where. This may be logged: Schema leaves the input out, and the names in
 * a record, which are data too, are left out here.
 */
export const explain = (cause: Cause.Cause<SchemaIssue.Issue>, ast: AST): string => {
  const problem = Cause.squash(cause)
  if (!SchemaIssue.isIssue(problem)) return explainThrown(problem)
  return SchemaIssue.makeFormatterDefault()(problem)
    .replace(/\[("(?:[^"\\]|\\.)*")\]/g, (step, name: string) => (fieldNamesOf(ast).has(name) ? step : "[…]"))
    .replace(/\s*\n\s*/g, " ")
}
