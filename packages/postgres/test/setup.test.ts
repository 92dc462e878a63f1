import { Effect, Schema } from "effect"
import { expect, it } from "vitest"
import { Postgres } from "../src/index.ts"
import {
  as,
  changesOf,
  feed,
  ITEMS,
  installAndLeave,
  installAndObserve,
  items,
  observe,
  onPostgres,
  range,
  refusal,
} from "./support.ts"

const OURS = `SELECT relname::text FROM pg_class WHERE relname ~ '^seawall' UNION ALL SELECT proname FROM pg_proc WHERE proname ~ '^seawall'
  UNION ALL SELECT tgname FROM pg_trigger WHERE tgname ~ '^seawall' UNION ALL SELECT nspname FROM pg_namespace WHERE nspname = 'seawall'`

onPostgres("installSql runs in psql, and uninstall leaves nothing", function* ({ psql, values, drained }) {
  yield* psql(
    `${ITEMS}; CREATE TABLE heir () INHERITS (items); SET standard_conforming_strings = off; ${Postgres.installSql(items)}`,
  )
  const write = Effect.andThen(psql("INSERT INTO heir VALUES (1)"), drained)
  const seen = yield* Effect.scoped(Effect.tap(observe(items), Effect.andThen(drained, write)))
  expect(seen.ids()).toEqual([1])
  yield* Effect.all([
    Postgres.uninstall(items),
    psql(Postgres.uninstallSql(items)),
    psql("INSERT INTO items VALUES (2)"),
  ])
  expect(yield* values(OURS)).toEqual([])
  yield* Effect.all([Postgres.install(items), psql("DROP TABLE items CASCADE"), Postgres.uninstall(items)])
  expect(yield* values(OURS)).toEqual([])
})

onPostgres(
  "several may install at once, and a repeat waits for no writer",
  function* ({ sql, run, connect, outboxes }) {
    yield* run(ITEMS)
    const options = { maxConnections: 1, startupParameters: { default_transaction_isolation: "serializable" } }
    const clients = yield* Effect.forEach(range(1, 5), () => connect(options))
    const installAll = Effect.forEach(clients, (client) => as(client)(Postgres.install(items)), {
      concurrency: "unbounded",
    })
    yield* installAll
    yield* sql.withTransaction(Effect.andThen(run("INSERT INTO items VALUES (1)"), installAll))
    expect(yield* outboxes).toHaveLength(1)
  },
)

onPostgres("a table's name is taken as people type it", function* ({ run, values }) {
  yield* run(`CREATE SCHEMA "Shop";\nCREATE TABLE "Shop"."Items" (id int);\n${ITEMS}`)
  for (const table of ["items", "ITEMS", " public . items ", 'Public."items"', "Shop.Items", '"Shop"."Items"']) {
    yield* Postgres.install(changesOf({ table }))
  }
  expect(yield* values("SELECT tgrelid::regclass::text FROM pg_trigger WHERE tgnargs = 1 ORDER BY 1")).toEqual([
    '"Shop"."Items"',
    "items",
  ])
})

onPostgres("a wrong or ambiguous name is refused with its cause", function* ({ run, values }) {
  yield* run(
    `${ITEMS};\nCREATE TABLE "Items" (id int);\nCREATE TABLE "public.items" (id int);\nCREATE VIEW cheap AS TABLE items`,
  )
  for (const [options, words] of [
    [{ table: "Items" }, 'could mean "public"."items" or "public"."Items"'],
    [{ table: "public.items" }, 'could mean "public"."items" or "public"."public.items"'],
    [{ table: "nowhere.items" }, "no such table on the search path"],
    [{ table: '"' }, "no such table"],
    [{ table: "cheap" }, "For a view, watch the tables"],
    [{ columns: Schema.Struct({ categoryId: Schema.Int }) }, 'no column "categoryId". It has id, category, price'],
  ]) {
    expect(yield* refusal(Postgres.install(changesOf(options)))).toContain(words)
    expect(yield* refusal(observe(changesOf(options)))).toContain(words)
  }
  expect(yield* values(OURS)).toEqual([])
  expect((yield* installAndObserve(changesOf({ table: '"public"."Items"' }))).rows).toEqual([])
})

