/**
 * What a watcher does once a second. It stays a member of the right consumer, and asks for a sweep for whatever no
 * trigger could record.
 *
 * @module
 */
import * as Effect from "effect/Effect"
import * as Equal from "effect/Equal"
import { backlogOf, type Consumer, oweSweep, sweepBacklog } from "../feed/batches.ts"
import { heartbeat, isSound, join, missedBetween } from "../feed/consumers.ts"
import type { Poller } from "../feed/poller.ts"
import type { Shape } from "../sql/shape.ts"
import { feedOf } from "../sql/tables.ts"
import { heading, literal, type Subject } from "../sql/text.ts"
import type { SqlError } from "../unstable.ts"
import type { Identity } from "./identity.ts"
import { type Finding, inspect, type Table } from "./inspect.ts"
import type { Report } from "./report.ts"

/** A little less than the time between two rounds, so that a consumer has one sweep for each however many processes it has. */
const BLIND_SWEEP_MS = 900
/** How far the waiting changes are counted where `maxRows` sets no bound. */
const COUNTED = 100_000

export interface UpkeepParts {
  readonly subject: Subject
  readonly poller: Poller
  readonly identity: Identity
  readonly report: Report
  readonly keepMs: number
}

export interface Upkeep {
  readonly round: Effect.Effect<void, SqlError>
  /** It has none before it has joined, or while the feed's tables cannot be used. */
  readonly consumer: () => Consumer | undefined
  /** The recorded columns that this watcher did not ask for. */
  readonly otherColumns: () => ReadonlyArray<string>
}

interface Standing {
  readonly shape: Shape
  readonly changes: number
  readonly ageSeconds: number
}

export const makeUpkeep = ({ subject, poller, identity, report, keepMs }: UpkeepParts): Upkeep => {
  const feed = feedOf(subject)
  const { connection } = poller
  const { query, json, transaction } = connection
  const inspection = inspect(query, subject)
  const counted = subject.maxRows === Infinity ? COUNTED : subject.maxRows + 1
  /** The consumer that it last joined. */
  let joined: Consumer | undefined
  let last: Finding | undefined
  /** Whether it has missed something that it has yet to ask a sweep for. */
  let owes = false

  /** Gives nothing if the consumer has lost its position. */
  const standingOf = Effect.fnUntraced(function* (consumer: Consumer) {
    const [standing] = yield* json<Standing>(`
      SELECT json_build_object('shape', shape, 'changes', changes,
        'ageSeconds', greatest(extract(epoch FROM clock_timestamp() - since), 0))::text
      FROM ${feed.consumers} c, LATERAL (${backlogOf(feed, counted)}) backlog WHERE id = ${literal(consumer.id)} AND passed IS NOT NULL AND ${isSound(feed)}`)
    if (standing === undefined) return undefined
    if (standing.changes > subject.maxRows) yield* sweepBacklog(connection, feed, consumer, subject.maxRows)
    yield* query(heartbeat(feed, consumer, keepMs))
    return standing
  })

  /** The new shape and its sweep are stored in one step. The stored one is read first, so it is never the newer. */
  const accountForShape = ({ id, source }: Consumer) =>
    transaction(
      Effect.gen(function* () {
        const mine = `id = ${literal(id)} AND passed IS NOT NULL`
        const [known] = yield* json<Shape>(`SELECT shape::text FROM ${feed.consumers} WHERE ${mine}`)
        const { table } = yield* inspection
        if (known === undefined || table?.source !== source || Equal.equals(known, table.shape)) return
        const missed = yield* missedBetween(connection, known, table.shape)
        yield* query(
          `WITH moved AS (UPDATE ${feed.consumers} SET shape = $2::text::jsonb WHERE ${mine} AND shape = $1::text::jsonb RETURNING id)
           ${oweSweep(feed, `SELECT id FROM moved WHERE ${missed}`)}`,
          JSON.stringify(known),
          JSON.stringify(table.shape),
        )
      }),
    )

  const sweepBlindly = ({ id }: Consumer) =>
    transaction(
      query(`
        WITH due AS (
          UPDATE ${feed.consumers} SET blind_at = now()
          WHERE id = ${literal(id)} AND coalesce(blind_at < now() - interval '${BLIND_SWEEP_MS} ms', true) RETURNING id
        ) ${oweSweep(feed, `SELECT id FROM due WHERE NOT EXISTS (SELECT FROM ${feed.batches} WHERE consumer = due.id AND lane = 'sweep')`)}`),
    )

  const stayJoined = Effect.fnUntraced(function* (
    lineage: string,
    { source, shape }: Table,
    standing: Standing | undefined,
  ) {
    const wanted = identity.consumerOf(source, lineage)
    if (wanted === undefined) {
      return yield* report.incident("store", "the cache's store is down. The watcher starts when it is back.")
    }
    if (joined !== undefined && (standing === undefined || joined.source !== source)) owes = true
    if (wanted.id === joined?.id && !owes) return
    const newcomer = { ...wanted, source, keepMs, mustSweep: owes }
    yield* poller.joining.withPermit(
      Effect.suspend(() => join(connection, feed, { ...newcomer, siblings: identity.siblings() }, shape)),
    )
    joined = { id: wanted.id, source }
    owes = false
  })

  const tell = ({ problem, blind, lineage, table }: Finding) => {
    const meanwhile =
      lineage === undefined || table?.mayRecord === false
        ? " All is swept once it is repaired."
        : " Until then onAll runs every second."
    if (problem !== undefined) return report.incident("setup", problem + (blind ? meanwhile : ""))
    return last?.problem === undefined ? Effect.void : Effect.logInfo(`${heading(subject)}the set-up is whole again.`)
  }

  const round = Effect.gen(function* () {
    yield* identity.refresh
    const before = joined
    const [finding, standing] = yield* transaction(
      Effect.gen(function* () {
        const finding = yield* inspection
        return [finding, finding.lineage !== undefined && before ? yield* standingOf(before) : undefined] as const
      }),
    )
    const { lineage, table, blind } = finding
    yield* Effect.andThen(report.up(finding.problem === undefined), tell(finding))
    // The last sweep comes when sight is back.
    if (last?.blind && !blind) owes = true
    last = finding
    if (lineage === undefined) return

    if (table !== undefined) yield* stayJoined(lineage, table, standing)
    if (joined === undefined) return
    if (standing !== undefined) yield* report.backlog(standing.changes, standing.ageSeconds)
    if (table !== undefined && !Equal.equals(standing?.shape, table.shape)) yield* accountForShape(joined)
    if (blind) yield* sweepBlindly(joined)
  })

  return {
    round,
    consumer: () => (last?.lineage === undefined ? undefined : joined),
    otherColumns: () => last?.table?.recorded?.filter((name) => !subject.columnNames.includes(name)) ?? [],
  }
}
