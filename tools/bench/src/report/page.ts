/**
 * The generated parts of `docs/performance.md`.
 *
 * @module
 */
import { readFileSync, writeFileSync } from "node:fs"
import { availableParallelism, cpus, totalmem, type } from "node:os"
import type { Report } from "../run.ts"

const PAGE = new URL("../../../../docs/performance.md", import.meta.url)
const CHART = new URL("performance.svg", PAGE)
const LIBRARIES = [
  "effect",
  "ioredis",
  "async-cache-dedupe",
  "bentocache",
  "cache-manager",
  "@epic-web/cachified",
  "zod",
]

const versionOf = (name: string): string =>
  JSON.parse(readFileSync(new URL(`../../node_modules/${name}/package.json`, import.meta.url), "utf8")).version

/** The command, the machine and the versions. */
export const describeRun = (command: string, redisVersion: string): string =>
  [
    `- Command: \`${command}\``,
    `- Machine: ${availableParallelism()} cores of ${cpus()[0]?.model.trim()}, ${Math.round(totalmem() / 2 ** 30)} GiB, ${type()} ${process.arch}`,
    `- Node ${process.versions.node}, and Redis ${redisVersion} on loopback with persistence off`,
    `- ${LIBRARIES.map((name) => `${name} ${versionOf(name)}`).join(", ")}`,
  ].join("\n")

/** Puts each block between its `<!-- name -->` and `<!-- /name -->`, and leaves the rest of the page as it is. */
export const splice = (page: string, blocks: Report["blocks"]): string =>
  Object.entries(blocks).reduce((text, [name, block]) => {
    const opening = `<!-- ${name} -->`
    const from = text.indexOf(opening)
    const to = text.indexOf(`<!-- /${name} -->`, from)
    if (from < 0 || to < 0) throw new Error(`docs/performance.md needs the markers ${opening} and <!-- /${name} -->.`)
    return `${text.slice(0, from)}${opening}\n\n${block}\n\n${text.slice(to)}`
  }, page)

/** The blocks that the page shows. The others are only printed. */
export const SHOWN: ReadonlyArray<string> = ["run", "summary", "behaviour", "yardstick", "commits", "triggers"]

/** Rewrites the page's blocks, and the chart if there is one. */
export const writePage = ({ blocks, chart }: Report): void => {
  const shown = Object.fromEntries(Object.entries(blocks).filter(([name]) => SHOWN.includes(name)))
  writeFileSync(PAGE, splice(readFileSync(PAGE, "utf8"), shown))
  if (chart !== undefined) writeFileSync(CHART, chart)
}
