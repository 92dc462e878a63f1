import { Strategy, withBloom, withDistributedMutex, withLocalTier, withLogicalExpiry } from "@seawall/core"
import { Laws } from "@seawall/testkit"
import { Context, Effect, Option, Random } from "effect"
import { TestClock } from "effect/testing"
import { describe, expect, test } from "vitest"
import { combination } from "../scripts/combinations.ts"

const run = Effect.runPromise
const withMutex = { pipeline: (base) => base.pipe(withDistributedMutex()) }
const get = (at, node, more) => ({ at, do: "get", node, keys: ["x"], ...more })
const play = (steps, subject = withMutex, settings = {}) =>
  run(Laws.replay({ nodes: ["A", "B"], steps, ...settings }, subject))
const times = (spans) => spans.map(({ node, began, ended }) => [node, Math.floor(began), ended && Math.floor(ended)])
const answers = ({ calls }) => calls.flatMap(({ outcome }) => outcome?.answers ?? [])

describe("Laws.check", () => {
  test("every law holds under the mutex in 500 runs, and the report shows that they were contended", async () => {
    const report = await run(Laws.check(withMutex))
    expect(report.runs).toBe(500)
    expect(report.laws).toEqual(["oneLoader", "noFalseAbsence", "freshness", "progress", "boundedAge", "isolation"])
    const { laterKeyStamped, ...unbatched } = report.coverage
    expect(laterKeyStamped).toBe(0)
    for (const [name, runs] of Object.entries(unbatched)) {
      expect(runs, name).toBeGreaterThanOrEqual(20)
      expect(runs, name).toBeLessThan(500)
    }
  })

  test("with lookupMany, a later key of a call often has tags or dependencies", async () => {
    const { coverage } = await run(Laws.check({ batched: true, runs: 40 }))
    expect(coverage.laterKeyStamped).toBeGreaterThanOrEqual(8)
  })

  test("the same seed gives the same report, on any clock, and another seed gives another", async () => {
    const check = (seed) => Laws.check({ ...combination(511, "combinators", 1), runs: 30, seed })
    const first = await run(check(7))
    expect(await run(check(7).pipe(Effect.provide(TestClock.layer()), Random.withSeed(9)))).toEqual(first)
    expect((await run(check(8))).calls).not.toBe(first.calls)
  })

  test("oneLoader, asked for by name, counts across nodes and so fails without the mutex", async () => {
    await run(Laws.check({ runs: 25 }))
    const violation = await run(Effect.flip(Laws.check({ laws: [Laws.oneLoader] })))
    expect(violation.scenario.steps.map((step) => step.do)).toEqual(["get", "get"])
  })

  test("a strategy is given the services that the check is run with", async () => {
    class Tally extends Context.Service<Tally, { loads: number }>()("Tally") {}
    const withTally = Strategy.make({
      name: "tally",
      hooks: Effect.map(Tally, (tally) => ({ load: (next) => (key) => (tally.loads++, next(key)) })),
    })
    const tally = { loads: 0 }
    const report = await run(Effect.provideService(Laws.check({ pipeline: withTally, runs: 5 }), Tally, tally))
    expect(tally.loads).toBeGreaterThan(0)
    expect(tally.loads).toBe(report.lookups)
  })

  const hooking = (hooks) => ({ pipeline: Strategy.make({ name: "broken", hooks }), shrink: false })

  test.each([
    ["runs: 0", { runs: 0 }, /runs must be a whole number/],
    ["a fractional seed", { seed: 1.5 }, /seed must be a whole number/],
    ["a ttl that is no duration", { ttl: "soon" }, /ttl must be a duration/],
    ["no laws", { laws: [] }, /at least one law/],
    ["a law that returns a boolean", { laws: [Laws.make("mine", () => false)] }, /Law "mine".*but is false/],
    ["a strategy that cannot be built", hooking(Effect.die(new Error("no config"))), /no config/],
    ["a strategy that is built on a Promise", hooking(Effect.promise(async () => ({}))), /was not built/],
    ["a fiber that spins", hooking(Effect.forever(Effect.yieldNow)), /keeps yielding/],
  ])("%s is refused with its cause", async (_, options, message) => {
    await expect(run(Laws.check(options))).rejects.toThrow(message)
  })

  test.each([
    ["never ends", "progress", () => Effect.never],
    ["interrupts its caller", "isolation", () => Effect.interrupt],
    ["dies", "isolation", () => Effect.die("broken")],
    ["makes a value up", "freshness", () => Effect.succeed(Option.some("made up"))],
  ])("a get that %s breaks %s", async (_, law, get) => {
    expect((await run(Effect.flip(Laws.check(hooking(Effect.succeed({ get: () => get })))))).law).toBe(law)
  })

  test("a value that is kept past its ttl breaks boundedAge", async () => {
    const immortal = hooking(Effect.succeed({ lifetime: () => () => ({ freshMs: Infinity, staleMs: 0 }) }))
    expect((await run(Effect.flip(Laws.check(immortal)))).law).toBe("boundedAge")
  })

  test("a filter that forgets its holds rejects the row of a writer that died during a refill", async () => {
    const pipeline = (base, { keys }) => base.pipe(withBloom({ capacity: 10, keys }))
    const store = (real) => ({
      open: (cache, onEvent) =>
        Effect.map(real.open(cache, onEvent), ({ filter, ...namespace }) => ({
          ...namespace,
          filter: { ...filter, add: (keys) => filter.add(keys, 0) },
        })),
    })
    const steps = [
      { at: 1_000, do: "write", node: "A", keys: ["z"], mutationMs: 500 },
      { at: 1_010, do: "evictFilter" },
      get(1_020, "B"),
      { at: 1_400, do: "crash", node: "A", ms: 10 },
      get(4_000, "B", { keys: ["z"] }),
    ]
    await play(steps, { pipeline })
    await expect(play(steps, { pipeline, store })).rejects.toThrow('Law "noFalseAbsence" is broken')
  })

  test("a lease that is not released at the scope's end breaks isolation", async () => {
    const store = (real) => ({
      open: (cache, onEvent) =>
        Effect.map(real.open(cache, onEvent), (namespace) => ({
          ...namespace,
          apply: (all) => namespace.apply(all.map((op) => (op._tag === "Release" ? { ...op, number: 0 } : op))),
        })),
    })
    const steps = [get(0, "A", { loadMs: 500 }), { at: 100, do: "stop", node: "A", ms: 10 }]
    await play(steps)
    await expect(play(steps, { store })).rejects.toThrow("A left a lease behind")
  })
})

