import { Store } from "@seawall/core"
import * as Exit from "effect/Exit"
import * as Predicate from "effect/Predicate"
import type { Scenario } from "../../App.ts"
import type { Line, Story } from "../show/story.ts"
import { faultText } from "../show/timeline.ts"
import { unseenCauses } from "../show/violation.ts"
import { ms } from "../words.ts"
import type { Wrong } from "./judge.ts"
import { OWN_STORE_ADVICE, stepText } from "./subject.ts"
import type { Call, Change, Get, Tier, Trace } from "./trace.ts"
import { type Answer, answerOf } from "./uncached.ts"
import { differences, show } from "./values.ts"

const TIERS: Record<Tier, string> = {
  lookup: "the lookup",
  store: "the store",
  local: "the local tier",
  stale: "a stale entry",
  filter: "the Bloom filter",
  fallback: "the fallback",
  strategy: "a strategy",
}

const CHANGES: Record<Change["name"], string> = {
  Invalidate: "invalidates",
  Intend: "records an intent on",
  Put: "sets",
  Expire: "expires",
  clear: "invalidates all of",
}

/** An error prints as its name and message, and so its fields are added. */
const valueText = ({ failed, value }: Answer, width: number) => {
  const fields = failed && Predicate.isObject(value) ? Object.entries(value).filter(([name]) => name !== "_tag") : []
  const plain = value instanceof Error && value.message === "" && fields.length > 0
  return plain ? `${value.name} ${show(Object.fromEntries(fields), width)}` : show(value, width)
}

const answerText = (answer: Answer, returns: string, fails: string, width = 60) =>
  `${answer.failed ? fails : returns} ${valueText(answer, width)}`

const callText = ({ number, step }: Call) => `#${number} ${stepText(step)}`

const few = (texts: ReadonlyArray<string>) => {
  const distinct = [...new Set(texts)]
  return distinct.slice(0, 3).join(", ") + (distinct.length > 3 ? ` and ${distinct.length - 3} more` : "")
}

const entryText = ({ cache, key }: Get | Change) => {
  if (cache === Store.TAGS) return key === undefined ? "the tags" : `tag ${key.slice(Store.tagKey("").length)}`
  return key ? `${cache}[${/^[{[]/.test(key) ? key.slice(1, -1).replaceAll('"', "") : key}]` : cache
}

const sourcesOf = (trace: Trace, call: Call): Array<string> => {
  const gets = trace.gets.filter((get) => get.call === call)
  return [...new Set(gets.map(({ tier }) => tier))].map(
    (tier) => `${few(gets.filter((get) => get.tier === tier).map(entryText))} from ${TIERS[tier]}`,
  )
}

const commitText = (trace: Trace, index: number) =>
  few(
    Array.from(differences(trace.dataAt(index), trace.dataAt(index + 1)), ({ path, after }) =>
      after === undefined ? `${path} deleted` : `${path || "data"} = ${show(after, 40)}`,
    ),
  ) || "no change"

const endText = ({ step, exit }: Call) => {
  if (Exit.hasInterrupts(exit!)) return "is interrupted"
  const answer = answerOf(exit!)
  return step.do === "command" && !answer.failed ? "succeeds" : answerText(answer, "returns", "fails with")
}

