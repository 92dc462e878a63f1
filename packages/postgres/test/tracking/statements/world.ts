/** The differential test's tables. They are tiny and have few values, so that most writes change something. */
import { role } from "./databases.ts"

export const TABLES = ["a", "b", "c", "r"]

const UUIDS = ["a", "b", "c"].map((digit) => `${digit.repeat(8)}-0000-4000-8000-00000000000${digit}`)
/** Some are equal without case, or without a last space, or in their first letter. */
const TEXTS = ["a", "A", "a ", "ab", "1", "01", "NULL", 'q"\\']

/** The columns with one spelling for each value, by name. A name has the same type wherever it stands. */
export const TYPES = { id: "int", t: "int", k: "int", v: "int", big: "int", s: "text", w: "text", u: "uuid", e: "mood" }

export const VALUES = {
  int: [1, 2, 3, 4],
  text: TEXTS,
  uuid: UUIDS,
  mood: ["sad", "fine", "so so"],
  n: ["1", "1.0", "2.00", "2"],
  ci: ["a", "A", "b", "B"],
  pad: ["a", "a ", "b"],
  day: ["2020-01-01", "2020-01-02"],
  seen: [1, 2, 3],
}

const COLUMNS = `id int PRIMARY KEY, t int2, k positive, v int, big int8, s varchar(9), w text, u uuid, e mood,
  n numeric, ci text COLLATE caseless, pad char(3), day date, seen int`
const INDEXED = ["t, k", "k", "big", "s", "w, t", "u", "e, t", "n", "ci", "pad", "day"]
const NAMES = Object.keys(TYPES).join(", ")

/** Each relation that may be read, and the tables under it. */
export const RELATIONS = {
  a: ["a"],
  b: ["b"],
  c: ["c"],
  r: ["r", "b"],
  c_low: ["c"],
  swapped: ["a"],
  first_few: ["b"],
  paired: ["a", "c"],
  as_owner: ["r"],
  as_clerk: ["r", "b"],
  as_caller: ["r", "b"],
  over_caller: ["r", "b"],
}

export const ROLES = ["clerk", "auditor", "keeper", "chief"]

export const SCHEMA = [
  role("clerk"),
  role("auditors"),
  role("auditor", "IN ROLE auditors"),
  role("keeper"),
  role("chief", "BYPASSRLS"),
  "CREATE TYPE mood AS ENUM ('sad', 'fine', 'so so')",
  "CREATE DOMAIN positive AS int CHECK (VALUE > 0)",
  "CREATE COLLATION caseless (provider = icu, locale = '@colStrength=secondary', deterministic = false)",
  ...["a", "b", "r"].map((table) => `CREATE TABLE ${table} (${COLUMNS})`),
  `CREATE TABLE c (${COLUMNS}) PARTITION BY RANGE (id)`,
  "CREATE TABLE c_low PARTITION OF c FOR VALUES FROM (0) TO (4)",
  "CREATE TABLE c_high PARTITION OF c DEFAULT",
  ...TABLES.flatMap((table) => INDEXED.map((columns) => `CREATE INDEX ON ${table} (${columns})`)),
  "CREATE VIEW swapped AS SELECT id, k::int AS t, t AS k, v, big, w AS s, s AS w, u, e FROM a WHERE s IN ('a', 'ab', 'A') OR t = 2",
  `CREATE VIEW first_few AS SELECT ${NAMES} FROM b ORDER BY v, id LIMIT 3`,
  "CREATE VIEW paired AS SELECT a.id, a.t, c.k, c.v, c.big, a.s, c.w, a.u, c.e FROM a LEFT JOIN c ON c.id = a.k",
  ...["as_owner", "as_clerk"].map((view) => `CREATE VIEW ${view} AS SELECT ${NAMES} FROM r`),
  `CREATE VIEW as_caller WITH (security_invoker) AS SELECT ${NAMES} FROM r`,
  "CREATE VIEW over_caller AS SELECT * FROM as_caller",
  "ALTER VIEW as_clerk OWNER TO clerk",
  "ALTER VIEW over_caller OWNER TO clerk",
  "ALTER TABLE r OWNER TO keeper",
  "ALTER TABLE r ENABLE ROW LEVEL SECURITY",
  "CREATE POLICY tenant ON r USING (t = current_setting('app.tenant')::int)",
  "CREATE POLICY audit ON r FOR SELECT TO auditors USING (k IN (SELECT k FROM b WHERE b.t = 1))",
  "CREATE POLICY happy ON r AS RESTRICTIVE TO clerk USING (e <> 'sad')",
  "CREATE POLICY strict ON r AS RESTRICTIVE FOR UPDATE USING (id = 1)",
  "GRANT SELECT ON ALL TABLES IN SCHEMA public TO PUBLIC",
]

const MOST_ID = 7
const OTHERS = [...Object.keys(TYPES).slice(1), "n", "ci", "pad", "day", "seen"]

const cell = ({ chance, pick }, column) => (chance(0.1) ? "NULL" : `'${pick(VALUES[TYPES[column] ?? column])}'`)
const row = (draw, id) => `(${id}, ${OTHERS.map((column) => cell(draw, column))})`

export const filling = (draw, table) =>
  `INSERT INTO ${table} VALUES ${Array.from({ length: MOST_ID - 1 }, (_, index) => row(draw, index + 1))}`

/** A change of one row, or now and then of a few. More would fire so many tags that a missing one went unseen. */
export const drawWrite = (draw, table) => {
  const { between, pick, weighted } = draw
  const id = between(1, MOST_ID)
  const set = (columns) => columns.map((column) => `${column} = ${cell(draw, column)}`)
  const replace = `INSERT INTO ${table} VALUES ${row(draw, id)} ON CONFLICT (id) DO UPDATE SET ${set(OTHERS)}`
  return weighted([
    [10, () => replace],
    [2, () => `UPDATE ${table} SET ${set([...new Set(["v", pick(OTHERS)])])} WHERE id = ${id}`],
    [1, () => `UPDATE ${table} SET ${set([pick(OTHERS)])} WHERE t = ${between(1, 4)}`],
    [2, () => `DELETE FROM ${table} WHERE id = ${id}`],
    [
      1,
      () =>
        `UPDATE ${table} SET id = (SELECT coalesce(min(n), ${id}) FROM generate_series(1, ${MOST_ID}) n WHERE n NOT IN (SELECT id FROM ${table})) WHERE id = ${id}`,
    ],
  ])
}
