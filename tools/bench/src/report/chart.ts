import { rate } from "./format.ts"
import { type Race, ranked, speed } from "./standings.ts"

const WIDTH = 760
const BARS_FROM = 210
const LONGEST_BAR = 470
const ROW = 20
const COLOURS = { seawall: "#0b6bcb", peer: "#8c959f", zod: "#8c959f", floor: "#d8dee4" }

/** A panel of bars for each workload, each on a linear scale of its own that begins at zero. */
export const chart = (races: ReadonlyArray<Race>): string => {
  const parts: Array<string> = []
  let y = 34
  for (const race of races) {
    y += 28
    parts.push(`<text x="16" y="${y}" font-size="14" font-weight="bold">${race.workload.title}</text>`)
    const fastest = Math.max(...race.standings.map(speed))
    for (const standing of ranked(race)) {
      y += ROW
      const { label, kind } = standing.contestant
      const width = Math.max(1, Math.round((speed(standing) / fastest) * LONGEST_BAR))
      const style = { seawall: ' font-weight="bold"', peer: "", zod: "", floor: ' fill="#59636e"' }[kind]
      parts.push(
        `<text x="${BARS_FROM - 8}" y="${y}" text-anchor="end"${style}>${label}</text>`,
        `<rect x="${BARS_FROM}" y="${y - 11}" width="${width}" height="14" fill="${COLOURS[kind]}"/>`,
        `<text x="${BARS_FROM + width + 6}" y="${y}"${style}>${rate(speed(standing))}</text>`,
      )
    }
    y += 4
  }
  const title = "Keys a second, in the median process. Longer is better, and each panel has its own scale."
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${y + 12}" viewBox="0 0 ${WIDTH} ${y + 12}" role="img" font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#1f2328">`,
    `<title>${title}</title>`,
    // A page with a dark theme would hide the text.
    `<rect width="100%" height="100%" fill="#fff"/>`,
    `<text x="16" y="26" fill="#59636e">${title}</text>`,
    ...parts,
    "</svg>\n",
  ].join("\n")
}
