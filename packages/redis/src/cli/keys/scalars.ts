import * as BigDecimal from "effect/BigDecimal"
import * as DateTime from "effect/DateTime"
import * as Duration from "effect/Duration"
import * as Option from "effect/Option"
import { millisOf } from "../arguments.ts"

const NUMBER = /^([+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|Infinity)|NaN)$/
const INTEGER = /^\+?(-?\d+)(?:n|\.0*)?$/
/** A time without a zone would be read in this machine's, which need not be the application's. */
const INSTANT = /^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?\d\d)?))?$/

const instantOf = (text: string): Date | undefined => {
  const day = text.slice(0, 10)
  // JavaScript takes 31 February for a day in March, and does not read an offset of hours alone, which psql prints.
  const isInstant = INSTANT.test(text) && new Date(day).toJSON()?.startsWith(day)
  const date = new Date(
    isInstant ? text.replace(/(?<=:[\d.]+[+-]\d\d)$/, ":00") : /^-?\d+$/.test(text) ? Number(text) : NaN,
  )
  return Number.isNaN(date.getTime()) ? undefined : date
}

const durationOf = (text: string): string | undefined => {
  const millis = millisOf(text)
  if (Number.isFinite(millis)) return Duration.format(Duration.millis(millis))
  return /^(-?\d+(d|h|m|s|ms|ns) ?)+$|^-?Infinity$/.test(text) ? text : undefined
}

const oneOf =
  (...words: ReadonlyArray<string>) =>
  (text: string) =>
    words.find((word) => word === text.toLowerCase())

/** How a form without parts is written. */
export interface Scalar {
  /** The name round its text, as in `Date(0)`. */
  readonly call?: string
  /** The one spelling that the store knows, or `undefined` if the text is no such value. */
  readonly spell: (text: string) => string | undefined
}

/** By the form's name in a cache's note. */
export const scalars: ReadonlyMap<string, Scalar> = new Map<string, Scalar>([
  ["number", { spell: (text) => (NUMBER.test(text) ? String(Number(text)) : undefined) }],
  ["bigint", { spell: (text) => (INTEGER.test(text) ? `${BigInt(INTEGER.exec(text)![1]!)}n` : undefined) }],
  ["boolean", { spell: oneOf("true", "false") }],
  ["null", { spell: oneOf("null") }],
  ["undefined", { spell: oneOf("undefined") }],
  ["Date", { call: "Date", spell: (text) => instantOf(text)?.getTime().toString() }],
  ["DateTimeUtc", { call: "DateTime", spell: (text) => instantOf(text)?.toISOString() }],
  [
    "DateTimeZoned",
    {
      call: "DateTime",
      spell: (text) =>
        /T.*([+-]\d\d:\d\d|\])$/.test(text)
          ? Option.getOrUndefined(Option.map(DateTime.makeZonedFromString(text), DateTime.formatIsoZoned))
          : undefined,
    },
  ],
  ["Duration", { call: "Duration", spell: durationOf }],
  [
    "BigDecimal",
    {
      call: "Decimal",
      spell: (text) =>
        NUMBER.test(text)
          ? Option.getOrUndefined(Option.map(BigDecimal.fromString(text), BigDecimal.format))
          : undefined,
    },
  ],
  ["URL", { call: "URL", spell: (text) => (URL.canParse(text) ? JSON.stringify(new URL(text).href) : undefined) }],
])
