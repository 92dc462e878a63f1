import {
  Pipeline,
  withBloom,
  withBulkhead,
  withCircuitBreaker,
  withDistributedMutex,
  withJitter,
  withLocalTier,
  withLogicalExpiry,
  withNullSentinel,
} from "@seawall/core"
import { Duration, Effect, Fiber, Option, Schema, Stream } from "effect"
import { afterEach, beforeEach, expect, it, vi } from "vitest"
import { Database, DatabaseDown } from "../../src/harness/Database.ts"
import { rows, untilCounted, untilFiltering } from "../support/caches.ts"
import { defectOf, eventually, logs, range, together, quietFor } from "../support/scenario.ts"
import { onEachStore, type TestedStore } from "../support/stores.ts"

// Node reports a timer that overflows or is given NaN as a warning, and then fires it after 1 ms.
const onWarning = vi.fn()
beforeEach(() => void process.on("warning", onWarning.mockClear()))
afterEach(() => {
  process.off("warning", onWarning)
  expect(onWarning.mock.calls).toEqual([])
})

const everyOption = (database: Database, time: Duration.Input, keys: Stream.Stream<string>) =>
  rows(database, { ttl: time, loadTimeout: time }).pipe(
    withNullSentinel({ ttl: time }),
    withBloom({ capacity: 100, keys, refillEvery: time }),
    withJitter({ by: time }),
    withDistributedMutex({ lease: time, maxWait: time }),
    withLogicalExpiry({ staleFor: time }),
    withLocalTier({ ttl: time }),
    withCircuitBreaker({ openFor: time, minimumCalls: 3, window: 3, failureRate: 1 }),
  )

const long = ["30 days", "100 days", Number.MAX_SAFE_INTEGER, Number.MAX_VALUE, Infinity, Duration.infinity] as const
for (const time of long) {
  onEachStore(`${time}, for every duration option at once, sets off nothing early`, function* (store) {
    const database = new Database(["k"])
    let fills = 0
    const keys = Stream.suspend(() => (fills++, Stream.make("k", "deleted", "a", "b", "c", "d")))
    const first = yield* store.build(everyOption(database, time, keys))
    const second = yield* store.build(everyOption(database, time, keys))
    yield* untilFiltering(first)
    const before = database.queries

    database.whileQuerying = () => Effect.sleep(60)
    const gets = [first, second].flatMap((cache) => [cache.get("k"), cache.get("deleted")])
    const expected = [Option.some(1), Option.none(), Option.some(1), Option.none()]
    expect(yield* Effect.all(gets, together)).toEqual(expected)
    expect(yield* Effect.all(gets)).toEqual(expected)
    expect(database.queries - before).toBe(2)

    database.whileQuerying = () => new DatabaseDown()
    for (const key of ["a", "b", "c"]) yield* Effect.flip(first.get(key))
    yield* quietFor(150)
    expect(yield* Effect.flip(first.get("d"))).toMatchObject({ reason: { _tag: "CircuitOpen" } })

    expect(fills).toBe(1)
    for (const cache of [first, second]) expect(yield* cache.stats).toMatchObject({ storeErrors: 0, staleHits: 0 })
  })
}

for (const time of [1500.5, 0.4, "1.5 millis", "1 nano"] as const) {
  onEachStore(`a lifetime of ${time} is no error to the store, and ends`, function* (store) {
    const database = new Database(["k"])
    const cache = yield* store.build(
      rows(database, { ttl: time }).pipe(
        withJitter(),
        withNullSentinel({ ttl: time }),
        withLogicalExpiry({ staleFor: 0.3 }),
        withDistributedMutex({ lease: 1000.25 }),
        withLocalTier({ ttl: time }),
      ),
    )
    expect(yield* cache.getMany(["k", "missing"])).toEqual([Option.some(1), Option.none()])
    yield* cache.set("given", Option.some(7))
    for (const key of ["k", "missing", "given"]) database.rows.set(key, 2)
    yield* eventually(cache.getMany(["k", "missing", "given"]), (values) =>
      expect(values).toEqual(range(3).map(() => Option.some(2))),
    )
    expect((yield* cache.stats).storeErrors).toBe(0)
    expect(logs).toEqual([])
  })
}

const longLease = withDistributedMutex({ lease: "1 hour", maxWait: 0 })

/** With no patience at all, another node's get fails if the key's lease is still held. */
function* expectNothingLeft(store: TestedStore) {
  const other = yield* store.build(rows(new Database(["k"])).pipe(longLease))
  yield* other.get("k")
  expect(yield* other.stats).toMatchObject({ loads: 1, leaseWaits: 0 })
}

