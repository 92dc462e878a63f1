import { caughtBy, type Fault } from "../Fault.ts"

const analysis = (file: string, rows: Parameters<typeof caughtBy>[2]) =>
  caughtBy("SQL differential", `postgres/src/internal/analysis/${file}`, rows)

/** Faults in the analysis of SQL. */
export const sql: ReadonlyArray<Fault> = [
  ...analysis("select.ts", [
    ["a condition is pushed through LIMIT", "limitCount !== undefined ||", ""],
    ["a condition is pushed through OFFSET", "limitOffset !== undefined ||", ""],
    ["a condition is pushed through DISTINCT ON", "distinctClause.some((node) => Object.keys(node).length > 0) ||", ""],
    ["a condition is pushed through a window", "hasWindow([statement.targetList, sortClause])", "false"],
    ["a condition is pushed into a recursive CTE", "recurs ||= isWalking", ""],
    ["a CTE hides the table of its name from itself", "withClause!.recursive ? ctes : new Map(ctes)", "ctes"],
    ["a subquery's condition pins the outer row", "restrict(facts, first)", "restrict(facts, 0)"],
    ["EXISTS of an aggregate is taken to need a row", "mayAggregate ? undefined : facts", "facts"],
    ["a set operation has only its first branch's values", "known.map((row) =>", "known.slice(0, 1).map((row) =>"],
  ]),
  ...analysis("from.ts", [
    ["ON pins the kept side of a LEFT JOIN", "restrict(facts, middle)", "restrict(facts, first)"],
    ["ON pins the kept side of a RIGHT JOIN", "restrict(facts, first, middle)", "restrict(facts, first)"],
    [
      "ON pins both sides of a FULL JOIN",
      'jointype === "JOIN_INNER"',
      'jointype === "JOIN_INNER" || jointype === "JOIN_FULL"',
    ],
    ["USING gives the left column in a RIGHT JOIN", 'jointype === "JOIN_RIGHT" ? 1 : 0', "0"],
    ["an alias does not rename columns", "renamed(all, textsOf(alias?.colnames))", "all"],
  ]),
  ...analysis("scope.ts", [
    ["an alias is looked for from the outside in", "return scope.levels\n", "return scope.levels.toReversed()\n"],
    ["a name is resolved past unknown columns", "return isGuess ? ANY : value", "return value"],
  ]),
  ...analysis("expression.ts", [
    ["NOT keeps what its condition pins", 'if (boolop === "NOT_EXPR") return PLAIN', ""],
    ["OR is taken for AND", "allOf(conditions) : anyOf(conditions)", "allOf(conditions) : allOf(conditions)"],
    ["IN follows only its first value", "[closed(oneOf(rights))]", "[closed(rights[0]!)]"],
    ["ALL of a subquery is taken for ANY", 'subLinkType === "ANY_SUBLINK" && operator', "operator"],
    ["a cast to a length keeps the value", "kind === undefined || typmods ||", "kind === undefined ||"],
    ["a cast to another kind keeps the value", " || !keepsValue", ""],
    [
      "COLLATE keeps equality",
      "({ arg }, scope) => choice([arg], scope)",
      "({ arg }, scope) => expression(arg!, scope)",
    ],
  ]),
  ...analysis("constants.ts", [
    ["an integer keeps its leading zeros", "? String(whole) :", "? String(value) :"],
    ["a uuid keeps its upper case", '"").toLowerCase()\n  return /^[\\da-f]{32}$/', '"")\n  return /^[\\da-f]{32}$/i'],
  ]),
  ...analysis("analyst.ts", [
    ["a parameter's other mentions are overlooked", "!plan.uniform.has(constant.source.parameter)", "false"],
  ]),
  ...analysis("relation.ts", [
    ["policies pin a role that is exempt", " || security.exempt.includes(scope.reader)", ""],
    ["permissive policies must all hold", "anyOf(conditions(true))", "allOf(conditions(true))"],
    ["a view has its caller's policies", "view.owner ?? walk.role", "walk.role"],
  ]),
  ...analysis("choice.ts", [
    ["joined keys are asked for only the first case", '.join(" AND ")).join(" OR ")', '.join(" AND ")).join(" AND ")'],
  ]),
]
