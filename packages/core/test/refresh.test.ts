import { CacheWriter, Pipeline, withLocalTier, withLogicalExpiry } from "@seawall/core"
import { Effect, Fiber } from "effect"
import { expect } from "vitest"
import { after, makeTable, node, reasonOf, scenario, some, start } from "./support.ts"

scenario("a refresh beside another process's older load is not undone by it", function* () {
  const table = makeTable({ a: "v1" }, 300)
  const [slow, refresher] = [yield* node(table.pipeline()), yield* node(table.pipeline())]
  const older = yield* start(slow.get("a"))
  table.latency = 0
  yield* table.update("a", "v2")
  expect(yield* refresher.refresh("a")).toEqual(some("v2"))
  yield* Effect.andThen(after(300), Fiber.join(older))
  expect([yield* slow.get("a"), yield* refresher.get("a")]).toEqual([some("v2"), some("v2")])
})

scenario("a refresh reaches another version, and what was made from that", function* () {
  const table = makeTable()
  const old = yield* Pipeline.build(table.pipeline({ version: "a" }).pipe(withLocalTier()))
  const outer = yield* Pipeline.build(table.pipeline({ name: "outer", lookup: old.get }))
  const upgraded = yield* node(table.pipeline({ version: "b" }))
  yield* outer.get("a")
  yield* Effect.andThen(table.update("a", "v2"), upgraded.refresh("a"))
  expect([yield* outer.get("a"), yield* old.get("a")]).toEqual([some("v2"), some("v2")])
})

scenario(
  "a refresh in an outage fails as any change does, and the old entry does not come back afterwards",
  function* () {
    const table = makeTable()
    const [refresher, other] = [yield* node(table.pipeline()), yield* node(table.pipeline())]
    yield* refresher.get("a")
    refresher.cutOff()
    yield* table.update("a", "v2")
    expect(yield* reasonOf(refresher.refresh("a"))).toBe("StoreUnavailable")
    expect(yield* refresher.get("a")).toEqual(some("v2"))
    refresher.reconnect()
    yield* after(1_000)
    expect(yield* other.get("a")).toEqual(some("v2"))
  },
)

const upsets = {
  "its lease was lost": (cache) => Effect.sync(() => (cache.link.refuse = ({ _tag }) => _tag === "Renew")),
  "the key was expired": (cache) => cache.expire("a"),
}
for (const [name, upset] of Object.entries(upsets)) {
  scenario(`a refresh ends the old value although ${name} during its lookup`, function* () {
    const table = makeTable()
    const pipeline = table.pipeline().pipe(withLocalTier(), withLogicalExpiry({ staleFor: "1 hour" }))
    const [refresher, other] = [yield* node(pipeline), yield* node(pipeline)]
    yield* Effect.all([other.get("a"), table.update("a", "v2")])
    table.latency = 3_200
    const refresh = yield* start(refresher.refresh("a"))
    table.latency = 0
    yield* Effect.andThen(upset(refresher), after(3_200))
    expect([yield* Fiber.join(refresh), yield* other.get("a")]).toEqual([some("v2"), some("v2")])
  })
}

scenario("a refresh in a transaction stores nothing from before the COMMIT", function* () {
  const table = makeTable()
  const [refresher, other] = [yield* node(table.pipeline()), yield* node(table.pipeline())]
  yield* CacheWriter.transaction(Effect.all([refresher.refresh("a"), other.get("a"), table.update("a", "v2")]))
  expect(yield* other.get("a")).toEqual(some("v2"))
})
