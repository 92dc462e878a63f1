import { withLocalTier } from "@seawall/core"
import { startRedis } from "@seawall/servers"
import { Effect } from "effect"
import { expect } from "vitest"
import { Database } from "../src/harness/Database.ts"
import { rows, untilLocal } from "./support/caches.ts"
import { keysUpTo, quietFor, scenario } from "./support/scenario.ts"
import { redisStoreOn } from "./support/stores.ts"

scenario('with Redis killed, 100 hot keys cost at most 60 loads a second, and with "serve" none', function* () {
  const store = redisStoreOn(yield* startRedis())
  const keys = keysUpTo(100)
  const hot = Effect.fnUntraced(function* (name, options?) {
    const database = new Database(keys)
    const cache = yield* store.build(rows(database, { name }).pipe(withLocalTier(options)))
    for (const key of keys) yield* untilLocal(cache, key)
    Object.assign(database, { queries: 0, whileQuerying: () => Effect.sleep(20) })
    // Each round is on its own, so that gets go on coming while a key loads.
    const read = Effect.forever(Effect.andThen(Effect.forkScoped(cache.getMany(keys)), Effect.sleep(5)))
    return { database, read }
  })
  const [brief, serve] = [yield* hot("brief"), yield* hot("serve", { whenCutOff: "serve" })]

  yield* store.server.kill
  const killedAt = performance.now()
  yield* Effect.raceAllFirst([brief.read, serve.read, quietFor(7_000)])
  const seconds = (performance.now() - killedAt) / 1_000
  expect(brief.database.queries).toBeGreaterThanOrEqual(200)
  expect(brief.database.queries / seconds).toBeLessThanOrEqual(60)
  expect(serve.database.queries).toBe(0)
})
