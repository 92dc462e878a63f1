import * as Duration from "effect/Duration"

/** What a terminal would obey, or could not show: controls, line breaks, changes of direction and lone surrogates. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu

/** A text with all of that as `\uXXXX`. JSON stays JSON, and keeps its meaning. */
export const printable = (text: string): string =>
  text.replace(UNPRINTABLE, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)

/** A key, a tag or a name. One that could not be told from its surroundings, or typed, is given as a JSON string. */
export const label = (text: string): string =>
  text === "" || text !== text.trim() || printable(text) !== text ? JSON.stringify(text) : text

/** A whole number, in groups of three digits. */
export const digits = (number: number): string => number.toLocaleString("en-US")

/** A number with its noun. */
export const count = (number: number, one: string, many = `${one}s`): string =>
  `${digits(number)} ${number === 1 ? one : many}`

/** A number of bytes. */
export const size = (bytes: number): string => {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10))
  return power === 0 ? `${bytes} B` : `${(bytes / 1024 ** power).toFixed(1)} ${"KMGT"[power - 1]}iB`
}

/** A length of time, in whole seconds once it is long. */
export const span = (millis: number): string =>
  millis === 0 ? "0ms" : Duration.format(Duration.millis(millis < 10_000 ? millis : Math.round(millis / 1000) * 1000))

/** A time, and how far it is from `now`. */
export const moment = (at: number, now: number): string =>
  `${new Date(at).toJSON() ?? at} (${at > now ? `in ${span(at - now)}` : `${span(now - at)} ago`})`

/** Rows in columns. The first is set to the left, and the others to the right. */
export const table = (rows: ReadonlyArray<ReadonlyArray<string>>): Array<string> => {
  const cells = rows.map((row) => row.map(printable))
  const widths = cells[0]!.map((_, column) => cells.reduce((width, row) => Math.max(width, row[column]!.length), 0))
  return cells.map((row) =>
    row.map((cell, column) => (column === 0 ? cell.padEnd(widths[0]!) : cell.padStart(widths[column]!))).join("  "),
  )
}
