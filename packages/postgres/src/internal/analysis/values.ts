/**
 * What is known of an expression, and what a condition says of the rows that matter.
 *
 * Each mention of a table is a `Use` of its own. A `Pin` on a use is a claim that holds for any contents of the tables: the
 * statement gives the same result if that use sees only the rows whose column has one of some values. Those are constants,
 * or all the values of a column of another use. As each claim holds for any contents, they can be applied one after another.
 * So if no row that is left changes, and none enters, the result stays.
 *
 * @module
 */
import type { Kind } from "../sql/keys.ts"
import type { TrackedTable } from "../sql/tracked.ts"
import type { Relation } from "./catalog.ts"

export interface Use {
  /** Uses are numbered as they are met, so those of one FROM item are a range. */
  readonly index: number
  readonly table: TrackedTable
  /** The catalog's entry for `table`. */
  readonly root: Relation
  /** A row matters only if it meets all the pins of one of these. */
  cases: Cases
}

/** One mention of a literal, a parameter or a setting. */
export interface Constant {
  readonly source: { readonly literal: unknown } | { readonly parameter: number } | { readonly setting: Constant }
  /** The first type that it is given here. A parameter has one type for all its mentions. */
  kind?: Kind | undefined
  isArray?: boolean
}

export interface Origin {
  readonly use: Use
  readonly column: string
  /** Whether dropping rows of the use by this column alters only those rows of the FROM item that have the dropped values, or null. */
  readonly open: boolean
}

export type Term = Constant | Origin

export interface Pin {
  readonly column: string
  readonly kind: Kind
  readonly terms: ReadonlyArray<Term>
}

export type Cases = ReadonlyArray<ReadonlyArray<Pin>>

/** What must hold of each use's row for a condition to be true. */
export type Facts = ReadonlyMap<Use, Cases>

/** "time" is never text, "plain" holds no time, and "any" may be either. The other two take their type from their place. */
export type Sort = "time" | "plain" | "any" | "literal" | "parameter"

export interface Value {
  readonly sort: Sort
  /** With these, it is null or a value of one of them. */
  readonly terms?: ReadonlyArray<Term> | undefined
  /** Absent from a constant that has no type yet. */
  readonly kind?: Kind | undefined
  /** `terms` and `kind` are about its elements. */
  readonly isArray?: boolean | undefined
  readonly fields?: ReadonlyArray<Value> | undefined
  readonly facts?: Facts | undefined
}

export const PLAIN: Value = { sort: "plain" }
export const ANY: Value = { sort: "any" }
export const NO_FACTS: Facts = new Map()

/** The most values that are followed for one use, and the most cases. */
export const MOST_VALUES = 200

export const isOrigin = (term: Term): term is Origin => "use" in term

export const constantsOf = ({ terms = [] }: Value): Array<Constant> =>
  terms.filter((term): term is Constant => !isOrigin(term))

/** The same values, through which no condition reaches a use, other than those that are `kept`. */
export const closed = (value: Value, kept: (use: Use) => boolean = () => false): Value => ({
  sort: value.sort,
  kind: value.kind,
  isArray: value.isArray,
  terms: value.terms?.map((term) => (isOrigin(term) && !kept(term.use) ? { ...term, open: false } : term)),
})

export const typed = (value: Value, kind: Kind | undefined): void => {
  for (const constant of constantsOf(value)) constant.kind ??= kind
}

/** The elements of an array. */
export const elementsOf = (value: Value): Value => {
  if (value.isArray) return { ...value, isArray: false }
  if (value.sort !== "parameter") return { sort: value.sort }
  for (const constant of constantsOf(value)) constant.isArray = true
  return value
}

/** The sort of the type that Postgres finds for several expressions. */
export const commonSort = (values: ReadonlyArray<Value>): Sort => {
  const has = (sort: Sort) => values.some((value) => value.sort === sort)
  return has("time") ? "time" : has("any") || (has("parameter") && !has("plain")) ? "any" : "plain"
}

/** One of several values. If their types differ, the common one may have another equality. */
export const oneOf = (values: ReadonlyArray<Value>): Value => {
  const sort = commonSort(values)
  const kind = values.find((value) => value.kind !== undefined)?.kind
  if (!values.every((value) => value.terms && !value.isArray && (value.kind ?? kind) === kind)) return { sort }
  for (const value of values) typed(value, kind)
  return { sort, kind, terms: values.flatMap((value) => value.terms!) }
}

/** To leave a condition out is always sound. */
export const both = (left: Cases, right: Cases): Cases =>
  left.length * right.length > MOST_VALUES ? left : left.flatMap((some) => right.map((more) => [...some, ...more]))

export const allOf = (conditions: ReadonlyArray<Facts>): Facts => {
  const facts = new Map<Use, Cases>()
  for (const [use, cases] of conditions.flatMap((each) => [...each]))
    facts.set(use, both(facts.get(use) ?? [[]], cases))
  return facts
}

export const anyOf = (conditions: ReadonlyArray<Facts>): Facts =>
  new Map(
    [...(conditions[0] ?? NO_FACTS).keys()]
      .filter((use) => conditions.every((facts) => facts.has(use)))
      .map((use) => [use, conditions.flatMap((facts) => facts.get(use) ?? [])]),
  )

/** What follows from `left = right`. It is never true of null, so it also rejects the rows that an outer join fills in. */
export const equal = (left: Value, right: Value): Facts => {
  if (left.fields && right.fields?.length === left.fields.length)
    // Inside a row within a row, null equals null.
    return allOf(left.fields.map((field, index) => (field.fields ? NO_FACTS : equal(field, right.fields![index]!))))
  const { kind } = oneOf([left, right])
  if (kind === undefined) return NO_FACTS
  const pins = (target: Value, { terms }: Value): Array<Facts> =>
    target
      .terms!.filter(isOrigin)
      .filter(({ open }) => open)
      .map(({ use, column }) => new Map([[use, [[{ column, kind, terms: terms! }]]]]))
  return allOf([...pins(left, right), ...pins(right, left)])
}

/** Pins the uses from `first` up to `end`, where rows that fail the condition count for nothing. */
export const restrict = (facts: Facts | undefined, first: number, end: number = Infinity): void => {
  for (const [use, cases] of facts ?? NO_FACTS)
    if (use.index >= first && use.index < end) use.cases = both(use.cases, cases)
}
