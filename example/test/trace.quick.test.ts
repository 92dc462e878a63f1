import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { Effect } from "effect"
import { expect, test } from "vitest"
import * as Trace from "../src/demo/trace.ts"
import { scratchFolder } from "./command.ts"

const read = (content: string | Uint8Array) => {
  const path = join(scratchFolder(), "keys.txt")
  writeFileSync(path, content)
  return Effect.runPromise(Trace.read(path))
}

test.each([
  ["LF", "a\nb c\na\n"],
  ["no last line end", "a\nb c\na"],
  ["CRLF", "a\r\nb c\r\na\r\n"],
  ["CR", "a\rb c\ra\r"],
  ["a BOM", "\uFEFFa\nb c\na\n"],
  ["blank lines", "\n\na\n \t\nb c\n\na\n\n"],
  ["spaces round keys", " a\nb c\t\na\u00a0\n"],
])("a file with %s is the same trace", async (_, text) => {
  expect(await read(text)).toEqual({ ids: [1, 2, 1], products: 2 })
})

test("keys are text, so those that only look alike are different products", async () => {
  const keys = ["1", "01", "1.0", "a", "A", "__proto__", "'; DROP TABLE x; --", "*", "é", "x".repeat(100_000)]
  expect(await read([...keys, ...keys].join("\n"))).toMatchObject({ products: keys.length })
})

test.each([
  ["is empty", " \n\n", /has no keys/],
  ["is Latin-1", Buffer.from("é\nè\n", "latin1"), /not UTF-8/],
  ["is UTF-16", Buffer.from("a\nb\n", "utf16le"), /not UTF-8/],
  ["is too large", Buffer.alloc(Trace.MAX_MIB * 1024 * 1024 + 1, "a"), /over 16 MiB/],
])("a file that %s is refused with the reason", async (_, content, reason) => {
  await expect(read(content)).rejects.toThrow(reason)
})
