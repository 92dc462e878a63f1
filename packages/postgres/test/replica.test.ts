import { PgClient } from "@effect/sql-pg"
import { CacheWriter, Pipeline, Tags, withDistributedMutex, withLocalTier } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { startRedis, startReplica } from "@seawall/servers"
import { Effect, Layer, Redacted, Schema } from "effect"
import { expect, it } from "vitest"
import { clientOf, eventually, postgres, scenario, shared } from "./support.ts"

const servers = shared(
  Effect.gen(function* () {
    const primary = yield* postgres
    yield* primary.psql("CREATE TABLE prices AS SELECT id, 1 AS price FROM generate_series(1, 4) id")
    const connect = ({ url }) => clientOf(PgClient.layer({ url: Redacted.make(url) }))
    return {
      sql: yield* connect(primary),
      replica: yield* connect(yield* startReplica(primary, 200)),
      redis: yield* startRedis(),
    }
  }),
)

const inProcess = (redis, effect) =>
  Effect.flatMap(Layer.build(RedisStore.layer({ url: redis.url, timeout: "10 seconds" })), (store) =>
    Effect.provide(effect, store),
  )

/** Writes a row while another process reads it from the replica, and gives each read until one is a hit after `afterMs`. */
const readsAfter = Effect.fnUntraced(function* (id, write, afterMs) {
  const { sql, replica, redis } = yield* servers
  const priceOf = (id) => Effect.map(replica`SELECT price FROM prices WHERE id = ${id}`, ([row]) => row.price)
  const options = { name: "price", key: Schema.Int, value: Schema.Int, ttl: "1 hour", lookup: priceOf }
  const prices = Pipeline.make({ ...options, tags: (_, id) => [`price:${id}`] }).pipe(
    withDistributedMutex(),
    withLocalTier(),
  )
  const reader = yield* inProcess(redis, Pipeline.build(prices))
  yield* reader.get(id)
  yield* inProcess(redis, write(sql`UPDATE prices SET price = 2 WHERE id = ${id}`))
  const written = performance.now()
  const reads = []
  do {
    const [at, { loads }] = [performance.now() - written, yield* reader.stats]
    reads.push({ at, price: yield* reader.get(id), hit: (yield* reader.stats).loads === loads })
    yield* Effect.sleep(5)
  } while (reads.at(-1).at < afterMs || !reads.at(-1).hit)
  yield* eventually(priceOf(id), (price) => expect(price).toBe(2))
  return reads
})

const writers = {
  key: (id, holdFor) => (update) =>
    Effect.flatMap(CacheWriter.make({ name: "price", key: Schema.Int, holdFor }), (writer) => writer.write(id, update)),
  tag: (id, holdFor) => (update) => Effect.flatMap(Tags.make({ holdFor }), (tags) => tags.write(`price:${id}`, update)),
}

Object.entries(writers).forEach(([what, writer], index) =>
  scenario(
    it,
    `a replica 200 ms behind pins the old row, unless the writer of its ${what} has holdFor`,
    servers,
    function* () {
      const pinned = yield* readsAfter(1 + 2 * index, writer(1 + 2 * index, 0), 500)
      expect(pinned.at(-1).price).toBe(1)

      const held = yield* readsAfter(2 + 2 * index, writer(2 + 2 * index, "1 second"), 2_000)
      const pricesFrom = (millis) => [...new Set(held.filter(({ at }) => at >= millis).map(({ price }) => price))]
      expect([pricesFrom(0), pricesFrom(1_000)]).toEqual([[1, 2], [2]])
      expect(held.filter(({ at, hit }) => at >= 2_000 && !hit)).toEqual([])
    },
  ),
)
