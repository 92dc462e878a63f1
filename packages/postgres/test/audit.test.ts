import { Pipeline, withAudit, withLocalTier } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { startRedis } from "@seawall/servers"
import { Effect, Fiber, Layer, Schema } from "effect"
import { expect } from "vitest"
import { Postgres } from "../src/index.ts"
import { eventually, ITEMS, items, onPostgres, quietFor, range } from "./support.ts"

onPostgres(
  "an audit finds and repairs a change that nobody announced, and none among proper writes",
  function* ({ sql, run, psql }) {
    yield* run(`${ITEMS};\nINSERT INTO items SELECT generate_series(1, 40)`)
    const redis = yield* startRedis()
    const lookup = (id) => Effect.map(sql`SELECT price FROM items WHERE id = ${id}`, ([row]) => row.price)
    const prices = Pipeline.make({ name: "price", key: Schema.Int, value: Schema.Int, ttl: "1 hour", lookup })
    const inProcess = (pipeline) =>
      Effect.flatMap(Layer.build(RedisStore.layer({ url: redis.url, timeout: "10 seconds" })), (store) =>
        Effect.provide(Pipeline.build(pipeline.pipe(withAudit({ rate: 1 }))), store),
      )
    const caches = [yield* inProcess(prices), yield* inProcess(prices.pipe(withLocalTier()))]
    const total = (name) =>
      Effect.map(
        Effect.forEach(caches, ({ stats }) => stats),
        ([one, other]) => one[name] + other[name],
      )
    const raise = (id) => sql`UPDATE items SET price = price + 1 WHERE id = ${id}`

    yield* caches[1].get(1)
    yield* psql("UPDATE items SET price = 9 WHERE id = 1")
    expect(yield* caches[1].get(1)).toBe(1)
    yield* eventually(total("staleFound"), (found) => expect(found).toBe(1))
    expect(yield* Effect.forEach(caches, (cache) => cache.get(1))).toEqual([9, 9])

    // A change is announced by `write`, by `invalidate` after its COMMIT, or by a watcher.
    yield* Postgres.install(items)
    for (const cache of caches) {
      yield* Postgres.watch(items, {
        onRows: (rows) => cache.invalidateMany(rows.map(({ id }) => id)),
        onAll: cache.invalidateAll,
      })
    }
    const ways = [
      (id) => caches[0].write(id, raise(id)),
      (id) => Effect.andThen(raise(id), caches[1].invalidate(id)),
      raise,
    ]
    let writes = 0
    const writing = yield* Effect.forkScoped(
      Effect.forever(
        Effect.delay(
          Effect.suspend(() => ways[writes % 3](1 + (writes++ % 40))),
          3,
        ),
      ),
    )
    const read = (index) => Effect.delay(caches[index % 2].get(1 + ((index >> 1) % 40)), 2)
    const enough = Effect.map(total("audits"), (audits) => audits > 500 && writes > 50)
    yield* Effect.repeat(Effect.forEach(range(1, 400), read, { concurrency: 8 }), { until: () => enough })
    yield* Effect.andThen(Fiber.interrupt(writing), quietFor(1_500))
    expect(yield* total("staleFound")).toBe(1)
  },
)
