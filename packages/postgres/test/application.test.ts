/** The feed never fails the application, whatever the application or its tools do to the feed. */
import { startProxy } from "@seawall/servers"
import { Effect, Fiber, Latch, Redacted } from "effect"
import { expect } from "vitest"
import { Postgres } from "../src/index.ts"
import {
  as,
  changesOf,
  eventually,
  feed,
  ITEMS,
  installAndLeave,
  installAndObserve,
  items,
  observe,
  onPostgres,
  quietFor,
  range,
} from "./support.ts"

const together = { concurrency: "unbounded" }

onPostgres("it aborts no serializable transaction", function* ({ run, connect, drained }) {
  yield* run(`${ITEMS};\nINSERT INTO items VALUES (1);\nCREATE TABLE rates AS SELECT 1 AS rate`)
  const sql = yield* connect({ startupParameters: { default_transaction_isolation: "serializable" } })
  const other = yield* connect({ startupParameters: { default_transaction_isolation: "serializable" } })
  const seen = yield* as(sql)(installAndObserve(items))
  const steps = [
    sql`SELECT rate FROM rates`,
    other`UPDATE rates SET rate = rate + 1`,
    sql`UPDATE items SET price = price + 1`,
  ]
  for (const _ of range(1, 10)) yield* sql.withTransaction(Effect.andThen(Effect.all(steps), Effect.sleep(150)))
  yield* drained
  expect(seen.ids()).toEqual([1])
})

const PARTITIONED = `CREATE TABLE items (id int) PARTITION BY LIST (id);
  CREATE TABLE low PARTITION OF items FOR VALUES IN (1);
  CREATE TABLE high PARTITION OF items DEFAULT`

/** How many others wait for this session's locks. */
const WAITING =
  "SELECT count(*)::int FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))"

/** Holds `first`, and asks for `second` once someone else has been seen to wait for a lock. */
const crossing = Effect.fnUntraced(function* ({ sql, run, values }, first, second) {
  const holds = Latch.makeUnsafe()
  const contested = eventually(values(WAITING), ([count]) => expect(count).toBe(1))
  const fiber = yield* Effect.forkChild(
    sql.withTransaction(Effect.all([run(first), holds.open, contested, run(second)])),
  )
  return yield* Effect.as(holds.await, fiber)
})

onPostgres("install deadlocks no transaction that writes its partitions in the other order", function* (database) {
  yield* database.run(PARTITIONED)
  const writer = yield* crossing(database, "INSERT INTO high VALUES (2)", "INSERT INTO low VALUES (1)")
  yield* Effect.all([Postgres.install(items), Fiber.join(writer)])
  yield* observe(items)
})

onPostgres("nor does a migration that installs on two tables, which gives way instead", function* (database) {
  const { sql, run } = database
  yield* run(`${ITEMS};\nCREATE TABLE orders (id int)`)
  const writer = yield* crossing(database, "INSERT INTO orders VALUES (1)", "INSERT INTO items VALUES (1)")
  const migration = sql.withTransaction(
    Effect.andThen(Postgres.install(items), Postgres.install(changesOf({ table: "orders" }))),
  )
  expect((yield* Effect.flip(migration)).message).toContain("give this statement a transaction of its own")
  yield* Effect.andThen(Fiber.join(writer), migration)
})

onPostgres("install keeps to the caller's lock_timeout, and leaves it as it was", function* ({ sql, run, connect }) {
  yield* run(ITEMS)
  const impatient = yield* connect({ startupParameters: { lock_timeout: "300" } })
  const install = as(impatient)(Postgres.install(items))
  const error = yield* sql.withTransaction(Effect.andThen(run("INSERT INTO items VALUES (1)"), Effect.flip(install)))
  expect(error.reason.cause.code).toBe("55P03")
  expect(yield* impatient.withTransaction(Effect.andThen(install, impatient`SHOW lock_timeout`))).toEqual([
    { lock_timeout: "300ms" },
  ])
})

