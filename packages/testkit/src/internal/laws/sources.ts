/**
 * The evidence on what a cache's values rest on: its tags, and the keys that its lookups get.
 *
 * @module
 */
import type { Fault, History, Part } from "../../History.ts"
import { type Evidence, evidenceOf } from "./evidence.ts"

/** To a tag, the loss of its intents or its log is what an eviction is to a key. */
const onTags = (faults: History["faults"]): Array<Fault> =>
  faults.flatMap((fault) => {
    if (fault.kind === "tagLoss") return [{ ...fault, kind: "eviction" }]
    return fault.kind === "eviction" && fault.key !== undefined ? [] : [fault]
  })

const known = new WeakMap<Evidence, Partial<Record<"tags" | "inner", Evidence>>>()

/** The evidence on the calls and the revisions of a part's row. */
export const sourceOf = (evidence: Evidence, { tag }: Pick<Part, "tag">): Evidence => {
  const { history } = evidence
  if (!tag && history.inner === undefined) return evidence
  const sources = known.get(evidence) ?? known.set(evidence, {}).get(evidence)!
  return tag
    ? (sources.tags ??= evidenceOf({
        ...history,
        calls: [],
        revisions: [],
        ...history.tags,
        lookups: [],
        faults: onTags(history.faults),
      }))
    : (sources.inner ??= evidenceOf({ ...history, lookups: [], store: [], ...history.inner }))
}

/** Whether a stamp may have gone from `from` to `to`. A load that takes a position in a log may have an old one. */
export const mayBeUnstamped = (evidence: Evidence, from: number, to: number): boolean =>
  evidence.history.pastLimits === true ||
  [evidence, sourceOf(evidence, {})].some(({ lookups }) => lookups.during(from, to).some(({ wentOn }) => wentOn)) ||
  sourceOf(evidence, { tag: true }).calls.some(({ began }) => began <= to) ||
  sourceOf(evidence, {}).calls.some(
    ({ member, began, ended }) => !member.startsWith("get") && began <= to && ended >= from,
  ) ||
  evidence.faults(["tagLoss"], undefined, -Infinity, to).length > 0 ||
  evidence.faults(["stampLoss", "entryLoss", "eviction"], undefined, from, to).length > 0
