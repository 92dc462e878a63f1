/**
 * A position in the outbox is a snapshot, and not a number, since a transaction may commit long after it has written.
 *
 * @module
 */
import type { Feed } from "../sql/tables.ts"

/** The rows of `source` that `upto` sees and `since` did not. Each field is an expression. */
export interface Range {
  readonly source: string
  readonly since: string
  readonly upto: string
  /** The first key, the last transaction and the only values of `n` that count. */
  readonly narrowed?: { readonly xid: string; readonly n: string; readonly toXid: string; readonly just: string }
}

const WHOLE = { xid: "'0'::xid8", n: "0", toXid: "NULL::xid8", just: "NULL::bigint[]" }

export const NOW = "pg_current_snapshot()"

/** The range of the row of the batches that has this alias. */
export const rangeOfBatch = (source: string, batch: string): Range => ({
  source,
  since: `${batch}.since`,
  upto: `${batch}.upto`,
  narrowed: { xid: `${batch}.from_xid`, n: `${batch}.from_n`, toXid: `${batch}.to_xid`, just: `${batch}.just` },
})

const plus = (xid: string, step: number) => `((${xid})::text::bigint + ${step})::text::xid8`

/**
 * A query of the first rows of a range, in the order of their key. It reads the stretches of the index that lie between
 * the transactions that are still open, from where `since` ends, and one for each that was open then and has ended.
 * So a transaction that stays open costs nothing, however much it has written, and loses nothing.
 */
export const rowsIn = ({ outbox }: Feed, { source, since, upto, narrowed = WHOLE }: Range, limit: number): string => `
  SELECT part.* FROM (
    SELECT coalesce(${plus("lag(edge) OVER (ORDER BY edge)", 1)}, pg_snapshot_xmax(${since})), ${plus("edge", -1)}
    FROM (SELECT pg_snapshot_xip(${upto}) UNION ALL SELECT pg_snapshot_xmax(${upto})) edges (edge) WHERE edge >= pg_snapshot_xmax(${since})
    UNION ALL SELECT was_open, was_open FROM pg_snapshot_xip(${since}) was_open WHERE pg_visible_in_snapshot(was_open, ${upto})
  ) stretch (low, high), LATERAL (
    SELECT o.ctid AS place, o.* FROM ${outbox} o
    WHERE o.source = ${source}
      AND (o.made_by, o.n) >= (greatest(low, ${narrowed.xid}), CASE WHEN low > ${narrowed.xid} THEN 0 ELSE ${narrowed.n} END)
      AND o.made_by <= least(high, ${narrowed.toXid})
      AND coalesce(o.n = ANY (${narrowed.just}), true)
    ORDER BY o.made_by, o.n LIMIT ${limit}
  ) part ORDER BY made_by, n LIMIT ${limit}`

/** A snapshot that sees no transaction. */
export const NOTHING = "1:1:"

/** An expression by which the snapshots of one server sort from the earliest. */
export const rankOf = (snapshot: string): string =>
  `(pg_snapshot_xmax(${snapshot}), -(SELECT count(*) FROM pg_snapshot_xip(${snapshot})))`

const ascending = (a: bigint, b: bigint) => (a < b ? -1 : a > b ? 1 : 0)

/** The snapshot that sees just the transactions that all of these see. Each is in Postgres's text, `xmin:xmax:open,open`. */
export const oldestOf = (snapshots: ReadonlyArray<string>): string => {
  const parts = snapshots.map((snapshot) => snapshot.split(":"))
  const xmax = parts.map(([, xmax]) => BigInt(xmax!)).sort(ascending)[0]!
  const open = [...new Set(parts.flatMap(([, , open]) => (open ? open.split(",").map(BigInt) : [])))]
    .filter((xid) => xid < xmax)
    .sort(ascending)
  return `${open[0] ?? xmax}:${xmax}:${open.join(",")}`
}