for (const ttl of [0, -1, -Infinity, "0 seconds", "-5 seconds", Duration.zero] as const) {
  onEachStore(`with a ttl function that returns ${ttl}, gets share a load and nothing is kept`, function* (store) {
    const database = new Database(["k"])
    const cache = yield* store.build(
      rows(database, { ttl: () => ttl }).pipe(
        longLease,
        withJitter({ by: "1 minute" }),
        withLogicalExpiry({ staleFor: "1 hour" }),
        withLocalTier(),
      ),
    )
    const gate = database.holdNextQuery()
    const gets = yield* Effect.forkChild(Effect.forEach(range(50), () => cache.get("k"), together))
    yield* untilCounted(cache, "misses", 50)
    yield* gate.open
    expect(yield* Fiber.join(gets)).toEqual(range(50).map(() => Option.some(1)))
    expect(database.queries).toBe(1)

    yield* cache.set("k", Option.some(9))
    expect(yield* cache.get("k")).toEqual(Option.some(1))
    expect(yield* cache.stats).toMatchObject({ loads: 2, storeErrors: 0 })
    yield* expectNothingLeft(store)
  })
}

const broken: Record<string, () => unknown> = {
  throws: () => JSON.parse("{"),
  "returns NaN": () => NaN,
  "returns undefined": () => undefined,
  "returns null": () => null,
  "returns a text that is no duration": () => "soon",
  "returns a unit with no amount": () => ({ seconds: undefined }),
  "returns a promise": async () => 1_000,
  "returns a Date": () => new Date(),
}
for (const [fault, ttl] of Object.entries(broken)) {
  onEachStore(`a ttl function that ${fault} is a defect that names the cache, and leaves no lease`, function* (store) {
    const pipeline = rows(new Database(["k"]), { ttl: ttl as () => number })
    const cache = yield* store.build(pipeline.pipe(longLease, withJitter(), withLogicalExpiry({ staleFor: 1_000 })))
    for (const call of [cache.get("k"), cache.getMany(["k"]), cache.refresh("k"), cache.set("k", Option.some(1))]) {
      expect(yield* defectOf(Effect.asVoid(call))).toMatch(/Cache "row".*ttl/)
    }
    yield* expectNothingLeft(store)
  })
}

const base = { name: "row", value: Schema.Int, ttl: 1, lookup: () => Effect.succeed(1) }
const keys = Stream.empty
it.each<[string, () => unknown]>([
  ["name", () => Pipeline.make({ ...base, name: "" })],
  ["ttl", () => Pipeline.make({ ...base, ttl: -1 })],
  ["ttl", () => Pipeline.make({ ...base, ttl: "-1 minute" })],
  ["ttl", () => Pipeline.make({ ...base, ttl: NaN })],
  ["ttl", () => Pipeline.make({ ...base, ttl: "soon" as never })],
  ["ttl", () => Pipeline.make({ ...base, ttl: undefined as never })],
  ["ttl", () => Pipeline.make({ ...base, ttl: { minute: 5 } as never })],
  ["loadTimeout", () => Pipeline.make({ ...base, loadTimeout: 0 })],
  ["lease", () => withDistributedMutex({ lease: 0 })],
  ["maxWait", () => withDistributedMutex({ maxWait: -1 })],
  ["onStoreDown", () => withDistributedMutex({ onStoreDown: "ignore" as never })],
  ["ttl", () => withNullSentinel({ ttl: -1 })],
  ["by", () => withJitter({ by: NaN })],
  ["ratio", () => withJitter({ by: { ratio: 2 } })],
  ["falsePositiveRate", () => withBloom({ capacity: 1, keys, falsePositiveRate: 2 })],
  ["capacity", () => withBloom({ capacity: 1e12, keys })],
  ["refillEvery", () => withBloom({ capacity: 1, keys, refillEvery: 0 })],
  ["staleFor", () => withLogicalExpiry({ staleFor: -1 })],
  ["concurrency", () => withLogicalExpiry({ staleFor: 1, concurrency: 0 })],
  ["capacity", () => withLocalTier({ capacity: 0.5 })],
  ["failureRate", () => withCircuitBreaker({ failureRate: 2 })],
  ["queue", () => withBulkhead({ concurrency: 1, queue: -1 })],
])("a bad %s is refused by name when the pipeline is made (%#)", (option, make) => {
  expect(make).toThrow(new RegExp(`${option} must be`))
})
