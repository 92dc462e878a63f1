import { CacheStore, MemoryStore, Pipeline, RecordStore, withLocalTier } from "@seawall/core"
import { BigDecimal, Chunk, DateTime, Effect, Fiber, HashSet, Option, Redacted, Schema } from "effect"
import { expect } from "vitest"
import { reasonOf, scenario } from "./support.ts"

/** How many entries some keys come to. */
const entriesFor = Effect.fnUntraced(function* (key, keys) {
  const pipeline = Pipeline.make({
    name: crypto.randomUUID(),
    key,
    value: Schema.Int,
    ttl: 9,
    lookup: () => Effect.succeed(1),
  })
  const cache = yield* Pipeline.build(pipeline)
  yield* cache.getMany(keys)
  return (yield* cache.stats).loads
})

const cacheOf = (value, row, options) =>
  Pipeline.build(
    Pipeline.make({ name: "n", value, ttl: 9, lookup: () => Effect.succeed(row), ...options }).pipe(withLocalTier()),
  )

scenario("keys whose JSON is alike stay apart", function* () {
  expect(yield* entriesFor(Schema.Union([Schema.String, Schema.BigInt, Schema.Number]), ["1", 1n, 1, "NaN", NaN])).toBe(
    5,
  )
  expect(yield* entriesFor(Schema.NullishOr(Schema.String), [null, undefined, "null", "undefined"])).toBe(4)
  expect(yield* entriesFor(Schema.Array(Schema.String), [["a,b"], ["a", "b"], ['a","b']])).toBe(3)
})

scenario("equal keys meet", function* () {
  expect(yield* entriesFor(Schema.ReadonlySet(Schema.Int), [new Set([1, 2]), new Set([2, 1])])).toBe(1)
  expect(yield* entriesFor(Schema.HashSet(Schema.Int), [HashSet.make(1, 2), HashSet.make(2, 1)])).toBe(1)
  expect(yield* entriesFor(Schema.BigDecimal, ["1.5", "1.50"].map(BigDecimal.fromStringUnsafe))).toBe(1)
  expect(yield* entriesFor(Schema.Number, [0, -0])).toBe(1)
  const key = Schema.Struct({ id: Schema.Int, lang: Schema.optional(Schema.String) })
  expect(yield* entriesFor(key, [{ id: 1 }, { id: 1, lang: undefined }, { id: 1, extra: 2 }])).toBe(1)
})

scenario("a key is refused past 8 KiB of UTF-8, or when it has no stable text", function* () {
  expect(yield* entriesFor(Schema.String, ["a".repeat(8192), "é".repeat(4096)])).toBe(2)
  expect(yield* reasonOf(entriesFor(Schema.String, ["é".repeat(4097)]))).toBe("InvalidKey")
  expect(yield* reasonOf(entriesFor(Schema.Unknown, [new WeakMap()]))).toBe("InvalidKey")
})

scenario("a value that does not fit is refused by its path, and is not quoted", function* () {
  const cache = yield* cacheOf(Schema.Struct({ pin: Schema.Int }), { pin: "secret" })
  const { reason, message } = yield* Effect.flip(cache.get("a"))
  expect(reason._tag).toBe("InvalidValue")
  expect(message).toMatch(/"n".*pin/)
  expect(message).not.toContain("secret")
})

scenario("no caller can change what the next one gets", function* () {
  class Row extends Schema.Class<Row>("Row")({
    at: Schema.Date,
    tags: Schema.ReadonlyMap(Schema.String, Schema.Array(Schema.Int)),
  }) {}
  const row = new Row({ at: new Date(0), tags: new Map([["a", [1]]]) })
  const { value } = yield* (yield* cacheOf(Schema.Option(Row), Option.some(row))).get("a")
  expect(() => value.at.setTime(1)).toThrow(/shared through a cache/)
  expect(() => value.tags.clear()).toThrow(/shared through a cache/)
  expect(() => value.tags.get("a").push(2)).toThrow(TypeError)
  expect(() => Object.assign(value, { at: 1 })).toThrow(TypeError)
  expect(value).toStrictEqual(row)
  expect(Object.isFrozen(row.tags.get("a"))).toBe(false)
})

scenario("callers who share one read or one load get a value each", function* () {
  const pipeline = Pipeline.make({
    name: "n",
    value: Schema.Array(Schema.Int),
    ttl: 9,
    lookup: () => Effect.succeed([1]),
  })
  const store = yield* RecordStore.make(yield* MemoryStore.makeRecords(), { shared: false })
  const cache = yield* Effect.provideService(Pipeline.build(pipeline), CacheStore, store)
  for (const _ of ["load", "read"]) {
    const [mine, theirs] = yield* cache.getMany(["a", "a"])
    mine.push(2)
    expect([mine, theirs]).toEqual([[1, 2], [1]])
  }
})

scenario("an Option is stored as its Schema's JSON, and its own checks hold", function* () {
  const schema = Schema.Option(Schema.Struct({ at: Schema.Date, note: Schema.optional(Schema.String) }))
  const row = Option.some({ at: new Date(0), note: undefined })
  expect(yield* (yield* cacheOf(schema, row)).get("a")).toEqual(row)
  const [text] = yield* (yield* (yield* CacheStore).open("n", () => {})).read(["a"])
  expect(JSON.parse(text)[0].value).toEqual(Schema.encodeSync(Schema.toCodecJson(schema))(row))
  const onlyNone = schema.check(Schema.makeFilter(Option.isNone))
  expect(yield* reasonOf((yield* cacheOf(onlyNone, row)).get("b"))).toBe("InvalidValue")
})

