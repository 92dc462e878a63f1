import { Pipeline, Strategy, withJitter } from "@seawall/core"
import { Effect, Option, Random } from "effect"
import { expect } from "vitest"
import { makeTable, scenario } from "../support.ts"

const lifetimes = Effect.fnUntraced(function* (ttl, options) {
  const seen = []
  const spy = Strategy.make({
    name: "spy",
    hooks: Effect.succeed({
      read: (next) => (key, id) => Effect.tap(next(key, id), (entry) => Effect.sync(() => seen.push(entry.freshUntil))),
    }),
  })
  const pipeline = makeTable().pipeline({
    name: crypto.randomUUID(),
    ttl,
    lookup: () => Effect.succeed(Option.some("")),
  })
  const cache = yield* Random.withSeed(Pipeline.build(pipeline.pipe(withJitter(options), spy)), 1)
  yield* cache.getMany(Array.from({ length: 2_000 }, (_, index) => `${index}`))
  return [Math.min(...seen), Math.max(...seen)].map((millis) => Math.round(millis / 1000))
})

scenario("lifetimes reach both ends of their range", function* () {
  expect(yield* lifetimes("100 seconds")).toEqual([90, 110])
  expect(yield* lifetimes("100 seconds", { by: "30 seconds" })).toEqual([70, 130])
  expect(yield* lifetimes("100 seconds", { by: { ratio: 0.2 } })).toEqual([80, 120])
})

scenario("a lifetime never moves by more than half", function* () {
  expect(yield* lifetimes("100 seconds", { by: Infinity })).toEqual([50, 150])
  expect(yield* lifetimes("100 seconds", { by: { ratio: 1 } })).toEqual([50, 150])
})
