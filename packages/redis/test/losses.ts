import { Effect } from "effect"
import { expect } from "vitest"
import { keysOf, untilRejecting } from "./support.ts"

export const WRITTEN = keysOf(50)
export const UNTOUCHED = keysOf(200, "u")
const ALL = [...WRITTEN, "new", ...UNTOUCHED]
export const OPTIONS = { timeout: "1 second" }

export const loadsOf = (cache, keys) =>
  Effect.gen(function* () {
    const before = (yield* cache.stats).loads
    yield* cache.getMany(keys)
    return (yield* cache.stats).loads - before
  })

/** Reads without a break until caching has resumed, and allows no wrong answer on the way. */
export const staysRight = Effect.fnUntraced(function* (rows, cache) {
  while ((yield* loadsOf(cache, WRITTEN)) > 0 || !cache.namespace.link().reachable) {
    expect(yield* cache.getMany([...WRITTEN, "new"])).toEqual(rows.truth([...WRITTEN, "new"]))
    yield* Effect.yieldNow
  }
  yield* untilRejecting(cache)
  expect(yield* cache.getMany(ALL)).toEqual(rows.truth(ALL))
})
