import { withFallback, withLocalTier, withLogicalExpiry, Pipeline, Tags } from "@seawall/core"
import { Data, Effect, Schema } from "effect"
import { describe, expect, test } from "vitest"
import { command, counters, passes, query, violates } from "./support.ts"

const warm = query(0, "B", "x")

/** What the nodes answered for x in a scenario that passes. */
const answers = async (strategies, steps, settings = {}) => {
  const given = []
  const report = await passes(counters(strategies, given), steps, settings)
  expect(report.answered).toBe(report.queries)
  return given
}

describe("an old answer", () => {
  test("is allowed while the command runs, and not once it has ended or its process has died", async () => {
    const steps = [warm, command(100, "A", "late"), query(500, "B", "x")]
    expect(await answers(undefined, steps)).toEqual([0, 0])
    const died = await violates(counters(), [...steps, { at: 400, do: "crash", node: "A", ms: 5_000 }])
    expect(died.finding).toBe(
      "#3 x() returned 0, but with no cache it returns 1. It misses the commit of #2 late(), whose process had died 100 ms before it began.",
    )
    const ended = await violates(counters(), [warm, command(100, "A", "forget"), query(110, "B", "x")])
    expect(ended.finding).toContain("#2 forget(), which had ended 8 ms before")
  })

  test("may stand beside a new one in a query of several gets, while the command runs", async () => {
    const report = await passes(counters(), [warm, command(100, "A", "late"), query(500, "B", "both")])
    expect(report.answered).toBe(2)
    const { finding } = await violates(counters(), [warm, command(100, "A", "forget"), query(500, "B", "both")])
    expect(finding).toContain("returned [1,0], but with no cache it returns [1,1]")
  })

  test("is allowed from another node's local tier within the feed's lag, and no longer", async () => {
    const deaf = { at: 50, do: "feedLoss", node: "B", ms: 5_000 }
    expect(await answers(withLocalTier(), [warm, deaf, command(100, "A", "write"), query(1_000, "B", "x")])).toEqual([
      0, 0,
    ])
    const { timeline } = await violates(counters(withLocalTier()), [
      warm,
      command(100, "A", "forget"),
      query(2_200, "B", "x"),
    ])
    expect(timeline).toContain("#3 gets n[x] from the local tier")
  })

  test("is not allowed from the writer's own local tier, nor from the store behind another's", async () => {
    const steps = (writer, reader) => [warm, command(100, writer, "forget"), query(200, reader, "x")]
    expect((await violates(counters(withLocalTier()), steps("B", "B"))).timeline).toContain("from the local tier")
    const cold = [query(0, "A", "x"), command(100, "A", "forget"), query(200, "B", "x")]
    expect((await violates(counters(withLocalTier()), cold)).timeline).toContain("#3 gets n[x] from the store")
  })

  test("is allowed from a local tier that is cut off, unless it should have heard before", async () => {
    const cut = (at) => ({ at, do: "partition", node: "B", ms: 20_000 })
    const serve = withLocalTier({ whenCutOff: "serve" })
    expect(await answers(serve, [warm, cut(50), command(100, "A", "write"), query(9_000, "B", "x")])).toEqual([0, 0])
    await violates(counters(serve), [warm, command(100, "A", "forget"), cut(5_000), query(9_000, "B", "x")])
  })

  test("is allowed from a stale entry if the command expired that very key", async () => {
    const stale = withLogicalExpiry({ staleFor: "1 hour" })
    expect(
      await answers(stale, [warm, command(100, "A", "expire"), query(9_000, "B", "x"), query(9_100, "B", "x")]),
    ).toEqual([0, 0, 1])
    await violates(counters(stale), [query(0, "B", "y"), command(100, "A", "expire"), query(9_000, "B", "y")])
    const { timeline } = await violates(counters(stale), [
      warm,
      command(100, "A", "forget"),
      command(200, "A", "expire"),
      query(9_000, "B", "x"),
    ])
    expect(timeline).toContain("from a stale entry")
  })

  test("is allowed until a writer that was cut off has replayed its invalidation", async () => {
    const cut = { at: 50, do: "partition", node: "A", ms: 3_000 }
    const steps = (name) => [warm, cut, command(100, "A", name), query(2_000, "B", "x"), query(9_000, "B", "x")]
    expect(await answers(undefined, steps("invalidate"))).toEqual([0, 0, 1])
    expect((await violates(counters(), steps("forget"))).finding).toMatch(/^#4 /)
  })

  test("is allowed until a writer has replayed what the store lost", async () => {
    const steps = (name) => [
      warm,
      { at: 50, do: "feedLoss", node: "B", ms: 3_000 },
      command(100, "A", name),
      { at: 200, do: "pause", node: "A", ms: 3_000 },
      { at: 300, do: "failover", ms: 250 },
      query(1_000, "B", "x"),
      query(9_000, "B", "x"),
    ]
    expect(await answers(undefined, steps("write"))).toEqual([0, 0, 1])
    expect((await violates(counters(), steps("forget"))).finding).toMatch(/^#4 /)
  })

  test.each(["failover", "restart"])(
    "is not allowed after a %s if every node had heard of the command",
    async (loss) => {
      const steps = (name) => [
        warm,
        command(100, "A", name),
        { at: 200, do: "crash", node: "A", ms: 10 },
        { at: 300, do: loss, ms: 250 },
        query(9_000, "B", "x"),
      ]
      expect(await answers(undefined, steps("write"))).toEqual([0, 1])
      await violates(counters(), steps("forget"))
    },
  )

  test("is not allowed in an entry that was made out of one whose invalidation was owed, once that is replayed", async () => {
    let around = (get) => get
    const node = Effect.fnUntraced(function* (db) {
      const { cache } = yield* counters().node(db)
      const outer = yield* Pipeline.build(
        Pipeline.make({ name: "outer", value: Schema.Int, ttl: "1 hour", lookup: (key) => around(cache.get(key)) }),
      )
      return { db, cache, outer }
    })
    const app = {
      ...counters(),
      node,
      queries: { x: { run: ({ outer }) => outer.get("x") }, inner: counters().queries.x },
    }
    const owed = [{ at: 50, do: "partition", node: "A", ms: 3_000 }, command(100, "A", "invalidate")]
    const late = query(20_000, "B", "x")
    expect((await passes(app, [query(0, "B", "inner"), ...owed, query(2_000, "B", "x"), late])).answered).toBe(3)
    around = Tags.untracked
    const { finding } = await violates(app, [query(0, "B", "inner"), ...owed, query(2_000, "B", "x"), late])
    expect(finding).toMatch(/^#4 x\(\) returned 0/)
  })

  test("is allowed for good where a frozen writer outlasted its intent and then died", async () => {
    const steps = [
      command(0, "A", "write", { dbMs: 7_000 }),
      { at: 100, do: "pause", node: "A", ms: 9_000 },
      query(6_000, "B", "x"),
      { at: 8_000, do: "crash", node: "A", ms: 1 },
      query(20_000, "B", "x"),
    ]
    expect(await answers(undefined, steps)).toEqual([0, 0])
  })
})

test("a fallback's answer and a CacheError are excused, and counted apart", async () => {
  const slow = [query(0, "A", "x", { dbMs: 40_000 })]
  expect(await passes(counters(), slow)).toMatchObject({ answered: 0, excused: 1 })
  expect(await passes(counters(withFallback(() => Effect.succeed(-1))), slow)).toMatchObject({
    answered: 0,
    excused: 1,
  })
})

test("a query's own error is an answer, and is judged with its fields", async () => {
  class Odd extends Data.TaggedError("Odd")<{ readonly x: number }> {}
  const app = {
    ...counters(),
    queries: { x: { run: ({ cache }) => Effect.flatMap(cache.get("x"), (x) => new Odd({ x })) } },
  }
  expect((await passes(app, [warm, command(100, "A", "write"), query(200, "B", "x")])).answered).toBe(2)
  const { finding } = await violates(app, [warm, command(100, "A", "forget"), query(200, "B", "x")])
  expect(finding).toContain('failed with Odd {"x":0}, but with no cache it fails with Odd {"x":1}')
})

test("the error of a lookup that began before a write is wrong for a query that began after it", async () => {
  const node = Effect.fnUntraced(function* (db) {
    const lookup = () =>
      Effect.filterOrFail(
        db.read((data) => data.x),
        (x) => x > 0,
        () => "missing",
      )
    return { db, cache: yield* Pipeline.build(Pipeline.make({ name: "n", value: Schema.Int, ttl: "1 hour", lookup })) }
  })
  const steps = [query(0, "B", "x", { dbMs: 1_000 }), command(100, "A", "write"), query(500, "B", "x")]
  await passes({ ...counters(), node }, steps)
  // Only a node that has not heard of the write hands that error on.
  const deaf = { at: 50, do: "feedLoss", node: "B", ms: 5_000 }
  const { finding } = await violates({ ...counters(), node }, steps.toSpliced(1, 0, deaf))
  expect(finding).toMatch(
    /^#3 x\(\) failed with "missing", but with no cache it returns 1.* its error goes to all who wait/,
  )
})

test("a memo of the application's own is a cache too", async () => {
  const node = (db) => Effect.map(Effect.cached(db.read((data) => data.x)), (x) => ({ db, cache: { get: () => x } }))
  const { finding } = await violates({ ...counters(), node }, [warm, command(100, "A", "forget"), query(200, "B", "x")])
  expect(finding).toContain("returned 0, but with no cache it returns 1")
})

test("where long answers differ, the finding says where", async () => {
  const run = ({ cache }) => Effect.map(cache.get("x"), (x) => ({ text: "a".repeat(80), rows: [{ x }] }))
  const { finding } = await violates({ ...counters(), queries: { x: { run } } }, [
    warm,
    command(100, "A", "forget"),
    query(200, "B", "x"),
  ])
  expect(finding).toContain("At rows[0].x it has 0 for 1.")
})

test("a query with too many ways to mix old and new is left undecided", async () => {
  const node = Effect.fnUntraced(function* (db) {
    const lookup = () => db.read((data) => data.x)
    return { db, cache: yield* Pipeline.build(Pipeline.make({ name: "n", value: Schema.Int, ttl: "1 hour", lookup })) }
  })
  const run = ({ db, cache }) =>
    Effect.all([cache.get("x"), ...Array.from({ length: 9 }, () => db.read((data) => data.y))])
  const app = { ...counters(), node, queries: { x: { run } } }
  expect(await passes(app, [warm, command(100, "A", "late"), query(500, "B", "x")])).toMatchObject({
    answered: 1,
    undecided: 1,
  })
})
