/**
 * Two watching processes on real Postgres and real Redis. With SEAWALL_FULL_SIZE=1, outages last 30 seconds and the
 * large statement changes a million rows.
 */
import { PgClient } from "@effect/sql-pg"
import { startProxy, startRedis } from "@seawall/servers"
import { Effect, Fiber, Latch, Redacted } from "effect"
import { expect, it } from "vitest"
import { program, startChild } from "./children.ts"
import { clientOf, eventually, postgres, quietFor, range, scenario, shared } from "./support.ts"

const { OUTAGE_MS, MANY, PATIENCE_MS } = process.env.SEAWALL_FULL_SIZE
  ? { OUTAGE_MS: 30_000, MANY: 1_000_000, PATIENCE_MS: 600_000 }
  : { OUTAGE_MS: 1_500, MANY: 10_000, PATIENCE_MS: 60_000 }

const together = { concurrency: "unbounded" }

const world = shared(
  Effect.gen(function* () {
    const [server, redis] = yield* Effect.all([postgres, startRedis()], together)
    yield* server.psql(`
      CREATE TABLE items (id int PRIMARY KEY, category text DEFAULT 'lamps', price int DEFAULT 1) PARTITION BY RANGE (id);
      CREATE TABLE low PARTITION OF items FOR VALUES FROM (0) TO (1000);
      CREATE TABLE high PARTITION OF items DEFAULT;
      CREATE ROLE clerk LOGIN; GRANT SELECT, UPDATE ON items TO clerk`)
    const proxy = yield* startProxy(redis)
    const start = startChild(program("node"), { postgres: server.url, redis: proxy.url })
    const sql = yield* clientOf(PgClient.layer({ url: Redacted.make(server.url) }))
    return { sql, server, redis, proxy, start, nodes: yield* Effect.all([start, start], together) }
  }),
)

/** Both processes watch a table whose rows 1 to 5 cost 1. */
const test = (name, steps) =>
  scenario(
    (title, body) => it(title, body, PATIENCE_MS),
    name,
    world,
    function* (given) {
      const { nodes, server, drained } = given
      const inBoth = (name, argument) => Effect.forEach(nodes, (node) => node.call(name, argument), together)
      const ids = (prices) => Object.keys(prices).map(Number)
      /** Waits until both processes answer so from their own memory, where only an invalidation can change it. */
      const hold = (prices) =>
        eventually(inBoth("get", ids(prices)), (answers) => {
          const expected = { values: Object.values(prices), held: ids(prices).length }
          expect(answers).toEqual([expected, expected])
        })
      const total = (count) => Effect.map(inBoth("state"), ([a, b]) => a[count] + b[count])
      const logs = Effect.map(inBoth("state"), (states) => states.flatMap(({ logs }) => logs).join("\n"))
      yield* inBoth("watch")
      yield* Effect.andThen(server.psql("TRUNCATE items; INSERT INTO items SELECT generate_series(1, 5)"), drained)
      yield* hold({ 1: 1, 2: 1, 3: 1, 4: 1, 5: 1 })
      yield* inBoth("watch")
      yield* steps({ ...given, psql: server.psql, inBoth, hold, total, logs })
    },
  )

test("each kind of statement reaches every cache, filter and local tier", function* ({ psql, hold, inBoth, total }) {
  for (const [statement, before, after, user] of [
    ["UPDATE items SET price = 2 WHERE id = 1", { 1: 1 }, { 1: 2 }],
    ["INSERT INTO items VALUES (10)", { 10: null }, { 10: 1 }],
    ["DELETE FROM items WHERE id = 2", { 2: 1 }, { 2: null }],
    [
      "INSERT INTO items VALUES (3), (11) ON CONFLICT (id) DO UPDATE SET price = 3",
      { 3: 1, 11: null },
      { 3: 3, 11: 1 },
    ],
    ["COPY items (id, price) FROM STDIN;\n12\t4\n13\t5\n\\.\n", { 12: null, 13: null }, { 12: 4, 13: 5 }],
    ["UPDATE items SET id = 14 WHERE id = 4", { 4: 1, 14: null }, { 4: null, 14: 1 }],
    ["UPDATE low SET price = 6 WHERE id = 5; INSERT INTO low VALUES (15)", { 5: 1, 15: null }, { 5: 6, 15: 1 }],
    ["UPDATE items SET price = 7 WHERE id = 5", { 5: 6 }, { 5: 7 }, "clerk"],
  ]) {
    for (const id of Object.keys(before).filter((id) => before[id] === null)) {
      yield* eventually(inBoth("rejects", Number(id)), (rejected) =>
        expect(rejected, "by the filter").toEqual([true, true]),
      )
    }
    yield* Effect.all([hold(before), psql(statement, user), hold(after)])
  }
  expect(yield* total("sweeps")).toBe(0)
  yield* Effect.all([hold({ 1: 2, 10: 1 }), psql("TRUNCATE items"), hold({ 1: null, 10: null })])
})

test("a transaction that commits late is not passed over, and a rollback invalidates nothing", function* (given) {
  const { sql, psql, hold, total, drained } = given
  const [written, overtaken] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
  const late = yield* Effect.forkChild(
    sql.withTransaction(Effect.all([sql`UPDATE items SET price = 2 WHERE id = 1`, written.open, overtaken.await])),
  )
  yield* Effect.andThen(
    written.await,
    psql("BEGIN; DELETE FROM items WHERE id > 1; ROLLBACK; UPDATE items SET price = 2 WHERE id = 2"),
  )
  yield* Effect.andThen(hold({ 1: 1, 2: 2 }), drained)
  expect([yield* total("rows"), yield* total("sweeps")]).toEqual([1, 0])
  yield* Effect.all([overtaken.open, Fiber.join(late), hold({ 1: 2 })])
})

