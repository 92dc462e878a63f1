import {
  Pipeline,
  Strategy,
  Tags,
  withBloom,
  withBulkhead,
  withCircuitBreaker,
  withDistributedMutex,
  withLocalTier,
  withLogicalExpiry,
} from "@seawall/core"
import { Effect, Exit, Fiber, Option, Schema, Scope, Stream } from "effect"
import { expect, test } from "vitest"
import { after, defectOf, makeTable, node, none, reasonOf, scenario, settle, some, start } from "./support.ts"

const range = (count, from = 0) => Array.from({ length: count }, (_, index) => from + index)

/** A source whose row for an id is that id, until it is set. It reads at once and answers after `latency`. */
const makeSource = (latency = 0) => {
  const source = {
    rows: new Map(),
    calls: [],
    running: 0,
    mostRunning: 0,
    failing: false,
    lookupMany: (ids) =>
      Effect.suspend(() => {
        source.calls.push(ids)
        source.mostRunning = Math.max(source.mostRunning, ++source.running)
        const answer = source.failing
          ? Effect.fail("down")
          : Effect.succeed(ids.map((id) => [id, source.rows.get(id) ?? id]))
        return (latency > 0 ? Effect.delay(answer, latency) : answer).pipe(
          Effect.ensuring(Effect.sync(() => source.running--)),
        )
      }),
    sizes: () => source.calls.map(({ length }) => length),
    pipeline: (options = {}) =>
      Pipeline.make({
        name: "n",
        key: Schema.Int,
        value: Schema.Int,
        ttl: "1 hour",
        lookupMany: source.lookupMany,
        ...options,
      }),
  }
  return source
}

const stacks = {
  "no strategy": [],
  "a bulkhead of 10": [withBulkhead({ concurrency: 10, queue: 0 })],
  "every guard and a local tier": [
    withLocalTier(),
    withDistributedMutex(),
    withBulkhead({ concurrency: 10 }),
    withCircuitBreaker(),
  ],
}
for (const [name, strategies] of Object.entries(stacks)) {
  scenario(`100 cold keys make one query, with ${name}`, function* () {
    const source = makeSource()
    const cache = yield* Pipeline.build(source.pipeline({ tags: (id) => [`row:${id}`] }).pipe(...strategies))
    yield* cache.get(3)
    expect(yield* cache.getMany([...range(101), 5])).toEqual([...range(101), 5])
    yield* Effect.forEach([200, 201], cache.get, { concurrency: 2 })
    expect([source.sizes(), (yield* cache.stats).loads]).toEqual([[1, 100, 2], 3])
  })
}

scenario("more keys than maxBatch make several calls, of which a bulkhead counts each once", function* () {
  const source = makeSource(10)
  const cache = yield* Pipeline.build(
    source.pipeline({ maxBatch: 40 }).pipe(withBulkhead({ concurrency: 2, queue: 3 })),
  )
  const all = yield* start(cache.getMany(range(190)))
  yield* Effect.repeat(after(10), { times: 3 })
  expect([yield* Fiber.join(all), source.sizes(), source.mostRunning]).toEqual([range(190), [40, 40, 40, 40, 30], 2])
})

scenario("one failed query after 100 good ones leaves the breaker closed, and timeouts open it", function* () {
  const source = makeSource()
  const cache = yield* Pipeline.build(source.pipeline().pipe(withCircuitBreaker()))
  for (const id of range(100)) yield* cache.get(id)
  source.failing = true
  expect(yield* Effect.flip(cache.getMany(range(60, 100)))).toBe("down")
  source.failing = false
  expect(yield* cache.get(1_000)).toBe(1_000)

  const hanging = source.pipeline({ name: "slow", lookupMany: () => Effect.never, loadTimeout: 100 })
  const slow = yield* Pipeline.build(hanging.pipe(withCircuitBreaker({ minimumCalls: 2 })))
  for (const from of [0, 10]) {
    const gets = yield* start(Effect.forEach(range(5, from), (id) => reasonOf(slow.get(id)), { concurrency: 5 }))
    yield* after(100)
    expect(yield* Fiber.join(gets)).toEqual(Array(5).fill("LoadTimeout"))
  }
  expect(yield* reasonOf(slow.get(99))).toBe("CircuitOpen")
})

