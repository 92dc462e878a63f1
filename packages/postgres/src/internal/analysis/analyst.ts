/**
 * Says which rows a statement's result rests on. `values.ts` has the argument for why that is sound.
 *
 * A text is walked once for each role and search path, into a `Plan`. Each call then fills in its own values.
 *
 * @module
 */
import { BoundedMap } from "@seawall/core"
import * as Effect from "effect/Effect"
import type * as EffectScope from "effect/Scope"
import type { Node, SelectStmt } from "libpg-query"
import type { Kind } from "../sql/keys.ts"
import type { Catalog } from "./catalog.ts"
import { chooseKeys, rowsOf, type Selection, statementOf } from "./choice.ts"
import { namesThePresent, settingName, spellings, valueOf } from "./constants.ts"
import { each, isNoTime } from "./expression.ts"
import { Names, pathOf, type Search } from "./names.ts"
import type { Parse } from "./parser.ts"
import * as Refusals from "./refusals.ts"
import { type Scope, textsOf, type Walk } from "./scope.ts"
import { select, targetsOf } from "./select.ts"
import { type Analyst, Refusal, type Rows, type Sent } from "./terms.ts"
import { type Constant, isOrigin, MOST_VALUES, type Use } from "./values.ts"

const MOST_PLANS = 2_000
const MOST_BYTES = 16_000_000
/** More than a plan keeps for each node of its statement, or for each pin of each case. */
const BYTES_PER_PART = 200

interface Plan extends Pick<Walk, "uses" | "settings" | "steps"> {
  readonly times: ReadonlyArray<Constant>
  /** The parameters that have one kind in all their mentions. Any other may have a type with another equality. */
  readonly uniform: ReadonlySet<number>
}

/** The arguments of a statement that does nothing but call `set_config`. */
const settingArguments = (statement: SelectStmt, scope: Scope): Array<Node> | undefined => {
  const calls = targetsOf(statement).map(({ val }) => ("FuncCall" in val! ? val.FuncCall : {}))
  const isAlone = Object.keys(statement).every((clause) => ["targetList", "limitOption", "op"].includes(clause))
  const sets = calls.every(({ funcname }) => /^(pg_catalog\.)?set_config$/.test(textsOf(funcname).join(".")))
  const overload = scope.walk.names.catalog.functions.find(({ name, trusted }) => name === "set_config" && !trusted)
  return isAlone && sets && !overload ? calls.flatMap(({ args }) => args ?? []) : undefined
}

const planOf = (text: string, search: Search, base: Pick<Walk, "parse" | "names" | "listed">): Plan => {
  const [statement, ...others] = base.parse(text) ?? []
  if (statement === undefined || others.length > 0)
    throw Refusals.notUnderstood("a text that its parser does not read as one statement")
  if (/^(Insert|Update|Delete|Merge)Stmt$/.test(Object.keys(statement)[0]!)) throw Refusals.writes("changes rows")
  if (!("SelectStmt" in statement)) throw Refusals.notUnderstood("a statement that is not a SELECT")
  const { implicit } = base.names.catalog
  if (implicit !== null) throw Refusals.usersCode(`${implicit}, as an implicit cast`)

  const walk: Walk = {
    ...base,
    role: search.role,
    select,
    uses: [],
    parameters: [],
    settings: [],
    times: new Set(),
    mentions: new Set(),
    steps: 0,
  }
  const scope: Scope = { walk, search, reader: search.role, levels: [], ctes: new Map() }
  const setting = settingArguments(statement.SelectStmt, scope)
  if (setting) for (const value of each(setting, scope)) isNoTime(scope, value)
  else select(statement.SelectStmt, scope)
  if (walk.mentions.size > 1) throw Refusals.clock("a time of day may take today's offset in a time zone")
  // Its reads would see some of the new settings.
  if (setting && setting.length > 3 && walk.uses.length > 0) throw Refusals.misplacedSetting

  const kinds = new Map<number, Kind | undefined>()
  for (const { source, kind } of walk.parameters)
    if ("parameter" in source)
      kinds.set(
        source.parameter,
        kinds.has(source.parameter) && kinds.get(source.parameter) !== kind ? undefined : kind,
      )
  return {
    uses: walk.uses,
    settings: walk.settings,
    steps: walk.steps,
    times: [...walk.times].filter(({ source }) => !("literal" in source) || namesThePresent(source.literal)),
    uniform: new Set([...kinds].flatMap(([number, kind]) => (kind ? [number] : []))),
  }
}

