import { MemoryStore, Pipeline, Tags, withFallback, withLocalTier } from "@seawall/core"
import { Effect, Fiber, Layer } from "effect"
import { describe, expect } from "vitest"
import { after, Logs, makeTable, node, none, reasonOf, scenario, settle, some, start } from "./support.ts"

const twice = (effect) => Effect.andThen(effect, effect)
const behindPromise = (effect) => Effect.promise(() => Promise.resolve().then(() => Effect.runPromise(effect)))

const sources = {
  lookup: (lookup) => ({ lookup }),
  lookupMany: (lookup) => ({
    lookup: undefined,
    lookupMany: (keys) => Effect.forEach(keys, (key) => Effect.map(lookup(key), (value) => [key, value])),
  }),
}

describe.each(Object.entries(sources))("behind a bare runPromise in a %s", (_, source) => {
  scenario("a get is a dependency of that lookup, and of no other", function* () {
    const table = makeTable({ a: "v1", b: "v1" })
    const rows = yield* Pipeline.build(table.pipeline().pipe(withLocalTier()))
    const outer = (name) => Pipeline.build(table.pipeline({ name, ...source((key) => behindPromise(rows.get(key))) }))
    const [one, other] = [yield* outer("one"), yield* outer("other")]
    yield* rows.get("a")
    yield* Effect.all([one.get("a"), other.get("b")], { concurrency: 2 })
    yield* rows.write("a", table.update("a", "v2"))
    expect([yield* one.get("a"), yield* other.getSuccess("b")]).toEqual([some("v2"), some(some("v1"))])
  })

  scenario("Tags.add counts", function* () {
    const table = makeTable()
    const rows = yield* Pipeline.build(
      table.pipeline(source((key) => Effect.tap(table.lookup(key), behindPromise(Tags.add("t"))))),
    )
    yield* twice(rows.get("a"))
    yield* (yield* Tags.make()).write("t", table.update("a", "v2"))
    expect([yield* rows.get("a"), table.loads]).toEqual([some("v2"), 2])
  })

  scenario("a get is given no fallback", function* () {
    const table = Object.assign(makeTable(), { failing: true })
    const rows = yield* Pipeline.build(table.pipeline().pipe(withFallback(() => Effect.succeed(some("degraded")))))
    const outer = yield* Pipeline.build(
      table.pipeline({
        name: "outer",
        ...source((key) => behindPromise(Effect.flip(rows.get(key)).pipe(Effect.asSome))),
      }),
    )
    expect(yield* outer.get("a")).toEqual(some("down"))
  })

  scenario("Tags.untracked holds", function* () {
    const table = makeTable()
    const rows = yield* Pipeline.build(table.pipeline())
    const outer = yield* Pipeline.build(
      table.pipeline({ name: "outer", ...source((key) => Tags.untracked(behindPromise(rows.get(key)))) }),
    )
    yield* Effect.andThen(outer.get("a"), rows.invalidate("a"))
    expect(yield* outer.getSuccess("a")).toEqual(some(some("v1")))
  })
})

scenario("a callback that a lookup sets off may get that lookup's own key", function* () {
  const table = makeTable()
  let later
  const lookup = (key) =>
    Effect.andThen(
      Effect.sync(() => (later ??= Effect.runFork(rows.get(key)))),
      Effect.andThen(settle, table.lookup(key)),
    )
  const rows = yield* Pipeline.build(table.pipeline({ lookup }))
  expect([yield* rows.get("a"), yield* Fiber.join(later), table.loads]).toEqual([some("v1"), some("v1"), 1])
})

for (const [name, wrap] of Object.entries({ tracked: (get) => get, untracked: Tags.untracked })) {
  scenario(`a callback that a lookup sets off may warm a key that needs that lookup's (${name})`, function* () {
    const table = makeTable({ a: "v1" }, 100)
    let warming
    const warm = Effect.sync(() => (warming ??= Effect.runFork(wrap(pages.get("a")))))
    const rows = yield* Pipeline.build(table.pipeline({ lookup: (key) => Effect.andThen(warm, table.lookup(key)) }))
    const pages = yield* Pipeline.build(
      table.pipeline({ name: "page", lookup: (key) => Effect.delay(rows.get(key), 50) }),
    )
    const gets = [yield* start(rows.get("a")), yield* start(pages.get("a"))]
    yield* Effect.replicateEffect(after(50), 8)
    expect(yield* Fiber.joinAll([...gets, warming])).toEqual(Array(3).fill(some("v1")))
  })
}

