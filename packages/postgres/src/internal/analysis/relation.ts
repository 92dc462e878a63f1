/**
 * A name in FROM: a view is replaced by its definition, and a table becomes a use, under its policies.
 *
 * @module
 */
import type { Relation } from "./catalog.ts"
import { expression } from "./expression.ts"
import * as Refusals from "./refusals.ts"
import { apart, type Column, inside, parsed, readType, renamed, type Scope } from "./scope.ts"
import { allOf, anyOf, NO_FACTS, restrict, type Use } from "./values.ts"

const MOST_USES = 200

const UNTRACKABLE: Readonly<Record<string, string>> = {
  m: "is a materialized view",
  S: "is a sequence",
  f: "is or includes a foreign table",
  unlogged: "is or includes an unlogged table",
  temporary: "is the name of a temporary table",
}

const newUse = (relation: Relation, { walk }: Scope): Use => {
  const { catalog, relationsByOid } = walk.names
  const tracked = catalog.tables.filter(({ oid, source }) => relation.roots.includes(oid) && walk.listed.has(source))
  const table = tracked.find(({ oid }) => oid === relation.oid) ?? tracked[0]
  if (table === undefined) throw Refusals.unlisted(`${relation.schema}.${relation.name}`)
  const root = relationsByOid.get(table.oid)!
  if (root.kind in UNTRACKABLE) throw Refusals.untrackable(root.name, UNTRACKABLE[root.kind]!)
  if (!table.whole) throw Refusals.unrecorded(table.label)
  if (walk.uses.length >= MOST_USES) throw Refusals.notUnderstood(`more than ${MOST_USES} mentions of tables`)
  const use: Use = { index: walk.uses.length, table, root, cases: [[]] }
  walk.uses.push(use)
  return use
}

const applyPolicies = ({ name, security }: Relation, use: Use, columns: ReadonlyArray<Column>, scope: Scope) => {
  if (security === null || security.exempt.includes(scope.reader)) return
  const own = inside(apart(scope, scope.reader), { columns, aliases: [{ name, columns }] })
  const conditions = (arePermissive: boolean) =>
    security.policies
      .filter(({ roles, permissive }) => permissive === arePermissive && (roles?.includes(scope.reader) ?? true))
      .map(({ text, calls }) => {
        if (calls !== null) throw Refusals.usersCode(`${calls}, in a policy of ${name}`)
        return expression(parsed(scope, `SELECT WHERE ${text}`).whereClause!, own).facts ?? NO_FACTS
      })
  restrict(allOf([anyOf(conditions(true)), ...conditions(false)]), use.index)
}

export const columnsOf = (relation: Relation, scope: Scope): ReadonlyArray<Column> => {
  const { walk } = scope
  const { schema, name, kind, view } = relation
  if (schema === "pg_catalog" || schema === "information_schema")
    throw Refusals.untrackable(name, "is a system catalog")
  if (kind in UNTRACKABLE) throw Refusals.untrackable(name, UNTRACKABLE[kind]!)
  if (view) {
    if (view.calls !== null) throw Refusals.usersCode(`${view.calls}, in the view ${name}`)
    if (view.text === null) {
      const under = walk.names.relationsByOid.get(view.reads!)
      // It is neither tracked nor a view, so this throws the refusal that fits it.
      if (under) columnsOf(under, scope)
      throw Refusals.notUnderstood(`the view ${name}`)
    }
    const { columns } = walk.select(parsed(scope, view.text), apart(scope, view.owner ?? walk.role))
    return renamed(
      columns,
      relation.columns.map(({ name }) => name),
    ).slice(0, relation.columns.length)
  }

  const use = newUse(relation, scope)
  const { ignored, label } = use.table
  const columns = relation.columns.map(({ name, type, kind, virtual }): Column => {
    const sort = walk.names.sortOf(type)
    // An heir may have columns that its root lacks.
    const isKeyed = kind !== null && use.root.columns.some((column) => column.name === name)
    return {
      name,
      value: isKeyed ? { sort, kind, terms: [{ use, column: name, open: true }] } : { sort },
      check: () => {
        if (ignored.includes(name)) throw Refusals.ignored(label, name)
        if (virtual && ignored.length > 0)
          throw Refusals.ignored(label, `${name}, which may be made from ${ignored[0]}`)
        readType(scope, type)
      },
    }
  })
  applyPolicies(relation, use, columns, scope)
  return columns
}
