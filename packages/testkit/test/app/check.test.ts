import { MemoryStore, Pipeline } from "@seawall/core"
import { Laws } from "@seawall/testkit"
import { Clock, Context, Effect, Layer, Random, Schema } from "effect"
import { TestClock } from "effect/testing"
import fc from "fast-check"
import { describe, expect, test } from "vitest"
import { counters } from "./support.ts"

const run = Effect.runPromise
const only = (...names) => ({
  ...counters(),
  commands: Object.fromEntries(names.map((name) => [name, counters().commands[name]])),
})
const correct = { ...only("write"), runs: 5 }
const withLookup = (lookup, ttl = "1 hour") => ({
  ...correct,
  node: (db) =>
    Effect.map(
      Pipeline.build(Pipeline.make({ name: "n", value: Schema.Int, ttl, lookup: (key) => lookup(db, key) })),
      (cache) => ({ db, cache }),
    ),
})
const asking = (run) => ({ ...correct, queries: { ask: { run } } })

test("the same seed gives the same report on any clock, and another seed gives another", async () => {
  const first = await run(Laws.checkApp(correct))
  expect(await run(Laws.checkApp(correct).pipe(Effect.provide(TestClock.layer()), Random.withSeed(9)))).toEqual(first)
  expect(await run(Laws.checkApp({ ...correct, seed: 2 }))).not.toEqual(first)
})

test("the same seed gives the same violation, whose scenario is JSON that replays", async () => {
  const check = Effect.flip(Laws.checkApp(only("forget")))
  const violation = await run(check)
  expect(violation).toBeInstanceOf(Laws.LawViolation)
  expect((await run(check)).message).toBe(violation.message)
  const again = await run(Effect.flip(Laws.replayApp(JSON.parse(JSON.stringify(violation.scenario)), only("forget"))))
  expect([again.finding, again.timeline]).toEqual([violation.finding, violation.timeline])
})

test("an arbitrary's inputs are drawn, and shrunk", async () => {
  const add = ({ db, cache }, amount) => {
    const update = db.update((data) => (data.x += amount))
    return amount < 50 ? cache.write("x", update) : update
  }
  const app = { ...counters(), commands: { add: { input: fc.integer({ min: 1, max: 1_000 }), run: add } } }
  expect((await run(Effect.flip(Laws.checkApp(app)))).finding).toContain("add(50)")
})

test("a fault that is left out does not strike", async () => {
  const app = { ...only("invalidate"), queries: { x: counters().queries.x }, runs: 30 }
  expect((await run(Effect.flip(Laws.checkApp({ ...app, faults: ["crash"] })))).timeline).toContain("crashes")
  expect((await run(Laws.checkApp({ ...app, faults: [] }))).faults).toBe(0)
})

test("each process has the check's services, and builds its Layers for itself", async () => {
  class Built extends Context.Service<Built, number>()("Built") {}
  let builds = 0
  const layer = Layer.sync(Built, () => ++builds)
  const seen = new Set()
  const node = Effect.fnUntraced(function* (db) {
    expect(yield* Built).toBe(1)
    seen.add(Context.get(yield* Layer.build(layer), Built))
    return yield* correct.node(db)
  })
  await run(Effect.provide(Laws.checkApp({ ...correct, node, runs: 2 }), layer))
  expect(seen.size).toBeGreaterThan(3)
  expect(seen).not.toContain(1)
})

const beside = (run) => ({ ...correct, runs: 10, commands: { ...correct.commands, other: { run } } })
const bump = (db) => db.update((data) => data.x++)
const inAMinute = Effect.delay("1 minute")
const onOwnStore = (effect) =>
  Effect.flatMap(Layer.build(MemoryStore.layer()), (store) => Effect.provideContext(effect, store))

test("the report counts how each command and query ended", async () => {
  const app = beside(({ db }) => db.transaction(Effect.andThen(bump(db), Effect.fail("undone"))))
  const { byCommand, byQuery, commands, commits, queries } = await run(Laws.checkApp({ ...app, faults: [] }))
  const failed = commands - commits
  expect(Math.min(commits, failed)).toBeGreaterThan(0)
  expect(byCommand).toEqual({
    write: { calls: commits, succeeded: commits, failed: 0, commits, unfinished: 0 },
    other: { calls: failed, succeeded: 0, failed, commits: 0, unfinished: 0 },
  })
  expect(byQuery.x.succeeded + byQuery.y.succeeded + byQuery.both.succeeded).toBe(queries)
})

test("a command that only uses a cache is not refused", async () => {
  const { byCommand } = await run(Laws.checkApp(beside(({ cache }) => cache.refresh("x"))))
  expect(byCommand.other.succeeded).toBeGreaterThan(0)
})

