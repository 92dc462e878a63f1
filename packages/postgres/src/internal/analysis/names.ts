/**
 * Finds what a name stands for in the catalog, as Postgres would, and refuses code that is not known to read only its arguments.
 *
 * @module
 */
import type { Catalog, Named, Relation, Routine, Type } from "./catalog.ts"
import * as Refusals from "./refusals.ts"
import type { Sort } from "./values.ts"

const words = (text: string) => new Set(text.split(/\s+/))

/** Built-in functions that are not immutable only because they follow settings such as the time zone, or the schema. */
const STEADY =
  words(`array_to_json array_to_string concat concat_ws convert convert_from convert_to current_database current_schema
  date date_add date_part date_subtract date_trunc enum_first enum_last enum_range extract format generate_series length
  json_agg json_agg_strict json_build_array json_build_object json_object_agg json_to_record json_to_recordset json_to_tsvector
  jsonb_agg jsonb_agg_strict jsonb_build_array jsonb_build_object jsonb_object_agg jsonb_to_record jsonb_to_recordset jsonb_to_tsvector
  make_timestamptz money numeric overlaps pg_has_role phraseto_tsquery plainto_tsquery quote_literal quote_nullable row_to_json
  time timestamp timestamptz timezone to_char to_date to_json to_jsonb to_number to_timestamp to_tsquery to_tsvector ts_headline
  unaccent websearch_to_tsquery`)
const CLOCK = words("age clock_timestamp now statement_timestamp timeofday timetz transaction_timestamp")
/** These read texts as the fields of a row, which may be times. Those of `hstore` claim to be immutable. */
const FROM_TEXTS = words(
  "populate_record #= json_populate_record jsonb_populate_record json_populate_recordset jsonb_populate_recordset",
)
const CHANCE = /^(random|gen_random_|gen_salt|uuid_generate_v[14]|uuidv[47]|array_shuffle|array_sample)/

/** Their values are spelled by the names of objects, of which only those of text search are watched. */
const FROM_CATALOG = /^(reg(?!config|dictionary)|aclitem)/

/** Who runs a statement, and the schemas in which it looks. */
export interface Search {
  readonly role: string
  readonly path: ReadonlyArray<string>
}

/** The schemas of a `search_path`. */
export const pathOf = (setting: string, role: string): Array<string> => {
  const path = [...setting.matchAll(/"((?:[^"]|"")*)"|[^\s,]+/g)]
    .map(([bare, quoted]) => quoted?.replaceAll('""', '"') ?? bare.replace(/[A-Z]/g, (letter) => letter.toLowerCase()))
    .map((schema) => (schema === "$user" ? role : schema))
  return path.includes("pg_catalog") ? path : ["pg_catalog", ...path]
}

const byName = <A extends Named>(all: ReadonlyArray<A>) => {
  const found = new Map<string, Array<A>>()
  for (const one of all) (found.get(one.name) ?? found.set(one.name, []).get(one.name)!).push(one)
  return found
}

export class Names {
  readonly catalog: Catalog
  readonly relationsByOid: ReadonlyMap<string, Relation>
  private readonly typesByOid: ReadonlyMap<string, Type>
  private readonly relations: Map<string, Array<Relation>>
  private readonly types: Map<string, Array<Type>>
  private readonly functions: Map<string, Array<Routine>>
  private readonly operators: Map<string, Array<Catalog["operators"][number]>>

  constructor(catalog: Catalog) {
    this.catalog = catalog
    this.relationsByOid = new Map(catalog.relations.map((relation) => [relation.oid, relation]))
    this.typesByOid = new Map(catalog.types.map((type) => [type.oid, type]))
    this.relations = byName(catalog.relations)
    this.types = byName(catalog.types)
    this.functions = byName(catalog.functions)
    this.operators = byName(catalog.operators)
  }

  /** All that a name may stand for, in the order of the path. */
  private visible<A extends Named>(
    all: Map<string, Array<A>>,
    name: ReadonlyArray<string>,
    { path }: Search,
  ): Array<A> {
    const found = all.get(name.at(-1)!) ?? []
    return (name.length > 1 ? [name.at(-2)!] : path).flatMap((schema) => found.filter((one) => one.schema === schema))
  }

