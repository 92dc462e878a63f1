import { Duration, Effect, Fiber } from "effect"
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
