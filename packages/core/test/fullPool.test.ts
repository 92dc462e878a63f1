import { Pipeline } from "@seawall/core"
import { Clock, Effect, Fiber, Schema } from "effect"
import { expect } from "vitest"
import { after, makePool, scenario, start } from "./support.ts"

const numbers = (name, lookup) =>
  Pipeline.build(Pipeline.make({ name, key: Schema.Int, value: Schema.Int, ttl: "1 hour", lookup }))

const timed = Effect.fnUntraced(function* (effect) {
  const began = yield* Clock.currentTimeMillis
  yield* effect
  return (yield* Clock.currentTimeMillis) - began
})

for (const [keys, count] of Object.entries({ "one hot key": 1, "keys that never come twice": Infinity })) {
  scenario(`a burst on 50 transactions a second holds none up for much over a second, with ${keys}`, function* () {
    const { withTransaction, query } = makePool(10)
    const [users, plans] = yield* Effect.forEach(["user", "plan"], (name) => numbers(name, (id) => query(2, id)))
    const pages = yield* numbers("page", (id) => Effect.andThen(users.get(id), plans.get(id)))
    let sent = 0
    const send = Effect.suspend(() => Effect.forkScoped(timed(withTransaction(pages.get(sent++ % count)))))
    const requests = yield* Effect.replicateEffect(send, 40)
    for (let tick = 0; tick < 200; tick++) requests.push(yield* Effect.tap(send, after(20)))
    yield* after("1 minute")

    const took = yield* Fiber.joinAll(requests)
    expect(Math.max(...took)).toBeLessThan(1_200)
    expect(Math.max(...took.slice(-100))).toBeLessThan(25)
    expect((yield* pages.getSuccess((sent - 1) % count))._tag).toBe("Some")
  })
}

scenario("the gets of one transaction wait a second in all", function* () {
  const { withTransaction, query } = makePool(1)
  const rows = yield* numbers("row", (id) => query(2, id))
  const pause = Effect.sleep("2 seconds")
  const request = yield* start(
    withTransaction(Effect.forEach([1, 2, 3], (id) => Effect.tap(timed(rows.get(id)), pause))),
  )
  yield* after("1 minute")
  expect(yield* Fiber.join(request)).toEqual([1_002, 27, 27])
})

scenario("a query that is merely slow makes no other transaction less patient", function* () {
  const { withTransaction, query } = makePool(10)
  const rows = yield* numbers("row", (ms) => query(ms, ms))
  yield* Effect.andThen(start(withTransaction(rows.get(1_500))), after(2_600))
  const { loads } = yield* rows.stats
  yield* Effect.andThen(start(withTransaction(rows.get(300))), after(1_000))
  expect((yield* rows.stats).loads - loads).toBe(1)
})
