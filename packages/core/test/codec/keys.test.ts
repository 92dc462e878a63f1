import { Pipeline } from "@seawall/core"
import { Chunk, Effect, Fiber, HashMap, HashSet, Option, Schema as S } from "effect"
import { expect, it } from "vitest"
import { makeKeyCodec } from "../../src/internal/codec/key/key.ts"
import { keyShapesDiffer } from "../../src/internal/codec/key/keyShapesDiffer.ts"
import { scenario } from "../support.ts"

const [role, tenant, id] = [S.String, S.NonEmptyString, S.Int]
const Scope = S.Union([S.Struct({ role }), S.Struct({ role, tenant })])
const [oak, elm] = ["oak", "elm"].map((name) => ({ role: "admin", tenant: name }))
const secret = Symbol("secret")

class User extends S.Class<User>("User")({ id }) {
  get label() {
    return (this.memo ??= `user ${this.id}`)
  }
}
class Org extends S.Class<Org>("Org")({ id }) {}
class Denied extends S.TaggedError<Denied>()("Denied", { message: S.String }) {}

const treeOf = (leaf) => S.Struct({ leaf, below: S.Array(S.suspend(() => treeOf(leaf))) })

it.each([
  ["a later member's field", Scope, [{ role: "admin" }, oak, elm]],
  ["such a field in an Option", S.Option(Scope), [oak, elm].map(Option.some)],
  ["such a field in a Map", S.ReadonlyMap(Scope, id), [oak, elm].map((scope) => new Map([[scope, 1]]))],
  [
    "such a field in a recursive Schema",
    treeOf(Scope),
    [oak, elm].map((leaf) => ({ leaf, below: [{ leaf, below: [] }] })),
  ],
  [
    "a field of a later member's field",
    S.Union(Scope.members.map((of) => S.Struct({ of }))),
    [{ of: oak }, { of: elm }],
  ],
  ["a record's entries", S.Union([S.Struct({ role }), S.Record(S.String, S.String)]), [oak, elm]],
  ["what Unknown holds", S.Union([S.Struct({ role }), S.Unknown]), [oak, elm]],
  ["dates beside a struct", S.Union([S.Struct({ id: S.optionalKey(id) }), S.Date]), [{}, new Date(0), new Date(1)]],
  ["a class beside its struct", S.Union([S.Struct({ id }), User]), [{ id: 1 }, new User({ id: 1 })]],
  ["texts beside Void", S.Union([S.Void, S.String]), [undefined, "a", "b"]],
  ["an error's message", Denied, ["a", "b"].map((message) => new Denied({ message }))],
  ["the kind of collection", S.Unknown, [[], Chunk.empty(), new Set(), HashSet.empty(), new Map(), HashMap.empty()]],
])("keys that differ in %s have a text each, and reach the lookup whole", (_, schema, keys) => {
  const { idOf, snapshot } = makeKeyCodec("n", schema)
  expect(new Set(keys.map(idOf)).size).toBe(keys.length)
  for (const key of keys) expect(snapshot(key, idOf(key))).toStrictEqual(key)
})

it("what no member lists is still ignored", () => {
  const { idOf } = makeKeyCodec("n", Scope)
  expect(idOf({ ...oak, name: "row" })).toBe(idOf(oak))
  expect(idOf({ role: "admin", tenant: undefined })).toBe(idOf({ role: "admin" }))
})

it("a getter's memo does not change a key", () => {
  const { idOf } = makeKeyCodec("n", User)
  const user = new User({ id: 1 })
  const before = idOf(user)
  expect([user.label, idOf(user)]).toEqual(["user 1", before])
})

const loop = { leaf: 1, below: [] }
loop.below.push(loop)
const repeat = (times, wrap, start) => Array.from({ length: times }).reduce(wrap, start)

