/**
 * Puts a watcher together: a loop for each lane, and one for the survey.
 *
 * @module
 */
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as References from "effect/References"
import type * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import * as Tracer from "effect/Tracer"
import { PostgresSetupError } from "../../PostgresSetupError.ts"
import { makeRowDecoder } from "../rows.ts"
import { heading, type Subject } from "../sql/text.ts"
import { database, explain, isSqlError, type Query, type SqlClient, type SqlError } from "../unstable.ts"
import { type Handlers, handleBatch } from "./batch.ts"
import { inspect } from "./inspect.ts"
import { type Lane, makeOutbox } from "./outbox.ts"
import { makeReport } from "./report.ts"
import { makeSurvey } from "./survey.ts"

const RETRY_POLL_MS = 500
const SURVEY_MS = 1_000
/** With many partitions or a long outbox, surveys still take no more than this share of one connection's time. */
const SURVEY_SHARE = 0.05
const LONGEST_SURVEY_PAUSE_MS = 10_000
const AFTER_FAILURE_MS = 500
/** A connection that has gone silent would otherwise stop its loop for good. */
const STATEMENT_MS = 30_000

export interface Settings {
  readonly pollMs: number
  readonly batchSize: number
  readonly timeoutMs: number
  readonly attempts: number
}

export const startWatcher = <Row, R>(
  subject: Subject & { readonly columns: Schema.Decoder<Row> },
  settings: Settings,
  handlers: Handlers<Row, R>,
): Effect.Effect<void, PostgresSetupError | SqlError, SqlClient | Scope.Scope | R> =>
  Effect.gen(function* () {
    const client = yield* database
    const { problem, installation } = yield* inspect(client.query, subject)
    if (problem !== undefined || installation === undefined) {
      return yield* new PostgresSetupError({ message: heading(subject) + problem })
    }

    // Twenty polls a second would drown an application's traces.
    const query: Query = (...statement) =>
      client.query(...statement).pipe(
        Effect.timeoutOrElse({
          duration: STATEMENT_MS,
          orElse: () => Effect.die(new Error("a statement got no answer")),
        }),
        Effect.provideService(References.TracerEnabled, false),
      )
    const report = yield* makeReport(subject.name, installation.label, heading(subject))
    yield* report.up(true)
    const outbox = makeOutbox(query, installation.outbox)
    const parts = {
      ...settings,
      ...handlers,
      outbox,
      report,
      decode: makeRowDecoder(subject.columns, installation.zoneless),
    }

    /** A round gives how long to pause after it. */
    const poll = Effect.fnUntraced(function* (lane: Lane, pauseMs: number) {
      const batch = yield* outbox.take(lane, settings.batchSize)
      if (batch.length > 0) yield* handleBatch(parts, lane, batch)
      // Pausing after a part of a batch lets the next one fill, which spares the database.
      return batch.length === settings.batchSize ? 0 : pauseMs
    })
    const survey = Effect.map(Effect.timed(makeSurvey({ query, subject, installation, outbox, report })), ([took]) =>
      Math.min(Math.max(SURVEY_MS, Duration.toMillis(took) / SURVEY_SHARE), LONGEST_SURVEY_PAUSE_MS),
    )

    const recover = Effect.fnUntraced(function* (cause: Cause.Cause<SqlError>) {
      const error = Cause.squash(cause)
      const why = isSqlError(error) ? explain(error) : String(error)
      yield* report.up(false)
      yield* report.incident("database", `the outbox cannot be used (${why}). The watcher keeps trying.`)
      return AFTER_FAILURE_MS
    })

    // The loops outlast any transaction or span that `watch` was called in.
    const context = Context.omit(Tracer.ParentSpan)(client.outsideTransaction(yield* Effect.context<R>()))
    for (const round of [poll("fresh", settings.pollMs), poll("retry", RETRY_POLL_MS), survey]) {
      yield* Effect.catchCause(round, recover).pipe(
        Effect.flatMap(Effect.sleep),
        Effect.forever,
        (loop) => Effect.updateContext<never, never, R, never>(loop, () => context as Context.Context<R>),
        Effect.interruptible,
        Effect.forkScoped,
      )
    }
  })
