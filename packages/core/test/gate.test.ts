import { Pipeline, Strategy, withLocalTier } from "@seawall/core"
import { Effect, Fiber, Option, Schema } from "effect"
import { expect } from "vitest"
import { after, makeTable, node, none, scenario, some, start } from "./support.ts"

// None of these strategies knows that a lookup may be its caller.
const strategy = (hooks) => Strategy.make({ name: "mine", hooks: Effect.sync(hooks) })

const memo = (memory) => (next) => (key, id, stale) =>
  memory.has(key)
    ? Effect.succeed(memory.get(key))
    : Effect.tap(next(key, id, stale), (answer) => Effect.sync(() => memory.set(key, answer)))

/** A cache with the strategy, and one whose lookup reads it. */
const nested = Effect.fnUntraced(function* (hooks, ...outerStrategies) {
  const table = makeTable()
  const inner = yield* Pipeline.build(table.pipeline().pipe(strategy(hooks)))
  const outer = yield* Pipeline.build(table.pipeline({ name: "outer", lookup: inner.get }).pipe(...outerStrategies))
  return { table, inner, outer }
})

scenario("a miss hook that serves stale entries is shown none inside a lookup", function* () {
  const { table, inner, outer } = yield* nested(() => ({
    lifetime: (next) => (value, key) => ({ ...next(value, key), staleMs: 600_000 }),
    miss: (next) => (key, id, stale) => (stale ? Effect.succeed(stale) : next(key, id, stale)),
  }))
  yield* inner.get("a")
  yield* table.update("a", "v2")
  yield* after("2 minutes")
  expect([yield* inner.get("a"), yield* outer.get("a")]).toEqual([some("v1"), some("v2")])
})

for (const [name, hooks] of Object.entries({
  "a read hook": () => ({ read: memo(new Map()) }),
  "a miss hook": () => ({ miss: memo(new Map()) }),
  "a read hook that follows the feed": () => ({ read: memo(new Map()), changed: () => {} }),
  "a get hook that follows the feed": () => ({ get: memo(new Map()), changed: () => {} }),
})) {
  scenario(`the copies of ${name} do not reach a lookup`, function* () {
    const { table, inner, outer } = yield* nested(hooks)
    yield* inner.get("a")
    yield* inner.write("a", table.update("a", "v2"))
    expect(yield* outer.get("a")).toEqual(some("v2"))
  })
}

for (const hook of ["get", "read", "miss"]) {
  scenario(`a ${hook} hook that covers a failure does not cover it for a lookup`, function* () {
    const entry = { value: some("placeholder"), freshUntil: Infinity, expiresAt: Infinity, loadMs: 0, origin: "store" }
    const cover = Effect.orElseSucceed(() => (hook === "get" ? entry.value : entry))
    const { table, inner, outer } = yield* nested(() => ({
      [hook]:
        (next) =>
        (...args) =>
          cover(next(...args)),
    }))
    table.failing = true
    expect(yield* inner.get("a")).toEqual(some("placeholder"))
    expect(yield* Effect.flip(outer.get("a"))).toBe("down")
  })
}

scenario("a get hook that covers a failure with another key's value does not cover it for a lookup", function* () {
  const { inner, outer } = yield* nested(() => ({
    get: (next) => (key) => Effect.catch(next(key), () => next("a")),
    load: (next) => (key) => (key === "a" ? next(key) : Effect.fail("down")),
  }))
  expect(yield* inner.get("b")).toEqual(some("v1"))
  expect(yield* Effect.flip(outer.get("b"))).toBe("down")
})

scenario("a get hook still guards, retries and transforms inside a lookup, and its result is stored", function* () {
  const { table, outer } = yield* nested(() => ({
    get: (next) => (key) =>
      key === "secret"
        ? Effect.fail("forbidden")
        : next(key).pipe(
            Effect.tapError(() => Effect.sync(() => (table.failing = false))),
            Effect.retry({ times: 1 }),
            Effect.map(Option.map((text) => text.toUpperCase())),
          ),
  }))
  table.failing = true
  expect(yield* Effect.flip(outer.get("secret"))).toBe("forbidden")
  expect([yield* outer.get("a"), yield* outer.get("a")]).toEqual([some("V1"), some("V1")])
  expect(yield* outer.stats).toMatchObject({ storeHits: 1 })
})

scenario("nothing made from a get hook's own answer is stored, through any depth", function* () {
  const impatient = Effect.timeoutOrElse({ duration: 10, orElse: () => Effect.succeed(some("placeholder")) })
  const { table, outer } = yield* nested(() => ({ get: (next) => (key) => impatient(next(key)) }), withLocalTier())
  const outermost = yield* Pipeline.build(table.pipeline({ name: "outermost", lookup: outer.get }))
  table.latency = 50
  const caller = yield* start(outermost.get("a"))
  yield* after(10)
  expect(yield* Fiber.join(caller)).toEqual(some("placeholder"))
  table.latency = 0
  yield* after(50)
  expect(yield* outermost.get("a")).toEqual(some("v1"))
})

scenario("a row that a get hook hides stays hidden from a lookup", function* () {
  const { outer } = yield* nested(() => ({ get: () => () => Effect.succeed(none) }))
  expect(yield* outer.get("a")).toEqual(none)
})

scenario("a slot that does not decode is passed over and replaced", function* () {
  const table = makeTable()
  const numbers = yield* node(table.pipeline({ value: Schema.Int, version: 1, lookup: () => Effect.succeed(1) }))
  const rows = yield* node(table.pipeline({ version: 1 }))
  yield* numbers.get("a")
  expect(yield* rows.get("a")).toEqual(some("v1"))
  expect(rows.link.operations).toEqual(["Claim", "Claim", "Commit"])
})
