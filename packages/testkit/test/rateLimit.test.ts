// A worked example: a strategy and a law of one's own, from public imports alone.
import { Strategy } from "@seawall/core"
import { Laws } from "@seawall/testkit"
import { Clock, Effect, Semaphore } from "effect"
import { expect, test } from "vitest"

const withRateLimit = (everyMs: number) =>
  Strategy.make({
    name: "rateLimit",
    // A run has three keys, so a load waits for three turns at most.
    bounds: { delay: 3 * everyMs },
    hooks: Effect.map(Semaphore.make(1), (queue) => {
      let nextAt = 0
      const turn = Effect.gen(function* () {
        const waitMs = nextAt - (yield* Clock.currentTimeMillis)
        if (waitMs > 0) yield* Effect.sleep(waitMs)
        nextAt = (yield* Clock.currentTimeMillis) + everyMs
      })
      return { load: (next) => (key) => Effect.andThen(queue.withPermit(turn), next(key)) }
    }),
  })

const spaced = Laws.make("spaced", ({ lookups, faults }) => {
  for (const { node, began } of lookups) {
    const isRecent = (event: { node?: string | undefined; began: number }) =>
      event.node === node && event.began < began && event.began > began - 199
    const restarted = faults.some((fault) => ["crash", "stop"].includes(fault.kind) && isRecent(fault))
    if (lookups.some(isRecent) && !restarted) return { message: `${node} began two lookups within 200 ms.`, to: began }
  }
  return undefined
})

test("a rate limit keeps the six laws and its own", async () => {
  const check = Laws.check({ pipeline: withRateLimit(200), laws: (promised) => [...promised, spaced], runs: 60 })
  expect((await Effect.runPromise(check)).laws).toHaveLength(7)
})

test("its own law catches a limit that is too loose", async () => {
  const check = Laws.check({ pipeline: withRateLimit(100), laws: [spaced], shrink: false })
  expect((await Effect.runPromise(Effect.flip(check))).law).toBe("spaced")
})