scenario("a true cycle through a bare runPromise ends in a timeout", function* () {
  const table = makeTable()
  const one = yield* Pipeline.build(
    table.pipeline({ lookup: (key) => behindPromise(other.get(key)), loadTimeout: 500 }),
  )
  const other = yield* Pipeline.build(table.pipeline({ name: "other", lookup: one.get }))
  const get = yield* start(reasonOf(one.get("a")))
  yield* Effect.andThen(settle, after(500))
  expect(yield* Fiber.join(get)).toBe("LoadTimeout")
})

scenario("a call of lookupMany is parted from a key that it gets behind a bare runPromise", function* () {
  const lookup = (key) => (key === "child" ? behindPromise(rows.get("parent")) : Effect.succeed(some("v1")))
  const rows = yield* Pipeline.build(makeTable().pipeline(sources.lookupMany(lookup)))
  expect(yield* rows.getMany(["child", "parent"])).toEqual([some("v1"), some("v1")])
})

scenario("every call is parted that stands between a lookup and the key that it needs", function* () {
  const open = (name, source) => Pipeline.build(makeTable().pipeline({ name, ...source }))
  const shared = yield* open("shared", { lookup: () => Effect.delay(page.get("plain"), 10) })
  const side = sources.lookupMany((key) => (key === "plain" ? Effect.succeed(some("v1")) : shared.get(key)))
  const sides = [yield* open("left", side), yield* open("right", side)]
  const lookup = (key) =>
    Effect.map(
      Effect.forEach(sides, (one) => one.get(key), { concurrency: 2 }),
      ([left]) => left,
    )
  const page = yield* open("page", { lookup })
  const all = [...sides.map((one) => one.getMany(["plain", "a"])), page.get("plain")]
  const gets = yield* start(Effect.all(all, { concurrency: 3 }))
  yield* Effect.replicateEffect(after(10), 5)
  expect(gets.pollUnsafe()).toMatchObject({ value: [[some("v1"), some("v1")], [some("v1"), some("v1")], some("v1")] })
})

const derivations = {
  dependencies: (table, rows) => ({ lookup: rows.get, change: rows.write("a", table.update("a", "v2")) }),
  "added tags": (table, _, tags) => ({
    lookup: (key) => Effect.andThen(Tags.add("t"), table.lookup(key)),
    change: tags.write("t", table.update("a", "v2")),
  }),
}

describe.each(Object.entries(derivations))("set on a cache with %s", (_, derive) => {
  const setUp = Effect.gen(function* () {
    const table = makeTable({ a: "v1", b: "v1" })
    const tags = yield* Tags.make()
    const { lookup, change } = derive(table, yield* Pipeline.build(table.pipeline()), tags)
    const pipeline = table.pipeline({ name: "outer", lookup })
    const loader = yield* Pipeline.build(pipeline)
    yield* loader.get("b")
    return { loader, newcomer: yield* node(pipeline), tags, change }
  })

  scenario("only invalidates, also in a process that has run no lookup", function* () {
    const { loader, newcomer, change } = yield* setUp
    yield* newcomer.set("b", some("set"))
    expect(yield* loader.getSuccess("b")).toEqual(none)
    yield* Effect.all([newcomer.set("a", some("v1")), loader.set("a", some("v1")), change])
    expect(yield* newcomer.get("a")).toEqual(some("v2"))
  })

  scenario("still does so after the cache and the tags were cleared", function* () {
    const { loader, newcomer, tags, change } = yield* setUp
    yield* Effect.all([loader.invalidateAll, tags.invalidateAll, settle, newcomer.set("a", some("v1")), change])
    expect(yield* newcomer.get("a")).toEqual(some("v2"))
  })
})

scenario("set still stores where the cache is plain, or its tags function gives every tag", function* () {
  const table = makeTable()
  const lookup = (key) => Effect.andThen(Tags.add("t"), table.lookup(key))
  for (const pipeline of [table.pipeline(), table.pipeline({ name: "tagged", lookup, tags: () => ["t"] })]) {
    const [loader, newcomer] = [yield* Pipeline.build(pipeline), yield* node(pipeline)]
    yield* Effect.all([loader.get("a"), loader.set("b", some("set")), newcomer.set("a", some("set"))])
    expect(yield* Effect.forEach(["a", "b"], loader.getSuccess)).toEqual(Array(2).fill(some(some("set"))))
  }
})

