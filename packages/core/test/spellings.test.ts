import { CacheWriter, Pipeline, Tags, withBloom, withLocalTier } from "@seawall/core"
import { Effect, Option, Schema, SchemaTransformation, Stream } from "effect"
import { expect } from "vitest"
import { after, defectOf, makeTable, node, none, otherProcess, reasonOf, scenario, some } from "./support.ts"

const { trim, toLowerCase, toUpperCase, capitalize, uncapitalize, composeTransformation, transform } =
  SchemaTransformation
const text = (transformation) => Schema.String.pipe(Schema.decode(transformation))
const Lower = text(toLowerCase())
class User extends Schema.Class<User>("User")({ address: Lower, id: Schema.Int }) {}
const Tree = Schema.Struct({ name: Lower, below: Schema.Array(Schema.suspend(() => Tree)) })
const role = Schema.String

const echo = Effect.fnUntraced(function* (key) {
  const asked = []
  const lookup = (key) => Effect.sync(() => asked.push(key))
  const pipeline = Pipeline.make({ name: "echo", key, value: Schema.Int, ttl: "1 hour", lookup })
  return { ...(yield* Pipeline.build(pipeline.pipe(withLocalTier()))), asked }
})

const spellings = {
  "lower case": [Lower, "Ada@X", "ada@x"],
  "upper case": [text(toUpperCase()), "straße", "STRASSE"],
  capitalize: [text(capitalize()), "ada L", "Ada L"],
  uncapitalize: [text(uncapitalize()), "Ada L", "ada L"],
  "Schema.Trim": [Schema.Trim, " Ada\n", "Ada"],
  "two in a row": [Schema.Trim.pipe(Schema.decode(toLowerCase())), " Ada ", "ada"],
  "two composed": [text(composeTransformation(trim(), toLowerCase())), " Ada ", "ada"],
  "one by hand": [text(transform({ decode: (s) => s.toLowerCase(), encode: (s) => s })), "Ada", "ada"],
  "a check and a brand after it": [Lower.check(Schema.isLowercased()).pipe(Schema.brand("Name")), "Ada", "ada"],
  "a struct": [
    Schema.Struct({ a: Lower, b: role, c: Schema.optional(Lower) }),
    { a: "A", b: "B", c: "C", d: 1 },
    { a: "a", b: "B", c: "c" },
  ],
  "a tuple": [Schema.Tuple([role, Schema.Array(Lower)]), ["A", ["B"]], ["A", ["b"]]],
  "a record's names": [Schema.Record(Lower, role), { A: "B" }, { a: "B" }],
  "a class": [User, new User({ address: "Ada", id: 1 }), new User({ address: "ada", id: 1 })],
  "a set": [Schema.ReadonlySet(Lower), new Set(["A", "a"]), new Set(["a"])],
  "an Option": [Schema.Option(Lower), some("A"), some("a")],
  "an Option from null": [Schema.OptionFromNullOr(Lower), some("A"), some("a")],
  "a union": [Schema.Union([Schema.Int, Lower]), "A", "a"],
  "members that overlap": [
    Schema.Union([Schema.Struct({ role }), Schema.Struct({ role, tenant: Lower })]),
    { role: "A", tenant: "B" },
    { role: "A", tenant: "b" },
  ],
  "a tree": [Tree, { name: "A", below: [{ name: "B", below: [] }] }, { name: "a", below: [{ name: "b", below: [] }] }],
}
for (const [name, [schema, typed, decoded]] of Object.entries(spellings)) {
  scenario(`two spellings are one key, whose lookup gets the decoded form: ${name}`, function* () {
    const cache = yield* echo(schema)
    expect(yield* Effect.all([cache.get(typed), cache.get(decoded)])).toEqual([1, 1])
    yield* cache.write(decoded, Effect.void)
    expect(yield* cache.get(typed)).toBe(2)
    yield* (yield* CacheWriter.make({ name: "echo", key: schema })).invalidate(typed)
    expect([yield* cache.get(decoded), yield* cache.refresh(typed)]).toEqual([3, 4])
    expect(cache.asked).toStrictEqual([decoded, decoded, decoded, decoded])
  })
}

