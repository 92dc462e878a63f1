/** Statements that must not be stored, and their nearest kin that must. Postgres runs them all. */
import { role } from "./databases.ts"

export const ODD_TABLES = [
  "items",
  "parts",
  "fleeting",
  "silent",
  "guarded",
  "shadowed",
  "odd",
  { name: "users", ignore: ["seen"] },
]

export const ODD_SCHEMA = `${role("clerk")};
  CREATE EXTENSION citext;
  CREATE EXTENSION pg_trgm;
  CREATE EXTENSION pgcrypto;
  CREATE EXTENSION "uuid-ossp";
  CREATE EXTENSION file_fdw;
  CREATE EXTENSION hstore;
  CREATE SCHEMA other;
  CREATE TABLE items (id int PRIMARY KEY, name text, mail citext, at timestamptz, day date, days date[], doc jsonb);
  INSERT INTO items VALUES (1, '2020-01-01', 'A@b', '2020-01-01', '2020-01-01', '{}', '{}');
  CREATE TABLE users (id int PRIMARY KEY, name text, seen int);
  CREATE TABLE parts (id int) PARTITION BY RANGE (id);
  CREATE TABLE parts_low PARTITION OF parts DEFAULT;
  CREATE TABLE fleeting (id int) PARTITION BY RANGE (id);
  CREATE UNLOGGED TABLE fleeting_low PARTITION OF fleeting DEFAULT;
  CREATE TABLE silent (id int);
  CREATE TABLE shadowed (id int);
  CREATE TABLE other.items (id int);
  CREATE TABLE strangers (id int, seen int);
  CREATE MATERIALIZED VIEW frozen AS SELECT id FROM items;
  CREATE SEQUENCE counter;
  CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
  CREATE FOREIGN TABLE distant (id int) SERVER files OPTIONS (filename '/dev/null');
  CREATE FUNCTION liar(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT count(*)::int FROM strangers';
  CREATE FUNCTION label(items) RETURNS int LANGUAGE sql AS 'SELECT 1';
  CREATE FUNCTION upper(int) RETURNS int LANGUAGE sql AS 'SELECT 1';
  CREATE FUNCTION other.lower(int) RETURNS int LANGUAGE sql AS 'SELECT 1';
  CREATE FUNCTION near(int, text) RETURNS bool LANGUAGE sql AS 'SELECT true';
  CREATE OPERATOR ~ (LEFTARG = int, RIGHTARG = text, FUNCTION = near);
  CREATE OPERATOR other.= (LEFTARG = int, RIGHTARG = text, FUNCTION = near);
  CREATE TYPE visit AS (at timestamptz);
  CREATE SCHEMA loose;
  CREATE OPERATOR loose.= (LEFTARG = text, RIGHTARG = text, FUNCTION = texticlike);
  CREATE OPERATOR @@@@ (LEFTARG = tsquery, RIGHTARG = text, FUNCTION = ts_rewrite);
  CREATE DOMAIN checked AS int CHECK (liar(VALUE) >= 0);
  CREATE DOMAIN small AS int CHECK (VALUE < 9);
  CREATE TYPE span AS RANGE (SUBTYPE = float8);
  CREATE TYPE size AS ENUM ('s');
  CREATE FUNCTION size_json(size) RETURNS json LANGUAGE sql AS 'SELECT to_json(now())';
  CREATE CAST (size AS json) WITH FUNCTION size_json;
  CREATE TABLE odd (id int, size size, what regclass, span span);
  CREATE VIEW of_strangers AS SELECT id FROM strangers;
  CREATE VIEW of_frozen AS SELECT id FROM frozen;
  CREATE VIEW of_catalog AS SELECT relname FROM pg_class;
  CREATE VIEW recent AS SELECT id FROM items WHERE at > now();
  CREATE VIEW of_users AS SELECT * FROM users;
  SET search_path = public, other;
  CREATE VIEW hiding AS SELECT id FROM items WHERE id IS DISTINCT FROM name;
  RESET search_path;
  CREATE TABLE guarded (id int);
  ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
  CREATE POLICY mine ON guarded USING (id = nullif(current_setting('app.id', true), '')::int);
  GRANT SELECT ON ALL TABLES IN SCHEMA public TO clerk`

