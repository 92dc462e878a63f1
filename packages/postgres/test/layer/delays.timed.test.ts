/** The bounds on how long a write waits, and on how long another client's change takes. */
import { withLocalTier } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { startRedis } from "@seawall/servers"
import { Duration, Effect } from "effect"
import { expect, it } from "vitest"
import { eventually, newDatabase, range, scenario } from "../support.ts"
import { priceOf, SHOP, startProcess, storeOf } from "./support.ts"

const millisOf = (effect) => Effect.map(Effect.timed(effect), ([took]) => Duration.toMillis(took))

scenario(
  it,
  "a write waits for a pass, never a second, and not for a store that is down",
  newDatabase,
  function* (given) {
    yield* given.run(`${SHOP};\nCREATE VIEW shown AS SELECT id, price FROM products`)
    const redis = yield* startRedis()
    const { sql, inner, cache } = yield* startProcess(
      given.sql,
      yield* storeOf(RedisStore.layer({ url: redis.url, timeout: 2_000 })),
    )
    const prices = yield* cache(priceOf, { strategies: [withLocalTier()] })
    const setPrice = (client, price) => client`UPDATE products SET price = ${price} WHERE id = 1`

    // A write that gave up would have taken the other key's copy away.
    yield* prices.warm(2)
    const before = yield* prices.stats
    for (const price of range(1, 10)) yield* Effect.andThen(setPrice(sql, price), prices.get(2))
    expect((yield* prices.stats).localHits - before.localHits).toBe(10)

    const shown = yield* cache((_, id) => sql`SELECT price FROM shown WHERE id = ${id}`.valuesUnprepared)
    yield* Effect.andThen(
      shown.warm(1),
      inner`CREATE OR REPLACE VIEW shown AS SELECT id, -price AS price FROM products`,
    )
    yield* eventually(shown.get(1), (rows) => expect(rows).toEqual([[-10]]), 2_000)

    yield* Effect.andThen(prices.warm(1), redis.freeze)
    expect(yield* millisOf(setPrice(sql, 11))).toBeLessThan(1_200)
    yield* redis.kill
    yield* given.logged("the cache's store is down")
    const waits = yield* Effect.forEach(range(12, 21), (price) => millisOf(setPrice(sql, price)))
    expect([waits.sort((a, b) => a - b)[5] < 100, yield* prices.get(1)]).toEqual([true, 21])
  },
)
