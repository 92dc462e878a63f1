import { Pipeline, withFallback } from "@seawall/core"
import { Effect } from "effect"
import { expect } from "vitest"
import { makeTable, scenario, some } from "../support.ts"

scenario("a degraded answer is stored nowhere, not even by a lookup that asks for it", function* () {
  const table = makeTable()
  const degraded = withFallback((key, error) => Effect.succeed(some(`${key} is ${error}`)))
  const cache = yield* Pipeline.build(table.pipeline().pipe(degraded))
  const outer = yield* Pipeline.build(table.pipeline({ name: "outer", lookup: cache.get }))
  table.failing = true
  expect(yield* cache.getMany(["a"])).toEqual([some("a is down")])
  expect(yield* Effect.flip(outer.get("a"))).toBe("down")
  table.failing = false
  expect([yield* cache.get("a"), (yield* cache.stats).fallbacks]).toEqual([some("v1"), 1])
})
