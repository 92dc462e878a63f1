import { Pipeline, withDistributedMutex, withLocalTier } from "@seawall/core"
import { Effect, Exit, Fiber, Request, RequestResolver, Schema, Scope } from "effect"
import { expect } from "vitest"
import { after, defectOf, Logs, makeTable, node, reasonOf, scenario, some, start } from "./support.ts"

scenario("callers who join during a load share it", function* () {
  const table = makeTable({ a: "v1" }, 100)
  const cache = yield* Pipeline.build(table.pipeline({ ttl: 0 }))
  const first = yield* start(cache.get("a"))
  yield* after(50)
  const second = yield* start(cache.get("a"))
  yield* after(50)
  expect(yield* Fiber.joinAll([first, second])).toEqual([some("v1"), some("v1")])
  expect(table.loads).toBe(1)
})

scenario("a get that began after a write does not take the value of a load that began before it", function* () {
  const table = makeTable({ a: "v1" }, 100)
  const cache = yield* Pipeline.build(table.pipeline())
  const early = yield* start(cache.get("a"))
  yield* cache.write("a", table.update("a", "v2"))
  const late = yield* start(cache.get("a"))
  yield* after(200)
  expect(yield* Fiber.joinAll([early, late])).toEqual([some("v1"), some("v2")])
  expect(table.mostRunning).toBe(1)
  expect(yield* cache.stats).toMatchObject({ loads: 2, refusedCommits: 1 })
})

scenario("a lookup whose callers have all left runs to its end, for other processes too", function* () {
  const table = makeTable({ a: "v1" }, 100)
  const pipeline = table.pipeline().pipe(withDistributedMutex())
  const [a, b] = [yield* node(pipeline), yield* node(pipeline)]
  const callers = [yield* start(a.get("a")), yield* start(a.get("a"))]
  const other = yield* start(b.get("a"))
  yield* Fiber.interrupt(callers[0])
  expect(a.link.operations).toEqual(["Claim"])
  yield* Fiber.interrupt(callers[1])
  yield* after(0)
  yield* after(100)
  expect(yield* Fiber.join(other)).toEqual(some("v1"))
  expect(table).toMatchObject({ loads: 1, mostRunning: 1 })
})

scenario("a key fills although every caller gives up before its lookup ends", function* () {
  const table = makeTable({ a: "v1" }, 300)
  const cache = yield* Pipeline.build(table.pipeline())
  const answers = []
  for (let round = 0; round < 4; round++) {
    const caller = yield* start(Effect.timeoutOption(cache.get("a"), 100))
    yield* after(101)
    answers.push((yield* Fiber.join(caller))._tag)
  }
  expect([answers, table.loads]).toEqual([["None", "None", "Some", "Some"], 1])
})

scenario("a lookup that has not begun is dropped with its last caller", function* () {
  const table = makeTable()
  const cache = yield* node(table.pipeline())
  cache.link.replies.closeUnsafe()
  yield* Fiber.interrupt(yield* start(cache.get("a")))
  cache.link.replies.openUnsafe()
  yield* after(0)
  expect([table.loads, cache.link.operations]).toEqual([0, ["Claim", "Release"]])
})

scenario("a lookup with no callers still ends at loadTimeout, and its failure is logged", function* () {
  const table = makeTable({ a: "v1" }, 5_000)
  const cache = yield* Pipeline.build(table.pipeline({ loadTimeout: "1 second" }))
  yield* Fiber.interrupt(yield* start(cache.get("a")))
  yield* after(1_000)
  expect(table.running).toBe(0)
  Object.assign(table, { failing: true, latency: 10 })
  yield* Fiber.interrupt(yield* start(cache.get("a")))
  yield* after(10)
  expect(yield* Logs).toEqual(['Cache "row": a lookup failed after its callers had left.'])
})

scenario("a refresh whose caller has left still reaches other processes' local tiers", function* () {
  const table = makeTable()
  const pipeline = table.pipeline().pipe(withLocalTier())
  const [a, b] = [yield* node(pipeline), yield* node(pipeline)]
  yield* b.get("a")
  yield* table.update("a", "v2")
  table.latency = 100
  yield* Fiber.interrupt(yield* start(a.refresh("a")))
  yield* after(100)
  expect(yield* b.get("a")).toEqual(some("v2"))
})

scenario("a lookup that hangs and cannot be interrupted keeps neither its lease nor the scope", function* () {
  const table = makeTable()
  const hung = table.pipeline({ loadTimeout: "1 second", lookup: () => Effect.uninterruptible(Effect.never) })
  const scope = yield* Scope.make()
  const holder = yield* Scope.provide(node(hung.pipe(withDistributedMutex())), scope)
  const other = yield* node(table.pipeline().pipe(withDistributedMutex()))
  const callers = [yield* start(reasonOf(holder.get("a"))), yield* start(other.get("a"))]
  yield* Effect.andThen(after(1_000), after(250))
  expect(yield* Fiber.joinAll(callers)).toEqual(["LoadTimeout", some("v1")])
  expect(yield* Logs).toEqual([
    expect.stringMatching(/"row": a lookup ran past loadTimeout and could not be interrupted/),
  ])
  yield* Scope.close(scope, Exit.void)
})

scenario("closing waits for a lookup that cannot be interrupted, but only until its timeout", function* () {
  const hung = makeTable().pipeline({ loadTimeout: "1 second", lookup: () => Effect.uninterruptible(Effect.never) })
  const scope = yield* Scope.make()
  const cache = yield* Scope.provide(node(hung), scope)
  yield* start(Effect.exit(cache.get("a")))
  const closing = yield* start(Scope.close(scope, Exit.void))
  yield* after(1_000)
  expect(closing.pollUnsafe()).toBeUndefined()
  yield* after(250)
  yield* Fiber.join(closing)
  expect(cache.link.operations.at(-1)).toBe("Release")
})

