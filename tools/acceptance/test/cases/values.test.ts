import { Pipeline, withDistributedMutex, withLocalTier } from "@seawall/core"
import { BigDecimal, DateTime, Duration, Effect, Exit, Option, Result, Schema } from "effect"
import { expect } from "vitest"
import { untilLocal, withNothing } from "../support/caches.ts"
import { logs, together } from "../support/scenario.ts"
import { onEachStore } from "../support/stores.ts"

const constant = <A>(name: string, value: Schema.Codec<A, unknown>, make: () => A) =>
  Pipeline.make({ name, value, ttl: "1 hour", lookup: () => Effect.sync(make) })

class Owner extends Schema.Class<Owner>("Owner")({ names: Schema.mutable(Schema.Array(Schema.String)) }) {}

const Basket = Schema.Struct({
  items: Schema.mutable(Schema.Array(Schema.Struct({ count: Schema.mutableKey(Schema.Int) }))),
  note: Schema.Option(Schema.mutable(Schema.Array(Schema.String))),
  at: Schema.Date,
  tags: Schema.ReadonlySet(Schema.String),
  prices: Schema.ReadonlyMap(Schema.String, Schema.mutable(Schema.Array(Schema.Int))),
  owner: Owner,
})
const basket = () => ({
  items: [{ count: 1 }],
  note: Option.some(["fragile"]),
  at: new Date(1_000),
  tags: new Set(["new"]),
  prices: new Map([["eur", [5]]]),
  owner: new Owner({ names: ["first"] }),
})

/** Tries every way to change a basket. Whether an attempt throws is up to the cache. */
const vandalise = (value: typeof Basket.Type) => {
  const attempts = [
    () => value.items.push({ count: 2 }),
    () => value.items[0]!.count++,
    () => Option.getOrThrow(value.note).pop(),
    () => value.at.setTime(0),
    () => (value.tags as Set<string>).clear(),
    () => value.prices.get("eur")!.pop(),
    () => (value.prices as Map<string, unknown>).delete("eur"),
    () => value.owner.names.pop(),
    () => Object.assign(value, { items: [] }),
  ]
  for (const attempt of attempts) Result.try(attempt)
}

// The comparison goes by the encoded form, since a frozen Date carries blockers of its own.
const expectIntact = (value: typeof Basket.Type) => {
  const encode = Schema.encodeSync(Schema.toCodecJson(Basket))
  expect(encode(value)).toEqual(encode(basket()))
}

for (const [tier, strategy] of [
  ["the store", withNothing],
  ["the local tier", withLocalTier()],
] as const) {
  onEachStore(`changing a value from get changes nothing in ${tier}, nor for a fellow caller`, function* (store) {
    const cache = yield* store.build(strategy(constant("basket", Basket, basket)))
    for (let round = 0; round < 3; round++) {
      const [mine, ...theirs] = yield* Effect.all([cache.get("k"), cache.get("k")], together)
      const [listed, ...duplicates] = yield* cache.getMany(["k", "k"])
      for (const value of [mine, listed!, yield* cache.get("k")]) vandalise(value)
      for (const value of [...theirs, ...duplicates, yield* cache.get("k")]) expectIntact(value)
    }
    vandalise(yield* cache.refresh("k"))
    expectIntact(yield* cache.get("k"))
  })

  onEachStore(`an object given by set or by the lookup stays its owner's, apart from ${tier}`, function* (store) {
    const [given, loaded] = [basket(), basket()]
    const cache = yield* store.build(strategy(constant("basket", Basket, () => loaded)))
    yield* cache.set("given", given)
    yield* cache.get("loaded")
    for (const own of [given, loaded]) {
      vandalise(own)
      expect(own.items).toEqual([])
    }
    for (const value of yield* cache.getMany(["given", "loaded"])) expectIntact(value)
  })
}

for (const [tier, strategy] of [
  ["no local tier", withNothing],
  ["a local tier", withLocalTier()],
] as const) {
  onEachStore(`with ${tier}, a mutable array can be sorted by one caller and by two at once`, function* (store) {
    const cache = yield* store.build(strategy(constant("list", Schema.mutable(Schema.Array(Schema.Int)), () => [2, 1])))
    const sort = (key: string) => Effect.map(cache.get(key), (list) => [list[0], list.sort()[0]])
    for (const _ of ["load", "hit", "local hit"]) {
      expect(yield* sort("alone")).toEqual([2, 1])
      for (const firsts of yield* Effect.all([sort("shared"), sort("shared")], together)) expect(firsts).toEqual([2, 1])
    }
  })
}

onEachStore("bytes, which cannot be frozen, are copied for each caller of the local tier", function* (store) {
  const Blob = Schema.Struct({ bytes: Schema.Uint8Array })
  const cache = yield* store.build(constant("blob", Blob, () => ({ bytes: Uint8Array.of(1, 2) })).pipe(withLocalTier()))
  const [mine, theirs] = yield* Effect.all([cache.get("k"), cache.get("k")], together)
  yield* untilLocal(cache, "k")
  for (const { bytes } of [mine, yield* cache.get("k")]) bytes.fill(0)
  for (const { bytes } of [theirs, yield* cache.get("k")]) expect([...bytes]).toEqual([1, 2])
})

