import { CacheWriter, withDistributedMutex, withLocalTier, withLogicalExpiry, withNullSentinel } from "@seawall/core"
import { Effect, Fiber, Option, Schema } from "effect"
import { expect } from "vitest"
import { Database } from "../../src/harness/Database.ts"
import { rows, serials, untilLocal } from "../support/caches.ts"
import { eventually, keysUpTo } from "../support/scenario.ts"
import { onEachStore } from "../support/stores.ts"

onEachStore("invalidateAll makes only its own cache reload, whatever pattern its name spells", function* (store) {
  const node = yield* store.node
  const names = ["user", "users", "u*", "*", "use?", "[u]ser", "user:", "user:k1", "u\\*", "use\\r"]
  const caches = yield* Effect.forEach(names, (name) => node.build(serials(name, Schema.String)))
  const keys = keysUpTo(20)
  const readAll = Effect.forEach(caches, (cache) => Effect.andThen(cache.getMany(keys), cache.stats))
  yield* readAll

  for (const [cleared, cache] of caches.entries()) {
    yield* cache.invalidateAll
    const loads = (yield* readAll).map((stats) => stats.loads)
    expect(loads, names[cleared]).toEqual(names.map((_, index) => (index <= cleared ? 40 : 20)))
  }
})

const everything = (database: Database) =>
  rows(database).pipe(
    withNullSentinel(),
    withDistributedMutex(),
    withLogicalExpiry({ staleFor: "1 hour" }),
    withLocalTier(),
  )

const changes = {
  invalidateAll: (writer: CacheWriter.CacheWriter<string>, update: Effect.Effect<number>) =>
    Effect.andThen(update, writer.invalidateAll),
  invalidate: (writer, update) => Effect.andThen(update, writer.invalidate("k")),
  expire: (writer, update) => Effect.andThen(update, writer.expire("k")),
  write: (writer, update) => writer.write("k", update),
  writeMany: (writer, update) => writer.writeMany(["other", "k"], update),
} satisfies Record<string, (writer: CacheWriter.CacheWriter<string>, update: Effect.Effect<number>) => unknown>

for (const [member, change] of Object.entries(changes)) {
  onEachStore(`a slow load that read v1 before ${member} leaves v2 for everyone`, function* (store) {
    for (const pipeline of [rows, everything]) {
      for (const writes of ["itself", "another node"]) {
        for (const existing of [["k"], []]) {
          const database = new Database(existing)
          const [reader, other] = [yield* store.build(pipeline(database)), yield* store.build(rows(database))]
          const gate = database.holdNextQuery()
          const slow = yield* Effect.forkChild(reader.get("k"))
          yield* gate.reached

          yield* change(writes === "itself" ? reader : other, database.update("k"))
          const later = yield* Effect.forkChild(reader.get("k"), { startImmediately: true })
          yield* gate.open
          yield* Fiber.join(slow)

          const answers = [yield* Fiber.join(later), yield* reader.get("k"), yield* other.get("k")]
          expect(answers).toEqual(answers.map(() => Option.some(existing.length + 1)))
          yield* other.invalidate("k")
        }
      }
    }
  })
}

onEachStore("set overrules a slow load, and a slow refresh", function* (store) {
  const database = new Database(["cold", "warm"])
  const [reader, other] = [yield* store.build(everything(database)), yield* store.build(rows(database))]
  yield* reader.get("warm")
  for (const [key, load] of [
    ["cold", reader.get],
    ["warm", reader.refresh],
  ] as const) {
    const gate = database.holdNextQuery()
    const slow = yield* Effect.forkChild(load(key))
    yield* gate.reached
    yield* other.set(key, Option.some(7))
    yield* gate.open
    yield* Fiber.join(slow)
    expect([yield* reader.get(key), yield* other.get(key)]).toEqual([Option.some(7), Option.some(7)])
  }
})

onEachStore("invalidateAll reaches every version, cached absence and other nodes' local tiers", function* (store) {
  const database = new Database(["k"])
  const current = yield* store.build(everything(database))
  const next = yield* store.build(rows(database, { version: "next" }))
  const writer = yield* (yield* store.node).provide(CacheWriter.make({ name: "row" }))
  yield* Effect.all([untilLocal(current, "k"), untilLocal(current, "new"), next.get("k")])

  yield* Effect.all([database.update("k"), database.update("new"), writer.invalidateAll])
  expect(yield* next.get("k")).toEqual(Option.some(2))
  yield* eventually(current.getMany(["k", "new"]), (values) => expect(values).toEqual([2, 1].map(Option.some)), 3_000)
})

onEachStore("invalidateAll during a write does not let the row from before its COMMIT in", function* (store) {
  const database = new Database(["k"])
  const [writer, reader] = [yield* store.build(rows(database)), yield* store.build(rows(database))]
  const mutation = Effect.gen(function* () {
    yield* reader.invalidateAll
    expect(yield* reader.get("k")).toEqual(Option.some(1))
    yield* database.update("k")
    expect(yield* reader.get("k")).toEqual(Option.some(2))
  })
  yield* writer.write("k", mutation)
})
