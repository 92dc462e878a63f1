/**
 * What core and the `seawall` command know of tracked SQL, whose tags `@seawall/postgres` makes.
 *
 * @module
 */
import * as Effect from "effect/Effect"
import { attributeToLoad } from "./internal/lookup/currentLoad.ts"
import { SQL_TAG } from "./internal/tags/causes.ts"

/** What one of a tracked value's tags stands for. A table is named with its schema, as in SQL. */
export type Meaning =
  /** It is invalidated when nothing is known of what has changed. Every tracked value has it. */
  | { readonly on: "database" }
  /** It is invalidated when the schema changes. Every tracked value has it. */
  | { readonly on: "schema" }
  /** It is invalidated by a change of any row. */
  | { readonly on: "anyRow"; readonly table: string }
  /** It is invalidated when the table changes as a whole, as by `TRUNCATE`. */
  | { readonly on: "table"; readonly table: string }
  /** It is invalidated by a change of a row that has, or had, certain values in these columns. Only their hash is kept. */
  | { readonly on: "rows"; readonly table: string; readonly columns: ReadonlyArray<string>; readonly hash: string }

const NAME = String.raw`(?:"(?:[^"]|"")*"|[^".(]+)`
const IN_ERA = new RegExp(String.raw`^[\da-f]{8}(?::(${NAME}\.${NAME})(?:(\(\*\))|\((.*)\)=([\w-]{12}))?)?$`, "s")

/** Gives `undefined` for a tag that is not one of tracked SQL's. */
export const parse = (tag: string): Meaning | undefined => {
  const start = SQL_TAG.exec(tag)?.[0]
  if (start === undefined) return undefined
  if (!start.endsWith(":")) return { on: "database" }
  const [matched, table, whole, columns, hash] = IN_ERA.exec(tag.slice(start.length)) ?? []
  if (matched === undefined) return undefined
  if (table === undefined) return { on: "schema" }
  if (hash !== undefined) return { on: "rows", table, columns: columns!.split(","), hash }
  return { on: whole === undefined ? "anyRow" : "table", table }
}

/** `Strategy.keepOutOfStore`, for a lookup whose SQL can be given no tags. Its value is counted as `untrackableSql`. */
export const untrackable: Effect.Effect<void> = Effect.withFiberSucceed((fiber) => {
  const load = attributeToLoad(fiber)
  load?.keepOutOfStore("untrackableSql")
  load?.ground().followAll()
})
