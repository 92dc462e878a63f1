import { withDistributedMutex, withLocalTier, withLogicalExpiry } from "@seawall/core"
import { Effect, Fiber, Option } from "effect"
import { expect } from "vitest"
import { Database, Gate } from "../src/harness/Database.ts"
import { rows } from "./support/caches.ts"
import { eventually, keysUpTo, range, together, quietFor } from "./support/scenario.ts"
import { onRedis } from "./support/stores.ts"
import { fourProcesses } from "./support/workers.ts"

const logicalExpiry = { staleFor: "1 hour" } as const
const companions = { alone: {}, "with the mutex and a local tier": { mutex: {}, localTier: {} } }

for (const [company, options] of Object.entries(companions)) {
  onRedis(`no reader of an expired hot key waits, and 4 processes reload it once, ${company}`, function* ({ spec }) {
    const TTL_MS = 2_000
    const database = new Database(["hot"])
    const workers = yield* fourProcesses(database, { store: spec, ttlMs: TTL_MS, logicalExpiry, ...options })
    const everyoneReads = Effect.forEach(workers, ({ call }) => call.stampede("hot", 500), together)
    const allHave = (revision: number) => workers.map(() => new Map([[revision, 500]]))
    expect(yield* workers[0].call.get("hot"), "a cold key loads normally").toBe(1)

    // The database answers nothing from here on, so a reader that waited for it would never return.
    const gate = database.holdNextQuery()
    yield* database.update("hot")
    const readAndCount = Effect.andThen(workers[0].call.get("hot"), workers[0].call.stats())
    yield* eventually(readAndCount, ({ staleHits }) => expect(staleHits).toBeGreaterThan(0))
    for (const _ of range(10)) expect(yield* everyoneReads).toEqual(allHave(1))
    yield* gate.reached
    for (const { call } of workers) expect((yield* call.stats()).staleHits).toBeGreaterThanOrEqual(4_500)

    yield* gate.open
    yield* eventually(everyoneReads, (answers) => expect(answers).toEqual(allHave(2)))
    expect(database.queries).toBe(2)
  })
}

onRedis("at most `concurrency` reloads run at once, and their backlog is bounded", function* (store) {
  const keys = keysUpTo(5_000)
  const database = new Database(keys)
  const cache = yield* store.build(rows(database).pipe(withLogicalExpiry({ ...logicalExpiry, concurrency: 3 })))
  yield* cache.getMany(keys)
  yield* Effect.forEach(keys, (key) => Effect.andThen(database.update(key), cache.expire(key)), together)

  const gate = new Gate()
  Object.assign(database, { queries: 0, mostAtOnce: 0, whileQuerying: () => gate.pass })
  for (const _ of range(3)) expect(yield* cache.getMany(keys)).toEqual(keys.map(() => Option.some(1)))
  yield* eventually(
    () => database.running,
    (running) => expect(running).toBe(3),
  )

  // With no more reads, only what was queued is reloaded.
  yield* gate.open
  const moreQueries = Effect.suspend(() => {
    const before = database.queries
    return Effect.map(quietFor(300), () => database.queries - before)
  })
  yield* eventually(moreQueries, (more) => expect(more).toBe(0))
  expect(database.queries).toBeLessThanOrEqual(1_003)

  const stale = Effect.map(cache.getMany(keys), (values) => values.filter(Option.contains(1)).length)
  yield* eventually(Effect.delay(stale, 200), (count) => expect(count).toBe(0), 40_000)
  expect(database).toMatchObject({ queries: 5_000, mostAtOnce: 3 })
})

onRedis("after invalidate the stale value is never served, even with its reload in flight", function* (store) {
  const database = new Database(["k"])
  const pipeline = rows(database).pipe(withLogicalExpiry(logicalExpiry), withDistributedMutex(), withLocalTier())
  const nodes = [yield* store.build(pipeline), yield* store.build(pipeline)]
  const [reloader, other] = nodes
  yield* Effect.all([reloader!.get("k"), reloader!.expire("k")])
  const gate = database.holdNextQuery()
  expect(yield* reloader!.get("k")).toEqual(Option.some(1))
  yield* gate.reached

  yield* Effect.all([database.update("k"), other!.invalidate("k")])
  const answers = yield* Effect.forkChild(Effect.forEach(nodes, (cache) => cache.get("k"), together))
  yield* eventually(other!.stats, (stats) => expect(stats.leaseWaits).toBe(1))
  yield* gate.open
  expect(yield* Fiber.join(answers)).toEqual([Option.some(2), Option.some(2)])
})

onRedis("past ttl plus staleFor, a reader waits for the database again", function* (store) {
  const database = new Database(["k"])
  const cache = yield* store.build(
    rows(database, { ttl: 50 }).pipe(withLogicalExpiry({ staleFor: 50 }), withLocalTier()),
  )
  yield* Effect.all([cache.get("k"), database.update("k")])
  const stored = Effect.promise(() => store.server.admin.exists("shop:row:{k}"))
  yield* eventually(stored, (count) => expect(count).toBe(0))
  expect(yield* cache.get("k")).toEqual(Option.some(2))
})