scenario("with the mutex, four processes load each key once", function* () {
  const source = makeSource(50)
  const nodes = yield* Effect.replicateEffect(node(source.pipeline().pipe(withDistributedMutex())), 4)
  const gets = yield* Effect.forEach(nodes, (cache, index) => start(cache.getMany(range(100, 30 * index))))
  yield* Effect.repeat(after(50), { times: 2 })
  yield* Fiber.joinAll(gets)
  expect(source.calls.flat().sort((a, b) => a - b)).toEqual(range(190))
})

scenario("a write to one key of a running batch keeps that key, and no other, out of the store", function* () {
  const source = makeSource(100)
  const cache = yield* Pipeline.build(source.pipeline())
  yield* start(cache.getMany(range(10)))
  yield* cache.write(
    4,
    Effect.sync(() => source.rows.set(4, 44)),
  )
  yield* after(100)
  const again = yield* start(cache.getMany(range(10)))
  yield* after(100)
  expect([(yield* Fiber.join(again))[4], source.calls]).toEqual([44, [range(10), [4]]])
})

scenario("a key that is left out is none for an Option, and otherwise an error for that key alone", function* () {
  const evens = (wrap) => (ids) => Effect.succeed(new Map(ids.filter((id) => id % 2 === 0).map((id) => [id, wrap(id)])))
  const optional = makeSource().pipeline({ value: Schema.Option(Schema.Int), lookupMany: evens(some) })
  const filtered = optional.pipe(withBloom({ capacity: 10, keys: Stream.make(1, 2) }))
  expect(yield* (yield* Pipeline.build(filtered)).getMany([1, 2, 4])).toEqual([none, some(2), expect.anything()])

  const cache = yield* Pipeline.build(makeSource().pipeline({ name: "plain", lookupMany: evens((id) => id) }))
  const [error, value] = yield* Effect.all([Effect.flip(cache.get(1)), cache.get(2)], { concurrency: 2 })
  expect([error.reason._tag, error.message, value]).toEqual([
    "InvalidValue",
    expect.stringMatching(/no value for the key/),
    2,
  ])
})

