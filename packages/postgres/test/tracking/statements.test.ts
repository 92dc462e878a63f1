import { Effect } from "effect"
import { describe, expect, it } from "vitest"
import { makeAnalyst } from "../../src/internal/analysis/analyst.ts"
import { catalogVersion, readCatalog } from "../../src/internal/analysis/catalog.ts"
import { loadParser } from "../../src/internal/analysis/parser.ts"
import { database } from "../../src/internal/unstable.ts"
import { as, metric, range, scenario } from "../support.ts"
import { DATABASES, role, send, track } from "./statements/databases.ts"
import { compare } from "./statements/differential.ts"
import { changesOf, EVERYDAY, SHOP, SHOP_TABLES } from "./statements/everyday.ts"
import { BEFORE, HARMLESS, TELLING } from "./statements/migrations.ts"
import { ODD_SCHEMA, ODD_TABLES, REFUSED, SECRET, STORED } from "./statements/refused.ts"
import { TRICK_SCHEMA, TRICKS } from "./statements/tricks.ts"

// They run one after another, since a new role ends the entries of every database on its server.
const onPostgres = (name, steps) => scenario(it, name, DATABASES.Postgres, steps)

describe.each(Object.entries(DATABASES))("on %s", (name, open) => {
  scenario(it, "drawn statements are never stale under drawn writes", open, function* (database) {
    yield* compare(database, { seed: name, changes: 100 })
  })

  scenario(
    it,
    "everyday statements are stored, and follow their own rows alone",
    open,
    function* ({ sql, store, run }) {
      expect(["hand", "Drizzle", "Kysely"].map((who) => EVERYDAY.filter(({ by }) => by === who).length)).toEqual([
        20, 10, 10,
      ])
      yield* run(SHOP)
      const { get, settle } = yield* track(store, SHOP_TABLES)
      const after = (writes) =>
        Effect.andThen(Effect.all([Effect.forEach(writes, run), settle]), Effect.forEach(EVERYDAY, get))
      const missed = (answers) => EVERYDAY.filter((_, index) => !answers[index].hit).map(({ text }) => text)
      const reaching = (...reaches) => EVERYDAY.filter(({ reach }) => reaches.includes(reach)).map(({ text }) => text)

      yield* after([])
      expect(missed(yield* after(["UPDATE users SET last_seen = now()"]))).toEqual([])
      expect(missed(yield* after(changesOf("> 100")))).toEqual(reaching("table"))
      const before = yield* after(changesOf("= 4"))
      expect(missed(before)).toEqual(reaching("table", "tenant"))

      let answers
      for (const write of changesOf("< 4")) {
        answers = yield* after([write])
        for (const [index, statement] of EVERYDAY.entries())
          if (answers[index].hit) expect(answers[index].rows, statement.text).toBe(yield* send(sql, statement))
      }
      expect(EVERYDAY.filter((_, index) => answers[index].rows === before[index].rows)).toEqual([])
    },
  )
})

onPostgres("what cannot be followed is not stored, and the log says why", function* ({ store, psql, connect, logs }) {
  yield* psql(ODD_SCHEMA)
  yield* (yield* connect({ maxConnections: 1, idleTimeout: "1 hour" }))`CREATE TEMP TABLE shadowed ()`
  const { get, settle, explain } = yield* track(store, ODD_TABLES)
  yield* Effect.andThen(psql("ALTER TABLE silent DISABLE TRIGGER ALL"), settle)
  const statementOf = (given) => (typeof given === "string" ? { text: given } : given)

  for (const statement of STORED.map(statementOf)) {
    yield* get(statement)
    expect.soft((yield* get(statement)).hit, `${statement.text}\n${logs.at(-1)}`).toBe(true)
  }
  for (const [reason, kinds] of Object.entries(REFUSED)) {
    const counted = Effect.map(metric("seawall_postgres_unstored_total", { reason }), (count) => count ?? 0)
    for (const [words, statements] of Object.entries(kinds)) {
      for (const statement of statements.map(statementOf)) {
        const before = yield* counted
        yield* Effect.andThen(get(statement), get(statement))
        expect.soft((yield* counted) - before, `${reason}: ${statement.text}`).toBe(2)
        if (!statement.settings) expect.soft(yield* explain(statement), statement.text).toContain(words)
      }
      expect.soft(logs.join("\n")).toContain(words)
    }
  }
  expect(logs.join("\n")).not.toContain(SECRET)
})

onPostgres(
  "a statement whose look misleads is stored, and follows the rows that it does read",
  function* ({ sql, store, run }) {
    yield* run(TRICK_SCHEMA)
    const { get, settle } = yield* track(store, ["a", "b"])
    const orError = Effect.orElseSucceed(() => "an error")
    for (const { change, ...statement } of TRICKS) {
      const before = yield* Effect.andThen(get(statement), get(statement))
      yield* Effect.andThen(run(change), settle)
      const after = yield* orError(send(sql, statement))
      expect.soft([before.hit, before.rows === after], statement.text).toEqual([true, false])
      expect.soft(yield* orError(Effect.map(get(statement), ({ rows }) => rows)), statement.text).toBe(after)
    }
  },
)

