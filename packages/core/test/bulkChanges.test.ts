import {
  CacheStore,
  CacheWriter,
  Pipeline,
  RecordStore,
  MemoryStore,
  Tags,
  withBloom,
  withLocalTier,
} from "@seawall/core"
import { Effect, Fiber, Latch, Stream } from "effect"
import { describe, expect } from "vitest"
import { after, makeTable, node, none, otherProcess, reasonOf, scenario, settle, some, start } from "./support.ts"

const twice = (effect) => Effect.andThen(effect, effect)

/** A transaction that has made its bulk change. Its process is heard from no more once it has committed. */
const doomed = Effect.fnUntraced(function* (makeWriter, update) {
  const { run, cutOff } = yield* otherProcess
  const writer = yield* run(makeWriter)
  const open = Latch.makeUnsafe()
  const body = Effect.all([writer.invalidateAll, open.await, update, Effect.sync(cutOff)])
  const fiber = yield* start(Effect.exit(CacheWriter.transaction(body)))
  yield* settle
  return Effect.andThen(open.open, Fiber.join(fiber))
})

const writers = { "a cache": CacheWriter.make({ name: "row" }), "the tags": Tags.make() }

describe.each(Object.entries(writers))("invalidateAll of %s, in a transaction whose process dies", (_, writer) => {
  const rowsOf = (table) => table.pipeline({ ttl: "1 hour", tags: () => ["t"] })

  scenario("leaves nothing from before the COMMIT, in any tier or dependent", function* () {
    const table = makeTable()
    const rows = yield* Pipeline.build(rowsOf(table).pipe(withLocalTier()))
    const outer = yield* Pipeline.build(table.pipeline({ name: "outer", lookup: rows.get }))
    const commit = yield* doomed(writer, table.update("a", "v2"))
    yield* Effect.repeat(after(1_000), { times: 11 })
    expect([yield* rows.get("a"), yield* outer.get("a")]).toEqual([some("v1"), some("v1")])
    yield* commit
    expect([yield* rows.get("a"), yield* outer.get("a")]).toEqual([some("v2"), some("v2")])
    yield* after(6_000)
    yield* rows.get("a")
    expect(yield* rows.getSuccess("a")).toEqual(some(some("v2")))
  })

  scenario("keeps out a load that began before the COMMIT and outlasts the intent", function* () {
    const table = makeTable({ a: "v1" }, 8_000)
    const rows = yield* Pipeline.build(rowsOf(table))
    const commit = yield* doomed(writer, table.update("a", "v2"))
    const slow = yield* start(rows.get("a"))
    yield* commit
    yield* Effect.repeat(after(1_000), { times: 8 })
    expect([yield* Fiber.join(slow), yield* rows.getSuccess("a")]).toEqual([some("v1"), none])
  })

  scenario("does the same on records that processes share", function* () {
    const table = makeTable()
    const records = yield* MemoryStore.makeRecords()
    const onOwnStore = (effect) =>
      Effect.provideServiceEffect(effect, CacheStore, RecordStore.make(records, { shared: true }))
    const rows = yield* onOwnStore(Pipeline.build(rowsOf(table)))
    const commit = yield* onOwnStore(doomed(writer, table.update("a", "v2")))
    yield* Effect.andThen(rows.get("a"), commit)
    expect(yield* rows.get("a")).toEqual(some("v2"))
  })
})

scenario("no filter is filled while a bulk insert is uncommitted", function* () {
  const table = makeTable()
  const keys = Stream.suspend(() => Stream.fromIterable([...table.rows.keys()]))
  const rows = yield* Pipeline.build(table.pipeline().pipe(withBloom({ capacity: 100, keys })))
  yield* settle
  const commit = yield* doomed(writers["a cache"], table.update("new", "v1"))
  yield* Effect.repeat(after(1_000), { times: 5 })
  yield* commit
  expect(yield* rows.get("new")).toEqual(some("v1"))
  yield* Effect.repeat(after(1_000), { times: 12 })
  expect([yield* rows.get("missing"), (yield* rows.stats).bloomRejections]).toEqual([none, 1])
})

scenario("values are stored again as soon as the transaction has ended", function* () {
  const table = makeTable()
  const rows = yield* node(table.pipeline({ tags: () => ["t"] }))
  yield* CacheWriter.transaction(Effect.andThen(rows.invalidateAll, (yield* Tags.make()).invalidateAll))
  yield* twice(rows.get("a"))
  expect(table.loads).toBe(1)
})

scenario("the text that stands for every key is refused as a key", function* () {
  const rows = yield* Pipeline.build(makeTable().pipeline())
  expect([yield* reasonOf(rows.get("\0*")), yield* reasonOf(rows.invalidate("\0*"))]).toEqual([
    "InvalidKey",
    "InvalidKey",
  ])
})

const emptyLists = {
  "its tags function": (table) => table.pipeline({ tags: () => [] }),
  "Tags.add": (table) => table.pipeline({ lookup: (key) => Effect.andThen(Tags.add(), table.lookup(key)) }),
}
for (const [how, pipeline] of Object.entries(emptyLists)) {
  scenario(`invalidateAll of the tags ends an entry that had an empty list from ${how}`, function* () {
    const table = makeTable()
    const rows = yield* Pipeline.build(pipeline(table).pipe(withLocalTier()))
    const outer = yield* Pipeline.build(table.pipeline({ name: "outer", lookup: rows.get }))
    yield* twice(Effect.andThen(rows.get("a"), outer.get("a")))
    expect(table.loads).toBe(1)
    yield* Effect.andThen(table.update("a", "v2"), (yield* Tags.make()).invalidateAll)
    expect([yield* outer.get("a"), yield* rows.get("a")]).toEqual([some("v2"), some("v2")])
  })
}
