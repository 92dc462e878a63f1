import { type Line, layOut, type Story } from "./story.ts"

const ROW = 22
/** The width of one character of the monospaced font, with a little to spare. */
const CHAR = 7.4
const MARGIN = 16
/** The room that one bar takes. */
const TRACK = 11
const MIN_WIDTH = 640

const colours = {
  text: "#1f2933",
  faint: "#66727f",
  rule: "#d9dee3",
  call: "#3b78c2",
  inner: "#9aa7b4",
  breach: "#c62828",
}

// XML has no way to write most control characters, or half of a surrogate pair.
const escape = (text: string) =>
  text
    .replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, "\ufffd")
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)

const label = (x: number, y: number, text: string, fill: string, more = "") =>
  `<text x="${Math.round(x)}" y="${y}" fill="${fill}"${more}>${escape(text)}</text>`

const box = (x: number, y: number, width: number, height: number, fill: string, more = "") =>
  `<rect x="${Math.round(x)}" y="${y}" width="${Math.round(width)}" height="${height}" fill="${fill}"${more}/>`

const wrap = (text: string, columns: number): Array<string> =>
  text.match(new RegExp(`\\S.{0,${columns - 1}}(?=\\s|$)|\\S{${columns}}`, "gu")) ?? []

interface Bar {
  readonly first: Line
  readonly from: number
  readonly to: number
  readonly track: number
}

/** A bar for each call and lookup in one lane, side by side where they overlap. One that never ends runs on until its node crashes. */
const barsOf = (lines: ReadonlyArray<Line>, node: Line["node"]): Array<Bar> => {
  const bars: Array<Bar> = []
  lines.forEach((first, from) => {
    if (first.node !== node || first.span === undefined || bars.some((bar) => bar.first.span === first.span)) return
    const last = lines.findLastIndex(({ span }) => span === first.span)
    const crash = lines.findIndex((line, row) => row > from && line.node === node && line.text === "crashes")
    let track = 0
    while (bars.some((bar) => bar.track === track && bar.to >= from)) track++
    bars.push({ first, from, to: last > from ? last : crash === -1 ? lines.length - 1 : crash, track })
  })
  return bars
}

/** The text of an SVG image: the timeline under its heading, with calls as bars and the breach in red. */
export const toSvg = (heading: string, story: Story): string => {
  const { lines, lanes, omitted } = layOut(story)
  const { breach } = story
  const timesEnd = MARGIN + CHAR * Math.max(2, `${Math.floor(lines.at(-1)?.at ?? 0)}`.length)
  let right = timesEnd + 10
  const columns = lanes.map(({ node, title }) => {
    const bars = barsOf(lines, node)
    const left = right
    const textAt = left + 10 + TRACK * Math.max(0, ...bars.map(({ track }) => track + 1))
    const texts = lines.flatMap((line) => (line.node === node ? [line.text.trim()] : []))
    right = textAt + CHAR * Math.max(title.length, ...texts.map(({ length }) => length)) + 12
    return { node, title, bars, left, textAt }
  })
  const width = Math.ceil(Math.max(MIN_WIDTH, right + MARGIN))
  const room = Math.floor((width - 2 * MARGIN) / CHAR)
  const intro = [
    ...wrap(heading, room).map((text) => ({ text, fill: colours.breach })),
    ...[...story.notes, ...omitted].flatMap((note) => wrap(note, room)).map((text) => ({ text, fill: colours.faint })),
  ]
  const top = MARGIN + 18 * intro.length + ROW + 8
  const rowTop = (row: number) => top + row * ROW
  const bottom = rowTop(lines.length)
  const breachRow = breach === undefined ? -1 : lines.indexOf(breach)
  const isBreach = (line: Line) => line === breach || (line.span !== undefined && line.span === breach?.span)

  const parts = [
    box(0, 0, width, bottom + MARGIN, "#ffffff"),
    ...intro.map(({ text, fill }, row) => label(MARGIN, MARGIN + 12 + 18 * row, text, fill)),
    ...(breachRow === -1
      ? []
      : [box(MARGIN / 2, rowTop(breachRow), width - MARGIN, ROW, "#fde7e7", ' class="breach"')]),
    box(MARGIN / 2, top - 1, width - MARGIN, 1, colours.rule),
    label(timesEnd, top - 7, "ms", colours.faint, ' text-anchor="end"'),
    ...columns.flatMap(({ title, bars, left }) => [
      box(left, top - ROW, 1, bottom - top + ROW, colours.rule),
      label(left + 8, top - 7, title, colours.text, ' font-weight="bold"'),
      ...bars.map(({ first, from, to, track }) => {
        const fill = isBreach(first) ? colours.breach : first.text.startsWith(" ") ? colours.inner : colours.call
        return box(left + 8 + TRACK * track, rowTop(from) + 5, 7, (to - from) * ROW + 12, fill, ' rx="3" class="bar"')
      }),
    ]),
    ...lines.flatMap((line, row) => {
      const { textAt } = columns.find(({ node }) => node === line.node)!
      const fill = isBreach(line) ? colours.breach : line.text.startsWith(" ") ? colours.faint : colours.text
      return [
        label(timesEnd, rowTop(row) + 15, `${Math.floor(line.at)}`, colours.faint, ' text-anchor="end"'),
        label(textAt, rowTop(row) + 15, line.text.trim(), fill),
      ]
    }),
  ]
  const size = `width="${width}" height="${bottom + MARGIN}" viewBox="0 0 ${width} ${bottom + MARGIN}"`
  const open = `<svg xmlns="http://www.w3.org/2000/svg" ${size} role="img" font-family="monospace" font-size="12">`
  return [open, `<title>${escape(heading)}</title>`, ...parts, "</svg>", ""].join("\n")
}
