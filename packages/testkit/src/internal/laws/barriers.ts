import type { Call, Revision } from "../../History.ts"
import { INTENT_MS } from "./bounds.ts"
import { CUT_OFF, type Ended, type Evidence, isWrite } from "./evidence.ts"
import { indexBy, Ratchet } from "./search.ts"

/** A change after which no read may return a version of the key below `floor`. */
export interface Barrier {
  readonly call: Ended<Call>
  readonly at: number
  readonly floor: number
  /** True if it may not have reached the store. Its node then owes it: that binds the node at once, and others later. */
  readonly owed?: boolean
}

/** What the database held for one key, and what the cache was told of it. */
export interface Row {
  readonly revisions: ReadonlyMap<number, Revision>
  /** The highest version that had surely taken effect before this time. */
  readonly landed: (time: number) => number
  /** The highest version without a row that may have taken effect before this time. */
  readonly absent: (time: number) => number | undefined
  readonly barriers: Ratchet<Barrier>
  /** Those for a value that was made from the key. To that, `expire` is a change too. */
  readonly barriersOutside: () => Ratchet<Barrier>
  /** The calls of `set` that were given this version, or any version without a row. */
  readonly sets: (answer: string) => ReadonlyArray<Ended<Call>>
}

const versionOf = (call: Call, key: string) => call.versions?.[call.keys.indexOf(key)]

const makeRow = (evidence: Evidence, key: string, all: ReadonlyArray<Revision>) => {
  const version = (revision: Revision) => revision.version
  const revisions = new Map(all.map((revision) => [revision.version, revision]))
  const byEnd = new Ratchet(all, (revision) => revision.ended ?? Infinity, version)
  const gaps = all.filter((revision) => !revision.exists)
  const byBeginning = new Ratchet(gaps, (revision) => revision.began, version)
  const landed = (time: number) => byEnd.before(time)?.version ?? -Infinity

  /** A write that failed or died still keeps old values out, if its intent was there when its mutation landed. */
  const unfinished = (call: Ended<Call>, revision: Revision | undefined): Array<Barrier> => {
    const end = revision?.ended ?? Infinity
    const covered =
      // A renewal takes two round trips, and the filter's hold is a step ahead of it.
      end < call.ended + (2 * INTENT_MS) / 3 - 3 * evidence.history.roundTripMs &&
      evidence.faults([...CUT_OFF, "pause"], call.node, call.began, end).length === 0 &&
      evidence.losses(key, call.began, end).length === 0
    return covered ? [{ call, at: Math.max(end, call.ended), floor: revision!.version }] : []
  }

  const barriersOf = (call: Ended<Call>, outside = false): Array<Barrier> => {
    const own = versionOf(call, key)
    const { outcome } = call
    const succeeded = outcome?._tag === "Success"
    const unconfirmed = outcome?._tag === "Failure" && outcome.error === "StoreUnavailable"
    const barrier = (floor: number) => [{ call, at: call.ended, floor, owed: !succeeded }]
    if (isWrite(call)) {
      if (succeeded) return barrier(own ?? landed(call.began))
      return [...unfinished(call, revisions.get(own ?? NaN)), ...(unconfirmed && own !== undefined ? barrier(own) : [])]
    }
    // It starts no hold, so it may store what a replica says.
    if (call.member === "refresh")
      return succeeded ? barrier(landed(call.began - (evidence.history.replicaLagMs ?? 0))) : []
    // An invalidation that has begun cannot be called off.
    const begun = outcome?._tag === "Interrupted" && call.ended - call.began >= 1
    if (!succeeded && !unconfirmed && !begun) return []
    if (call.member === "set") return barrier(Math.min(own ?? -Infinity, landed(call.began)))
    // Its own node believes nothing older from the start, as if the change were owed.
    if (call.distrusts)
      return [{ call, at: call.began, floor: landed(call.began), owed: true }, ...barrier(landed(call.began))]
    const changes = outside && call.member === "expire"
    return changes || call.member.startsWith("invalidate") ? barrier(landed(call.began)) : []
  }

  const calls = evidence.callsOf(key).items
  const ratchet = (outside: boolean) =>
    new Ratchet(
      [...calls, ...evidence.clears.items].flatMap((call) => barriersOf(call, outside)),
      (barrier) => barrier.at,
      (barrier) => barrier.floor,
    )
  let outside: Ratchet<Barrier> | undefined
  const row: Row = {
    revisions,
    landed,
    absent: (time) => (all.length === 0 ? Infinity : byBeginning.before(time)?.version),
    barriers: ratchet(false),
    barriersOutside: () => (outside ??= ratchet(true)),
    sets: indexBy(
      calls.filter((call) => call.member === "set"),
      (call) => [revisions.get(versionOf(call, key) ?? NaN)?.exists ? `${versionOf(call, key)}` : "absent"],
      (group) => group,
    ),
  }
  return row
}

const known = new WeakMap<Evidence, (key: string) => Row>()

export const rowsOf = (evidence: Evidence): ((key: string) => Row) => {
  if (!known.has(evidence)) {
    const build = (revisions: ReadonlyArray<Revision>, key: string) => makeRow(evidence, key, revisions)
    known.set(
      evidence,
      indexBy(evidence.history.revisions, ({ key }) => [key], build),
    )
  }
  return known.get(evidence)!
}
