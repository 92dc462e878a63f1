/** Changes of a schema in which `items` and `parts` are tracked. They run in order. */

export const BEFORE = `CREATE TYPE mood AS ENUM ('sad');
  CREATE TABLE items (id int PRIMARY KEY, name text, mood mood);
  CREATE TABLE parts (id int) PARTITION BY RANGE (id);
  CREATE TABLE parts_low PARTITION OF parts FOR VALUES FROM (0) TO (9);
  CREATE VIEW named AS SELECT name FROM items;
  CREATE MATERIALIZED VIEW frozen AS SELECT id FROM items;
  CREATE SCHEMA other;
  CREATE ROLE visitor;
  INSERT INTO items VALUES (1)`

export const HARMLESS = [
  "INSERT INTO items VALUES (2)",
  "VACUUM FREEZE items, parts",
  "VACUUM FULL items",
  "VACUUM FREEZE pg_class, pg_attribute, pg_namespace, pg_type, pg_rewrite",
  "ANALYZE items, parts",
  "TRUNCATE items, parts",
  "REINDEX TABLE items",
  "REFRESH MATERIALIZED VIEW frozen",
  "CREATE TABLE unrelated (id serial PRIMARY KEY, name text CHECK (name <> ''), mood mood)",
  "ALTER TABLE unrelated ADD more int",
  "DROP TABLE unrelated",
  "CREATE TEMP TABLE scratch (id serial PRIMARY KEY, name text)",
  "CREATE TEMP VIEW glance AS SELECT * FROM scratch",
  "DROP TABLE scratch CASCADE",
  "SET search_path = other",
  "SET ROLE visitor",
  "RESET ROLE",
  "RESET search_path",
]

const undone = (...statements) => `DO $$ BEGIN ${statements.join("; ")}; END $$`

export const TELLING = [
  "CREATE OR REPLACE VIEW named AS SELECT lower(name) AS name FROM items",
  undone(
    "CREATE OR REPLACE VIEW named AS SELECT name FROM items",
    "CREATE OR REPLACE VIEW named AS SELECT lower(name) AS name FROM items",
  ),
  "ALTER VIEW named SET (security_invoker)",
  "ALTER VIEW named OWNER TO visitor",
  "ALTER VIEW named RENAME name TO title",
  "GRANT SELECT ON named TO PUBLIC",
  "CREATE POLICY mine ON items USING (true)",
  "ALTER POLICY mine ON items USING (id = 1)",
  "ALTER TABLE items ENABLE ROW LEVEL SECURITY",
  "ALTER TABLE items FORCE ROW LEVEL SECURITY",
  "DROP POLICY mine ON items",
  "GRANT SELECT ON items TO visitor",
  "REVOKE SELECT ON items FROM visitor",
  "REVOKE EXECUTE ON FUNCTION initcap(text) FROM PUBLIC",
  "GRANT SELECT (id) ON items TO visitor",
  "GRANT SELECT ON parts_low TO visitor",
  "ALTER TABLE items OWNER TO visitor",
  "ALTER TABLE items ADD price int",
  "ALTER TABLE items ALTER price TYPE bigint",
  "ALTER TABLE items RENAME price TO cost",
  "CREATE INDEX by_cost ON items (cost)",
  "DROP INDEX by_cost",
  "ALTER TABLE items DROP cost",
  "CREATE TABLE heir () INHERITS (items)",
  "ALTER TABLE heir SET UNLOGGED",
  "ALTER TABLE heir NO INHERIT items",
  "CREATE TABLE parts_high PARTITION OF parts DEFAULT",
  "ALTER TABLE parts DETACH PARTITION parts_high",
  "CREATE ROLE visitors",
  "GRANT visitors TO visitor",
  "ALTER ROLE visitor NOINHERIT",
  "ALTER ROLE visitor BYPASSRLS",
  "ALTER ROLE visitor SET TimeZone = 'Asia/Tokyo'",
  "DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET DateStyle = ISO', current_database()); END $$",
  "CREATE SCHEMA third",
  "GRANT USAGE ON SCHEMA other TO visitor",
  "ALTER TYPE mood ADD VALUE 'fine'",
  "ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'",
  "CREATE DOMAIN small AS int",
  "ALTER DOMAIN small ADD CHECK (VALUE < 9)",
  "CREATE TYPE pair AS (one int)",
  "ALTER TYPE pair RENAME ATTRIBUTE one TO first",
  'CREATE COLLATION plain FROM "C"',
  "CREATE FUNCTION lower(mood) RETURNS text LANGUAGE sql AS 'SELECT NULL'",
  "CREATE OR REPLACE FUNCTION lower(mood) RETURNS text LANGUAGE sql AS 'SELECT NULL::text'",
  "CREATE OPERATOR ! (RIGHTARG = mood, FUNCTION = lower)",
  "CREATE CAST (mood AS text) WITH FUNCTION lower(mood)",
  "ALTER TEXT SEARCH CONFIGURATION english DROP MAPPING FOR email",
  "ALTER TEXT SEARCH DICTIONARY english_stem (StopWords)",
  "CREATE TABLE other.items ()",
  "CREATE TABLE other.parts_low ()",
  "CREATE SEQUENCE other.named",
  "CREATE TEMP TABLE items ()",
  "DROP TABLE pg_temp.items",
  "ALTER TABLE parts RENAME TO pieces",
  "ALTER TABLE pieces SET SCHEMA third",
]
