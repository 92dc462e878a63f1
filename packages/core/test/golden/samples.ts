import { BigDecimal, Chunk, DateTime, Duration, Exit, HashMap, HashSet, Option, Result, Schema as S } from "effect"

class User extends S.Class<User>("User")({ id: S.Int }) {}
class Org extends S.Class<Org>("Org")({ id: S.Int }) {}
class Paid extends S.TaggedClass<Paid>()("Paid", { at: S.Date }) {}
class Due extends S.TaggedClass<Due>()("Due", { days: S.Number }) {}

const Tree = S.Struct({ note: S.NullishOr(S.String), children: S.Array(S.suspend(() => Tree)) })
const Term = S.Union([S.Int, S.TaggedStruct("Neg", { of: S.suspend(() => Term) })])
const [role, tenant, date] = [S.String, S.String, new Date(86_400_000)]

/** Schemas that serve for keys and for values, each with its samples. */
const both = {
  string: [S.String, "", 'a"b', "é\ud800"],
  int: [S.Int, 0, -7],
  number: [S.Number, 1.5, 1e21, NaN, -Infinity],
  branded: [S.String.pipe(S.brand("Id")), "x"],
  checked: [S.String.check(S.isMinLength(1), S.isMaxLength(9)), "x"],
  literals: [S.Literals(["a", "b"]), "b"],
  template: [S.TemplateLiteral(["user-", S.Int]), "user-7"],
  enum: [S.Enum({ A: 1, B: "b" }), 1, "b"],
  boolean: [S.Boolean, true],
  bigint: [S.BigInt, 2n ** 70n],
  void: [S.Void, undefined],
  nullish: [S.NullishOr(S.String), null, undefined, "null"],
  "string or int": [S.Union([S.String, S.Int]), "1", 1],
  "string or date": [S.Union([S.String, S.Date]), "a", date],
  "string, bigint or number": [S.Union([S.String, S.BigInt, S.Number]), "1", 1n, 1, NaN],
  struct: [S.Struct({ b: S.Int, a: S.String }), { b: 1, a: "x" }],
  optional: [
    S.Struct({ a: S.optional(S.NullOr(S.Date)), b: S.optionalKey(S.Int) }),
    {},
    { a: undefined },
    { a: null, b: 1 },
    { a: date },
  ],
  mutable: [S.Struct({ list: S.mutable(S.Array(S.Int)), count: S.mutableKey(S.Int) }), { list: [2, 1], count: 1 }],
  record: [S.Record(S.String, S.Number), { b: 1, a: 2 }],
  tuple: [S.TupleWithRest(S.Tuple([S.String]), [S.Int]), ["a", 1, 2]],
  "tagged structs": [
    S.Union([S.TaggedStruct("A", { id: S.Int }), S.TaggedStruct("B", { id: S.Int, at: S.Date })]),
    { _tag: "A", id: 1 },
    { _tag: "B", id: 1, at: date },
  ],
  "structs of other fields": [S.Union([S.Struct({ id: S.Number }), S.Struct({ at: S.Date })]), { id: 1 }, { at: date }],
  "wide before narrow": [
    S.Union([S.Struct({ role, tenant }), S.Struct({ role })]),
    { role: "r", tenant: "t" },
    { role: "r" },
  ],
  "one or many": [S.Union([S.Struct({ id: S.Int }), S.Array(S.Struct({ id: S.Int }))]), { id: 1 }, [{ id: 1 }]],
  "arrays of other items": [S.Union([S.Array(S.Int), S.Array(S.Date)]), [], [1], [date]],
  class: [User, new User({ id: 1 })],
  classes: [S.Union([User, Org]), new User({ id: 1 }), new Org({ id: 1 })],
  "tagged classes": [S.Union([Paid, Due]), new Paid({ at: date }), new Due({ days: 3 })],
  option: [S.Option(S.Struct({ at: S.Date })), Option.some({ at: date })],
  "option of a union": [S.Option(S.Union([S.FiniteFromString, S.String])), Option.some(1), Option.some("1")],
  options: [S.Array(S.Option(S.NullishOr(S.Int))), [Option.none(), Option.some(undefined), Option.some(null)]],
  result: [S.Result(S.Int, S.String), Result.succeed(1), Result.fail("no")],
  set: [S.ReadonlySet(S.Int), new Set([2, 1])],
  map: [S.ReadonlyMap(S.String, S.BigInt), new Map([["a", 1n]])],
  "hash set": [S.HashSet(S.Int), HashSet.make(1)],
  "hash map": [S.HashMap(S.Int, S.String), HashMap.make([1, "a"])],
  "chunk beside others": [
    S.Struct({ a: S.Chunk(S.Int), b: S.Array(S.Int), c: S.Unknown }),
    { a: Chunk.fromIterable([1, 2]), b: [1], c: [2] },
  ],
  date: [S.Date, date],
  utc: [S.DateTimeUtc, DateTime.makeUnsafe(0)],
  duration: [S.Duration, Duration.millis(90_061_001), Duration.nanos(5n), Duration.infinity],
  decimal: [S.BigDecimal, BigDecimal.fromStringUnsafe("19.99")],
  url: [S.URL, new URL("https://example.com/a?b=1")],
  bytes: [S.Uint8Array, Uint8Array.of(0, 255)],
  transformed: [
    S.Struct({ n: S.FiniteFromString, at: S.DateFromString, note: S.OptionFromNullOr(S.String) }),
    { n: 1, at: date, note: Option.none() },
  ],
  renamed: [S.Struct({ userId: S.Int }).pipe(S.encodeKeys({ userId: "user_id" })), { userId: 1 }],
  "json text": [S.fromJsonString(S.Struct({ a: S.Int })), { a: 1 }],
  any: [S.Any, { b: [1, null], a: "x" }, "x"],
  unknown: [S.Unknown, { b: [1, null], a: "x" }, 1],
  json: [S.Json, { a: [true] }],
  tree: [Tree, { note: null, children: [{ note: undefined, children: [] }] }],
  term: [Term, { _tag: "Neg", of: { _tag: "Neg", of: 1 } }],
}

export const keys = {
  ...both,
  row: [S.Struct({ id: S.Int }), { id: 1, name: "more than the key" }],
  "tagged row": [both["tagged structs"][0], { _tag: "A", id: 1, at: date }],
  "row in a union": [both["wide before narrow"][0], { role: "r", tenant: "t", name: "n" }],
  "unknown, beyond JSON": [S.Unknown, { at: date, ids: new Set([1n]), user: new User({ id: 1 }) }],
  zoned: [S.DateTimeZoned, DateTime.makeZonedUnsafe(0, { timeZone: "Europe/Rome" })],
}

export const values = {
  ...both,
  "null or unknown": [S.NullOr(S.Unknown), null, { a: 1 }],
  "undefined twice": [S.Struct({ a: S.optional(S.NullishOr(S.String)) }), { a: undefined }, { a: null }],
  exit: [S.Exit(S.Int, S.String, S.Defect()), Exit.succeed(1), Exit.fail("no")],
  annotated: [S.Struct({ title: S.String.annotate({ title: "T" }) }).annotate({ identifier: "Post" }), { title: "a" }],
}
