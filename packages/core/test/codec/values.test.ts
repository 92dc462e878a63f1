import { CacheStore, Pipeline, Strategy, withLocalTier } from "@seawall/core"
import { Data, Effect, Exit, Option, Schema as S, SchemaGetter } from "effect"
import { expect } from "vitest"
import { reasonOf, scenario } from "../support.ts"

const pipelineOf = (value, row, options) =>
  Pipeline.make({ name: crypto.randomUUID(), value, ttl: 9, lookup: () => Effect.succeed(row), ...options })

const through = (value, row) => Effect.flatMap(Pipeline.build(pipelineOf(value, row)), (cache) => cache.get("k"))

const converted = (from, to, decode, encode) =>
  from.pipe(S.decodeTo(to, { decode: SchemaGetter.transform(decode), encode: SchemaGetter.transform(encode) }))

const [role, tenant, id, date] = [S.String, S.NonEmptyString, S.Int, new Date(0)]
const Scope = S.Union([S.Struct({ role }), S.Struct({ role, tenant })])
const oak = { role: "admin", tenant: "oak" }

class User extends S.Class<User>("User")({ id }) {
  get label() {
    return (this.memo ??= `user ${this.id}`)
  }
}
class Admin extends User.extend<Admin>("Admin")({ role }) {}

scenario("a value that an earlier member of its union would take comes back as itself", function* () {
  const samples = [
    [Scope, oak],
    [S.Array(S.Option(Scope)), [Option.some(oak)]],
    [S.fromJsonString(Scope), oak],
    [S.Union([S.Struct({ at: S.Date }), S.Struct({ at: S.String })]), { at: date.toISOString() }],
    [S.Union([S.Array(S.String), S.Array(S.Date)]), [date]],
    [S.Union([S.Struct({ id: S.optionalKey(id) }), S.Date, S.String]), date],
    [S.Union([S.Struct({ id }), User]), new User({ id: 1 })],
    [S.Union([User, Admin]), new Admin({ id: 1, role: "root" })],
    [S.Union([S.Void, S.String]), "a"],
    [S.Union([S.Any, S.Date]), date],
    [S.Union([S.Option(S.Union([S.Struct({ id: S.optionalKey(id) }), S.String, S.BigInt])), User]), Option.some(1n)],
    ...[S.Any, S.Unknown].flatMap((open) =>
      [undefined, null, [1]].map((a) => [S.Struct({ a: S.optional(open) }), { a }]),
    ),
    [S.Union([S.suspend(() => S.Union([S.ReadonlySet(id), S.Chunk(id)])), S.Array(id)]), [1]],
    [
      S.Union([
        S.Struct({ at: S.Date, of: S.Struct({ id: S.optionalKey(id) }) }),
        S.Struct({ at: S.String, of: S.Union([S.String, S.BigInt]) }),
      ]),
      { at: date.toISOString(), of: 1n },
    ],
  ]
  for (const [schema, value] of samples) expect(yield* through(schema, value)).toStrictEqual(value)
})

scenario("what the Schema does not list is dropped, and is no reason to refuse", function* () {
  expect(yield* through(Scope, { ...oak, since: date })).toStrictEqual(oak)
  const row = { meta: { a: 1, b: undefined }, since: date }
  expect(yield* through(S.Struct({ meta: S.Any }), row)).toStrictEqual({ meta: { a: 1 } })
  const admin = new Admin({ id: 1, role: "root" })
  expect(admin.label).toBe("user 1")
  const users = S.Struct({ user: User, meta: S.Any })
  expect(yield* through(users, { user: admin, meta: 1 })).toStrictEqual({ user: new User({ id: 1 }), meta: 1 })
  const failed = yield* through(S.Exit(id, S.String, S.Defect()), Exit.die(new TypeError("no")))
  expect(failed.cause.reasons[0].defect).toMatchObject({ name: "TypeError", message: "no" })
})

scenario("a value that would come back changed is refused, and is not quoted", function* () {
  const held = [date, new Set(["oak"]), new Map(), Infinity, NaN, 1n, [undefined], new User({ id: 1 }), () => "oak"]
  const samples = [
    ...[S.Any, S.Unknown, S.Struct({})].flatMap((schema) => held.map((oak) => [schema, { oak: [oak] }])),
    [S.Union([S.Struct({ id }), S.Struct({ role })]), { id: 1, role: "oak" }],
    [Scope, { role: "oak", tenant: "" }],
    [S.Record(S.String, id), { oak: 1.5 }],
    [S.OptionFromNullOr(S.NullOr(id)), Option.some(null)],
    [S.Array(S.Option(S.Union([S.String, S.DateFromString]))), [Option.some(date)]],
    [converted(S.String, S.String, String, (text) => text.toUpperCase()), "oak"],
    [converted(S.String, S.String, String, (text) => `${BigInt(text)}`), "oak"],
  ]
  for (const [schema, value] of samples) {
    const { reason, message } = yield* Effect.flip(through(schema, value))
    expect(reason._tag).toBe("InvalidValue")
    expect(message).not.toContain("oak")
  }
})

scenario("an entry from release 0.1.0 that may be another member's is a miss", function* () {
  const entries = [
    [S.Union([S.DateTimeUtc, S.Date]), "a246f65b", '{"~member":0,"json":"1970-01-01T00:00:00.000Z"}', date],
    [Scope, "28c0f8df", '{"role":"admin"}', oak],
  ]
  for (const [schema, version, json, value] of entries) {
    const pipeline = pipelineOf(schema, value)
    const slot = `{"format":1,"version":"${version}","freshUntil":9,"expiresAt":9,"loadMs":0,"value":${json}}`
    const namespace = yield* (yield* CacheStore).open(pipeline.name, () => {})
    yield* namespace.apply([{ _tag: "Put", key: "k", slot, ttlMs: 9 }])
    expect(yield* namespace.read(["k"])).toEqual([`[${slot}]`])
    expect(yield* (yield* Pipeline.build(pipeline)).get("k")).toStrictEqual(value)
  }
})

