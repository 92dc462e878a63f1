import { CacheStore, Pipeline, Strategy, Tags, withDistributedMutex, withLocalTier } from "@seawall/core"
import { Deferred, Effect, Fiber, Latch, Option, RequestResolver, Request, Schema } from "effect"
import { expect } from "vitest"
import { after, otherProcess, scenario, settle, start } from "./support.ts"

const TOP = 12
const LEVELS = Array.from({ length: TOP + 1 }, (_, level) => level)
const below = (level) => [level - 1, level - 2].filter((each) => each >= 0)
/** The number of paths from the top to the bottom. */
const PATHS = 233
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0)
const options = { key: Schema.Int, value: Schema.Int, ttl: "1 hour" }

const orders = {
  "the nearer first": (get, levels) => Effect.forEach(levels, get),
  "the farther first": (get, levels) => Effect.forEach(levels.toReversed(), get),
  "both at once": (get, levels) => Effect.forEach(levels, get, { concurrency: "unbounded" }),
}

/** Each level is the sum of the two below. `between` runs before each nested get. */
const diamond = Effect.fnUntraced(function* ({
  order = orders["the nearer first"],
  shape = "one cache",
  strategies = [],
  between = Effect.void,
  tags,
} = {}) {
  const state = { loads: 0, bottom: 1 }
  const get = (level) => Effect.suspend(() => Effect.andThen(between, caches.at(level % caches.length).get(level)))
  const lookup = (level) =>
    Effect.suspend(() => {
      state.loads++
      return level === 0 ? Effect.succeed(state.bottom) : Effect.map(order(get, below(level)), sum)
    })
  const lookupMany = (levels) =>
    Effect.forEach(levels, (level) => Effect.map(lookup(level), (value) => [level, value]), { concurrency: 2 })
  const source = shape === "batches" ? { lookupMany } : { lookup }
  const caches = yield* Effect.forEach(shape === "a cache each" ? LEVELS : [0], (index) =>
    Pipeline.build(Pipeline.make({ name: `level${index}`, ...options, ...source, tags }).pipe(...strategies)),
  )
  const top = caches.at(-1)
  return { state, top: top.get(TOP), isStored: Effect.map(top.getSuccess(TOP), Option.isSome), bottom: caches[0] }
})

const failWrite = (writer, key) => Effect.exit(writer.write(key, Effect.fail("no")))

for (const [name, order] of Object.entries(orders)) {
  for (const shape of ["one cache", "a cache each"]) {
    scenario(`a diamond in ${shape} that gets ${name} loads each level once after a failed write`, function* () {
      const { state, top, bottom, isStored } = yield* diamond({ order, shape })
      yield* failWrite(bottom, 0)
      expect([yield* top, state.loads, yield* isStored]).toEqual([PATHS, 13, false])
      state.bottom = 2
      expect([yield* top, state.loads]).toEqual([2 * PATHS, 26])
      yield* after("6 seconds")
      expect([yield* top, state.loads, yield* isStored]).toEqual([2 * PATHS, 39, true])
    })
  }
}

scenario("so does one in batches", function* () {
  const { state, top, bottom } = yield* diamond({ shape: "batches" })
  yield* failWrite(bottom, 0)
  expect([yield* top, state.loads]).toEqual([PATHS, 13])
})

scenario("so does one whose gets are in a resolver", function* () {
  const Level = Request.tagged("Level")
  const resolver = Tags.resolver(RequestResolver.fromEffect(({ request }) => request.get(request.level)))
  const order = (get, levels) => Effect.forEach(levels, (level) => Effect.request(Level({ get, level }), resolver))
  const { state, top, bottom } = yield* diamond({ order })
  yield* failWrite(bottom, 0)
  expect([yield* top, state.loads]).toEqual([PATHS, 13])
})

