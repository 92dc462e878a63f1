/**
 * All that the analysis needs of the catalog, read at once, so that no statement's text costs a query.
 *
 * @module
 */
import * as Effect from "effect/Effect"
import { type Kind, kindOf } from "../sql/keys.ts"
import { FIRST_OWN_OID, textArray } from "../sql/text.ts"
import type { TrackedTable } from "../sql/tracked.ts"
import type { Query, SqlError } from "../unstable.ts"
import { catalogVersion, families } from "./version.ts"

export { catalogVersion }

export interface Named {
  readonly schema: string
  readonly name: string
}

export interface Relation extends Named {
  readonly oid: string
  /** Its `relkind`, or "unlogged" or "temporary". A table has the kind of a descendant that is foreign or unlogged. */
  readonly kind: string
  /** The tracked tables that it is, or descends from. */
  readonly roots: ReadonlyArray<string>
  readonly columns: ReadonlyArray<{ name: string; type: string; kind: Kind | null; virtual: boolean }>
  /** The columns of each unique index. */
  readonly unique: ReadonlyArray<ReadonlyArray<string>>
  /** Whether the pool's role may read all its rows. */
  readonly readable: boolean
  /** `reads` is a relation under it that is neither tracked nor a view. Without `owner`, it runs as its caller. */
  readonly view: { text: string | null; reads: string | null; calls: string | null; owner: string | null } | null
  readonly security: {
    readonly exempt: ReadonlyArray<string>
    /** Those for SELECT. Without `roles`, one is for all. */
    readonly policies: ReadonlyArray<{
      text: string
      permissive: boolean
      roles: Array<string> | null
      calls: string | null
    }>
  } | null
}

export interface Type extends Named {
  readonly oid: string
  readonly category: string
  readonly isEnum: boolean
  /** The types of its base, elements, bounds or fields. */
  readonly parts: ReadonlyArray<string>
  readonly checks: ReadonlyArray<string>
  /** A user's function that Postgres may call for its values with no mention in the statement. */
  readonly calls: string | null
}

/** All the functions of one name in one schema. */
export interface Routine extends Named {
  /** Whether all come with Postgres or with an extension that is trusted. */
  readonly trusted: boolean
  /** The worst `provolatile`. */
  readonly volatility: string
  readonly takes: ReadonlyArray<string>
  readonly gives: ReadonlyArray<string>
  /** Whether `x.name` could call one. */
  readonly unary: boolean
}

export interface Catalog {
  readonly version: string
  readonly tables: ReadonlyArray<TrackedTable>
  readonly pool: { role: string; login: string; path: string; standardStrings: boolean }
  readonly roles: ReadonlyArray<string>
  /** `users` has some of the roles that may use it, and `open` says that all may. */
  readonly schemas: ReadonlyArray<{ name: string; open: boolean; users: ReadonlyArray<string> }>
  readonly relations: ReadonlyArray<Relation>
  readonly types: ReadonlyArray<Type>
  readonly functions: ReadonlyArray<Routine>
  readonly operators: ReadonlyArray<Named & { readonly trusted: boolean }>
  /** A user's function that casts between built-in types unasked, and so may run in any statement. */
  readonly implicit: string | null
}

/** Their functions read no table, and say truly whether they are immutable. */
const KNOWN_EXTENSIONS =
  "{btree_gin, btree_gist, citext, cube, earthdistance, fuzzystrmatch, hstore, intarray, ltree, pg_trgm, pgcrypto, unaccent, uuid-ossp, vector}"

const list = (row: string, from: string) => `(SELECT coalesce(json_agg(${row}), '[]') FROM ${from})`
const objects = (query: string) => list("each_one", `(${query}) each_one`)
const schemaOf = (oid: string) => `(SELECT nspname FROM pg_namespace WHERE oid = ${oid}) AS schema`
const rolesWhere = (condition: string) => `ARRAY(SELECT rolname FROM pg_roles r WHERE ${condition})`

/** A view or a policy is bound to its operators and casts, and its text does not always show them. */
const callsOf = (catalog: string, oid: string) => `(
      SELECT min(coalesce(o.calls, CASE WHEN NOT f.plumbing THEN f.label END)) FROM pg_depend
      LEFT JOIN operators o ON refclassid = 'pg_operator'::regclass AND o.oid = refobjid
      LEFT JOIN added f ON refclassid = 'pg_proc'::regclass AND f.oid = refobjid
      WHERE classid = '${catalog}'::regclass AND objid = ${oid})`