  /** Postgres passes over a schema that the role may not use. The statement ran, so the last is one that it may. */
  private first<A extends Named>(found: ReadonlyArray<A>, { role }: Search): A | undefined {
    return found.find(({ schema, name }, index) => {
      const { open, users } = this.catalog.schemas.find((each) => each.name === schema)!
      if (open || users.includes(role) || index === found.length - 1) return true
      if (role === this.catalog.pool.role) return false
      throw Refusals.notUnderstood(`the bare name ${name} under another role, where several schemas have it`)
    })
  }

  relation(name: ReadonlyArray<string>, search: Search): Relation | undefined {
    // Nothing tells whether the connection that has it is the one that ran the statement.
    const temporary = this.relations.get(name.at(-1)!)?.find(({ kind }) => kind === "temporary")
    if (temporary && (name.length === 1 || name.at(-2) === "pg_temp")) return temporary
    return this.first(this.visible(this.relations, name, search), search)
  }

  type(name: ReadonlyArray<string>, search: Search): Type | undefined {
    return this.first(this.visible(this.types, name, search), search)
  }

  /** A type and all that it is made of. A table's row type is `undefined`. */
  partsOf(oid: string): Array<Type | undefined> {
    const type = this.typesByOid.get(oid)
    return [type, ...(type?.parts.flatMap((part) => this.partsOf(part)) ?? [])]
  }

  sortOf(oid: string): Sort {
    const categories = this.partsOf(oid).map((type) => (type?.name === "any" ? "" : (type?.category ?? "C")))
    return /[DT]/.test(categories[0]!) ? "time" : /[CDPT]/.test(categories.join()) ? "any" : "plain"
  }

  checkType(oid: string): void {
    for (const type of this.partsOf(oid)) {
      if (type === undefined) throw Refusals.notUnderstood("a value whose type is a table's row")
      if (type.calls !== null) throw Refusals.usersCode(`${type.calls}, for the type ${type.name}`)
      if (type.schema === "pg_catalog" && FROM_CATALOG.test(type.name))
        throw Refusals.notUnderstood(`the type ${type.name}`)
    }
  }

  /** Types are not inferred, so every function that has the name must be safe. */
  routines(name: ReadonlyArray<string>, search: Search, argumentCount: number = 1): Array<Routine> {
    const found = this.visible(this.functions, name, search)
    if (found.length === 0) throw Refusals.usersCode(name.join("."))
    for (const { schema, name, trusted, volatility } of found) {
      if (!trusted) throw Refusals.usersCode(`${schema}.${name}`)
      if (name === "age" && argumentCount === 2) continue
      if (FROM_TEXTS.has(name)) throw Refusals.textToTime
      if (CLOCK.has(name)) throw Refusals.clock(`${name}() reads the clock`)
      if (CHANCE.test(name)) throw Refusals.chance(name)
      if (name === "set_config") throw Refusals.misplacedSetting
      if (name === "current_setting" || STEADY.has(name)) continue
      if (volatility !== "i" || name.startsWith("pg_")) throw Refusals.unsteady(name)
    }
    return found
  }

  /** Where `x` has no such column, `x.name` is a call or a cast. */
  checkField(name: string, search: Search): void {
    const type = this.type([name], search)
    const isCall = this.visible(this.functions, [name], search).some(({ unary }) => unary)
    if (isCall) this.routines([name], search)
    if (type) this.checkType(type.oid)
    if (name === "current_setting" || (type && (type.parts.length > 0 || type.category === "D")))
      throw Refusals.notUnderstood(`.${name}, which may be a call and not a column`)
  }

  checkOperator(name: ReadonlyArray<string>, search: Search): void {
    const found = this.visible(this.operators, name, search)
    if (FROM_TEXTS.has(name.at(-1)!)) throw Refusals.textToTime
    const users = found.find(({ trusted }) => !trusted)
    if (users || found.length === 0)
      throw Refusals.usersCode(`the operator ${users ? `${users.schema}.${users.name}` : name.join(".")}`)
  }
}