for (const [what, damage] of [
  ["its outbox is dropped", `DROP TABLE ${feed.outbox}`],
  ["all its tables are dropped", `DROP TABLE ${feed.consumers}, ${feed.outbox}, ${feed.batches} CASCADE`],
  ["its schema is dropped", "DROP SCHEMA seawall CASCADE"],
  ["its schema is renamed", "ALTER SCHEMA seawall RENAME TO elsewhere"],
]) {
  onPostgres(`where ${what}, writes go on, it says what to run, and then all is swept`, function* (database) {
    const { run, psql, logged, logs, drained } = database
    yield* run(`${ITEMS};\nINSERT INTO items VALUES (1)`)
    const seen = yield* installAndObserve(items)
    yield* Effect.all([
      psql(damage),
      run("UPDATE items SET price = 2;\nTRUNCATE items"),
      logged("Run Postgres.install"),
    ])
    expect(logs.find((line) => line.includes("Run Postgres.install"))).toContain("level=ERROR")
    if (what.includes("renamed")) yield* psql("ALTER SCHEMA elsewhere RENAME TO seawall")
    const before = seen.sweeps
    yield* Effect.andThen(
      Postgres.install(items),
      seen.swept((sweeps) => sweeps > before),
    )
    yield* Effect.andThen(run("INSERT INTO items VALUES (2)"), drained)
    expect(seen.ids()).toEqual([2])
  })
}

onPostgres("all is swept as well where no watcher saw the outbox gone", function* ({ run, drained }) {
  yield* Effect.all([run(ITEMS), installAndLeave(items)])
  for (const damage of [`DROP TABLE ${feed.outbox}`, "DROP SCHEMA seawall CASCADE"]) {
    yield* Effect.andThen(run(`${damage};\nDELETE FROM items;\nINSERT INTO items VALUES (1)`), Postgres.install(items))
    yield* Effect.scoped(Effect.flatMap(observe(items), ({ swept }) => Effect.andThen(swept(1, damage), drained)))
  }
})

onPostgres("a write that meets a DROP of the outbox waits for it, and succeeds", function* (database) {
  const { sql, run, connect, values } = database
  yield* Effect.andThen(run(ITEMS), Postgres.install(items))
  const writer = yield* connect()
  const waiting = eventually(values(WAITING), ([count]) => expect(count).toBe(1))
  const write = yield* sql.withTransaction(
    Effect.andThen(
      run(`DROP TABLE ${feed.outbox}`),
      Effect.tap(Effect.forkScoped(writer`INSERT INTO items VALUES (1)`), waiting),
    ),
  )
  yield* Fiber.join(write)
})

onPostgres("a write that would deadlock over the outbox succeeds, and a sweep stands in", function* (database) {
  const { sql, run, connect, values } = database
  yield* run(ITEMS)
  const seen = yield* installAndObserve(items)
  const writer = yield* connect()
  const waits = `${WAITING} AND EXISTS (SELECT FROM pg_locks own WHERE own.pid = pg_locks.pid AND relation = 'items'::regclass)`
  const write = yield* sql.withTransaction(
    Effect.gen(function* () {
      yield* run(`SET LOCAL deadlock_timeout = '1 min';\nLOCK TABLE ${feed.outbox}`)
      const write = yield* Effect.forkScoped(
        writer.withTransaction(
          Effect.andThen(writer`SET LOCAL deadlock_timeout = '3 s'`, writer`INSERT INTO items VALUES (1)`),
        ),
      )
      yield* eventually(values(waits), ([count]) => expect(count).toBeGreaterThan(0))
      return yield* Effect.as(run("LOCK TABLE items"), write)
    }),
  )
  yield* Effect.andThen(
    Fiber.join(write),
    seen.swept((sweeps) => sweeps > 0),
  )
})

onPostgres("after a test has emptied every table, the feed mends itself", function* ({ run, values, drained }) {
  yield* run(ITEMS)
  const seen = yield* installAndObserve(items)
  const tables = yield* values(
    "SELECT format('%I.%I', schemaname, tablename) FROM pg_tables WHERE schemaname IN ('public', 'seawall') ORDER BY 1",
  )
  const scripts = [
    `TRUNCATE ${tables} RESTART IDENTITY CASCADE`,
    tables.map((table) => `DELETE FROM ${table}`).join(";\n"),
    `TRUNCATE ${feed.outbox}`,
  ]
  for (const [index, script] of scripts.entries()) {
    const before = seen.sweeps
    yield* Effect.all([
      run(script),
      seen.swept((sweeps) => sweeps > before, script),
      quietFor(1_200),
      run(`INSERT INTO items VALUES (${index})`),
      drained,
    ])
  }
  expect(seen.ids()).toEqual([0, 1, 2])
  yield* observe(items, { version: 2 })
})

