/**
 * The laws of a cache, and the ways to check them: on a strategy or an application in the simulator, and on a history
 * that was recorded elsewhere.
 *
 * @module
 */
import { Options } from "@seawall/core"
import type { History } from "./History.ts"
import { type Law, promised } from "./internal/laws/catalogue.ts"
import type { Finding } from "./internal/laws/evidence.ts"
import { timeline } from "./internal/show/timeline.ts"

export { checkApp, replayApp } from "./internal/app/check.ts"
export * from "./internal/laws/catalogue.ts"
export type { Finding } from "./internal/laws/evidence.ts"
export { type CheckOptions, check, type ReplayOptions, replay } from "./internal/sim/check.ts"
export type { Coverage, Report } from "./internal/sim/coverage.ts"
export type { Keys, KeyType } from "./internal/sim/keys.ts"
export { type Base, type Database, DatabaseError, type Subject } from "./internal/sim/subject.ts"
export { type Focus, timeline } from "./internal/show/timeline.ts"
export { LawViolation } from "./internal/show/violation.ts"

/** A law that a recorded history breaks. */
export interface Breach extends Finding {
  readonly law: string
  /** The events on the finding's key, from a second before the finding to its end. */
  readonly timeline: string
}

/**
 * Judges a recorded history, by default with all the laws that its strategies promise. Gives each one's first breach,
 * and refuses a history in which nothing happened.
 */
export const judge = (history: History, laws: ReadonlyArray<Law> = promised(history.strategies)): Array<Breach> => {
  const events = history.calls.length + history.lookups.length + (history.leaks?.length ?? 0)
  if (events === 0) Options.refuse("Laws.judge: the number of calls and lookups", "above zero, or it proves nothing", 0)
  return laws.flatMap((law) => {
    const finding = law.check(history)
    if (finding === undefined) return []
    const from = (finding.from ?? -Infinity) - 1_000
    return [{ ...finding, law: law.name, timeline: timeline(history, { ...finding, from }) }]
  })
}
