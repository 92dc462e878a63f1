/**
 * A watcher's regular look at the catalog and the outbox. It asks for a sweep for whatever no trigger could record.
 *
 * @module
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Equal from "effect/Equal"
import { mayHaveMissed } from "../sql/shape.ts"
import { heading, type Subject } from "../sql/text.ts"
import type { Query, SqlError } from "../unstable.ts"
import { type Installation, inspect } from "./inspect.ts"
import type { Outbox } from "./outbox.ts"
import type { Report } from "./report.ts"

/** While changes go unrecorded, this bounds how long they stay unseen. */
const BLIND_SWEEP_MS = 10_000

export interface SurveyParts {
  readonly query: Query
  readonly subject: Subject
  readonly installation: Installation
  readonly outbox: Outbox
  readonly report: Report
}

/** The new shape and its sweep are stored in one step, by one of the watchers that saw them. */
const accountFor = Effect.fnUntraced(function* (query: Query, { outbox, known, present }: Installation) {
  if (Equal.equals(known, present)) return
  const added = Object.keys(present.members).filter((oid) => !(oid in known.members))
  // A table keeps the file that is named after it until it is truncated or rewritten.
  const unused = yield* query(
    `SELECT oid::text FROM pg_class WHERE oid = ANY ($1::text::oid[])
     AND CASE WHEN oid <> ALL ($1::text::oid[]) THEN false WHEN relkind = 'p' THEN true ELSE relfilenode = oid AND pg_relation_size(oid) = 0 END`,
    `{${added.join(",")}}`,
  )
  yield* query(
    `WITH moved AS (UPDATE ${outbox}_state SET shape = $2::text::jsonb WHERE shape = $1::text::jsonb RETURNING 1)
     INSERT INTO ${outbox} (by_row) SELECT false FROM moved WHERE ${mayHaveMissed(known, present, unused)}`,
    JSON.stringify(known),
    JSON.stringify(present),
  )
})

export const makeSurvey = ({
  query,
  subject,
  installation,
  outbox,
  report,
}: SurveyParts): Effect.Effect<void, SqlError> => {
  let blindSweepAt: number | undefined
  let troubled = false

  return Effect.gen(function* () {
    const finding = yield* inspect(query, subject)
    const moved = finding.installation !== undefined && finding.installation.outbox !== installation.outbox
    const problem = moved ? "that name now means a table with another outbox. Restart the watcher." : finding.problem
    const blind = moved || finding.blind
    yield* report.up(problem === undefined)
    if (problem !== undefined) {
      const meanwhile = blind
        ? ` Until then onAll runs every ${BLIND_SWEEP_MS / 1000} seconds, if the outbox can be used.`
        : ""
      yield* report.incident("setup", problem + meanwhile)
    } else if (troubled) yield* Effect.logInfo(`${heading(subject)}the set-up is whole again.`)
    troubled = problem !== undefined

    if (finding.installation !== undefined && !moved) yield* accountFor(query, finding.installation)
    const now = yield* Clock.currentTimeMillis
    if (blind) blindSweepAt ??= now
    // The last sweep comes when sight is back: a new installation has no earlier shape to differ from.
    if (blindSweepAt !== undefined && (!blind || Math.abs(now - blindSweepAt) >= BLIND_SWEEP_MS)) {
      yield* outbox.requestSweep
      blindSweepAt = blind ? now : undefined
    }

    const { rows, ageSeconds, sweeps } = yield* outbox.measure
    yield* report.backlog(rows, ageSeconds)
    if (rows > subject.maxRows && sweeps === 0) yield* outbox.requestSweep
    yield* outbox.tidy
  })
}
