/**
 * The state of one statement's walk, and what a column's name means at a place in it.
 *
 * @module
 */
import type { Node, SelectStmt } from "libpg-query"
import type { Relation } from "./catalog.ts"
import type { Names, Search } from "./names.ts"
import type { Parse } from "./parser.ts"
import * as Refusals from "./refusals.ts"
import { ANY, type Constant, type Facts, type Use, type Value } from "./values.ts"

export interface Column {
  readonly name: string | undefined
  readonly value: Value
  /** Throws if it may not be read. */
  readonly check?: (() => void) | undefined
}

/** Any number of columns, of any names. */
export const UNKNOWN: Column = { name: undefined, value: ANY }

/** What a FROM item, or several, brings into view. */
export interface Items {
  readonly columns: ReadonlyArray<Column>
  /** `relation` is there if the alias is the relation's own name. */
  readonly aliases: ReadonlyArray<{ name: string; columns: ReadonlyArray<Column>; relation?: Relation | undefined }>
}

export interface Output {
  readonly columns: ReadonlyArray<Column>
  /** What holds of outer rows if it has any row. */
  readonly facts?: Facts | undefined
}

export interface Walk {
  readonly parse: Parse
  readonly names: Names
  readonly listed: ReadonlySet<string>
  /** The role that sent the statement. */
  readonly role: string
  readonly select: (statement: SelectStmt, scope: Scope, onlyExistence?: boolean) => Output
  readonly uses: Array<Use>
  readonly parameters: Array<Constant>
  /** The names of the settings that are read. */
  readonly settings: Array<Constant>
  /** The constants that may be read as a time. */
  readonly times: Set<Constant>
  /** A time of day takes today's offset in a zone, so a statement may have only one of these. */
  readonly mentions: Set<"time of day" | "zone">
  steps: number
}

export interface Scope {
  readonly walk: Walk
  readonly search: Search
  /** The role whose policies apply. */
  readonly reader: string
  /** The innermost comes first. */
  readonly levels: ReadonlyArray<Items>
  readonly ctes: ReadonlyMap<string, () => ReadonlyArray<Column>>
}

const MOST_STEPS = 100_000

/** A CTE or a view is walked anew for each mention, which could take exponential time. */
export const step = ({ walk }: Scope): void => {
  if (++walk.steps > MOST_STEPS) throw Refusals.notUnderstood("a statement of this size")
}

export const textsOf = (nodes: ReadonlyArray<Node> = []): Array<string> =>
  nodes.map((node) => ("String" in node ? node.String.sval! : "*"))

export const inside = (scope: Scope, items: Items): Scope => ({ ...scope, levels: [items, ...scope.levels] })

export const together = (items: ReadonlyArray<Items>): Items => ({
  columns: items.flatMap(({ columns }) => columns),
  aliases: items.flatMap(({ aliases }) => aliases),
})

/** The scope of a text from the catalog, which sees nothing of the statement. */
export const apart = ({ walk }: Scope, reader: string): Scope => ({
  walk,
  reader,
  search: { role: walk.role, path: ["pg_catalog"] },
  levels: [],
  ctes: new Map(),
})

export const parsed = ({ walk }: Scope, text: string): SelectStmt => {
  const [statement] = walk.parse(text) ?? []
  if (statement && "SelectStmt" in statement) return statement.SelectStmt
  throw Refusals.notUnderstood("the definition of a view, policy or domain")
}

export const read = (column: Column): Value => {
  column.check?.()
  return column.value
}

/** Throws if a value of this type may not be used. */
export const readType = ({ walk: { names, mentions } }: Scope, oid: string): void => {
  names.checkType(oid)
  const parts = names.partsOf(oid).map((type) => type?.name)
  if (parts.includes("timetz")) throw Refusals.clock("a timetz may take today's offset")
  if (parts.includes("time")) mentions.add("time of day")
}

/** The columns whose places are known. */
export const placed = (columns: ReadonlyArray<Column>): ReadonlyArray<Column> =>
  columns.includes(UNKNOWN) ? columns.slice(0, columns.indexOf(UNKNOWN)) : columns

export const renamed = (columns: ReadonlyArray<Column>, names: ReadonlyArray<string>): ReadonlyArray<Column> => {
  const known = placed(columns)
  const first = names.map((name, index) => ({ value: ANY, ...known[index], name }))
  if (names.length <= known.length) return [...first, ...columns.slice(names.length)]
  columns.forEach(read)
  return [...first, UNKNOWN]
}

const aliased = (scope: Scope, name: ReadonlyArray<string>) => {
  const relation = name.length > 1 ? scope.walk.names.relation(name, scope.search) : undefined
  return scope.levels
    .flatMap(({ aliases }) => aliases)
    .find((alias) => (name.length > 1 ? relation && alias.relation === relation : alias.name === name[0]))?.columns
}

/** The columns of `*` or `t.*`. */
export const starred = (scope: Scope, name: ReadonlyArray<string>): ReadonlyArray<Column> => {
  const columns = name.length === 0 ? scope.levels[0]?.columns : aliased(scope, name)
  if (columns === undefined) throw Refusals.notUnderstood(`the name ${name.join(".")}`)
  return columns
}

const SYSTEM_COLUMNS = new Set(["ctid", "xmin", "xmax", "cmin", "cmax", "tableoid"])

/** What a name stands for. Past unknown columns it is only a guess, which counts as read but tells nothing. */
export const resolve = (scope: Scope, path: ReadonlyArray<string>, mayBeOutput = false): Value => {
  const name = path.at(-1)!
  if (SYSTEM_COLUMNS.has(name)) throw Refusals.notUnderstood(`the system column ${name}`)
  const levels = path.length > 1 ? [starred(scope, path.slice(0, -1))] : scope.levels.map(({ columns }) => columns)
  let isGuess = mayBeOutput
  for (const columns of levels) {
    const [value] = columns.filter((column) => column.name === name).map(read)
    if (value) return isGuess ? ANY : value
    isGuess ||= columns.includes(UNKNOWN)
  }
  if (path.length > 1) {
    scope.walk.names.checkField(name, scope.search)
    if (isGuess) levels[0]!.forEach(read)
  }
  const wholeRow = path.length === 1 ? aliased(scope, path) : undefined
  wholeRow?.forEach(read)
  if (wholeRow || isGuess) return ANY
  throw Refusals.notUnderstood(`the name ${path.join(".")}, which is no column`)
}
