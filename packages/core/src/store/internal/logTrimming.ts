/**
 * Keeps a change log small where each step reads and writes its whole record. Left alone, every log would fill up in time
 * and stay full.
 *
 * @module
 */
import { limits } from "../../limits.ts"
import * as ChangeLog from "../ChangeLog.ts"
import type { State } from "../Protocol.ts"

/** Makes a function that drops a log's old changes from its state. That may cost a slow load its storing, and no more. */
export const makeTrimLog = (): ((key: string, state: State, now: number) => State) => {
  /** Where each log stood at some time. */
  const seen = new Map<string, ChangeLog.Position & { readonly at: number }>()
  return (key, state, now) => {
    const earlier = seen.get(key)
    if (state.entry === undefined || (earlier !== undefined && now < earlier.at + limits.logKeepsMs)) return state
    const log = ChangeLog.open(state.entry.text, "")
    seen.set(key, { epoch: log.epoch, count: log.count, at: now })
    const trimmed = earlier?.epoch === log.epoch ? ChangeLog.forget(log, earlier.count, limits.logKeepsLatest) : log
    return trimmed === log ? state : { ...state, entry: { ...state.entry, text: ChangeLog.encode(trimmed) } }
  }
}
