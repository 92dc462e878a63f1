// Random Schemas with their values. Names and values come from small sets, so that members overlap and keys collide.
import {
  BigDecimal,
  Chunk,
  DateTime,
  Duration,
  HashMap,
  HashSet,
  Option,
  Result,
  Schema as S,
  SchemaGetter,
} from "effect"
import fc from "fast-check"

const of = fc.constantFrom
const DAY = 86_400_000
const ISO = new Date(0).toISOString()
const texts = of("", "a", "1", "NaN", "null", "a,b", '"a"', ISO, "https://a.example/", "AA==")
const dates = of(0, 1, DAY).map((time) => new Date(time))
const json = of(null, 1, "1", ISO, true, [], [1], {}, { a: 1 }, { a: 1, b: "a" }, { "~member": 0, json: ISO })
const beyondJson = of(new Date(0), new Set([1]), HashSet.make(1), Chunk.make(1), 1n, Infinity, [undefined], { a: 1n })

const dateAs = (unit) =>
  S.Int.pipe(
    S.decodeTo(S.Date, {
      decode: SchemaGetter.transform((count) => new Date(count * unit)),
      encode: SchemaGetter.transform((date) => Math.floor(date.getTime() / unit)),
    }),
  )

const leaves = {
  String: [S.String, texts],
  NonEmpty: [S.NonEmptyString, of("a", "1")],
  Int: [S.Int, of(0, 1, -1)],
  Number: [S.Number, of(0, 1, 1.5, 1e21, NaN, Infinity)],
  Boolean: [S.Boolean, fc.boolean()],
  BigInt: [S.BigInt, of(0n, 1n)],
  Null: [S.Null, of(null)],
  Undefined: [S.Undefined, of(undefined)],
  Void: [S.Void, of(undefined)],
  TagA: [S.Literal("a"), of("a")],
  Tag1: [S.Literal("1"), of("1")],
  Enum: [S.Enum({ One: 1, Text: "1" }), of(1, "1")],
  Template: [S.TemplateLiteral([S.Int, ""]), of("1", "0")],
  Date: [S.Date, dates],
  Utc: [S.DateTimeUtc, dates.map((date) => DateTime.makeUnsafe(date))],
  Zoned: [
    S.DateTimeZoned,
    of("UTC", "Europe/Rome", 3_600_000).map((timeZone) => DateTime.makeZonedUnsafe(0, { timeZone })),
  ],
  Duration: [S.Duration, of(0, 1, -1, 1.5, 1n, 1_000_000n, DAY, Infinity).map(Duration.fromInputUnsafe)],
  Decimal: [S.BigDecimal, of("1", "1.0", "10", "0.1", "1e30").map(BigDecimal.fromStringUnsafe)],
  URL: [S.URL, of("https://a.example/", "https://a.example/?b").map((href) => new URL(href))],
  Bytes: [S.Uint8Array, of([], [0], [1, 2], [12]).map((bytes) => Uint8Array.from(bytes))],
  FiniteFromString: [S.FiniteFromString, of(0, 1)],
  DateFromString: [S.DateFromString, dates],
  UtcFromString: [S.DateTimeUtcFromString, dates.map((date) => DateTime.makeUnsafe(date))],
  LossyMillis: [dateAs(1), dates],
  LossyDays: [dateAs(DAY), dates],
  Json: [S.Json, json],
  OpenUnknown: [S.Unknown, fc.oneof(json, beyondJson)],
  OpenAny: [S.Any, fc.oneof(json, beyondJson)],
}

const few = (item) => fc.array(item, { maxLength: 2 })
const distinct = (item, by = (one) => one) =>
  fc.uniqueArray(item, { maxLength: 2, selector: (one) => portrait(by(one)) })
const entries = (key, item) => distinct(fc.tuple(key, item), ([first]) => first)
const options = (item) => fc.oneof(of(Option.none()), item.map(Option.some))

/** Each takes the Schema and the values of its contents. */
const wrappers = {
  Array: (schema, item) => [S.Array(schema), few(item)],
  Tuple: (schema, item) => [S.Tuple([schema, S.optionalKey(S.Int)]), fc.oneof(fc.tuple(item), fc.tuple(item, of(1)))],
  Record: (schema, item) => [
    S.Record(S.String, schema),
    entries(of("a", "b", "__proto__"), item).map(Object.fromEntries),
  ],
  Option: (schema, item) => [S.Option(schema), options(item)],
  LossyOptionFromNull: (schema, item) => [S.OptionFromNullOr(schema), options(item)],
  Result: (schema, item) => [S.Result(schema, schema), fc.oneof(item.map(Result.succeed), item.map(Result.fail))],
  Set: (schema, item) => [S.ReadonlySet(schema), distinct(item).map((all) => new Set(all))],
  HashSet: (schema, item) => [S.HashSet(schema), distinct(item).map(HashSet.fromIterable)],
  Chunk: (schema, item) => [S.Chunk(schema), few(item).map(Chunk.fromIterable)],
  Map: (schema, item) => [S.ReadonlyMap(S.String, schema), entries(texts, item).map((all) => new Map(all))],
  HashMap: (schema, item) => [S.HashMap(S.String, schema), entries(texts, item).map(HashMap.fromIterable)],
  Suspend: (schema, item) => [S.suspend(() => schema), item],
  JsonText: (schema, item) => [S.fromJsonString(S.toCodecJson(schema)), item],
}

