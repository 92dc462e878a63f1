import { isDeepStrictEqual } from "node:util"
import fc from "fast-check"
import { expect, it } from "vitest"
import { errorOf, open } from "./support.ts"

const counting = (options = {}) => {
  let loads = 0
  return open().cache({ load: () => ++loads, ...options })
}

it.each(
  [
    [7, 7n, "7"],
    [0, -0, "0"],
    [2n ** 64n, "18446744073709551616"],
    [true, "true"],
    [
      { tenant: "oak", id: 7 },
      { id: "7", tenant: "oak", page: undefined },
      Object.assign(Object.create(null), { id: 7n, tenant: "oak" }),
    ],
    [
      [1, [2n]],
      ["1", [2]],
    ],
    [new Set([1, 2]), new Set(["2", 1n])],
    [Buffer.from([1]), new Uint8Array([1])],
  ].map((keys) => [keys]),
)("%o are one key, to reads, changes and the local tier", async (keys) => {
  const items = counting({ localTier: true })
  for (const [index, changed] of keys.entries()) {
    for (const key of keys) expect(await items.get(key)).toBe(index + 1)
    await items.invalidate(changed)
  }
})

it("keys that only look alike have an entry each", async () => {
  const keys = [
    "7",
    "07",
    "7.0",
    " 7",
    "7n",
    '"7"',
    [7],
    "[7]",
    '"[7]"',
    { a: 1 },
    '{"a":1}',
    { a: "01" },
    [null],
    ["null"],
    [undefined],
    [true],
    ["true"],
    [""],
    [0],
    "",
    new Date(5),
    "Date(5)",
    [1, 2],
    [2, 1],
    ["1,2"],
    new Set([1, 2]),
    JSON.parse('{"__proto__":1}'),
    {},
  ]
  const items = counting({ localTier: true })
  for (const [index, key] of [...keys, ...keys].entries()) expect(await items.get(key)).toBe((index % keys.length) + 1)
})

it("a generated key never gets the value of one that differs in more than the type of a number", async () => {
  const spelt = (key) => JSON.parse(JSON.stringify(key, (_, part) => (typeof part === "number" ? `${part}` : part)))
  const leaf = fc.oneof(
    fc.integer({ min: -1, max: 2 }),
    fc.constantFrom("1", "01", "", "a", '"a"', "[1]", "{}", '["a"]', "[]"),
  )
  const key = fc.oneof(leaf, fc.array(leaf, { maxLength: 2 }), fc.dictionary(fc.constantFrom("a", "1"), leaf))
  const items = open().cache({ load: (key) => spelt(key), localTier: true })
  const property = fc.asyncProperty(key, async (key) => isDeepStrictEqual(await items.get(key), spelt(key)))
  await fc.assert(property, { seed: 1, numRuns: 500 })
})

it("a load is given the key as it was at the call, even before the store is ready", async () => {
  const items = open().cache({ load: (key) => key })
  for (const start of [0, 10]) {
    const key = { id: start }
    const gets = [items.get(key), (key.id++, items.getMany([key])), key.id++]
    expect(await Promise.all(gets.slice(0, 2))).toEqual([{ id: start }, [{ id: start + 1 }]])
  }
})

it("set stores its key and value as they were at the call, even before the store is ready", async () => {
  const items = open().cache({ load: () => "loaded" })
  for (const start of [0, 10]) {
    const row = { id: start }
    await Promise.all([items.set(row, row), (row.id++, items.set(row, row)), row.id++])
    const rows = [{ id: start }, { id: start + 1 }]
    expect(await items.getMany(rows)).toEqual(rows)
  }
})

class ObjectId {}
const circle = []
circle.push(circle)

it.each([
  [undefined, "it is undefined"],
  [null, "it is null"],
  [NaN, "it is NaN"],
  [{ id: new ObjectId() }, "an instance of ObjectId"],
  [[() => {}], "a function"],
  [new Date("never"), "an invalid Date"],
  [{ [Symbol("or")]: 1 }, "a symbol"],
  [circle, "holds itself"],
  ["k".repeat(9_000), "over 8 KiB"],
])("the bad key %# is refused with its cause", async (key, why) => {
  const items = counting()
  for (const call of [items.get(key), items.invalidate(key)]) {
    expect(await errorOf(call)).toMatchObject({ code: "INVALID_KEY", message: expect.stringContaining(why) })
  }
})
