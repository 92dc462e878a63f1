/**
 * What the analysis of a statement is given, and what it finds.
 *
 * @module
 */
import type * as Effect from "effect/Effect"
import type { TrackedTable } from "../sql/tracked.ts"
import type { SqlError } from "../unstable.ts"

/** A statement as it was sent. */
export interface Sent {
  readonly text: string
  /** As the driver was given them. */
  readonly params: ReadonlyArray<unknown>
  /**
   * What the lookup has set in its transaction, by names in lower case. `role` and `search_path` may be among them. A value is
   * `undefined` where it was computed.
   */
  readonly settings: ReadonlyMap<string, string | undefined>
}

/** The rows that a statement's result rests on. */
export interface Rows {
  readonly table: TrackedTable
  /** One of the table's keys, and its values in each of those rows, as `jsonb_each_text` spells them. Without it, they are all. */
  readonly key?:
    | { readonly columns: ReadonlyArray<string>; readonly values: ReadonlyArray<ReadonlyArray<string>> }
    | undefined
}

/** The label of a refusal in the metrics. */
export type Reason =
  | "clock"
  | "chance"
  | "function"
  | "ignored_column"
  | "unlisted_table"
  | "unrecorded_table"
  | "setting"
  | "other_client"
  | "replica"
  | "old_transaction"
  | "write"
  | "not_understood"
  | "read_nothing"
  | "failure"
  | "behind"

/** Why a result cannot be followed. */
export class Refusal {
  readonly reason: Reason
  /** The cause and the remedy, in sentences that hold no value or literal of the statement. */
  readonly why: string

  constructor(reason: Reason, why: string) {
    this.reason = reason
    this.why = why
  }
}

/** Runs a statement on a connection of the pool, with its own role and settings. It gives each row's values. */
export type Ask = (
  text: string,
  params: ReadonlyArray<unknown>,
) => Effect.Effect<ReadonlyArray<ReadonlyArray<unknown>>, SqlError>

/** Reads statements by one state of the catalog. */
export interface Analyst {
  /** Call it after the statement has run, in the same load. It may `ask` for the keys of joined rows. */
  readonly follow: (sent: Sent, ask: Ask) => Effect.Effect<ReadonlyArray<Rows> | Refusal, SqlError>
  /** What the statement depends on, as a line of plain words for each table. */
  readonly explain: (sent: Sent) => ReadonlyArray<string> | Refusal
}
