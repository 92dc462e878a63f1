import type { Call, Lookup, Revision } from "../../History.ts"
import type { Loop } from "./loop.ts"

export type Open<T> = { -readonly [Field in keyof T]: T[Field] }

/** The rows behind one cache, and the record of that cache's calls and lookups. */
export class Table {
  readonly calls: Array<Open<Call>> = []
  readonly lookups: Array<Open<Lookup>> = []
  readonly revisions: Array<Revision> = []
  private readonly rows = new Map<string, Revision>()
  private readonly loop: Loop

  constructor(loop: Loop) {
    this.loop = loop
    for (const key of ["x", "y"]) this.record({ key, version: 1, exists: true, began: -1, ended: -1 })
  }

  /** The row's version, or `undefined` when there is no row. With `lagMs`, as a replica has it that is so far behind. */
  read(key: string, lagMs = 0): number | undefined {
    if (!this.rows.has(key)) this.record({ key, version: 0, exists: false, began: -1, ended: -1 })
    const isKnown = (row: Revision) => row.key === key && (row.began < 0 || row.began + lagMs < this.loop.now)
    const row = lagMs === 0 ? this.rows.get(key)! : this.revisions.findLast(isKnown)!
    return row.exists ? row.version : undefined
  }

  keys(): Array<string> {
    return [...this.rows.values()].filter((row) => row.exists).map((row) => row.key)
  }

  /** Changes a row, and gives its new version. */
  edit(key: string, deletes: boolean | undefined, node?: string): number {
    this.read(key)
    const at = this.loop.stamp()
    const version = this.rows.get(key)!.version + 1
    this.record({ key, version, exists: !deletes, began: at, ended: at, node })
    return version
  }

  /** Records the beginning of a call. */
  begin(call: Omit<Call, "began">): Open<Call> {
    for (const key of call.keys) this.read(key)
    const record = { ...call, began: this.loop.stamp() }
    this.calls.push(record)
    return record
  }

  private record(revision: Revision): void {
    this.rows.set(revision.key, revision)
    this.revisions.push(revision)
  }
}
