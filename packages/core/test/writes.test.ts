import { CacheWriter, Pipeline, withLocalTier } from "@seawall/core"
import { Deferred, Effect, Fiber } from "effect"
import { SqlClient } from "effect/sql"
import { expect } from "vitest"
import { after, makeTable, node, reasonOf, scenario, some, start } from "./support.ts"

/** Whether two gets in a row both go to the table. */
const isKeptOut = Effect.fnUntraced(function* (table, cache) {
  const before = table.loads
  yield* Effect.andThen(cache.get("a"), cache.get("a"))
  return table.loads - before === 2
})

const twoNodes = Effect.fnUntraced(function* () {
  const table = makeTable()
  return { table, writer: yield* node(table.pipeline()), reader: yield* node(table.pipeline()) }
})

scenario("a key stays out of the store for as long as its mutation runs", function* () {
  const { table, writer, reader } = yield* twoNodes()
  const write = yield* start(writer.write("a", Effect.as(Effect.sleep("1 minute"), "done")))
  yield* after("59 seconds")
  expect(yield* isKeptOut(table, reader)).toBe(true)
  yield* after("1 second")
  expect(yield* Fiber.join(write)).toBe("done")
  expect(yield* isKeptOut(table, reader)).toBe(false)
})

scenario("an interruption waits for the mutation and its invalidation", function* () {
  const { table, writer, reader } = yield* twoNodes()
  const write = yield* start(writer.write("a", Effect.delay(table.update("a", "v2"), 100)))
  yield* start(Fiber.interrupt(write))
  yield* after(100)
  expect(yield* reader.get("a")).toEqual(some("v2"))
})

scenario("a failed mutation may still land, so its key stays out until the intent expires", function* () {
  const { table, writer, reader } = yield* twoNodes()
  expect(yield* Effect.flip(writer.write("a", Effect.fail("timeout")))).toBe("timeout")
  expect(yield* isKeptOut(table, reader)).toBe(true)
  yield* after("6 seconds")
  expect(yield* isKeptOut(table, reader)).toBe(false)
})

scenario("without the store, a write fails before its mutation unless told to proceed", function* () {
  const { table, writer, reader } = yield* twoNodes()
  yield* reader.get("a")
  writer.cutOff()
  const refused = yield* Effect.flip(writer.write("a", table.update("a", "v2")))
  expect([refused.reason.mutationRan, table.rows.get("a")]).toEqual([false, "v1"])
  const forced = yield* Effect.flip(writer.write("a", table.update("a", "v2"), { onStoreDown: "proceed" }))
  expect([forced.reason.mutationRan, table.rows.get("a")]).toEqual([true, "v2"])
  writer.reconnect()
  yield* after(0)
  expect(yield* reader.get("a")).toEqual(some("v2"))
})

scenario("a write whose closing invalidation fails succeeds only if its intent outlived the mutation", function* () {
  const { writer } = yield* twoNodes()
  const cutOff = Effect.sync(writer.cutOff)
  expect(yield* writer.write("a", Effect.as(cutOff, "quick"))).toBe("quick")
  writer.reconnect()
  const slow = yield* start(Effect.flip(writer.write("a", Effect.andThen(cutOff, Effect.sleep("6 seconds")))))
  yield* after("6 seconds")
  expect((yield* Fiber.join(slow)).message).toMatch(/"row".*mutation did run, so do not retry/)
})

scenario("onUnconfirmed trades that failure for the mutation's result, in a write and in a transaction", function* () {
  const { writer } = yield* twoNodes()
  const warnings = []
  const onUnconfirmed = (error) => Effect.sync(() => warnings.push(error.reason.mutationRan))
  const write = (options) => writer.write("a", Effect.succeed("id"), { onStoreDown: "proceed", ...options })
  writer.cutOff()
  expect(yield* write({ onUnconfirmed })).toBe("id")
  expect(yield* CacheWriter.transaction(Effect.andThen(write(), write()), { onUnconfirmed })).toBe("id")
  expect(warnings).toEqual([true, true])
})

scenario("after a failed invalidate, the store's old value is not believed even before the replay", function* () {
  const { table, writer } = yield* twoNodes()
  yield* writer.get("a")
  yield* table.update("a", "v2")
  writer.link.down = true
  expect(yield* reasonOf(writer.invalidate("a"))).toBe("StoreUnavailable")
  writer.link.down = false
  expect(yield* writer.get("a")).toEqual(some("v2"))
})

scenario("a backlog that overflows turns into invalidateAll", function* () {
  const { table, writer, reader } = yield* twoNodes()
  yield* reader.get("a")
  yield* table.update("a", "v2")
  writer.cutOff()
  const keys = Array.from({ length: 100_001 }, (_, index) => `k${index}`)
  yield* Effect.flip(writer.writeMany(keys, Effect.void, { onStoreDown: "proceed" }))
  writer.reconnect()
  yield* after("1 second")
  expect(yield* reader.get("a")).toEqual(some("v2"))
})

