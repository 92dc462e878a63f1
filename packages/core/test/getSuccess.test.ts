import {
  Pipeline,
  Strategy,
  withEarlyRefresh,
  withFallback,
  withLocalTier,
  withLogicalExpiry,
  withNullSentinel,
} from "@seawall/core"
import { Effect } from "effect"
import { expect } from "vitest"
import { after, makeTable, node, none, reasonOf, scenario, some, start } from "./support.ts"

scenario("getSuccess gives a fresh value from either tier, and neither loads, waits nor falls back", function* () {
  const table = makeTable({ a: "v1" }, 100)
  const rows = table.pipeline().pipe(
    withLocalTier(),
    withNullSentinel(),
    withEarlyRefresh(),
    withLogicalExpiry({ staleFor: "1 hour" }),
    withFallback(() => Effect.succeedSome("degraded")),
  )
  const [cache, other] = [yield* Pipeline.build(rows), yield* node(rows)]
  yield* start(cache.getMany(["a", "gone"]))
  expect(yield* cache.getSuccess("a")).toEqual(none)
  yield* after(100)
  expect(yield* Effect.forEach(["a", "gone", "b"], other.getSuccess)).toEqual([some(some("v1")), some(none), none])
  yield* after(59_999)
  expect(yield* other.getSuccess("a")).toEqual(some(some("v1")))
  yield* after(1)
  expect([yield* other.getSuccess("a"), yield* reasonOf(other.getSuccess(7))]).toEqual([none, "InvalidKey"])
  other.cutOff()
  expect(yield* other.getSuccess("a")).toEqual(none)
  yield* after(100)
  expect(yield* other.stats).toMatchObject({
    loads: 0,
    misses: 0,
    storeHits: 2,
    localHits: 1,
    staleHits: 0,
    fallbacks: 0,
  })
})

scenario("getSuccess passes through get hooks, which may still load another cache", function* () {
  const rights = yield* Pipeline.build(makeTable({ a: "may read" }).pipeline({ name: "rights" }))
  const guard = Strategy.make({
    name: "guard",
    hooks: Effect.succeed({
      get: (next) => (key) =>
        Effect.flatMap(rights.get(key), (right) => (right._tag === "Some" ? next(key) : Effect.succeed(none))),
    }),
  })
  const rows = makeTable({ a: "v1", secret: "v1" }).pipeline()
  yield* (yield* node(rows)).getMany(["a", "secret"])
  const cache = yield* Pipeline.build(rows.pipe(guard))
  expect(yield* Effect.forEach(["a", "secret"], cache.getSuccess)).toEqual([some(some("v1")), some(none)])
})
