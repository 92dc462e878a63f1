import { Effect, Fiber } from "effect"
import { expect } from "vitest"
import { numbers, poolOf } from "./support/postgres.ts"
import { eventually, range, together } from "./support/scenario.ts"
import { onRedis } from "./support/stores.ts"

for (const [keys, count] of Object.entries({ "one hot key": 1, "keys that never come twice": Infinity })) {
  onRedis(`a burst on 50 transactions a second holds none up for much over a second, with ${keys}`, function* (store) {
    const sql = yield* poolOf(10)
    const { build } = yield* store.node
    const select = (id) => Effect.map(sql`SELECT ${id}::int AS id`, ([row]) => row.id)
    const [users, plans] = [yield* build(numbers("user", select)), yield* build(numbers("plan", select))]
    const pages = yield* build(numbers("page", (id) => Effect.zipWith(users.get(id), plans.get(id), (a, b) => a + b)))
    let sent = 0
    const request = Effect.gen(function* () {
      const [id, began] = [sent++ % count, performance.now()]
      expect(yield* sql.withTransaction(pages.get(id))).toBe(2 * id)
      return performance.now() - began
    })
    const steadily = (times) => Effect.replicateEffect(Effect.tap(Effect.forkScoped(request), Effect.sleep(20)), times)

    yield* Effect.forEach(range(10), () => sql.withTransaction(sql`SELECT pg_sleep(0.3)`), together)
    yield* Effect.all([pages.get(0), users.invalidate(0), plans.invalidate(0)])
    // Twice the pool shows a second wait. Each request beyond that only adds its CPU time to the last one's.
    const burst = yield* Effect.replicateEffect(Effect.forkScoped(request), 20)
    const took = yield* Effect.timeout(
      Effect.flatMap(steadily(140), (later) => Fiber.joinAll([...burst, ...later])),
      5_000,
    )
    expect(Math.max(...took), "the pool was full").toBeGreaterThan(900)
    expect(Math.max(...took)).toBeLessThan(2_000)
    // The queue drains at the speed of the CPU, so the requests go on until it has.
    const later = Effect.andThen(steadily(10), () => pages.getSuccess((sent - 5) % count))
    yield* eventually(later, ({ _tag }) => expect(_tag, "loads are stored again").toBe("Some"), 5_000)
  })
}
