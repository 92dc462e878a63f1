/**
 * How much of a history the laws' conditions excuse. The laws themselves are asked: each read and each lookup is put
 * before them once more, with a fault made up for it, and counts as judged if they object.
 *
 * @module
 */
import { type History, Laws } from "@seawall/testkit"

/** Of `total` occasions to break a law, it would have noticed `judged`. */
export interface Share {
  readonly judged: number
  readonly total: number
}

const shareOf = (verdicts: ReadonlyArray<boolean>): Share => ({
  judged: verdicts.filter((objected) => objected).length,
  total: verdicts.length,
})

const isChange = ({ member }: History.Call) => ["write", "writeMany", "invalidate", "set"].includes(member)

/** For each answer that came after a change of its key: would the value from before the latest change be a breach? */
export const judgedReads = (history: History.History): Share => {
  const events = history.calls
    .filter((call) => call.outcome?._tag === "Success")
    .flatMap((call) => {
      if (call.member === "get" || call.member === "getMany") return [{ at: call.began, call }]
      return isChange(call) ? [{ at: call.ended!, call }] : []
    })
    .sort((a, b) => a.at - b.at)

  const latestChange = new Map<string, History.Call>()
  const verdicts: Array<boolean> = []
  for (const { call } of events) {
    if (isChange(call)) for (const key of call.keys) latestChange.set(key, call)
    else if (call.outcome?._tag === "Success" && call.outcome.answers !== undefined) {
      for (const key of call.keys) {
        const change = latestChange.get(key)
        if (change === undefined) continue
        const revisions = [1, 2].map((version) => ({ key, version, exists: true, began: -1, ended: -1 }))
        const stale: History.Call = { ...call, keys: [key], outcome: { _tag: "Success", answers: [1] } }
        const calls = [{ ...change, keys: [key], versions: [2] }, stale]
        verdicts.push(Laws.freshness.check({ ...history, calls, revisions, lookups: [] }) !== undefined)
      }
    }
  }
  return shareOf(verdicts)
}

/** For each lookup: would a second one beside it, on a node that no fault of its own had struck, be a breach? */
export const judgedLookups = (history: History.History): Share =>
  shareOf(
    history.lookups.map((lookup) => {
      const lookups = [lookup, { ...lookup, node: "another" }]
      return Laws.oneLoader.check({ ...history, calls: [], revisions: [], lookups }) !== undefined
    }),
  )
