/**
 * Turns the pins of a statement's uses into keys of their tables, for the values of one call.
 *
 * A use takes values from another only once that one has keys of its own. The rows that are asked for are then all under
 * those keys' tags, so a change of them after the statement ran discards the entry, whatever the answer was.
 *
 * @module
 */
import type { Kind } from "../sql/keys.ts"
import { identifier } from "../sql/text.ts"
import type { Rows } from "./terms.ts"
import { type Constant, isOrigin, MOST_VALUES, type Origin, type Pin, type Use } from "./values.ts"

type Values = ReadonlyArray<string>

/** The rows whose columns each have one of their values. */
export type Selection = ReadonlyArray<{
  readonly column: string
  readonly kind: Kind
  readonly values: Values
  readonly pin: Pin
}>

/** A request for the values of a column among some rows of a use. */
export interface Question {
  readonly origin: Origin
  readonly among: ReadonlyArray<Selection>
}

const idOf = ({ use, column }: Pick<Origin, "use" | "column">) => `${use.index} ${column}`

const union = (parts: ReadonlyArray<Values | undefined>): Values | undefined => {
  if (!parts.every((part) => part !== undefined)) return undefined
  const values = [...new Set(parts.flat())]
  return values.length > MOST_VALUES ? undefined : values
}

const sizeOf = (selection: Selection) => selection.reduce((size, { values }) => size * values.length, 1)

/** Of two pins with as many values, the one that was given explains a statement better. */
const originsIn = ({ terms }: Pin) => terms.filter(isOrigin).length

/** A unique key is best, then the longest, and then one that costs no query. */
const rankOf = ({ root }: Use, key: Values, asks: boolean) =>
  (root.unique.some((columns) => columns.every((column) => key.includes(column))) ? 100 : 0) +
  2 * key.length +
  (asks ? 0 : 1)

/** Gives the selections of each use that has some. It yields its questions, and takes `undefined` for too many values. */
export function* chooseKeys(
  uses: ReadonlyArray<Use>,
  spell: (constant: Constant, kind: Kind) => Values | undefined,
): Generator<Question, ReadonlyMap<Use, ReadonlyArray<Selection>>, Values | undefined> {
  /** All the values that matter of a use's column. It is `undefined` where asking gave too many. */
  const known = new Map<string, Values | undefined>()
  const chosen = new Map<Use, ReadonlyArray<Selection>>()
  const found = new Map<Pin, Values>()
  const valuesOf = (pin: Pin) => {
    const values =
      found.get(pin) ?? union(pin.terms.map((term) => (isOrigin(term) ? known.get(idOf(term)) : spell(term, pin.kind))))
    if (values) found.set(pin, values)
    return values
  }
  const fewest = (pins: ReadonlyArray<Pin>, column: string) =>
    pins
      .filter((pin) => pin.column === column && valuesOf(pin))
      .sort((a, b) => valuesOf(a)!.length - valuesOf(b)!.length || originsIn(a) - originsIn(b))[0]

  /** Carries values across equalities, for as long as that finds more. */
  const carry = () => {
    for (let before = -1; before < known.size; ) {
      before = known.size
      for (const use of uses)
        for (const { column } of use.cases[0]!) {
          if (known.has(idOf({ use, column }))) continue
          const values = union(use.cases.map((pins) => fewest(pins, column)).map((pin) => pin && valuesOf(pin)))
          if (values) known.set(idOf({ use, column }), values)
        }
    }
  }

  /** What to ask next for a pin that has no values yet, if asking can give them. */
  const wanted = ({ terms, kind }: Pin): Origin | undefined => {
    const missing = terms.filter((term) => !(isOrigin(term) ? known.get(idOf(term)) : spell(term, kind)))
    const canAsk = missing.every(
      (term) => isOrigin(term) && chosen.has(term.use) && term.use.root.readable && !known.has(idOf(term)),
    )
    return canAsk ? (missing[0] as Origin | undefined) : undefined
  }

  /** The best key for one case. Where it `needs` an answer, its selection is not complete. */
  const best = (use: Use, pins: ReadonlyArray<Pin>) =>
    use.table.keys
      .flatMap((key) => {
        const selection = key.flatMap((column) => {
          const pin = fewest(pins, column)
          return pin ? [{ column, kind: pin.kind, values: valuesOf(pin)!, pin }] : []
        })
        const needs = key
          .filter((column) => !selection.some((part) => part.column === column))
          .map((column) =>
            pins
              .filter((pin) => pin.column === column)
              .map(wanted)
              .find(Boolean),
          )
        if (needs.includes(undefined) || sizeOf(selection) > MOST_VALUES) return []
        return [{ selection, needs: needs[0], rank: rankOf(use, key, needs.length > 0) }]
      })
      .sort((a, b) => b.rank - a.rank)[0]

  const pending = new Set(uses)
  for (;;) {
    carry()
    const [next] = [...pending]
      .flatMap((use) => {
        const cases = use.cases.map((pins) => best(use, pins))
        return cases.every((one) => one !== undefined)
          ? [{ use, cases, rank: Math.min(...cases.map(({ rank }) => rank)) }]
          : []
      })
      .sort((a, b) => b.rank - a.rank)
    if (next === undefined) return chosen
    const origin = next.cases.find(({ needs }) => needs)?.needs
    if (origin) {
      const among = chosen.get(origin.use)!.filter((selection) => sizeOf(selection) > 0)
      known.set(idOf(origin), among.length === 0 ? [] : yield { origin, among })
      continue
    }
    pending.delete(next.use)
    const selections = next.cases.map(({ selection }) => selection)
    if (selections.reduce((size, selection) => size + sizeOf(selection), 0) <= MOST_VALUES)
      chosen.set(next.use, selections)
  }
}

/** Through text, so that no driver encodes the array itself. An enum's takes its type from the column. */
const CASTS: Readonly<Record<Kind, string>> = {
  integer: "::pg_catalog.text::pg_catalog.int8[]",
  uuid: "::pg_catalog.text::pg_catalog.uuid[]",
  text: "::pg_catalog.text::pg_catalog.text[]",
  enum: "",
}

/** The statement and parameters that answer a question, with one row more than may be followed. */
export const statementOf = ({ origin, among }: Question): readonly [string, Values] => {
  const params: Array<string> = []
  const test = ({ column, kind, values }: Selection[number]) => {
    params.push(`{${values.map((value) => `"${value.replace(/["\\]/g, "\\$&")}"`).join()}}`)
    return `${identifier(column)} OPERATOR(pg_catalog.=) ANY ($${params.length}${CASTS[kind]})`
  }
  const column = identifier(origin.column)
  const rows = among.map((selection) => selection.map(test).join(" AND ")).join(" OR ")
  const from = `FROM ${origin.use.table.label} WHERE ${column} IS NOT NULL AND (${rows})`
  return [`SELECT DISTINCT pg_catalog.concat(${column}) ${from} LIMIT ${MOST_VALUES + 1}`, params]
}

export const rowsOf = ({ table }: Use, selection: Selection): Rows => ({
  table,
  key: {
    columns: selection.map(({ column }) => column),
    values: selection.reduce<Array<Values>>(
      (rows, { values }) => rows.flatMap((row) => values.map((value) => [...row, value])),
      [[]],
    ),
  },
})
