import { Effect } from "effect"
import { describe, expect, it } from "vitest"
import { product } from "../src/product.ts"
import { checkCounts, makeValueCheck } from "../src/worker/checks.ts"
import { effectPass, promisePass } from "../src/worker/loops.ts"

const ids = Array.from({ length: 50 }, (_, index) => index + 1)

const styles = {
  promise: (get, check, inFlight) => promisePass(get, check, inFlight),
  effect: (get, check, inFlight) => effectPass((id) => Effect.promise(() => get(id)), check, inFlight),
}

describe.each(Object.entries(styles))("a pass in the %s style", (_style, makePass) => {
  it.each([false, true])("asks for each key once, with the given number in flight (timed: %s)", async (timed) => {
    const asked = []
    const durations = []
    let inFlight = 0
    let most = 0
    const get = async (id) => {
      asked.push(id)
      most = Math.max(most, ++inFlight)
      await new Promise(setImmediate)
      inFlight--
      return product(id)
    }
    await makePass(get, makeValueCheck(true).see, 8)(ids, timed ? (ms) => durations.push(ms) : undefined)
    expect(asked).toEqual(ids)
    expect(most).toBe(8)
    expect(durations).toHaveLength(timed ? ids.length : 0)
  })

  it.each([undefined, () => {}])("fails when one key gives another's value", async (record) => {
    const pass = makePass(async (id) => product(id === 37 ? 5 : id), makeValueCheck(true).see, 8)
    await expect(pass(ids, record)).rejects.toThrow("Key 37 gave the value of key 5")
  })
})

describe("the check of values", () => {
  const compare = (value, needsDate) => () => {
    const check = makeValueCheck(needsDate)
    check.see(1, value)
    check.compareSample()
  }
  const fromJson = JSON.parse(JSON.stringify(product(1)))

  it("fails for a missing value and for a wrong field", () => {
    expect(compare(undefined, false)).toThrow("Key 1 gave no value")
    expect(compare({ ...product(1), stock: -1 }, false)).toThrow("stock")
    expect(compare({ ...fromJson, updatedAt: "2001-01-01T00:00:00.000Z" }, false)).toThrow("updatedAt")
  })

  it("takes a date as text only from a library that is not said to revive it", () => {
    expect(compare(fromJson, false)).not.toThrow()
    expect(compare(fromJson, true)).toThrow("updatedAt")
  })
})

describe("the check of a round's counts", () => {
  const honest = {
    local: { gets: 1_000, queries: 0, redisHits: 0, stored: 0 },
    redis: { gets: 1_000, queries: 0, redisHits: 1_000, stored: 0 },
    fill: { gets: 1_000, queries: 1_000, redisHits: 0, stored: 1_000 },
    write: { gets: 1_000, queries: 0, redisHits: 0, stored: 0, deletions: 2_000 },
  }

  it.each([
    ["a local hit that made a query", "local", { queries: 1 }, "made 1 queries"],
    ["local hits that went to Redis", "local", { redisHits: 500 }, "should have been local"],
    ["a Redis hit that made a query", "redis", { queries: 1 }, "made 1 queries"],
    ["a Redis hit that was answered in the process", "redis", { redisHits: 999 }, "should have gone to Redis"],
    ["a verified copy that was fetched", "redis", { localHits: 999 }, "should have used copies"],
    ["a write that did not reach Redis", "write", { deletions: 999 }, "made only 999 deletions"],
    ["a fill that found a key warm", "fill", { queries: 999 }, "made 999 queries"],
    ["a fill that did not store a key", "fill", { stored: 999 }, "stored only 999"],
  ])("fails for %s", (_what, use, change, message) => {
    checkCounts(use, honest[use])
    expect(() => checkCounts(use, { ...honest[use], ...change })).toThrow(message)
  })
})