scenario("a failure goes to all who wait, and is not cached", function* () {
  const table = makeTable({ a: "v1" }, 10)
  const cache = yield* Pipeline.build(table.pipeline())
  table.failing = true
  const callers = [yield* start(Effect.flip(cache.get("a"))), yield* start(Effect.flip(cache.get("a")))]
  yield* after(10)
  expect(yield* Fiber.joinAll(callers)).toEqual(["down", "down"])
  Object.assign(table, { failing: false, latency: 0 })
  expect(yield* cache.get("a")).toEqual(some("v1"))
})

for (const [change, announce] of Object.entries({
  invalidate: (cache) => cache.invalidate("a"),
  invalidateAll: (cache) => cache.invalidateAll,
})) {
  scenario(`a get that began after ${change} does not take the error of a lookup that began before it`, function* () {
    const table = makeTable({}, 100)
    const pipeline = table.pipeline({
      lookup: (key) =>
        Effect.filterOrFail(
          table.lookup(key),
          ({ _tag }) => _tag === "Some",
          () => "missing",
        ),
    })
    const [reader, writer] = [yield* node(pipeline), yield* node(pipeline)]
    const early = yield* start(Effect.flip(reader.get("a")))
    yield* Effect.andThen(table.update("a", "v1"), announce(writer))
    const late = yield* start(reader.get("a"))
    yield* Effect.andThen(after(100), after(100))
    expect(yield* Fiber.joinAll([early, late])).toEqual(["missing", some("v1")])
  })
}

scenario("every get ends, even behind a lookup that cannot be interrupted", function* () {
  const table = makeTable({ a: "v1" }, 2500)
  const lookup = (key) => Effect.uninterruptible(table.lookup(key))
  const cache = yield* Pipeline.build(table.pipeline({ loadTimeout: "1 second", lookup }))
  for (let round = 0; round < 2; round++) {
    const caller = yield* start(reasonOf(cache.get("a")))
    yield* after(1000)
    expect(yield* Fiber.join(caller)).toBe("LoadTimeout")
  }
  table.latency = 0
  const last = yield* start(cache.get("a"))
  yield* after(500)
  expect(yield* Fiber.join(last)).toEqual(some("v1"))
  expect(table.mostRunning).toBe(1)
})

scenario("lookups that ask for each other die with a message, whichever began first", function* () {
  const lookup = (key) => Effect.andThen(Effect.sleep(10), () => cache.get({ a: "b", b: "a", c: "c" }[key]))
  const cache = yield* Pipeline.build(makeTable().pipeline({ lookup }))
  const callers = yield* Effect.forEach(["a", "b", "c"], (key) => start(defectOf(cache.get(key))))
  yield* after(10)
  for (const message of yield* Fiber.joinAll(callers)) expect(message).toMatch(/"row": a lookup asked for its own key/)
})

scenario("what a lookup acquires is released when it ends", function* () {
  let open = 0
  const connection = Effect.acquireRelease(
    Effect.sync(() => ++open),
    () => Effect.sync(() => open--),
  )
  const cache = yield* Pipeline.build(Pipeline.make({ name: "n", value: Schema.Int, ttl: 1, lookup: () => connection }))
  expect([yield* cache.get("a"), open]).toEqual([1, 0])
})

scenario("the misses of getMany reach a RequestResolver as one batch", function* () {
  const batches = []
  const ById = Request.tagged("ById")
  const resolver = RequestResolver.fromFunctionBatched((entries) => {
    batches.push(entries.length)
    return entries.map(({ request }) => request.id * 2)
  })
  const lookup = (id) => Effect.request(ById({ id }), resolver)
  const cache = yield* Pipeline.build(Pipeline.make({ name: "n", key: Schema.Int, value: Schema.Int, ttl: 9, lookup }))
  const ids = Array.from({ length: 500 }, (_, id) => id)
  yield* cache.get(7)
  expect(yield* cache.getMany([...ids, 3])).toEqual([...ids.map((id) => id * 2), 6])
  expect(batches).toEqual([1, 499])
})

scenario("refresh loads anew while readers keep the old value", function* () {
  const table = makeTable()
  const cache = yield* Pipeline.build(table.pipeline())
  yield* cache.get("a")
  table.latency = 100
  yield* table.update("a", "v2")
  const first = yield* start(cache.refresh("a"))
  yield* table.update("a", "v3")
  const second = yield* start(cache.refresh("a"))
  expect(yield* cache.get("a")).toEqual(some("v1"))
  yield* after(200)
  expect(yield* Fiber.joinAll([first, second])).toEqual([some("v2"), some("v3")])
  expect(yield* cache.get("a")).toEqual(some("v3"))
})

scenario("a refresh that finds the row gone removes the old value", function* () {
  const table = makeTable()
  const cache = yield* Pipeline.build(table.pipeline())
  yield* cache.get("a")
  table.rows.clear()
  yield* cache.refresh("a")
  expect((yield* cache.get("a"))._tag).toBe("None")
})

scenario("closing the scope stops the load, releases its lease and ends its callers", function* () {
  const table = makeTable({ a: "v1" }, 100)
  const scope = yield* Scope.make()
  const cache = yield* Scope.provide(node(table.pipeline()), scope)
  const caller = yield* start(defectOf(cache.get("a")))
  yield* Scope.close(scope, Exit.void)
  expect(table.running).toBe(0)
  expect(cache.link.operations).toEqual(["Claim", "Release"])
  expect(yield* Fiber.join(caller)).toMatch(/scope had closed/)
  expect(yield* defectOf(cache.get("a"))).toMatch(/scope had closed/)
})