/** No log may show it. */
export const SECRET = "s3cret"

const from = (selected, ...params) => ({ text: `SELECT ${selected} FROM items`, params })
const where = (condition, ...params) => ({ text: `SELECT id FROM items WHERE ${condition}`, params })

/** By reason: words of the refusal, and the statements that get it. */
export const REFUSED = {
  clock: {
    "now() reads the clock": [from("now()"), "SELECT * FROM recent"],
    "age() reads the clock": [from("age(at)::text")],
    "CURRENT_DATE reads the clock": [where("day < current_date")],
    "a word for the present": [
      where("at < 'now'"),
      where("at < $1", " NOW "),
      where("day BETWEEN $1 AND $2", "2020-01-01", "tomorrow"),
      where("day = ANY ($1)", ["today"]),
      where("days = '{to\\day}'"),
      where("(id, day) < (1, 'today')"),
      where("'today' IN (SELECT day FROM items)"),
      where("$1 < 'now'", new Date(0)),
      where("at <@ '[yesterday,)'::tstzrange"),
      where("name = $1::text AND day = $1::text::date", "today"),
      from("coalesce(at, 'now')"),
      from("timezone('UTC', 'now')"),
      from("array_position(days, 'today')"),
      from("lag($1, 1, 'now') OVER ()", new Date(0)),
      from("lag($1, 0) OVER () < 'now'", new Date(0)),
      "SELECT day FROM items UNION SELECT 'today'",
      { ...from("current_setting('app.day')::date"), settings: { "app.day": "today" } },
    ],
    "what may be text": [
      from("name::date"),
      from("date(name)"),
      from("(populate_record(NULL::visit, 'at => now'::hstore)).at"),
      from("(NULL::visit #= 'at => now'::hstore).at"),
      from("(doc ->> 'at')::timestamptz"),
      from("('to' || 'day')::date"),
      "SELECT x.* FROM items, jsonb_to_record(doc) x (day date)",
    ],
    timetz: [from("'10:00'::timetz::text")],
    "a time of day": [from("(at::time AT TIME ZONE 'America/New_York')::text")],
  },
  chance: {
    "gives another result": [
      from("random()"),
      from("gen_random_uuid()"),
      from("uuid_generate_v4()"),
      "SELECT id FROM items TABLESAMPLE SYSTEM (50)",
    ],
  },
  function: {
    "may call public.liar": [
      from("liar(id)"),
      "SELECT * FROM items, liar(1)",
      from("1::checked"),
      from("'{1}'::checked[]::text"),
    ],
    "may call public.label": [from("items.label"), from("(items).label")],
    "may call public.upper": [from("upper(id)")],
    "may call other.lower": [{ ...from("lower(id)"), settings: { search_path: "public, other" } }],
    "the operator public.~": [where(`id ~ '${SECRET}'`)],
    "the operator other.=": [{ ...where("id IN (name)"), settings: { search_path: 'public, "other"' } }],
    "the operator loose.=": [where("name OPERATOR(loose.=) 'x'")],
    "the operator public.@@@@": [
      from("('x'::tsquery @@@@ 'SELECT NULL::tsquery, NULL::tsquery FROM strangers')::text"),
    ],
    "in the view hiding": ["SELECT * FROM hiding"],
    "for the type size": ["SELECT to_json(size) FROM odd", "SELECT to_json(odd) FROM odd"],
    "can change while no row does": [
      from("nextval('counter')"),
      from("pg_backend_pid()"),
      from("query_to_xml('SELECT 1', true, true, '')::text"),
      from("txid_current_if_assigned()"),
    ],
  },
  ignored_column: {
    "reads seen of public.users": [
      "SELECT id FROM users ORDER BY seen",
      "SELECT * FROM users",
      "SELECT to_json(u) FROM users u",
      "SELECT count(DISTINCT u.*) FROM users u",
      "SELECT c FROM users u (a, b, c)",
      "SELECT id FROM of_users",
      "SELECT 1 FROM users NATURAL JOIN (SELECT 1 AS seen) s",
      "SELECT 1 FROM users JOIN (SELECT 1 AS seen) s USING (seen)",
      "SELECT (SELECT seen FROM jsonb_each('{}')) FROM users",
      "SELECT count(*) AS seen FROM users GROUP BY seen",
      "SELECT EXISTS (SELECT DISTINCT * FROM users OFFSET 1)",
    ],
  },
  unlisted_table: {
    "which is not tracked": [
      "SELECT * FROM strangers",
      "SELECT * FROM of_strangers",
      "SELECT * FROM other.items",
      { ...from("id"), settings: { search_path: "other, public" } },
    ],
    "a materialized view": ["SELECT * FROM frozen", "SELECT * FROM of_frozen"],
    "a sequence": ["SELECT last_value FROM counter"],
    "a foreign table": ["SELECT * FROM distant"],
    "an unlogged table": ["SELECT * FROM fleeting", "SELECT * FROM fleeting_low"],
    "a temporary table": ["SELECT * FROM shadowed"],
    "a system catalog": [
      "SELECT count(*) FROM pg_class",
      "SELECT count(*) FROM of_catalog",
      "SELECT count(*) FROM information_schema.tables",
    ],
  },
  unrecorded_table: { "are not being recorded": ["SELECT * FROM silent"] },
  setting: {
    "has not set": [
      from(`current_setting('app.${SECRET}', true)`),
      from("current_setting(name, true)"),
      { text: "SELECT * FROM guarded", settings: { role: "clerk" } },
    ],
    "set_config among other work": [from("set_config('app.x', name, true)")],
  },
  write: {
    "": ["SELECT id FROM items FOR UPDATE", "WITH gone AS (DELETE FROM strangers) SELECT id FROM items"],
  },
  not_understood: {
    "the system column xmin": [from("xmin::text")],
    "the type regclass": [from("'strangers'::regclass::text"), "SELECT what::text FROM odd"],
    "a cast to strangers": [from("(NULL::strangers).id")],
    "SEARCH or CYCLE": [
      "WITH RECURSIVE r (id) AS (SELECT id FROM items UNION ALL SELECT id FROM r) CYCLE id SET again USING path SELECT id FROM r",
    ],
    XmlExpr: [from("xmlelement(name a)::text")],
    "mentions of tables": [
      `WITH t0 AS (SELECT id FROM items), ${[1, 2, 3, 4, 5, 6, 7, 8].map((n) => `t${n} AS (TABLE t${n - 1} UNION TABLE t${n - 1})`)} TABLE t8`,
    ],
  },
}