scenario("pairs are matched by key text, and a key that was not asked for is an error", function* () {
  const key = Schema.Struct({ tenant: Schema.String, id: Schema.Int })
  const answer = (lookupMany, options = {}) =>
    Effect.flatMap(
      Pipeline.build(
        makeSource().pipeline({ name: crypto.randomUUID(), value: Schema.Option(Schema.Int), lookupMany, ...options }),
      ),
      (cache) => cache.get(options.key ? { tenant: "oak", id: 1 } : 1),
    )
  const giving =
    (...pairs) =>
    () =>
      Effect.succeed(pairs)
  expect(yield* answer(giving([{ id: 1, tenant: "oak" }, some(5)]), { key })).toEqual(some(5))
  expect(yield* answer(giving([1, some(5)], [1, some(5)]))).toEqual(some(5))
  expect(yield* reasonOf(answer(giving([1, some(5)], [1, some(6)])))).toBe("InvalidValue")
  expect((yield* Effect.flip(answer(giving(["1", some(5)])))).message).toMatch(/not of the key's type/)
  expect((yield* Effect.flip(answer(giving([2, some(5)])))).message).toMatch(/not asked for/)
  expect(yield* defectOf(answer(giving({ id: 1 })))).toMatch(/must give pairs/)
  expect(yield* defectOf(answer(() => Effect.succeed({ 1: 5 })))).toMatch(/must give pairs/)
  expect(yield* defectOf(answer(async () => []))).toMatch(/lookupMany must return an Effect, but returned a Promise/)
})

scenario("a load hook still wraps each key, and its retries travel together", function* () {
  const source = makeSource()
  const seen = []
  const retry = Strategy.make({
    name: "retry",
    hooks: Effect.succeed({
      load: (next) => (key) => {
        seen.push(key)
        return Effect.catch(next(key), () => Effect.suspend(() => ((source.failing = false), next(key))))
      },
    }),
  })
  source.failing = true
  expect(yield* (yield* Pipeline.build(source.pipeline().pipe(retry))).getMany([1, 2])).toEqual([1, 2])
  expect([seen, source.sizes()]).toEqual([
    [1, 2],
    [2, 1, 1, 2],
  ])
})

scenario("a get or a tag inside the call counts for every key of the batch", function* () {
  const table = makeTable({ rate: "2" })
  const rates = yield* Pipeline.build(table.pipeline())
  const lookupMany = (ids) =>
    Effect.map(Effect.andThen(Tags.add("prices"), rates.get("rate")), (rate) =>
      ids.map((id) => [id, id * Option.getOrThrow(rate)]),
    )
  const cache = yield* Pipeline.build(makeSource().pipeline({ lookupMany }))
  expect([yield* cache.getMany([1, 2]), yield* cache.getSuccess(2)]).toEqual([[2, 4], some(4)])
  yield* rates.write("rate", table.update("rate", "3"))
  expect(yield* cache.getMany([1, 2])).toEqual([3, 6])
  yield* (yield* Tags.make()).invalidate("prices")
  expect([yield* cache.getSuccess(1), yield* cache.getSuccess(2)]).toEqual([none, none])
})

scenario("a key whose callers left is dropped from a call that has not begun, and stays in one that has", function* () {
  const source = makeSource(100)
  const cache = yield* Pipeline.build(source.pipeline().pipe(withBulkhead({ concurrency: 1 })))
  const running = yield* start(cache.getMany([1, 2]))
  const [leaves] = yield* Effect.forEach([3, 4], (id) => Effect.forkScoped(cache.get(id)))
  yield* Effect.andThen(settle, Fiber.interruptAll([running, leaves]))
  yield* Effect.repeat(after(100), { times: 2 })
  expect([source.calls, yield* cache.getSuccess(2)]).toEqual([[[1, 2], [4]], some(2)])
})

scenario("closing the scope stops a call", function* () {
  const source = makeSource(100)
  const scope = yield* Scope.make()
  const cache = yield* Scope.provide(Pipeline.build(source.pipeline()), scope)
  yield* start(Effect.exit(cache.getMany([1, 2])))
  expect(source.running).toBe(1)
  yield* Scope.close(scope, Exit.void)
  expect(source.running).toBe(0)
})

scenario(
  "a call that reads its own cache is parted from the keys that it needs, and only a true cycle dies",
  function* () {
    const running = new Set()
    const depths = Effect.fnUntraced(function* (name, parentOf) {
      const lookupMany = (ids) =>
        Effect.acquireUseRelease(
          Effect.sync(() =>
            ids.forEach((id) => expect(running.has(id) || !running.add(id), "two lookups of a key").toBe(false)),
          ),
          Effect.fnUntraced(function* () {
            const children = ids.filter((id) => id > 0)
            const above = yield* cache.getMany(children.map(parentOf))
            return ids.map((id) => [id, id === 0 ? 0 : 1 + above[children.indexOf(id)]])
          }),
          () => Effect.sync(() => ids.forEach((id) => running.delete(id))),
        )
      const cache = yield* Pipeline.build(
        makeSource()
          .pipeline({ name, lookupMany })
          .pipe(withBulkhead({ concurrency: 2 })),
      )
      return cache
    })
    const chain = yield* depths("chain", (id) => id - 1)
    expect([yield* chain.getMany([2, 0]), yield* chain.getSuccess(2)]).toEqual([[2, 0], some(2)])
    const tree = yield* depths("tree", (id) => id >> 1)
    expect(yield* tree.getMany(range(64))).toEqual(range(64).map((id) => 32 - Math.clz32(id)))

    const ring = yield* depths("ring", (id) => 3 - id)
    const [root, one] = yield* Effect.all([ring.get(0), defectOf(ring.get(1)), Effect.exit(ring.get(2))], {
      concurrency: 3,
    })
    expect([root, one]).toEqual([0, expect.stringMatching(/asked for its own key/)])
  },
)

scenario("the reloads of a page of stale keys make one call, and take one turn of the reloader", function* () {
  const source = makeSource(100)
  const stale = withLogicalExpiry({ staleFor: "1 day", waitFor: 150, concurrency: 1 })
  const cache = yield* Pipeline.build(source.pipeline().pipe(stale))
  yield* Effect.all([start(cache.getMany(range(200))), after(100), after("2 hours")])
  source.rows.set(199, -1)
  const page = yield* start(cache.getMany(range(200)))
  yield* Effect.all([settle, start(cache.get(500)), after(100), settle])
  expect([(yield* Fiber.join(page))[199], source.sizes()]).toEqual([-1, [200, 200, 1]])
})

test("lookupMany refuses a lookup beside it, a caller's services, and a batch of no keys", () => {
  const { pipeline } = makeSource()
  expect(() => pipeline({ lookup: Effect.succeed })).toThrow(/lookup must be left out/)
  expect(() => pipeline({ requireServicesAt: "lookup" })).toThrow(
    /requireServicesAt must be "construction" with lookupMany/,
  )
  expect(() => pipeline({ maxBatch: 0 })).toThrow(/maxBatch/)
})
