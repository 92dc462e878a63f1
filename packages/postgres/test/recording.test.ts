import { PgliteClient } from "@effect/sql-pglite"
import { MemoryStore, Pipeline } from "@seawall/core"
import { BigDecimal, DateTime, Effect, Layer, Schema } from "effect"
import { beforeAll, describe, expect, it } from "vitest"
import { Postgres } from "../src/index.ts"
import {
  changesOf,
  clientOf,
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
  refusal,
  scenario,
  shared,
} from "./support.ts"

const pglite = shared(clientOf(PgliteClient.layer()))
// Its start blocks the event loop for seconds, which would time out the tests on Postgres.
beforeAll(() => Effect.runPromise(Effect.asVoid(pglite)))
const emptyPglite = Effect.gen(function* () {
  const sql = yield* pglite
  yield* Effect.all([sql`DROP SCHEMA IF EXISTS public, seawall CASCADE`, sql`CREATE SCHEMA public`])
  return { sql }
})
const onPglite = (name, steps) => scenario(it.sequential, name, emptyPglite, steps)

const PARTITIONED = `CREATE TABLE items (id int) PARTITION BY RANGE (id);
  CREATE TABLE low PARTITION OF items FOR VALUES FROM (0) TO (10)`

describe.concurrent.each([
  ["Postgres", onPostgres],
  ["PGlite", onPglite],
])("on %s", (_, test) => {
  test("its second argument tells an insert, an update and a delete apart", function* ({ run, drained, consumers }) {
    const edits = []
    const changes = changesOf({ columns: Schema.Struct({ category: Schema.String }) })
    yield* Effect.andThen(run(ITEMS), Postgres.install(changes))
    yield* Postgres.watch(changes, { onRows: (_, some) => Effect.sync(() => edits.push(...some)), onAll: Effect.void })
    yield* eventually(consumers, (count) => expect(count).toBe(1))
    yield* run(
      "INSERT INTO items VALUES (1);\nUPDATE items SET price = 2;\nUPDATE items SET category = 'desks';\nDELETE FROM items",
    )
    yield* drained
    expect(edits.map(({ before, after }) => `${before?.category} ${after?.category}`).sort()).toEqual([
      "desks undefined",
      "lamps desks",
      "lamps lamps",
      "undefined lamps",
    ])
  })

  test("onRows gets the old and the new version of each row, and onAll a TRUNCATE", function* ({ run, drained }) {
    yield* run(ITEMS)
    const seen = yield* installAndObserve(
      changesOf({ columns: Schema.Struct({ id: Schema.Int, category: Schema.String }) }),
    )
    for (const [statement, rows] of [
      ["INSERT INTO items VALUES (1)", ["1 lamps"]],
      ["UPDATE items SET price = 2", ["1 lamps"]],
      ["UPDATE items SET category = 'desks'", ["1 desks", "1 lamps"]],
      ["UPDATE items SET id = 2", ["1 desks", "2 desks"]],
      [
        "INSERT INTO items VALUES (2), (3) ON CONFLICT (id) DO UPDATE SET category = 'rugs'",
        ["2 desks", "2 rugs", "3 lamps"],
      ],
      ["DELETE FROM items WHERE id = 3", ["3 lamps"]],
    ]) {
      yield* Effect.andThen(run(statement), drained)
      expect(
        seen.rows
          .splice(0)
          .map(({ id, category }) => `${id} ${category}`)
          .sort(),
        statement,
      ).toEqual(rows)
    }
    expect(seen.sweeps).toBe(0)
    yield* Effect.andThen(run("TRUNCATE items"), drained)
    expect(seen).toMatchObject({ rows: [], sweeps: 1 })
  })

  test("an UPDATE that changes no byte records nothing, and any other does", function* ({ run, depth }) {
    yield* run(`CREATE TABLE items (id int, price numeric, note json, spot point, long text);
      INSERT INTO items VALUES (1, 1.0, '{}', '(1,2)', repeat('long', 9000))`)
    yield* Effect.andThen(
      Postgres.install(items),
      run("UPDATE items SET id = 1, price = 1.0, note = '{}', long = long || ''"),
    )
    expect(yield* depth).toBe(0)
    yield* run("UPDATE items SET price = 1.00;\nUPDATE items SET note = '{ }';\nUPDATE items SET spot = NULL")
    expect(yield* depth).toBe(3)
  })

  test("a field that can never read its column is refused at start", function* ({ run }) {
    const cases = [
      ["text", Schema.Int],
      ["varchar(9)", Schema.NullOr(Schema.Number)],
      ["text", Schema.Literals([1, 2])],
      ["uuid", Schema.BigInt],
      ["integer", Schema.Boolean],
      ["boolean", Schema.String],
      ["boolean", Schema.Date],
      ["integer[]", Schema.Int],
      ["integer", Schema.Array(Schema.Int)],
      ["text[]", Schema.Array(Schema.Int)],
      ["date", Schema.Struct({ day: Schema.Int })],
      ["code", Schema.Int],
    ]
    yield* run(`CREATE DOMAIN code AS text;\nCREATE TABLE items (${cases.map(([type], index) => `c${index} ${type}`)})`)
    const all = Object.fromEntries(cases.map((_, index) => [`c${index}`, Schema.Unknown]))
    yield* Postgres.install(changesOf({ columns: Schema.Struct(all) }))
    for (const [index, [, field]] of cases.entries()) {
      const watch = observe(changesOf({ columns: Schema.Struct({ [`c${index}`]: field }) }))
      expect(yield* refusal(watch)).toContain(`the column "c${index}" is of type`)
    }
    const fitting = {
      c0: Schema.NumberFromString,
      c1: Schema.Json,
      c7: Schema.Array(Schema.Array(Schema.Int)),
      c11: Schema.Union([Schema.Int, Schema.String]),
    }
    yield* observe(changesOf({ columns: Schema.Struct(fitting) }))
  })

  test("a rollback records nothing, nor does one to a savepoint", function* ({ sql, run, drained }) {
    yield* run(ITEMS)
    const seen = yield* installAndObserve(changesOf({ maxRows: 3 }))
    const undone = (script) => Effect.flip(sql.withTransaction(Effect.andThen(run(script), Effect.fail("no"))))
    yield* undone("INSERT INTO items VALUES (1);\nTRUNCATE items")
    yield* sql.withTransaction(
      Effect.andThen(
        undone("INSERT INTO items SELECT generate_series(2, 8) FROM pg_sleep(0.02)"),
        run("INSERT INTO items VALUES (9)"),
      ),
    )
    yield* drained
    expect(seen).toMatchObject({ rows: [{ id: 9 }], sweeps: 0 })
  })

  test("columns arrive exactly, whatever the writer's session has set", function* ({ sql, run, drained }) {
    const moment = new Date("2024-03-02T01:02:03.456Z")
    const uuid = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    const cases = [
      ["bigint", "9007199254740993", Schema.BigInt, 9007199254740993n],
      ["bigint", "9007199254740993", Schema.String, "9007199254740993"],
      ["bigint", "-9007199254740993", Schema.BigIntFromString, -9007199254740993n],
      ["bigint", "7", Schema.BigInt, 7n],
      ["bigint", "7", Schema.String, "7"],
      ["bigint", "9007199254740991", Schema.Int, 9007199254740991],
      ["bigint[]", "{1,9007199254740993}", Schema.Array(Schema.BigInt), [1n, 9007199254740993n]],
      ["numeric", "12345678901234567890.10", Schema.String, "12345678901234567890.10"],
      ["numeric", "19.90", Schema.Number, 19.9],
      ["numeric", "0.1", Schema.BigDecimal, expect.toSatisfy(BigDecimal.equals(BigDecimal.make(1n, 1)))],
      ["float8", "0.30000000000000004", Schema.Number, 0.1 + 0.2],
      ["float8", "NaN", Schema.Number, NaN],
      ["uuid", uuid.toUpperCase(), Schema.String, uuid],
      ["date", "2024-03-02", Schema.String, "2024-03-02"],
      ["date", "2024-03-02", Schema.Date, new Date("2024-03-02")],
      ["timestamptz", moment.toISOString(), Schema.Date, moment],
      ["timestamptz", moment.toISOString(), Schema.String, "2024-03-02T01:02:03.456+00:00"],
      ["timestamptz", moment.toISOString(), Schema.DateTimeUtcFromDate, DateTime.makeUnsafe(moment)],
      ["timestamptz", moment.toISOString(), Schema.DateTimeUtcFromMillis, DateTime.makeUnsafe(moment)],
      ["timestamp", "2024-03-02 01:02:03.456", Schema.Date, moment],
      ["timestamp", "2024-03-02 01:02:03.456", Schema.String, moment.toISOString()],
      ["interval", "90 minutes", Schema.String, "PT1H30M"],
      ["bytea", "\\x00ff", Schema.Uint8Array, new Uint8Array([0, 255])],
      ["boolean", "false", Schema.Boolean, false],
      ["text", 'a "12345678901234567890" \\ é 🦀', Schema.String, 'a "12345678901234567890" \\ é 🦀'],
      ["text", null, Schema.NullOr(Schema.String), null],
      ["jsonb", '{"a": [1.5]}', Schema.Struct({ a: Schema.Array(Schema.Number) }), { a: [1.5] }],
    ]
    // Twice over, which is more columns than one call of a function takes.
    const all = [...cases, ...cases]
    const by = (pick) => Object.fromEntries(all.map((item, index) => [`c${index}`, pick(item)]))
    yield* run(`CREATE TABLE items (${all.map(([type], index) => `c${index} ${type}`)})`)
    const seen = yield* installAndObserve(changesOf({ columns: Schema.Struct(by(([, , schema]) => schema)) }))
    yield* sql.withTransaction(
      run(`SET LOCAL TimeZone = 'Asia/Kolkata';
        SET LOCAL DateStyle = 'German, DMY';
        SET LOCAL IntervalStyle = sql_standard;
        SET LOCAL extra_float_digits = -5;
        SET LOCAL bytea_output = escape;
        INSERT INTO items VALUES (${all.map(([, text]) => (text === null ? "NULL" : `'${text}'`))})`),
    )
    yield* drained
    expect(seen.rows).toEqual([by(([, , , value]) => value)])
  })

  test("a row that does not fit is logged without its values, and onAll stands in", function* ({ run, drained, logs }) {
    yield* run("CREATE TABLE items (id bigint)")
    const seen = yield* installAndObserve(changesOf({ columns: Schema.Struct({ id: Schema.Number }) }))
    yield* Effect.andThen(run("INSERT INTO items VALUES (1), (9007199254740993), (NULL), (2)"), drained)
    expect([seen.ids(), seen.sweeps]).toEqual([[1, 2], 1])
    expect(logs).toEqual([expect.stringMatching(/id.{1,3}has a value that/), expect.stringMatching(/id.{1,3}is null/)])
    expect(logs.join()).not.toContain("90071992")
  })

  test("a statement of far more than maxRows goes to onAll, and stops adding rows", function* ({
    run,
    depth,
    drained,
  }) {
    const changes = changesOf({ maxRows: 100 })
    // Rows are counted once the statement has run for 10 ms.
    yield* Effect.all([
      run(ITEMS),
      installAndLeave(changes),
      run("INSERT INTO items SELECT generate_series(1, 3000) FROM pg_sleep(0.02)"),
    ])
    expect(yield* depth).toBe(101)
    const seen = yield* observe(changes, { batchSize: 10 })
    yield* drained
    yield* Effect.andThen(run("UPDATE items SET price = 2 WHERE id <= 100"), drained)
    expect([seen.ids(), seen.sweeps]).toEqual([range(1, 100), 1])
  })

  test("names stay text", function* ({ run, drained }) {
    const quoted = (name) => `"${name.replaceAll('"', '""')}"`
    const names = [
      "a'b\"c\\d",
      "x.y.z",
      "Größe 🦀",
      "$$ $body$ $seawall$ $1",
      "%s %1$I ?",
      "; DROP TABLE t; --",
      "é".repeat(40),
      "select",
      "two\nlines",
    ]
    for (const name of names) {
      yield* run(`CREATE TABLE ${quoted(name)} (${quoted(name)} int)`)
      const changes = Postgres.changes({
        name,
        schema: name,
        table: name,
        columns: Schema.Struct({ [name]: Schema.Int }),
      })
      const write = Effect.andThen(run(`INSERT INTO ${quoted(name)} VALUES (7)`), drained)
      const seen = yield* Effect.scoped(Effect.tap(installAndObserve(changes), write))
      expect(seen.rows).toEqual([{ [name]: 7 }])
      yield* Postgres.uninstall(changes)
    }
  })

  test("writes go on after a column is retyped, renamed or dropped, and none is missed", function* ({
    run,
    drained,
    logs,
  }) {
    yield* run(`${ITEMS};\nINSERT INTO items VALUES (1)`)
    yield* Effect.all([
      installAndLeave(items),
      run("UPDATE items SET id = 2;\nALTER TABLE items ALTER id TYPE bigint;\nUPDATE items SET id = 3"),
    ])
    const seen = yield* observe(items)
    yield* seen.swept(1, "for the rewrite")
    yield* Effect.andThen(run("UPDATE items SET id = 4"), drained)
    expect(seen.ids()).toContain(4)
    for (const [index, alteration] of ["RENAME id TO code", "DROP code"].entries()) {
      yield* run(`ALTER TABLE items ${alteration}`)
      yield* seen.swept(2 + 2 * index, "for the column")
      yield* Effect.andThen(run("UPDATE items SET price = price + 1"), drained)
      expect(seen.sweeps).toBe(3 + 2 * index)
    }
    yield* eventually(
      () => logs.join(),
      (text) => expect(text).toContain("the table has no column id"),
    )
    expect(yield* refusal(observe(items))).toContain("It has category, price")
  })

  test("a partition that is made later is watched, and making it clears nothing", function* ({ run, drained, values }) {
    yield* run(PARTITIONED)
    const seen = yield* installAndObserve(items)
    yield* run("CREATE TABLE high PARTITION OF items FOR VALUES FROM (10) TO (20)")
    const known = values(`SELECT count(*)::int FROM ${feed.consumers}, jsonb_each(shape -> 'members')`)
    yield* eventually(known, (members) => expect(members).toEqual([3]))
    yield* Effect.andThen(
      run("INSERT INTO high VALUES (11);\nINSERT INTO low VALUES (1);\nUPDATE items SET id = 12 WHERE id = 1"),
      drained,
    )
    expect([seen.ids(), seen.sweeps]).toEqual([[1, 11, 12], 0])
    for (const [index, partition] of ["low", "high"].entries()) {
      yield* run(`TRUNCATE ${partition}`)
      yield* seen.swept(index + 1, partition)
    }
  })

  for (const [what, script] of [
    [
      "a full table is attached",
      "CREATE TABLE high AS SELECT 11 AS id;\nALTER TABLE items ATTACH PARTITION high DEFAULT",
    ],
    ["a partition is detached", "ALTER TABLE items DETACH PARTITION low"],
    ["a partition is dropped", "DROP TABLE low"],
    ["a migration rewrites a column", "ALTER TABLE items ALTER price TYPE int USING price * 100"],
    [
      "the triggers were off for a while",
      "ALTER TABLE low DISABLE TRIGGER ALL;\nDELETE FROM low;\nALTER TABLE low ENABLE TRIGGER ALL",
    ],
    ["the table is made anew", `DROP TABLE items;\n${ITEMS}`],
  ]) {
    test(`onAll runs after ${what}, although no watcher ran then`, function* ({ run }) {
      yield* run(
        `${PARTITIONED};\nINSERT INTO items VALUES (1)${what.includes("column") ? ";\nALTER TABLE items ADD price int" : ""}`,
      )
      yield* Effect.all([installAndLeave(items), run(script), Postgres.install(items)])
      const seen = yield* observe(items)
      yield* seen.swept(1)
    })
  }

  for (const [what, script] of [
    ["one column takes another's name", "ALTER TABLE items DROP price;\nALTER TABLE items RENAME next_price TO price"],
    ["a label of an enum is renamed", "ALTER TYPE size RENAME VALUE 'big' TO 'large'"],
  ]) {
    test(`onAll runs after ${what}`, function* ({ run }) {
      yield* run(
        "CREATE TYPE size AS ENUM ('big');\nCREATE TABLE items (id int, price int, next_price int, sizes size[])",
      )
      const seen = yield* installAndObserve(items)
      yield* run(script)
      yield* seen.swept((sweeps) => sweeps > 0)
    })
  }

  test("a write goes on where its row cannot be recorded, and onAll stands in", function* ({ run, drained }) {
    yield* run("CREATE TABLE items (id int, note json)")
    const seen = yield* installAndObserve(
      changesOf({ columns: Schema.Struct({ id: Schema.Int, note: Schema.Unknown }) }),
    )
    const insert = String.raw`INSERT INTO items VALUES (1, '"\u0000"')`
    yield* Effect.andThen(run(insert), drained)
    expect(seen).toMatchObject({ rows: [], sweeps: 1 })
    yield* Effect.andThen(run(`ALTER TABLE items RENAME id TO code;\n${insert}`), drained)
    expect(seen.sweeps).toBeGreaterThan(1)
  })

  test("a new column, an index, a vacuum or another install clears nothing", function* ({ run }) {
    yield* Effect.all([run(ITEMS), installAndLeave(items), run("VACUUM FULL items"), Postgres.install(items)])
    const seen = yield* observe(items)
    yield* quietFor(300)
    yield* run("ALTER TABLE items ADD stock int DEFAULT 0;\nCREATE INDEX ON items (price);\nANALYZE items")
    yield* quietFor(1_300)
    expect(seen.sweeps).toBe(0)
  })
})