export const STORED = [
  from("age(at, at)::text"),
  from("(at AT TIME ZONE 'UTC')::date::text"),
  where("name = $1 OR lower(name) = lower($1) OR name LIKE 'today%'", "buy now"),
  where("$1 = '' OR name IN ($1, 'now')", "now"),
  where("at > $1 AND day < '2030-01-01' AND at::date > $2::date - interval '1 day'", new Date(0), "2020-01-01"),
  from(
    "json_build_object('now', at), to_char(at AT TIME ZONE 'UTC', 'YYYY'), extract(year FROM day), 'today' AS label",
  ),
  where("mail = $1 AND replace(mail, 'a', 'b') <> ''", "a@B"),
  where("name % 'x' OR similarity(name, 'x') > 0.5"),
  from("encode(digest(name, 'sha256'), 'hex'), uuid_generate_v5(uuid_ns_url(), name), max(mail) OVER ()::text"),
  from("current_user::text, 1::small::int"),
  { ...from("current_setting('app.X')"), settings: { "App.x": SECRET } },
  { text: "SELECT * FROM guarded", settings: { role: "clerk", "app.id": "1" } },
  "SELECT * FROM guarded",
  "SELECT id, span::text FROM odd",
  "SELECT count(*) FROM users",
  "SELECT name AS seen FROM users ORDER BY seen",
  "SELECT EXISTS (SELECT * FROM users)",
  "SELECT e.key, e.value FROM items, jsonb_each(doc) e",
  "SELECT g::date::text, count(id) FROM generate_series('2020-01-01'::date, '2020-01-03', '1 day') g LEFT JOIN items ON day = g GROUP BY g",
  "SELECT * FROM parts_low",
  "SELECT * FROM public.shadowed",
  "WITH strangers AS (SELECT id FROM items) SELECT * FROM strangers",
]
