import { CacheError, Strategy, withFallback, withLocalTier } from "@seawall/core"
import { Laws } from "@seawall/testkit"
import { Effect, Option } from "effect"
import { describe, expect, test } from "vitest"

const run = (options) => Effect.runPromise(Laws.check({ runs: 10, shrink: false, ...options }))
const refusing = (error, options?, only?) =>
  Strategy.make({
    name: "refuse",
    options,
    hooks: Effect.succeed({ load: (next) => (key) => ((only ?? key) === key ? Effect.fail(error) : next(key)) }),
  })

describe("a strategy that refuses every load", () => {
  const reasons = ["Overloaded", "CircuitOpen", "LoadTimeout", "LockTimeout", "StoreUnavailable", "InvalidValue"]

  test.each(reasons)("with %s breaks isolation", async (_tag) => {
    const error = new CacheError({ cache: "simulated", reason: { _tag, detail: "no" } })
    await expect(run({ pipeline: refusing(error) })).rejects.toThrow('Law "isolation" is broken')
  })

  test("with an error of its own breaks isolation, behind a fallback too", async () => {
    await expect(run({ pipeline: refusing("no") })).rejects.toThrow("nothing else had gone wrong")
    const degrade = withFallback(() => Effect.succeed(Option.none()))
    await expect(run({ pipeline: (base) => base.pipe(refusing("no"), degrade) })).rejects.toThrow('Law "isolation"')
  })

  test("is refused even if it says that it may refuse, unlike one that refuses only some", async () => {
    await expect(run({ pipeline: refusing("no", { mayRefuse: true }) })).rejects.toThrow("no get was given a value")
    expect((await run({ pipeline: refusing("no", { mayRefuse: true }, "z") })).runs).toBe(10)
  })
})

describe("a cache that stores nothing is refused", () => {
  test("where a strategy is the cause", async () => {
    const hooks = Effect.succeed({ lifetime: () => () => ({ freshMs: 0, staleMs: 0 }) })
    await expect(run({ pipeline: Strategy.make({ name: "forget", hooks }) })).rejects.toThrow("answered by the store")
  })

  test("where the store is, even behind a local tier", async () => {
    const store = (real) => ({
      open: (cache, onEvent) =>
        Effect.map(real.open(cache, onEvent), (namespace) => ({
          ...namespace,
          apply: (all) => namespace.apply(all.map((op) => (op._tag === "Commit" ? { ...op, ttlMs: 0 } : op))),
        })),
    })
    await expect(run({ pipeline: withLocalTier(), store })).rejects.toThrow("answered by the store")
  })
})

test("a sound cache is not refused for having had a single run", async () => {
  for (let seed = 0; seed < 10; seed++) expect((await run({ runs: 1, seed })).runs).toBe(1)
})

test("a history in which nothing happened is refused", () => {
  expect(() => Laws.judge({ strategies: [], calls: [], lookups: [], revisions: [], faults: [] })).toThrow(
    "proves nothing",
  )
})