// A cache that is open counts for every watcher in the process, so these run after the others.
describe.each([
  ["Postgres", onPostgres],
  ["PGlite", onPglite],
])("on %s", (_, test) => {
  test("a cache follows, although its watcher was started in a transaction", function* ({ sql, run, consumers }) {
    yield* run(`${ITEMS};\nINSERT INTO items VALUES (1)`)
    const lookup = (id) => Effect.map(sql`SELECT price FROM items WHERE id = ${id}`, ([row]) => row.price)
    const pipeline = Pipeline.make({ name: "price", key: Schema.Int, value: Schema.Int, ttl: "1 hour", lookup })
    const prices = yield* Effect.provide(Pipeline.build(pipeline), yield* Layer.build(MemoryStore.layer()))
    // The handler needs a connection too, and PGlite has only one.
    const onRows = (rows) => Effect.andThen(sql`SELECT 1`, prices.invalidateMany(rows.map(({ id }) => id)))
    yield* sql.withTransaction(Effect.andThen(Postgres.install(items), observe(items, { onRows })))
    yield* eventually(consumers, (count) => expect(count).toBe(1))
    expect(yield* prices.get(1)).toBe(1)
    yield* run("UPDATE items SET price = 2")
    yield* eventually(prices.get(1), (price) => expect(price).toBe(2))
  })
})

