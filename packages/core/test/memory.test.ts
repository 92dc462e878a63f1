import {
  BoundedMap,
  CacheWriter,
  MemoryStore,
  Pipeline,
  withBloom,
  withCircuitBreaker,
  withLocalTier,
} from "@seawall/core"
import { Effect, Layer, Metric, Schema, Stream } from "effect"
import { expect } from "vitest"
import { makeTable, scenario } from "./support.ts"

const sized = (size) => ({ until: Infinity, visited: false, size })

scenario("a map keeps within its size through sets, replacements and deletes", function* () {
  const map = yield* BoundedMap.make(100, 10)
  const held = () => Object.fromEntries([...map.items].map(([key, { size }]) => [key, size]))
  for (const key of "abc") map.set(key, sized(4))
  expect(held()).toEqual({ b: 4, c: 4 })
  map.set("c", sized(6))
  expect(held()).toEqual({ b: 4, c: 6 })
  map.set("b", sized(9))
  expect(held()).toEqual({ b: 9 })
  map.set("b", sized(11))
  expect(held(), "an item that can never fit only removes the one that it replaces").toEqual({})
  for (const key of "de") map.set(key, sized(5))
  map.delete("d")
  map.set("f", sized(5))
  expect(held()).toEqual({ e: 5, f: 5 })
})

const texts = (text) =>
  Pipeline.make({
    name: "text",
    key: Schema.Int,
    value: Schema.String,
    ttl: "1 hour",
    lookup: () => Effect.succeed(text),
  })
const ten = Array.from({ length: 10 }, (_, id) => id)

for (const [letter, fit] of [
  ["a", 4],
  ["語", 2],
]) {
  scenario(`the local tier keeps as many values of ${letter} as fit in maxBytes`, function* () {
    const cache = yield* Pipeline.build(texts(letter.repeat(10_000)).pipe(withLocalTier({ maxBytes: 45_000 })))
    yield* Effect.andThen(cache.getMany(ten), cache.getMany(ten.toReversed()))
    expect(yield* cache.stats).toMatchObject({ localHits: fit })
  })

  scenario(`the memory store keeps as many values of ${letter} as fit in maxBytes`, function* () {
    const store = yield* Layer.build(MemoryStore.layer({ maxBytes: 45_000 }))
    const cache = yield* Effect.provideContext(Pipeline.build(texts(letter.repeat(10_000))), store)
    yield* Effect.andThen(cache.getMany(ten), cache.getMany(ten))
    expect(yield* cache.stats).toMatchObject({ storeHits: fit })
  })
}

scenario("a cache's metrics stay until the last cache or writer of its name has closed", function* () {
  const series = Effect.map(Metric.snapshot, (all) => all.filter(({ id }) => id.startsWith("seawall")))
  const use = (name) => {
    const pipeline = makeTable()
      .pipeline({ name })
      .pipe(withBloom({ capacity: 9, keys: Stream.make("a") }), withCircuitBreaker())
    return Effect.scoped(
      Effect.flatMap(Pipeline.build(pipeline), (cache) => Effect.andThen(cache.refresh("a"), series)),
    )
  }
  for (let index = 0; index < 100; index++) expect(yield* use(`tenant${index}`)).toHaveLength(37)
  expect(yield* series).toEqual([])

  yield* CacheWriter.make({ name: "kept" })
  yield* Effect.andThen(use("kept"), use("kept"))
  expect((yield* series).find(({ id }) => id === "seawall_loads_total").state.count).toBe(2)
})
