/**
 * What a statement does to its connection and to the database. Every statement through the Layer's client comes this way.
 *
 * @module
 */
import { BoundedMap } from "@seawall/core"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type * as Scope from "effect/Scope"
import type { FuncCall, Node, TransactionStmt, VariableSetStmt } from "libpg-query"
import type { Parse } from "../analysis/parser.ts"
import { identifier } from "../sql/text.ts"

const MOST_TEXTS = 5_000
const MOST_BYTES = 4 * 2 ** 20

/** A text, or the place of the parameter that gives it. `undefined` is one that is computed. */
export type Argument = string | number | undefined

/** A change of a setting. One with `reset` and the name `*` is of them all. */
export interface Assignment {
  readonly name: Argument
  readonly value: Argument
  readonly local: Argument
  readonly reset?: boolean
}

export interface Step {
  /** `control` gives no rows of a table. `undo` is a rollback to a savepoint. */
  readonly does: "read" | "rows" | "schema" | "control" | "begin" | "commit" | "rollback" | "undo"
  readonly sets?: ReadonlyArray<Assignment>
}

/** A bulk INSERT is long, and seldom comes twice. */
const PLAIN_WRITE = /^\s*(insert|update|delete|merge)\s[^;]*$/i
const WRITES = new Set(["InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt", "CallStmt", "ExecuteStmt"])
const CHANGES_NOTHING =
  /^(Select|Explain|Copy|VariableShow|DeclareCursor|Fetch|ClosePortal|Listen|Unlisten|Notify|Lock|Prepare|Deallocate|ConstraintsSet|Vacuum)Stmt$/

/** Each field in a tree, at any depth, with its name. */
const fieldsIn = (tree: unknown): Array<[string, unknown]> => {
  const fields = Object.entries(tree as object)
  for (const [, value] of fields)
    if (Predicate.isObjectOrArray(value)) for (const field of Object.entries(value)) fields.push(field)
  return fields
}

const lastName = (names: ReadonlyArray<Node> | undefined) => {
  const last = names?.at(-1)
  return last !== undefined && "String" in last ? last.String.sval : undefined
}

const argumentOf = (node: Node | undefined): Argument => {
  if (node === undefined) return undefined
  if ("ParamRef" in node) return node.ParamRef.number! - 1
  if ("TypeCast" in node) {
    return /^(text|bool)$/.test(lastName(node.TypeCast.typeName?.names) ?? "")
      ? argumentOf(node.TypeCast.arg)
      : undefined
  }
  if (!("A_Const" in node)) return undefined
  const { sval, ival, boolval } = node.A_Const
  return sval ? (sval.sval ?? "") : ival ? `${ival.ival ?? 0}` : boolval ? `${boolval.boolval ?? false}` : undefined
}

const ofSet = ({ kind, name, args = [], is_local = false }: VariableSetStmt): Step => {
  // The snapshot of another transaction may be older than the load, so it goes on to be refused.
  if (kind === "VAR_SET_MULTI") return { does: name === "TRANSACTION SNAPSHOT" ? "read" : "control" }
  const values = args.map(argumentOf)
  const path = name === "search_path" && values.every(Predicate.isString) && values.map(identifier).join(", ")
  const value = path || (values.length === 1 ? values[0] : undefined)
  const reset = kind !== "VAR_SET_VALUE" && kind !== "VAR_SET_CURRENT"
  return { does: "control", sets: [{ name: name ?? "*", value, local: `${is_local}`, reset }] }
}

const TRANSACTION_STEPS: Partial<Record<NonNullable<TransactionStmt["kind"]>, Step["does"]>> = {
  TRANS_STMT_BEGIN: "begin",
  TRANS_STMT_START: "begin",
  TRANS_STMT_COMMIT: "commit",
  TRANS_STMT_PREPARE: "commit",
  TRANS_STMT_ROLLBACK: "rollback",
  TRANS_STMT_ROLLBACK_TO: "undo",
  TRANS_STMT_COMMIT_PREPARED: "schema",
}

const stepsOf = (node: Node): Array<Step> => {
  if ("VariableSetStmt" in node) return [ofSet(node.VariableSetStmt)]
  if ("TransactionStmt" in node) {
    const { kind, chain } = node.TransactionStmt
    return [{ does: TRANSACTION_STEPS[kind!] ?? "control" }, ...(chain ? [{ does: "begin" } as const] : [])]
  }
  if ("DiscardStmt" in node) {
    const names = node.DiscardStmt.target === "DISCARD_ALL" ? ["*", "role", "session_authorization"] : []
    return [{ does: "control", sets: names.map((name) => ({ name, value: undefined, local: "false", reset: true })) }]
  }
  const fields = fieldsIn(node)
  const sets = fields.flatMap(([name, call]) => {
    if (name !== "FuncCall" || lastName((call as FuncCall).funcname) !== "set_config") return []
    const [setting, value, local] = ((call as FuncCall).args ?? []).map(argumentOf)
    return { name: setting, value, local }
  })
  const kind = fields[0]![0]
  if (fields.some(([name]) => name === "intoClause")) return [{ does: "schema", sets }]
  if (!WRITES.has(kind) && !CHANGES_NOTHING.test(kind)) return [{ does: "schema" }]
  return [{ does: fields.some(([name]) => WRITES.has(name) || name === "is_from") ? "rows" : "read", sets }]
}

/** Gives the steps of a text, one for each of its statements. */
export const makeSteps = (parse: Parse): Effect.Effect<(text: string) => ReadonlyArray<Step>, never, Scope.Scope> =>
  Effect.map(
    BoundedMap.make<BoundedMap.Item & { readonly steps: ReadonlyArray<Step> }>(MOST_TEXTS, MOST_BYTES),
    (known) => (text) => {
      const kept = known.get(text, 0)
      if (kept !== undefined) return kept.steps
      if (PLAIN_WRITE.test(text)) return [{ does: "rows" }]
      const steps = parse(text)?.flatMap(stepsOf) ?? [{ does: "schema" }]
      known.set(text, { steps, until: Infinity, size: BoundedMap.bytesOf(text), visited: false })
      return steps
    },
  )