scenario(
  "a get of a cache on a second Layer of the same store is a dependency, with no wait for the feed",
  function* () {
    const table = makeTable()
    const rows = yield* node(table.pipeline({ tags: () => ["t"] }))
    const outer = yield* node(table.pipeline({ name: "outer", lookup: rows.get }).pipe(withLocalTier()))
    yield* twice(outer.get("a"))
    expect((yield* outer.stats).loads).toBe(1)
    outer.link.deaf = true
    yield* rows.write("a", table.update("a", "v2"))
    expect(yield* outer.get("a")).toEqual(some("v2"))
    yield* (yield* Tags.make()).write("t", table.update("a", "v3"))
    expect([yield* outer.get("a"), yield* Logs]).toEqual([some("v3"), []])
  },
)

scenario(
  "a value that was made from a cache on another store is not stored, and the log gives the remedy",
  function* () {
    const table = makeTable()
    const rows = yield* Effect.provide(
      Pipeline.build(table.pipeline()),
      yield* Layer.build(Layer.fresh(MemoryStore.layer())),
    )
    const outer = yield* Pipeline.build(table.pipeline({ name: "outer", lookup: rows.get }).pipe(withLocalTier()))
    yield* twice(outer.get("a"))
    yield* rows.write("a", table.update("a", "v2"))
    expect(yield* outer.get("a")).toEqual(some("v2"))
    expect(yield* Logs).toEqual([expect.stringMatching(/"outer": .* on another store.* not stored.*Tags.untracked/)])
  },
)

describe("behind a queue that starts each job in the context of the one before", () => {
  const makeQueue = () => {
    const jobs = []
    const work = async () => {
      for (; jobs.length > 0; jobs.shift()) await jobs[0]()
    }
    return (job) => new Promise((resolve) => jobs.push(() => job().then(resolve)) === 1 && work())
  }
  const uses = {
    "a get": (rows, key) => rows.get(key),
    "Tags.add": (_, key, table) => Effect.andThen(Tags.add(key), table.lookup(key)),
  }
  const makeOuter = Effect.fnUntraced(function* (use, runWith) {
    const table = makeTable({ a: "v1", b: "v1" })
    const rows = yield* Pipeline.build(table.pipeline())
    const tags = yield* Tags.make()
    const queue = makeQueue()
    const lookup = (key) =>
      Effect.flatMap(Effect.context(), (context) =>
        Effect.promise(() => queue(() => runWith(context)(use(rows, key, table)))),
      )
    const outer = yield* Pipeline.build(table.pipeline({ name: "outer", lookup }))
    return { outer, change: tags.write("b", rows.write("b", table.update("b", "v2"))) }
  })

  for (const [name, use] of Object.entries(uses)) {
    scenario(`the value that loses ${name} is not stored, and the log gives the remedy`, function* () {
      const { outer, change } = yield* makeOuter(use, () => Effect.runPromise)
      yield* Effect.andThen(outer.getMany(["a", "b"]), change)
      expect([yield* outer.get("b"), yield* Logs]).toEqual([some("v2"), [expect.stringContaining("runPromiseWith")]])
    })

    scenario(`with the remedy, ${name} counts and the value is stored`, function* () {
      const { outer, change } = yield* makeOuter(use, Effect.runPromiseWith)
      yield* outer.getMany(["a", "b"])
      expect([yield* outer.getSuccess("b"), yield* Logs]).toEqual([some(some("v1")), []])
      yield* change
      expect(yield* outer.get("b")).toEqual(some("v2"))
    })
  }

  scenario("loads that each make a bare get at the same time are all stored", function* () {
    const table = makeTable({ a: "v1", b: "v1" })
    const rows = yield* Pipeline.build(table.pipeline())
    const outer = yield* Pipeline.build(
      table.pipeline({ name: "outer", lookup: (key) => behindPromise(rows.get(key)) }),
    )
    yield* twice(outer.getMany(["a", "b"]))
    expect([(yield* outer.stats).loads, yield* Logs]).toEqual([2, []])
  })
})
