import { withDistributedMutex, withNullSentinel } from "@seawall/core"
import { Duration, Effect, Fiber, Option } from "effect"
import { expect } from "vitest"
import { Database } from "../src/harness/Database.ts"
import { rows, untilCounted } from "./support/caches.ts"
import { range, together } from "./support/scenario.ts"
import { onRedis } from "./support/stores.ts"
import { fourProcesses } from "./support/workers.ts"

onRedis("after kill -9 of the holder, the others have the value within the lease plus one load", function* ({ spec }) {
  const [LEASE_MS, LOAD_MS] = [1_000, 200]
  const database = new Database(["k"])
  database.whileQuerying = () => Effect.sleep(LOAD_MS)
  const [holder, ...others] = yield* fourProcesses(database, { store: spec, mutex: { lease: LEASE_MS } })
  const gate = database.holdNextQuery()
  yield* Effect.forkChild(holder.call.get("k"))
  yield* gate.reached
  const answers = yield* Effect.forkChild(Effect.forEach(others, ({ call }) => call.get("k"), together))
  for (const { cache } of others) yield* untilCounted(cache, "leaseWaits", 1)

  yield* holder.kill
  const killedAt = performance.now()
  expect(yield* Fiber.join(answers)).toEqual([1, 1, 1])
  const SCHEDULING_MS = 300
  expect(performance.now() - killedAt).toBeLessThan(LEASE_MS + LOAD_MS + SCHEDULING_MS)
  expect(database.queries).toBe(2)
})

onRedis(
  "a key written every 20 ms and loaded in 50 ms answers every reader soon, and never stale",
  function* ({ spec }) {
    const database = new Database(["hot"])
    database.whileQuerying = () => Effect.sleep(50)
    const workers = yield* fourProcesses(database, { store: spec, mutex: {} })
    let written = 1
    const write = Effect.map(workers[0].call.write("hot"), (revision) => (written = Math.max(written, revision)))
    yield* Effect.forkChild(Effect.forever(Effect.andThen(Effect.forkChild(write), Effect.sleep(20))))

    // The longest wait is counted in loads, which a busy machine stretches too. Only the median is timed.
    const read = Effect.fnUntraced(function* ({ call }: (typeof workers)[0], pauseMs: number) {
      yield* Effect.sleep(pauseMs)
      const [oldestAllowed, loadsBefore] = [written, database.queries]
      const [took, revision] = yield* Effect.timed(call.get("hot"))
      return {
        overwritten: revision! < oldestAllowed,
        loads: database.queries - loadsBefore,
        ms: Duration.toMillis(took),
      }
    })
    const readers = workers.flatMap((worker) => [0, 7, 19, 41].map((pauseMs) => read(worker, pauseMs)))
    const reads = (yield* Effect.forEach(readers, (once) => Effect.forEach(range(25), () => once), together)).flat()

    expect(reads.filter(({ overwritten }) => overwritten)).toEqual([])
    expect(Math.max(...reads.map(({ loads }) => loads))).toBeLessThanOrEqual(5)
    expect(reads.filter(({ ms }) => ms <= 5 * 50).length).toBeGreaterThan(reads.length / 2)
    expect(database.mostAtOnce).toBe(1)
    expect(written, "the writes outpaced the loads").toBeGreaterThan(database.queries)
  },
)

onRedis("a missing row is looked up once per sentinel ttl, and is visible at once after its write", function* (store) {
  const TTL_MS = 500
  const database = new Database()
  const lookedUpAt: Array<number> = []
  database.whileQuerying = () => Effect.sync(() => void lookedUpAt.push(Date.now()))
  const pipeline = rows(database).pipe(withNullSentinel({ ttl: TTL_MS }), withDistributedMutex())
  const nodes = [yield* store.build(pipeline), yield* store.build(pipeline)]
  const readBoth = Effect.forEach(nodes, (cache) => cache.get("k"))

  while (lookedUpAt.length < 4) expect(yield* Effect.delay(readBoth, 2)).toEqual([Option.none(), Option.none()])
  for (const index of range(3)) {
    const gap = lookedUpAt[index + 1]! - lookedUpAt[index]!
    expect(gap).toBeGreaterThanOrEqual(TTL_MS)
    expect(gap).toBeLessThan(3 * TTL_MS)
  }

  yield* nodes[0]!.write("k", database.update("k"))
  expect(yield* readBoth).toEqual([Option.some(1), Option.some(1)])
})
