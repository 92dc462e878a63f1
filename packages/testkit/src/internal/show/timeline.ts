import type { FaultKind, History, Outcome, Revision, Span } from "../../History.ts"
import { callText, partText, TIERS, valueText } from "../words.ts"
import { storeLines } from "./storeLane.ts"
import { type Line, STORE, type Story, toText } from "./story.ts"

/** The part of a history to show. */
export interface Focus {
  readonly key?: string | undefined
  readonly from?: number | undefined
  readonly to?: number | undefined
}

export const faultText = (key: string): Record<FaultKind, readonly [begins: string, ends?: string]> => ({
  outage: ["the store goes down", "the store is back"],
  partition: ["loses touch with the store", "is in touch again"],
  disconnect: ["finds its connections gone", "is in touch again"],
  failover: ["the store fails over"],
  restart: ["the store restarts from an older copy"],
  crash: ["crashes", "starts again"],
  stop: ["closes its scope", "starts again"],
  pause: ["freezes", "wakes"],
  eviction: [`the store loses all of ${key}`],
  entryLoss: [`the store evicts ${key}`],
  filterLoss: ["the store evicts the filter"],
  stampLoss: [`the store evicts the stamp of tag ${key}`],
  tagLoss: [`the store loses the intents or the log of tag ${key}`],
  feedLoss: ["its feed goes silent", "its feed is back"],
})

const outcomeText = (outcome: Outcome | undefined): string => {
  switch (outcome?._tag) {
    case "Success": {
      const answers = outcome.answers?.slice(0, 5).map((answer, index) => {
        const parts = outcome.parts?.[index]?.map(partText).join(", ")
        const tier = outcome.tiers?.[index]
        return (
          (outcome.strays?.[index] || valueText(answer)) +
          (parts ? ` (with ${parts})` : "") +
          (tier ? ` from ${TIERS[tier]}` : "")
        )
      })
      if (answers?.length === 0) return "finds nothing"
      return answers === undefined ? "succeeds" : `returns ${answers.join(", ")}`
    }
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
  const inFocus = (span: Span) => span.began <= to && (span.ended ?? Infinity) >= from
  const add = (
    event: Span,
    node: Line["node"],
    begins: string | undefined,
    ends: string | undefined,
    span?: object,
  ) => {
    if (!inFocus(event)) return
    if (begins !== undefined) lines.push({ at: event.began, node, text: begins, span })
    if (ends !== undefined && event.ended !== undefined && event.ended <= to)
      lines.push({ at: event.ended, node, text: ends, span })
  }
  const shown = (other: string | undefined) => key === undefined || (other ?? key) === key

  // What the values rest on is shown for every key.
  const sources = [
    { source: history.tags, prefix: "tags.", noun: "tag" },
    { source: history.inner, prefix: "inner.", noun: "inner" },
  ]
  const calls = [
    ...history.calls.filter(({ keys }) => keys.length === 0 || keys.some(shown)).map((call) => ({ call, prefix: "" })),
    ...sources.flatMap(({ source, prefix }) => source?.calls.map((call) => ({ call, prefix })) ?? []),
  ]
  for (const { source, noun } of sources) {
    const events = source?.store?.map((event) => ({
      ...event,
      key: event.key === undefined ? `every ${noun} key` : `${noun} ${event.key}`,
    }))
    for (const { at, text } of storeLines(events ?? [])) add({ began: at, ended: at }, STORE, text, undefined)
    for (const revision of source?.revisions.filter(({ began }) => began >= 0) ?? []) {
      add(revision, revision.node, undefined, `  database: ${noun} ${rowText(revision)}`)
    }
  }
  calls
    .filter(({ call }) => inFocus(call))
    .sort((a, b) => a.call.began - b.call.began)
    .forEach(({ call, prefix }, index) =>
      add(
        call,
        call.node,
        `#${index + 1} ${callText(call, prefix)} begins`,
        `#${index + 1} ${outcomeText(call.outcome)}`,
        call,
      ),
    )
  for (const { at, text } of storeLines(history.store?.filter((event) => shown(event.key)) ?? [])) {
    add({ began: at, ended: at }, STORE, text, undefined)
  }
  for (const lookup of history.lookups) {
    if (!shown(lookup.key)) continue
    const { result = "interrupted" } = lookup
    const end = result === "failed" ? "fails" : result === "interrupted" ? "is stopped" : `gives ${valueText(result)}`
    add(lookup, lookup.node, `  lookup(${lookup.key}) begins`, `  lookup(${lookup.key}) ${end}`, lookup)
  }
  for (const revision of history.revisions) {
    if (!shown(revision.key) || revision === initial.get(revision.key)) continue
    const state = rowText(revision)
    add(revision, revision.node, undefined, `${revision.node === undefined ? "" : "  "}database: ${state}`)
  }
  for (const fault of history.faults) {
    const [begins, ends] = faultText(fault.key ?? "every key")[fault.kind]
    if (shown(fault.key) || fault.kind === "tagLoss" || fault.kind === "stampLoss")
      add(fault, fault.node ?? STORE, begins, ends)
  }
  for (const { node, at, kind } of history.leaks ?? [])
    add({ began: at, ended: at }, node, `leaves a ${kind}`, undefined)
  return lines.sort((a, b) => a.at - b.at)
}

/** The events of a history, and the state that they start from. */
export const eventsOf = (history: History, focus: Focus): Story => {
  const initial = initialRows(history, focus)
  const start = [...initial.values()].slice(0, 5).map(rowText).join(", ")
  return {
    notes: start === "" ? [] : [`At first the database holds ${start}.`],
    lines: linesOf(history, initial, focus),
  }
}

/** Draws a history as a table, with a line for each event, and a lane for each node and for the store. */
export const timeline = (history: History, focus: Focus = {}): string => toText(eventsOf(history, focus))
