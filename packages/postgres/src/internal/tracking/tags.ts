/**
 * The tags of what a lookup has read, and those that a change fires. They meet because both are made here. Core's
 * `SqlTags` reads them, so a change of their form must be made there too.
 *
 * @module
 */
import { hash } from "node:crypto"
import type { Rows } from "../analysis/terms.ts"
import type { Feed } from "../sql/tables.ts"
import type { TrackedTable } from "../sql/tracked.ts"

/** A value may have 1,000 tags, and some may be its user's own. */
const MOST_KEYED = 800

/** A version of a changed row, with texts for its numbers. */
export type Version = Readonly<Record<string, unknown>>

/** Every tracked value of a name has this tag. It is fired when nothing is known of what has changed. */
export const tagOfName = ({ prefix }: Feed): string => `sql:${prefix.slice("seawall_".length, -1)}`

/** The tags of one era, which no other era or database has. */
export interface EraTags {
  /** Every value of the era has it. */
  readonly all: string
  readonly ofReads: (reads: ReadonlyArray<Rows>) => Array<string>
  /** For a change of rows that are not known. */
  readonly ofSweep: (table: TrackedTable) => Array<string>
  /** `undefined` if a version lacks a keyed column, as one does that was recorded before its index was made. */
  readonly ofVersions: (table: TrackedTable, versions: ReadonlyArray<Version>) => Array<string> | undefined
}

/** `era` is random. A tag shows only its start, so that the rest keeps a hash of a few digits from being looked up. */
export const tagsOfEra = (feed: Feed, era: string): EraTags => {
  const all = `${tagOfName(feed)}:${era.slice(0, 8)}`
  const anyRow = ({ label }: TrackedTable) => `${all}:${label}`
  const sweep = (table: TrackedTable) => `${anyRow(table)}(*)`
  const keyed = (table: TrackedTable, columns: ReadonlyArray<string>, values: ReadonlyArray<unknown>) =>
    `${anyRow(table)}(${columns})=${hash("sha256", JSON.stringify([era, values]), "base64url").slice(0, 12)}`

  return {
    all,
    ofReads: (reads) => {
      const whole = new Set(reads.flatMap(({ table, key }) => (key === undefined ? anyRow(table) : [])))
      const byTable = new Map<string, Set<string>>()
      for (const { table, key } of reads) {
        if (whole.has(anyRow(table))) continue
        const tags = byTable.get(anyRow(table)) ?? new Set([sweep(table)])
        for (const values of key!.values) tags.add(keyed(table, key!.columns, values))
        byTable.set(anyRow(table), tags)
      }
      let left = MOST_KEYED
      const fewestFirst = [...byTable].sort(([, a], [, b]) => a.size - b.size)
      return [...whole, ...fewestFirst.flatMap(([table, tags]) => ((left -= tags.size) >= 0 ? [...tags] : table))]
    },
    ofSweep: (table) => [anyRow(table), sweep(table)],
    ofVersions: (table, versions) => {
      const tags = new Set(versions.length > 0 ? [anyRow(table)] : [])
      for (const version of versions) {
        for (const columns of table.keys) {
          if (!columns.every((column) => Object.hasOwn(version, column))) return undefined
          const values = columns.map((column) => version[column])
          if (!values.includes(null)) tags.add(keyed(table, columns, values))
        }
      }
      return [...tags]
    },
  }
}
