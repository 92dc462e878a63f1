/**
 * What an entry's tags of tracked SQL say about the tables that it was read from.
 *
 * @module
 */
import { SqlTags, Store } from "@seawall/core"
import * as Arrays from "effect/Array"
import { count, digits } from "./format.ts"
import { type Support, tagOfKey } from "./keyState.ts"

/** Some rows of one table that a value depends on. */
export interface Rows {
  readonly table: string
  /** The columns that pick the rows. `null` stands for every row, and an empty list for none. */
  readonly columns: ReadonlyArray<string> | null
  /** How many values of those columns were read, and for how many of them a row has changed. */
  readonly values: number
  readonly changedValues: number
  /** Whether the table has changed in a way that names no rows. */
  readonly changedAsAWhole: boolean
  readonly changed: boolean
}

/** What a tracked value depends on. */
export interface Tracked {
  readonly tables: ReadonlyArray<Rows>
  readonly schemaChanged: boolean
  /** Whether all tracked values were invalidated, since changes may have been missed. */
  readonly allInvalidated: boolean
}

/** What a support stands for, if it is a tag of tracked SQL. */
export const meaningOf = ({ cache, key }: Support): SqlTags.Meaning | undefined =>
  cache === Store.TAGS ? SqlTags.parse(tagOfKey(key) ?? "") : undefined

const columnsOf = (tag: SqlTags.Meaning) => (tag.on === "rows" ? tag.columns : null)

/** Gives `null` for a value that has no such tag. Rows that have changed come first. */
export const trackedBy = (supports: ReadonlyArray<Support>): Tracked | null => {
  // A value may have a tag both by itself and through another value.
  const gone = new Set(supports.flatMap(({ cache, key, holds }) => (cache === Store.TAGS && !holds ? [key] : [])))
  const tags = new Map<string | null, SqlTags.Meaning & { readonly changed: boolean }>()
  for (const support of supports) {
    const meaning = meaningOf(support)
    if (meaning !== undefined) tags.set(support.key, { ...meaning, changed: gone.has(support.key) })
  }
  if (tags.size === 0) return null

  const all = [...tags.values()]
  const ofTables = all.filter((tag) => "table" in tag)
  const tables = Object.entries(Arrays.groupBy(ofTables, ({ table }) => table)).flatMap(
    ([table, ofTable]): Array<Rows> => {
      const changedAsAWhole = ofTable.some(({ on, changed }) => on === "table" && changed)
      const rowsOf = (columns: Rows["columns"], alike: ReadonlyArray<{ readonly changed: boolean }>): Rows => {
        const changedValues = alike.filter(({ changed }) => changed).length
        const changed = changedAsAWhole || changedValues > 0
        if (columns === null) return { table, columns, values: 0, changedValues: 0, changedAsAWhole, changed }
        return { table, columns, values: alike.length, changedValues, changedAsAWhole, changed }
      }
      const reads = ofTable.filter(({ on }) => on !== "table")
      if (reads.length === 0) return [rowsOf([], [])]
      const byColumns = Arrays.groupBy(reads, (tag) => JSON.stringify(columnsOf(tag)))
      return Object.values(byColumns).map((alike) => rowsOf(columnsOf(alike[0]), alike))
    },
  )
  return {
    tables: tables.sort((a, b) => Number(b.changed) - Number(a.changed) || a.table.localeCompare(b.table, "en")),
    schemaChanged: all.some(({ on, changed }) => on === "schema" && changed),
    allInvalidated: all.some(({ on, changed }) => on === "database" && changed),
  }
}

const whichRows = ({ columns, values }: Rows): string => {
  if (columns === null) return "every row"
  if (columns.length === 0) return "no row"
  return `the rows with ${count(values, "value")} of ${columns.length === 1 ? columns[0] : `(${columns.join(", ")})`}`
}

const verdict = ({ values, changedValues, changedAsAWhole, changed }: Rows): string => {
  if (changedAsAWhole) return "changed as a whole, as by TRUNCATE or a change of many rows"
  if (!changed) return "unchanged"
  return values > 1 ? `changed for ${digits(changedValues)} of them` : "changed"
}

/** The same in plain words. Once all has been invalidated, what else looks changed may not be. */
export const tableLines = ({ tables, schemaChanged, allInvalidated }: Tracked): Array<string> => [
  ...(allInvalidated ? ["any row may have changed: all tracked values were invalidated"] : []),
  ...(schemaChanged && !allInvalidated ? ["the database's schema has changed"] : []),
  ...tables.map((rows) => `${rows.table}: ${whichRows(rows)}${allInvalidated ? "" : ` (${verdict(rows)})`}`),
]
