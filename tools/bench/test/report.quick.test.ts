import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { describe, expect, it, onTestFinished } from "vitest"
import { contestant } from "../src/contestants/index.ts"
import { parseOptions } from "../src/options.ts"
import { largeProduct, product } from "../src/product.ts"
import { chart } from "../src/report/chart.ts"
import { splice } from "../src/report/page.ts"
import { raceTable, summaryTable } from "../src/report/standings.ts"
import { readTrace } from "../src/sections/trace.ts"
import { growth } from "../src/statistics.ts"
import { workloads } from "../src/workloads.ts"

const standing = (id, speeds) => ({
  contestant: contestant(id),
  samples: speeds.map((speed, index) => ({ speed, p50: index + 1, p99: 10 * (index + 1) })),
})

const cold = {
  workload: workloads.find(({ id }) => id === "cold"),
  standings: [
    standing("seawall", [900_000, 10_000, 50_000]),
    standing("bentocache", [20_000]),
    standing("cachified", [100_000]),
    standing("cache-manager", [40_000]),
    standing("floor-bare", [200_000]),
  ],
}

const cells = (table, row) =>
  table
    .split("\n")
    [row + 2].split(/ *\| */)
    .slice(1, -1)

describe("the report", () => {
  it("compares the median and the worst process with the best peer, never a floor, or with a named contestant", () => {
    expect(cells(summaryTable([cold]), 0)).toEqual([
      "Cold fill, 256 in flight",
      "50 k",
      "cachified",
      "0.50×",
      "0.10×",
      "0.70×",
      "",
    ])
    const named = { ...cold, workload: { ...cold.workload, against: "bentocache" } }
    expect(cells(summaryTable([named]), 0).slice(2, 5)).toEqual(["BentoCache", "2.50×", "0.50×"])
  })

  it("gives the best peer with zod a column of its own, and a yardstick of Seawall's no row", () => {
    const raceOf = (id, ...standings) => ({ workload: workloads.find((each) => each.id === id), standings })
    const ours = standing("seawall", [60])
    const hit = raceOf("redis256", ours, standing("cache-manager", [30]), standing("cache-manager-zod", [40]))
    expect(cells(summaryTable([hit]), 0).slice(2)).toEqual(["cache-manager", "2.00×", "2.00×", "1.40×", "1.50×"])
    const tagged = summaryTable([raceOf("tags1", ours, standing("seawall-untagged", [80]))])
    expect([cells(tagged, 0)[3], tagged.split("\n").length]).toEqual(["0.75×", 3])
  })

  it("compares the Promise API with the best peer that parses with zod, or else with the best that is no Effect's", () => {
    const against = (id, ...others) => {
      const standings = [
        standing("seawall-promise", [60]),
        ...others.map((other, index) => standing(other, [90 - index])),
      ]
      return cells(summaryTable([{ workload: workloads.find((each) => each.id === id), standings }]), 0)[2]
    }
    expect(against("redis256", "cache-manager", "cache-manager-zod")).toBe("cache-manager with zod")
    expect(against("local", "effect-cache", "persisted-cache", "bentocache")).toBe("BentoCache")
  })

  it("gives each contestant's median and worst process", () => {
    expect(cells(raceTable(cold), 1)).toEqual(["**Seawall**", "50 k", "10 k", "2 ms", "20 ms"])
  })

  it("draws bars in proportion to throughput", () => {
    const widths = [...chart([cold]).matchAll(/width="(\d+)" height="14"/g)].map(([, width]) => Number(width))
    expect(widths.map((width) => (width / widths.at(-1)).toFixed(2))).toEqual(["0.50", "0.25", "0.20", "0.10", "1.00"])
  })

  it("takes growth from the cheapest smaller size", () => {
    expect(growth([4, 1, 3])).toBe(3)
    expect(growth([4, 2, 1])).toBe(0.5)
    expect(growth([-1, 2])).toBeNaN()
  })

  it("rewrites only what lies between a block's markers", () => {
    const page = "a\n<!-- x -->\nold\n<!-- /x -->\nb\n<!-- y -->\nkept\n<!-- /y -->"
    expect(splice(page, { x: "$& new" })).toBe(page.replace("old", () => "\n$& new\n"))
    expect(() => splice(page, { z: "" })).toThrow("<!-- z -->")
  })
})

describe("the input", () => {
  it("has a product of about 300 bytes, and a large one of about 90 kB", () => {
    expect(Math.abs(JSON.stringify(largeProduct(50)).length - 90_000)).toBeLessThan(3_000)
    expect(Math.abs(JSON.stringify(product(5_000)).length - 300)).toBeLessThan(15)
  })

  it("takes lists as people type them", () => {
    const options = parseOptions(["--", "--only", "Cold, bloom", "--only=local", "--contestants", "seawall"])
    expect(options.sections).toEqual(["throughput", "bloom"])
    expect(options.workloads.map(({ id }) => id)).toEqual(["local", "cold"])
  })

  it.each([
    [["--only", "hot"], '--only has no "hot"'],
    [["--contestants", "memcached"], '--contestants has no "memcached"'],
    [["--rounds", "0"], "--rounds must be"],
    [["--only", "trace"], "needs --trace"],
    [["--only", "bloom", "--profile", "x"], "--profile needs"],
    [["--write", "--tiny"], "--write takes whole sections"],
    [["--write", "--only", "local"], "--write takes whole sections"],
    [["--write", "--contestants", "seawall"], "--write takes whole sections"],
  ])("refuses %j", (args, message) => {
    expect(() => parseOptions(args)).toThrow(message)
  })

  it("keeps a trace's folder out of the command that the page gives", () => {
    expect(parseOptions(["--trace=/home/me/keys.txt"]).command).toBe("pnpm bench --trace=keys.txt")
  })

  it("reads a trace whatever its line ends, and refuses an empty one", () => {
    const folder = mkdtempSync(join(tmpdir(), "seawall-bench-"))
    onTestFinished(() => rmSync(folder, { recursive: true }))
    const file = join(folder, "keys.txt")
    writeFileSync(file, "\uFEFFa\r\n b \r\n\r\na\nc")
    expect(readTrace(file)).toEqual({ ids: [1, 2, 1, 3], keys: 3 })
    writeFileSync(file, "\n")
    expect(() => readTrace(file)).toThrow("holds no keys")
  })
})