// A function is `plumbing` if it may stand behind an operator, a cast or a built-in name: any extension's immutable C may.
// A user's operator counts whatever its function, as an `=` may be no equality. One between two types of the user's counts
// against those types, and any other against its name.
const content = (tables: string) => `
  WITH RECURSIVE ${families(tables)},
  added AS MATERIALIZED (
    SELECT p.oid, format('%s.%I', pronamespace::regnamespace, proname) AS label, known, known OR (compiled AND provolatile = 'i') AS plumbing
    FROM pg_proc p JOIN pg_language l ON l.oid = prolang
    LEFT JOIN pg_depend d ON classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e' LEFT JOIN pg_extension e ON e.oid = refobjid,
    LATERAL (SELECT coalesce(extname = ANY ('${KNOWN_EXTENSIONS}'), false), extname IS NOT NULL AND lanname IN ('c', 'internal')) origin (known, compiled)
    WHERE p.oid >= ${FIRST_OWN_OID}),
  types AS MATERIALIZED (
    SELECT t.*, base.oid AS base, base.oid >= ${FIRST_OWN_OID} AND base.typtype <> 'd' AS own
    FROM pg_type t JOIN pg_type base ON base.oid = CASE WHEN t.typcategory = 'A' AND t.typtype = 'b' THEN t.typelem ELSE t.oid END
    WHERE base.typrelid = 0 OR base.typrelid = ANY (ARRAY(SELECT oid FROM pg_class WHERE relkind = 'c'))),
  operators AS MATERIALIZED (
    SELECT o.*, calls, CASE WHEN calls IS NOT NULL THEN ARRAY[oprleft, oprright] <@ ARRAY(SELECT oid FROM types WHERE own) END AS by_type
    FROM pg_operator o LEFT JOIN added f ON f.oid = oprcode, LATERAL (
      SELECT CASE WHEN NOT plumbing THEN label WHEN o.oid >= ${FIRST_OWN_OID} AND NOT EXISTS (
        SELECT FROM pg_depend WHERE classid = 'pg_operator'::regclass AND objid = o.oid AND deptype = 'e') THEN oprcode::text END) code (calls)),
  casts AS MATERIALIZED (
    SELECT label, castcontext, CASE WHEN castsource IN (SELECT oid FROM types WHERE own) THEN castsource ELSE casttarget END AS type
    FROM pg_cast JOIN added f ON f.oid = castfunc WHERE NOT plumbing AND castfunc NOT IN (
      SELECT objid FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = castfunc AND deptype = 'i')),
  hidden (type, label) AS MATERIALIZED (
    SELECT base, label FROM types JOIN (
      SELECT type, label FROM casts
      UNION ALL SELECT unnest(ARRAY[oprleft, oprright]), calls FROM operators WHERE by_type
      UNION ALL SELECT amproclefttype, label FROM pg_amproc JOIN added f ON f.oid = amproc WHERE NOT plumbing
      UNION ALL SELECT t.oid, label FROM types t JOIN added f ON f.oid = typoutput WHERE NOT plumbing
    ) found ON type = oid)
  SELECT json_build_object(
    'version', ${catalogVersion(tables)},
    'roles', ${rolesWhere("true")},
    'schemas', ${objects(`SELECT nspname AS name, has_schema_privilege('public', oid, 'USAGE') AS open, ARRAY(
        SELECT rolname FROM pg_roles r WHERE (r.oid = nspowner OR rolname = current_user OR r.oid IN (SELECT grantee FROM aclexplode(nspacl)))
          AND has_schema_privilege(r.oid, n.oid, 'USAGE')) AS users FROM pg_namespace n`)},
    'relations', ${objects(`SELECT c.oid::text, ${schemaOf("relnamespace")}, relname AS name,
      CASE WHEN relpersistence = 't' THEN 'temporary' WHEN relkind = 'S' THEN 'S' WHEN relpersistence = 'u' THEN 'unlogged' ELSE coalesce(worst, relkind::text) END AS kind,
      coalesce(roots, '{}') AS roots,
      ${objects(`SELECT attname AS name, atttypid::text AS type, ${kindOf("a")} AS kind, attgenerated = 'v' AS virtual FROM pg_attribute a
        WHERE (roots IS NOT NULL OR rule.oid IS NOT NULL) AND attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum`)} AS columns,
      ${list(
        "ARRAY(SELECT attname FROM unnest(indkey::int2[]) number LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum = number)",
        "pg_index WHERE roots IS NOT NULL AND indrelid = c.oid AND indisunique",
      )} AS unique,
      roots IS NOT NULL AND has_schema_privilege(relnamespace, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') AND NOT row_security_active(c.oid) AS readable,
      CASE WHEN rule.oid IS NOT NULL THEN (
        SELECT json_build_object('reads', min(under.oid)::text, 'text', CASE WHEN count(*) = 0 THEN pg_get_viewdef(c.oid) END,
          'calls', ${callsOf("pg_rewrite", "rule.oid")}, 'owner', CASE WHEN NOT EXISTS (
            SELECT FROM pg_options_to_table(c.reloptions) WHERE CASE WHEN option_name = 'security_invoker' THEN option_value::bool END
          ) THEN pg_get_userbyid(c.relowner) END)
        FROM pg_depend JOIN pg_class under ON under.oid = refobjid
        WHERE classid = 'pg_rewrite'::regclass AND objid = rule.oid AND refclassid = 'pg_class'::regclass
          AND under.relkind NOT IN ('v', 'c') AND under.oid NOT IN (SELECT member FROM family)) END AS view,
      CASE WHEN roots IS NOT NULL AND relrowsecurity THEN json_build_object(
        'exempt', ${rolesWhere("rolsuper OR rolbypassrls OR (NOT relforcerowsecurity AND pg_has_role(r.oid, relowner, 'USAGE'))")},
        'policies', ${objects(`SELECT pg_get_expr(polqual, polrelid) AS text, polpermissive AS permissive, ${callsOf("pg_policy", "p.oid")} AS calls,
          CASE WHEN 0 <> ALL (polroles) THEN ${rolesWhere("EXISTS (SELECT FROM unnest(polroles) named WHERE pg_has_role(r.oid, named, 'USAGE'))")} END AS roles
          FROM pg_policy p WHERE polrelid = c.oid AND polcmd IN ('r', '*') AND polqual IS NOT NULL`)}) END AS security
      FROM pg_class c
      LEFT JOIN (SELECT member, array_agg(root::text) AS roots FROM family GROUP BY member) tracked ON member = c.oid
      LEFT JOIN (
        SELECT root, min(CASE WHEN relkind = 'f' THEN 'f' WHEN relpersistence = 'u' THEN 'unlogged' END) AS worst
        FROM family JOIN pg_class ON oid = member GROUP BY root) descendants ON root = c.oid
      LEFT JOIN pg_rewrite rule ON relkind = 'v' AND c.oid >= ${FIRST_OWN_OID} AND relpersistence <> 't' AND ev_class = c.oid AND ev_type = '1'
      WHERE relkind IN ('r', 'p', 'v', 'm', 'f', 'S')`)},
    'types', ${objects(`SELECT t.oid::text, ${schemaOf("typnamespace")}, typname AS name, typcategory AS category, typtype = 'e' AS "isEnum",
      ARRAY(SELECT part::text FROM (
        VALUES (typbasetype), (nullif(base, t.oid)) UNION ALL SELECT rngsubtype FROM pg_range WHERE typtype = 'r' AND rngtypid = t.oid
        UNION ALL SELECT rngtypid FROM pg_range r WHERE typtype = 'm' AND to_jsonb(r) ->> 'rngmultitypid' = t.oid::text
        UNION ALL SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0) parts (part) WHERE part <> 0) AS parts,
      ARRAY(SELECT pg_get_expr(conbin, 0) FROM pg_constraint WHERE contypid = t.oid AND contype = 'c') AS checks,
      (SELECT min(label) FROM hidden WHERE type = t.oid) AS calls FROM types t`)},
    'functions', ${objects(`SELECT ${schemaOf("pronamespace")}, proname AS name, max(provolatile::text) AS volatility,
      bool_and(CASE WHEN f.oid IS NULL OR known THEN true ELSE plumbing AND EXISTS (
        SELECT FROM pg_proc same WHERE same.proname = p.proname AND same.oid < ${FIRST_OWN_OID}) END) AS trusted,
      string_to_array(string_agg(nullif(proargtypes::text, ''), ' '), ' ', '') || '{}'::text[] AS takes, array_agg(prorettype::text) AS gives,
      bool_or(pronargs > 0 AND pronargs - pronargdefaults <= 1) AS unary
      FROM pg_proc p LEFT JOIN added f USING (oid) WHERE prokind <> 'p' AND prorettype <> 'trigger'::regtype GROUP BY pronamespace, proname`)},
    'operators', ${objects(`SELECT ${schemaOf("oprnamespace")}, oprname AS name, bool_and(calls IS NULL OR (by_type AND EXISTS (
        SELECT FROM pg_operator same WHERE same.oprname = o.oprname AND same.oid < ${FIRST_OWN_OID}))) AS trusted
      FROM operators o GROUP BY oprnamespace, oprname`)},
    'implicit', (SELECT min(label) FROM casts WHERE castcontext <> 'e' AND type NOT IN (SELECT oid FROM types WHERE own))
  )::text`

const POOL = `SELECT pg_catalog.json_build_object('role', current_user, 'login', session_user, 'path', pg_catalog.current_setting('search_path'),
  'standardStrings', pg_catalog.current_setting('standard_conforming_strings')::bool)::text`

/** Whole catalogs are read, whatever the transaction has told the planner. */
const SETTINGS = `SELECT pg_catalog.set_config(name, value, true) FROM (VALUES ('search_path', 'pg_catalog, pg_temp'),
  ('standard_conforming_strings', 'on'), ('jit', 'off'), ('enable_seqscan', 'on')) wanted (name, value)`

/** Call it last in a transaction, whose settings it changes. The texts of views and policies name the schema of all that is not in `pg_catalog`. */
export const readCatalog: (query: Query, tables: ReadonlyArray<TrackedTable>) => Effect.Effect<Catalog, SqlError> =
  Effect.fnUntraced(function* (query, tables) {
    const pool: Catalog["pool"] = JSON.parse((yield* query(POOL))[0]!)
    yield* query(SETTINGS)
    const [read] = yield* query(content(`${textArray(tables.map(({ oid }) => oid))}::oid[]`))
    return { ...JSON.parse(read!), pool, tables }
  })