onPostgres("where the table's owner loses its grant, writes go on, and all is swept", function* ({ psql, logged }) {
  yield* psql(`CREATE ROLE owner LOGIN; ${ITEMS}; ALTER TABLE items OWNER TO owner`)
  const seen = yield* installAndObserve(items)
  yield* Effect.all([
    psql(`REVOKE ALL ON ${feed.outbox} FROM owner; INSERT INTO items VALUES (1)`),
    logged("may not write to the outbox"),
  ])
  yield* Effect.all([seen.swept((sweeps) => sweeps > 0), Postgres.install(items), logged("whole again")])
})

onPostgres("it works under a publication of all tables", function* ({ run, depth, logs }) {
  yield* run(`${ITEMS};\nCREATE PUBLICATION everything FOR ALL TABLES`)
  const seen = yield* installAndObserve(items)
  yield* run("INSERT INTO items VALUES (1)")
  yield* eventually(Effect.delay(depth, 500), (rows) => expect(rows).toBe(0), 40_000)
  expect([seen.ids(), logs]).toEqual([[1], []])
})

onPostgres("ten pooled connections that go silent cost one timeout, which is logged", function* (given) {
  const { server, database, run, connect, logs } = given
  yield* run(ITEMS)
  const proxy = yield* startProxy(server)
  const sql = yield* connect({
    url: Redacted.make(`postgres://postgres@${proxy.host}:${proxy.port}/${database}`),
    maxConnections: 10,
  })
  const seen = yield* as(sql)(installAndObserve(items))
  const full = Latch.makeUnsafe()
  let held = 0
  const hold = Effect.scoped(
    Effect.andThen(
      sql.reserve,
      Effect.suspend(() => (++held === 10 ? Effect.all([proxy.blackHole(), proxy.heal, full.open]) : full.await)),
    ),
  )
  yield* Effect.replicateEffect(hold, 10, together)
  yield* run("INSERT INTO items VALUES (1)")
  // A timeout is 10 seconds, and the driver takes 5 more to discard a connection. Two in a row would be 30.
  yield* eventually(seen.ids, (ids) => expect(ids).toEqual([1]), 25_000)
  expect(logs.join()).toContain("gave no answer")
})

onPostgres("a write from a moment in which the trigger could not reach the outbox is swept", function* ({ sql, run }) {
  yield* run(ITEMS)
  const seen = yield* installAndObserve(items)
  yield* sql.withTransaction(
    run("ALTER SCHEMA seawall RENAME TO away;\nINSERT INTO items VALUES (1);\nALTER SCHEMA away RENAME TO seawall"),
  )
  yield* seen.swept(1)
})

onPostgres(
  "row-level security on the outbox is logged, and install takes it off",
  function* ({ run, connect, logged }) {
    yield* run(`${ITEMS};\nCREATE ROLE blinded LOGIN`)
    yield* Postgres.install(items, { watchers: ["blinded"] })
    const seen = yield* as(yield* connect({ user: "blinded" }))(observe(items))
    yield* seen.swept(1)
    yield* run(`ALTER TABLE ${feed.outbox} ENABLE ROW LEVEL SECURITY;\nINSERT INTO items VALUES (1)`)
    yield* logged("row-level security hides its outbox")
    yield* Effect.andThen(
      Postgres.install(items),
      seen.swept((sweeps) => sweeps > 1),
    )
  },
)

onPostgres("a second watcher in a process is swept, since the first does other work", function* ({ run }) {
  yield* run(ITEMS)
  yield* installAndLeave(items)
  yield* observe(items)
  yield* (yield* observe(items, { version: "another module" })).swept(1)
})