describe("in the simulator", () => {
  test("a crashed holder keeps the key for its lease, and its get never ends", async () => {
    const { lookups, calls } = await play([
      get(0, "A", { loadMs: 900 }),
      get(10, "B"),
      { at: 500, do: "crash", node: "A", ms: 100 },
    ])
    expect(times(lookups)).toEqual([
      ["A", 0, undefined],
      ["B", 3_000, 3_000],
    ])
    expect(calls.map(({ outcome }) => outcome?._tag)).toEqual([undefined, "Success"])
  })

  test("a frozen holder loses its lease, and its old value is not stored when it wakes", async () => {
    const history = await play([
      get(0, "A", { loadMs: 100 }),
      { at: 50, do: "pause", node: "A", ms: 5_000 },
      { at: 60, do: "edit", key: "x" },
      get(70, "B"),
      get(6_000, "A"),
    ])
    expect(times(history.lookups)).toEqual([
      ["A", 0, 5_050],
      ["B", 3_000, 3_000],
    ])
    expect(answers(history)).toEqual([1, 2, 2])
  })

  test('a node that is cut off serves old copies only with "serve", and drops them once it is back', async () => {
    const steps = [
      get(0, "A"),
      { at: 10, do: "partition", node: "A", ms: 5_000 },
      { at: 20, do: "write", node: "B", keys: ["x"] },
      get(4_000, "A"),
      get(5_200, "A"),
    ]
    expect(answers(await play(steps, { pipeline: withLocalTier() }))).toEqual([1, 2, 2])
    expect(answers(await play(steps, { pipeline: withLocalTier({ whenCutOff: "serve" }) }))).toEqual([1, 1, 2])
  })

  test("a silent feed leaves a local copy in use for at most 2 s", async () => {
    const steps = [
      get(0, "A"),
      { at: 10, do: "feedLoss", node: "A", ms: 9_000 },
      { at: 20, do: "write", node: "B", keys: ["x"] },
      get(1_900, "A"),
      get(2_021, "A"),
    ]
    expect(answers(await play(steps, { pipeline: withLocalTier() }))).toEqual([1, 1, 2])
  })

  describe.each(["failover", "restart"])("a %s that undoes an invalidation whose writer has died", (loss) => {
    const steps = (ms) => [
      get(0, "A"),
      get(0, "A", { keys: ["y"] }),
      { at: 1_000, do: "invalidate", node: "B", keys: ["x"] },
      { at: 1_050, do: "crash", node: "B", ms: 10 },
      { at: 1_100, do: loss, ms },
      get(4_000, "B"),
      get(4_001, "B", { keys: ["y"] }),
    ]
    const outcome = async (steps) => {
      const history = await play(steps)
      return { x: answers(history)[2], reloaded: history.lookups.slice(2).map(({ key }) => key) }
    }

    test("is repaired by a node that heard it, and other entries stay", async () => {
      expect(await outcome(steps(500))).toEqual({ x: 2, reloaded: ["x"] })
    })

    test("drops every entry where no node was listening", async () => {
      const allNew = [...steps(500), { at: 1_050, do: "crash", node: "A", ms: 500 }]
      expect(await outcome(allNew)).toEqual({ x: 2, reloaded: ["x", "y"] })
    })

    test("stays undone if the node that vouches never heard it", async () => {
      const deaf = [...steps(500), { at: 1_000, do: "feedLoss", node: "A", ms: 500 }]
      expect(await outcome(deaf)).toEqual({ x: 1, reloaded: [] })
    })
  })

  test("a write waits out an outage of under a second, and no longer one", async () => {
    const outcome = async (ms) =>
      (
        await play([
          { at: 0, do: "outage", ms },
          { at: 10, do: "write", node: "A", keys: ["x"] },
        ])
      ).calls[0].outcome._tag
    expect([await outcome(900), await outcome(1_500)]).toEqual(["Success", "Failure"])
  })

  test("a write that loses both its intent and its last invalidation leaves the old value until it replays", async () => {
    const steps = [
      { at: 0, do: "write", node: "A", keys: ["x"], mutationMs: 100 },
      { at: 10, do: "evictAll", key: "x" },
      get(20, "B"),
      { at: 50, do: "partition", node: "A", ms: 3_000 },
      get(2_000, "B"),
      get(3_200, "B"),
    ]
    const history = await play(steps)
    expect(history.calls[0].outcome).toEqual({ _tag: "Success" })
    expect(answers(history)).toEqual([1, 1, 2])
  })

  test("a claim whose reply is lost still takes the lease", async () => {
    const { lookups } = await play([{ at: 0, do: "loseReply", node: "A", skip: 1 }, get(0, "A"), get(10, "B")])
    expect(times(lookups)).toEqual([
      ["A", 250, 250],
      ["B", 3_000, 3_000],
    ])
  })

  test("a node whose clock is ahead finds an entry stale sooner", async () => {
    const steps = [get(0, "B"), get(9_000, "A")]
    expect((await play(steps)).lookups).toHaveLength(1)
    expect((await play(steps, withMutex, { skewMs: 600 })).lookups).toHaveLength(2)
  })

  test("the filter turns a missing row away until the store loses it", async () => {
    const pipeline = (base, { keys }) => base.pipe(withBloom({ capacity: 10, keys }))
    const steps = [get(500, "A", { keys: ["z"] }), { at: 600, do: "evictFilter" }, get(700, "A", { keys: ["z"] })]
    expect(times((await play(steps, { pipeline })).lookups)).toEqual([["A", 700, 700]])
  })

  test("an hour passes with no real waiting", async () => {
    const steps = [get(0, "A"), { at: 1, do: "edit", key: "x" }, get(3_600_000, "B"), get(3_600_001, "A")]
    const history = await play(steps, { pipeline: withLogicalExpiry({ staleFor: "1 hour" }) })
    expect(answers(history)).toEqual([1, 1, 2])
  })
})
