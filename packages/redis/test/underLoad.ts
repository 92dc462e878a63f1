import { withDistributedMutex, withLocalTier } from "@seawall/core"
import { until } from "@seawall/servers"
import { Effect, Fiber } from "effect"
import { expect } from "vitest"
import { eventually, keysOf, makeSource, openCache, untilCaching } from "./support.ts"

export const KEYS = keysOf(60)

/** Two nodes read and write while `fault` runs. A failed get fails the test, and so does an old value afterwards. */
export const underLoad = Effect.fnUntraced(function* (layer, fault) {
  const source = makeSource()
  const strategies = [withDistributedMutex()]
  const nodes = [
    yield* openCache(layer, source, { strategies }),
    yield* openCache(layer, source, { strategies: [...strategies, withLocalTier()] }),
  ]
  let running = true
  let gets = 0
  let writes = 0
  const repeat = (step) => Effect.forkScoped(Effect.repeat(Effect.delay(step, 5), { while: () => running }))
  const fibers = yield* Effect.all([
    ...nodes.map((node) => repeat(Effect.map(node.getMany(KEYS), ({ length }) => (gets += length)))),
    ...nodes.map((node) =>
      repeat(
        Effect.suspend(() => {
          const key = KEYS[++writes % KEYS.length]
          return Effect.catchReason(
            node.write(key, source.set(key, `v${writes}`)),
            "CacheError",
            "StoreUnavailable",
            () => Effect.void,
          )
        }),
      ),
    ),
  ])

  yield* until("every key to be written", () => writes > KEYS.length)
  const before = gets
  yield* fault
  // Writes stop with the fault, so that none can hide an old value by overwriting it.
  running = false
  yield* Fiber.joinAll(fibers)
  expect(gets).toBeGreaterThan(before)

  const truth = yield* Effect.forEach(KEYS, source.lookup)
  // The newcomer is on the new primary, where the values are right once both writers have followed and replayed.
  for (const node of [yield* openCache(layer, source), ...nodes]) {
    yield* eventually(
      "the new values",
      Effect.map(node.getMany(KEYS), (values) => values.join() === truth.join()),
    )
    yield* untilCaching(node, KEYS)
  }
  for (const node of nodes) expect(yield* node.getMany(KEYS)).toEqual(truth)
})
