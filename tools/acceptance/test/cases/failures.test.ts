import {
  type Cache,
  Pipeline,
  withBulkhead,
  withCircuitBreaker,
  withDistributedMutex,
  withLocalTier,
  withLogicalExpiry,
} from "@seawall/core"
import { Effect, Exit, Fiber, Option, Schema, Scope } from "effect"
import { expect } from "vitest"
import { Database, DatabaseDown } from "../../src/harness/Database.ts"
import { rows, untilCounted } from "../support/caches.ts"
import { defectOf, eventually, logs } from "../support/scenario.ts"
import { onEachStore } from "../support/stores.ts"

// A lease that was left behind would outlast every test.
const mutex = withDistributedMutex({ lease: "1 hour" })

const givingUp: Record<string, () => Effect.Effect<never, DatabaseDown>> = {
  "interrupts itself": () => Effect.interrupt,
  "throws before it makes an Effect": () => JSON.parse("{"),
  dies: () => Effect.die("broken"),
  fails: () => new DatabaseDown(),
  "awaits a rejected promise": () => Effect.promise(() => Promise.reject(new Error("broken"))),
  "joins an interrupted fiber": () => Effect.flatMap(Effect.forkChild(Effect.interrupt), Fiber.join),
  "returns no Effect": () => undefined as never,
  "never ends": () => Effect.never,
}

for (const [fault, giveUp] of Object.entries(givingUp)) {
  onEachStore(`when a lookup ${fault} on its first call, that get fails and the next has the value`, function* (store) {
    for (const nextAsker of ["same", "other"]) {
      let calls = 0
      const pipeline = Pipeline.make({
        name: nextAsker,
        value: Schema.Int,
        ttl: "1 hour",
        loadTimeout: 200,
        lookup: () => (++calls === 1 ? giveUp() : Effect.succeed(7)),
      }).pipe(mutex, withBulkhead({ concurrency: 1, queue: 0 }), withCircuitBreaker(), withLocalTier())
      const [same, other] = [yield* store.build(pipeline), yield* store.build(pipeline)]

      const exit = yield* Effect.exit(same.get("k"))
      expect(Exit.isFailure(exit) && !Exit.hasInterrupts(exit), `${exit}`).toBe(true)
      expect(yield* (nextAsker === "same" ? same : other).get("k")).toBe(7)
      expect(calls).toBe(2)
    }
  })
}

onEachStore("a lookup that asks for its own key dies with a clear message", function* (store) {
  const lookup = (key: string): Effect.Effect<number, unknown> => cache.get(key === "a" ? "b" : "a")
  const cache: Cache<string, number, unknown> = yield* store.build(
    Pipeline.make({ name: "loop", value: Schema.Int, ttl: "1 hour", lookup }).pipe(mutex),
  )
  expect(yield* defectOf(cache.get("a"))).toMatch(/"loop".*its own key/)
})

onEachStore("when A is interrupted, B has the value from the load that A began", function* (store) {
  const database = new Database(["k"])
  const cache = yield* store.build(rows(database).pipe(mutex, withLocalTier()))
  const gate = database.holdNextQuery()
  const a = yield* Effect.forkChild(cache.get("k"))
  yield* gate.reached
  const b = yield* Effect.forkChild(cache.get("k"))
  const c = yield* Effect.forkChild(cache.getMany(["k"]))
  yield* untilCounted(cache, "misses", 3)

  yield* Fiber.interrupt(a)
  expect(yield* Effect.timeoutOption(cache.get("k"), 10)).toEqual(Option.none())
  yield* gate.open
  expect([yield* Fiber.join(b), ...(yield* Fiber.join(c))]).toEqual([Option.some(1), Option.some(1)])
  expect(database.queries).toBe(1)
})

for (const [leaving, outcome, queries] of [
  ["is interrupted", "goes on", 1],
  ["closes its cache", "stops", 2],
] as const) {
  onEachStore(`when A ${leaving}, its load ${outcome} and B on another node has the value`, function* (store) {
    const database = new Database(["k"])
    const scope = yield* Scope.fork(yield* Effect.scope)
    const first = yield* Scope.provide(store.build(rows(database).pipe(mutex)), scope)
    const second = yield* store.build(rows(database).pipe(mutex))
    const gate = database.holdNextQuery()
    const a = yield* Effect.forkChild(first.get("k"))
    yield* gate.reached
    const b = yield* Effect.forkChild(second.get("k"))
    yield* untilCounted(second, "leaseWaits", 1)

    yield* leaving === "is interrupted" ? Effect.andThen(Fiber.interrupt(a), gate.open) : Scope.close(scope, Exit.void)
    expect(yield* Fiber.join(b)).toEqual(Option.some(1))
    expect(database).toMatchObject({ queries, mostAtOnce: 1, running: 0 })
  })
}

onEachStore("a caller who leaves at any step of a get leaves no lease behind", function* (store) {
  const database = new Database()
  database.whileQuerying = () => Effect.yieldNow
  const [first, second] = [
    yield* store.build(rows(database).pipe(mutex)),
    yield* store.build(rows(database).pipe(mutex)),
  ]
  for (let steps = 0; steps < 60; steps++) {
    database.rows.set(`${steps}`, 1)
    const fiber = yield* Effect.forkChild(first.get(`${steps}`))
    for (let step = 0; step < steps; step++) yield* Effect.yieldNow
    yield* Fiber.interrupt(fiber)
    expect(yield* Effect.timeout(second.get(`${steps}`), "10 seconds")).toEqual(Option.some(1))
  }
})

// An unhandled rejection fails the whole run, so these need no assertion about one.
for (const fault of ["fails", "dies", "interrupts itself", "never ends"]) {
  onEachStore(`when a reload ${fault}, readers keep the old value, and it backs off and recovers`, function* (store) {
    const database = new Database(["k"])
    const pipeline = rows(database, { loadTimeout: 200 }).pipe(mutex, withLogicalExpiry({ staleFor: "1 hour" }))
    const cache = yield* store.build(pipeline)
    yield* cache.get("k")
    const attempts: Array<number> = []
    database.whileQuerying = () => (attempts.push(performance.now()) === 1 ? givingUp[fault]!() : Effect.void)
    yield* database.update("k")
    yield* cache.expire("k")

    const seen = new Set<number>()
    while (!seen.has(2)) seen.add(Option.getOrThrow(yield* Effect.delay(cache.get("k"), 5)))
    expect([...seen]).toEqual([1, 2])
    expect(attempts).toHaveLength(2)
    expect(attempts[1]! - attempts[0]!).toBeGreaterThan(900)
    yield* eventually(
      () => logs,
      (lines) => expect(lines).toEqual([expect.stringMatching(/row.*reload failed/)]),
    )
  })
}
