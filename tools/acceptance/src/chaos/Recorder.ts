import { until } from "@seawall/servers"
import type { History } from "@seawall/testkit"
import { Effect, type Types } from "effect"
import { type LookupReport, monotonicNow } from "../harness/calls.ts"

/** How long the store may take to be in use again once a fault is over. */
export const RECOVERY_MS = 3_000
/** The longest that a call or an announcement takes outside a fault: the store's default timeout. */
export const ROUND_TRIP_MS = 250

/** The database of a chaos run, and the record of all that happened to it and round it. */
export class Recorder {
  readonly calls: Array<History.Call> = []
  readonly revisions: Array<History.Revision> = []
  readonly faults: Array<History.Fault> = []
  /** The times when a server gave no answer, whether a fault or a busy machine was the cause. */
  readonly stalls: Array<History.Fault> = []
  /** By node, life and id, so that a lookup's end replaces its beginning. */
  readonly lookups: Map<string, History.Lookup> = new Map()
  /** The faults and the workers' logs, in words. */
  readonly journal: Array<{ readonly at: number; readonly text: string }> = []
  private readonly rows = new Map<string, History.Revision>()
  private readonly origin = monotonicNow()

  /** Milliseconds since the run began. */
  now(): number {
    return monotonicNow() - this.origin
  }

  /** Adds a line to the journal. */
  note(text: string): void {
    this.journal.push({ at: this.now(), text })
  }

  /** The row's version, or `undefined` if there is no row. */
  find(key: string): number | undefined {
    const row = this.rows.get(key)
    return row?.exists ? row.version : undefined
  }

  /** The keys that have a row. */
  keys(): Array<string> {
    return [...this.rows.keys()].filter((key) => this.find(key) !== undefined)
  }

  /** Makes, changes or deletes a row, and gives the new version. */
  revise(key: string, exists: boolean, node?: string): number {
    const last = this.rows.get(key)
    // The laws take a key's lowest version for its state at the start.
    if (last === undefined) this.revisions.push({ key, version: 0, exists: false, began: 0, ended: 0 })
    const at = this.now()
    const row = { key, version: (last?.version ?? 0) + 1, exists, node, began: at, ended: at }
    this.rows.set(key, row)
    this.revisions.push(row)
    return row.version
  }

  /** Makes a row that has been there from the start. */
  seed(key: string): void {
    const row = { key, version: 1, exists: true, began: 0, ended: 0 }
    this.rows.set(key, row)
    this.revisions.push(row)
  }

  /** Records what a worker says of a lookup. */
  lookup(node: string, life: number, { id, key, began, ended, result }: LookupReport): void {
    const times = { began: began - this.origin, ended: ended === undefined ? undefined : ended - this.origin }
    this.lookups.set(`${node} ${life} ${id}`, { node, key, result, ...times })
  }

  /** Records the beginning of a fault, and gives the way to end it. */
  begin(fault: Omit<History.Fault, "began" | "ended">): () => void {
    const record: Types.Mutable<History.Fault> = { ...fault, began: this.now() }
    this.faults.push(record)
    return () => void (record.ended = this.now())
  }

  /** Records a fault that lasts as long as `effect`. */
  during<A, R>(
    fault: Omit<History.Fault, "began" | "ended">,
    effect: Effect.Effect<A, never, R>,
  ): Effect.Effect<A, never, R> {
    return Effect.suspend(() => Effect.tap(effect, Effect.sync(this.begin(fault))))
  }

  /** Waits until the processes that are frozen now have woken. */
  readonly untilAwake: Effect.Effect<unknown> = Effect.suspend(() => {
    const pauses = this.faults.filter(({ kind }) => kind === "pause")
    return until("frozen workers to wake", () => pauses.every(({ ended }) => ended !== undefined))
  })
}
