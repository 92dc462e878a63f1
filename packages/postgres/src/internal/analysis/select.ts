/**
 * Walks a query, and decides through which of its columns an outer condition reaches its tables.
 *
 * @module
 */
import type { CommonTableExpr, Node, ResTarget, SelectStmt } from "libpg-query"
import { alike, each, expression, isNoTime, selectOf, window } from "./expression.ts"
import { fromItem } from "./from.ts"
import * as Refusals from "./refusals.ts"
import {
  type Column,
  type Items,
  inside,
  type Output,
  placed,
  read,
  renamed,
  resolve,
  type Scope,
  starred,
  step,
  textsOf,
  together,
  UNKNOWN,
} from "./scope.ts"
import { ANY, closed, commonSort, oneOf, restrict } from "./values.ts"

export const targetsOf = ({ targetList = [] }: SelectStmt): Array<ResTarget> =>
  targetList.map((node) => (node as Extract<Node, { ResTarget: unknown }>).ResTarget)

/** The name that Postgres gives to a column with no alias, where that is certain. */
const nameOf = (node: Node): string | undefined => {
  if ("ColumnRef" in node) return textsOf(node.ColumnRef.fields?.filter((field) => !("A_Star" in field))).at(-1)
  if ("FuncCall" in node) return textsOf(node.FuncCall.funcname).at(-1)
  if ("CoalesceExpr" in node) return "coalesce"
  if ("TypeCast" in node) return nameOf(node.TypeCast.arg!)?.replace("?column?", "") || undefined
  if ("A_Expr" in node) return node.A_Expr.kind === "AEXPR_NULLIF" ? "nullif" : "?column?"
  return "ParamRef" in node || ("A_Const" in node && !node.A_Const.boolval) ? "?column?" : undefined
}

const target = ({ name, val }: ResTarget, scope: Scope, isRead: boolean): ReadonlyArray<Column> => {
  if ("ColumnRef" in val! && "A_Star" in val.ColumnRef.fields!.at(-1)!) {
    const columns = starred(scope, textsOf(val.ColumnRef.fields).slice(0, -1))
    if (isRead) columns.forEach(read)
    return columns
  }
  const value = expression(val!, scope)
  const expands = "A_Indirection" in val! && "A_Star" in val.A_Indirection.indirection!.at(-1)!
  const known = name ?? nameOf(val!)
  return [expands || known === undefined ? UNKNOWN : { name: known, value }]
}

/** An item of ORDER BY, DISTINCT ON or GROUP BY, where a bare name may be that of an output column. */
const ordering = (node: Node, scope: Scope, output: ReadonlyArray<Column>, prefersOutput: boolean): void => {
  const parts =
    "GroupingSet" in node ? node.GroupingSet.content : "RowExpr" in node && !prefersOutput ? node.RowExpr.args : [node]
  for (const part of parts ?? []) {
    const bare = "SortBy" in part && !part.SortBy.useOp ? part.SortBy.node! : part
    if (part !== node) ordering(part, scope, output, false)
    else if ("ColumnRef" in bare && bare.ColumnRef.fields!.length === 1) {
      const name = textsOf(bare.ColumnRef.fields)
      const isOutput = output.some((column) => column.name === name[0])
      if (!(isOutput && prefersOutput)) resolve(scope, name, isOutput || output.includes(UNKNOWN))
    } else if (Object.keys(part).length > 0) expression(part, scope)
  }
}

/** Whether a window function is anywhere in it, those of subqueries included. */
const hasWindow = (node: unknown): boolean =>
  typeof node === "object" && node !== null && ("over" in node || Object.values(node).some(hasWindow))

/** The rows of a set operation or of VALUES, column by column. A condition on such a column holds in each branch. */
const stacked = (rows: ReadonlyArray<ReadonlyArray<Column>>, scope: Scope): ReadonlyArray<Column> => {
  const known = rows.map(placed)
  return rows[0]!.map((column, index) => {
    if (column === UNKNOWN) return column
    return {
      name: column.name,
      value: oneOf(
        alike(
          scope,
          known.map((row) => row[index]?.value ?? ANY),
        ),
      ),
    }
  })
}

