/**
 * How old a query's answer may be. Each rule is an exception that the laws state, for a whole command at once, since
 * nobody has said which keys a command's commit concerns.
 *
 * @module
 */
import type { Fault, FaultKind } from "../../History.ts"
import { FEED_LAG_MS } from "../laws/bounds.ts"
import { Evidence } from "../laws/evidence.ts"
import { mayBeUnheard } from "../laws/excuses.ts"
import type { Call, Commit, Get, Tier, Trace } from "./trace.ts"

/** The tiers that learn of another process's change from the feed. */
const LAGGING: ReadonlyArray<Tier> = ["local", "filter", "strategy"]

const struck = (trace: Trace, kinds: ReadonlyArray<FaultKind>, node: string, from: number, to: number): Array<Fault> =>
  trace.faults.filter(
    (fault) =>
      kinds.includes(fault.kind) &&
      (fault.node ?? node) === node &&
      fault.began <= to &&
      (fault.ended ?? Infinity) >= from,
  )

const OUT_OF_TOUCH: ReadonlyArray<FaultKind> = ["partition", "disconnect"]

const known = new WeakMap<Trace, Evidence>()

/** A run's faults as the judge of the laws sees them, so that both excuse the same after a loss. */
const evidenceOf = (trace: Trace): Evidence => {
  const { faults, roundTripMs } = trace
  const nothing = {
    strategies: [],
    calls: [],
    lookups: [],
    revisions: [],
    ttlMs: 0,
    loadTimeoutMs: 0,
    skewMs: 0,
    ended: 0,
  }
  return known.get(trace) ?? known.set(trace, new Evidence({ ...nothing, faults, roundTripMs })).get(trace)!
}

/** From the beginning of a commit's command to its end. */
const spanOf = ({ call, at }: Commit) => ({ began: call?.began ?? at, ended: Math.max(at, call?.ended ?? at) })

/**
 * The time from which the store surely knows all that the commit's command told it, as far as can be said at `now`. That
 * is the command's end, unless its intent lapsed, or its invalidation failed or was lost and had to be replayed.
 */
const settledAt = (trace: Trace, commit: Commit, now: number): number => {
  const { node } = commit
  const { began, ended } = spanOf(commit)
  const evidence = evidenceOf(trace)
  const losses = evidence.faults(["failover", "restart"], undefined, began, now)
  let time = ended
  let shaken =
    struck(trace, ["pause"], node, began, commit.at).length + struck(trace, ["eviction"], node, began, ended).length > 0
  for (let before = -Infinity; before < time; ) {
    before = time
    const ends = [
      ...losses.filter((loss) => mayBeUnheard(evidence, { began, ended }, time, loss)).map((loss) => loss.ended),
      ...struck(trace, OUT_OF_TOUCH, node, began, time).map(({ ended = Infinity }) => ended),
    ]
    shaken ||= ends.length > 0
    time = Math.max(time, ...ends)
  }
  if (!shaken) return time
  // A writer that is gone replays nothing.
  return struck(trace, ["crash", "stop"], node, began, time + 1).length > 0 ? Infinity : time
}

/** Whether one of these gets may rightly have missed the commit, although the store knew of it from `settled` on. */
const mayMiss = (trace: Trace, query: Call, gets: ReadonlyArray<Get>, commit: Commit, settled: number): boolean => {
  const { node } = query.step
  const { began, ended } = spanOf(commit)
  const expired = ({ cache, key }: Get) =>
    trace.changes.some(
      (change) =>
        change.name === "Expire" &&
        change.node === commit.node &&
        change.cache === cache &&
        change.key === key &&
        began <= change.at &&
        change.at <= settled,
    )
  if (gets.some((get) => get.tier === "stale" && expired(get))) return true

  const ownWrite = commit.node === node && settled === ended
  if (ownWrite || !gets.some(({ tier }) => LAGGING.includes(tier))) return false
  const heardBy = settled + FEED_LAG_MS
  return (
    query.began <= heardBy ||
    (struck(trace, [...OUT_OF_TOUCH, "feedLoss", "pause"], node, began, heardBy).length > 0 &&
      struck(trace, ["partition"], node, query.began, query.ended).length > 0)
  )
}

/** The versions of the data that a query may have seen, each given as a number of commits. */
export const allowedVersions = (trace: Trace, query: Call): { readonly oldest: number; readonly newest: number } => {
  // All the gets of its process count, since a resolver may make one on behalf of several queries.
  const gets = trace.gets.filter(({ node, at }) => node === query.step.node && query.began <= at && at <= query.ended)
  const commits = trace.commits.filter(({ at }) => at <= query.ended)
  const first = commits.findIndex((commit) => {
    const settled = settledAt(trace, commit, query.ended)
    return query.began <= settled || mayMiss(trace, query, gets, commit, settled)
  })
  return { oldest: first === -1 ? commits.length : first, newest: commits.length }
}