const sample = <A>(name: string, schema: Schema.Codec<A, unknown>, value: NoInfer<A>) =>
  onEachStore(`${name} is loaded once, and is the same from the lookup, the store and set`, function* (store) {
    const pipeline = constant("value", schema, () => value).pipe(withDistributedMutex())
    const [first, second] = [yield* store.build(pipeline), yield* store.build(pipeline.pipe(withLocalTier()))]
    yield* first.set("given", value)
    const answers = [yield* first.get("k"), yield* first.get("k"), yield* second.get("k"), yield* second.get("k")]
    for (const answer of [...answers, ...(yield* first.getMany(["k", "given"]))]) expect(answer).toEqual(value)
    expect([(yield* first.stats).loads, (yield* second.stats).loads]).toEqual([1, 0])
  })

sample("null", Schema.Null, null)
sample("the empty text", Schema.String, "")
sample("0", Schema.Number, 0)
sample("false", Schema.Boolean, false)
sample("undefined", Schema.Undefined, undefined)
sample("void", Schema.Void, undefined)
sample("undefined in a union with null", Schema.NullishOr(Schema.Int), undefined)
sample("null in a union with undefined", Schema.NullishOr(Schema.Int), null)
sample("NaN", Schema.Number, NaN)
sample("-Infinity", Schema.Number, -Infinity)
sample("a number of 17 digits", Schema.Number, 0.1 + 0.2)
sample("an empty array", Schema.Array(Schema.Int), [])
sample("an empty record", Schema.Record(Schema.String, Schema.Int), {})
sample("Option.some(null)", Schema.Option(Schema.Null), Option.some(null))
sample("Option.some(undefined)", Schema.Option(Schema.Undefined), Option.some(undefined))
sample("Option.some(Option.none())", Schema.Option(Schema.Option(Schema.Int)), Option.some(Option.none()))
sample("a Date", Schema.Date, new Date(0))
sample("a bigint", Schema.BigInt, 2n ** 70n)
sample("a Duration", Schema.Duration, Duration.seconds(3))
sample("a DateTime", Schema.DateTimeUtc, DateTime.makeUnsafe(0))
sample("a BigDecimal", Schema.BigDecimal, BigDecimal.fromStringUnsafe("19.99"))
sample("a lone surrogate", Schema.String, "\ud800\0😀\u2028")
sample("a text that looks like an entry", Schema.String, '"},\n{"format":1,"version":"x","freshUntil":1,"value":1}]')

onEachStore("a value that does not fit its Schema fails with the field's name, and is not stored", function* (store) {
  let price = 1.5
  const cache = yield* store.build(constant("price", Schema.Struct({ price: Schema.Int }), () => ({ price })))
  for (const call of [Effect.asVoid(cache.get("k")), cache.set("k", { price })]) {
    const error = yield* Effect.flip(call)
    expect(error.reason._tag).toBe("InvalidValue")
    expect(error.message).toMatch(/"price".*price/s)
  }
  price = 2
  expect(yield* cache.get("k")).toEqual({ price: 2 })
})

onEachStore("what JSON would change inside Schema.Any is refused, and is not stored", function* (store) {
  let held: unknown
  const cache = yield* store.build(constant("any", Schema.Any, () => ({ held })))
  for (held of [new Date(0), new Set([1]), Infinity, 1n]) {
    for (const call of [Effect.asVoid(cache.get("k")), cache.set("k", { held })]) {
      expect((yield* Effect.flip(call)).reason._tag).toBe("InvalidValue")
    }
  }
  held = [1, "a", null]
  expect(yield* cache.get("k")).toEqual({ held })
})

for (const version of [undefined, 1]) {
  onEachStore(
    `two deploys with a union in either order never mix its members, at version ${version}`,
    function* (store) {
      const deploy = (members: ReadonlyArray<typeof Schema.Date | typeof Schema.DateTimeUtc>) => {
        const lookup = () => Effect.succeed(new Date(0))
        return store.build(Pipeline.make({ name: "at", value: Schema.Union(members), version, ttl: "1 hour", lookup }))
      }
      const caches = [
        yield* deploy([Schema.Date, Schema.DateTimeUtc]),
        yield* deploy([Schema.DateTimeUtc, Schema.Date]),
      ]
      for (const cache of [...caches, ...caches]) expect(yield* cache.get("k")).toStrictEqual(new Date(0))
      for (const cache of caches) expect(yield* cache.stats).toMatchObject({ loads: 1, storeHits: 1 })
    },
  )
}

onEachStore("an entry that no longer decodes is a miss, and is replaced", function* (store) {
  const options = { name: "drift", version: "same", ttl: "1 hour" } as const
  const old = yield* store.build(Pipeline.make({ ...options, value: Schema.String, lookup: () => Effect.succeed("a") }))
  const next = yield* store.build(Pipeline.make({ ...options, value: Schema.Int, lookup: () => Effect.succeed(1) }))
  yield* old.get("k")
  expect([yield* next.get("k"), yield* next.get("k")]).toEqual([1, 1])
  expect((yield* next.stats).loads).toBe(1)
})

onEachStore("a value over 16 MiB is returned, logged and not stored", function* (store) {
  const huge = "x".repeat(16 * 2 ** 20 + 1)
  const cache = yield* store.build(constant("huge", Schema.String, () => huge).pipe(withDistributedMutex()))
  expect((yield* cache.get("k")).length).toBe(huge.length)
  expect((yield* cache.get("k")).length).toBe(huge.length)
  expect(yield* cache.stats).toMatchObject({ loads: 2, storeErrors: 0 })
  expect(logs.join()).toMatch(/huge.*16 MiB/)

  yield* cache.set("k", "small")
  expect(Exit.isFailure(yield* Effect.exit(cache.set("k", huge)))).toBe(true)
  expect((yield* cache.get("k")).length).toBe(huge.length)
})