class User extends Schema.Class<User>("User")({ id: Schema.Int }) {}
class Org extends Schema.Class<Org>("Org")({ id: Schema.Int }) {}

scenario("members of a union whose JSON is alike come back as themselves, at any depth", function* () {
  const Nullish = Schema.NullishOr(Schema.String)
  const Tree = Schema.Struct({ note: Nullish, children: Schema.Array(Schema.suspend(() => Tree)) })
  class Holder extends Schema.Class<Holder>("Holder")({ note: Schema.optional(Schema.NullOr(Schema.Date)) }) {}
  const samples = [
    [Nullish, [undefined, null, "a"]],
    [Schema.Union([Schema.Date, Schema.BigInt, Schema.Number, Schema.String]), [new Date(0), 1n, 1, NaN, "1", "NaN"]],
    [Schema.Union([User, Org]), [new User({ id: 1 }), new Org({ id: 1 })]],
    [Holder, [{}, { note: undefined }, { note: null }, { note: new Date(0) }].map((fields) => new Holder(fields))],
    [Schema.ReadonlyMap(Schema.Int, Schema.Option(Nullish)), [new Map([[1, Option.some(undefined)]])]],
    [Tree, [{ note: null, children: [{ note: undefined, children: [] }] }]],
  ]
  for (const [schema, values] of samples) {
    for (const value of values) {
      expect(yield* (yield* cacheOf(schema, value, { name: crypto.randomUUID() })).get("a")).toStrictEqual(value)
    }
  }
})

scenario("keys of different classes stay apart", function* () {
  expect(yield* entriesFor(Schema.Union([User, Org]), [new User({ id: 1 }), new Org({ id: 1 })])).toBe(2)
})

scenario("a key object that its caller goes on to change is looked up as it was", function* () {
  const key = Schema.Struct({ page: Schema.Int })
  const lookup = ({ page }) => Effect.succeed(page)
  const cache = yield* Pipeline.build(Pipeline.make({ name: "n", key, value: Schema.Int, ttl: 9, lookup }))
  const query = { page: 0 }
  for (const ask of [cache.get, cache.refresh, (one) => Effect.map(cache.getMany([one]), ([page]) => page)]) {
    const page = query.page
    const caller = yield* Effect.forkChild(ask(query), { startImmediately: true })
    query.page++
    expect(yield* Fiber.join(caller)).toBe(page)
  }
})

scenario("a Redacted can be wiped, so each caller gets its own", function* () {
  const cache = yield* cacheOf(Schema.RedactedFromValue(Schema.String), Redacted.make("s"))
  Redacted.wipeUnsafe(yield* cache.get("a"))
  expect(Redacted.value(yield* cache.get("a"))).toBe("s")
})

scenario("a value with no JSON is refused", function* () {
  expect(yield* reasonOf((yield* cacheOf(Schema.Any, undefined)).get("a"))).toBe("InvalidValue")
})

scenario("bytes cannot be frozen, so each caller gets its own", function* () {
  const cache = yield* cacheOf(Schema.Struct({ bytes: Schema.Uint8Array }), { bytes: Uint8Array.of(1) })
  for (let round = 0; round < 3; round++) expect((yield* cache.get("a")).bytes[0]++).toBe(1)
})

scenario("Effect's own types still work once shared", function* () {
  const schema = Schema.Struct({ at: Schema.DateTimeUtc, list: Schema.Chunk(Schema.Int) })
  const { at, list } = yield* (yield* cacheOf(schema, { at: DateTime.makeUnsafe(0), list: Chunk.make(1) })).get("a")
  expect([DateTime.toPartsUtc(at).year, Chunk.toReadonlyArray(list)]).toEqual([1970, [1]])
})

scenario("the default version follows the value's shape, and not its wording or the order of its fields", function* () {
  const loadsOf = (schema) =>
    Effect.flatMap(cacheOf(schema, { a: 1, b: 2 }), (cache) =>
      Effect.map(Effect.andThen(cache.get("k"), cache.stats), (stats) => stats.loads),
    )
  expect(yield* loadsOf(Schema.Struct({ a: Schema.Int, b: Schema.Int }))).toBe(1)
  expect(yield* loadsOf(Schema.Struct({ b: Schema.Int, a: Schema.Int.annotate({ description: "new" }) }))).toBe(0)
  expect(yield* loadsOf(Schema.Struct({ a: Schema.Int }))).toBe(1)
})

scenario("an entry that does not decode is a miss, and is replaced", function* () {
  yield* (yield* cacheOf(Schema.String, "text", { version: 'one "1"' })).get("a")
  expect(yield* (yield* cacheOf(Schema.Int, 7, { version: 'one "1"' })).get("a")).toBe(7)
  const [text] = yield* (yield* (yield* CacheStore).open("n", () => {})).read(["a"])
  expect(JSON.parse(text)).toMatchObject([{ format: 1, value: 7 }])
})
