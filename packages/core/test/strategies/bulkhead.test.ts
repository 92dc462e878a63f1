import { Pipeline, withBulkhead } from "@seawall/core"
import { Effect, Fiber } from "effect"
import { expect } from "vitest"
import { after, makeTable, none, reasonOf, scenario, some, start } from "../support.ts"

scenario("it bounds the running lookups, queues some, and turns the rest away", function* () {
  const table = makeTable({}, 100)
  const cache = yield* Pipeline.build(table.pipeline().pipe(withBulkhead({ concurrency: 2, queue: 1 })))
  const admitted = yield* start(cache.getMany(["a", "b", "c"]))
  expect(yield* reasonOf(cache.get("d"))).toBe("Overloaded")
  yield* after(200)
  expect([yield* Fiber.join(admitted), table.mostRunning]).toEqual([[none, none, none], 2])
})

scenario("callers who leave give back their places in the queue", function* () {
  const table = makeTable({}, 100)
  const cache = yield* Pipeline.build(table.pipeline().pipe(withBulkhead({ concurrency: 1, queue: 1 })))
  yield* Fiber.interrupt(yield* start(cache.getMany(["a", "b"])))
  const next = yield* start(cache.get("c"))
  expect(yield* reasonOf(cache.get("d")), "the lookup of a is still running").toBe("Overloaded")
  yield* after(200)
  expect([yield* Fiber.join(next), table.loads]).toEqual([none, 2])
})

scenario("a lookup that reads other keys does not deadlock, even on a load queued behind it", function* () {
  const table = makeTable({ a: "1", b: "2", parent: "p" }, 10)
  const lookup = (key) => Effect.tap(table.lookup(key), key === "parent" ? cache.getMany(["a", "b"]) : Effect.void)
  const cache = yield* Pipeline.build(table.pipeline({ lookup }).pipe(withBulkhead({ concurrency: 1, queue: 1 })))
  const callers = [yield* start(cache.get("parent")), yield* start(cache.get("a"))]
  yield* after(30)
  expect([yield* Fiber.joinAll(callers), table.mostRunning]).toEqual([[some("p"), some("1")], 1])
})
