import { RedisStore } from "@seawall/redis"
import { startRedis } from "@seawall/servers"
import {
  BigDecimal,
  Chunk,
  DateTime,
  Duration,
  Effect,
  HashMap,
  HashSet,
  Option,
  Result,
  Schema,
  SchemaTransformation,
} from "effect"
import { execFileSync } from "node:child_process"
import { describe, expect } from "vitest"
import { cacheOn, seawall } from "./cliSupport.ts"
import { ask, connect, PATIENT, scenario, shared } from "./support.ts"

const redis = shared(startRedis())
const run = (...argv) => seawall(argv, { REDIS_URL: redis.url })
let serial = 0

const filled = Effect.fnUntraced(function* (key, keys) {
  const name = `cache${++serial}`
  const cache = yield* cacheOn(yield* connect(RedisStore.layer({ url: redis.url, timeout: PATIENT })), name, { key })
  yield* cache.getMany(keys)
  const isCached = (one) => Effect.map(cache.getSuccess(one), Option.isSome)
  return { ...cache, name, isCached }
})

class Sku extends Schema.Class<Sku>("Sku")({ id: Schema.Number }) {}
const { String: Text, Number: Num, Struct, Union } = Schema
const Order = Struct({ shop: Text, id: Num, note: Schema.optional(Text) })
const Scope = Union([Struct({ role: Text }), Struct({ role: Text, tenant: Text })])
const Tagged = Union([Struct({ by: Schema.Literal("id"), it: Num }), Struct({ by: Schema.Literal("name"), it: Text })])
const Lower = Text.pipe(Schema.decode(SchemaTransformation.toLowerCase()))
const day = "2030-01-31T09:00:00Z"

/** A key Schema, a key, a neighbour that must stay, and ways to type the key. */
const cases = {
  "a number": [Num, 42, 4, ["42", '"42"', "'42'", " 42 ", "42.0", "4.2e1", "+42", "042"]],
  "a negative number": [Num, -1.5, 1.5, ["-1.5", "-1.50", '"-1.5"']],
  "a string": [Text, "red kettle", "red", ["red kettle", '"red kettle"', " red kettle\n"]],
  "a string of digits": [Text, "1.0", "1", ["1.0", '"1.0"']],
  "a string that looks like JSON": [Text, '{"b": 1, "a":2}', '{"a":2,"b":1}', ['{"b": 1, "a":2}']],
  "a string that looks like a pattern": [Text, "a*{%7B}", "ab", ["a*{%7B}"]],
  "a string with controls": [Text, "a\n\u001b\ud800", "a", ['"a\\n\\u001b\\ud800"']],
  "a string that its Schema lower-cases": [Lower, "ada@x", "bob@x", ["Ada@X", '"ADA@x"']],
  "a field that its Schema lower-cases": [Struct({ to: Lower }), { to: "ada@x" }, { to: "bob@x" }, ["{to: Ada@X}"]],
  "the empty string": [Text, "", " ", ["", '""']],
  "a bigint": [Schema.BigInt, 9007199254740993n, 9007199254740992n, ["9007199254740993", '"9007199254740993"']],
  "a boolean or null": [Schema.NullOr(Schema.Boolean), null, false, ["null"]],
  "a string among numbers": [Union([Text, Num]), "7", 7, ['"7"']],
  "a struct": [
    Order,
    { shop: "oak", id: 7 },
    { shop: "oak", id: 7, note: "" },
    [
      '{"shop":"oak","id":7}',
      '{ "id" : 7.0,\n"shop": "\\u006fak" }',
      '{"id":"7","shop":"oak"}',
      "{shop:oak,id:7}",
      "{ shop: 'oak', id: 7, }",
    ],
  ],
  "names that sort otherwise in quotes": [
    Schema.Record(Text, Num),
    { a: 1, "a b": 2, 10: 3, 9: 4 },
    {},
    ['{"9":4,"a":1,"10":3,"a b":2}'],
  ],
  "a union of structs": [Scope, { role: "a", tenant: "t" }, { role: "a" }, ['{"tenant":"t","role":"a"}']],
  "a tagged union": [Tagged, { by: "name", it: "7" }, { by: "id", it: 7 }, ['{"it":7,"by":"name"}']],
  "a tuple": [Schema.Tuple([Text, Schema.BigInt]), ["a", 1n], ["a", 2n], ['[ "a", 1 ]', "[a,1n]"]],
  "a class": [Sku, new Sku({ id: 1 }), new Sku({ id: 2 }), ['{"id": 1}', "Sku { id: 1 }"]],
  "a date": [
    Struct({ at: Schema.Date }),
    { at: new Date(day) },
    { at: new Date(0) },
    [`{"at":"${day}"}`, "{at: 2030-01-31T10:00+01:00}"],
  ],
  "a DateTime": [Schema.DateTimeUtc, DateTime.makeUnsafe(day), DateTime.makeUnsafe(0), [day]],
  "a zoned DateTime": [
    Schema.DateTimeZoned,
    ...["Europe/Oslo", "Asia/Tokyo"].map((timeZone) => DateTime.makeZonedUnsafe(day, { timeZone })),
    ["2030-01-31T10:00:00+01:00[Europe/Oslo]"],
  ],
  "a duration": [Schema.Duration, Duration.seconds(90), Duration.seconds(9), ["90s", "90 seconds"]],
  "a decimal": [Schema.BigDecimal, BigDecimal.fromStringUnsafe("1.5"), BigDecimal.fromStringUnsafe("15"), ["1.50"]],
  "a URL": [Schema.URL, new URL("app://a/b?c=(1,2)"), new URL("app://a/"), ["app://a/b?c=(1,2)"]],
  bytes: [Schema.Uint8Array, Uint8Array.of(1, 2), Uint8Array.of(1), ["[1, 2]"]],
  "an Option": [Schema.Option(Num), Option.some(1), Option.none(), ["1", "1.0"]],
  "a Result": [Schema.Result(Num, Num), Result.fail(1), Result.succeed(1), [" Failure(1) "]],
  "a set": [Schema.HashSet(Num), HashSet.make(9, 10), HashSet.make(9), ["[9, 10]", "[9,10,9]"]],
  "Effect's collections beside native ones": [
    Schema.Tuple([Union([Schema.Chunk(Num), Schema.Array(Text)]), Schema.Unknown]),
    [Chunk.make(1), HashMap.make(["a", HashSet.make(1)])],
    [["1"], 0],
    ['[Chunk[1],HashMap(["a",HashSet(1)])]'],
  ],
  "a map": [
    Schema.ReadonlyMap(Text, Num),
    new Map([
      ["b", 1],
      ["a", 2],
    ]),
    new Map(),
    ['[["b",1],["a",2]]'],
  ],
  anything: [
    Schema.Unknown,
    { b: [1, null, "x"], a: new Set([new Date(5)]) },
    {},
    ['{"a":Set(Date(5)),"b":[1,null,"x"]}'],
  ],
}

