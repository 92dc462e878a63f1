import { execFile } from "node:child_process"
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { promisify } from "node:util"
import { startRedis } from "@seawall/servers"
import { Effect } from "effect"
import { beforeAll, expect, it, onTestFinished } from "vitest"
import { contestants } from "../src/contestants/index.ts"
import { SECTIONS } from "../src/options.ts"
import { SHOWN } from "../src/report/page.ts"
import { compile, startWorker } from "../src/workers.ts"
import { workloads } from "../src/workloads.ts"

const root = join(import.meta.dirname, "../../..")
const exec = (file, ...args) => promisify(execFile)(file, args, { cwd: root })
const bench = (...args) => exec(process.execPath, "--import", "tsx", "tools/bench/src/main.ts", ...args)

const rowsOf = (block) =>
  block.split("\n").map((line) =>
    line
      .split("|")
      .slice(1, -1)
      .map((cell) => cell.trim()),
  )

beforeAll(async () => {
  await exec("node_modules/.bin/tsc", "-b", "packages/core", "packages/redis", "packages/testkit", "packages/promise")
  await Effect.runPromise(compile)
})

it("runs every section for every contestant, and gives each block that the page shows", {
  timeout: 600_000,
}, async () => {
  const folder = mkdtempSync(join(tmpdir(), "seawall-bench-"))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  writeFileSync(join(folder, "keys.txt"), "a\nb\na\nc\n".repeat(25))

  const { stdout } = await bench("--tiny", "--trace", join(folder, "keys.txt"))

  const blocks = Object.fromEntries(
    stdout
      .split(/^## /m)
      .slice(1)
      .map((text) => [text.split("\n")[0], text]),
  )
  const page = readFileSync(join(root, "docs/performance.md"), "utf8")
  const places = [...page.matchAll(/<!-- (\w+) -->/g)].map(([, name]) => name)
  expect(places).toEqual(SHOWN)
  expect(["run", ...Object.keys(blocks)]).toEqual(expect.arrayContaining([...SHOWN, ...SECTIONS]))

  for (const { id, label } of contestants) {
    const rows = rowsOf(blocks.throughput).filter(([name]) => name?.replaceAll("*", "") === label)
    expect(rows, label).toHaveLength(workloads.filter(({ entrants }) => entrants.includes(id)).length)
  }
  expect(
    new Set(rowsOf(blocks.summary).flatMap(([title]) => workloads.filter((each) => each.title === title))).size,
  ).toBe(workloads.length)
  const behaviour = rowsOf(blocks.behaviour).map((row) => row.slice(0, 3))
  expect(behaviour).toContainEqual(["Seawall", "1", "the new value"])
  expect(behaviour).toContainEqual(["cache-manager", expect.any(String), "the old value"])
  const hitsOf = (cache) => parseFloat(rowsOf(blocks.yardstick).find((row) => row[0] === "1%" && row[1] === cache)[3])
  expect([hitsOf("none"), hitsOf("by table") > 0, hitsOf("tracked") > 0]).toEqual([0, true, true])
  expect(rowsOf(blocks.trace)).toContainEqual(["cachified", "97.0%", expect.any(String), "3", "97.0%"])

  await bench("--tiny", "--only", "cold", "--contestants", "seawall", "--profile", folder)
  expect(JSON.parse(readFileSync(join(folder, "cold-seawall.cpuprofile"), "utf8")).nodes).not.toHaveLength(0)
})

it("fails a round of Redis hits whose keys have gone from Redis", () =>
  Effect.gen(function* () {
    const redis = yield* startRedis()
    const worker = yield* startWorker("throughput", "Seawall")
    const setup = { use: "redis", concurrent: true, keys: 3, capacity: 3, url: redis.url, prefix: "p" }
    yield* worker("open", "seawall", setup, { ids: [1, 2, 3], inFlight: 2, batch: 1, passKeys: 3 })
    yield* worker("fill")
    expect(yield* worker("round", 0)).toBeGreaterThan(0)

    yield* Effect.promise(() => redis.admin.flushall())

    expect((yield* Effect.flip(worker("round", 0))).message).toContain("Seawall: Error: 3 gets made 3 queries")
  }).pipe(Effect.scoped, Effect.runPromise))

it("exits with 1 and the cause when the trace cannot be read", async () => {
  await expect(bench("--trace", "no-such-trace.txt")).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no-such-trace.txt"),
  })
})
