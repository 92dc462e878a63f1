import { Cause, SchemaIssue } from "effect"

/** Says on one line what a Schema expected, and where. Schema leaves the input out, so this may be logged. */
export const explain = (cause: Cause.Cause<SchemaIssue.Issue>): string => {
  const problem = Cause.squash(cause)
  const text = SchemaIssue.isIssue(problem) ? SchemaIssue.makeFormatterDefault()(problem) : String(problem)
  return text.replace(/\s*\n\s*/g, " ")
}
