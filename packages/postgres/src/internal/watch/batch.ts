/**
 * What becomes of a batch that a watcher has taken. A change is done with only after `onRows` has succeeded on all its
 * versions, or once a sweep is owed in its place.
 *
 * @module
 */
import { Time } from "@seawall/core"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Random from "effect/Random"
import * as Result from "effect/Result"
import type { Batch, Batches, Change, Lane, Remains } from "../feed/batches.ts"
import { LEASE_MS } from "../feed/connection.ts"
import type { RowDecoder } from "../rows.ts"
import type { SqlError } from "../unstable.ts"
import { call, type Outcome } from "./call.ts"
import type { Report } from "./report.ts"

export const FIRST_PAUSE_MS = 500
const LONGEST_PAUSE_MS = 30_000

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
  readonly batches: Batches
  readonly decode: RowDecoder<Row>
  readonly report: Report
  /** Where `watch` was called. */
  readonly site: string
  readonly timeoutMs: number
  readonly attempts: number
}

const again = ({ attempts }: Batch, changes: ReadonlyArray<Change>, outcome: Outcome): Remains["again"] => ({
  changes,
  excused: outcome === "outage",
  pauseMs: outcome === "outage" ? FIRST_PAUSE_MS : Time.backOff(attempts, FIRST_PAUSE_MS, LONGEST_PAUSE_MS),
})

const sweep = <Row, R>(parts: BatchParts<Row, R>, batch: Batch): Effect.Effect<Remains, never, R> =>
  // Clearing a large store may honestly take longer than the timeout, so each attempt gets more.
  Effect.flatMap(call(parts, "onAll", parts.onAll, parts.timeoutMs * batch.attempts), (outcome) =>
    outcome === "done" ? Effect.as(parts.report.swept, {}) : Effect.succeed({ again: again(batch, [], outcome) }),
  )

const handleRows = <Row, R>(parts: BatchParts<Row, R>, batch: Batch): Effect.Effect<Remains, never, R> => {
  const { decode, report, onRows, timeoutMs, attempts } = parts
  const rows = new Map<string, Row>()
  /** How each change fared, unless it is done. */
  const setbacks = new Map<Change, Outcome>()
  const fits = ({ versions }: Change) => versions.every((json) => rows.has(json))

  const decodeAll = Effect.gen(function* () {
    for (const json of new Set(batch.changes.flatMap(({ versions }) => versions))) {
      const row = yield* decode(json)
      if (Result.isSuccess(row)) rows.set(json, row.success)
      else yield* report.incident("misfit", `a row does not fit \`columns\`: ${row.failure}. onAll stands in for it.`)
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
      parts,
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

  return Effect.gen(function* () {
    if (batch.attempts > attempts) return { sweepInMs: 0 }
    yield* decodeAll
    if (batch.attempts === 1) yield* deliver(batch.changes)
    else yield* bisect(yield* Random.shuffle(batch.changes), (yield* Clock.currentTimeMillis) + FIRST_PAUSE_MS * 2)
    const fitting = batch.changes.filter(fits)
    const left = fitting.filter((change) => setbacks.has(change))
    yield* report.handled(fitting.length - left.length)
    const outcome = left.some((change) => setbacks.get(change) === "failed") ? "failed" : "outage"
    return {
      again: left.length === 0 ? undefined : again(batch, left, outcome),
      // The sweep for a misfit waits a little, so that a stream of them shares one.
      sweepInMs: fitting.length < batch.changes.length ? FIRST_PAUSE_MS : undefined,
    }
  })
}

/** Gives whether the store was down. */
export const handleBatch = <Row, R>(
  parts: BatchParts<Row, R>,
  lane: Lane,
  batch: Batch,
): Effect.Effect<boolean, SqlError, R> => {
  // A renewal that fails costs at most a second delivery.
  const renewals = Effect.forever(Effect.delay(Effect.ignore(parts.batches.renew(batch)), LEASE_MS / 3))
  return Effect.flatMap(Effect.raceFirst((lane === "sweep" ? sweep : handleRows)(parts, batch), renewals), (remains) =>
    Effect.as(parts.batches.finish(batch, remains), remains.again?.excused === true),
  )
}