/** Pastes each line of `keys` into a shell and gives it to `show`. Each must find the key that it was printed for. */
const pasteEach = Effect.fnUntraced(function* (name, count) {
  const [{ out }, { json }] = [yield* run("keys", name), yield* run("keys", name, "--json")]
  const script = out.replace(/^(.+)$/gm, (line) => `printf '%s\\0' ${line}; printf '\\1'`)
  const env = { PATH: process.env.PATH, LC_ALL: "C.UTF-8" }
  const lines = execFileSync("bash", ["--norc", "-c", script], { env, encoding: "utf8" }).split("\u0001").slice(0, -1)
  expect([lines.length, json.keys.length]).toEqual([count, count])
  for (const [at, line] of lines.entries()) {
    const shown = yield* run("show", "--json", name, ...line.split("\0").slice(0, -1))
    expect(
      shown.json.keys?.map(({ key }) => key),
      line,
    ).toContain(json.keys[at])
  }
})

describe("a key as `keys` prints it", () => {
  scenario("can be pasted, whatever a shell or the command would make of its text", function* () {
    const texts = [
      "it's",
      "$HOME",
      "a b",
      "-x",
      "--json",
      "-5",
      "~",
      "*",
      "\\",
      "\\n",
      "\n",
      "\0",
      "\u202e",
      '"',
      "é",
      "=a",
    ]
    const cache = yield* filled(Text, texts)
    yield* pasteEach(cache.name, texts.length)
    yield* ask(redis, "DEL", `seawall:%shape:{${cache.name}}`)
    yield* pasteEach(cache.name, texts.length)

    const dated = yield* filled(Schema.Tuple([Schema.Date, Text]), [[new Date(0), "it's \u202e\n"]])
    yield* pasteEach(dated.name, 1)
  })

  scenario("can be pasted after the cache's keys have changed their type", function* () {
    const { name } = yield* filled(Text, ["kettle"])
    yield* ask(redis, "SET", `seawall:%shape:{${name}}`, '[{"is":"number"}]')
    expect((yield* run("keys", name)).out).toBe("--exact kettle\n")
  })
})

