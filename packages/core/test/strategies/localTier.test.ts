import { Pipeline, Strategy, withLocalTier } from "@seawall/core"
import { Effect, Fiber } from "effect"
import { expect } from "vitest"
import { after, makeTable, node, scenario, some, start } from "../support.ts"

const setUp = Effect.fnUntraced(function* (options) {
  const table = makeTable()
  const pipeline = table.pipeline().pipe(withLocalTier(options))
  const [reader, writer] = [yield* node(pipeline), yield* node(pipeline)]
  yield* reader.get("a")
  return { table, reader, writer, write: writer.write("a", table.update("a", "v2")) }
})

scenario("each kind of change in another process drops the copy", function* () {
  const { table, reader, writer } = yield* setUp()
  const changes = [writer.invalidate("a"), writer.invalidateAll, writer.expire("a"), writer.refresh("a")]
  for (const [index, change] of changes.entries()) {
    yield* Effect.andThen(table.update("a", `${index}`), change)
    expect([yield* reader.get("a"), yield* reader.get("a")]).toEqual([some(`${index}`), some(`${index}`)])
  }
  expect((yield* reader.stats).localHits).toBe(changes.length)
})

scenario("a writer reads its own write without the feed", function* () {
  const { table, reader } = yield* setUp()
  reader.link.deaf = true
  yield* reader.write("a", table.update("a", "v2"))
  expect(yield* reader.get("a")).toEqual(some("v2"))
})

scenario("copies are bypassed once the feed has been silent for too long", function* () {
  const { reader, write } = yield* setUp()
  reader.link.deaf = true
  reader.link.emit({ _tag: "Link", reachable: true, trustedUntil: 2_000 })
  yield* write
  yield* after(2_000)
  expect(yield* reader.get("a")).toEqual(some("v2"))
})

scenario(
  'cut off with "serve", it serves until its ttl and keeps what it loads, until the store is back',
  function* () {
    const { table, reader, write } = yield* setUp({ ttl: "10 seconds", whenCutOff: "serve" })
    reader.cutOff()
    yield* write
    expect(yield* reader.get("a")).toEqual(some("v1"))
    yield* after("10 seconds")
    expect([yield* reader.get("a"), yield* reader.get("a"), table.loads]).toEqual([some("v2"), some("v2"), 2])
    yield* table.update("a", "v3")
    reader.reconnect()
    expect(yield* reader.get("a")).toEqual(some("v3"))
  },
)

scenario('cut off with "bypass", it serves nothing', function* () {
  const { reader, write } = yield* setUp({ whenCutOff: "bypass" })
  reader.cutOff()
  yield* write
  expect(yield* reader.get("a")).toEqual(some("v2"))
})

scenario("a copy does not outlive its entry's ttl", function* () {
  const { table, reader } = yield* setUp({ ttl: "1 hour" })
  yield* table.update("a", "v2")
  yield* after("1 minute")
  expect(yield* reader.get("a")).toEqual(some("v2"))
})

scenario("a value loaded during another's write is not kept", function* () {
  const { table, reader, writer } = yield* setUp()
  yield* start(writer.write("a", Effect.sleep(100)))
  yield* reader.get("a")
  yield* table.update("a", "v2")
  expect(yield* reader.get("a")).toEqual(some("v2"))
  yield* after(100)
})

scenario("a read that a change overtook is not kept", function* () {
  const table = makeTable()
  const slowReply = Strategy.make({
    name: "slowReply",
    order: Strategy.Order.localTier + 1,
    hooks: Effect.succeed({ read: (next) => (key, id) => Effect.tap(next(key, id), Effect.sleep(10)) }),
  })
  const cache = yield* Pipeline.build(table.pipeline().pipe(withLocalTier(), slowReply))
  yield* start(cache.get("a"))
  yield* cache.write("a", table.update("a", "v2"))
  yield* after(10)
  const reader = yield* start(cache.get("a"))
  yield* after(10)
  expect(yield* Fiber.join(reader)).toEqual(some("v2"))
})

scenario("a get inside a lookup skips the copy", function* () {
  const { table, reader, write } = yield* setUp()
  const outer = yield* Pipeline.build(table.pipeline({ name: "outer", lookup: reader.get }))
  reader.link.deaf = true
  yield* write
  expect([yield* reader.get("a"), yield* outer.get("a")]).toEqual([some("v1"), some("v2")])
})
