import { KeyText } from "@seawall/core"
import { misuse } from "../Problem.ts"
import { ANY, describeShape, type Note } from "./shape.ts"
import { parseTyped, type Typed } from "./syntax.ts"
import { valuesOf } from "./values.ts"

/** What only a key's stored text has, as in `{"at":Date(0)}`. Such a text is taken as it is. */
const STORED_ONLY = /\b(Date|DateTime|Duration|Decimal|URL|Bytes|Some|Success|Failure|(Hash)?(Set|Map))\(|\bChunk\[/

/** What a text may mean where it is stored as it is: itself, or itself without the spaces and quotes of a paste. */
export const bareReadings = (input: string): ReadonlyArray<string> => {
  const typed = parseTyped(input)
  return [...new Set([input, input.trim() || input, typed?.kind === "string" ? typed.text : input])]
}

/** Only the readings with the fewest liberties count. Whatever the text looks like, it may also be a string. */
const underShape = (input: string, shape: KeyText.Shape, ignored: Set<string>): Array<string> => {
  const typed = parseTyped(input)
  let parsed: ReadonlyArray<unknown> = []
  for (const liberties of [{ quotes: false }, { quotes: true }, { quotes: true, ignored }]) {
    if (typed !== undefined && parsed.length === 0) parsed = valuesOf(typed, shape, liberties)
  }
  const texts = [...parsed, ...valuesOf({ kind: "string", text: input }, shape, { quotes: false })].map(KeyText.of)
  return typed === undefined && STORED_ONLY.test(input) ? [...texts, input.trim()] : texts
}

/** In plain Node's keys, a number and its digits in quotes are one. */
const unquoted = (typed: Typed): Typed => {
  if (typed.kind === "list") return { ...typed, items: typed.items.map(unquoted) }
  if (typed.kind === "struct")
    return { ...typed, fields: new Map(Array.from(typed.fields, ([name, field]) => [name, unquoted(field)])) }
  const isNumber = Number.isFinite(Number(typed.text)) && `${Number(typed.text)}` === typed.text
  return isNumber ? { kind: "word", text: typed.text, loose: false } : typed
}

const withoutSchema = (input: string): Array<string> => {
  const typed = parseTyped(input)
  if (typed?.kind !== "list" && typed?.kind !== "struct") return [...bareReadings(input)]
  return [...valuesOf(unquoted(typed), ANY, { quotes: false }).map(KeyText.of), input.trim()]
}

/**
 * The stored texts that a key may mean, the likeliest first: by its cache's note or, without one, by every shape that it
 * could be. `ignored` takes the typed fields that are no part of it. Throws a `Problem` where there is none.
 */
export const readingsOf = (input: string, note: Note | undefined, ignored: Set<string>): ReadonlyArray<string> => {
  const bare = bareReadings(input)
  if (note === undefined) {
    const numbers = bare.flatMap((text) => underShape(text, [{ is: "number" }, { is: "bigint" }], ignored))
    return [...bare, ...underShape(input, ANY, ignored), ...numbers]
  }
  if (note === KeyText.CUSTOM) return withoutSchema(input)
  if ("spelled" in note) return bare.map((text) => KeyText.respell(text, note.spelled))
  const texts = underShape(input, note, ignored)
  if (texts.length > 0) return texts
  const described = describeShape(note)
  const time = described.includes("Date") ? " Give a time with its zone, as in 2030-01-31T09:00:00Z." : ""
  throw misuse(
    `that is no key of this cache, whose keys are ${described}.${time} To give a key's stored text, add --exact.`,
  )
}
