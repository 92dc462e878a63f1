import { withDistributedMutex } from "@seawall/core"
import { Effect, Fiber } from "effect"
import { expect } from "vitest"
import { after, makeTable, node, none, reasonOf, scenario, some, start } from "../support.ts"

const nodes = (table, options) => Effect.replicateEffect(node(table.pipeline().pipe(withDistributedMutex(options))), 2)

scenario("a load three times as long as the lease runs once", function* () {
  const table = makeTable({ a: "v1" }, 9_000)
  const callers = yield* Effect.forEach(yield* nodes(table), (cache) => start(cache.get("a")))
  yield* after(9_000)
  expect(yield* Fiber.joinAll(callers)).toEqual([some("v1"), some("v1")])
  expect(table.loads).toBe(1)
})

scenario("waiters share a result that is not stored, and find it by polling when the feed is silent", function* () {
  const table = makeTable({}, 250)
  const [a, b] = yield* nodes(table)
  b.link.deaf = true
  const callers = [yield* start(a.get("a")), yield* start(b.get("a"))]
  yield* after(300)
  expect(yield* Fiber.joinAll(callers)).toEqual([none, none])
  expect(table.loads).toBe(1)
})

scenario("a caller takes no hand-off on the word of a claim that was sent before it began", function* () {
  const table = makeTable({ a: "v1" }, 100)
  const [a, b] = yield* nodes(table)
  yield* start(a.get("a"))
  b.link.replies.closeUnsafe()
  const early = yield* start(b.get("a"))
  yield* after(100)
  yield* a.write("a", table.update("a", "v2"))
  const late = yield* start(b.get("a"))
  b.link.replies.openUnsafe()
  yield* Effect.andThen(after(0), after(100))
  expect(yield* Fiber.joinAll([early, late])).toEqual([some("v1"), some("v2")])
})

scenario("a waiter gives up at maxWait, and does not load", function* () {
  const table = makeTable({ a: "v1" }, 5_000)
  const [a, b] = yield* nodes(table, { maxWait: 1_050 })
  yield* start(a.get("a"))
  const waiter = yield* start(reasonOf(b.get("a")))
  yield* after(1_050)
  expect([yield* Fiber.join(waiter), table.loads]).toEqual(["LockTimeout", 1])
})

scenario('without the store it loads, unless onStoreDown is "fail"', function* () {
  const table = makeTable()
  const [[lenient], [strict]] = [yield* nodes(table), yield* nodes(table, { onStoreDown: "fail" })]
  lenient.cutOff()
  strict.cutOff()
  expect(yield* lenient.get("a")).toEqual(some("v1"))
  expect([yield* reasonOf(strict.get("a")), table.loads]).toEqual(["StoreUnavailable", 1])
})

scenario("a process without the mutex loads beside the holder, and stores nothing", function* () {
  const table = makeTable({ a: "v1" }, 100)
  const [holder] = yield* nodes(table)
  const plain = yield* node(table.pipeline())
  yield* start(holder.get("a"))
  table.latency = 0
  expect(yield* plain.get("a")).toEqual(some("v1"))
  expect(plain.link.operations).toEqual(["Claim"])
})