const linesOf = (trace: Trace, { query, expected }: Wrong): Array<Line> => {
  const lines: Array<Line> = []
  const add = (at: number | undefined, node: string | undefined, text: string | undefined, span?: object) => {
    if (at !== undefined && at <= query.ended && text !== undefined) lines.push({ at, node, text, span })
  }
  const by = (call: Call | undefined) => (call === undefined ? "" : `#${call.number} `)

  for (const call of trace.calls) {
    const { node } = call.step
    add(call.began, node, `${callText(call)} begins`, call)
    if (call.exit === undefined) continue
    for (const source of sourcesOf(trace, call)) add(call.ended, node, `  ${by(call)}gets ${source}`)
    add(call.ended, node, by(call) + endText(call), call)
  }
  add(query.ended, query.step.node, `${by(query)}${answerText(expected, "should return", "should fail with")}`, query)
  trace.commits.forEach(({ at, node, call }, index) =>
    add(at, node, `  ${by(call)}commits ${commitText(trace, index)}`),
  )
  for (const { at, node, call } of trace.rollbacks) add(at, node, `  ${by(call)}rolls back`)

  const batches = new Map<string, Array<Change>>()
  for (const change of trace.changes) {
    const batch = `${Math.floor(change.at)} ${change.node} ${change.name}`
    batches.set(batch, [...(batches.get(batch) ?? []), change])
  }
  const lastChange = new Map<string, string>()
  for (const changes of batches.values()) {
    const { at, node, name } = changes[0]!
    const text = `  ${CHANGES[name]} ${few(changes.map(entryText))}`
    // The renewals of an intent say nothing new.
    if (name !== "Intend" || lastChange.get(node) !== text) add(at, node, text)
    lastChange.set(node, text)
  }

  let flushedAt: number | undefined
  for (const { kind, node, began, ended } of trace.faults) {
    if (kind === "eviction" && flushedAt === Math.floor(began)) continue
    if (kind === "eviction") flushedAt = Math.floor(began)
    const [begins, ends] = faultText("its keys")[kind]
    add(began, node, begins)
    add(ended, node, ends)
  }
  return lines.sort((a, b) => a.at - b.at)
}

const whyText = (trace: Trace, { query, missed }: Wrong): string => {
  const commit = missed === undefined ? undefined : trace.commits[missed]!
  if (commit === undefined)
    return "No earlier state of the data gives that answer: the cache mixed several, as when a list was not invalidated and its rows were, or a key leaves out something that the value depends on."
  const { call } = commit
  if (call === undefined) return `It misses a commit that node ${commit.node} made outside any command.`
  const joined = trace.loads.some(
    ({ node, result, began, at }) =>
      node === query.step.node && result === "failed" && began < commit.at && query.began < at && at < query.ended,
  )
  const advice = joined
    ? " A lookup that began before that commit failed meanwhile, and its error goes to all who wait for it. Let a lookup give a missing row as Option.none()."
    : ""
  if (commit.at > call.ended)
    return `It misses a commit that ${callText(call)} made after it had ended, in a fiber that it forked.${advice}`
  const gap = query.began - call.ended
  const end = call.exit === undefined ? "whose process had died" : "which had ended"
  return `It misses the commit of ${callText(call)}, ${end} ${gap < 1 ? "just" : ms(gap)} before it began.${advice}`
}

/** Names the caches that the query's process has read, and that are not on the store which it was given. */
const ownStoreText = ({ gets, opened }: Trace, { query }: Wrong): string => {
  const apart = gets
    .filter(({ node, at }) => node === query.step.node && at <= query.ended)
    // A wrapper of the store may add to a cache's name.
    .filter(({ cache }) => !Array.from(opened).some((name) => name.includes(cache)))
    .map(({ cache }) => `"${cache}"`)
  return apart.length === 0
    ? ""
    : ` The service builds ${few(apart)} on a store of its own, which no other process can change. ${OWN_STORE_ADVICE}`
}

/** What went wrong in a few sentences, and the timeline up to there. */
export const explain = (scenario: Scenario, trace: Trace, wrong: Wrong): { finding: string; story: Story } => {
  const { query, answer, expected } = wrong
  const [got, wanted] = [answerText(answer, "returned", "failed with"), answerText(expected, "returns", "fails with")]
  const [first] = `${got}${wanted}`.includes("…") ? differences(answer.value, expected.value) : []
  const detail = first
    ? ` At ${first.path || "its root"} it has ${show(first.before, 200)} for ${show(first.after, 200)}.`
    : got.replace(/^returned/, "returns") === wanted
      ? " They print alike, but Equal.equals tells them apart, as it does objects with #private fields."
      : ""
  const lines = linesOf(trace, wrong)
  const breach = lines.findLast(({ span }) => span === query)
  return {
    finding: `${callText(query)} ${got}, but with no cache it ${wanted}.${detail} ${whyText(trace, wrong)}${ownStoreText(trace, wrong)}`,
    story: { notes: unseenCauses(scenario, false), lines, breach },
  }
}
