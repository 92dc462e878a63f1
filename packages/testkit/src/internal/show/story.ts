/** The lane of what the store does and suffers. No node can have it for a name. */
export const STORE: unique symbol = Symbol()

/** One event. */
export interface Line {
  readonly at: number
  /** `undefined` for what happens with no node's help. */
  readonly node: string | typeof STORE | undefined
  /** Indented where it is part of a call. */
  readonly text: string
  /** The same for the lines that begin and end one call or lookup. */
  readonly span?: object | undefined
}

/** What a timeline and a picture both show. */
export interface Story {
  readonly notes: ReadonlyArray<string>
  /** In the order of time. */
  readonly lines: ReadonlyArray<Line>
  /** The line at which the law broke. */
  readonly breach?: Line | undefined
}

const MAX_LINES = 200

/** The lines that fit, the lanes that they need, and a remark on those that do not fit. */
export interface Layout {
  readonly lines: ReadonlyArray<Line>
  readonly lanes: ReadonlyArray<{ readonly node: Line["node"]; readonly title: string }>
  readonly omitted: ReadonlyArray<string>
}

export const layOut = (story: Story): Layout => {
  const lines = story.lines.slice(-MAX_LINES)
  const present = new Set(lines.map(({ node }) => node))
  const lanes: Layout["lanes"] = [
    ...[...present]
      .filter((node) => typeof node === "string")
      .sort()
      .map((node) => ({ node, title: `node ${node}` })),
    { node: STORE, title: "store" },
    { node: undefined, title: "elsewhere" },
  ]
  const left = story.lines.length - lines.length
  return {
    lines,
    lanes: lanes.filter(({ node }) => present.has(node)),
    omitted: left > 0 ? [`(${left} earlier events are left out)`] : [],
  }
}

/** The notes, and then a table with a line for each event and a lane for each node. */
export const toText = (story: Story): string => {
  const { lines, lanes, omitted } = layOut(story)
  const rows = [
    ["ms", ...lanes.map(({ title }) => title)],
    ...lines.map((line) => [
      `${Math.floor(line.at)}`,
      ...lanes.map(({ node }) =>
        node === line.node ? line.text.replace(/[\n\r\t]/g, (char) => JSON.stringify(char).slice(1, -1)) : "",
      ),
    ]),
  ]
  const widths = rows[0]!.map((_, column) => Math.max(...rows.map((row) => row[column]!.length)))
  const [head, ...body] = rows.map((row) =>
    row
      .map((cell, column) => (column === 0 ? cell.padStart(widths[0]!) : cell.padEnd(widths[column]!)))
      .join(" | ")
      .trimEnd(),
  )
  return [...story.notes, head, ...omitted, ...body].join("\n")
}
