/**
 * Puts `Postgres.layer` together.
 *
 * @module
 */
import { CacheStore, OpenStores } from "@seawall/core"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Tracer from "effect/Tracer"
import { PostgresSetupError } from "../../PostgresSetupError.ts"
import { loadParser } from "../analysis/parser.ts"
import { type Ask, Refusal } from "../analysis/terms.ts"
import { openPoller } from "../feed/poller.ts"
import { feedOf } from "../sql/tables.ts"
import { heading, type Subject } from "../sql/text.ts"
import { beneath, type Database, database, SqlClient, type SqlError } from "../unstable.ts"
import { inspect } from "../watch/inspect.ts"
import { makeReport } from "../watch/report.ts"
import { wrapClient } from "./client.ts"
import { type EraParts, makeEras } from "./eras.ts"
import { startFollower } from "./follower.ts"
import { makeInvalidator } from "./invalidator.ts"
import { makeLookups } from "./lookups.ts"
import { SqlTracking } from "./service.ts"
import { makeSteps } from "./steps.ts"

type Subjects = readonly [Subject, ...Array<Subject>]

const check = Effect.fnUntraced(function* ({ query }: Database, subject: Subject) {
  const { problem, table } = yield* inspect(query, subject)
  if (problem !== undefined) return yield* new PostgresSetupError({ message: heading(subject) + problem })
  const recorded = subject.tracking!.ignore.filter((column) => !table!.terms!.ignored.includes(column))
  if (recorded.length > 0) {
    yield* Effect.logWarning(
      `${heading(subject)}changes of ${JSON.stringify(recorded)} still invalidate, as an earlier release or a watcher has asked for them. Once none needs them, uninstall the table and install it again.`,
    )
  }
  return { label: table!.label, bloom: subject.tracking!.bloom }
})

const start = Effect.fnUntraced(function* (feedDatabase: Database, subjects: Subjects, listed: EraParts["listed"]) {
  const client = yield* SqlClient
  const [{ name }] = subjects
  const feed = feedOf(subjects[0])
  const report = yield* makeReport(name, "(tracked)", `Changes "${name}": `)
  yield* report.up(true)
  const parse = yield* loadParser
  const poller = yield* openPoller(feedDatabase, subjects[0])
  const [store] = yield* OpenStores.list
  const parts = { feed, store: store!, invalidator: yield* makeInvalidator }
  const eras = yield* makeEras({ ...parts, connection: poller.connection, parse, listed })
  const filtered = subjects.flatMap(({ tracking }) => tracking!.bloom?.cache ?? [])
  const follower = yield* startFollower({ ...parts, poller, eras, report, filtered })
  const ask: Ask = (text, params) => beneath(client).unsafe(text, params).values
  const lookups = makeLookups(feed, eras, ask)
  const clientParts = { follower, lookups, stepsOf: yield* makeSteps(parse) }
  const { sql, state } = wrapClient(client, clientParts)

  return SqlTracking.of({
    scheme: feed.prefix,
    store: yield* CacheStore,
    sql,
    filtered,
    track: lookups.track,
    parts: clientParts,
    settle: client.afterCommit(follower.settle("schema")),
    explain: (text, params) =>
      Effect.map(state, ({ settings }) => {
        const era = eras.forLoad()
        const found = era instanceof Refusal ? era : era.analyst.explain({ text, params, settings })
        if (found instanceof Refusal) return `Not stored: ${found.why}`
        return found.length === 0 ? "It reads no table." : found.join("\n")
      }),
  })
})

/** The Layer's services: its own, and its client in the place of each that is the wrapped one, such as `PgClient`. */
export const startTracking: (
  subjects: Subjects,
  install: Effect.Effect<void, PostgresSetupError | SqlError, SqlClient>,
) => Effect.Effect<
  Context.Context<SqlClient | SqlTracking>,
  PostgresSetupError | SqlError,
  SqlClient | CacheStore | Scope.Scope
> = Effect.fnUntraced(function* (
  subjects: Subjects,
  install: Effect.Effect<void, PostgresSetupError | SqlError, SqlClient>,
) {
  const feedDatabase = yield* database
  const [standby] = yield* feedDatabase.query("SELECT pg_is_in_recovery()::text")
  if (standby !== "true") yield* install
  const listed = standby === "true" ? [] : yield* Effect.forEach(subjects, (subject) => check(feedDatabase, subject))
  // The loops outlast any span that the Layer is built in. They wait for a real database, so they go by the real clock.
  const tracking = yield* Effect.updateContext(
    start(feedDatabase, subjects, listed),
    (context: Context.Context<SqlClient | CacheStore | Scope.Scope>) =>
      Context.omit(Tracer.ParentSpan, Clock.Clock)(feedDatabase.outsideTransaction(context)) as typeof context,
  )
  const client = yield* SqlClient
  const places = [...(yield* Effect.context<never>()).mapUnsafe].filter(([, service]) => service === client)
  const clients = Context.makeUnsafe<SqlClient>(new Map(places.map(([key]) => [key, tracking.sql])))
  return Context.add(clients, SqlTracking, tracking)
})
