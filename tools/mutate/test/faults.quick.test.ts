import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { transform } from "esbuild"
import { expect, onTestFinished, test } from "vitest"
import { checkOf, findingOf } from "../src/checks.ts"
import { plant, problemsOf, readFaults } from "../src/Fault.ts"
import { faults } from "../src/faults/index.ts"
import { summarise } from "../src/report.ts"

const [fault] = faults

test("each fault's text is in its file exactly once", () => {
  expect(faults.length).toBeGreaterThan(50)
  expect(problemsOf(faults)).toEqual([])
})

test.each([
  ["text that is gone", { find: "no such text" }, /has its text 0 times/],
  ["text that is ambiguous", { find: "caller" }, /has its text \d\d times/],
  ["a file that is gone", { file: "packages/none.ts" }, /no file packages\/none.ts/],
  ["a test that is gone", { test: "none.test.ts" }, /no test none.test.ts/],
  ["no change", { replace: fault.find }, /changes nothing/],
])("a fault with %s is refused", (_, change, message) => {
  expect(problemsOf([{ ...fault, ...change }])).toEqual([expect.stringMatching(message)])
})

test("a fault that cannot be simulated must name a test", () => {
  const untested = { ...faults.find(({ test }) => test === "contract"), test: undefined }
  expect(problemsOf([untested])).toEqual([expect.stringContaining("must name a test")])
})

test.each([
  ["a.test.ts", "AssertionError: expected 1 to be 2", "its title"],
  ["a.test.ts", "Error: Test timed out in 5000ms.", undefined],
  ["a.test.ts", "ReferenceError: x is not defined", undefined],
  ["contract", "Error: redis-server did not start:", undefined],
  ["Lua differential", "AssertionError: expected [] to equal [1]\nERR user_script:3: attempt to call nil", undefined],
  ["feed run", "AssertionError: expected false to be true", undefined],
  ["feed run", "AssertionError: a consumer missed 3 committed rows: expected", "missed 3 committed rows"],
])("only a finding is a catch: %s, %j", (test, failure, finding) => {
  expect(findingOf(checkOf(test), "its title", failure)).toBe(finding)
})

test("a replacement is taken as it is written", () => {
  expect(plant({ ...fault, replace: "/* $& */" }).source).toContain("/* $& */")
})

test("a list is read from JSON, and one that lacks a field is refused", async () => {
  const folder = mkdtempSync(join(tmpdir(), "faults-"))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const read = (list) => {
    writeFileSync(join(folder, "list.json"), JSON.stringify(list))
    return readFaults(join(folder, "list.json"))
  }
  expect(await read([fault])).toEqual([fault])
  await expect(read([{ ...fault, find: undefined }])).rejects.toThrow("find")
})

test("a run passes if the simulator catches 95%, tests catch the rest, and no harmless fault is caught", () => {
  const caught = Array.from({ length: 19 }, () => ({ _tag: "Simulator", fault, after: 1 }))
  const passes = (...others) => summarise([...caught, ...others]).passed
  const byTest = { _tag: "Test", fault, seconds: 1 }
  expect(passes(byTest, { _tag: "Harmless", fault })).toBe(true)
  expect(passes(byTest, byTest)).toBe(false)
  expect(passes({ _tag: "Missed", fault })).toBe(false)
  expect(passes({ ...caught[0], fault: { ...fault, harmless: "it seemed so" } })).toBe(false)
})

test("each fault leaves its file one that parses", async () => {
  const parsed = await Promise.allSettled(faults.map((fault) => transform(plant(fault).source, { loader: "ts" })))
  expect(faults.filter((_, index) => parsed[index].status === "rejected").map(({ name }) => name)).toEqual([])
})