const needs = { required: (schema) => schema, optional: S.optional, optionalKey: S.optionalKey }

/** A plan is plain data, from which `build` makes a Schema. A failing one can be read and pasted into a test. */
const plansOf = (depth) => {
  const leaf = fc.oneof(of("String", "Int", "Date"), of(...Object.keys(leaves)))
  if (depth === 0) return leaf
  const inner = plansOf(depth - 1)
  const field = fc.tuple(
    of("a", "b", "c"),
    of("required", "required", "optional", "optionalKey"),
    fc.oneof(leaf, inner),
  )
  const fields = fc.uniqueArray(field, { minLength: 1, maxLength: 3, selector: ([name]) => name })
  const struct = fc.tuple(of("Struct", "Struct", "Struct", "Class", "Subclass"), fields)
  const wrapped = fc.tuple(of(...Object.keys(wrappers)), inner)
  const union = (member) => fc.tuple(of("Union"), fc.array(member, { minLength: 2, maxLength: 3 }))
  return fc.oneof(leaf, struct, wrapped, union(inner), union(struct), union(wrapped))
}

export const plans = fc.oneof({ arbitrary: plansOf(2), weight: 5 }, plansOf(3))

class Base extends S.Class<Base>("Base")({ z: S.Int }) {}

/** The Schema of a plan, and its values. `reversed` turns every union round, as a later deploy might. */
export const build = (plan, reversed = false, path = "T") => {
  if (typeof plan === "string") return leaves[plan]
  const [kind, inner] = plan
  if (kind in wrappers) return wrappers[kind](...build(inner, reversed, path))
  if (kind === "Union") {
    const members = inner.map((member, index) => build(member, reversed, `${path}${index}`))
    const schemas = members.map(([schema]) => schema)
    return [S.Union(reversed ? schemas.toReversed() : schemas), fc.oneof(...members.map(([, values]) => values))]
  }
  const built = inner.map(([name, need, type]) => [name, need, ...build(type, reversed, path + name)])
  const fields = Object.fromEntries(built.map(([name, need, schema]) => [name, needs[need](schema)]))
  const values = fc.record(Object.fromEntries(built.map(([name, , , values]) => [name, values])), {
    requiredKeys: built.filter(([, need]) => need === "required").map(([name]) => name),
    noNullPrototype: true,
  })
  if (kind === "Struct") return [S.Struct(fields), values]
  const Class = kind === "Class" ? S.Class(path)(fields) : Base.extend(path)(fields)
  const instances = values.map((value) => new Class(kind === "Class" ? value : { ...value, z: 0 }))
  if (kind === "Class") return [Class, instances]
  return [S.Union(reversed ? [Class, Base] : [Base, Class]), fc.oneof(instances, of(new Base({ z: 0 })))]
}

/** All that counts in a value, as a text. It shares no code with the codecs. */
export const portrait = (value) => {
  if (typeof value !== "object" || value === null) return `${typeof value}:${JSON.stringify(String(value))}`
  const all = (items) => Array.from(items, portrait)
  if (Array.isArray(value)) return `array(${all(value)})`
  if (Chunk.isChunk(value)) return `chunk(${all(value)})`
  if (value instanceof Set || value instanceof Map) return `${value.constructor.name}(${all(value).sort()})`
  if (HashSet.isHashSet(value)) return `hashSet(${all(value).sort()})`
  if (HashMap.isHashMap(value)) return `hashMap(${all(value).sort()})`
  if (Option.isOption(value)) return `option(${all(Option.toArray(value))})`
  if (Result.isResult(value)) return `${value._tag}(${portrait(Result.merge(value))})`
  if (value instanceof Date) return `date(${+value})`
  if (value instanceof URL || value instanceof Uint8Array) return `${value.constructor.name}(${value})`
  if (Duration.isDuration(value)) return `duration(${Duration.toMillis(value)})`
  if (BigDecimal.isBigDecimal(value)) return `decimal(${BigDecimal.toNumberUnsafe(value)})`
  if (DateTime.isDateTime(value))
    return `time(${value.epochMilliseconds},${value.zone && DateTime.zoneToString(value.zone)})`
  const fields = Object.entries(value).filter(([, field]) => field !== undefined)
  return `${value.constructor.identifier ?? "struct"}(${all(fields).sort()})`
}

/** An equal value made of other objects, with its fields and members in the opposite order, and `extra` in each struct. */
export const twinOf = (value, extra) => {
  const twin = (item) => twinOf(item, extra)
  if (typeof value !== "object" || value === null) return value
  if (Array.isArray(value)) return value.map(twin)
  if (value instanceof Set || value instanceof Map) return new value.constructor(twin([...value]).toReversed())
  if (Option.isOption(value)) return Option.map(value, twin)
  if (value instanceof Date) return new Date(value)
  if (Object.getPrototypeOf(value) !== Object.prototype) return value
  return { ...extra, ...Object.fromEntries(twin(Object.entries(value)).toReversed()) }
}
