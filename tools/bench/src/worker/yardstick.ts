/**
 * An application that sends the yardstick's calls, with no cache, with one that invalidates by table, or with tracking.
 *
 * @module
 */
import { PgClient } from "@effect/sql-pg"
import { Pipeline, withLocalTier } from "@seawall/core"
import { Postgres, withSqlTracking } from "@seawall/postgres"
import { RedisStore } from "@seawall/redis"
import { Array as Arr, Context, Effect, Layer, Option, Random, Redacted, Schema, type Scope } from "effect"
import { SqlClient } from "effect/sql"
import { Redis } from "ioredis"
import { draw, drawKind, type Kind, READS, type Size, TABLES, WRITES } from "../yardstick.ts"

/** One run, on a new copy of the tables and an empty Redis. */
export interface Job {
  readonly way: keyof typeof ways
  readonly postgres: string
  /** The same database for a role whose statements are not counted, and which may read `pg_stat_statements`. */
  readonly inspector: string
  readonly redis: string
  readonly size: Size
  readonly calls: number
  readonly writeShare: number
  readonly inFlight: number
}

/** What the second half of a job's calls came to. */
export interface Outcome {
  readonly calls: number
  readonly reads: number
  readonly hits: number
  readonly seconds: number
  /** All that the application's role sent, by the server's count. */
  readonly statements: number
  readonly writeMs: ReadonlyArray<number>
  /** Cached answers that were compared with the database, and those that differed. */
  readonly checked: number
  readonly wrong: number
}

interface Call {
  readonly kind: Kind
  readonly params: ReadonlyArray<number | string>
}

interface Application {
  readonly read: (call: Call) => Effect.Effect<unknown, unknown>
  readonly write: (call: Call) => Effect.Effect<unknown, unknown>
  /** The answer that is cached, which this neither loads nor counts. */
  readonly cached: (call: Call) => Effect.Effect<Option.Option<unknown>, unknown>
  readonly hits: Effect.Effect<number>
}

type Way = (job: Job) => Effect.Effect<Application, unknown, SqlClient.SqlClient | Scope.Scope>

const TRACKING = { name: "yardstick", tables: TABLES }
const CALLS_BETWEEN_CHECKS = 1_000
const CHECKED_SHARE = 0.1

const sendOn =
  (sql: SqlClient.SqlClient) =>
  ({ kind, params }: Call) =>
    sql.unsafe<Schema.JsonObject>(kind.text, params)

const plain: Way = () =>
  SqlClient.SqlClient.useSync((sql) => ({
    read: sendOn(sql),
    write: sendOn(sql),
    cached: () => Effect.succeedNone,
    hits: Effect.succeed(0),
  }))

const STORE = `
  redis.call("SET", KEYS[1], ARGV[1])
  for i = 2, #KEYS do redis.call("SADD", KEYS[i], KEYS[1]) end`
const DROP = `
  for _, key in ipairs(redis.call("SMEMBERS", KEYS[1])) do redis.call("DEL", key) end
  redis.call("DEL", KEYS[1])`

/** Plain JSON in Redis, and for each table a set of the keys that a write of it deletes. */
const byTable: Way = Effect.fnUntraced(function* (job) {
  const send = sendOn(yield* SqlClient.SqlClient)
  const redis = yield* Effect.acquireRelease(
    Effect.sync(() => new Redis(job.redis)),
    (redis) => Effect.sync(() => redis.disconnect()),
  )
  const [store, drop] = yield* Effect.forEach([STORE, DROP], (script) =>
    Effect.promise(() => redis.script("LOAD", script) as Promise<string>),
  )
  const keyOf = ({ kind, params }: Call) => `${kind.name}:${params}`
  const cached = (call: Call) =>
    Effect.promise(async () => Option.map(Option.fromNullOr(await redis.get(keyOf(call))), (text) => JSON.parse(text)))
  let hits = 0
  return {
    read: Effect.fnUntraced(function* (call) {
      const found = yield* cached(call)
      if (Option.isSome(found)) return void hits++
      const text = JSON.stringify(yield* send(call))
      const keys = [keyOf(call), ...call.kind.tables]
      yield* Effect.promise(() => redis.evalsha(store!, keys.length, ...keys, text))
    }),
    write: (call) =>
      Effect.andThen(
        send(call),
        Effect.promise(() => redis.evalsha(drop!, 1, call.kind.tables[0]!)),
      ),
    cached,
    hits: Effect.sync(() => hits),
  }
})

