import { isDeepStrictEqual } from "node:util"
import fc from "fast-check"
import * as v from "valibot"
import { describe, expect, it } from "vitest"
import { z } from "zod"
import { errorOf, open } from "./support.ts"

class Money {
  constructor(cents) {
    this.cents = cents
  }
  get text() {
    return `${this.cents}¢`
  }
}
class Secret {
  #text
  constructor(text) {
    this.#text = text
  }
  reveal() {
    return this.#text
  }
}
class Unlisted {}
class Rows extends Array {}
class Debt extends Money {}

/** A generated value, its schema in each library, and the paths of its parts that cannot be stored. */
const leaf = (values, zod, valibot, bad = []) => values.map((value) => ({ value, zod, valibot, bad }))
const under = (step, parts) => parts.flatMap((part, index) => part.bad.map((path) => step(index) + path))
const unstorable = [
  new Unlisted(),
  Rows.of(1),
  new Debt(1),
  () => {},
  Symbol("s"),
  new Error("e"),
  Promise.resolve(),
  new WeakMap(),
  Object.assign([1], { extra: 1 }),
  JSON.parse('{"__proto__":1}'),
]

const { node: generated } = fc.letrec((tie) => {
  const parts = fc.array(tie("node"), { maxLength: 3 })
  const each = (list, field) => list.map((part) => part[field])
  const named = (list, field) => Object.fromEntries(list.map((part, index) => [`f${index}`, part[field]]))
  return {
    leaf: fc.oneof(
      leaf(fc.string({ unit: "binary" }), z.string(), v.string()),
      leaf(fc.constantFrom("\ud800", "a\nb", "</script>", "-1"), z.string(), v.string()),
      leaf(fc.double(), z.any(), v.any()),
      leaf(fc.bigInt(), z.bigint(), v.bigint()),
      leaf(fc.constantFrom(null, undefined, true), z.boolean().nullish(), v.nullish(v.boolean())),
      leaf(fc.date({ noInvalidDate: true }), z.date(), v.date()),
      leaf(fc.uint8Array(), z.instanceof(Uint8Array), v.instance(Uint8Array)),
      leaf(fc.string().map(Buffer.from), z.instanceof(Buffer), v.instance(Buffer)),
      leaf(
        fc.integer().map((cents) => new Money(cents)),
        z.instanceof(Money),
        v.instance(Money),
      ),
      leaf(
        fc.constantFrom(/a/g, new URL("https://example.com/?a"), Float64Array.of(1, 2, 3).subarray(1)),
        z.any(),
        v.any(),
      ),
      leaf(fc.constantFrom(...unstorable), z.any(), v.any(), [""]),
    ),
    node: fc.oneof(
      { maxDepth: 3 },
      tie("leaf"),
      parts.map((list) => ({
        value: each(list, "value"),
        zod: z.tuple(each(list, "zod")),
        valibot: v.tuple(each(list, "valibot")),
        bad: under((index) => `[${index}]`, list),
      })),
      parts.map((list) => ({
        value: named(list, "value"),
        zod: z.object(named(list, "zod")),
        valibot: v.object(named(list, "valibot")),
        bad: under((index) => `.f${index}`, list),
      })),
      tie("node").map((part) => ({
        value: new Map([["password", part.value]]),
        zod: z.map(z.string(), part.zod),
        valibot: v.map(v.string(), part.valibot),
        bad: under(() => ".get(…)", [part]),
      })),
      tie("node").map((part) => ({
        value: new Set([part.value]),
        zod: z.set(part.zod),
        valibot: v.set(part.valibot),
        bad: part.bad,
      })),
    ),
  }
})

/** Equal, and of the same classes. A kept Date or Map also has members of its own that refuse changes. */
const expectSame = (got, given) => expect(isDeepStrictEqual(got, given), `${fc.stringify(got)}`).toBe(true)

it.each(["zod", "valibot", "no schema"])(
  "with %s, a generated value comes back equal on a miss and on a hit, or is refused with its path",
  async (library) => {
    const { cache } = open({ types: { Money } })
    const counts = { kept: 0, refused: 0 }
    const property = fc.asyncProperty(generated, fc.boolean(), async (node, localTier) => {
      const given = { root: node.value }
      const value = { zod: z.object({ root: node.zod }), valibot: v.object({ root: node.valibot }) }[library]
      const items = cache({ name: `n${counts.kept + counts.refused}`, value, localTier, load: () => given })
      if (node.bad.length > 0) {
        counts.refused++
        const message = expect.stringContaining(`: value.root${node.bad[0]} is `)
        expect(await errorOf(items.get(1))).toMatchObject({ code: "INVALID_VALUE", message })
        return
      }
      counts.kept++
      expectSame(await items.get(1), given)
      expectSame(await items.get(1), given)
      expect((await items.stats()).loads).toBe(1)
    })
    await fc.assert(property, { seed: 7, numRuns: 250 })
    expect(Math.min(counts.kept, counts.refused)).toBeGreaterThan(10)
  },
)