describe("an update that a command forks for later", () => {
  test("is caught if it tells no cache", async () => {
    const app = beside(({ db }) => Effect.forkDetach(inAMinute(bump(db))))
    expect((await run(Effect.flip(Laws.checkApp(app)))).finding).toContain("other() made after it had ended")
  })

  test("passes if it does", async () => {
    const app = beside(({ db, cache }) => Effect.forkDetach(inAMinute(cache.write("x", bump(db)))))
    expect((await run(Laws.checkApp(app))).byCommand.other.commits).toBeGreaterThan(0)
  })

  test("is counted if it outlasts the run", async () => {
    const app = beside(({ db, cache }) =>
      Effect.andThen(cache.write("x", bump(db)), Effect.forkDetach(Effect.delay(bump(db), "1 day"))),
    )
    const { other } = (await run(Laws.checkApp({ ...app, runs: 5, faults: [] }))).byCommand
    expect(other.unfinished).toBeGreaterThan(0)
    expect(other.unfinished).toBe(other.calls)
  })
})

test("a violation names a cache that is on a store of its own", async () => {
  const shared = Pipeline.make({ name: "shared", value: Schema.Int, ttl: "1 hour", lookup: () => Effect.succeed(1) })
  const node = (db) =>
    Effect.andThen(Pipeline.build(shared), onOwnStore(Effect.map(Pipeline.build(own(db)), (cache) => ({ db, cache }))))
  const own = (db) =>
    Pipeline.make({ name: "own", value: Schema.Int, ttl: "1 hour", lookup: (key) => db.read((data) => data[key]) })
  const { finding } = await run(Effect.flip(Laws.checkApp({ ...correct, node, runs: 30 })))
  expect(finding).toContain('builds "own" on a store of its own')
})

describe("is refused:", () => {
  const promise = Effect.promise(() => Promise.resolve(1))

  test.each([
    ["a cache that stores nothing", withLookup((db, key) => db.read((data) => data[key]), 0), "no get was a cache hit"],
    ["an application with no cache", asking(({ db }) => db.read((data) => data.x)), "no get was a cache hit"],
    [
      "queries that always fail",
      withLookup(() => Effect.fail("down")),
      'no query answered with a value, which proves nothing. The last one failed with "down"',
    ],
    [
      "commands that change nothing",
      { ...correct, commands: { idle: { run: () => Effect.void } } },
      "no command changed the data",
    ],
    [
      "a command that always dies",
      { ...correct, commands: { ...correct.commands, typo: { run: (service) => service.missing() } } },
      /"typo" always broke.*missing is not a function/,
    ],
    [
      "a query whose key never fits",
      { ...correct, queries: { ...correct.queries, odd: { run: ({ cache }) => cache.get(7) } } },
      /"odd" always broke.*key is not valid/,
    ],
    [
      "a command that always fails",
      beside(({ cache }) => cache.write("x", Effect.fail("forbidden"))),
      /command "other" always failed.*"succeeded":0.*"forbidden"/,
    ],
    [
      "one query that always fails",
      { ...correct, queries: { ...correct.queries, odd: { run: () => Effect.fail("forbidden") } } },
      /query "odd" always failed.*"forbidden"/,
    ],
    [
      "a command whose forked update ends with it",
      beside(({ db }) => Effect.forkChild(inAMinute(bump(db)))),
      'command "other" neither updated the data nor used a cache',
    ],
    [
      "a service with a store of its own",
      { ...correct, node: (db) => onOwnStore(correct.node(db)) },
      `the cache "n" is built on a store of the service's own`,
    ],
    ["a Promise in a lookup", withLookup(() => promise), /a lookup of the query .* a Promise or real I\/O/],
    ["a Promise in a query", asking(() => promise), /the query ask\(\) never ended.* a Promise or real I\/O/],
    [
      "a real timer in a command",
      {
        ...correct,
        commands: { wait: { run: () => Effect.callback((resume) => void setTimeout(() => resume(Effect.void))) } },
      },
      /the command wait\(\) never ended.* real I\/O/,
    ],
    ["a Promise in node", { ...correct, node: () => promise }, /node never finished building.* a Promise/],
    ["an async run", asking(async () => 1), 'query "ask" must return an Effect, but returned a Promise'],
    [
      "an async callback of db",
      withLookup((db) => db.read(async () => 1)),
      "returned a Promise. It must be synchronous",
    ],
    ["a query that updates", asking(({ db }) => db.update(() => {})), "ask() updates the database"],
    [
      "a query that tells the time",
      asking(({ cache }) => Effect.andThen(cache.get("x"), Clock.currentTimeMillis)),
      "depends on the time",
    ],
    ["no queries", { ...correct, queries: {} }, "queries must be an object with at least one operation"],
    [
      "an empty list of inputs",
      { ...correct, queries: { x: { ...correct.queries.x, input: [] } } },
      "queries.x.input must be a list that is not empty",
    ],
    ["no runs", { ...correct, runs: 0 }, "runs must be a whole number"],
    ["an unknown fault", { ...correct, faults: ["fire"] }, 'each of faults must be "crash" or'],
  ])("%s", (_, app, message) => expect(run(Laws.checkApp(app))).rejects.toThrow(message))
})