const tracked = (local: boolean): Way =>
  Effect.fnUntraced(function* (job) {
    const services = yield* Layer.build(
      Layer.provideMerge(Postgres.layer(TRACKING), RedisStore.layer({ url: job.redis, timeout: "10 seconds" })),
    )
    const send = sendOn(Context.get(services, SqlClient.SqlClient))
    const caches = yield* Effect.forEach(READS, (kind) => {
      const pipeline = Pipeline.make({
        name: kind.name,
        key: Schema.Array(Schema.Union([Schema.Int, Schema.String])),
        value: Schema.Json,
        ttl: "1 hour",
        lookup: (params) => send({ kind, params }),
      }).pipe(withSqlTracking())
      const tier = withLocalTier({ ttl: "1 hour" })
      return Effect.provideContext(Pipeline.build(local ? pipeline.pipe(tier) : pipeline), services)
    })
    const cacheOf = ({ kind }: Call) => caches[READS.indexOf(kind)]!
    return {
      read: (call) => cacheOf(call).get(call.params),
      write: send,
      cached: (call) => cacheOf(call).getSuccess(call.params),
      hits: Effect.map(
        Effect.forEach(caches, ({ stats }) => stats),
        (all) => all.reduce((sum, { localHits, storeHits }) => sum + localHits + storeHits, 0),
      ),
    }
  })

const ways = {
  plain,
  triggers: ((job) => Effect.andThen(Postgres.install(TRACKING), plain(job))) as Way,
  byTable,
  tracked: tracked(false),
  local: tracked(true),
}

const connect = (url: string, maxConnections: number) =>
  Effect.map(Layer.build(PgClient.layer({ url: Redacted.make(url), maxConnections })), Context.get(SqlClient.SqlClient))

/** Every way gets the same calls. */
const callsOf = ({ calls, writeShare, size }: Job) =>
  Random.Random.useSync((generator) => {
    const random = () => generator.nextDoubleUnsafe()
    return Arr.makeBy(calls, (): Call => {
      const kind = drawKind(random, random() < writeShare ? WRITES : READS)
      return { kind, params: kind.params(draw(random, size)) }
    })
  }).pipe(Random.withSeed("yardstick"))

const isRead = ({ kind }: Call) => READS.includes(kind)

const play = Effect.fnUntraced(function* (job: Job) {
  // The feed takes up to two connections.
  const sql = yield* connect(job.postgres, job.inFlight + 2)
  const inspector = yield* connect(job.inspector, 1)
  const application = yield* Effect.provideService(ways[job.way](job), SqlClient.SqlClient, sql)
  const statements = Effect.map(
    inspector<{ calls: number }>`
      SELECT sum(calls)::float8 AS calls FROM pg_stat_statements(false) WHERE userid <> current_user::regrole`,
    ([row]) => row!.calls,
  )
  const writeMs: Array<number> = []
  const timedWrite = (call: Call) =>
    Effect.suspend(() => {
      const began = performance.now()
      return Effect.map(application.write(call), () => writeMs.push(performance.now() - began))
    })
  const sendAll = (calls: ReadonlyArray<Call>, write: Application["write"]) =>
    Effect.forEach(calls, (call) => (isRead(call) ? application.read(call) : write(call)), {
      concurrency: job.inFlight,
      discard: true,
    })

  const [warmUp, counted] = Arr.splitAt(yield* callsOf(job), job.calls / 2)
  yield* sendAll(warmUp, application.write)
  const sums = { hits: 0, seconds: 0, statements: 0, checked: 0, wrong: 0 }
  for (const calls of Arr.chunksOf(counted, CALLS_BETWEEN_CHECKS)) {
    const before = { hits: yield* application.hits, statements: yield* statements, ms: performance.now() }
    yield* sendAll(calls, timedWrite)
    sums.seconds += (performance.now() - before.ms) / 1_000
    sums.statements += (yield* statements) - before.statements
    sums.hits += (yield* application.hits) - before.hits
    // The first reads have had the most writes after them.
    for (const call of calls.slice(0, calls.length * CHECKED_SHARE).filter(isRead)) {
      const cached = yield* application.cached(call)
      if (Option.isNone(cached)) continue
      sums.checked++
      if (JSON.stringify(cached.value) !== JSON.stringify(yield* sendOn(inspector)(call))) sums.wrong++
    }
  }
  return { ...sums, calls: counted.length, reads: counted.filter(isRead).length, writeMs } satisfies Outcome
})

/** Plays a job, and closes all that it opened. */
export const run = (job: Job): Promise<Outcome> => Effect.runPromise(Effect.scoped(play(job)))
