import { CacheError } from "@seawall/core"
import { Deferred, Effect, Exit, Fiber, Latch, Scope } from "effect"
import { expect } from "vitest"
import { Postgres } from "../src/index.ts"
import { NOW, rowsIn } from "../src/internal/feed/ranges.ts"
import {
  as,
  changesOf,
  eventually,
  feed,
  ITEMS,
  installAndLeave,
  installAndObserve,
  items,
  metric,
  observe,
  onPostgres,
  quietFor,
  range,
} from "./support.ts"

const insert = (from, to) => `INSERT INTO items SELECT generate_series(${from}, ${to})`
const has = (rows, wanted) => rows.some(({ id }) => id === wanted)

onPostgres("while a trigger is off, a watcher says so and calls onAll", function* ({ run, logs, logged }) {
  yield* run(ITEMS)
  const seen = yield* installAndObserve(items)
  yield* run("ALTER TABLE items DISABLE TRIGGER USER")
  yield* seen.swept((sweeps) => sweeps > 2, "at once, and again later")
  expect([yield* metric("seawall_postgres_up"), logs]).toEqual([0, [expect.stringContaining("is disabled")]])
  const before = seen.sweeps
  yield* Effect.andThen(Postgres.install(items), logged("whole again"))
  yield* seen.swept((sweeps) => sweeps > before)
  expect(yield* metric("seawall_postgres_up")).toBe(1)
})

onPostgres("onAll covers only what was committed when it began", function* ({ sql, run, drained }) {
  yield* run(ITEMS)
  const [written, sweeping, committed] = [Latch.makeUnsafe(), Latch.makeUnsafe(), Latch.makeUnsafe()]
  const changes = changesOf({ maxRows: 5 })
  const seen = yield* installAndObserve(changes, { onAll: Effect.andThen(sweeping.open, committed.await) })
  const late = yield* Effect.forkChild(
    sql.withTransaction(Effect.all([run(insert(1, 1)), written.open, sweeping.await])),
  )
  yield* Effect.all([
    written.await,
    run(`${insert(10, 20)} FROM pg_sleep(0.02)`),
    Fiber.join(late),
    run(insert(2, 2)),
    committed.open,
    drained,
  ])
  expect([seen.ids(), seen.sweeps]).toEqual([[1, 2], 1])
})

onPostgres("a backlog of more than maxRows goes to onAll", function* ({ run, drained }) {
  const changes = changesOf({ maxRows: 50 })
  yield* Effect.andThen(run(ITEMS), installAndLeave(changes))
  for (const step of range(0, 19)) yield* run(insert(step * 50, step * 50 + 49))
  const seen = yield* observe(changes, { batchSize: 1, onRows: () => Effect.sleep(50) })
  yield* drained
  expect(seen.sweeps).toBe(1)
})

for (const [how, misbehave, words] of [
  ["fails", () => Effect.fail(new TypeError("secret")), "onRows failed (TypeError at"],
  ["throws", () => JSON.parse("secret"), "onRows failed (SyntaxError at"],
  ["never ends", () => Effect.uninterruptible(Effect.never), "onRows ran past its"],
]) {
  onPostgres(`a handler that ${how} on one row is logged, and onAll stands in`, function* ({ run, drained, logs }) {
    yield* run(ITEMS)
    const onRows = (rows) => (has(rows, 3) ? misbehave() : Effect.void)
    const seen = yield* installAndObserve(items, { onRows, attempts: 3, timeout: 200 })
    yield* Effect.andThen(run(insert(1, 4)), drained)
    expect([seen.ids(), seen.sweeps]).toEqual([[1, 2, 4], 1])
    expect(logs).toEqual([expect.stringContaining(words)])
    expect(logs[0]).not.toContain("secret")
  })
}

