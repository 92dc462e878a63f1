/**
 * What becomes of the changes that a watcher has taken. One leaves the outbox only after `onRows` has succeeded on all
 * its versions, or after a success of an `onAll` that began when it was already committed.
 *
 * @module
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Random from "effect/Random"
import * as Result from "effect/Result"
import type { RowDecoder } from "../rows.ts"
import type { SqlError } from "../unstable.ts"
import { call, type Outcome } from "./call.ts"
import { type Change, type Lane, LEASE_MS, type Outbox, type Return } from "./outbox.ts"
import type { Report } from "./report.ts"

const FIRST_PAUSE_MS = 500
const LONGEST_PAUSE_MS = 30_000
/** How long a watcher that is closing tries to give its rows back. Their lease would end by itself. */
const FAREWELL_MS = 500

/** One change of one row. An insert has no `before`, and a delete no `after`. */
export interface Edit<Row> {
  readonly before: Row | undefined
  readonly after: Row | undefined
}

export interface Handlers<Row, R> {
  readonly onRows: (rows: ReadonlyArray<Row>, edits: ReadonlyArray<Edit<Row>>) => Effect.Effect<unknown, unknown, R>
  readonly onAll: Effect.Effect<unknown, unknown, R>
}

export interface BatchParts<Row, R> extends Handlers<Row, R> {
  readonly outbox: Outbox
  readonly decode: RowDecoder<Row>
  readonly report: Report
  readonly timeoutMs: number
  readonly attempts: number
}

const returned = (change: Change, outcome: Outcome): Return =>
  outcome === "outage"
    ? { change, pauseMs: FIRST_PAUSE_MS, excused: true }
    : { change, pauseMs: Math.min(FIRST_PAUSE_MS * 2 ** (change.attempts - 1), LONGEST_PAUSE_MS) }

export const handleBatch = <Row, R>(
  { outbox, decode, report, onRows, onAll, timeoutMs, attempts }: BatchParts<Row, R>,
  lane: Lane,
  batch: ReadonlyArray<Change>,
): Effect.Effect<void, SqlError, R> => {
  const rows = new Map<string, Row>()
  /** How each change fared, unless it is done. */
  const setbacks = new Map<Change, Outcome>()
  const fits = ({ key, versions }: Change) => key.by_row && versions.every((json) => rows.has(json))

  const decodeAll = Effect.gen(function* () {
    for (const json of new Set(batch.flatMap(({ versions }) => versions))) {
      const row = yield* decode(json)
      if (Result.isSuccess(row)) rows.set(json, row.success)
      else if (lane === "fresh") {
        yield* report.incident("misfit", `a row does not fit \`columns\`: ${row.failure}. onAll stands in for it.`)
      }
    }
  })

  const deliver = Effect.fnUntraced(function* (changes: ReadonlyArray<Change>) {
    const versions = [...new Set(changes.flatMap(({ versions }) => versions))].filter((json) => rows.has(json))
    if (versions.length === 0) return "done"
    const edits = changes.filter(fits).map(({ versions, inserted }) => {
      const [before, after] = [...(inserted ? [undefined] : []), ...versions.map((json) => rows.get(json))]
      return { before, after }
    })
    const outcome = yield* call(
      report,
      "onRows",
      onRows(
        versions.map((json) => rows.get(json)!),
        edits,
      ),
      timeoutMs,
    )
    for (const change of changes) {
      if (outcome === "done") setbacks.delete(change)
      else setbacks.set(change, outcome)
    }
    return outcome
  })

  /** Parts the rows that fail from their neighbours. Both halves get a call even past the deadline, in case one hangs. */
  const bisect = (changes: ReadonlyArray<Change>, deadline: number): Effect.Effect<void, never, R> =>
    Effect.gen(function* () {
      const middle = Math.ceil(changes.length / 2)
      const failed: Array<ReadonlyArray<Change>> = []
      for (const half of [changes.slice(0, middle), changes.slice(middle)]) {
        if ((yield* deliver(half)) === "failed" && half.length > 1) failed.push(half)
      }
      for (const half of failed) if ((yield* Clock.currentTimeMillis) < deadline) yield* bisect(half, deadline)
    })

  // Misfits wait for the retry lane, so a stream of them costs one `onAll` for each of its rounds.
  const needsSweep = (change: Change) =>
    !change.key.by_row || (lane === "retry" && (!fits(change) || change.attempts > attempts))

  /** Gives the last step, which must not overlap a renewal: it would pass over the rows that the renewal has locked. */
  const work = Effect.gen(function* () {
    yield* decodeAll
    const causes = batch.filter(needsSweep)
    let swept: Outcome = "failed"
    if (causes.length > 0) {
      const removeCovered = yield* outbox.prepareSweep
      // Clearing a large store may honestly take longer than the timeout, so each attempt gets more.
      swept = yield* call(report, "onAll", onAll, timeoutMs * causes[0]!.attempts)
      if (swept === "done") return Effect.all([report.swept, outbox.remove(batch), removeCovered])
    }
    if (lane === "fresh") yield* deliver(batch)
    else yield* bisect(yield* Random.shuffle(batch), (yield* Clock.currentTimeMillis) + FIRST_PAUSE_MS * 2)
    for (const change of batch) if (!fits(change)) setbacks.set(change, swept)
    const done = batch.filter((change) => !setbacks.has(change))
    const returns = Array.from(setbacks, ([change, outcome]) => returned(change, outcome))
    return Effect.all([outbox.remove(done), report.handled(done.length), outbox.putBack(returns)])
  })

  // A renewal that fails costs at most a second delivery.
  const renewals = Effect.forever(Effect.delay(Effect.ignore(outbox.renew(batch)), LEASE_MS / 3))
  const farewell = Effect.suspend(() => outbox.putBack(batch.map((change) => ({ change, pauseMs: 0, excused: true }))))
  return Effect.raceFirst(work, renewals).pipe(
    Effect.onInterrupt(() => Effect.ignoreCause(Effect.timeout(Effect.interruptible(farewell), FAREWELL_MS))),
    Effect.flatten,
    Effect.asVoid,
  )
}
