import { Bloom, CacheWriter, Pipeline, withBloom } from "@seawall/core"
import { Effect, Exit, Scope, Stream } from "effect"
import { expect, it } from "vitest"
import { after, Logs, makeTable, node, none, reasonOf, scenario, settle, some, start } from "../support.ts"

const setUp = Effect.fnUntraced(function* (options = {}, table = makeTable()) {
  const scan = { count: 0, failing: false }
  const keys = Stream.suspend(() => {
    scan.count++
    return scan.failing ? Stream.fail("down") : Stream.fromIterable([...table.rows.keys()])
  })
  const pipeline = table.pipeline().pipe(withBloom({ capacity: 100, keys, ...options }))
  const cache = yield* node(pipeline)
  return { table, scan, cache, pipeline }
})

scenario("one process fills the filter, and all reject absent keys", function* () {
  const { table, scan, cache, pipeline } = yield* setUp()
  const other = yield* node(pipeline)
  yield* settle
  expect([yield* cache.get("x"), yield* other.get("x"), yield* other.get("a")]).toEqual([none, none, some("v1")])
  expect([scan.count, table.loads]).toEqual([1, 1])
})

scenario("a refill sheds deleted keys and learns of rows made behind the cache's back", function* () {
  const { table, cache } = yield* setUp({ mirror: true })
  yield* settle
  table.rows = new Map([["b", "v1"]])
  yield* after("1 hour")
  expect([yield* cache.get("a"), yield* cache.get("b"), table.loads]).toEqual([none, some("v1"), 1])
})

scenario("a row whose writer dies after its COMMIT survives a refill that ran before it", function* () {
  const { table, scan, cache } = yield* setUp({ refillEvery: "1 second" })
  const writer = yield* node(table.pipeline())
  yield* settle
  const insert = Effect.andThen(table.update("new", "v1"), Effect.sync(writer.cutOff))
  yield* start(writer.write("new", Effect.delay(insert, 1_500)))
  yield* after(1_500)
  expect(scan.count).toBe(2)
  expect(yield* cache.get("new")).toEqual(some("v1"))
})

scenario("a mirror rejects without the store, and hears of a writer that has no filter", function* () {
  const { table, cache } = yield* setUp({ mirror: true })
  yield* settle
  expect([yield* cache.get("new"), cache.link.operations]).toEqual([none, []])
  const writer = yield* CacheWriter.make({ name: "row" })
  yield* writer.write("new", table.update("new", "v1"))
  expect(yield* cache.get("new")).toEqual(some("v1"))
})

scenario("after invalidateAll nothing is rejected until the next fill, which is not an hour away", function* () {
  const { table, scan, cache } = yield* setUp({ mirror: true })
  yield* settle
  yield* Effect.andThen(table.update("imported", "v1"), cache.invalidateAll)
  expect(yield* cache.get("imported")).toEqual(some("v1"))
  yield* after("1 second")
  expect([yield* cache.get("x"), scan.count, table.loads]).toEqual([none, 2, 1])
})

scenario("a failing scan leaves the cache working, and is retried ever less often", function* () {
  const { table, scan, cache } = yield* setUp()
  scan.failing = true
  yield* settle
  yield* after("1 minute")
  expect(yield* cache.get("a")).toEqual(some("v1"))
  expect(scan.count).toBeGreaterThan(3)
  expect(scan.count).toBeLessThan(12)
  scan.failing = false
  yield* after("1 minute")
  expect([yield* cache.get("x"), table.loads]).toEqual([none, 1])
})

scenario("it warns of more keys than its capacity", function* () {
  yield* setUp({ capacity: 1 }, makeTable({ a: "1", b: "2" }))
  yield* settle
  expect(yield* Logs).toEqual([expect.stringMatching(/"row".*holds 2 keys.*capacity of 1/)])
})