describe("on Postgres 18, as PGlite is", () => {
  const GENERATED = `CREATE TABLE items (id int, twice int GENERATED ALWAYS AS (id * 2) VIRTUAL, thrice int GENERATED ALWAYS AS (id * 3) STORED);
    INSERT INTO items VALUES (1)`

  onPglite("a virtual generated column is refused, and a stored one arrives", function* ({ run, drained }) {
    yield* run(GENERATED)
    const virtual = changesOf({ columns: Schema.Struct({ twice: Schema.NullOr(Schema.Int) }) })
    expect(yield* refusal(Postgres.install(virtual))).toContain("twice is a virtual generated one")
    const seen = yield* installAndObserve(changesOf({ columns: Schema.Struct({ thrice: Schema.Int }) }))
    yield* Effect.andThen(run("UPDATE items SET id = 2"), drained)
    expect(seen.rows).toEqual([{ thrice: 3 }, { thrice: 6 }])
  })

  onPglite("onAll runs after a generated column gets another expression", function* ({ run }) {
    yield* run(GENERATED)
    const seen = yield* installAndObserve(items)
    for (const [index, column] of ["twice", "thrice"].entries()) {
      yield* Effect.andThen(run(`ALTER TABLE items ALTER ${column} SET EXPRESSION AS (id * 5)`), seen.swept(index + 1))
    }
  })
})

