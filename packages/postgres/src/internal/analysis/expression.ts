/**
 * Walks an expression. A kind of node that is not listed here is refused.
 *
 * Postgres reads 'now' as the clock wherever it wants a time. So each constant counts among the `times` until its place shows
 * that it is none.
 *
 * @module
 */
import type { A_Const, A_Expr, FuncCall, Node, SelectStmt, SubLink, TypeName, WindowDef } from "libpg-query"
import type { Kind } from "../sql/keys.ts"
import type { Type } from "./catalog.ts"
import * as Refusals from "./refusals.ts"
import { apart, inside, parsed, read, readType, resolve, type Scope, starred, step, textsOf, UNKNOWN } from "./scope.ts"
import {
  ANY,
  allOf,
  anyOf,
  type Constant,
  closed,
  commonSort,
  constantsOf,
  elementsOf,
  equal,
  isOrigin,
  NO_FACTS,
  oneOf,
  PLAIN,
  type Sort,
  typed,
  type Value,
} from "./values.ts"

const KINDS = new Map<string, Kind>([
  ["int2", "integer"],
  ["int4", "integer"],
  ["int8", "integer"],
  ["uuid", "uuid"],
  ["text", "text"],
  ["varchar", "text"],
])

const isUntyped = ({ sort }: Value) => sort === "literal" || sort === "parameter"

export const isNoTime = (scope: Scope, value: Value): void => {
  if (isUntyped(value)) for (const constant of constantsOf(value)) scope.walk.times.delete(constant)
}

/** For values that take their types from each other. A driver may give a parameter the type of a time. */
export const alike = (scope: Scope, values: ReadonlyArray<Value>): ReadonlyArray<Value> => {
  const width = values[0]?.fields?.length ?? 0
  for (let index = 0; index < width; index++)
    alike(
      scope,
      values.map(({ fields }) => fields?.[index] ?? ANY),
    )
  const parameters = values.filter(({ sort }) => sort === "parameter")
  if (commonSort(values) === "plain") for (const value of values) isNoTime(scope, value)
  else if (parameters.length === 1 && values.every(isUntyped)) isNoTime(scope, parameters[0]!)
  return values
}

const constant = (scope: Scope, source: Constant["source"], sort: Sort, kind?: Kind): Value => {
  const term: Constant = { source, kind }
  if ("parameter" in source) scope.walk.parameters.push(term)
  if (sort !== "plain") scope.walk.times.add(term)
  return { sort, kind, terms: [term] }
}

const literal = ({ ival, fval, sval, isnull }: A_Const, scope: Scope): Value => {
  if (sval) return constant(scope, { literal: sval.sval ?? "" }, "literal")
  // Under transform_null_equals, `= NULL` can be true. So it stands as a value that has no spelling.
  if (isnull) return constant(scope, { literal: false }, "literal")
  if (ival) return constant(scope, { literal: ival.ival ?? 0 }, "plain", "integer")
  return /^-?\d+$/.test(fval?.fval ?? "")
    ? constant(scope, { literal: BigInt(fval!.fval!) }, "plain", "integer")
    : PLAIN
}

export const typeOf = ({ names }: TypeName, scope: Scope): Type => {
  const type = scope.walk.names.type(textsOf(names), scope.search)
  if (type === undefined) throw Refusals.notUnderstood(`a cast to ${textsOf(names).join(".")}`)
  return type
}

export const cast = (value: Value, type: Type, { typmods, arrayBounds }: TypeName, scope: Scope): Value => {
  const { names, times } = scope.walk
  readType(scope, type.oid)
  const parts = names.partsOf(type.oid) as Array<Type>
  const checking = inside(apart(scope, scope.reader), { columns: [UNKNOWN], aliases: [] })
  for (const check of parts.flatMap(({ checks }) => checks))
    scope.walk.select(parsed(scope, `SELECT ${check}`), checking)
  if (!parts.some(({ category }) => category === "D")) isNoTime(scope, value)
  else if (value.terms && !value.terms.some(isOrigin)) for (const each of constantsOf(value)) times.add(each)
  else if (value.sort !== "time") throw Refusals.textToTime

  const isArray = arrayBounds !== undefined
  const sort = isArray && names.sortOf(type.oid) === "time" ? "any" : names.sortOf(type.oid)
  const kind = type.isEnum ? "enum" : type.schema === "pg_catalog" ? KINDS.get(type.name) : undefined
  const from = isArray ? elementsOf(value) : value
  // A constant's text is read as the new type. Any other change of kind, and a length, can make unequal values equal.
  const keepsValue = (from.kind ?? kind) === kind || (from.kind === "text" && !from.terms?.some(isOrigin))
  if (kind === undefined || typmods || from.isArray || !from.terms || !keepsValue) return { sort }
  typed(from, kind)
  return { sort, kind, isArray, terms: from.terms }
}

export const window = ({ partitionClause, orderClause, startOffset, endOffset }: WindowDef, scope: Scope): void =>
  void each([...(partitionClause ?? []), ...(orderClause ?? []), startOffset, endOffset], scope)