describe("a key as it is typed", () => {
  for (const [name, [schema, key, neighbour, spellings]] of Object.entries(cases)) {
    scenario(`finds and invalidates ${name}, and no other key`, function* () {
      const cache = yield* filled(schema, [key, neighbour])
      const stored = (yield* run("show", cache.name, spellings[0], "--json")).json.keys?.map(({ key }) => key)
      expect(stored).toHaveLength(1)
      yield* pasteEach(cache.name, 2)
      for (const typed of [...spellings, stored[0]]) {
        yield* cache.get(key)
        const { code, json } = yield* run("invalidate", cache.name, typed, "--json")
        const left = [yield* cache.isCached(key), yield* cache.isCached(neighbour)]
        expect({ typed, code, found: json.found, left }).toEqual({ typed, code: 0, found: true, left: [false, true] })
      }
    })
  }

  scenario("that has two readings shows both, names the doubt, and invalidates both", function* () {
    const cache = yield* filled(Union([Text, Num]), [7, "7"])
    const shown = yield* run("show", cache.name, "7", "--json")
    expect(shown.json.keys.map(({ key }) => key)).toEqual(["7", '"7"'])
    expect(shown.err).toContain('may be 7 or "7"')
    expect((yield* run("show", cache.name, "7", "--exact", "--json")).json.tried).toEqual(["7"])

    expect((yield* run("invalidate", cache.name, "7")).out).toBe(
      `Invalidated ${cache.name} 7\nInvalidated ${cache.name} "7"\n`,
    )
    expect([yield* cache.isCached(7), yield* cache.isCached("7")]).toEqual([false, false])
  })

  scenario("that the cache cannot have is refused, with the shape of its keys", function* () {
    const cache = yield* filled(Order, [{ shop: "oak", id: 7 }])
    for (const typed of ['{"id":7}', '{"id":7,"shop":"oak"', '{"id":"x","shop":"oak"}', '{"id":7,"shop":null}', "7"]) {
      const { code, out, err } = yield* run("invalidate", cache.name, typed)
      expect({ typed, code, out }).toEqual({ typed, code: 2, out: "" })
      expect(err).toContain("{ id: number, shop: string, note?: string | undefined }")
    }
    expect((yield* run("invalidate", cache.name, '{"id":7,"shop":"oak","ntoe":"x"}')).code).toBe(2)
    expect((yield* run("show", cache.name, '{"id":7,"shop":"oak","note":"x","more":1}')).err).toMatch(/Ignored.*more/)

    const dated = yield* filled(Schema.Date, [new Date(day)])
    const asPsqlPrints = new Date(day).toISOString().replace("T", " ").replace("Z", "+00")
    expect((yield* run("show", dated.name, asPsqlPrints)).code).toBe(0)
    expect((yield* run("invalidate", dated.name, "2030-02-31")).code).toBe(2)
    expect(yield* run("invalidate", dated.name, "2030-01-31T09:00")).toMatchObject({
      code: 2,
      err: expect.stringContaining("zone"),
    })
    const texts = yield* filled(Text, [])
    expect(yield* run("invalidate", texts.name, "x".repeat(9_000))).toMatchObject({
      code: 2,
      err: expect.stringContaining("8 KiB"),
    })
  })

  scenario("is read in every way where the cache has left no note", function* () {
    const typings = [
      [Num, 1, "1.0"],
      [Num, 42, '"42"'],
      [Schema.BigInt, 42n, "42"],
      [Text, "{ a: 1 }", "{ a: 1 }"],
      [Union([Text, Num]), "oak", "oak"],
      [Order, { shop: "oak", id: 7 }, '{"shop": "oak", "id": 7}'],
    ]
    for (const [schema, key, typed] of typings) {
      const cache = yield* filled(schema, [key])
      expect(yield* ask(redis, "DEL", `seawall:%shape:{${cache.name}}`)).toBe(1)
      expect((yield* run("invalidate", cache.name, typed, "--json")).json.found).toBe(true)
      expect(yield* cache.isCached(key)).toBe(false)
    }
    const cache = yield* filled(Order, [{ shop: "oak", id: 7 }])
    yield* ask(redis, "SET", `seawall:%shape:{${cache.name}}`, "[1]")
    const missed = yield* run("invalidate", cache.name, '{"shop":"oak","id":"7"}')
    expect(missed.out).toContain("No such entry")
    expect(missed.err).toContain("no note of how it writes its keys")
  })
})
