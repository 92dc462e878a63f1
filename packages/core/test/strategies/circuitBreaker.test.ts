import { Pipeline, withCircuitBreaker } from "@seawall/core"
import { Effect, Fiber } from "effect"
import { expect } from "vitest"
import { after, makeTable, reasonOf, scenario, some, start } from "../support.ts"

const breaker = withCircuitBreaker({ failureRate: 0.5, minimumCalls: 2, window: 4, openFor: "10 seconds" })

scenario("it opens on failures, still serves hits, probes, and closes", function* () {
  const table = makeTable({ a: "v1", b: "v1" })
  const cache = yield* Pipeline.build(table.pipeline().pipe(breaker))
  yield* cache.get("a")
  table.failing = true
  const attempt = reasonOf(cache.get("b"))
  expect([yield* attempt, yield* attempt, yield* cache.get("a")]).toEqual(["down", "CircuitOpen", some("v1")])
  yield* after("10 seconds")
  expect([yield* attempt, yield* attempt]).toEqual(["down", "CircuitOpen"])
  table.failing = false
  yield* after("10 seconds")
  expect([yield* cache.get("b"), table.loads]).toEqual([some("v1"), 4])
})

scenario("timeouts count as failures, and callers who leave do not", function* () {
  const table = makeTable({}, 60_000)
  const cache = yield* Pipeline.build(table.pipeline({ loadTimeout: 100 }).pipe(breaker))
  for (const key of ["a", "b", "c"]) yield* Fiber.interrupt(yield* start(cache.get(key)))
  const callers = yield* Effect.forEach(["d", "e"], (key) => start(reasonOf(cache.get(key))))
  yield* after(100)
  expect(yield* Fiber.joinAll(callers)).toEqual(["LoadTimeout", "LoadTimeout"])
  expect(yield* reasonOf(cache.get("f"))).toBe("CircuitOpen")
})

scenario("a probe may load the other keys that it needs", function* () {
  const table = makeTable({ child: "c", parent: "p" })
  const lookup = (key) => Effect.tap(table.lookup(key), key === "child" ? cache.get("parent") : Effect.void)
  const cache = yield* Pipeline.build(table.pipeline({ lookup }).pipe(breaker))
  table.failing = true
  expect(yield* Effect.replicateEffect(reasonOf(cache.get("child")), 3)).toEqual(["down", "down", "CircuitOpen"])
  table.failing = false
  yield* after("10 seconds")
  expect(yield* cache.get("child")).toEqual(some("c"))
})

scenario("errors that isFailure leaves out neither open the breaker nor keep it closed", function* () {
  const lookup = (key) =>
    key.startsWith("ok") ? Effect.succeedNone : key === "defect" ? Effect.die(key) : Effect.fail(key)
  const breaker = withCircuitBreaker({ minimumCalls: 4, isFailure: (error) => error !== "suspended tenant" })
  const cache = yield* Pipeline.build(makeTable().pipeline({ lookup }).pipe(breaker))
  yield* Effect.replicateEffect(Effect.flip(cache.get("suspended tenant")), 100)
  yield* cache.get("ok")
  yield* Effect.forEach(["down", "suspended tenant", "defect", "down"], (key) => Effect.exit(cache.get(key)))
  expect(yield* reasonOf(cache.get("ok"))).toBe("CircuitOpen")
})
