import type { Fault, FaultKind, History, Outcome, Revision, Span } from "../History.ts"
import { callText, valueText } from "./words.ts"

/** The part of a history to show. */
export interface Focus {
  readonly key?: string | undefined
  readonly from?: number | undefined
  readonly to?: number | undefined
}

export interface Line {
  readonly at: number
  /** `undefined` for what happens to the store, or to the database with no node's help. */
  readonly node: string | undefined
  readonly text: string
}

const MAX_LINES = 200
const SHARED = "elsewhere"

export const faultText = (key: string): Record<FaultKind, readonly [begins: string, ends?: string]> => ({
  outage: ["the store goes down", "the store is back"],
  partition: ["loses touch with the store", "is in touch again"],
  failover: ["the store fails over"],
  restart: ["the store restarts from an older copy"],
  crash: ["crashes", "starts again"],
  stop: ["closes its scope", "starts again"],
  pause: ["freezes", "wakes"],
  eviction: [`the store loses all of ${key}`],
  entryLoss: [`the store evicts ${key}`],
  filterLoss: ["the store evicts the filter"],
  feedLoss: ["its feed goes silent", "its feed is back"],
})

const outcomeText = (outcome: Outcome | undefined): string => {
  switch (outcome?._tag) {
    case "Success":
      return outcome.answers === undefined
        ? "succeeds"
        : `returns ${outcome.answers.slice(0, 5).map(valueText).join(", ")}`
    case "Failure":
      return `fails: ${outcome.error}`
    case "Interrupted":
      return outcome.cancelled ? "is cancelled" : "is interrupted"
    default:
      return "dies"
  }
}

const rowText = ({ key, exists, version }: Revision) => `${key} = ${exists ? `v${version}` : `absent (v${version})`}`

/** For each key, its latest revision before `from`, or else its state at the start. */
const initialRows = ({ revisions }: History, { key, from = -Infinity }: Focus): Map<string, Revision> => {
  const rows = new Map<string, Revision>()
  for (const revision of revisions
    .filter((row) => row.key === (key ?? row.key))
    .sort((a, b) => a.version - b.version)) {
    if (!rows.has(revision.key) || (revision.ended ?? Infinity) < from) rows.set(revision.key, revision)
  }
  return rows
}

const linesOf = (
  history: History,
  initial: ReadonlyMap<string, Revision>,
  { key, from = -Infinity, to = Infinity }: Focus,
): Array<Line> => {
  const lines: Array<Line> = []
  const add = (span: Span & Pick<Fault, "node">, begins: string | undefined, ends: string | undefined) => {
    if (span.began > to || (span.ended ?? Infinity) < from) return
    if (begins !== undefined) lines.push({ at: span.began, node: span.node, text: begins })
    if (ends !== undefined && span.ended !== undefined && span.ended <= to) {
      lines.push({ at: span.ended, node: span.node, text: ends })
    }
  }
  const shown = (other: string | undefined) => key === undefined || (other ?? key) === key

  for (const call of history.calls) {
    if (call.keys.length > 0 && !call.keys.some(shown)) continue
    add(call, `${callText(call)} begins`, `${callText(call)} ${outcomeText(call.outcome)}`)
  }
  for (const lookup of history.lookups) {
    if (!shown(lookup.key)) continue
    const { result = "interrupted" } = lookup
    const end = result === "failed" ? "fails" : result === "interrupted" ? "is stopped" : `gives ${valueText(result)}`
    add(lookup, `  lookup(${lookup.key}) begins`, `  lookup(${lookup.key}) ${end}`)
  }
  for (const revision of history.revisions) {
    if (!shown(revision.key) || revision === initial.get(revision.key)) continue
    const state = rowText(revision)
    add(revision, undefined, `${revision.node === undefined ? "" : "  "}database: ${state}`)
  }
  for (const fault of history.faults) {
    const [begins, ends] = faultText(fault.key ?? "every key")[fault.kind]
    if (shown(fault.key)) add(fault, begins, ends)
  }
  for (const { node, at, kind } of history.leaks ?? [])
    add({ node, began: at, ended: at }, `leaves a ${kind}`, undefined)
  return lines.sort((a, b) => a.at - b.at)
}

/** The rows of a table with a lane for each node. */
export const lanes = (all: ReadonlyArray<Line>): Array<string> => {
  const lines = all.slice(-MAX_LINES)
  const nodes = [...new Set(lines.map((line) => line.node))].sort()
  const rows = [
    ["ms", ...nodes.map((node) => (node === undefined ? SHARED : `node ${node}`))],
    ...lines.map((line) => [`${Math.floor(line.at)}`, ...nodes.map((node) => (node === line.node ? line.text : ""))]),
  ]
  const widths = rows[0]!.map((_, column) => Math.max(...rows.map((row) => row[column]!.length)))
  const table = rows.map((row) =>
    row
      .map((cell, column) => (column === 0 ? cell.padStart(widths[0]!) : cell.padEnd(widths[column]!)))
      .join(" | ")
      .trimEnd(),
  )
  if (all.length > lines.length) table.splice(1, 0, `(${all.length - lines.length} earlier events are left out)`)
  return table
}

/** Draws a history as a table, with a line for each event and a lane for each node. */
export const timeline = (history: History, focus: Focus = {}): string => {
  const initial = initialRows(history, focus)
  const table = lanes(linesOf(history, initial, focus))
  const start = [...initial.values()].slice(0, 5).map(rowText).join(", ")
  return [...(start === "" ? [] : [`At first the database holds ${start}.`]), ...table].join("\n")
}