onPostgres(
  "where onAll fails too, only a sweep for the bad row stays, and the metrics show it",
  function* ({ run, values, drained }) {
    yield* run(ITEMS)
    let broken = true
    const failIf = (bad) => Effect.suspend(() => (bad && broken ? Effect.fail("no") : Effect.void))
    const scope = yield* Scope.fork(yield* Effect.scope)
    const handlers = { onRows: (rows) => failIf(has(rows, 10)), onAll: failIf(true), attempts: 3 }
    const seen = yield* Scope.provide(installAndObserve(items, handlers), scope)
    yield* run(insert(1, 16))
    yield* eventually(values(`SELECT lane FROM ${feed.batches}`), (lanes) => expect(lanes).toEqual(["sweep"]))
    expect(seen.ids()).toEqual(range(1, 16).filter((id) => id !== 10))
    const labels = { name: "shop", table: "public.items" }
    const gauges = Effect.all(["rows", "age_seconds"].map((name) => metric(`seawall_postgres_outbox_${name}`, labels)))
    yield* eventually(gauges, ([rows, age]) => expect([rows, age > 1]).toEqual([1, true]))
    expect(yield* metric("seawall_postgres_rows_total")).toBe(15)

    broken = false
    yield* Effect.andThen(
      drained,
      eventually(gauges, (values) => expect(values).toEqual([0, 0])),
    )
    expect([seen.sweeps, yield* metric("seawall_postgres_sweeps_total")], "and one at its start").toEqual([1, 2])
    yield* Scope.close(scope, Exit.void)
    expect(yield* metric("seawall_postgres_up")).toBeUndefined()
  },
)

onPostgres("an outage of the store uses up no attempt, even inside another error", function* ({ run, drained }) {
  yield* run(ITEMS)
  const cause = new CacheError({ cache: "c", reason: { _tag: "StoreUnavailable", detail: "down", mutationRan: false } })
  let calls = 0
  const onRows = () => (++calls <= 3 ? Effect.die(new Error("mine", { cause })) : Effect.void)
  const seen = yield* installAndObserve(items, { onRows, attempts: 1 })
  yield* Effect.andThen(run(insert(1, 1)), drained)
  expect([seen.ids(), seen.sweeps]).toEqual([[1], 0])
})

onPostgres("a slow handler keeps its rows, holds no connection, and gives them back on closing", function* (database) {
  const { run, connect, drained, values } = database
  yield* run(ITEMS)
  const single = yield* connect({ maxConnections: 1 })
  const taken = yield* Deferred.make()
  const scope = yield* Scope.fork(yield* Effect.scope)
  const onRows = () => Effect.andThen(Deferred.succeed(taken, undefined), Effect.never)
  yield* installAndObserve(items, { onRows }).pipe(Scope.provide(scope), as(single))
  yield* Effect.andThen(run(insert(1, 1)), Deferred.await(taken))
  yield* Effect.andThen(single.unsafe(insert(2, 2)), quietFor(6_000))
  const batch = values(`SELECT concat(attempts, ' ', due_at > now()) FROM ${feed.batches}`)
  expect(yield* batch, "times taken, and whether it is held").toEqual(["1 t"])
  yield* Scope.close(scope, Exit.void)
  expect(yield* batch).toEqual(["0 f"])
  const heir = yield* observe(items)
  yield* drained
  expect([heir.ids(), heir.sweeps]).toEqual([[1, 2], 0])
})

onPostgres("a watcher that freezes before its COMMIT holds up nobody for long", function* ({ run, connect }) {
  yield* run(ITEMS)
  const sql = yield* connect()
  const [frozen, thawed] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
  const freeze = Effect.uninterruptible(Effect.andThen(frozen.open, thawed.await))
  const freezing = Object.assign((...parts) => sql(...parts), sql, {
    withTransaction: (body) =>
      sql.withTransaction(Effect.tap(body, (batch) => (batch?.changes?.length ? freeze : Effect.void))),
  })
  yield* Effect.addFinalizer(() => thawed.open)
  yield* Effect.scoped(Effect.all([as(freezing)(installAndObserve(items)), run(insert(1, 1)), frozen.await]))
  const heir = yield* observe(items)
  yield* eventually(heir.ids, (ids) => expect(ids).toEqual([1]))
})

