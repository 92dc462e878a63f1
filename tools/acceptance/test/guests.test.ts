// With a pool of one, a get inside a transaction has to run its lookup on that transaction's connection.
import { Effect, Exit, Fiber, Request, RequestResolver } from "effect"
import { expect } from "vitest"
import { numbers, poolOf } from "./support/postgres.ts"
import { defectOf, range, scenario, together } from "./support/scenario.ts"
import { memoryStore } from "./support/stores.ts"

const setUp = Effect.gen(function* () {
  const sql = yield* poolOf(1)
  yield* sql.unsafe(`DO $$ BEGIN
    DROP TABLE IF EXISTS visits;
    CREATE TABLE visits (id int);
    GRANT ALL ON visits TO PUBLIC;
    CREATE OR REPLACE FUNCTION log_in() RETURNS text LANGUAGE sql AS 'SELECT set_config(''app.tenant'', ''oak'', true)';
    CREATE OR REPLACE FUNCTION visit(id int) RETURNS void LANGUAGE sql AS 'INSERT INTO visits VALUES (id)';
  END $$`)
  const settings = Effect.map(
    sql`SELECT current_user::text, current_setting('app.tenant', true) AS tenant, current_setting('timezone') AS zone,
      coalesce(current_setting('app.user', true), '') AS unset`,
    ([row]) => row,
  )
  const asAsh = (body) => sql.withTransaction(Effect.andThen(sql`SET LOCAL app.tenant = 'ash'`, body))
  return { sql, settings, asAsh, build: (yield* memoryStore).build }
})

const statements = (sql) => [
  sql`SET LOCAL app.tenant = 'oak'`,
  sql`SELECT set_config('app.tenant', ${"oak"}, true)`,
  sql`SELECT set_config(${"app.user"}, 'ada', true)`,
  sql`SET LOCAL ROLE pg_monitor`,
  sql`SET LOCAL TIME ZONE 'Asia/Tokyo'`,
  sql`SET app.tenant TO 'oak'`,
]

for (const writes of [false, true]) {
  scenario(
    `no setting of a lookup reaches its caller, ${writes ? "and what it wrote stays" : "however it was made"}`,
    function* () {
      const { sql, settings, asAsh, build } = yield* setUp
      const ways = [...statements(sql), sql`SELECT log_in()`]
      let inside = false
      const lookup = (id) => {
        const body = Effect.gen(function* () {
          const before = yield* settings
          yield* ways[id >> 1]
          if (writes) yield* sql`SELECT visit(${id})`
          return Number(JSON.stringify(yield* settings) !== JSON.stringify(before))
        })
        // The shared loads run afterwards, and would leave a plain SET on the connection.
        return Effect.andThen(sql`SELECT 1`, () =>
          !inside ? Effect.fail("late") : id % 2 === 0 ? sql.withTransaction(body) : body,
        )
      }
      const cache = yield* build(numbers("row", lookup))
      const ids = range(2 * ways.length)
      yield* asAsh(
        Effect.gen(function* () {
          inside = true
          const before = yield* settings
          for (const id of ids) expect([id, yield* cache.get(id), yield* settings]).toEqual([id, 1, before])
          expect(yield* sql`SELECT id FROM visits ORDER BY id`).toEqual(writes ? ids.map((id) => ({ id })) : [])
          inside = false
        }),
      )
    },
  )
}

scenario("lookups that run at once see neither each other's settings nor show them to their caller", function* () {
  const { sql, settings, asAsh, build } = yield* setUp
  const lookup = (id) =>
    sql`SELECT set_config('app.tenant', ${String(id)}, true)`.pipe(
      Effect.andThen(Effect.delay(settings, 5)),
      Effect.map(({ tenant }) => Number(tenant)),
    )
  const cache = yield* build(numbers("row", lookup))
  const seen = new Set()
  const look = Effect.forever(
    Effect.map(settings, ({ tenant }) => seen.add(tenant)).pipe(Effect.uninterruptible, Effect.delay(2)),
  )
  expect(yield* asAsh(Effect.raceFirst(cache.getMany(range(8)), look))).toEqual(range(8))
  expect([...seen]).toEqual(["ash"])
})

scenario("nor does the setting of a lookup reach the one that reads it", function* () {
  const { sql, settings, asAsh, build } = yield* setUp
  const inner = yield* build(numbers("inner", (id) => Effect.as(sql`SELECT log_in()`, id)))
  const seen = []
  const look = Effect.map(settings, ({ tenant }) => seen.push(tenant))
  const steps = (id) => [inner.get(id), look, sql`SET LOCAL app.tenant = 'elm'`, inner.get(id), look]
  const outer = yield* build(numbers("outer", (id) => Effect.as(Effect.all(steps(id)), id)))
  expect(yield* asAsh(Effect.map(Effect.andThen(outer.get(1), look), () => [...seen]))).toEqual(["ash", "elm", "ash"])
})

scenario("a lookup whose statement fails, or that asks for its own key, leaves the transaction whole", function* () {
  const { sql, settings, asAsh, build } = yield* setUp
  const cache = yield* build(numbers("row", (id) => Effect.andThen(sql`SELECT 1 / ${id}::int`, () => cache.get(id))))
  const body = Effect.all([
    sql`INSERT INTO visits VALUES (1)`,
    Effect.flip(cache.get(0)),
    defectOf(cache.get(1)),
    settings,
  ])
  const [, error, defect, { tenant }] = yield* asAsh(body)
  expect([error._tag, defect, tenant]).toEqual(["SqlError", expect.stringMatching(/its own key/), "ash"])
  expect(yield* sql`SELECT id FROM visits`).toEqual([{ id: 1 }])
})

scenario("a plain RequestResolver runs nobody else's request in the transaction", function* () {
  const { sql, asAsh, build } = yield* setUp
  const Count = Request.of<Request.Request<number>>()
  const resolver = RequestResolver.make<Request.Request<number>>((entries) =>
    Effect.map(Effect.orDie(sql`SELECT count(*)::int FROM visits`), ([{ count }]) =>
      entries.forEach((entry) => entry.completeUnsafe(Exit.succeed(count))),
    ),
  )
  const count = Effect.suspend(() => Effect.request(Count(), resolver))
  // Somebody outside asks straight after each lookup, as under load.
  const outsiders = []
  const askNext = Effect.sync(() => queueMicrotask(() => outsiders.push(Effect.runFork(count))))
  const cache = yield* build(numbers("row", () => Effect.andThen(askNext, count)))
  const body = Effect.andThen(sql`INSERT INTO visits VALUES (1)`, Effect.flatMap(cache.get(0), Effect.fail))
  expect(yield* Effect.flip(asAsh(body))).toBe(1)
  expect(yield* Effect.all([Fiber.joinAll(outsiders), cache.get(0)], together)).toEqual([[0, 0], 0])
})
