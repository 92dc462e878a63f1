import { Pipeline, withLogicalExpiry } from "@seawall/core"
import { Effect } from "effect"
import { expect } from "vitest"
import { after, makeTable, node, scenario, settle, some } from "../support.ts"

const strategy = withLogicalExpiry({ staleFor: "1 hour", concurrency: 2 })

scenario("past its ttl an entry is served while one process reloads it", function* () {
  const table = makeTable()
  const caches = yield* Effect.replicateEffect(node(table.pipeline().pipe(strategy)), 3)
  yield* caches[0].get("a")
  yield* table.update("a", "v2")
  table.latency = 100
  yield* after("1 minute")
  for (const cache of caches) expect(yield* cache.get("a")).toEqual(some("v1"))
  yield* settle
  yield* after(100)
  for (const cache of caches) expect(yield* cache.get("a")).toEqual(some("v2"))
  expect(table.loads).toBe(2)
})

scenario("expire allows the stale value; invalidate and the end of staleFor do not", function* () {
  const table = makeTable()
  const cache = yield* Pipeline.build(table.pipeline().pipe(strategy))
  const seen = []
  yield* cache.get("a")
  for (const [index, step] of [cache.expire("a"), cache.invalidate("a"), after("61 minutes")].entries()) {
    yield* Effect.andThen(table.update("a", `v${index + 2}`), step)
    seen.push((yield* cache.get("a")).value)
    yield* settle
  }
  expect(seen).toEqual(["v1", "v3", "v4"])
})

scenario("failed reloads back off and keep the old value", function* () {
  const table = makeTable()
  const cache = yield* Pipeline.build(table.pipeline().pipe(strategy))
  yield* Effect.andThen(cache.get("a"), cache.expire("a"))
  table.failing = true
  for (let elapsed = 0; elapsed < 8_000; elapsed += 250) {
    expect(yield* cache.get("a")).toEqual(some("v1"))
    yield* Effect.andThen(settle, after(250))
  }
  // The first load, then reloads at 0, 1, 3 and 7 seconds.
  expect(table.loads).toBe(5)
})

scenario("reloads run at most `concurrency` at once, and their backlog is bounded", function* () {
  const keys = Array.from({ length: 1_500 }, (_, index) => `${index}`)
  const table = makeTable(Object.fromEntries(keys.map((key) => [key, key])))
  const cache = yield* Pipeline.build(table.pipeline().pipe(strategy))
  yield* cache.getMany(keys)
  Object.assign(table, { loads: 0, mostRunning: 0, latency: 10 })
  yield* after("1 minute")
  yield* Effect.andThen(cache.getMany(keys), settle)
  yield* after("10 seconds")
  expect(table).toMatchObject({ loads: 1_002, mostRunning: 2 })
})

scenario("a get inside a lookup takes no stale value", function* () {
  const table = makeTable()
  const inner = yield* Pipeline.build(table.pipeline().pipe(strategy))
  const outer = yield* Pipeline.build(table.pipeline({ name: "outer", lookup: inner.get }))
  yield* Effect.all([inner.get("a"), table.update("a", "v2"), inner.expire("a")])
  expect(yield* outer.get("a")).toEqual(some("v2"))
})