scenario("refresh admits a row that the filter did not know", function* () {
  const { table } = yield* setUp()
  const cache = yield* Pipeline.build(table.pipeline().pipe(withBloom({ capacity: 100, keys: Stream.make("a") })))
  yield* Effect.andThen(settle, table.update("b", "v1"))
  yield* cache.refresh("b")
  yield* after("1 minute")
  expect(yield* cache.get("b")).toEqual(some("v1"))
})

it.each([
  ["sequential integers", (index) => `${index}`],
  ["strings", (index) => `user-${index.toString(36)}@example.com`],
])("a million %s fit in 2.5 MB and keep the false positive rate", (_, keyAt) => {
  const bitmap = Bloom.empty(Bloom.geometry(1e6, 0.0001))
  for (let index = 0; index < 1e6; index++) Bloom.add(bitmap, Bloom.fingerprint(keyAt(index)))
  let passed = 0
  for (let index = 1e6; index < 2e6; index++) if (Bloom.has(bitmap, Bloom.fingerprint(keyAt(index)))) passed++
  expect(bitmap.bytes.length).toBeLessThanOrEqual(2_500_000)
  expect(passed).toBeLessThanOrEqual(100)
})

for (const [how, hung] of Object.entries({
  hangs: Effect.never,
  "hangs and cannot be interrupted": Effect.uninterruptible(Effect.never),
})) {
  scenario(`when keys ${how}, the fill is given up at loadTimeout and another process takes over`, function* () {
    const pipeline = (keys) =>
      makeTable()
        .pipeline({ loadTimeout: "10 seconds" })
        .pipe(withBloom({ capacity: 10, keys }))
    const scope = yield* Scope.make()
    yield* Scope.provide(node(pipeline(Stream.concat(Stream.make("a"), Stream.fromEffect(hung)))), scope)
    yield* after(0)
    const other = yield* node(pipeline(Stream.make("a")))
    for (let second = 0; second < 14; second++) yield* after(1_000)
    yield* other.get("absent")
    expect(yield* other.stats).toMatchObject({ bloomRejections: 1 })
    expect(yield* Logs).toEqual([expect.stringMatching(/filling the Bloom filter failed/)])
    yield* Scope.close(scope, Exit.void)
  })
}

scenario("one query for keys that is slower than loadTimeout is waited for in the end", function* () {
  const keys = Stream.fromEffect(Effect.delay(Effect.succeed("a"), "25 seconds"))
  const cache = yield* node(
    makeTable()
      .pipeline({ loadTimeout: "10 seconds" })
      .pipe(withBloom({ capacity: 10, keys })),
  )
  for (let second = 0; second < 75; second++) yield* after(1_000)
  yield* cache.get("absent")
  expect(yield* cache.stats).toMatchObject({ bloomRejections: 1 })
})

scenario("closing does not wait long for keys that cannot be interrupted", function* () {
  const keys = Stream.fromEffect(Effect.uninterruptible(Effect.never))
  const scope = yield* Scope.make()
  yield* Scope.provide(
    node(
      makeTable()
        .pipeline()
        .pipe(withBloom({ capacity: 10, keys })),
    ),
    scope,
  )
  yield* after(0)
  const closing = yield* start(Scope.close(scope, Exit.void))
  yield* after(1_000)
  expect(closing.pollUnsafe()).toEqual(Exit.void)
})

scenario("a change fails and is owed if the store takes it, but the filter does not take its key", function* () {
  const { table, cache: a, pipeline } = yield* setUp()
  const b = yield* node(pipeline)
  yield* after("1 second")
  expect(yield* b.get("new")).toEqual(none)
  expect(table.loads).toBe(0)

  a.link.filterDown = true
  yield* table.update("new", "v1")
  expect(yield* reasonOf(a.invalidate("new"))).toBe("StoreUnavailable")
  a.link.filterDown = false
  yield* after("1 second")
  expect(yield* b.get("new")).toEqual(some("v1"))
})
