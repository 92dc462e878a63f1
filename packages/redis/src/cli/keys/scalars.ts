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

const NANOS = { d: 864e11, h: 36e11, m: 6e10, s: 1e9, ms: 1e6, ns: 1 }

/** As a flag takes one, or as a stored key has it: `1m 30s`. */
const durationOf = (text: string): Duration.Duration | undefined => {
  if (text === "Infinity") return Duration.infinity
  if (Number.isFinite(millisOf(text))) return Duration.millis(millisOf(text))
  if (!/^(-?\d+(d|h|m|s|ms|ns) ?)+$/.test(text)) return undefined
  const parts = Array.from(
    text.matchAll(/(\d+)([a-z]+)/g),
    ([, count, unit]) => BigInt(count!) * BigInt(NANOS[unit as "d"]),
  )
  return Duration.nanos(parts.reduce((sum, part) => sum + part) * (text.startsWith("-") ? -1n : 1n))
}

const ifAny = (value: unknown) => (value === undefined ? [] : [value])
const named = (values: ReadonlyArray<unknown>, text: string) =>
  values.filter((value) => `${value}` === text.toLowerCase())

/** How a form without parts is typed. */
export interface Scalar {
  /** The name round its text, as in `Date(0)`. */
  readonly call?: string
  /** The value, or none if the text is no such value. */
  readonly read: (text: string) => ReadonlyArray<unknown>
}

/** By the form's name in a cache's note. */
export const scalars: ReadonlyMap<string, Scalar> = new Map<string, Scalar>([
  ["number", { read: (text) => (NUMBER.test(text) ? [Number(text)] : []) }],
  ["bigint", { read: (text) => (INTEGER.test(text) ? [BigInt(INTEGER.exec(text)![1]!)] : []) }],
  ["boolean", { read: (text) => named([true, false], text) }],
  ["null", { read: (text) => named([null], text) }],
  ["undefined", { read: (text) => named([undefined], text) }],
  ["Date", { call: "Date", read: (text) => ifAny(instantOf(text)) }],
  ["DateTimeUtc", { call: "DateTime", read: (text) => Option.toArray(DateTime.make(instantOf(text) ?? NaN)) }],
  [
    "DateTimeZoned",
    { call: "DateTime", read: (text) => (ZONED.test(text) ? Option.toArray(DateTime.makeZonedFromString(text)) : []) },
  ],
  ["Duration", { call: "Duration", read: (text) => ifAny(durationOf(text)) }],
  [
    "BigDecimal",
    { call: "Decimal", read: (text) => (NUMBER.test(text) ? Option.toArray(BigDecimal.fromString(text)) : []) },
  ],
  ["URL", { call: "URL", read: (text) => (URL.canParse(text) ? [new URL(text)] : []) }],
])