/** Gives built-in operators, and each function and type that the trigger names, a namesake that fails. */
const NAMESAKES = String.raw`CREATE SCHEMA namesakes;
DO $$
DECLARE
  item record;
  code text := (SELECT prosrc FROM pg_proc WHERE proname ~ '^seawall');
  fails text := 'BEGIN RAISE ''a namesake was called''; END';
BEGIN
  FOR item IN
    SELECT o.oid, oprname, oprleft::regtype, oprright::regtype, oprresult::regtype FROM pg_operator o
    WHERE oprleft = ANY ('{text, int8, jsonb, interval, timestamptz, record}'::regtype[]) AND oprright::regtype::text !~ '^any'
  LOOP
    EXECUTE format('CREATE FUNCTION namesakes.f%s(%s, %s) RETURNS %s LANGUAGE plpgsql AS %L',
      item.oid, item.oprleft, item.oprright, item.oprresult, fails);
    EXECUTE format('CREATE OPERATOR namesakes.%s (LEFTARG = %s, RIGHTARG = %s, FUNCTION = namesakes.f%s)',
      item.oprname, item.oprleft, item.oprright, item.oid);
  END LOOP;
  FOR item IN
    SELECT proname, prorettype::regtype, replace(oidvectortypes(proargtypes), '"any"', 'anyelement') AS takes FROM pg_proc
    WHERE oid < 16384 AND code ~ ('\m' || proname || '\(') AND prorettype::regtype::text !~ '^any'
  LOOP
    EXECUTE format('CREATE FUNCTION namesakes.%I(%s) RETURNS %s LANGUAGE plpgsql AS %L', item.proname, item.takes, item.prorettype, fails);
  END LOOP;
  FOR item IN SELECT typname FROM pg_type WHERE oid < 16384 AND typtype = 'b' AND code ~* ('\m' || typname || '\M') LOOP
    EXECUTE format('CREATE DOMAIN namesakes.%I AS pg_catalog.point', item.typname);
  END LOOP;
END $$;`

