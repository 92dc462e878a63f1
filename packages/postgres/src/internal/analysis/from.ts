/**
 * Walks the items of FROM.
 *
 * @module
 */
import type { Alias, JoinExpr, Node, RangeFunction, RangeVar } from "libpg-query"
import type { Relation } from "./catalog.ts"
import { cast, expression, selectOf, typeOf } from "./expression.ts"
import * as Refusals from "./refusals.ts"
import { columnsOf } from "./relation.ts"
import {
  type Column,
  type Items,
  inside,
  read,
  renamed,
  type Scope,
  step,
  textsOf,
  together,
  UNKNOWN,
} from "./scope.ts"
import { ANY, allOf, closed, equal, NO_FACTS, oneOf, PLAIN, restrict } from "./values.ts"

const itemOf = (all: ReadonlyArray<Column>, alias: Alias | undefined, name?: string, relation?: Relation): Items => {
  const columns = renamed(all, textsOf(alias?.colnames))
  if (alias) return { columns, aliases: [{ name: alias.aliasname!, columns }] }
  return { columns, aliases: name === undefined ? [] : [{ name, columns, relation }] }
}

const named = ({ schemaname, relname, alias }: RangeVar, scope: Scope): Items => {
  const cte = schemaname === undefined ? scope.ctes.get(relname!) : undefined
  if (cte) return itemOf(cte(), alias, relname)
  const name = schemaname === undefined ? [relname!] : [schemaname, relname!]
  const relation = scope.walk.names.relation(name, scope.search)
  if (relation === undefined) throw Refusals.unlisted(name.join("."))
  return itemOf(columnsOf(relation, scope), alias, relname, relation)
}

const called = ({ functions, alias, coldeflist, ordinality, is_rowsfrom }: RangeFunction, scope: Scope): Items => {
  const [call] = (functions![0] as Extract<Node, { List: unknown }>).List.items!
  if (is_rowsfrom || !("FuncCall" in call!)) throw Refusals.notUnderstood("ROWS FROM, or an expression as a table")
  const name = textsOf(call.FuncCall.funcname).at(-1)!
  const value = closed(expression(call, scope))
  // A `tsvector` unnests to three columns, and a column's type is not known here.
  const [only, ...others] = call.FuncCall.args ?? []
  const isArray = only && ("A_ArrayExpr" in only || ("TypeCast" in only && only.TypeCast.typeName!.arrayBounds))
  const isScalar =
    name === "generate_series" || (name === "unnest" && isArray && others.length === 0 && value.sort === "plain")
  const declared = coldeflist?.map((node): Column => {
    const { colname, typeName } = (node as Extract<Node, { ColumnDef: unknown }>).ColumnDef
    return { name: colname, value: cast(ANY, typeOf(typeName!, scope), typeName!, scope) }
  })
  const columns = declared ?? [isScalar ? { name: alias?.aliasname ?? name, value } : UNKNOWN]
  return itemOf(ordinality ? [...columns, { name: "ordinality", value: PLAIN }] : columns, alias, name)
}

const joined = (join: JoinExpr, scope: Scope, before: ReadonlyArray<Items>): Items => {
  const { jointype, alias, join_using_alias } = join
  const { uses, names } = scope.walk
  const first = uses.length
  const left = fromItem(join.larg!, scope, before)
  const middle = uses.length
  const right = fromItem(join.rarg!, scope, [...before, left])
  const sides = together([left, right])

  if (join.isNatural && sides.columns.includes(UNKNOWN))
    throw Refusals.notUnderstood("a NATURAL join on columns that it does not know")
  const find = ({ columns }: Items, name: string | undefined) => columns.find((column) => column.name === name)
  const shared = join.isNatural
    ? left.columns.flatMap(({ name }) => (find(right, name) ? [name!] : []))
    : textsOf(join.usingClause)
  if (shared.length > 0) names.checkOperator(["="], scope.search)
  const pairs = shared.map((name) => [read(find(left, name) ?? UNKNOWN), read(find(right, name) ?? UNKNOWN)] as const)
  const merged = pairs.map((pair, index): Column => {
    const { sort, kind } = oneOf(pair)
    const side = pair[jointype === "JOIN_RIGHT" ? 1 : 0]
    return { name: shared[index], value: kind === undefined || jointype === "JOIN_FULL" ? { sort } : { ...side, kind } }
  })

  const on = join.quals && expression(join.quals, inside(scope, sides)).facts
  const facts = allOf([on ?? NO_FACTS, ...pairs.map((pair) => equal(...pair))])
  // A side whose rows are kept with no match needs all of them.
  if (jointype === "JOIN_INNER") restrict(facts, first)
  if (jointype === "JOIN_LEFT") restrict(facts, middle)
  if (jointype === "JOIN_RIGHT") restrict(facts, first, middle)

  const columns = [...merged, ...sides.columns.filter(({ name }) => !shared.includes(name!))]
  if (alias) return itemOf(columns, alias)
  return { columns, aliases: [...sides.aliases, ...itemOf(merged, join_using_alias).aliases] }
}

/** `scope` has only the outer levels. What is LATERAL also sees the items `before` it. */
export const fromItem = (node: Node, scope: Scope, before: ReadonlyArray<Items>): Items => {
  step(scope)
  if ("RangeVar" in node) return named(node.RangeVar, scope)
  if ("JoinExpr" in node) return joined(node.JoinExpr, scope, before)
  const beside = inside(scope, together(before))
  if ("RangeFunction" in node) return called(node.RangeFunction, beside)
  if ("RangeTableSample" in node) throw Refusals.chance("TABLESAMPLE")
  if (!("RangeSubselect" in node)) throw Refusals.notUnderstood(`what Postgres's parser calls ${Object.keys(node)[0]}`)
  const { lateral, subquery, alias } = node.RangeSubselect
  return itemOf(scope.walk.select(selectOf(subquery), lateral ? beside : scope).columns, alias)
}
