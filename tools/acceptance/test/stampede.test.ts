import { startCluster, startRedis, startSentinel } from "@seawall/servers"
import { Effect, Fiber } from "effect"
import { expect } from "vitest"
import { Database } from "../src/harness/Database.ts"
import { untilCounted } from "./support/caches.ts"
import { eventually, logs, scenario, together } from "./support/scenario.ts"
import { onRedis, storeTimeout } from "./support/stores.ts"
import { fourProcesses } from "./support/workers.ts"

const topologies = {
  "one Redis": Effect.map(startRedis(), ({ url }) => ({ url })),
  Sentinel: Effect.map(startSentinel(), ({ name, sentinels }) => ({ name, sentinels })),
  Cluster: Effect.map(startCluster(), ({ nodes }) => ({ nodes })),
}

for (const [topology, start] of Object.entries(topologies)) {
  scenario(`100,000 concurrent gets of one cold key from 4 processes make 1 query, on ${topology}`, function* () {
    const database = new Database(["held", "free"])
    const store = { ...(yield* start), prefix: "shop", timeout: storeTimeout() }
    const workers = yield* fourProcesses(database, { store, mutex: {} })
    const stampede = (key: string) => Effect.forEach(workers, ({ call }) => call.stampede(key, 25_000), together)
    const everyoneHasIt = workers.map(() => new Map([[1, 25_000]]))

    // The query stays open until every caller is waiting for it, so that none of them is a plain hit.
    const gate = database.holdNextQuery()
    const answers = yield* Effect.forkChild(stampede("held"))
    for (const { cache } of workers) yield* untilCounted(cache, "misses", 25_000)
    yield* gate.open
    expect(yield* Fiber.join(answers)).toEqual(everyoneHasIt)
    expect(database.queries).toBe(1)

    // This one ends while callers are still arriving.
    expect(yield* stampede("free")).toEqual(everyoneHasIt)
    expect(database.queries).toBe(2)
    expect(logs).toEqual([])
  })
}

onRedis("without the mutex, the same stampede makes one query in each process", function* ({ spec }) {
  const database = new Database(["k"])
  const workers = yield* fourProcesses(database, { store: spec })
  database.whileQuerying = () =>
    Effect.forEach(workers, ({ cache }) => untilCounted(cache, "misses", 1_000)).pipe(
      Effect.orDie,
      Effect.andThen(
        eventually(
          () => database.queries,
          (queries) => expect(queries).toBeGreaterThanOrEqual(4),
        ),
      ),
    )
  const answers = yield* Effect.forEach(workers, ({ call }) => call.stampede("k", 1_000), together)
  expect(answers).toEqual(workers.map(() => new Map([[1, 1_000]])))
  expect(database.queries).toBe(4)
})

const LEASE_MS = 1_000
const mutex = { lease: LEASE_MS }

onRedis("a load three times as long as the lease runs once", function* ({ spec }) {
  const database = new Database(["k"])
  database.whileQuerying = () => Effect.sleep(3 * LEASE_MS)
  const workers = yield* fourProcesses(database, { store: spec, mutex })
  expect(yield* Effect.forEach(workers, ({ call }) => call.get("k"), together)).toEqual([1, 1, 1, 1])
  expect(yield* workers[0].call.get("k")).toBe(1)
  expect(database.queries).toBe(1)
})

onRedis("a holder that is paused past its lease cannot overwrite its successor's newer value", function* ({ spec }) {
  const database = new Database(["k"])
  const [holder, successor, third] = yield* fourProcesses(database, { store: spec, mutex })
  const gate = database.holdNextQuery()
  const slow = yield* Effect.forkChild(holder.call.get("k"))
  yield* gate.reached
  yield* holder.pause

  yield* successor.call.write("k")
  expect(yield* successor.call.get("k")).toBe(2)
  yield* Effect.andThen(gate.open, holder.resume)
  yield* Fiber.join(slow)
  expect([yield* holder.call.get("k"), yield* third.call.get("k")]).toEqual([2, 2])
  expect(database.queries).toBe(2)
})