const distinct = {
  "a transformation that does more": text(transform({ decode: (s) => `user:${s.toLowerCase()}`, encode: (s) => s })),
  "case that is settled before another step": Lower.pipe(Schema.decodeTo(Schema.StringFromHex)),
  "a member that comes first": Schema.Union([Schema.Literal("ALL"), Lower]),
}
for (const [name, schema] of Object.entries(distinct)) {
  scenario(`keys stay as they are given, with ${name}`, function* () {
    const cache = yield* echo(schema)
    yield* Effect.forEach(["ALL", "all"], cache.get)
    expect(cache.asked).toEqual(["ALL", "all"])
  })
}

scenario("what is no key in any spelling is refused as before", function* () {
  const cache = yield* echo(Tree)
  const ring = { name: "A", below: [] }
  ring.below.push(ring)
  for (const key of [undefined, "A", { name: 1, below: [] }, { name: "A", below: 1 }, ring])
    expect(yield* reasonOf(cache.get(key))).toBe("InvalidKey")
})

scenario("set gives the tags function the decoded form", function* () {
  const table = makeTable({ ada: "v1" })
  const cache = yield* Pipeline.build(table.pipeline({ key: Lower, tags: (_, key) => [`user:${key}`] }))
  yield* cache.set("Ada", some("set"))
  expect(yield* cache.get("ada")).toEqual(some("set"))
  yield* (yield* Tags.make()).invalidate("user:ada")
  expect(yield* cache.get("ADA")).toEqual(some("v1"))
})

scenario("a writer that spells keys otherwise than its cache is a defect", function* () {
  for (const [index, wrap] of [(schema) => schema, (id) => Schema.Struct({ id })].entries()) {
    const name = `row${index}`
    yield* Pipeline.build(makeTable().pipeline({ name, key: wrap(Lower) }))
    for (const other of [Schema.String, Schema.Trim])
      expect(yield* defectOf(CacheWriter.make({ name, key: wrap(other) }))).toMatch(/would invalidate nothing/)
  }
})

for (const mirror of [false, true]) {
  scenario(`a filter of the old spellings rejects no row, and is filled again (mirror: ${mirror})`, function* () {
    const table = makeTable({ "ada@x": "Ada" })
    let fills = 0
    const keys = Stream.fromEffect(
      Effect.delay(
        Effect.sync(() => (fills++, "Ada@x")),
        1_000,
      ),
    )
    const open = (key) => node(table.pipeline({ key }).pipe(withBloom({ capacity: 100, keys, mirror })))
    yield* Effect.andThen(open(Schema.String), after(5_000))
    const cache = yield* open(Lower)
    yield* after(1)
    expect([fills, yield* cache.get("ada@x")]).toEqual([1, some("Ada")])

    yield* Effect.all([after(5_000), open(Lower), after(5_000), cache.invalidate("other")])
    expect([fills, yield* cache.get("Bob@x"), (yield* cache.stats).bloomRejections]).toEqual([2, none, 1])
    yield* after("2 minutes")
    expect([fills, yield* cache.get("ADA@x")]).toEqual([2, some("Ada")])
  })
}

scenario("a value that was made from a key's old spelling is a miss", function* () {
  const table = makeTable({ ada: "v1" })
  const open = Effect.fnUntraced(function* (key) {
    const { run } = yield* otherProcess
    const inner = yield* run(Pipeline.build(table.pipeline({ key, lookup: (key) => table.lookup(key.toLowerCase()) })))
    return {
      inner,
      outer: yield* run(Pipeline.build(table.pipeline({ name: "page", lookup: () => inner.get("Ada") }))),
    }
  })
  yield* (yield* open(Schema.String)).outer.get("page")
  const { inner, outer } = yield* open(Lower)
  yield* inner.write("Ada", table.update("ada", "v2"))
  expect(Option.getOrThrow(yield* outer.get("page"))).toBe("v2")
})
