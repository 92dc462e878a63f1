// A worked example: a strategy and a law of one's own, from public imports alone.
import { Strategy, withDistributedMutex } from "@seawall/core"
import { Laws } from "@seawall/testkit"
import { Clock, Effect, FiberMap, Random } from "effect"
import { expect, test } from "vitest"

/** Reloads an entry in the background with a chance that grows as its expiry nears, and with the cost of its load. */
const withEarlyRefresh = (beta: number) =>
  Strategy.make({
    name: "earlyRefresh",
    options: { beta },
    hooks: Effect.fnUntraced(function* (cache) {
      const reloads = yield* FiberMap.make<string>()
      return {
        read: (next) => (key, id) =>
          Effect.tap(
            next(key, id),
            Effect.fnUntraced(function* (entry) {
              const left = entry.freshUntil - (yield* Clock.currentTimeMillis)
              const headStart = -Math.log(1 - (yield* Random.next)) * beta * entry.loadMs
              if (left <= 0 || left > headStart) return
              yield* FiberMap.run(reloads, id, Effect.ignoreCause(cache.reload(key, entry)), { onlyIfMissing: true })
            }),
          ),
      }
    }),
  })

/** Once a key has been served, no get of it waits for a whole lookup. It holds for steady traffic with no faults. */
const staysWarm = Laws.make("staysWarm", ({ calls, lookups }) => {
  const warmAt = Math.min(...calls.map((call) => call.ended ?? Infinity))
  const cold = calls.find(
    (call) => call.began > warmAt && lookups.some(({ began, ended }) => began >= call.began && ended! <= call.ended!),
  )
  return cold && { message: `${cold.node}'s get waited for the database.`, key: cold.keys[0], to: cold.ended }
})

/** A lookup that no caller waits for is an early refresh. None may begin on an entry that was only just loaded. */
const notTooEager = Laws.make("notTooEager", ({ calls, lookups, faults, ttlMs, skewMs }) => {
  for (const { node, key, began } of lookups) {
    const asked = calls.some(
      (call) =>
        call.node === node && call.keys.includes(key) && call.began <= began && (call.ended ?? Infinity) >= began,
    )
    const earlier = lookups.filter((other) => other.key === key && other.began < began)
    const wasSet = calls.some((call) => call.member === "set" && call.keys.includes(key))
    if (asked || wasSet || earlier.length === 0 || faults.some(({ kind }) => kind === "pause")) continue
    // The chance of a head start of 20 load times is one in 500 million.
    const due = earlier.some((load) => {
      const ended = load.ended ?? Infinity
      return began + 20 * (ended - load.began + 1) >= ended + ttlMs - skewMs
    })
    if (!due) return { message: `${node} refreshed ${key} long before it was due.`, key, to: began }
  }
  return undefined
})

const early = (beta: number) => (base: Laws.Base) => base.pipe(withDistributedMutex(), withEarlyRefresh(beta))

test("early refresh keeps the six laws and its own", async () => {
  const report = await Effect.runPromise(
    Laws.check({ pipeline: early(1), laws: (promised) => [...promised, notTooEager], runs: 300 }),
  )
  expect(report.laws).toHaveLength(7)
})

test("its own law catches a refresh that comes far too early", async () => {
  const check = Laws.check({ pipeline: early(1_000), laws: [notTooEager], shrink: false })
  expect((await Effect.runPromise(Effect.flip(check))).law).toBe("notTooEager")
})

test("under steady traffic no reader waits at an expiry, as some do without it", async () => {
  const steps = Array.from({ length: 700 }, (_, index) => {
    return { at: index * 50, do: "get" as const, node: index % 2 ? "A" : "B", keys: ["x"], loadMs: 400 }
  })
  const replay = (beta: number) =>
    Laws.replay({ nodes: ["A", "B"], steps }, { pipeline: early(beta), laws: [staysWarm] })
  const { lookups } = await Effect.runPromise(replay(1))
  expect(lookups).toHaveLength(4)
  expect((await Effect.runPromise(Effect.flip(replay(0)))).law).toBe("staysWarm")
})
