import {
  Pipeline,
  withBloom,
  withDistributedMutex,
  withLocalTier,
  withLogicalExpiry,
  withNullSentinel,
} from "@seawall/core"
import { Effect, Option, Schema, Stream } from "effect"
import { TestClock } from "effect/testing"
import { expect } from "vitest"
import { liveData } from "../../src/harness/heap.ts"
import { eventually, keysUpTo, scenario } from "../support/scenario.ts"
import { memoryStore, onRedis, type TestedStore } from "../support/stores.ts"

// Ten bytes for each key: less than one pointer and its slot in any table.
const SLACK_BYTES = 500_000

const shortLived = Pipeline.make({
  name: "session",
  value: Schema.Option(Schema.String),
  ttl: "1 second",
  lookup: (key) => Effect.succeed(key.endsWith("0") ? Option.none() : Option.some(key)),
}).pipe(
  withNullSentinel({ ttl: "1 second" }),
  withBloom({ capacity: 200_000, keys: Stream.empty }),
  withDistributedMutex(),
  withLogicalExpiry({ staleFor: "1 second" }),
  withLocalTier({ capacity: 1_000_000 }),
)

/** Gives an effect that writes, loads, expires and loads again that many thousand new keys. */
const churner = Effect.fnUntraced(function* (store: TestedStore) {
  const node = yield* store.node
  const cache = yield* node.build(shortLived)
  let round = 0
  const thousand = Effect.gen(function* () {
    const keys = keysUpTo(1_000, `${round++}:`)
    yield* cache.writeMany(keys, Effect.void)
    yield* cache.getMany(keys)
    yield* Effect.forEach(keys.slice(0, 50), cache.expire, { concurrency: "unbounded" })
    yield* cache.getMany(keys.slice(0, 100))
    node.batches.length = 0
  })
  return (thousands: number) =>
    Effect.gen(function* () {
      const before = yield* cache.stats
      yield* Effect.replicateEffect(thousand, thousands, { discard: true })
      expect((yield* cache.stats).loads - before.loads).toBeGreaterThanOrEqual(thousands * 1_000)
    })
})

scenario("after 50,000 short-lived keys have expired, the heap is back where it began (memory)", function* () {
  const onVirtualTime = Effect.gen(function* () {
    const churn = yield* churner(yield* memoryStore)
    const heapAfter = (thousands: number) =>
      churn(thousands).pipe(Effect.andThen(TestClock.adjust("2 minutes")), Effect.andThen(liveData))
    const before = yield* heapAfter(10)
    expect((yield* heapAfter(50)) - before).toBeLessThan(SLACK_BYTES)
  })
  yield* Effect.provide(Effect.scoped(onVirtualTime), TestClock.layer())
})

onRedis(
  "after 50,000 short-lived keys have expired, DBSIZE and the heap are back where they began (Redis)",
  function* (store) {
    const { admin } = store.server
    const dbsize = Effect.promise(() => admin.dbsize())
    const warmUp = Effect.scoped(Effect.flatMap(churner(store), (churn) => churn(10)))
    yield* Effect.andThen(
      warmUp,
      Effect.promise(() => admin.flushall()),
    )

    const churn = yield* churner(store)
    const filters = Effect.promise(() => admin.keys("*:filter"))
    yield* eventually(filters, (names) => expect(names.length, "the filter").toBeGreaterThan(0))
    const [keysBefore, heapBefore] = [yield* dbsize, yield* liveData]

    yield* churn(50)
    expect(yield* dbsize).toBeGreaterThan(keysBefore + 100)
    yield* eventually(dbsize, (size) => expect(size).toBeLessThanOrEqual(keysBefore), 30_000)
    // Changes are remembered for 30 seconds, in case a failover undoes them.
    yield* eventually(
      Effect.delay(liveData, 3_000),
      (heap) => expect(heap - heapBefore).toBeLessThan(SLACK_BYTES),
      60_000,
    )
  },
  180_000,
)