it.each([
  [
    "has the fields of two members",
    S.Union([S.Struct({ id }), S.Struct({ role })]),
    { id: 1, role: "oak" },
    /one member/,
  ],
  ["fails a later member's check", Scope, { role: "oak", tenant: "" }, /one member/],
  ["has a part of a later member", S.Union([S.Struct({ role }), S.Struct({ role, tenant, id })]), oak, /one member/],
  ["has a symbol for a name", S.Struct({ [secret]: S.String }), { [secret]: "oak" }, /symbol/],
  ["holds itself", treeOf(id), loop, /holds itself/],
  ["holds itself, under Unknown", S.Unknown, loop, /holds itself|8 KiB/],
  ["is 10,000 deep", S.Unknown, repeat(10_000, (inner) => [inner], "oak"), /256 levels|8 KiB/],
  ["doubles 60 times", S.Unknown, repeat(60, (inner) => [inner, inner], "oak"), /8 KiB/],
])("a key that %s is refused", (_, schema, key, cause) => {
  const { idOf } = makeKeyCodec("n", schema)
  expect(() => idOf(key)).toThrow(
    expect.objectContaining({ reason: { _tag: "InvalidKey", detail: expect.stringMatching(cause) } }),
  )
  expect(() => idOf(key)).not.toThrow(/oak/)
})

scenario("a key with no JSON is looked up as it was, though its caller goes on to change it", function* () {
  const lookup = ({ since }) => Effect.succeed(since.getTime())
  const cache = yield* Pipeline.build(Pipeline.make({ name: "n", key: S.Unknown, value: id, ttl: 9, lookup }))
  const query = { since: new Date(1) }
  const caller = yield* Effect.forkChild(cache.get(query), { startImmediately: true })
  query.since.setTime(2)
  expect(yield* Fiber.join(caller)).toBe(1)
})

const differ = (one, other) => {
  const [a, b] = [one, other].map((schema) => makeKeyCodec("n", schema).shape)
  return [keyShapesDiffer(a, b), keyShapesDiffer(b, a)]
}
const [A, B] = [S.TaggedStruct("A", { id }), S.TaggedStruct("B", { id, role })]

it.each([
  ["Int and Number", S.Int, S.Number],
  ["a brand and none", S.String.pipe(S.brand("Id")), S.String],
  ["literals and String", S.Literals(["a", "b"]), S.String],
  ["a number and its bare text", S.String, S.Int],
  ["a transformation and its result", S.FiniteFromString, S.Int],
  ["reordered structs", S.Struct({ id, role }), S.Struct({ role: tenant, id: S.Number })],
  ["a field that one may leave out", S.Struct({ id, role }), S.Struct({ id, role: S.optional(role) })],
  ["a struct and a record", S.Struct({ id }), S.Record(S.String, id)],
  ["a struct and Unknown", S.Struct({ id }), S.Unknown],
  ["a tuple and an array", S.Tuple([id, id]), S.Array(id)],
  ["a Chunk and an array", S.Chunk(id), S.Array(id)],
  ["a union and one member", S.Union([S.String, S.Int]), S.Int],
  ["a tagged union and one member", S.Union([A, B]), A],
  ["a union and its widest member", Scope, Scope.members[1]],
  ["an untagged union and one member", S.Union([S.Struct({ id }), S.Struct({ role })]), S.Struct({ id })],
  ["reordered unions", Scope, S.Union(Scope.members.toReversed())],
  ["recursive Schemas", treeOf(S.Int), treeOf(S.Number)],
])("%s give the same texts", (_, one, other) => {
  expect(differ(one, other)).toEqual([false, false])
})

it.each([
  ["bare and quoted strings", S.String, S.Union([S.String, S.Int])],
  ["the default and a struct", S.String, S.Struct({ id })],
  ["Int and BigInt", S.Int, S.BigInt],
  ["a struct and a wider one", S.Struct({ role }), S.Struct({ role, tenant })],
  ["a struct and one with an optional field more", S.Struct({ id }), S.Struct({ id, role: S.optional(role) })],
  ["a renamed field", S.Struct({ id }), S.Struct({ userId: id })],
  ["a field of another type", S.Struct({ id }), S.Struct({ id: S.String })],
  ["a nested field more", S.Option(S.Struct({ role })), S.Option(S.Struct({ role, tenant }))],
  ["a union and its narrowest member", Scope, Scope.members[0]],
  ["a field renamed in one member", S.Union([A, B]), S.Union([A, S.TaggedStruct("B", { id, tenant })])],
  ["a class and its struct", User, S.Struct({ id })],
  ["two classes", User, Org],
  ["tuples of two lengths", S.Tuple([id]), S.Tuple([id, id])],
  ["a Date and a DateTime", S.Date, S.DateTimeUtc],
  ["a Chunk alone and beside an array", S.Chunk(id), S.Union([S.Chunk(id), S.Array(id)])],
  ["a Chunk and Unknown", S.Chunk(id), S.Unknown],
])("%s give different texts", (_, one, other) => {
  expect(differ(one, other)).toEqual([true, true])
})
