/**
 * Puts a watcher together: a loop for each lane, which the poller wakes, and one for its upkeep.
 *
 * @module
 */
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import type * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import * as Tracer from "effect/Tracer"
import { PostgresSetupError } from "../../PostgresSetupError.ts"
import { type Lane, makeBatches, WAITING_LANES } from "../feed/batches.ts"
import { within } from "../feed/connection.ts"
import { AFTER_FAILURE_MS, openPoller } from "../feed/poller.ts"
import { neverFitting } from "../fit.ts"
import { makeRowDecoder } from "../rows.ts"
import { feedOf } from "../sql/tables.ts"
import { heading, type Subject } from "../sql/text.ts"
import { type Database, database, isSqlError, type SqlClient, type SqlError, serverMessage } from "../unstable.ts"
import { FIRST_PAUSE_MS, type Handlers, handleBatch } from "./batch.ts"
import { makeIdentity } from "./identity.ts"
import { inspect, type Table } from "./inspect.ts"
import { makeReport } from "./report.ts"
import { makeUpkeep } from "./upkeep.ts"

/** A table is busy while this many changes come in one poll. */
const BUSY_ROWS = 100
const UPKEEP_MS = 1_000
/** With many partitions or a long backlog, upkeep slows down to about this share of one connection's time. */
const UPKEEP_SHARE = 0.2
/** A round that was slow only for a busy pool must not put off the next for long. This is also half the least `keepFor`. */
const LONGEST_UPKEEP_PAUSE_MS = 2_500
/** How long `watch` waits to have joined and swept. Nothing is lost if that takes longer. */
const START_MS = 3_000
/** How long a watcher that is closing tries to give its batches back. Their leases would end by themselves. */
const FAREWELL_MS = 2_000

export interface Settings {
  readonly pollMs: number
  readonly batchSize: number
  readonly timeoutMs: number
  readonly attempts: number
  readonly keepMs: number
  /** Where `watch` was called. */
  readonly site: string
  /** All that tells its handlers from others. */
  readonly signature: string
}

type Watched<Row> = Subject & { readonly columns: Schema.Decoder<Row> }

const check = Effect.fnUntraced(function* ({ query }: Database, subject: Watched<unknown>) {
  const refuse = (why: string) => new PostgresSetupError({ message: heading(subject) + why })
  const { problem, table } = yield* inspect(query, subject)
  if (problem !== undefined) return yield* refuse(problem)
  const column = neverFitting(subject.columns, table!.columns)
  if (column === undefined) return table!
  return yield* refuse(
    `the column "${column.name}" is of type ${column.type}, which its field in \`columns\` can never read, so every change would cause a sweep. Give it the Schema of that type, or one that converts, such as Schema.NumberFromString.`,
  )
})

/** Gives an effect that waits until the watcher has joined, and has made any sweep that it starts with. */
const run = <Row, R>(
  client: Database,
  subject: Watched<Row>,
  table: Table,
  settings: Settings,
  handlers: Handlers<Row, R>,
) =>
  Effect.gen(function* () {
    const report = yield* makeReport(subject.name, table.label, heading(subject))
    yield* report.up(true)
    const poller = yield* openPoller(client, subject)
    const identity = yield* makeIdentity(settings.signature)
    const upkeep = makeUpkeep({ subject, poller, identity, report, keepMs: settings.keepMs })
    const batches = makeBatches(poller.connection, feedOf(subject), settings.batchSize)
    const zoneless = table.columns.filter((column) => column.zoneless).map(({ name }) => name)
    const parts = { ...settings, ...handlers, batches, report, decode: makeRowDecoder(subject.columns, zoneless) }

    const context = yield* Effect.context<never>()
    const failed = (cause: Cause.Cause<SqlError>) => {
      const error = Cause.squash(cause)
      const why = isSqlError(error) ? [error.message, serverMessage(error) ?? []].flat().join(": ") : String(error)
      const log = report.incident("database", `the outbox cannot be used (${why}). The watcher keeps trying.`)
      return Effect.provideContext(Effect.andThen(report.up(false), log), context)
    }
    const orPause = (effect: Effect.Effect<unknown, SqlError, R>) =>
      Effect.catchCause(effect, (cause) => Effect.andThen(failed(cause), Effect.sleep(AFTER_FAILURE_MS)))

    let storeIsDown = false
    let busy = false
    const work = Effect.fnUntraced(function* (lane: Lane) {
      do {
        const consumer = upkeep.consumer()
        const batch = consumer && (yield* batches.take(consumer, lane, upkeep.otherColumns()))
        if (batch === undefined) return
        if (lane === "fresh") busy = batch.changes.length >= BUSY_ROWS
        storeIsDown = yield* handleBatch(parts, lane, batch)
        if (storeIsDown) yield* Effect.sleep(FIRST_PAUSE_MS)
      } while (lane !== "fresh")
    })

    const start = (loop: Effect.Effect<unknown, never, R>) => Effect.forkScoped(Effect.interruptible(loop))
    yield* Effect.addFinalizer(() => Effect.ignoreCause(Effect.interruptible(within(FAREWELL_MS, batches.release))))
    const due = new Map((["fresh", ...WAITING_LANES] as const).map((lane) => [lane, Latch.makeUnsafe()]))
    for (const [lane, latch] of due) {
      yield* start(Effect.forever(Effect.andThen(latch.await, Effect.andThen(latch.close, orPause(work(lane))))))
    }
    yield* poller.listen({
      pollMs: settings.pollMs,
      isBusy: () => busy,
      consumer: upkeep.consumer,
      failed,
      found: ({ lanes, setBack, justCut }) => {
        busy &&= lanes.length > 0 || justCut
        // In an outage one batch finds out when it is over. More would only pile up.
        for (const lane of lanes) if (!(lane === "fresh" && storeIsDown && setBack)) due.get(lane)!.openUnsafe()
      },
    })

    const [joined, swept] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
    const round = Effect.flatMap(Effect.timed(Effect.ensuring(upkeep.round, joined.open)), ([took]) =>
      Effect.sleep(Math.min(Math.max(UPKEEP_MS, Duration.toMillis(took) / UPKEEP_SHARE), LONGEST_UPKEEP_PAUSE_MS)),
    )
    yield* start(Effect.forever(orPause(round)))
    yield* start(Effect.andThen(joined.await, Effect.andThen(orPause(work("sweep")), swept.open)))
    return swept.await
  })

export const startWatcher = <Row, R>(
  subject: Watched<Row>,
  settings: Settings,
  handlers: Handlers<Row, R>,
): Effect.Effect<void, PostgresSetupError | SqlError, SqlClient | Scope.Scope | R> =>
  Effect.gen(function* () {
    const client = yield* database
    const table = yield* check(client, subject)
    // The loops outlast any transaction or span that `watch` was called in.
    const started = yield* Effect.updateContext(
      run(client, subject, table, settings, handlers),
      (context: Context.Context<Scope.Scope | R>) =>
        Context.omit(Tracer.ParentSpan)(client.outsideTransaction(context)) as Context.Context<Scope.Scope | R>,
    )
    // The caller's transaction may hold the only connection.
    if (!(yield* client.inTransaction)) yield* Effect.timeoutOption(started, START_MS)
  })