const describe = ({ table }: Use, selections: ReadonlyArray<Selection> | undefined): string => {
  const part = ({ column, pin }: Selection[number]) => {
    const sources = pin.terms.filter(isOrigin).map(({ use, column }) => `${column} of ${use.table.label}`)
    return sources.length === 0 ? `the given ${column}` : `${column} equal to ${sources.join(" or ")}`
  }
  const cases = new Set(selections?.map((selection) => selection.map(part).join(" and ")))
  return `${table.label}: ${selections ? `the rows with ${[...cases].join(", or with ")}` : "every row"}`
}

/** `listed` has the `source` of each table that this process tracks. */
export const makeAnalyst: (
  parse: Parse,
  catalog: Catalog,
  listed: ReadonlySet<string>,
) => Effect.Effect<Analyst, never, EffectScope.Scope> = Effect.fnUntraced(function* (parse, catalog, listed) {
  const base = { parse, names: new Names(catalog), listed }
  const roles = new Set(catalog.roles)
  const plans = yield* BoundedMap.make<BoundedMap.Item & { readonly plan: Plan | Refusal }>(MOST_PLANS, MOST_BYTES)

  const remembered = (text: string, role: string, path: string): Plan | Refusal => {
    const key = `${role}\0${path}\0${text}`
    let plan = plans.get(key, 0)?.plan
    if (plan) return plan
    try {
      plan = planOf(text, { role, path: pathOf(path, role) }, base)
    } catch (thrown) {
      // A tree that is too deep, or has a shape that the walk did not expect, costs a miss and never the lookup.
      plan = thrown instanceof Refusal ? thrown : Refusals.notUnderstood("the form of this statement")
    }
    const parts =
      plan instanceof Refusal ? 1 : plan.uses.reduce((sum, { cases }) => sum + cases.flat().length, plan.steps)
    plans.set(key, {
      plan,
      until: Infinity,
      visited: false,
      size: 2 * BoundedMap.bytesOf(key) + BYTES_PER_PART * parts,
    })
    return plan
  }

  const prepare = (sent: Sent) => {
    const { text, settings } = sent
    const { pool } = catalog
    const set = settings.has("role") ? settings.get("role") : pool.role
    const role = set === "none" ? pool.login : set
    const path = settings.has("search_path") ? settings.get("search_path") : pool.path
    if (role === undefined || !roles.has(role)) return Refusals.unknownSetting("role")
    if (path === undefined) return Refusals.unknownSetting("search_path")
    if (settings.has("session_authorization")) return Refusals.unknownSetting("session_authorization")
    if ((!pool.standardStrings || settings.has("standard_conforming_strings")) && text.includes("\\"))
      return Refusals.notUnderstood("a backslash without standard_conforming_strings")

    const plan = remembered(text, role, path)
    if (plan instanceof Refusal) return plan
    if (!plan.settings.every((name) => settings.has(settingName(name, sent)))) return Refusals.unsetSetting
    if (plan.times.some((constant) => namesThePresent(valueOf(constant, sent)))) return Refusals.clockWord
    const choosing = chooseKeys(plan.uses, (constant, kind) =>
      "parameter" in constant.source && !plan.uniform.has(constant.source.parameter)
        ? undefined
        : spellings(constant, kind, sent),
    )
    return { uses: plan.uses, choosing }
  }

  /** A table of which one use has no key needs no other. */
  const needed = (uses: ReadonlyArray<Use>, chosen: ReadonlyMap<Use, unknown>) =>
    uses.filter((use) => (uses.find((other) => other.table === use.table && !chosen.has(other)) ?? use) === use)

  return {
    follow: Effect.fnUntraced(function* (sent, ask) {
      const prepared = prepare(sent)
      if (prepared instanceof Refusal) return prepared
      let next = prepared.choosing.next()
      while (!next.done) {
        const rows = yield* ask(...statementOf(next.value))
        next = prepared.choosing.next(rows.length > MOST_VALUES ? undefined : rows.map(([value]) => value as string))
      }
      const chosen = next.value
      return needed(prepared.uses, chosen).flatMap(
        (use): ReadonlyArray<Rows> =>
          chosen.get(use)?.map((selection) => rowsOf(use, selection)) ?? [{ table: use.table }],
      )
    }),
    explain: (sent) => {
      const prepared = prepare(sent)
      if (prepared instanceof Refusal) return prepared
      let next = prepared.choosing.next()
      while (!next.done) next = prepared.choosing.next([""])
      const chosen = next.value
      return [...new Set(needed(prepared.uses, chosen).map((use) => describe(use, chosen.get(use))))]
    },
  }
})