const FAMILY = `CREATE TABLE parents (id int PRIMARY KEY, tenant int, child int);
  CREATE TABLE children (id int PRIMARY KEY, name text);
  CREATE INDEX ON parents (tenant);
  INSERT INTO parents SELECT n, CASE WHEN n <= 200 THEN 1 ELSE 2 END, n FROM generate_series(1, 401) n;
  INSERT INTO children SELECT generate_series(1, 402)`
const JOINED = "SELECT count(name) FROM parents p JOIN children c ON c.id = p.child WHERE tenant = $1"

onPostgres("a table with over 200 values is depended on whole", function* ({ store, run }) {
  yield* run(FAMILY)
  const { get, settle, explain } = yield* track(store, ["parents", "children"])
  expect((yield* explain({ text: JOINED, params: [1] })).split("\n")).toEqual([
    "public.parents: the rows with the given tenant",
    "public.children: the rows with id equal to child of public.parents",
  ])
  const listed = (count) => ({
    text: "SELECT count(name) FROM children WHERE id = ANY ($1)",
    params: [range(1, count)],
  })
  const statements = [listed(200), { text: JOINED, params: [1] }, listed(201), { text: JOINED, params: [2] }]
  const after = (write) => Effect.andThen(Effect.all([run(write), settle]), Effect.forEach(statements, get))
  yield* Effect.forEach(statements, get)
  expect((yield* after("UPDATE children SET name = 'x' WHERE id = 402")).map(({ hit }) => hit)).toEqual([
    true,
    true,
    false,
    false,
  ])
  expect((yield* after("UPDATE children SET name = 'x' WHERE id = 200")).map(({ hit }) => hit)).toEqual([
    false,
    false,
    false,
    false,
  ])
})

onPostgres(
  "a policy picks its table's rows, and the pool is not asked for joined keys that it may not see",
  function* ({ store, run, connect }) {
    yield* run(`${FAMILY};
    ${role("app", "LOGIN")};
    DO $$ BEGIN EXECUTE format('GRANT CREATE ON DATABASE %I TO app', current_database()); END $$;
    ALTER TABLE parents OWNER TO app, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
    ALTER TABLE children OWNER TO app;
    CREATE POLICY mine ON parents USING (tenant = nullif(current_setting('app.tenant', true), '')::int)`)
    const app = yield* connect({ user: "app" })
    const { get, settle } = yield* as(app)(track(store, ["children", "parents"]))
    const statement = { text: JOINED.replace(/ WHERE.*/, ""), settings: { "app.tenant": "01" } }
    yield* get(statement)
    yield* Effect.andThen(run("DELETE FROM parents WHERE id = 401"), settle)
    expect((yield* get(statement)).hit).toBe(true)
    yield* Effect.andThen(run("UPDATE children SET name = 'x' WHERE id = 7"), settle)
    expect((yield* get(statement)).rows).toBe('["1"]')
  },
)

onPostgres("a text is parsed once, and only so many texts and bytes are remembered", function* () {
  const [parse, { query, readCommitted }] = [yield* loadParser, yield* database]
  const catalog = yield* readCommitted(readCatalog(query, []))
  /** How many of the texts have been forgotten when they come a second time. */
  const forgotten = Effect.fnUntraced(function* (texts) {
    const [tree] = parse("SELECT 1")
    let parses = 0
    const { explain } = yield* makeAnalyst(() => (parses++, [tree]), catalog, new Set())
    for (const text of [...texts, ...texts]) explain({ text, params: [], settings: new Map() })
    return parses - texts.length
  })
  expect(yield* forgotten(range(1, 2_000).map(String))).toBe(0)
  expect(yield* forgotten(range(1, 2_100).map(String))).toBeGreaterThanOrEqual(100)
  expect(yield* forgotten(range(1, 20).map((index) => String(index).padEnd(1e6)))).toBeGreaterThanOrEqual(4)
})

scenario(it, "a virtual column may be made from an ignored one", DATABASES.PGlite, function* ({ store, run }) {
  yield* run("CREATE TABLE users (id int, seen int, twice int GENERATED ALWAYS AS (2 * seen) VIRTUAL)")
  const { explain } = yield* track(store, [{ name: "users", ignore: ["seen"] }])
  expect(yield* explain({ text: "SELECT twice FROM users" })).toContain("may be made from seen")
})

onPostgres(
  "the catalog's version moves with what could alter a result, and with nothing else",
  function* ({ run, values, connect }) {
    yield* run(BEFORE)
    const sql = yield* connect({ maxConnections: 1 })
    const [tables] = yield* values("SELECT ARRAY['items'::regclass, 'parts'::regclass]::oid[]::text")
    const version = Effect.map(sql.unsafe(`SELECT ${catalogVersion(`'${tables}'::oid[]`)}`).values, String)
    let last = yield* version
    const moves = Effect.fnUntraced(function* (change) {
      yield* sql.unsafe(change).unprepared
      const before = last
      last = yield* version
      return last !== before
    })
    expect(yield* Effect.filter(HARMLESS, moves)).toEqual([])
    expect(yield* Effect.filter(TELLING, moves)).toEqual(TELLING)

    const other = yield* connect()
    const locked = Effect.andThen(
      other`LOCK items, named, third.pieces`,
      Effect.andThen(sql`SET lock_timeout = '5s'`, version),
    )
    expect(yield* other.withTransaction(locked)).toBe(last)
  },
)
