import { Pipeline } from "@seawall/core"
import { Effect, Schema } from "effect"
import { expect } from "vitest"
import { range } from "./support/scenario.ts"
import { onRedis } from "./support/stores.ts"

onRedis("a getMany of 1,500 keys that is retried at once after its timeout finds the source well", function* (store) {
  let stalled = true
  const lookup = (id: number) => (stalled ? Effect.never : Effect.succeed(id))
  const cache = yield* store.build(
    Pipeline.make({ name: "row", key: Schema.Int, value: Schema.Int, ttl: "1 hour", loadTimeout: "4 seconds", lookup }),
  )
  const ids = range(1_500)
  expect((yield* Effect.flip(cache.getMany(ids))).reason._tag).toBe("LoadTimeout")
  stalled = false
  expect(yield* cache.getMany(ids)).toEqual(ids)
})