scenario("members that differ only in their code are not mixed up when they change places", function* () {
  const units = [1, 1000].map((unit) =>
    converted(
      id,
      S.Date,
      (count) => new Date(count * unit),
      (at) => at.getTime() / unit,
    ),
  )
  const cacheOf = (members) => Pipeline.build(pipelineOf(S.Union(members), new Date(5000), { name: "at" }))
  for (const cache of [yield* cacheOf(units), yield* cacheOf(units.toReversed())]) {
    expect([yield* cache.get("k"), yield* cache.get("k")]).toEqual([new Date(5000), new Date(5000)])
    expect((yield* cache.stats).loads).toBe(1)
  }
})

/** What each caller can do with its value: one alone and then two at once, on a load and on the hits after it. */
const outcomes = Effect.fnUntraced(function* (pipeline, use) {
  const cache = yield* Pipeline.build(pipeline)
  const values = []
  for (let round = 0; round < 3; round++) values.push(yield* cache.get("a"), ...(yield* cache.getMany(["b", "b"])))
  const attempt = (value) =>
    Effect.orElseSucceed(
      Effect.try(() => use(value)),
      () => "throws",
    )
  return [...new Set(yield* Effect.forEach(values, attempt))]
})

scenario("what a caller may do with a value does not depend on who else asked", function* () {
  class Counter extends Data.Class {}
  const Counted = converted(
    id,
    S.instanceOf(Counter),
    (count) => new Counter({ count }),
    ({ count }) => count,
  )
  const samples = [
    [S.Array(id), [1], (list) => list.push(2), 2, "throws"],
    [User, new User({ id: 1 }), (user) => user.label, "user 1", "throws"],
    [S.Struct({ at: S.Date }), { at: date }, ({ at }) => at.setTime(+at + 1), 1, "throws"],
    [S.Option(S.mutable(S.Array(id))), Option.some([1]), ({ value }) => value.push(2), 2, 2],
    [S.Struct({ count: S.mutableKey(id) }), { count: 1 }, (row) => ++row.count, 2, 2],
    [S.MutableJson, { list: [1] }, ({ list }) => list.push(2), 2, 2],
    [S.Exit(S.Array(id), S.String, S.Defect()), Exit.succeed([1]), ({ value }) => value.push(2), 2, 2],
    [Counted, new Counter({ count: 1 }), (counter) => ++counter.count, 2, 2],
  ]
  for (const [schema, value, use, plain, tiered] of samples) {
    expect(yield* outcomes(pipelineOf(schema, value), use)).toEqual([plain])
    expect(yield* outcomes(pipelineOf(schema, value).pipe(withLocalTier()), use)).toEqual([tiered])
  }
})

scenario("an entry's size is the length of its JSON", function* () {
  const sizes = []
  const read = (next) => (key, text) => Effect.tap(next(key, text), ({ size }) => Effect.sync(() => sizes.push(size)))
  const measured = Strategy.make({ name: "sizes", hooks: Effect.succeed({ read }) })
  const cache = yield* Pipeline.build(pipelineOf(S.Array(id), [1, 22]).pipe(measured))
  for (const _ of ["load", "hit"]) yield* cache.get("k")
  expect(sizes).toEqual([6, 6])
})

const nested = (depth, wrap = (next) => ({ next })) => Array.from({ length: depth }).reduce(wrap, null)
const Chain = S.NullOr(S.Struct({ next: S.suspend(() => Chain) }))
const chainOf = (leaf) => S.NullOr(S.Struct({ leaf: S.optionalKey(leaf), next: S.suspend(() => chainOf(leaf)) }))

scenario("a value may be nested 256 deep, and one that is too deep or holds itself is refused", function* () {
  const loop = {}
  loop.next = loop
  for (const schema of [Chain, chainOf(id), S.Any, S.Unknown]) {
    for (const strategy of [(pipeline) => pipeline, withLocalTier()]) {
      const get = (value) =>
        Effect.flatMap(Pipeline.build(strategy(pipelineOf(schema, value))), (cache) => cache.get("k"))
      expect(yield* get(nested(256))).toEqual(nested(256))
      expect(yield* reasonOf(get(loop))).toBe("InvalidValue")
      expect((yield* Effect.flip(get(nested(30_000)))).message).toContain("256 levels")
      const deep = yield* get(nested(3_000)).pipe(
        Effect.match({ onSuccess: () => "works", onFailure: ({ message }) => message }),
      )
      expect(deep).toMatch(/^works$|256 levels/)
    }
  }
})

scenario("a recursive Schema made by a function has a default version that follows its shape", function* () {
  const treeOf = (leaf) => {
    const branch = () => S.optionalKey(S.suspend(() => treeOf(leaf)))
    return S.Struct({ leaf, left: branch(), right: branch() })
  }
  const tree = { leaf: 1, left: { leaf: 2, right: { leaf: 3 } } }
  const loadsOf = Effect.fnUntraced(function* (leaf) {
    const cache = yield* Pipeline.build(pipelineOf(treeOf(leaf), tree, { name: "tree" }))
    expect(yield* cache.get("k")).toEqual(tree)
    return (yield* cache.stats).loads
  })
  expect([yield* loadsOf(id), yield* loadsOf(id), yield* loadsOf(S.NullOr(id))]).toEqual([1, 0, 1])
})
