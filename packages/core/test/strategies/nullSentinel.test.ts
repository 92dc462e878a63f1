import { Pipeline, withLogicalExpiry, withNullSentinel } from "@seawall/core"
import { expect } from "vitest"
import { after, makeTable, none, scenario } from "../support.ts"

scenario("absence is not cached without the sentinel", function* () {
  const table = makeTable({})
  const cache = yield* Pipeline.build(table.pipeline())
  expect([yield* cache.get("a"), yield* cache.get("a"), table.loads]).toEqual([none, none, 2])
})

scenario("absence is kept for the sentinel's ttl, and never served stale", function* () {
  const table = makeTable({})
  const strategies = [withNullSentinel({ ttl: "10 seconds" }), withLogicalExpiry({ staleFor: "1 hour" })]
  const cache = yield* Pipeline.build(table.pipeline().pipe(...strategies))
  yield* cache.get("a")
  yield* table.update("a", "v1")
  yield* after(9_999)
  expect(yield* cache.get("a")).toEqual(none)
  yield* after(1)
  expect((yield* cache.get("a")).value).toBe("v1")
})