describe("with no schema", () => {
  const refusalOf = async (value, types) =>
    (
      await errorOf(
        open()
          .cache({ types, load: () => value })
          .get(1),
      )
    ).message

  it("a class is refused by name, unless it is listed", async () => {
    expect(await refusalOf({ rows: [new Money(5)] })).toContain(
      "value.rows[0] is an instance of Money. List that class in types",
    )
    const codec = { class: Secret, encode: (secret) => secret.reveal(), decode: (text) => new Secret(text) }
    const types = { Money, Secret: codec }
    const [money, secret] = await open()
      .cache({ types, load: () => [new Money(5), new Secret("")] })
      .get(1)
    expect([money.text, secret.reveal()]).toEqual(["5¢", ""])
    expect(
      (
        await open({ types: [Money] })
          .cache({ load: () => new Money(5) })
          .get(1)
      ).text,
    ).toBe("5¢")
  })

  it.each([Secret, Rows, class extends Secret {}])("a class with hidden state cannot be listed bare", (Hidden) => {
    expect(() => open({ types: { Hidden } })).toThrow("list it as { class, encode, decode }")
  })

  it("a value may hold itself, and a view brings no other bytes of its buffer", async () => {
    const value = { bytes: Uint8Array.of(1, 2, 3).subarray(1, 2) }
    value.self = value
    const got = await open()
      .cache({ load: () => value, localTier: true })
      .get(1)
    expect([got.self === got, [...new Uint8Array(got.bytes.buffer)]]).toEqual([true, [2]])
  })

  it.each([false, true])("no caller can change what another gets, with localTier: %s", async (localTier) => {
    const make = () => [
      { list: [1], at: new Date(0), map: new Map() },
      { list: [1], at: new Date(0), map: new Map(), bytes: Buffer.from([1]) },
    ]
    const rows = make()
    const items = open().cache({ load: (id) => rows[id], localTier })
    for (const id of [0, 1]) {
      const values = [...(await Promise.all([items.get(id), items.get(id)])), await items.get(id), rows[id]]
      for (const value of values) {
        expectSame(value, make()[id])
        for (const change of [
          () => value.list.push(2),
          () => value.at.setTime(9),
          () => value.map.set(1, 1),
          () => value.bytes.fill(0),
        ]) {
          await (async () => change())().catch(() => {})
        }
      }
      expectSame(await items.get(id), make()[id])
    }
  })
})

describe.each([
  {
    library: "zod",
    object: z.object,
    number: z.number(),
    optional: z.number().optional(),
    positive: z.number().positive(),
    doubled: z.number().transform((n) => 2 * n),
    parsed: z.string().transform(Number),
    slow: z.number().refine(async () => true),
  },
  {
    library: "valibot",
    object: v.object,
    number: v.number(),
    optional: v.optional(v.number()),
    positive: v.pipe(v.number(), v.minValue(1)),
    doubled: v.pipe(
      v.number(),
      v.transform((n) => 2 * n),
    ),
    parsed: v.pipe(v.string(), v.transform(Number)),
    slow: v.pipeAsync(
      v.number(),
      v.checkAsync(async () => true),
    ),
  },
])("with $library", ({ object, number, optional, positive, doubled, parsed, slow }) => {
  const getting = (value, loaded) =>
    open()
      .cache({ value, version: undefined, load: () => loaded })
      .get(1)

  it("a field that the schema strips is not stored, even one that could not be", async () => {
    expect(await getting(object({ id: number }), { id: 1, hash: "secret", save: () => {} })).toEqual({ id: 1 })
  })

  it("a stored value that does not fit is a miss, and so is one from before an optional field", async () => {
    const { cache } = open()
    const release = (fields, row) =>
      cache({ value: object({ row: object(fields) }), version: undefined, load: () => ({ row }) }).get(1)
    await release({ id: number }, { id: 0 })
    expect(await release({ id: number }, { id: 9 })).toEqual({ row: { id: 0 } })
    expect(await release({ id: positive }, { id: 1 })).toEqual({ row: { id: 1 } })
    expect(await release({ id: positive, stock: optional }, { id: 1, stock: 5 })).toEqual({ row: { id: 1, stock: 5 } })
  })

  it.each([
    [
      object({ price: number }),
      { price: "hunter2" },
      "value.price, which is a string, does not fit the cache's schema.",
    ],
    [object({ price: number }), null, "For a missing row, return undefined."],
    [object({ price: doubled }), { price: 1 }, "value.price would be changed by the schema again"],
    [object({ price: parsed }), { price: "1" }, "value.price would be changed by the schema again"],
    [slow, 1, "asynchronous"],
  ])("refusal %# names its place, and not the value", async (schema, loaded, why) => {
    const error = await errorOf(getting(schema, loaded))
    expect(error).toMatchObject({ code: "INVALID_VALUE", message: expect.stringContaining(why) })
    expect(error.message).not.toContain("hunter2")
  })
})