onPostgres("no branch of the trigger takes anything from the writer's search path", function* ({ run, psql, values }) {
  yield* run(ITEMS)
  const table = { name: "items", ignore: ["price"], bloom: { cache: "c", key: "category" } }
  yield* Postgres.install({ name: "shop", tables: [table] })
  yield* psql(`${NAMESAKES}
    SET search_path = namesakes, pg_catalog, public;
    INSERT INTO items VALUES (1);
    UPDATE items SET price = 2;
    UPDATE items SET id = 2 WHERE pg_catalog.pg_sleep(0.02) IS NOT NULL;
    ALTER TABLE items RENAME category TO kind;
    DELETE FROM items;
    TRUNCATE items`)
  const [one, two] = [1, 2].map((id) => `{"id": ${id}, "category": "lamps"}`)
  const recorded = yield* values(`SELECT concat(old_row, ' > ', new_row) FROM ${feed.outbox} ORDER BY made_by`)
  expect(recorded).toEqual([` > ${one}`, `${one} > ${two}`, '{"id": 2} > ', " > "])

  // A function of any arguments can have no namesake that is chosen for certain.
  const [text] = yield* values("SELECT prosrc FROM pg_proc WHERE proname ~ '^seawall'")
  const bare = Array.from(text.matchAll(/(?<![.\w])(\w+)\(/g), ([, name]) => name)
  expect(new Set(bare)).toEqual(new Set(["OPERATOR", "coalesce"]))

  yield* run("CREATE TYPE mood AS ENUM ('calm');\nALTER TABLE items ADD mood mood")
  yield* Postgres.install(items)
  const settings = yield* values("SELECT proconfig::text FROM pg_proc WHERE proname ~ '^seawall'")
  expect(settings).toEqual(['{"search_path=pg_catalog, pg_temp"}'])
})
