import { CacheWriter, Pipeline, Tags, withAudit, withDistributedMutex, withLocalTier } from "@seawall/core"
import { Effect, Fiber } from "effect"
import { describe, expect, test } from "vitest"
import { after, makeTable, node, otherProcess, scenario, settle, some, start } from "./support.ts"

const holdFor = "1 second"

/** Lookups read a replica, which has an update 200 ms after the primary. */
const setUp = Effect.fnUntraced(function* (latency = 0) {
  const replica = makeTable({ a: "v1", b: "v1" }, latency)
  const rows = replica.pipeline({ tags: (_, key) => [`row:${key}`] }).pipe(withLocalTier(), withDistributedMutex())
  const writing = yield* otherProcess
  const scope = yield* Effect.scope
  return {
    replica,
    writing,
    reader: yield* node(rows),
    writer: yield* writing.run(CacheWriter.make({ name: "row", holdFor })),
    cache: yield* writing.run(Pipeline.build(replica.pipeline({ holdFor, ttl: 100 }))),
    tags: yield* writing.run(Tags.make({ holdFor })),
    update: Effect.forkIn(Effect.delay(replica.update("a", "v2"), 200), scope),
  }
})

const changes = {
  write: ({ writer, update }) => writer.write("a", update),
  invalidate: ({ writer, update }) => Effect.andThen(update, writer.invalidate("a")),
  expire: ({ writer, update }) => Effect.andThen(update, writer.expire("a")),
  set: ({ cache, update }) => Effect.andThen(update, cache.set("a", some("v2"))),
  transaction: ({ writer, update }) => CacheWriter.transaction(Effect.andThen(update, writer.invalidateMany(["a"]))),
  "write of a tag": ({ tags, update }) => tags.write("row:a", update),
  "invalidate of a tag": ({ tags, update }) => Effect.andThen(update, tags.invalidate("row:a")),
}

describe.each(Object.entries(changes))("after a %s with holdFor", (_, change) => {
  scenario("the old row is not stored, and the key is a hit again soon after the hold", function* () {
    const world = yield* setUp()
    const { reader, replica } = world
    yield* reader.getMany(["a", "b"])
    yield* change(world)
    yield* after(150)
    expect(yield* reader.get("a")).toEqual(some("v1"))
    yield* after(850)
    expect(yield* reader.get("a")).toEqual(some("v2"))
    yield* after(125)
    yield* reader.get("a")
    const { loads } = replica
    expect([yield* reader.getMany(["a", "b"]), replica.loads]).toEqual([[some("v2"), some("v1")], loads])
  })

  scenario("a load that began during the hold and outlasts it serves nobody who came after", function* () {
    const world = yield* setUp(3_000)
    yield* change(world)
    yield* start(world.reader.get("a"))
    yield* after(2_000)
    const late = yield* start(world.reader.get("a"))
    yield* Effect.repeat(after(1_000), { times: 5 })
    expect(yield* Fiber.join(late)).toEqual(some("v2"))
  })
})

scenario("a change that is replayed after a blip has its hold", function* () {
  const { reader, writer, writing, update } = yield* setUp()
  writing.cutOff()
  yield* Effect.andThen(update, Effect.flip(writer.invalidate("a")))
  writing.reconnect()
  yield* settle
  yield* after(100)
  yield* reader.get("a")
  yield* after(1_000)
  expect(yield* reader.get("a")).toEqual(some("v2"))
})

scenario("invalidateAll clears again when the hold ends, and only then returns", function* () {
  const { reader, writer, update } = yield* setUp()
  const clearing = yield* start(Effect.andThen(update, writer.invalidateAll))
  yield* reader.get("a")
  yield* after(999)
  expect(clearing.pollUnsafe()).toBeUndefined()
  yield* Effect.andThen(after(1), Fiber.join(clearing))
  expect(yield* reader.get("a")).toEqual(some("v2"))
})

scenario("a transaction keeps the hold of each of its writers", function* () {
  const { reader, writer, writing, update } = yield* setUp()
  const plain = yield* writing.run(CacheWriter.make({ name: "row" }))
  yield* CacheWriter.transaction(Effect.all([plain.invalidate("a"), writer.invalidate("a"), update]))
  yield* Effect.andThen(reader.get("a"), after(1_000))
  expect(yield* reader.get("a")).toEqual(some("v2"))
})

scenario("a process that is cut off during its own hold keeps no copy of the old row", function* () {
  const { replica, update } = yield* setUp()
  const cache = yield* node(replica.pipeline({ holdFor }).pipe(withLocalTier()))
  yield* cache.write("a", update)
  cache.cutOff()
  yield* Effect.andThen(cache.get("a"), after(1_000))
  expect(yield* cache.get("a")).toEqual(some("v2"))
})

scenario("an audit passes over a held key, whose source may rightly lag", function* () {
  const cache = yield* node(
    makeTable()
      .pipeline({ holdFor: "5 seconds" })
      .pipe(withAudit({ rate: 1 })),
  )
  yield* Effect.all([cache.set("a", some("v2")), cache.get("a"), settle, settle, after(2_000)])
  expect([yield* cache.get("a"), (yield* cache.stats).audits]).toEqual([some("v2"), 0])
})

test("a hold must be a finite duration", () => {
  expect(() => Tags.make({ holdFor: Infinity })).toThrow(/Tags.make: holdFor must be a finite duration/)
  expect(() => CacheWriter.make({ name: "n", holdFor: "soon" })).toThrow(/CacheWriter.make: holdFor/)
  expect(() => makeTable().pipeline({ holdFor: -1 })).toThrow(/"row": holdFor/)
})
