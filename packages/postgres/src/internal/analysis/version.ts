/**
 * What a statement's result or its analysis rests on, other than rows.
 *
 * @module
 */
import { FIRST_OWN_OID } from "../sql/text.ts"

/** A table of a WITH RECURSIVE: the tracked tables and all that descends from them, each with its root. */
export const families = (tables: string): string => `family (member, root) AS (
    SELECT root, root FROM pg_catalog.unnest(${tables}) root
    UNION SELECT inhrelid, root FROM pg_catalog.pg_inherits JOIN family ON inhparent = member)`

/** A row's `xmin` moves with each change, also one that is undone later. */
const versions = (catalog: string, where = "true") =>
  `SELECT pg_catalog.concat('${catalog} ', pg_catalog.count(*), ' ', pg_catalog.sum(xmin::text::int8)) FROM pg_catalog.${catalog} WHERE ${where}`

/** For rows whose `xmin` is hidden, or also moves for TRUNCATE and the like. */
const contents = (catalog: string, columns: string, where = "true") =>
  `SELECT ROW('${catalog}', ${columns})::text FROM pg_catalog.${catalog} WHERE ${where}`

const own = `oid >= ${FIRST_OWN_OID}`
const among = (query: string) => `ANY (ARRAY(${query}))`
const MEMBERS = among("SELECT member FROM family")
const VIEWS = among("SELECT oid FROM views")
const LASTING = among("SELECT oid FROM pg_catalog.pg_namespace WHERE nspname !~ '^pg_(toast_)?temp_'")
const COMPOSITES = among("SELECT oid FROM shapes WHERE relkind = 'c'")

const PARTS = [
  contents(
    "pg_class",
    "oid, relname, relnamespace, relkind, relpersistence, relowner, relacl::text, relrowsecurity, relforcerowsecurity",
    `relname = ${among(`SELECT relname FROM pg_catalog.pg_class WHERE oid = ${MEMBERS} UNION ALL SELECT relname FROM views`)}`,
  ),
  versions("pg_class", `oid = ${VIEWS}`),
  versions("pg_rewrite", `ev_class = ${VIEWS}`),
  versions("pg_attribute", `attrelid = ${among("SELECT member FROM family UNION ALL SELECT oid FROM shapes")}`),
  versions("pg_attrdef", `adrelid = ${MEMBERS}`),
  versions("pg_inherits", `inhrelid = ${MEMBERS}`),
  versions("pg_policy", `polrelid = ${MEMBERS}`),
  contents("pg_index", "indexrelid, indkey, indisunique", `indrelid = ${among("SELECT root FROM family")}`),
  contents("pg_roles", "oid, rolname, rolsuper, rolinherit, rolbypassrls"),
  versions("pg_auth_members"),
  contents("pg_database", "datname, datdba", "datname = pg_catalog.current_database()"),
  versions(
    "pg_db_role_setting",
    "setdatabase IN (0, (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()))",
  ),
  versions("pg_namespace", `oid = ${LASTING}`),
  // Each table brings a type for its rows, and one for arrays of them.
  versions(
    "pg_type",
    `${own} AND typnamespace = ${LASTING} AND (typelem = 0 OR typtype = 'd') AND (typrelid = 0 OR typrelid = ${COMPOSITES})`,
  ),
  versions("pg_enum"),
  versions("pg_constraint", "contypid > 0"),
  // A built-in function may be revoked. No statement can call a trigger's function, but ours say what is recorded.
  versions(
    "pg_proc",
    `pronamespace = ${LASTING} AND (prorettype <> 'pg_catalog.trigger'::pg_catalog.regtype
      OR oid = ${among("SELECT tgfoid FROM pg_catalog.pg_trigger JOIN family ON tgrelid = root")})`,
  ),
  ...["pg_operator", "pg_cast", "pg_amproc", "pg_collation", "pg_extension"].map((catalog) => versions(catalog, own)),
  ...["pg_ts_config", "pg_ts_config_map", "pg_ts_dict"].map((catalog) => versions(catalog)),
]

/**
 * An expression for a text that changes with any of that. `tables` is an expression for the oids of the tracked tables. It
 * locks no table of the application's, and is the same for every role and search path.
 */
export const catalogVersion = (tables: string): string => `(
  WITH RECURSIVE ${families(tables)},
  shapes AS (SELECT oid, relname, relkind FROM pg_catalog.pg_class WHERE relkind IN ('v', 'c') AND ${own} AND relpersistence <> 't'),
  views AS (SELECT * FROM shapes WHERE relkind = 'v')
  SELECT pg_catalog.md5(pg_catalog.string_agg(line, ',' ORDER BY line COLLATE pg_catalog."C")) FROM (
    ${PARTS.join("\n    UNION ALL ")}
  ) parts (line))`