const call = (node: FuncCall, scope: Scope): Value => {
  const { names, settings } = scope.walk
  const path = textsOf(node.funcname)
  const name = path.at(-1)!
  const routines = names.routines(path, scope.search, node.args?.length)
  const args = each(node.args, scope)
  const order = each(node.agg_order, scope)
  each([node.agg_filter], scope)
  if (node.over) window(node.over, scope)

  if (name === "current_setting") {
    const [setting, ...others] = args[0]?.terms ?? []
    if (setting === undefined || isOrigin(setting) || others.length > 0) throw Refusals.unsetSetting
    settings.push(setting)
    isNoTime(scope, args[0]!)
    return constant(scope, { setting }, "plain", "text")
  }
  const type = args.length === 1 ? names.type(path, scope.search) : undefined
  if (type) return { sort: cast(args[0]!, type, {}, scope).sort }

  const takes = routines.flatMap((routine) => routine.takes.flatMap((oid) => names.partsOf(oid)))
  const operands = node.agg_within_group ? [...order, ...args] : args
  // In `lag($1, 1, 'now')` the driver's type for the parameter decides, and the integer has no say.
  const hasParameter = operands.some(({ sort }) => sort === "parameter")
  if (!takes.some((type) => type?.category === "D")) {
    if (!node.agg_within_group && !takes.some((type) => type?.category === "P" && type.name !== "any"))
      for (const value of args) isNoTime(scope, value)
    else if (!hasParameter || operands.filter(isUntyped).length === 1) alike(scope, operands)
  }
  if (name === "timezone" || name === "make_time") scope.walk.mentions.add(name === "timezone" ? "zone" : "time of day")
  if (name === "unnest" && args.length === 1 && args[0]!.isArray) return closed(elementsOf(args[0]!))
  const gives = new Set(routines.flatMap((routine) => routine.gives.map((oid) => names.sortOf(oid))))
  if (gives.size === 1 && !gives.has("any")) return { sort: [...gives][0]! }
  if (operands[0]?.sort === "time") return { sort: "time" }
  const isTimeless = gives.has("plain") || !takes.some((type) => type?.category === "D")
  const isPlain = !hasParameter && commonSort(operands) === "plain" && operands.some(({ sort }) => sort === "plain")
  return isTimeless && isPlain ? PLAIN : ANY
}

const operation = ({ kind, name, lexpr, rexpr }: A_Expr, scope: Scope): Value => {
  const path = textsOf(name)
  for (const operator of kind!.includes("BETWEEN") ? [["<"], ["<="], [">"], [">="]] : [path])
    scope.walk.names.checkOperator(operator, scope.search)
  const operator = path.at(-1)!
  const [left] = each([lexpr], scope)
  const rights = each(rexpr && "List" in rexpr ? rexpr.List.items : [rexpr], scope)
  const operands = alike(scope, left ? [left, ...rights] : rights)

  if (kind === "AEXPR_NULLIF")
    // A constant with no type of its own takes the other's.
    return oneOf(operands).terms && left!.kind !== undefined
      ? closed({ ...left!, kind: oneOf(operands).kind, sort: commonSort(operands) })
      : { sort: commonSort(operands) }
  if (operator === "=") {
    if (kind === "AEXPR_OP" && left) return { sort: "plain", facts: equal(left, rights[0]!) }
    if (kind === "AEXPR_OP_ANY") return { sort: "plain", facts: equal(left!, elementsOf(rights[0]!)) }
    if (kind === "AEXPR_IN") {
      const choices = left!.fields ? rights : [closed(oneOf(rights))]
      return { sort: "plain", facts: anyOf(choices.map((choice) => equal(left!, choice))) }
    }
  }
  if (kind !== "AEXPR_OP" || /^([<>]=?|<>|=)$/.test(operator)) return PLAIN
  const has = (...sorts: Array<Sort>) => operands.some(({ sort }) => sorts.includes(sort))
  if (operator === "+" || operator === "-")
    return has("time") ? { sort: "time" } : has("any", "parameter") ? ANY : PLAIN
  if (has("time", "any")) return ANY
  if (operator === "||") for (const value of operands) isNoTime(scope, value)
  return PLAIN
}

export const selectOf = (node: Node | undefined): SelectStmt => {
  if (node && "SelectStmt" in node) return node.SelectStmt
  throw Refusals.writes("changes rows")
}