onPostgres(
  "two watches in one process both get every change, though nothing tells their handlers apart",
  function* ({ run }) {
    yield* Effect.andThen(run(ITEMS), Postgres.install(items))
    const both = yield* Effect.all([observe(items), observe(items)], { concurrency: 2 })
    for (const seen of both) yield* seen.swept((sweeps) => sweeps > 0, "each has caches of its own to sweep")
    for (const id of range(1, 30)) yield* Effect.delay(run(insert(id, id)), 50)
    yield* eventually(
      () => both.map(({ ids }) => ids()),
      (ids) => expect(ids).toEqual([range(1, 30), range(1, 30)]),
    )
  },
)

onPostgres("the outbox empties beside a transaction that stays open, and is vacuumed", function* (database) {
  const { sql, psql, run, depth, values } = database
  yield* run(ITEMS)
  const seen = yield* installAndObserve(items)
  const [written, emptied] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
  const open = yield* Effect.forkChild(
    sql.withTransaction(Effect.all([run(insert(0, 0)), written.open, emptied.await])),
  )
  yield* Effect.andThen(written.await, psql(insert(1, 20_001)))
  const empty = eventually(Effect.delay(depth, 500), (rows) => expect(rows).toBe(0), 40_000)
  yield* Effect.all([empty, emptied.open, Fiber.join(open), empty])
  expect([seen.rows.length, seen.ids().length, seen.sweeps]).toEqual([20_002, 20_002, 0])
  expect(yield* values(`SELECT pg_stat_get_vacuum_count('${feed.outbox}'::regclass) > 0`)).toEqual([true])
})

onPostgres("a small transaction is not kept behind a large one that was cut with it", function* ({ run, drained }) {
  yield* Effect.all([run(ITEMS), installAndLeave(items), run(`${insert(1, 60)};\n${insert(61, 61)}`)])
  const seen = yield* observe(items, { batchSize: 10 })
  yield* drained
  expect([seen.ids(), seen.rows.length]).toEqual([range(1, 61), 61])
  expect(seen.rows.findIndex(({ id }) => id === 61)).toBeLessThanOrEqual(20)
})

onPostgres(
  "a typo in a handler's SQL is logged with its SQLSTATE and the user's frame",
  function* ({ sql, run, logs }) {
    yield* Effect.andThen(run(ITEMS), Postgres.install(items))
    const typo = sql`SELECT secret FROM items`
    const named = Effect.fn("invalidate")(function* () {
      yield* typo
    })
    yield* Postgres.watch(items, { onRows: named, onAll: Effect.void })
    yield* Postgres.watch(items, { onRows: () => Effect.void, onAll: typo })
    yield* run(insert(1, 1))
    for (const handler of ["onRows", "onAll"]) {
      const line = new RegExp(`${handler} failed .*SQLSTATE 42703.*watching\\.test\\.ts:\\d+`)
      yield* eventually(
        () => logs.join("\n"),
        (text) => expect(text).toMatch(line),
      )
    }
    expect(logs.join()).not.toMatch(/secret|node_modules/)
  },
)

onPostgres("a poll reads none of the rows of a transaction that is still open", function* ({ sql, run, connect }) {
  yield* Effect.andThen(run(ITEMS), installAndLeave(items))
  const other = yield* connect()
  const rows = rowsIn(feed, { source: "c.source", since: "c.passed", upto: NOW }, 10)
  const explain = other.unsafe(
    `EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) SELECT FROM ${feed.consumers} c, LATERAL (${rows}) r`,
  )
  const [[{ Plan }]] = yield* sql.withTransaction(
    Effect.gen(function* () {
      yield* Effect.andThen(run(insert(1, 5_000)), other.unsafe(insert(0, 0)))
      return (yield* other.withTransaction(
        Effect.andThen(
          Effect.forEach(["enable_seqscan", "jit"], (name) => other.unsafe(`SET LOCAL ${name} = off`)),
          explain.values,
        ),
      ))[0]
    }),
  )
  expect(Plan["Actual Rows"]).toBe(1)
  expect(Plan["Shared Hit Blocks"], "the open transaction's rows fill about 80").toBeLessThan(40)
})