scenario("so does one whose bottom has a tag that is being written, while other keys and tags change", function* () {
  const tags = yield* Tags.make()
  const between = Effect.suspend(() => Effect.andThen(tags.invalidate("other"), bottom.invalidate(99)))
  const { state, top, bottom } = yield* diamond({ between, tags: (_, level) => [`level:${level}`] })
  yield* start(tags.write("level:0", Effect.sleep(1_000)))
  expect([yield* top, state.loads]).toEqual([PATHS, 13])
  yield* after(1_000)
})

scenario("so does one whose store is down", function* () {
  const { run, cutOff } = yield* otherProcess
  const { state, top } = yield* run(diamond({ strategies: [withLocalTier(), withDistributedMutex()] }))
  cutOff()
  expect([yield* top, state.loads]).toEqual([PATHS, 13])
})

scenario("so does one whose leases are all held by a process that hangs", function* () {
  const { run } = yield* otherProcess
  const stuck = (get, levels) => (levels[0] === 0 ? Effect.never : Effect.forEach(levels, get))
  yield* start((yield* run(diamond({ order: stuck }))).top)
  for (const _ of LEVELS) yield* after(0)
  const { state, top } = yield* diamond()
  expect([yield* top, state.loads]).toEqual([PATHS, 13])
})

scenario("what a strategy keeps out of the store stays out when it is reused", function* () {
  const madeUp = Strategy.make({
    name: "madeUp",
    hooks: Effect.succeed({ get: (next) => (level) => (level === 0 ? Effect.succeed(1) : next(level)) }),
  })
  const { state, top, bottom } = yield* diamond({ order: orders["the farther first"], strategies: [madeUp] })
  expect([yield* top, state.loads]).toEqual([PATHS, 12])
  expect(yield* Effect.forEach(LEVELS.slice(1), bottom.getSuccess)).toEqual(Array(12).fill(Option.none()))
})

/** A row, a middle that gets it, and a page whose lookup is `body`. */
const threeLevels = Effect.fnUntraced(function* (
  body,
  { ttl = "1 hour", strategies = [], middleMs = 0 } = {},
  table = { row: 1 },
) {
  const build = (name, lookup, more) =>
    Pipeline.build(Pipeline.make({ name, ...options, lookup, ...more }).pipe(...strategies))
  const rows = yield* build("row", () => Effect.sync(() => table.row), { ttl, tags: () => ["row"] })
  const middles = yield* build("middle", (key) =>
    Effect.tap(rows.get(key), middleMs ? Effect.sleep(middleMs) : Effect.void),
  )
  const all = { table, rows, middles, tags: yield* Tags.make() }
  return { ...all, pages: yield* build("page", () => Effect.gen(() => body(all))) }
})

for (const [name, change] of Object.entries({
  "its key": ({ rows }) => rows.invalidate(0),
  "its cache": ({ rows }) => rows.invalidateAll,
  "its tag": ({ tags }) => tags.invalidate("row"),
})) {
  for (const unstored of ["rows", "middles"]) {
    scenario(`a lookup that changes ${name} sees that through unstored ${unstored}`, function* () {
      const all = yield* threeLevels(function* (all) {
        const before = yield* all.middles.get(0)
        all.table.row = 2
        yield* change(all)
        return 10 * before + (yield* all.middles.get(0))
      })
      yield* Effect.andThen(all.rows.get(0), failWrite(all[unstored], 0))
      expect(yield* all.pages.get(0)).toBe(12)
    })
  }
}

scenario("a value is not reused past its ttl", function* () {
  const { pages, rows } = yield* threeLevels(
    function* ({ rows, table }) {
      const seen = []
      for (const wait of [99, 1, 0]) {
        seen.push(yield* rows.get(0))
        table.row++
        yield* Effect.sleep(wait)
      }
      return Number(seen.join(""))
    },
    { ttl: 100 },
  )
  yield* failWrite(rows, 0)
  const page = yield* start(pages.get(0))
  for (const wait of [99, 1]) yield* after(wait)
  expect(yield* Fiber.join(page)).toBe(113)
})

