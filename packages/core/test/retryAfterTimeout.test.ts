import { Pipeline } from "@seawall/core"
import { Effect, Fiber } from "effect"
import { expect } from "vitest"
import { after, makeTable, reasonOf, scenario, some, start } from "./support.ts"

const keys = Array.from({ length: 60 }, (_, index) => `k${index}`)
const stalled = () => makeTable(Object.fromEntries(keys.map((key) => [key, "v1"])), 3_600_000)

const caches = {
  "its own": (table) => Pipeline.build(table.pipeline({ loadTimeout: 2_000 })),
  "a batch's": (table) => {
    const lookupMany = (ids) =>
      Effect.as(
        table.lookup(ids[0]),
        ids.map((id) => [id, some("v1")]),
      )
    return Pipeline.build(table.pipeline({ loadTimeout: 2_000, lookup: undefined, lookupMany }))
  },
  "an inner cache's": (table) =>
    Effect.flatMap(Pipeline.build(table.pipeline({ loadTimeout: 2_000 })), (inner) =>
      Pipeline.build(table.pipeline({ name: "outer", lookup: inner.get })),
    ),
}

for (const [whose, build] of Object.entries(caches)) {
  scenario(`a retry is not failed by ${whose} timeout, of loads that began a little after the first`, function* () {
    const table = stalled()
    const cache = yield* build(table)
    const recover = Effect.sync(() => (table.latency = 0))
    const first = Effect.andThen(reasonOf(cache.getMany(keys.slice(0, 40))), recover)
    const retried = yield* start(Effect.andThen(first, cache.getMany(keys)))
    yield* after(300)
    const rest = yield* start(reasonOf(cache.getMany(keys.slice(40))))
    yield* Effect.all([after(1_700), after(300), after(1)])
    expect([yield* Fiber.join(rest), yield* Fiber.join(retried)]).toEqual(["LoadTimeout", keys.map(() => some("v1"))])
  })
}

scenario("nor by the next timeout of a lookup that would not stop", function* () {
  const table = makeTable({ a: "v1" }, 4_500)
  const lookup = (key) => Effect.uninterruptible(table.lookup(key))
  const cache = yield* Pipeline.build(table.pipeline({ loadTimeout: 2_000, lookup }))
  yield* Effect.andThen(start(Effect.exit(cache.get("a"))), after(3_900))
  table.latency = 0
  const late = yield* start(cache.get("a"))
  yield* after(600)
  expect(yield* Fiber.join(late)).toEqual(some("v1"))
})

scenario("a get that came early shares the timeout, and one that came late waits for one more at most", function* () {
  const cache = yield* caches["its own"](stalled())
  const gets = yield* Effect.replicateEffect(Effect.tap(start(reasonOf(cache.get("k0"))), after(600)), 3)
  const ended = () => gets.map((get) => get.pollUnsafe()?.value)
  yield* after(200)
  expect(ended()).toEqual(["LoadTimeout", "LoadTimeout", undefined])
  yield* after(2_000)
  expect(ended()).toEqual(["LoadTimeout", "LoadTimeout", "LoadTimeout"])
})
