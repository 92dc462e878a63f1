import { Pipeline, Strategy, withDistributedMutex } from "@seawall/core"
import { Laws } from "@seawall/testkit"
import { Clock, Effect, Schedule, Schema, Semaphore } from "effect"
import { describe, expect, test } from "vitest"

const retry = Effect.succeed({
  load: (next) => (key) => Effect.retry(next(key), { times: 2, schedule: Schedule.spaced("2 seconds") }),
})

/** One load a second. A cache has three keys, so at most two others are ahead, and one that has just begun. */
const rateLimit = Effect.map(Semaphore.make(1), (turn) => ({
  load: (next) => (key) => Effect.andThen(turn.withPermit(Effect.sleep("1 second")), next(key)),
}))

const longerLife = Effect.succeed({
  lifetime: (next) => (value, key) => {
    const lifetime = next(value, key)
    return lifetime.freshMs > 0 ? { ...lifetime, freshMs: lifetime.freshMs + 5_000 } : lifetime
  },
})

/** Gives an answer again for half a second from when it was asked for, whatever changes. */
const microCache = Effect.map(Clock.Clock, (clock) => {
  const recent = new Map()
  return {
    // This keeps its copies from lookups. Otherwise the lags of an inner and an outer cache would add up.
    changed: () => {},
    get: (next) => (key) =>
      Effect.suspend(() => {
        const now = clock.currentTimeMillisUnsafe()
        if (recent.get(key)?.until > now) return Effect.succeed(recent.get(key).value)
        return Effect.tap(next(key), (value) => Effect.sync(() => recent.set(key, { value, until: now + 500 })))
      }),
  }
})

describe.each([
  ["a retry", retry, { delay: "2 seconds" }, { delay: 10 }, ["progress", "isolation"]],
  ["a rate limit", rateLimit, { delay: "3 seconds" }, { delay: 10 }, ["progress"]],
  ["a longer life", longerLife, { longerLife: "5 seconds" }, { longerLife: "1 second" }, ["boundedAge"]],
  ["a copy that lags", microCache, { lag: 500 }, { lag: 20 }, ["freshness", "noFalseAbsence", "boundedAge"]],
])("%s", (_, hooks, bounds, tooSmall, laws) => {
  const check = (bounds) =>
    Laws.check({
      pipeline: (base) => base.pipe(withDistributedMutex(), Strategy.make({ name: "mine", bounds, hooks })),
      runs: 100,
      shrink: false,
    })

  test("passes with its bounds declared", async () => {
    expect((await Effect.runPromise(check(bounds))).laws).toHaveLength(6)
  })

  test.each([[undefined], [tooSmall]])("breaks a law with the bounds %j", async (bounds) => {
    expect(laws).toContain((await Effect.runPromise(Effect.flip(check(bounds)))).law)
  })
})

test("bounds are described in milliseconds, and bad ones are refused by name", () => {
  const base = Pipeline.make({ name: "n", value: Schema.String, ttl: 1, lookup: Effect.succeed })
  const described = (bounds) => Pipeline.describe(base.pipe(Strategy.make({ name: "mine", bounds, hooks: retry })))
  expect(described({ lag: "1 second" })[0].bounds).toEqual({ delayMs: 0, longerLifeMs: 0, lagMs: 1_000 })
  expect(described(undefined)).toEqual([{ name: "mine", options: {} }])
  expect(() => described({ delay: -1 })).toThrow('Strategy "mine": bounds.delay must be a duration')
  expect(() => described({ delayMs: 5 })).toThrow('must be "delay" or "longerLife" or "lag"')
  expect(() => described(5)).toThrow("an object of durations")
})