onPostgres("a watcher refuses triggers that are amiss, and install repairs them", function* ({ run, values }) {
  yield* run(ITEMS)
  expect(yield* refusal(observe(items))).toMatch(/not installed\. Run Postgres\.install/)
  yield* Postgres.install(items)
  const [trigger] = yield* values("SELECT tgname::text FROM pg_trigger WHERE tgnargs = 1")
  const other = changesOf({ columns: Schema.Struct({ price: Schema.Int }) })
  for (const [damage, words] of [
    [run(`DROP TRIGGER ${trigger} ON items`), "on items is missing"],
    [run(`DROP TRIGGER ${trigger}_all ON items`), "for TRUNCATE is missing"],
    [run("ALTER TABLE items DISABLE TRIGGER USER"), "is disabled"],
    [run("ALTER TABLE items ENABLE TRIGGER USER"), "session_replication_role"],
    [run("CREATE TABLE heir () INHERITS (items)"), "on heir is missing"],
    [run(`DROP TABLE ${feed.outbox}`), "its outbox is missing"],
    [run(`DROP TABLE ${feed.batches}`), "its outbox is missing or incomplete"],
    [
      Effect.andThen(Postgres.uninstall(items), Postgres.install(other)),
      'record the columns ["price"], and this watcher expects ["id"]',
    ],
  ]) {
    yield* damage
    const message = yield* refusal(observe(items))
    expect(message).toContain(words)
    expect(message).toContain("Run Postgres.install")
    yield* Effect.scoped(Effect.andThen(Postgres.install(items), observe(items)))
  }
})

onPostgres("each name and each table has changes of its own", function* ({ run, drained }) {
  yield* run(
    `${ITEMS};\nCREATE TABLE orders (id int) PARTITION BY LIST (id);\nCREATE TABLE rest PARTITION OF orders DEFAULT`,
  )
  const all = [{}, { name: "Shop" }, { table: "orders" }, { table: "rest" }].map(changesOf)
  const seen = yield* Effect.forEach(all, (changes) => installAndObserve(changes))
  yield* Effect.andThen(run("INSERT INTO items VALUES (1);\nINSERT INTO orders VALUES (2)"), drained)
  yield* Effect.all([Postgres.uninstall(all[0]), Postgres.uninstall(all[3])])
  yield* Effect.andThen(run("INSERT INTO items VALUES (3);\nINSERT INTO orders VALUES (4)"), drained)
  expect(seen.map(({ ids }) => ids())).toEqual([[1], [1, 3], [2, 4], [2]])
})

onPostgres("a table that is renamed keeps its outbox", function* ({ run, outboxes, drained }) {
  yield* Effect.all([
    run(ITEMS),
    installAndLeave(items),
    run("INSERT INTO items VALUES (1);\nALTER TABLE items RENAME TO goods"),
  ])
  const goods = changesOf({ table: "goods" })
  const seen = yield* Effect.andThen(Postgres.install(goods), observe(goods))
  yield* drained
  expect([seen.ids(), (yield* outboxes).length]).toEqual([[1], 1])
})

onPostgres("no superuser is needed, a writer needs no grant, and nobody else sees the outbox", function* (database) {
  const { psql, connect, outboxes, drained, values } = database
  yield* psql(
    `CREATE ROLE keeper LOGIN; CREATE ROLE clerk LOGIN; CREATE ROLE "The App" LOGIN; GRANT CREATE ON SCHEMA public TO keeper, clerk`,
  )
  yield* psql(
    `ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO clerk, PUBLIC; ${ITEMS};
     ALTER TABLE items ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY own ON items TO clerk USING (id < 10)`,
    "keeper",
  )
  const [keeper, app] = [yield* connect({ user: "keeper" }), yield* connect({ user: "The%20App" })]
  expect(yield* refusal(as(app)(Postgres.install(items)))).toContain("as the owner of the table")
  const [, create] = /run: (.*;)/.exec(yield* refusal(as(keeper)(Postgres.install(items))))
  expect(create).toBe('CREATE SCHEMA "seawall" AUTHORIZATION keeper;')
  yield* Effect.andThen(psql(create), as(keeper)(Postgres.install(items)))
  const [outbox] = yield* outboxes
  expect(yield* values(`SELECT has_table_privilege('clerk', '${outbox}', 'SELECT, INSERT, DELETE')`)).toEqual([false])
  expect(
    yield* values(`SELECT has_function_privilege('clerk', oid, 'EXECUTE') FROM pg_proc WHERE proname ~ '^seawall'`),
  ).toEqual([false])

  const [, grant] = /run: (.*)$/.exec(yield* refusal(as(app)(observe(items))))
  yield* Effect.andThen(psql(grant, "keeper"), as(app)(Postgres.install(items)))
  const seen = yield* Effect.tap(as(app)(observe(items)), ({ swept }) => swept(1))
  // Were the writer's search path used, this would be chosen over the built-in function.
  yield* psql(
    `CREATE FUNCTION jsonb_build_object(text, int) RETURNS jsonb RETURN '{"id": 0}'::jsonb;
     SET search_path = public, pg_catalog; INSERT INTO items VALUES (1)`,
    "clerk",
  )
  yield* Effect.andThen(psql("SET session_replication_role = replica; INSERT INTO items VALUES (20)"), drained)
  expect(seen.ids()).toEqual([1, 20])

  const other = changesOf({ name: "other" })
  expect(yield* refusal(Postgres.install(other, { watchers: ["nobody"] }))).toContain("there is no role nobody")
  yield* Effect.andThen(Postgres.install(other, { watchers: ["The App"] }), as(app)(observe(other)))
  expect(yield* values("SELECT DISTINCT proowner::regrole::text FROM pg_proc WHERE proname ~ '^seawall'")).toEqual([
    "keeper",
  ])
})

