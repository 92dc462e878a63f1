import { Effect } from "effect"
import { readdirSync, readFileSync } from "node:fs"
import { expect, it } from "vitest"
import { parseCommand } from "../src/cli/arguments.ts"
import { seawall } from "./cliSupport.ts"

const run = (line) => Effect.runPromise(seawall(line.split(" ").filter(Boolean)))

it.each([
  ["", "first word"],
  ["list item", "use keys"],
  ["keys", "one cache"],
  ["keys item k*", "no pattern"],
  ["keys item --limit 0", "above zero"],
  ["keys item --limit 1.5", "whole number"],
  ["list --limit 5", "list does not take --limit"],
  ["show item", "a cache and one key"],
  ['show item {"a": 1}', "single quotes"],
  ["invalidate item", "a cache and --all"],
  ["invalidate item k --all", "a cache and --all"],
  ["invalidate item red kettle", "one key"],
  ["invalidate item --tag t", "every cache"],
  ["invalidate item k --hold-for 5", "with its unit"],
  ["invalidate item k --hold-for -5s", "with its unit"],
  ["invalidate item -k", "Put --"],
  ["show item k --all", "show does not take --all"],
  ["list --prefix", "--prefix needs a value"],
  ["list --tls=no", "--tls takes no value"],
  ["list --sentinel-name main", "give both"],
  ["follow", "no Redis is named"],
])("`seawall %s` is refused, with the cause", async (line, cause) => {
  expect(await run(line)).toMatchObject({ code: 2, out: "", err: expect.stringContaining(cause) })
})

it.each([
  [["keys", "item"], { cache: "item", limit: 100 }],
  [["show", "item", "-5", "--full"], { key: "-5", full: true }],
  [["show", "item", "--", "--all"], { key: "--all" }],
  [["invalidate", "--tag", "-1", "--tag", "b"], { subject: { tags: ["-1", "b"] }, holdMs: 0 }],
  [["invalidate", "item", "k", "--hold-for", "1.5s"], { holdMs: 1_500 }],
  [["invalidate", "item", "k", "--hold-for", "250 milliseconds"], { holdMs: 250 }],
  [["invalidate", "item", "k", "--hold-for", "2 Minutes"], { holdMs: 120_000 }],
])("%j is understood", (argv, command) => {
  expect(parseCommand(argv).command).toMatchObject(command)
})

it("--help needs no server, and the manual has every flag and variable that it has", async () => {
  const { code, out } = await run("invalidate --help")
  const names = (text) => [...new Set(text.match(/--[a-z][a-z-]+|\b[A-Z]+_[A-Z_]+/g))]
  expect(code).toBe(0)
  expect(names(out)).toContain("--hold-for")
  const manual = readFileSync(new URL("../../../docs/operating/command.md", import.meta.url), "utf8")
  expect(names(manual)).toEqual(expect.arrayContaining(names(out)))
})

it("the library does not import the command", () => {
  const src = new URL("../src/", import.meta.url)
  const files = readdirSync(src, { recursive: true }).filter((file) => file.endsWith(".ts") && !file.startsWith("cli"))
  expect(files).toContain("index.ts")
  expect(files.filter((file) => /"[./]+cli\//.test(readFileSync(new URL(file, src), "utf8")))).toEqual([])
})