test("changes wait while no watcher runs", function* ({ psql, hold, inBoth, total }) {
  yield* Effect.all([inBoth("stop"), psql("UPDATE items SET price = 2 WHERE id = 1; INSERT INTO items VALUES (20)")])
  yield* Effect.all([quietFor(OUTAGE_MS / 5), hold({ 1: 1 }), inBoth("watch"), hold({ 1: 2, 20: 1 })])
  expect(yield* total("sweeps")).toBe(0)
})

test("nothing is lost to kill -9 in the middle of a batch", function* ({ psql, hold, nodes, start, total }) {
  yield* Effect.all([
    nodes[0].call("watch", { stalling: true }),
    nodes[1].call("stop"),
    psql("UPDATE items SET price = 2"),
  ])
  yield* eventually(nodes[0].call("state"), ({ stalled }) => expect(stalled).toBe(true))
  // The batch that is stalled holds up no later change.
  yield* Effect.all([
    nodes[1].call("watch"),
    hold({ 50: null }),
    psql("INSERT INTO items VALUES (50)"),
    hold({ 50: 1 }),
  ])
  yield* nodes[0].kill
  nodes[0] = yield* shared(start)
  yield* hold({ 1: 2, 2: 2, 3: 2, 4: 2, 5: 2 })
  expect(yield* total("sweeps")).toBe(0)
})

test("nothing is lost while Redis is out of reach, and nothing is cleared for it", function* (given) {
  const { psql, hold, proxy, redis, owed, drained, total, logs } = given
  yield* Effect.all([
    proxy.refuse,
    proxy.cut(),
    psql("UPDATE items SET price = 2 WHERE id = 1; INSERT INTO items VALUES (30)"),
  ])
  yield* eventually(logs, (text) => expect(text).toContain("store is down"))
  yield* quietFor(OUTAGE_MS)
  expect(yield* owed).toBeGreaterThan(0)
  yield* Effect.all([proxy.retarget(redis), drained, hold({ 1: 2, 2: 1, 30: 1 })])
  expect(yield* total("sweeps")).toBe(0)
})

test("nothing is lost when Redis is killed, and comes back with the old value", function* ({
  psql,
  hold,
  redis,
  logs,
  drained,
}) {
  yield* Effect.all([
    Effect.promise(() => redis.admin.save()),
    redis.kill,
    psql("UPDATE items SET price = 2 WHERE id = 1"),
  ])
  yield* eventually(logs, (text) => expect(text).toContain("store is down"))
  yield* Effect.all([quietFor(OUTAGE_MS), redis.restart, drained, hold({ 1: 2, 2: 1 })])
})

test("nothing is lost when Postgres crashes with changes in the outbox", function* (given) {
  const { psql, hold, nodes, server, inBoth, logs } = given
  const signal = (name) => Effect.forEach(nodes, (node) => node.signal(name))
  yield* Effect.ensuring(
    Effect.all([signal("SIGSTOP"), psql("UPDATE items SET price = 2 WHERE id = 1"), server.kill]),
    signal("SIGCONT"),
  )
  yield* eventually(logs, (text) => expect(text).toContain("the outbox cannot be used"))
  yield* Effect.all([
    quietFor(OUTAGE_MS),
    server.restart,
    psql("UPDATE items SET price = 3 WHERE id = 2"),
    hold({ 1: 2, 2: 3 }),
  ])
  expect(yield* inBoth("state")).toMatchObject([{ sweeps: 0 }, { sweeps: 0 }])
})

test("a misfit and a row that the handler refuses hold nothing up, and are not lost", function* ({
  psql,
  hold,
  logs,
  drained,
}) {
  yield* Effect.andThen(
    psql("UPDATE items SET price = 2, category = CASE id WHEN 1 THEN 'poison' ELSE category END"),
    hold({ 1: 2, 2: 2, 5: 2 }),
  )
  yield* Effect.all([
    drained,
    hold({ 40: null }),
    psql("INSERT INTO items VALUES (40, NULL), (41, 'rugs')"),
    hold({ 40: 1, 41: 1 }),
  ])
  expect(yield* logs).toMatch(/onRows failed/)
  expect(yield* logs).toMatch(/does not fit/)
  expect(yield* logs).not.toContain("poison")
})

for (const [how, maxRows] of [
  ["by onAll", MANY / 10],
  ["row by row", Infinity],
]) {
  test(`one statement of ${MANY} rows is absorbed ${how} in a 512 MB heap`, function* ({
    psql,
    hold,
    inBoth,
    total,
    owed,
  }) {
    yield* inBoth("watch", { maxRows })
    yield* psql(
      `INSERT INTO items (id, price) SELECT generate_series(${MANY}, 1, -1), 2 ON CONFLICT (id) DO UPDATE SET price = 2`,
    )
    yield* eventually(Effect.delay(owed, MANY / 1_000), (rows) => expect(rows).toBe(0), PATIENCE_MS)
    yield* hold(Object.fromEntries(range(1, 9).map((id) => [id, 2])))
    if (maxRows === Infinity) expect([yield* total("sweeps"), (yield* total("rows")) >= MANY]).toEqual([0, true])
    else expect(yield* total("sweeps")).toBe(1)
  })
}
