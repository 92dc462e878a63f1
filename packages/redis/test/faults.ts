import { RedisStore } from "@seawall/redis"
import { startProxy, startRedis } from "@seawall/servers"
import { Effect } from "effect"
import { expect } from "vitest"
import { ask, makeSource } from "./support.ts"

/** What is logged of an outage that ends. */
export const OUTAGE = [
  expect.stringMatching(/^Warn: Redis is unavailable: /),
  expect.stringMatching(/^Info: Redis is back/),
]

// Each fault keeps Redis's data, so that only Seawall can be the reason why an old value is gone.
const faults = {
  killed: (redis) => ({ begin: Effect.andThen(ask(redis, "SAVE"), redis.kill), end: redis.restart }),
  frozen: (redis) => ({ begin: redis.freeze, end: redis.thaw }),
  "silently cut off": (_, proxy) => ({ begin: proxy.blackHole(), end: proxy.heal }),
}

export const FAULTS = Object.keys(faults)

/** A server and its store's Layer, with the way to begin and end one of those faults. */
export const struckBy = Effect.fnUntraced(function* (kind) {
  const redis = yield* startRedis()
  const proxy = yield* startProxy(redis)
  const layer = RedisStore.layer({ url: kind === "silently cut off" ? proxy.url : redis.url })
  return { layer, source: makeSource(), ...faults[kind](redis, proxy) }
})

/** Redis answers nothing for this long. */
export const stall = (redis, millis) =>
  Effect.andThen(redis.freeze, Effect.forkScoped(Effect.delay(redis.thaw, millis)))
