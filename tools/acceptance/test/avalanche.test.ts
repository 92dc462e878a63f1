import {
  type Cache,
  Pipeline,
  withBulkhead,
  withCircuitBreaker,
  withDistributedMutex,
  withFallback,
  withLocalTier,
  withNullSentinel,
} from "@seawall/core"
import { startRedis } from "@seawall/servers"
import { Effect, Fiber, Option, Schema } from "effect"
import { expect } from "vitest"
import { Database, DatabaseDown, Gate } from "../src/harness/Database.ts"
import { rows, untilLocal } from "./support/caches.ts"
import { eventually, keysUpTo, logs, range, scenario, together } from "./support/scenario.ts"
import { onRedis, redisStoreOn, storeTimeout } from "./support/stores.ts"

scenario('with Redis killed, a tier with "serve" keeps serving and the bulkhead bounds the queries', function* () {
  const store = redisStoreOn(yield* startRedis(), storeTimeout())
  const [warm, cold] = [keysUpTo(100, "warm"), keysUpTo(1_000, "cold")]
  const database = new Database([...warm, ...cold])
  const cache = yield* store.build(
    rows(database).pipe(
      withLocalTier({ whenCutOff: "serve" }),
      withDistributedMutex(),
      withBulkhead({ concurrency: 5, queue: 95 }),
    ),
  )
  for (const key of warm) yield* untilLocal(cache, key)
  const expectWarmServed = Effect.gen(function* () {
    const before = yield* cache.stats
    expect(yield* cache.getMany(warm)).toEqual(warm.map(() => Option.some(1)))
    expect((yield* cache.stats).localHits - before.localHits).toBe(warm.length)
  })

  yield* store.server.kill
  // Longer than the feed is trusted without a heartbeat.
  yield* Effect.replicateEffect(Effect.delay(expectWarmServed, 25), 100)

  const gate = new Gate()
  Object.assign(database, { queries: 0, mostAtOnce: 0, whileQuerying: () => gate.pass })
  const outcome = (key: string) =>
    Effect.match(cache.get(key), {
      onSuccess: () => "loaded",
      onFailure: (error) => (error._tag === "CacheError" ? error.reason._tag : error._tag),
    })
  const flood = yield* Effect.forkChild(Effect.forEach(cold, outcome, together))
  yield* eventually(cache.stats, (stats) => expect(stats.loadFailures).toBe(900))
  yield* Effect.andThen(expectWarmServed, gate.open)
  const outcomes = yield* Fiber.join(flood)
  expect(outcomes.toSorted()).toEqual(range(1_000).map((index) => (index < 900 ? "Overloaded" : "loaded")))
  expect(database).toMatchObject({ queries: 100, mostAtOnce: 5 })

  // What was loaded during the outage is local too, until Redis is back and changes can have been missed.
  yield* cache.getMany(cold.filter((_, index) => outcomes[index] === "loaded"))
  expect(database.queries).toBe(100)
  yield* Effect.andThen(database.update("warm0"), store.server.restart)
  yield* eventually(cache.get("warm0"), (value) => expect(value).toEqual(Option.some(2)))
})

onRedis(
  "with the database failing, the breaker opens, the fallback answers, and all recovers unaided",
  function* (store) {
    const keys = keysUpTo(50)
    const database = new Database([...keys, "cached"])
    const degraded = Option.some(-1)
    const reasons: Array<string> = []
    const cache = yield* store.build(
      rows(database).pipe(
        withNullSentinel(),
        withLocalTier(),
        withDistributedMutex(),
        withCircuitBreaker({ failureRate: 1, minimumCalls: 5, window: 5, openFor: "2 seconds" }),
        withFallback((_, error) => {
          reasons.push(error._tag === "CacheError" ? error.reason._tag : error._tag)
          return Effect.succeed(degraded)
        }),
      ),
    )
    yield* cache.get("cached")
    const storedKeys = Effect.promise(async () => (await store.server.admin.keys("shop:*row*")).sort())
    const storedBefore = yield* storedKeys

    Object.assign(database, { queries: 0, whileQuerying: () => new DatabaseDown() })
    for (const key of keys.slice(0, 5)) expect(yield* cache.get(key)).toEqual(degraded)
    // Together, so that they are answered before the circuit lets a probe through.
    expect(yield* cache.getMany(keys.slice(5))).toEqual(keys.slice(5).map(() => degraded))
    expect(reasons).toEqual(range(50).map((index) => (index < 5 ? "DatabaseDown" : "CircuitOpen")))
    expect(database.queries).toBe(5)
    expect(yield* cache.get("cached")).toEqual(Option.some(1))
    expect(yield* storedKeys).toEqual(storedBefore)

    // One probe fails and opens it again; the next finds the database well.
    yield* eventually(cache.getMany(keys), () => expect(database.queries).toBe(6))
    database.whileQuerying = () => Effect.void
    yield* eventually(cache.getMany(keys), (values) => expect(values).toEqual(keys.map(() => Option.some(1))))
    expect(logs).toEqual([
      expect.stringMatching(/row.*circuit is open/),
      expect.stringMatching(/row.*circuit is closed/),
    ])
  },
)

onRedis("a degraded answer is not stored by way of another cache's lookup", function* (store) {
  const database = new Database(["k"])
  const inner = yield* store.build(rows(database).pipe(withFallback(() => Effect.succeed(Option.some(-1)))))
  const outer = yield* store.build(
    Pipeline.make({ name: "page", value: Schema.Option(Schema.Int), ttl: "1 hour", lookup: inner.get }),
  )
  database.whileQuerying = () => new DatabaseDown()
  expect((yield* Effect.flip(outer.get("k")))._tag).toBe("DatabaseDown")
  database.whileQuerying = () => Effect.void
  expect(yield* outer.get("k")).toEqual(Option.some(1))
})

onRedis("a lookup that reads other keys does not deadlock in a bulkhead of one", function* (store) {
  // Each key is the sum of the two below it, and the two nodes race for the same leases.
  const build = Effect.gen(function* () {
    const lookup = (n: number): Effect.Effect<number, unknown> =>
      n < 2 ? Effect.succeed(n) : Effect.map(cache.getMany([n - 1, n - 2]), ([a, b]) => a! + b!)
    const cache: Cache<number, number, unknown> = yield* store.build(
      Pipeline.make({ name: "fibonacci", key: Schema.Int, value: Schema.Int, ttl: "1 hour", lookup }).pipe(
        withBulkhead({ concurrency: 1 }),
        withDistributedMutex(),
      ),
    )
    return cache
  })
  const nodes = [yield* build, yield* build]
  const answers = yield* Effect.forEach(nodes, (cache, index) => cache.getMany([20, 10 + index]), together)
  expect(answers).toEqual([
    [6_765, 55],
    [6_765, 89],
  ])
  const stats = yield* Effect.forEach(nodes, (cache) => cache.stats)
  expect(stats[0]!.loads + stats[1]!.loads).toBe(21)
})
