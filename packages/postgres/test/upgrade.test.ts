/** `samples/install-0.2.0.sql` is what that release's `installSql` gave. It is never rewritten. */
import { readFileSync } from "node:fs"
import { Effect, Fiber, Latch } from "effect"
import { expect } from "vitest"
import { Postgres } from "../src/index.ts"
import { as, eventually, ITEMS, items, observe, onPostgres, quietFor, range } from "./support.ts"

const INSTALLED = `
  DO $$ BEGIN CREATE ROLE app LOGIN; EXCEPTION WHEN duplicate_object OR unique_violation THEN END $$;
  ${ITEMS} PARTITION BY LIST (id); CREATE TABLE rest PARTITION OF items DEFAULT;
  ${readFileSync(new URL("samples/install-0.2.0.sql", import.meta.url), "utf8")}`

const OLD = "'^seawall_shop_[0-9a-f]{10}_'"
const LEFT = `SELECT relname::text FROM pg_class WHERE relname ~ ${OLD} UNION ALL SELECT proname FROM pg_proc WHERE proname ~ ${OLD}
  UNION ALL SELECT tgname FROM pg_trigger WHERE tgname ~ ${OLD}`
const OUTBOX = `SELECT proname::text FROM pg_proc WHERE proname ~ ${OLD}`

onPostgres("install takes over every row that waited for 0.2.0, and sweeps nothing", function* (database) {
  const { sql, psql, run, values, connect, depth } = database
  yield* psql(`${INSTALLED} INSERT INTO items SELECT generate_series(1, 3); UPDATE items SET id = 4 WHERE id = 3`)
  const [outbox] = yield* values(OUTBOX)
  yield* run(`UPDATE ${outbox} SET due_at = now() + interval '1 hour', attempts = 2 WHERE new_row = '{"id": 2}'`)
  const [written, asked] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
  const open = yield* Effect.forkChild(
    sql.withTransaction(Effect.all([run("INSERT INTO items VALUES (5)"), written.open, asked.await])),
  )
  const install = yield* Effect.andThen(written.await, Effect.forkChild(Postgres.install(items)))
  yield* Effect.all([quietFor(300), asked.open, Fiber.join(open), Fiber.join(install)])
  yield* Effect.andThen(run("INSERT INTO items VALUES (6)"), Postgres.install(items))
  expect(yield* values(LEFT)).toEqual([])

  // The role that could watch before still can.
  const seen = yield* as(yield* connect({ user: "app" }))(observe(items, { keepFor: "5 seconds" }))
  yield* eventually(Effect.delay(depth, 500), (rows) => expect(rows).toBe(0), 40_000)
  expect([seen.ids(), seen.sweeps]).toEqual([range(1, 6), 0])
})

for (const [what, script] of [
  ["a TRUNCATE waited", "TRUNCATE items"],
  ["a partition had gone unseen", "DROP TABLE rest"],
  ["the old triggers were off", "ALTER TABLE rest DISABLE TRIGGER USER; INSERT INTO items VALUES (1)"],
]) {
  onPostgres(`it sweeps where ${what}`, function* ({ psql }) {
    yield* Effect.andThen(psql(`${INSTALLED} ${script}`), Postgres.install(items))
    yield* (yield* observe(items)).swept(1)
  })
}

onPostgres("uninstall removes what 0.2.0 installed", function* ({ psql, values }) {
  yield* Effect.all([psql(INSTALLED), Postgres.uninstall(items), psql("INSERT INTO items VALUES (1)")])
  expect(yield* values(LEFT)).toEqual([])
})
