/**
 * Checks for options. Each refuses a bad one by throwing a `RangeError` that names it.
 *
 * @module
 */
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Formatter from "effect/Formatter"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"

/** The longest finite time that is sent to a store: about 317 years, and few enough digits for Lua. */
const MAX_MILLIS = 1e13

const UNITS = {
  nanos: ["nano", "nanos"],
  micros: ["micro", "micros"],
  millis: ["ms", "msec", "msecs", "milli", "millis", "millisecond", "milliseconds"],
  seconds: ["s", "sec", "secs", "second", "seconds"],
  minutes: ["m", "min", "mins", "minute", "minutes"],
  hours: ["h", "hr", "hrs", "hour", "hours"],
  days: ["d", "day", "days"],
  weeks: ["w", "week", "weeks"],
} as const

const UNIT_OF = /* @__PURE__ */ new Map<string, string>(
  /* @__PURE__ */ Object.entries(UNITS).flatMap(([unit, names]) => names.map((name) => [name, unit])),
)

type Unit = (typeof UNITS)[keyof typeof UNITS][number]

/** A length of time: milliseconds as a number, a text such as `"30 minutes"`, `"30m"` or `"1.5h"`, or anything else that Effect takes. */
export type DurationInput = Duration.Input | `${number}${"" | " "}${Unit}` | `${number}h${number}m`

const UNIT = /^(weeks|days|hours|minutes|(milli|micro|nano)?seconds)$/

const isAmount = (amount: unknown): boolean => typeof amount === "number" && !Number.isNaN(amount)

/** Refuses an option. `label` names its owner and itself, as in `withJitter: by`. */
export const refuse = (label: string, expected: string, actual: unknown): never => {
  throw new RangeError(`${label} must be ${expected}, but is ${Formatter.format(actual)}`)
}

const PART = /(\d+(?:\.\d+)?|\.\d+)\s*([a-z]+)\s*/giy

const ofInput = (input: Duration.Input): number =>
  Option.match(Duration.fromInput(input), { onNone: () => NaN, onSome: Duration.toMillis })

/** Adds up parts such as `1h` and `30 minutes`. A bare number has no unit, and a capital `M` may mean months. */
const ofText = (text: string): number => {
  if (text.startsWith("-")) return text.startsWith("--") ? NaN : -ofText(text.slice(1))
  if (/^(0|infinity)$/i.test(text)) return text === "0" ? 0 : Infinity
  if (text === "" || text.replace(PART, "") !== "") return NaN
  const parts = Array.from(text.matchAll(PART), ([, amount, typed]) => {
    const unit = UNIT_OF.get(typed!.toLowerCase())
    return unit === undefined || typed === "M" ? NaN : ofInput(`0${amount} ${unit}` as Duration.Input)
  })
  return parts.reduce((sum, part) => sum + part)
}

/** A duration in milliseconds, or `NaN` when the input is none. Case and spaces round a text do not matter. */
export const toMillis = (input: DurationInput): number => {
  if (typeof input === "number") return input
  if (typeof input === "string") return ofText(input.trim())
  if (typeof input === "object" && !Duration.isDuration(input) && !Array.isArray(input)) {
    // Effect reads a misspelt unit, or an amount that is missing or no number, as zero. That would turn a cache off.
    const parts = Object.entries(input ?? {})
    const amounts = parts.map(([, amount]) => amount).filter((amount) => amount !== undefined)
    if (amounts.length === 0 || !amounts.every(isAmount) || parts.some(([unit]) => !UNIT.test(unit))) return NaN
  }
  if (Array.isArray(input) && !input.every(isAmount)) return NaN
  return ofInput(input)
}

const refuseDuration = (label: string, size: string, input: DurationInput): never => {
  const text = typeof input === "string" ? input.trim() : ""
  const hint = /^[\d.]+$/.test(text) ? ", with its unit" : /\d\s*M$/.test(text) ? ", with a small m for minutes" : ""
  return refuse(label, `a duration ${size}${Number(text) === 0 ? "" : hint}, such as "30 seconds"`, input)
}

/** A duration of zero or more, in milliseconds. It may be fractional or infinite. */
export const duration = (label: string, input: DurationInput): number => {
  const millis = toMillis(input)
  return millis >= 0 ? millis : refuseDuration(label, "of zero or more", input)
}

/** A duration above zero, in milliseconds. It may be fractional or infinite. */
export const positiveDuration = (label: string, input: DurationInput): number => {
  const millis = toMillis(input)
  return millis > 0 ? millis : refuseDuration(label, "above zero", input)
}

/** A whole number, `min` or more. */
export const integer = (label: string, input: number, min: number): number =>
  Number.isSafeInteger(input) && input >= min ? input : refuse(label, `a whole number, ${min} or more`, input)

/** A number above 0, and at most 1. */
export const fraction = (label: string, input: number): number =>
  typeof input === "number" && input > 0 && input <= 1 ? input : refuse(label, "above 0 and at most 1", input)

/** One of a few values. */
export const oneOf = <const T>(label: string, input: T, choices: ReadonlyArray<T>): T =>
  choices.includes(input) ? input : refuse(label, choices.map((choice) => JSON.stringify(choice)).join(" or "), input)

/** A text of 1 to 256 characters. */
export const name = (label: string, input: string): string =>
  typeof input === "string" && input.length > 0 && input.length <= 256
    ? input
    : refuse(label, "a text of 1 to 256 characters", input)

/** A function. */
export const callback = <F>(label: string, input: F): F =>
  typeof input === "function" ? input : refuse(label, "a function", input)

/** The defect for a user's function that returned the wrong thing. `expected` is what it should have, such as "an Effect". */
export class Misreturned extends TypeError {
  constructor(label: string, expected: string, result: unknown) {
    const remedy = expected === "an Effect" ? "Wrap it in Effect.promise or Effect.tryPromise." : "It cannot be async."
    const promised = Predicate.isPromiseLike(result)
    super(`${label} must return ${expected}${promised ? `, but returned a Promise. ${remedy}` : ""}`)
    // Nobody will await it.
    if (promised) result.then(undefined, () => {})
  }
}

/** What a user's function returned, or a defect if that is no Effect. Effect would end the fiber without its finalizers. */
export const effect = <A, E, R>(label: string, result: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.isEffect(result) ? result : Effect.die(new Misreturned(label, "an Effect", result))

/** A duration as a store takes it: rounded up to whole milliseconds, and finite. */
export const wholeMillis = (millis: number): number => Math.min(Math.ceil(millis), MAX_MILLIS)

/** A ttl as a store takes it: rounded up to whole milliseconds, or `Infinity`. */
export const ttlMillis = (millis: number): number => (millis === Infinity ? millis : wholeMillis(millis))
