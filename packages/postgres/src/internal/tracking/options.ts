/**
 * The options of `Postgres.layer`.
 *
 * @module
 */
import { Options } from "@seawall/core"
import * as Predicate from "effect/Predicate"
import { MAX_ROWS, schemaName, sqlName } from "../sql/names.ts"
import type { Subject } from "../sql/text.ts"

/** A table of `Postgres.layer`, with more than its name. */
export interface TableOptions {
  /** As in SQL, such as `shop.products` or `"Shop"."Products"`, or just as it is spelt. */
  readonly name: string
  /** Columns whose changes invalidate nothing. A statement that reads one is not stored. */
  readonly ignore?: ReadonlyArray<string> | undefined
  /** A cache that has `withBloom`, and the column that holds its keys. Each new row's key is added to its filter. */
  readonly bloom?: { readonly cache: string; readonly key: string } | undefined
}

/** The options of `Postgres.layer`. */
export interface LayerOptions {
  /** Names the feed, as in `Postgres.changes`. */
  readonly name: string
  /** The schema for the feed's own tables and functions, just as it is spelt. `seawall` by default. */
  readonly schema?: string | undefined
  /** Every table that a tracked lookup reads, be it through a view or a policy. */
  readonly tables: ReadonlyArray<string | TableOptions>
  /** Whether to install what is missing at the start. It does by default. */
  readonly install?: boolean | undefined
}

const label = (option: string) => `Postgres.layer: ${option}`

const trackingOf = (table: TableOptions): NonNullable<Subject["tracking"]> => {
  for (const field of Object.keys(table))
    Options.oneOf(label("each field of a table"), field, ["name", "ignore", "bloom"])
  const { ignore = [], bloom } = table
  if (!Array.isArray(ignore)) Options.refuse(label("ignore"), "an array of columns", ignore)
  const tracking = {
    ignore: [...new Set(ignore.map((column) => sqlName(label("an ignored column"), column)))],
    bloom: bloom && { cache: sqlName(label("bloom.cache"), bloom.cache), key: sqlName(label("bloom.key"), bloom.key) },
  }
  return bloom && ignore.includes(bloom.key)
    ? Options.refuse(label("bloom.key"), "a column that is not ignored", bloom.key)
    : tracking
}

/** Checks the options, and gives what to record of each table. */
export const subjectsOf = ({
  name,
  schema = "seawall",
  tables,
}: LayerOptions): readonly [Subject, ...Array<Subject>] => {
  const feed = { name: sqlName(label("name"), name), schema: schemaName(label("schema"), schema), maxRows: MAX_ROWS }
  if (!Array.isArray(tables) || tables.length === 0)
    Options.refuse(label("tables"), "an array of one table or more", tables)
  const [first, ...others] = tables.map((given): Subject => {
    const table = Predicate.isObject(given) ? (given as unknown as TableOptions) : { name: given as string }
    const spelt = sqlName(label("a table's name"), table.name)
    const tracking = trackingOf(table)
    return { ...feed, table: spelt, columnNames: tracking.bloom ? [tracking.bloom.key] : [], tracking }
  })
  return [first!, ...others]
}
