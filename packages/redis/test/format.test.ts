// The samples are what formats 1 and 2 put in Redis. If a test here fails, deployed data no longer opens: raise the format
// number and add new samples, and do not rewrite these.
import { CacheStore, Pipeline, withBloom } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { startRedis } from "@seawall/servers"
import { Effect, Option, Schema, Stream } from "effect"
import { readFileSync } from "node:fs"
import { expect } from "vitest"
import { ask, connect, eventually, openCache, PATIENT, scenario, shared } from "./support.ts"

const redis = shared(startRedis())
const sample = (name) => readFileSync(new URL(`./samples/${name}`, import.meta.url))

const Product = Schema.Struct({ id: Schema.Int, name: Schema.String, addedAt: Schema.Date })
const kettle = (id) => Option.some({ id, name: "Kettle ☕", addedAt: new Date("2026-01-02T03:04:05Z") })
const IDS = Array.from({ length: 50 }, (_, id) => id)
const bloom = (keys) => withBloom({ capacity: 100, keys, refillEvery: Infinity })

const products = (prefix, strategies = []) =>
  openCache(
    RedisStore.layer({ url: redis.url, prefix, timeout: PATIENT }),
    { lookup: (id) => Effect.succeed(kettle(id)) },
    { name: "product", key: Schema.Int, value: Schema.Option(Product), ttl: Infinity, strategies },
  )

scenario("the sample entry is a hit", function* () {
  yield* ask(redis, "SET", "old:product:{42}", sample("entry.txt"))
  const cache = yield* products("old")
  expect(yield* cache.get(42)).toEqual(kettle(42))
  expect(yield* cache.stats).toMatchObject({ storeHits: 1, loads: 0 })
})

scenario("the sample filter admits its keys and rejects others", function* () {
  yield* ask(redis, "SET", "filtered:product:{product}:filter", sample("filter.bin"))
  const cache = yield* products("filtered", [bloom(Stream.never)])
  expect(yield* cache.getMany(IDS)).toEqual(IDS.map(kettle))
  expect(yield* cache.getMany(IDS.map((id) => id + 1_000))).toEqual(IDS.map(() => Option.none()))
})

scenario("the same data is still written as the samples have it", function* () {
  const cache = yield* products("new", [bloom(Stream.fromIterable(IDS))])
  yield* cache.get(42)
  const stored = (name) =>
    eventually(
      name,
      Effect.promise(() => redis.admin.getBuffer(`new:product:${name}`)),
    )
  const steady = (bytes) => bytes.toString("latin1").replace(/"(loadMs|filledAt|token)":"?\w+/g, "$1")

  expect(steady(yield* stored("{42}"))).toBe(steady(sample("entry.txt")))
  expect(steady(yield* stored("{product}:filter"))).toBe(steady(sample("filter.bin")))
})

/** Products that bear a tag and are made from a maker, and a page that is made from them. */
const stamped = Effect.fnUntraced(function* (prefix) {
  const build = Effect.provideService(
    CacheStore,
    yield* connect(RedisStore.layer({ url: redis.url, prefix, timeout: PATIENT })),
  )
  const cache = (options) =>
    build(Pipeline.build(Pipeline.make({ value: Schema.Option(Product), ttl: Infinity, ...options })))
  const makers = yield* cache({ name: "maker", lookup: () => Effect.succeedNone })
  const lookup = (id) => Effect.as(makers.get("acme"), kettle(id))
  const products = yield* cache({ name: "product", key: Schema.Int, lookup, tags: () => ["kettles"] })
  return { products, pages: yield* cache({ name: "page", lookup: () => products.get(42) }) }
})

scenario(
  "the sample with stamps is a hit while they hold, also with a field that this release does not know",
  function* () {
    const { products } = yield* stamped("stamped")
    yield* ask(redis, "SET", "stamped:%tags:{#kettles}", sample("stamp.txt"))
    yield* ask(redis, "SET", "stamped:maker:{acme}", `${sample("stamp.txt")}`.replace("1", "2"))
    const entry = `${sample("stampedEntry.txt")}`
    for (const text of [entry, entry.replace('"tagged":true', '"tagged":true,"next":{"field":[1]}')]) {
      yield* ask(redis, "SET", "stamped:product:{42}", text)
      expect(yield* products.getSuccess(42)).toEqual(Option.some(kettle(42)))
    }
    yield* ask(redis, "DEL", "stamped:maker:{acme}")
    expect(yield* products.getSuccess(42)).toEqual(Option.none())
  },
)

scenario("stamps are still written as the samples have them", function* () {
  yield* (yield* stamped("fresh")).pages.get("home")
  const steady = (text) => `${text}`.replace(/"(loadMs|loadedAt|lease)":\d+|"\w+-\w+"/g, "$1")
  expect(steady(yield* ask(redis, "GET", "fresh:product:{42}"))).toBe(steady(sample("stampedEntry.txt")))
  expect(steady(yield* ask(redis, "GET", "fresh:%tags:{#kettles}"))).toBe(steady(sample("stamp.txt")))
})
