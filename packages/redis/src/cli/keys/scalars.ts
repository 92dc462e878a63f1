import * as BigDecimal from "effect/BigDecimal"
import * as DateTime from "effect/DateTime"
import * as Duration from "effect/Duration"
import * as Option from "effect/Option"
import { millisOf } from "../arguments.ts"

const NUMBER = /^([+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|Infinity)|NaN)$/
const INTEGER = /^\+?(-?\d+)(?:n|\.0*)?$/
/** A time without a zone would be read in this machine's, which need not be the application's. */
const INSTANT = /^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?\d\d)?))?$/
const ZONED = /T.*([+-]\d\d:\d\d|\])$/

const instantOf = (text: string): Date | undefined => {
  const day = text.slice(0, 10)
  // JavaScript takes 31 February for a day in March, and does not read an offset of hours alone, which psql prints.
  const isInstant = INSTANT.test(text) && new Date(day).toJSON()?.startsWith(day)
  const date = new Date(
    isInstant ? text.replace(/(?<=:[\d.]+[+-]\d\d)$/, ":00") : /^-?\d+$/.test(text) ? Number(text) : NaN,
  )
  return Number.isNaN(date.getTime()) ? undefined : date
}

const ifAny = (value: unknown) => (value === undefined ? [] : [value])
const named = (values: ReadonlyArray<unknown>, text: string) =>
  values.filter((value) => `${value}` === text.toLowerCase())

/** By a form's name in a cache's note: the value that a text stands for, or none. */
export const scalars: ReadonlyMap<string, (text: string) => ReadonlyArray<unknown>> = new Map(
  Object.entries({
    number: (text: string) => (NUMBER.test(text) ? [Number(text)] : []),
    bigint: (text: string) => (INTEGER.test(text) ? [BigInt(INTEGER.exec(text)![1]!)] : []),
    boolean: (text: string) => named([true, false], text),
    null: (text: string) => named([null], text),
    undefined: (text: string) => named([undefined], text),
    Date: (text: string) => ifAny(instantOf(text)),
    DateTimeUtc: (text: string) => Option.toArray(DateTime.make(instantOf(text) ?? NaN)),
    DateTimeZoned: (text: string) => (ZONED.test(text) ? Option.toArray(DateTime.makeZonedFromString(text)) : []),
    Duration: (text: string) => (Number.isFinite(millisOf(text)) ? [Duration.millis(millisOf(text))] : []),
    BigDecimal: (text: string) => (NUMBER.test(text) ? Option.toArray(BigDecimal.fromString(text)) : []),
    URL: (text: string) => (URL.canParse(text) ? [new URL(text)] : []),
  }),
)