onPostgres(
  "the feed lies in the schema `seawall`, or in the one that is named",
  function* ({ run, psql, connect, values }) {
    yield* psql(
      `CREATE ROLE tenant LOGIN; CREATE SCHEMA "Mine" AUTHORIZATION tenant; CREATE SCHEMA theirs; ${ITEMS}; ALTER TABLE items OWNER TO tenant`,
    )
    const install = Effect.fnUntraced(function* (schema) {
      return yield* as(yield* connect({ user: "tenant" }))(Postgres.install(changesOf({ schema })))
    })
    expect(yield* refusal(install("theirs"))).toContain('run: GRANT USAGE, CREATE ON SCHEMA "theirs" TO tenant;')
    yield* Effect.all([
      install("Mine"),
      install('"Mine"'),
      run("CREATE TABLE orders (id int)"),
      Postgres.install(items),
    ])
    yield* Postgres.install(changesOf({ table: "orders" }))
    const homes = `SELECT relnamespace::regnamespace::text FROM pg_class WHERE relname ~ '^seawall.*outbox$' ORDER BY 1`
    expect(yield* values(homes)).toEqual(['"Mine"', "seawall"])
  },
)

onPostgres("install only widens what is recorded, and each watcher gets its own columns", function* ({ run, drained }) {
  yield* run(`${ITEMS};\nINSERT INTO items VALUES (1)`)
  const categories = changesOf({ columns: Schema.Struct({ category: Schema.String }) })
  yield* Effect.all([Postgres.install(items), Postgres.install(categories), Postgres.install(items)])
  const seen = [yield* installAndObserve(items), yield* installAndObserve(categories)]
  yield* Effect.andThen(run("UPDATE items SET category = 'desks'"), drained)
  expect(seen.map(({ rows }) => rows)).toEqual([[{ id: 1 }], [{ category: "lamps" }, { category: "desks" }]])
})

onPostgres(
  "a client that renames columns changes nothing, and a Schema may rename them",
  function* ({ run, connect, drained }) {
    yield* run("CREATE TABLE items (item_id int)")
    const sql = yield* connect({
      transformResultNames: (name) => name.toUpperCase(),
      transformQueryNames: () => "wrong",
      prepare: false,
    })
    const columns = Schema.Struct({ itemId: Schema.Int }).pipe(Schema.encodeKeys({ itemId: "item_id" }))
    const seen = yield* as(sql)(installAndObserve(changesOf({ columns })))
    yield* Effect.andThen(run("INSERT INTO items VALUES (1)"), drained)
    expect(seen.rows).toEqual([{ itemId: 1 }])
  },
)

const handlers = { onRows: () => Effect.void, onAll: Effect.void }

it.each([
  ["name", () => changesOf({ name: "" })],
  ["table", () => changesOf({ table: "a\0b" })],
  ["schema", () => changesOf({ schema: "pg_catalog" })],
  ["columns", () => changesOf({ columns: Schema.Int })],
  ["columns", () => changesOf({ columns: { id: Schema.Int } })],
  ["maxRows", () => changesOf({ maxRows: "1; SELECT 1" })],
  ["watchers", () => Postgres.installSql(items, { watchers: "app" })],
  ["onAll", () => Postgres.watch(items, { ...handlers, onAll: () => Effect.void })],
  ["onRows", () => Postgres.watch(items, { onAll: Effect.void })],
  ["version", () => Postgres.watch(items, { ...handlers, version: {} })],
  ["keepFor", () => Postgres.watch(items, { ...handlers, keepFor: 60 })],
  ["batchSize", () => Postgres.watch(items, { ...handlers, batchSize: 0 })],
  ["pollInterval", () => Postgres.watch(items, { ...handlers, pollInterval: Infinity })],
])("a bad %s is refused by name", (option, attempt) => expect(attempt).toThrow(`: ${option} must be`))
