import { CacheWriter, Pipeline, withLocalTier } from "@seawall/core"
import { Chunk, Effect, Schema } from "effect"
import { expect } from "vitest"
import { liveHeap } from "../../src/harness/heap.ts"
import { serials } from "../support/caches.ts"
import { eventually, range } from "../support/scenario.ts"
import { onEachStore, type TestedStore } from "../support/stores.ts"

/** Each key gets a load of its own, is then a hit on another node, and is the only one that its invalidation drops. */
function* expectAnEntryEach<K>(store: TestedStore, name: string, schema: Schema.Codec<K, unknown>, keys: Array<K>) {
  const counter = { loads: 0 }
  const first = yield* store.build(serials(name, schema, counter))
  const second = yield* store.build(serials(name, schema, counter))
  const values = yield* Effect.forEach(keys, (key) => first.get(key))
  expect(new Set(values).size).toBe(keys.length)

  for (const [index, key] of keys.entries()) {
    yield* first.invalidate(key)
    values[index] = counter.loads + 1
    expect(yield* second.getMany(keys)).toEqual(values)
  }
}

const awkward = [
  ["", " ", "a", "A", "a ", ":", "a:", ":a", "a:b", "%", "%3A", "%25", "%003a", "\\", "\\:", "*", "?", "[a]", '"a"'],
  ["\n", "\r\n", "\0", "a\0", "{", "}", "{a}", "__proto__", "constructor", "\u00e9", "e\u0301", "😀"],
  ["\ud800", "\ud801", "\udc00", "\ufffd", "\\ud800", "%ud800", "\udc00\ud800"],
  ["text", "a:lease", "a}:lease", "text}:filter", "feed", "feed:0"],
].flat()

onEachStore("cache a with key b:c and cache a:b with key c have an entry each", function* (store) {
  const counter = { loads: 0 }
  const pairs = [":", "/", "|", "\0", "}:", ":{", "%3A"].flatMap((joint) => [
    { name: "a", key: `b${joint}c` },
    { name: `a${joint}b`, key: "c" },
  ])
  const read = Effect.forEach(pairs, ({ name, key }) =>
    Effect.scoped(Effect.flatMap(store.build(serials(name, Schema.String, counter)), (cache) => cache.get(key))),
  )
  const values = yield* read
  expect(new Set(values).size).toBe(pairs.length)
  expect(yield* read).toEqual(values)
})

onEachStore("texts that differ only by an escape, a case or a lone surrogate have an entry each", function* (store) {
  yield* expectAnEntryEach(store, "text", Schema.String, awkward)
})

onEachStore("caches whose names differ only in such ways share nothing", function* (store) {
  const counter = { loads: 0 }
  const node = yield* store.node
  const names = awkward.filter((name) => name !== "")
  const caches = yield* Effect.forEach(names, (name) => node.build(serials(name, Schema.String, counter)))
  const read = Effect.forEach(caches, (cache) => cache.get("k"))
  const values = yield* read
  expect(new Set(values).size).toBe(names.length)

  for (const [index, cache] of caches.entries()) {
    yield* cache.invalidateAll
    values[index] = counter.loads + 1
    expect(yield* read).toEqual(values)
  }
})

onEachStore('1, "1", 1n and their like under a union have an entry each', function* (store) {
  const { Array, BigInt, Boolean, Null, Number, String, Undefined } = Schema
  const schema = Schema.Union([Number, String, BigInt, Boolean, Null, Undefined, Array(Schema.Union([Number, String]))])
  const scalars = [1, "1", '"1"', 1n, "1n", true, "true", null, "null", undefined, "undefined", NaN, "NaN", Infinity]
  yield* expectAnEntryEach(store, "union", schema, [...scalars, [], "[]", [1], ["1"], ["a,b"], ["a", "b"], ['a","b']])
})

onEachStore("keys that differ only in what a later member of their union lists have an entry each", function* (store) {
  const [role, tenant] = [Schema.String, Schema.String]
  const key = Schema.Union([Schema.Struct({ role }), Schema.Struct({ role, tenant })])
  const keys = [{ role: "admin" }, { role: "admin", tenant: "oak" }, { role: "admin", tenant: "elm" }]
  yield* expectAnEntryEach(store, "role", key, keys)
  const lookup = (given: typeof key.Type) => Effect.succeed("tenant" in given ? given.tenant : "none")
  const cache = yield* store.build(Pipeline.make({ name: "tenant", key, value: tenant, ttl: "1 hour", lookup }))
  expect(yield* cache.getMany(keys)).toEqual(["none", "oak", "elm"])

  const lists = Schema.Union([Schema.Array(Schema.Int), Schema.Chunk(Schema.Int), Schema.Void, Schema.String])
  yield* expectAnEntryEach(store, "lists", lists, [[1], Chunk.make(1), undefined, "a", "b"])
})

onEachStore("an awkward key is dropped from another node's local tier by its own invalidation", function* (store) {
  const counter = { loads: 0 }
  const reader = yield* store.build(serials("text", Schema.String, counter).pipe(withLocalTier()))
  const writer = yield* (yield* store.node).provide(CacheWriter.make({ name: "text" }))
  yield* eventually(Effect.andThen(reader.getMany(awkward), reader.stats), ({ localHits }) =>
    expect(localHits).toBeGreaterThanOrEqual(awkward.length),
  )
  for (const key of awkward) {
    const before = yield* reader.get(key)
    yield* writer.invalidate(key)
    yield* eventually(reader.get(key), (value) => expect(value, JSON.stringify(key)).toBeGreaterThan(before), 3_000)
  }
})

