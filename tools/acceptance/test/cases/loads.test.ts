import {
  withBloom,
  withDistributedMutex,
  withJitter,
  withLocalTier,
  withLogicalExpiry,
  CacheWriter,
} from "@seawall/core"
import { Clock, Effect, Exit, Fiber, Option, Scope, Stream } from "effect"
import { expect } from "vitest"
import { Database, Gate } from "../../src/harness/Database.ts"
import { rows, untilFiltering, untilLocal } from "../support/caches.ts"
import { eventually, logs } from "../support/scenario.ts"
import { onEachStore } from "../support/stores.ts"

onEachStore("a key fills although each caller leaves before the lookup ends", function* (store) {
  const database = new Database(["k"])
  const cache = yield* store.build(rows(database))
  const gate = database.holdNextQuery()
  yield* Effect.raceFirst(cache.get("k"), gate.reached)
  expect(yield* Effect.timeoutOption(cache.get("k"), 100)).toEqual(Option.none())
  yield* gate.open
  const other = yield* store.build(rows(database).pipe(withDistributedMutex()))
  expect([yield* other.get("k"), database.queries]).toEqual([Option.some(1), 1])
})

onEachStore("another process takes over from a lookup that hangs and cannot be interrupted", function* (store) {
  const [hung, healthy] = [new Database(["k"]), new Database(["k"])]
  const gate = new Gate()
  hung.whileQuerying = () => Effect.uninterruptible(gate.pass)
  const mutex = withDistributedMutex({ lease: "1 hour" })
  const scope = yield* Scope.make()
  const holder = yield* Scope.provide(store.build(rows(hung, { loadTimeout: 300 }).pipe(mutex)), scope)
  const other = yield* store.build(rows(healthy).pipe(mutex))
  const caller = yield* Effect.forkChild(Effect.flip(holder.get("k")))
  yield* gate.reached
  expect(yield* other.get("k")).toEqual(Option.some(1))
  expect(yield* Fiber.join(caller)).toMatchObject({ reason: { _tag: "LoadTimeout" } })
  yield* Scope.close(scope, Exit.void)
  expect(logs).toEqual([expect.stringMatching(/could not be interrupted/)])
})

onEachStore("another process takes over from a fill whose keys hang and cannot be interrupted", function* (store) {
  const database = new Database(["k"])
  const gate = new Gate()
  const filtered = (keys) => rows(database, { loadTimeout: 300 }).pipe(withBloom({ capacity: 10, keys }))
  const scope = yield* Scope.make()
  yield* Scope.provide(store.build(filtered(Stream.fromEffectDrain(Effect.uninterruptible(gate.pass)))), scope)
  yield* gate.reached
  yield* untilFiltering(yield* store.build(filtered(Stream.make("k"))))
  yield* Scope.close(scope, Exit.void)
  expect(logs).toEqual([expect.stringMatching(/keys gave nothing for 300ms/)])
})

onEachStore("a reader's own ttl and staleFor hold for what a more patient one stored", function* (store) {
  const database = new Database(["fresh", "stale"])
  const build = (ttl, staleFor) =>
    store.build(rows(database, { ttl }).pipe(withLogicalExpiry({ staleFor }), withJitter(), withLocalTier()))
  yield* (yield* build("1 day", "1 day")).get("fresh")
  yield* (yield* build(1, "1 day")).get("stale")
  const storedAt = Date.now()
  yield* Effect.all([database.update("fresh"), database.update("stale")])
  const reader = yield* build("1 minute", 20)
  yield* eventually(Date.now, (now) => expect(now).toBeGreaterThan(storedAt + 25))
  expect(yield* reader.getMany(["fresh", "stale"])).toEqual([Option.some(2), Option.some(2)])
})

onEachStore("a write in an async callback is part of the transaction round that callback", function* (store) {
  const database = new Database(["k"])
  const [writer, reader] = [yield* store.build(rows(database)), yield* store.build(rows(database))]
  const ormTransaction = Effect.promise(async () => {
    await Effect.runPromise(writer.write("k", Effect.void))
    expect(await Effect.runPromise(reader.get("k")), "before the COMMIT").toEqual(Option.some(1))
    await Effect.runPromise(database.update("k"))
  })
  yield* CacheWriter.transaction(ormTransaction)
  expect(yield* reader.get("k")).toEqual(Option.some(2))
})

onEachStore("no tier serves an entry on for a day because the wall clock was set back by one", function* (store) {
  const real = yield* Clock.Clock
  let setBackMs = 0
  const wall = () => real.currentTimeMillisUnsafe() - setBackMs
  const clock = Object.assign(Object.create(real), {
    currentTimeMillisUnsafe: wall,
    currentTimeMillis: Effect.sync(wall),
  })
  const database = new Database(["k"])
  const pipeline = rows(database, { ttl: "1 second" }).pipe(withLogicalExpiry({ staleFor: "1 hour" }), withLocalTier())
  const cache = yield* Effect.provideService(store.build(pipeline), Clock.Clock, clock)
  yield* untilLocal(cache, "k")
  yield* database.update("k")
  setBackMs = 86_400_000
  yield* eventually(cache.get("k"), (row) => expect(row).toEqual(Option.some(2)))
  yield* untilLocal(cache, "k")
})