const subquery = ({ subLinkType, testexpr, operName, subselect }: SubLink, scope: Scope): Value => {
  const first = scope.walk.uses.length
  const { columns, facts } = scope.walk.select(selectOf(subselect), scope, subLinkType === "EXISTS_SUBLINK")
  if (subLinkType === "EXISTS_SUBLINK")
    return { sort: "plain", facts: new Map([...(facts ?? [])].filter(([use]) => use.index < first)) }
  const values = columns.map(({ value }) => value)
  const row: Value =
    values.length === 1 ? values[0]! : columns.includes(UNKNOWN) ? ANY : { sort: "any", fields: values }
  if (subLinkType === "EXPR_SUBLINK") return closed(row)
  if (subLinkType === "ARRAY_SUBLINK")
    return row.isArray || row.sort !== "plain" ? ANY : closed({ ...row, isArray: true })
  const operator = operName ? textsOf(operName) : ["="]
  scope.walk.names.checkOperator(operator, scope.search)
  const tested = expression(testexpr!, scope)
  alike(scope, [tested, row])
  return subLinkType === "ANY_SUBLINK" && operator.at(-1) === "=" ? { sort: "plain", facts: equal(tested, row) } : PLAIN
}

type Body<Name> = Extract<Node, Record<Name & string, unknown>>[Name &
  keyof Extract<Node, Record<Name & string, unknown>>]
type NameOf<N> = N extends unknown ? keyof N : never

const test = ({ arg }: { arg?: Node }, scope: Scope) => (alike(scope, each([arg], scope)), PLAIN)
const choice = (nodes: ReadonlyArray<Node | undefined> | undefined, scope: Scope): Value => ({
  sort: commonSort(alike(scope, each(nodes, scope))),
})

const NODES: { readonly [Name in NameOf<Node>]?: (node: Body<Name>, scope: Scope) => Value } = {
  A_Const: literal,
  A_Expr: operation,
  FuncCall: call,
  SubLink: subquery,
  NullTest: test,
  BooleanTest: test,
  ParamRef: ({ number }, scope) => constant(scope, { parameter: number! }, "parameter"),
  TypeCast: ({ arg, typeName }, scope) => cast(expression(arg!, scope), typeOf(typeName!, scope), typeName!, scope),
  CollateClause: ({ arg }, scope) => choice([arg], scope),
  CoalesceExpr: ({ args }, scope) => choice(args, scope),
  MinMaxExpr: ({ args }, scope) => choice(args, scope),
  NamedArgExpr: ({ arg }, scope) => ({ ...expression(arg!, scope), kind: undefined, terms: undefined, sort: "any" }),
  GroupingFunc: ({ args }, scope) => (each(args, scope), PLAIN),
  RowExpr: ({ args }, scope) => {
    const fields = each(args, scope)
    const expands = args?.some((arg) => JSON.stringify(arg).includes('"A_Star"'))
    return expands ? ANY : { sort: "any", fields }
  },
  ColumnRef: ({ fields }, scope) => {
    if (!("A_Star" in fields!.at(-1)!)) return resolve(scope, textsOf(fields))
    starred(scope, textsOf(fields).slice(0, -1)).forEach(read)
    return ANY
  },
  BoolExpr: ({ boolop, args }, scope) => {
    const conditions = each(args, scope).map(({ facts }) => facts ?? NO_FACTS)
    if (boolop === "NOT_EXPR") return PLAIN
    return { sort: "plain", facts: boolop === "AND_EXPR" ? allOf(conditions) : anyOf(conditions) }
  },
  A_ArrayExpr: ({ elements }, scope) => {
    const element = oneOf(alike(scope, each(elements, scope)))
    return closed({ ...element, isArray: true })
  },
  CaseExpr: ({ arg, args, defresult }, scope) => {
    const whens = args!.map((when) => (when as Extract<Node, { CaseWhen: unknown }>).CaseWhen)
    if (arg) scope.walk.names.checkOperator(["="], scope.search)
    choice([arg, ...whens.map(({ expr }) => expr)], scope)
    return choice([...whens.map(({ result }) => result), defresult], scope)
  },
  A_Indirection: ({ arg, indirection }, scope) => {
    const { sort } = expression(arg!, scope)
    for (const part of indirection!) {
      if ("String" in part) scope.walk.names.checkField(part.String.sval!, scope.search)
      if ("A_Indices" in part)
        for (const index of each([part.A_Indices.lidx, part.A_Indices.uidx], scope)) isNoTime(scope, index)
    }
    return sort === "plain" && indirection!.every((part) => "A_Indices" in part) ? PLAIN : ANY
  },
  SortBy: ({ node, useOp }, scope) => {
    if (useOp) scope.walk.names.checkOperator(textsOf(useOp), scope.search)
    return expression(node!, scope)
  },
  SQLValueFunction: ({ op }) => {
    if (/DATE|TIME/.test(op!)) throw Refusals.clock(`${op!.replace(/^SVFOP_|_N$/g, "")} reads the clock`)
    return PLAIN
  },
}

export const expression = (node: Node, scope: Scope): Value => {
  step(scope)
  const [name, body] = Object.entries(node)[0]!
  const visit = NODES[name as NameOf<Node>] as ((node: unknown, scope: Scope) => Value) | undefined
  if (visit === undefined) throw Refusals.notUnderstood(`what Postgres's parser calls ${name}`)
  return visit(body, scope)
}

export const each = (nodes: ReadonlyArray<Node | undefined> | undefined, scope: Scope): Array<Value> =>
  (nodes ?? []).flatMap((node) => (node ? [expression(node, scope)] : []))
