import * as Effect from "effect/Effect"
import { misuse, Problem } from "../Problem.ts"
import { ANY, describeShape, type Shape } from "./shape.ts"
import { spell } from "./spell.ts"
import { parseTyped, type Typed } from "./syntax.ts"

/** All that a typed key may mean. */
export interface Readings {
  /** Stored texts, the likeliest first. There is at least one. */
  readonly texts: ReadonlyArray<string>
  /** The typed fields that are no part of the key. */
  readonly ignored: ReadonlyArray<string>
}

/** What a text may mean where it is stored as it is: itself, or itself without the spaces and quotes of a paste. */
export const bareReadings = (input: string): ReadonlyArray<string> => {
  const typed = parseTyped(input)
  return [...new Set([input, input.trim() || input, typed?.kind === "string" ? typed.text : input])]
}

const underShape = (input: string, shape: Shape) => {
  const typed = parseTyped(input)
  const whole: Typed = { kind: "string", text: input }
  const parsed = typed === undefined ? [] : spell(typed, shape)
  // Whatever the text looks like, it may be a string.
  const asWhole = spell(whole, shape).filter(({ liberties }) => liberties === 0 || parsed.length === 0)
  return [...parsed, ...asWhole]
}

const read = (input: string, shape: Shape | "text" | undefined): Readings => {
  if (shape === "text") return { texts: bareReadings(input), ignored: [] }
  if (shape === undefined) {
    const numbers = bareReadings(input).flatMap((text) => underShape(text, [{ is: "number" }, { is: "bigint" }]))
    const spelt = [...underShape(input, ANY), ...numbers].map(({ text }) => text)
    return { texts: [...new Set([...bareReadings(input), ...spelt])], ignored: [] }
  }
  const spellings = underShape(input, shape)
  if (spellings.length === 0) {
    const described = describeShape(shape)
    const time = described.includes("Date") ? " Give a time with its zone, as in 2030-01-31T09:00:00Z." : ""
    throw misuse(
      `that is no key of this cache, whose keys are ${described}.${time} To give a key's stored text, add --exact.`,
    )
  }
  return {
    texts: [...new Set(spellings.map(({ text }) => text))],
    ignored: [...new Set(spellings.flatMap(({ ignored }) => ignored))],
  }
}

/** Reads a key by its cache's shape or, where that is not known, by every shape that it could be. */
export const readingsOf = (input: string, shape: Shape | "text" | undefined): Effect.Effect<Readings, Problem> =>
  Effect.suspend(() => {
    try {
      return Effect.succeed(read(input, shape))
    } catch (error) {
      return error instanceof Problem ? Effect.fail(error) : Effect.die(error)
    }
  })
