import { Strategy } from "@seawall/core"
import { Laws } from "@seawall/testkit"
import { Effect } from "effect"
import { describe, expect, test } from "vitest"

const check = (strategy) =>
  Effect.runPromise(Laws.check({ pipeline: Strategy.make({ name: "own", ...strategy }), runs: 10 }))

/** Sheds loads past two at once. `release` says after which ends a permit is given back. */
const shedder = (release) => ({
  options: { mayRefuse: true },
  hooks: Effect.sync(() => {
    let taken = 0
    const load = (next) => (key) =>
      Effect.suspend(() =>
        taken >= 2
          ? Effect.fail("full")
          : (taken++,
            release(
              next(key),
              Effect.sync(() => taken--),
            )),
      )
    return { load }
  }),
})

test("a strategy that may refuse must load again after a quiet time", async () => {
  expect((await check(shedder(Effect.ensuring))).runs).toBe(10)
  await expect(check(shedder(Effect.tap))).rejects.toThrow("A strategy with mayRefuse must recover")
  const unlessInterrupted = (load, release) => Effect.tapError(Effect.tap(load, release), () => release)
  await expect(check(shedder(unlessInterrupted))).rejects.toThrow("must recover")
})

test("a changed hook that throws ends the check", async () => {
  const changed = () => {
    throw new Error("boom")
  }
  await expect(check({ hooks: Effect.succeed({ changed }) })).rejects.toThrow('strategy "own" threw: Error: boom')
})

const violationOf = (hooks, options?) =>
  Effect.runPromise(
    Effect.flip(Laws.check({ pipeline: Strategy.make({ name: "own", hooks: Effect.sync(hooks) }), ...options })),
  )

describe("a strategy that waits for the real event loop is told so:", () => {
  const first = (wait) => (next) => (key) => Effect.andThen(wait, next(key))
  const promise = first(Effect.promise(() => Promise.resolve()))
  const timer = first(Effect.callback((resume) => void setTimeout(() => resume(Effect.void))))

  test.each([
    ["get", "a Promise", promise],
    ["load", "a Promise", promise],
    ["load", "a real timer", timer],
  ])("a %s hook, for %s", async (hook, what, around) => {
    const { finding } = await violationOf(() => ({ [hook]: around }), { shrink: false })
    expect(finding).toContain(`a strategy or a store used ${what}`)
  })

  test("also where no law that is checked breaks", async () => {
    const pipeline = Strategy.make({ name: "own", hooks: Effect.succeed({ get: promise }) })
    const check = Laws.check({ pipeline, laws: [Laws.freshness], runs: 1 })
    await expect(Effect.runPromise(check)).rejects.toThrow(/no get was given a value.*used a Promise/)
  })

  test("but not one that merely never answers", async () => {
    const { law, finding } = await violationOf(() => ({ get: first(Effect.never) }), { shrink: false })
    expect([law, finding]).toEqual(["progress", expect.not.stringContaining("virtual time")])
  })
})

describe("a strategy that confuses two keys", () => {
  const replay = (hooks, steps) => {
    const pipeline = Strategy.make({ name: "own", hooks: Effect.sync(hooks) })
    return Effect.runPromise(Effect.flip(Laws.replay({ nodes: ["A"], steps }, { pipeline })))
  }
  const oneMemo = () => {
    let kept: unknown
    const keep = (value) => Effect.sync(() => (kept = value))
    return { get: (next) => (key) => (kept ? Effect.succeed(kept) : Effect.tap(next(key), keep)) }
  }
  const get = (at, key, more?) => ({ at, do: "get", node: "A", keys: [key], ...more })

  test("is told whose value it gave, and shown the other key's get", async () => {
    const { finding, timeline } = await replay(oneMemo, [get(0, "x"), get(5, "y")])
    expect(finding).toBe("A's get(y) returned another key's x@1, which the database never held for y.")
    expect(timeline).toContain("#1 get(x) begins")
  })

  test("is shown that get where it gave the other key's absence", async () => {
    const steps = [{ at: 0, do: "edit", key: "x", deletes: true }, get(1, "x"), get(5, "y")]
    const { timeline } = await replay(oneMemo, steps)
    expect(timeline).toMatch(/holds without the steps on other keys.*#1 get\(x\) begins/s)
  })

  test("is shown the other key's lookup where it asks for the wrong key", async () => {
    expect((await replay(() => ({ get: (next) => () => next("x") }), [get(0, "y")])).timeline).toContain("lookup(x)")
  })
})

describe("a strategy's own timeout is not blamed on a caller who gives up in the same millisecond:", () => {
  const get = (more) => ({ at: 0, do: "get", node: "A", keys: ["x"], loadMs: 900, ...more })
  const timeout = (load) => Effect.timeout(load, 500)

  test.each([
    [
      "once it has woken from a freeze",
      timeout,
      [get({ cancelAfter: 180 }), get({}), { at: 170, do: "pause", node: "A", ms: 400 }],
    ],
    [
      "before it tries again",
      (load) => Effect.retry(timeout(load), { times: 1 }),
      [get({ cancelAfter: 500 }), get({})],
    ],
  ])("%s", async (when, around, steps) => {
    const hooks = Effect.succeed({ load: (next) => (key) => around(Effect.suspend(() => next(key))) })
    const pipeline = Strategy.make({ name: "own", options: { mayRefuse: true }, hooks })
    const scenario = { nodes: ["A"], latencyMs: when.includes("freeze") ? 67 : 0, steps }
    const { calls, lookups, ...rest } = await Effect.runPromise(Laws.replay(scenario, { pipeline }))
    const untold = (spans) => spans.map((span) => ({ ...span, stoppedBy: undefined }))
    // By their times alone, the two ends look like cause and effect.
    expect(Laws.isolation.check({ ...rest, calls: untold(calls), lookups: untold(lookups) })?.message).toContain(
      "gave up",
    )
  })
})
