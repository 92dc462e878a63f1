import { CacheError } from "@seawall/core"
import { Deferred, Effect, Exit, Fiber, Latch, Scope } from "effect"
import { expect } from "vitest"
import { Postgres } from "../src/index.ts"
import {
  as,
  changesOf,
  eventually,
  ITEMS,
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

onPostgres("while a trigger is off, a watcher says so and calls onAll", function* ({ run, logs }) {
  yield* run(ITEMS)
  const seen = yield* installAndObserve(items)
  yield* run("ALTER TABLE items DISABLE TRIGGER USER")
  yield* eventually(
    () => seen.sweeps,
    (sweeps) => expect(sweeps, "at once, and again later").toBe(2),
  )
  expect([yield* metric("seawall_postgres_up"), logs]).toEqual([0, [expect.stringContaining("is disabled")]])
  yield* Postgres.install(items)
  yield* eventually(
    () => seen.sweeps,
    (sweeps) => expect(sweeps).toBeGreaterThan(2),
  )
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
  yield* Effect.andThen(run(ITEMS), Postgres.install(changes))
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
  "where onAll fails too, only the bad row stays, and the metrics show it",
  function* ({ run, depth, drained }) {
    yield* run(ITEMS)
    let broken = true
    const failIf = (bad) => Effect.suspend(() => (bad && broken ? Effect.fail("no") : Effect.void))
    const scope = yield* Scope.fork(yield* Effect.scope)
    const handlers = { onRows: (rows) => failIf(has(rows, 300)), onAll: failIf(true), attempts: 1 }
    const seen = yield* Scope.provide(installAndObserve(items, handlers), scope)
    yield* run(insert(1, 500))
    yield* eventually(depth, (rows) => expect(rows).toBe(1))
    expect(seen.ids()).toEqual(range(1, 500).filter((id) => id !== 300))
    const labels = { name: "shop", table: "public.items" }
    const gauges = Effect.all(["rows", "age_seconds"].map((name) => metric(`seawall_postgres_outbox_${name}`, labels)))
    yield* eventually(gauges, ([rows, age]) => expect([rows, age > 1]).toEqual([1, true]))
    expect(yield* metric("seawall_postgres_rows_total")).toBe(499)

    broken = false
    yield* Effect.andThen(
      drained,
      eventually(gauges, (values) => expect(values).toEqual([0, 0])),
    )
    expect([seen.sweeps, yield* metric("seawall_postgres_sweeps_total")]).toEqual([1, 1])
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
  const { run, connect, drained, values, outboxes } = database
  yield* run(ITEMS)
  const single = yield* connect({ maxConnections: 1 })
  const taken = yield* Deferred.make()
  const scope = yield* Scope.fork(yield* Effect.scope)
  const onRows = () => Effect.andThen(Deferred.succeed(taken, undefined), Effect.never)
  yield* installAndObserve(items, { onRows }).pipe(Scope.provide(scope), as(single))
  yield* Effect.andThen(run(insert(1, 1)), Deferred.await(taken))
  yield* Effect.scoped(
    Effect.gen(function* () {
      const other = yield* observe(items)
      yield* single.unsafe(insert(2, 2))
      yield* quietFor(6_000)
      expect(other.ids()).toEqual([2])
      expect(yield* values(`SELECT attempts FROM ${(yield* outboxes)[0]}`), "times taken").toEqual([1])
    }),
  )
  yield* Scope.close(scope, Exit.void)
  expect(yield* values(`SELECT due_at <= now() FROM ${(yield* outboxes)[0]}`)).toEqual([true])
  const heir = yield* observe(items)
  yield* drained
  expect(heir.ids()).toEqual([1])
})

onPostgres("watchers share the work, and vacuum the outbox", function* ({ psql, run, drained, values, outboxes }) {
  yield* Effect.andThen(run(ITEMS), Postgres.install(items))
  const [outbox] = yield* outboxes
  const seen = [yield* observe(items), yield* observe(items)]
  yield* Effect.andThen(psql(insert(1, 40_000)), drained)
  expect(new Set(seen.flatMap(({ ids }) => ids())).size).toBe(40_000)
  for (const { rows } of seen) expect(rows.length).toSatisfy((count) => count > 0 && count < 40_000)
  yield* eventually(values(`SELECT pg_stat_get_vacuum_count('${outbox}'::regclass) > 0`), (done) =>
    expect(done).toEqual([true]),
  )
})