/** A page has got a row that cannot be stored, and is about to get the middle. Then another process changes the row, unheard. */
const overtakenPage = Effect.gen(function* () {
  const options = { strategies: [withDistributedMutex()], middleMs: 1_000 }
  const [here, there] = [yield* otherProcess, yield* otherProcess]
  const proceed = Latch.makeUnsafe()
  const body = function* ({ rows, middles }) {
    yield* Effect.andThen(rows.get(0), proceed.await)
    return yield* middles.get(0)
  }
  const mine = yield* here.run(threeLevels(body, options))
  const theirs = yield* there.run(threeLevels(body, options, mine.table))
  yield* failWrite(theirs.rows, 0)
  const page = yield* start(mine.pages.get(0))
  here.link.deaf = there.link.deaf = true
  mine.table.row = 2
  yield* theirs.rows.invalidate(0)
  const finish = (late) =>
    Effect.andThen(
      Effect.replicateEffect(after(250), 12),
      Effect.all({ page: Fiber.join(page), late: Fiber.join(late) }),
    )
  return { mine, theirs, link: here.link, proceed: Effect.andThen(proceed.open, settle), finish }
})

scenario("a load that an outside get also waits for reuses nothing", function* () {
  const { mine, link, proceed, finish } = yield* overtakenPage
  link.refuse = ({ _tag }) => {
    if (_tag === "Claim") link.replies.closeUnsafe()
    return false
  }
  yield* proceed
  const late = yield* start(mine.middles.get(0))
  link.refuse = () => false
  yield* link.replies.open
  expect(yield* finish(late)).toEqual({ page: 2, late: 2 })
})

scenario("what is made from a reused value is not handed to another process", function* () {
  const { theirs, proceed, finish } = yield* overtakenPage
  // The late get is told of a lease that is then given up, and so waits from before the middle's load begins.
  const store = yield* (yield* CacheStore).open("middle", () => {})
  const lease = { key: "0", owner: "third" }
  const [{ number }] = yield* store.apply([{ _tag: "Claim", ...lease, leaseMs: 500, version: "x", wait: false }])
  const late = yield* start(theirs.middles.get(0))
  yield* Effect.andThen(store.apply([{ _tag: "Release", ...lease, number }]), proceed)
  expect(yield* finish(late)).toEqual({ page: 1, late: 2 })
})

scenario("a value that is made from a reused one is not stored under a later stamp", function* () {
  const [here, there] = [yield* otherProcess, yield* otherProcess]
  const proceed = Latch.makeUnsafe()
  const table = { row: 1 }
  const open = Effect.gen(function* () {
    const build = (name, lookup) => Pipeline.build(Pipeline.make({ name, ...options, lookup }))
    const rows = yield* build("row", () => Effect.sync(() => table.row))
    const middles = yield* build("middle", rows.get)
    const pages = yield* build("page", () => Effect.andThen(Effect.tap(rows.get(0), proceed.await), middles.get(0)))
    return { rows, middles, pages }
  })
  const [mine, theirs] = [yield* here.run(open), yield* there.run(open)]
  const write = yield* start(
    theirs.rows.write(
      0,
      Effect.delay(
        Effect.sync(() => void (table.row = 2)),
        10,
      ),
    ),
  )
  const page = yield* start(mine.pages.get(0))
  here.link.deaf = true
  yield* Effect.andThen(after(10), Fiber.join(write))
  yield* proceed.open
  expect([yield* Fiber.join(page), yield* theirs.middles.get(0)]).toEqual([1, 2])
})

scenario("a caller that changes its own copy of a reused value changes nobody else's", function* () {
  const build = (name, lookup) => Pipeline.build(Pipeline.make({ name, value: Schema.Date, ttl: "1 hour", lookup }))
  const dates = yield* build("date", () => Effect.sync(() => new Date(1)))
  const spoil = Effect.map(dates.get("a"), (date) => date.setTime(2))
  const pages = yield* build("page", () => Effect.andThen(spoil, dates.get("a")))
  yield* failWrite(dates, "a")
  expect([yield* pages.get("a"), (yield* dates.stats).loads]).toEqual([new Date(1), 1])
})

