import { BoundedMap, MemoryStore, Pipeline } from "@seawall/core"
import { Effect, Layer } from "effect"
import { KeyValueStore } from "effect/persistence"
import { expect } from "vitest"
import { after, makeTable, scenario, some } from "./support.ts"

const item = (until = Infinity) => ({ until, visited: false })

scenario("a full map evicts what was not read, and a scan does not flush what was", function* () {
  const map = yield* BoundedMap.make(3)
  for (const key of ["hot", "a", "b"]) map.set(key, item())
  for (let index = 0; index < 100; index++) {
    map.get("hot", 0)
    map.set(`scan${index}`, item())
  }
  expect([...map.items.keys()]).toEqual(["hot", "scan98", "scan99"])
})

scenario("a key that comes back soon after its eviction is kept through the next scan", function* () {
  const map = yield* BoundedMap.make(20)
  const scan = (name, count) => Array.from({ length: count }, (_, index) => map.set(`${name}${index}`, item()))
  for (const key of ["returns", "once"]) map.set(key, item())
  scan("a", 25)
  map.set("returns", item())
  scan("b", 100)
  map.set("once", item())
  scan("c", 100)
  expect([map.items.has("returns"), map.items.has("once"), map.items.size]).toEqual([true, false, 20])
})

scenario("expired items are swept out without being read", function* () {
  const map = yield* BoundedMap.make(10)
  map.set("late", item(3_600_000))
  map.set("soon", item(1_000))
  yield* after("20 seconds")
  expect([...map.items.keys()]).toEqual(["late"])
  yield* after("1 hour")
  expect(map.items.size).toBe(0)
})

scenario("the memory store keeps no more entries than its capacity", function* () {
  const table = makeTable({ a: "1", b: "2", c: "3" })
  const store = yield* Layer.build(MemoryStore.layer({ capacity: 2 }))
  const cache = yield* Effect.provideContext(Pipeline.build(table.pipeline()), store)
  for (const key of ["a", "b", "c", "c", "b", "a"]) yield* cache.get(key)
  expect(table.loads).toBe(4)
})

scenario("entries in a KeyValueStore outlive the process, expire, and are cleared apart from other data", function* () {
  const disk = yield* Layer.build(KeyValueStore.layerMemory)
  const files = yield* Effect.provideContext(KeyValueStore.KeyValueStore, disk)
  const table = makeTable()
  const inNewProcess = (use) =>
    Effect.flatMap(Pipeline.build(table.pipeline()), use).pipe(
      Effect.scoped,
      Effect.provide(MemoryStore.layerKeyValueStore, { local: true }),
      Effect.provideContext(disk),
    )
  const get = inNewProcess((cache) => cache.get("a"))
  yield* files.set("foreign", "data")
  expect([yield* get, yield* get, table.loads]).toEqual([some("v1"), some("v1"), 1])
  yield* after("1 minute")
  expect([yield* get, table.loads]).toEqual([some("v1"), 2])
  yield* inNewProcess((cache) => cache.invalidateAll)
  expect(yield* files.keys).toEqual(["foreign"])
})