function* expectOneEntry<K, L>(
  store: TestedStore,
  name: string,
  [oneSchema, one]: [Schema.Codec<K, unknown>, NoInfer<K>],
  [otherSchema, other]: [Schema.Codec<L, unknown>, NoInfer<L>],
) {
  const counter = { loads: 0 }
  const first = yield* store.build(serials(name, oneSchema, counter))
  const second = yield* store.build(serials(name, otherSchema, counter))
  expect([yield* first.get(one), yield* second.get(other)], name).toEqual([1, 1])
  yield* second.invalidate(other)
  expect([yield* first.get(one), yield* second.get(other)], name).toEqual([2, 2])
}

onEachStore("equal keys share one entry and one invalidation, whatever the order of their fields", function* (store) {
  const { Int } = Schema
  const record = Schema.Record(Schema.String, Int)
  const [ab, ba] = [Schema.Struct({ a: Int, b: Int }), Schema.Struct({ b: Int, a: Int })]
  yield* expectOneEntry(store, "record", [record, { a: 1, b: 2 }], [record, { b: 2, a: 1 }])
  yield* expectOneEntry(store, "struct", [ab, { a: 1, b: 2 }], [ba, { b: 2, a: 1 }])
  yield* expectOneEntry(store, "mixed", [ab, { a: 1, b: 2 }], [record, { b: 2, a: 1 }])
  yield* expectOneEntry(store, "nested", [Schema.Array(ab), [{ a: 1, b: 2 }]], [Schema.Array(ba), [{ b: 2, a: 1 }]])
})

onEachStore("so do equal sets, maps and dates, and a field that is left out or undefined", function* (store) {
  const { Date: date, Int } = Schema
  const [set, map] = [Schema.ReadonlySet(Int), Schema.ReadonlyMap(Int, Int)]
  const sparse = Schema.Struct({ a: Int, b: Schema.optional(Int) })
  const pairs = [1, 2].map((n) => [n, n] as const)
  const row = { a: 1, name: "more than the key" }
  yield* expectOneEntry(store, "set", [set, new Set([1, 2])], [set, new Set([2, 1])])
  yield* expectOneEntry(store, "map", [map, new Map(pairs)], [map, new Map(pairs.toReversed())])
  yield* expectOneEntry(store, "date", [date, new Date(5)], [date, new Date(5)])
  yield* expectOneEntry(store, "zero", [Int, 0], [Int, -0])
  yield* expectOneEntry(store, "sparse", [sparse, { a: 1 }], [sparse, { a: 1, b: undefined }])
  yield* expectOneEntry(store, "row", [sparse, { a: 1 }], [sparse, row])
})

onEachStore("every member refuses a bad key by name, before any lookup or mutation", function* (store) {
  const counter = { loads: 0 }
  const cache = yield* store.build(serials("stock", Schema.Struct({ shelf: Schema.Int }), counter))
  const [good, bad] = [{ shelf: 1 }, { shelf: 1.5 }]
  const mutation = Effect.sync(() => counter.loads++)
  const calls = [cache.get(bad), cache.getMany([good, bad]), cache.refresh(bad), cache.set(bad, 1), cache.expire(bad)]
  for (const call of [...calls, cache.invalidate(bad), cache.write(bad, mutation), cache.writeMany([bad], mutation)]) {
    const error = yield* Effect.flip(Effect.asVoid(call))
    expect(error.reason._tag).toBe("InvalidKey")
    expect(error.message).toMatch(/"stock".*shelf/s)
  }
  expect(counter.loads).toBe(0)
})

onEachStore("a key of 8 KiB is cached, and a longer one is refused", function* (store) {
  const cache = yield* store.build(serials("long"))
  for (const key of ["a".repeat(8192), "é".repeat(4096), "{".repeat(8192)]) {
    expect(yield* cache.get(key)).toBe(yield* cache.get(key))
    const error = yield* Effect.flip(cache.get(`${key}a`))
    expect(error.reason._tag).toBe("InvalidKey")
    expect(error.message).toContain("8 KiB")
  }
})

onEachStore("a short key does not keep alive the large string that it was cut from", function* (store) {
  const keyOf = (use: string, index: number) => `${use}-${index}`.padEnd(2 ** 20, "x").slice(0, 24)
  const cache = yield* store.build(serials("cut").pipe(withLocalTier()))
  const keyed = yield* store.build(serials("field", Schema.Struct({ id: Schema.String })).pipe(withLocalTier()))
  const uses: Record<string, (key: string) => Effect.Effect<unknown, unknown>> = {
    get: (key) => Effect.andThen(cache.get(key), cache.get(key)),
    field: (id) => keyed.get({ id }),
    set: (key) => cache.set(key, 1),
    refresh: cache.refresh,
    invalidate: cache.invalidate,
    write: (key) => cache.write(key, Effect.void),
  }
  for (const [use, call] of Object.entries(uses)) {
    const before = yield* liveHeap
    for (const index of range(200)) yield* call(keyOf(use, index))
    expect((yield* liveHeap) - before, `bytes kept by ${use}`).toBeLessThan(20 * 2 ** 20)
  }
})