scenario("a diamond whose levels are all asked for at once loads at most each level for each get", function* () {
  const { state, bottom } = yield* diamond()
  yield* failWrite(bottom, 0)
  expect((yield* bottom.getMany(LEVELS)).at(-1)).toBe(PATHS)
  expect(state.loads).toBeLessThanOrEqual(13 * 13)
})

scenario("a diamond whose bottom keeps itself out of the store loads each level once, and stores none", function* () {
  const keptOut = Strategy.make({
    name: "keptOut",
    hooks: Effect.succeed({
      load: (next) => (level) => Effect.tap(next(level), level === 0 ? Strategy.keepOutOfStore : Effect.void),
    }),
  })
  const { state, top, bottom } = yield* diamond({ order: orders["the farther first"], strategies: [keptOut] })
  expect([yield* top, state.loads]).toEqual([PATHS, 13])
  expect(yield* Effect.forEach(LEVELS, bottom.getSuccess)).toEqual(Array(13).fill(Option.none()))
})

// A level that loads between two changes is stored and not shared, so it is loaded again after the next.
for (const [name, change, first, loads] of [
  ["its bottom key", ({ bottom }) => bottom.invalidate(0), Effect.void, 20],
  ["its bottom's tag", ({ tags }) => tags.invalidate("level:0"), Effect.void, 20],
  [
    "another key, where it is kept out of the store",
    ({ bottom }) => bottom.invalidate(99),
    Strategy.keepOutOfStore,
    13,
  ],
]) {
  scenario(`a diamond takes at most ${loads} loads while others keep changing ${name}`, function* () {
    const tags = yield* Tags.make()
    const between = Effect.andThen(first, Effect.sleep(10))
    const { state, top, bottom } = yield* diamond({ between, tags: (_, level) => [`level:${level}`] })
    const page = yield* start(top)
    while (page.pollUnsafe() === undefined) yield* Effect.andThen(change({ bottom, tags }), after(10))
    expect(yield* Fiber.join(page)).toBe(PATHS)
    expect(state.loads).toBeLessThanOrEqual(loads)
  })
}

for (const [name, change] of Object.entries({
  write: ({ rows }) => rows.write(0, Effect.void),
  refresh: ({ rows }) => rows.refresh(0),
  "an untracked change": ({ tags }) => Tags.untracked(tags.invalidate("row")),
  "a change behind a Promise": ({ rows }) => Effect.promise(() => Effect.runPromise(rows.invalidate(0))),
  "a change that it expects": ({ rows, outside }) => Effect.andThen(Strategy.expectChange, outside(rows.invalidate(0))),
})) {
  scenario(`a lookup sees ${name} of its own by a path that it has not taken before`, function* () {
    const job = Deferred.makeUnsafe()
    const worker = yield* start(Effect.flatten(Deferred.await(job)))
    const outside = (effect) => Effect.andThen(Deferred.succeed(job, Effect.delay(effect, 1)), Fiber.join(worker))
    const all = yield* threeLevels(function* (all) {
      const before = yield* all.rows.get(0)
      all.table.row = 2
      yield* change({ ...all, outside })
      return 10 * before + (yield* all.middles.get(0))
    })
    yield* failWrite(all.rows, 0)
    const page = yield* start(all.pages.get(0))
    while (page.pollUnsafe() === undefined) yield* after(1)
    expect(yield* Fiber.join(page)).toBe(12)
  })
}

scenario("a lookup that polls an unstored value sees another's change of what that rests on", function* () {
  const { pages, rows, table } = yield* threeLevels(function* ({ middles }) {
    while ((yield* middles.get(0)) === 1) yield* Effect.sleep(10)
    return 2
  })
  yield* failWrite(rows, 0)
  const page = yield* start(pages.get(0))
  yield* after(10)
  table.row = 2
  yield* Effect.all([rows.invalidate(0), after(10), after(10), settle])
  expect(page.pollUnsafe()).toMatchObject({ value: 2 })
})