scenario("inside a transaction, every kind of change holds its key until the end", function* () {
  const { table, writer, reader } = yield* twoNodes()
  const changes = [
    writer.invalidate("a"),
    writer.expire("a"),
    writer.set("a", some("x")),
    writer.write("a", Effect.void),
  ]
  for (const change of changes) {
    expect(yield* CacheWriter.transaction(Effect.andThen(change, isKeptOut(table, reader)))).toBe(true)
    expect(yield* isKeptOut(table, reader)).toBe(false)
  }
})

scenario("a change inside a transaction that meets an outage is replayed like any other", function* () {
  const { table, writer, reader } = yield* twoNodes()
  yield* reader.get("a")
  writer.cutOff()
  const error = yield* Effect.flip(
    CacheWriter.transaction(Effect.andThen(table.update("a", "v2"), writer.invalidate("a"))),
  )
  expect(error.message).toMatch(/will be invalidated once it is back/)
  writer.reconnect()
  yield* after("1 second")
  expect(yield* reader.get("a")).toEqual(some("v2"))
})

scenario("a key that a transaction changes many times has one intent", function* () {
  const { writer } = yield* twoNodes()
  const twice = Effect.andThen(writer.invalidate("a"), writer.write("a", Effect.void))
  yield* CacheWriter.transaction(Effect.replicateEffect(twice, 100))
  expect(writer.link.operations).toEqual(["Intend", "Invalidate"])
})

scenario("a SQL transaction that outlives the write it was forked in keeps its key out past its COMMIT", function* () {
  const { table, writer, reader } = yield* twoNodes()
  const nothing = () => Effect.void
  const withTransaction = SqlClient.makeWithTransaction({
    transactionService: SqlClient.TransactionConnection(0),
    spanAttributes: [],
    acquireConnection: nothing,
    begin: nothing,
    savepoint: nothing,
    rollback: nothing,
    rollbackSavepoint: nothing,
    commit: () => table.update("a", "v2"),
  })
  yield* writer.write(
    "other",
    start(withTransaction(Effect.andThen(writer.invalidate("a"), Effect.sleep("20 seconds")))),
  )
  yield* after("19 seconds")
  expect(yield* isKeptOut(table, reader)).toBe(true)
  yield* after("10 seconds")
  expect([yield* isKeptOut(table, reader), yield* reader.get("a")]).toEqual([false, some("v2")])
})

scenario("invalidateAll inside a transaction also drops what was loaded before the end", function* () {
  const { table, writer, reader } = yield* twoNodes()
  yield* CacheWriter.transaction(Effect.all([writer.invalidateAll, reader.get("a"), table.update("a", "v2")]))
  expect(yield* reader.get("a")).toEqual(some("v2"))
})

scenario("a write that outlives the transaction it was forked in ends its own intent", function* () {
  const { table, writer, reader } = yield* twoNodes()
  const go = yield* Deferred.make()
  const mutation = Effect.andThen(Deferred.await(go), table.update("a", "v2"))
  const write = yield* CacheWriter.transaction(start(writer.write("a", mutation)))
  expect(yield* isKeptOut(table, reader)).toBe(true)
  yield* Deferred.succeed(go, undefined)
  yield* Fiber.join(write)
  expect(yield* isKeptOut(table, reader)).toBe(false)
})

scenario("keys from an iterator last for every run of the effect", function* () {
  const table = makeTable()
  const cache = yield* Pipeline.build(table.pipeline())
  const [read, write] = [cache.getMany(table.rows.keys()), cache.writeMany(table.rows.keys(), Effect.void)]
  yield* Effect.all([write, read, table.update("a", "v2"), write])
  expect(yield* read).toEqual([some("v2")])
})

scenario("set overrules a load in flight", function* () {
  const table = makeTable({ a: "v1" }, 100)
  const cache = yield* Pipeline.build(table.pipeline())
  yield* start(cache.get("a"))
  yield* cache.set("a", some("by hand"))
  yield* after(100)
  expect(yield* cache.get("a")).toEqual(some("by hand"))
})

scenario("a CacheWriter reaches the cache of its name", function* () {
  const table = makeTable()
  const cache = yield* Pipeline.build(table.pipeline().pipe(withLocalTier()))
  const writer = yield* CacheWriter.make({ name: "row" })
  yield* cache.get("a")
  yield* writer.write("a", table.update("a", "v2"))
  expect(yield* cache.get("a")).toEqual(some("v2"))
})

scenario(
  "a transaction that writes keys one by one does work in proportion, and keeps each out of the store",
  function* () {
    const sentFor = Effect.fnUntraced(function* (count) {
      const table = makeTable({ k0: "v1" })
      const [writer, reader] = [
        yield* node(table.pipeline({ name: `${count}` })),
        yield* node(table.pipeline({ name: `${count}` })),
      ]
      const body = Effect.gen(function* () {
        for (let index = 0; index < count; index++) {
          yield* writer.invalidate(`k${index}`)
          if (index % 100 < 99) continue
          yield* after(1_000)
          yield* reader.get("k0")
        }
      })
      yield* CacheWriter.transaction(body)
      expect(table.loads).toBe(count / 100)
      return writer.link.operations.length / count
    })
    // An intent, its end, and on average about one renewal.
    for (const count of [1_000, 4_000]) expect(yield* sentFor(count)).toBeLessThan(3.5)
  },
)
