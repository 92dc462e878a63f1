import { Effect, Fiber } from "effect"
import { expect } from "vitest"
import { Database, Gate } from "../src/harness/Database.ts"
import { untilLocal } from "./support/caches.ts"
import { eventually, range, together } from "./support/scenario.ts"
import { onRedis } from "./support/stores.ts"
import { fourProcesses, processWith } from "./support/workers.ts"

const pipelines = {
  "no strategy": {},
  "the mutex, logical expiry and a local tier": { mutex: {}, logicalExpiry: { staleFor: "1 hour" }, localTier: {} },
} as const

for (const [strategies, options] of Object.entries(pipelines)) {
  for (const where of ["its own process", "another process"]) {
    onRedis(
      `a load that read the old row before a write in ${where} is not cached, with ${strategies}`,
      function* ({ spec }) {
        const database = new Database(["k"])
        const workers = yield* fourProcesses(database, { store: spec, ...options })
        const [reader, other] = workers
        const gate = database.holdNextQuery()
        const slow = yield* Effect.forkChild(reader.call.get("k"))
        yield* gate.reached

        yield* (where === "its own process" ? reader : other).call.write("k")
        yield* gate.open
        expect(yield* Fiber.join(slow)).toBe(1)
        expect(yield* Effect.forEach(workers, ({ call }) => call.get("k"))).toEqual([2, 2, 2, 2])
        expect(database.queries).toBe(2)
      },
    )
  }
}

onRedis("with fencing planted out, that same race does leave the old row cached", function* ({ spec }) {
  const database = new Database(["k"])
  const [reader, writer] = yield* fourProcesses(database, { store: spec, plant: "no-fencing" })
  const gate = database.holdNextQuery()
  const slow = yield* Effect.forkChild(reader.call.get("k"))
  yield* gate.reached
  yield* Effect.all([writer.call.write("k"), gate.open, Fiber.join(slow)])
  expect(yield* writer.call.get("k")).toBe(1)
})

onRedis("a writer killed between its COMMIT and its invalidation leaves no old row cached", function* ({ spec }) {
  const database = new Database(["k"])
  const options = { store: spec, mutex: {}, localTier: {} }
  const reader = yield* processWith(database, options)
  const beforeCommit = new Gate()
  const afterCommit = new Gate()
  const writer = yield* processWith(database, options)
  database.beforeCommit = beforeCommit.pass
  database.afterCommit = afterCommit.pass
  yield* untilLocal(reader.cache, "k")

  // While the mutation runs, one load of the old row ends, and another is still on its way when the writer dies.
  yield* Effect.forkChild(writer.call.write("k"))
  yield* beforeCommit.reached
  yield* eventually(reader.call.get("k"), () => expect(database.queries).toBeGreaterThan(1))
  const gate = database.holdNextQuery()
  const slow = yield* Effect.forkChild(reader.call.get("k"))
  yield* Effect.all([gate.reached, beforeCommit.open, afterCommit.reached, writer.kill, gate.open])
  expect(yield* Fiber.join(slow)).toBe(1)

  // The dead writer's intent expires, and caching resumes.
  const answers = new Set<number | undefined>()
  const get = (key: string) => Effect.tap(reader.call.get(key), (value) => Effect.sync(() => answers.add(value)))
  yield* untilLocal({ ...reader.cache, get }, "k")
  expect([...answers]).toEqual([2])
})

onRedis("a write reaches every other process's local tier, and a writer always reads its own", function* ({ spec }) {
  const database = new Database(["k"])
  const workers = yield* fourProcesses(database, { store: spec, mutex: {}, localTier: {} })
  for (const round of range(40)) {
    for (const { cache } of workers) yield* untilLocal(cache, "k")
    const [written, read] = yield* workers[round % 4]!.call.writeThenGet("k")
    expect(read).toBe(written)
    for (const { call } of workers) yield* eventually(call.get("k"), (value) => expect(value).toBe(written), 2_000)
  }
})

onRedis("a writer reads its own write while all 4 processes write and read that key", function* ({ spec }) {
  const workers = yield* fourProcesses(new Database(["k"]), { store: spec, mutex: {}, localTier: {} })
  const loops = [...workers, ...workers].map(({ call }) =>
    Effect.forEach(range(100), () => Effect.andThen(call.get("k"), call.writeThenGet("k"))),
  )
  const pairs = (yield* Effect.all(loops, together)).flat()
  expect(pairs.filter(([written, read]) => read! < written)).toEqual([])
})