/** Each mention of a CTE is walked as a subquery of its own. In RECURSIVE, one may be mentioned while it is being walked. */
const withCtes = ({ withClause }: SelectStmt, outer: Scope) => {
  const ctes = new Map(outer.ctes)
  const unused = new Set<() => unknown>()
  for (const node of withClause?.ctes ?? []) {
    const cte: CommonTableExpr = (node as Extract<Node, { CommonTableExpr: unknown }>).CommonTableExpr
    if (cte.search_clause || cte.cycle_clause) throw Refusals.notUnderstood("SEARCH or CYCLE")
    const scope = { ...outer, ctes: withClause!.recursive ? ctes : new Map(ctes) }
    const names = textsOf(cte.aliascolnames)
    let isWalking = false
    let recurs = false
    const mention = (): ReadonlyArray<Column> => {
      unused.delete(mention)
      recurs ||= isWalking
      if (isWalking) return renamed([UNKNOWN], names)
      isWalking = true
      const columns = renamed(select(selectOf(cte.ctequery), scope).columns, names)
      isWalking = false
      // A row that a condition rejects may still lead to one that it accepts, or be worked out and fail.
      return recurs || cte.ctematerialized === "CTEMaterializeAlways"
        ? columns.map((column) => (column === UNKNOWN ? column : { ...column, value: { sort: column.value.sort } }))
        : columns
    }
    ctes.set(cte.ctename!, mention)
    unused.add(mention)
  }
  return { scope: { ...outer, ctes }, unused }
}

const query = (statement: SelectStmt, outer: Scope, onlyExistence: boolean): Output => {
  step(outer)
  if (statement.intoClause) throw Refusals.writes("makes a table")
  if (statement.lockingClause) throw Refusals.writes("locks rows")
  const { distinctClause = [], groupClause = [], sortClause = [], havingClause, windowClause } = statement
  const { limitCount, limitOffset } = statement
  const { scope: around, unused } = withCtes(statement, outer)
  const first = outer.walk.uses.length
  const targets = targetsOf(statement)
  const isBare = distinctClause.length + groupClause.length + sortClause.length === 0 && !havingClause && !windowClause

  const items: Array<Items> = []
  for (const node of statement.fromClause ?? []) items.push(fromItem(node, around, items))
  let scope = inside(around, together(items))
  const facts = statement.whereClause && expression(statement.whereClause, scope).facts
  restrict(facts, first)

  let columns: ReadonlyArray<Column> = targets.flatMap((one) => target(one, scope, !(onlyExistence && isBare)))
  const branches = statement.larg
    ? [statement.larg, statement.rarg!].map((branch) => query(branch, around, false).columns)
    : statement.valuesLists?.map((row) => {
        const cells = (row as Extract<Node, { List: unknown }>).List.items!
        const found = cells.flatMap((val, index) => target({ name: `column${index + 1}`, val }, scope, true))
        return found.map((column, index) =>
          column === UNKNOWN ? column : { name: `column${index + 1}`, value: closed(column.value) },
        )
      })
  if (branches) {
    columns = stacked(branches, scope)
    scope = inside(around, { columns, aliases: [] })
  }

  for (const node of [...sortClause, ...distinctClause]) ordering(node, scope, columns, true)
  for (const node of groupClause) ordering(node, scope, columns, false)
  for (const node of windowClause ?? []) window((node as Extract<Node, { WindowDef: unknown }>).WindowDef, scope)
  each([havingClause, limitCount, limitOffset], scope)
  // Even a CTE that is never read may write, or give a parameter its type.
  for (const mention of unused) mention()

  // Under each of these, whether a row comes out, or what it holds, rests on rows with other values.
  const mixesRows =
    limitCount !== undefined ||
    limitOffset !== undefined ||
    distinctClause.some((node) => Object.keys(node).length > 0) ||
    groupClause.some((node) => "GroupingSet" in node) ||
    hasWindow([statement.targetList, sortClause])
  const isOpen = ({ index }: { index: number }) => !mixesRows && index >= first
  // An aggregate gives a row even where the condition is true of none, and `t.count` is one.
  const isPlain = (node: Node) => "A_Const" in node || ("ColumnRef" in node && node.ColumnRef.fields!.length === 1)
  const mayAggregate = !isBare || !targets.every(({ val }) => isPlain(val!))
  return {
    columns: columns.map((column) =>
      column === UNKNOWN ? column : { name: column.name, value: closed(column.value, isOpen) },
    ),
    facts: mayAggregate ? undefined : facts,
  }
}

/** A constant that is still without a type when it leaves a query is text, unless the driver has given it one. */
export const select = (statement: SelectStmt, scope: Scope, onlyExistence = false): Output => {
  const { columns, facts } = query(statement, scope, onlyExistence)
  for (const { value } of columns) isNoTime(scope, value)
  return {
    facts,
    columns: columns.map((column) =>
      column === UNKNOWN ? column : { ...column, value: { ...column.value, sort: commonSort([column.value]) } },
    ),
  }
}
