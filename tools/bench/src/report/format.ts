/**
 * Figures as Markdown that also reads well in a terminal.
 *
 * @module
 */

const threeDigits = (value: number) => value.toLocaleString("en-US", { maximumSignificantDigits: 3 })

/** A whole number. */
export const count = (value: number): string => Math.round(value).toLocaleString("en-US")

/** Operations a second. */
export const rate = (perSecond: number): string =>
  perSecond >= 999_500 ? `${threeDigits(perSecond / 1e6)} M` : `${threeDigits(perSecond / 1e3)} k`

/** A duration, in the unit that suits it. */
export const time = (ms: number): string => {
  if (ms >= 999.5) return `${threeDigits(ms / 1e3)} s`
  if (ms >= 0.9995) return `${threeDigits(ms)} ms`
  return ms >= 0.0009995 ? `${threeDigits(ms * 1e3)} µs` : `${threeDigits(ms * 1e6)} ns`
}

/** A small amount of memory. */
export const bytes = (value: number): string => `${threeDigits(value)} B`

/** A ratio. */
export const times = (ratio: number): string => `${ratio.toFixed(2)}×`

/** A share. */
export const percent = (share: number): string => `${(share * 100).toFixed(1)}%`

type Row = ReadonlyArray<string>

/** A table whose columns line up. */
export const table = (header: Row, rows: ReadonlyArray<Row>): string => {
  const widths = header.map((_, column) => Math.max(3, ...[header, ...rows].map((row) => row[column]?.length ?? 0)))
  const line = (row: Row) => `| ${widths.map((width, column) => (row[column] ?? "").padEnd(width)).join(" | ")} |`
  return [header, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n")
}

/** A table of single measurements. */
export const figures = (...rows: ReadonlyArray<Row>): string => table(["figure", "measured"], rows)
