import { CacheWriter, Pipeline, Strategy, Tags, withBloom, withLocalTier } from "@seawall/core"
import { Effect, Exit, Request, RequestResolver, Schema, Scope, Stream } from "effect"
import { expect } from "vitest"
import { after, makeTable, node, none, otherProcess, scenario, some } from "./support.ts"

const outerOf = (inner, state = { loads: 0 }) =>
  Effect.map(
    Pipeline.build(
      Pipeline.make({
        name: "outer",
        value: Schema.Option(Schema.String),
        ttl: "1 minute",
        lookup: (key) => Effect.suspend(() => (state.loads++, inner.get(key))),
      }).pipe(withLocalTier()),
    ),
    (cache) => ({ ...cache, state }),
  )

scenario("keepOutOfStore has a value returned and not stored, nor one that is made from it", function* () {
  const table = makeTable({ a: "v1", b: "v1" })
  const lookup = (key) => Effect.tap(table.lookup(key), key === "a" ? Strategy.keepOutOfStore : Effect.void)
  const outer = yield* outerOf(yield* Pipeline.build(table.pipeline({ lookup }).pipe(withLocalTier())))
  expect(yield* outer.getMany(["a", "b"])).toEqual([some("v1"), some("v1")])
  yield* Effect.all([table.update("a", "v2"), table.update("b", "v2"), Strategy.keepOutOfStore])
  expect(yield* outer.getMany(["a", "b"])).toEqual([some("v2"), some("v1")])
})

scenario("a lookup that changes any tag loads again what was kept out of the store", function* () {
  const table = makeTable()
  const tags = yield* Tags.make()
  const inner = yield* Pipeline.build(
    table.pipeline({ lookup: (key) => Effect.tap(table.lookup(key), Strategy.keepOutOfStore) }),
  )
  const get = (key) =>
    inner.get(key).pipe(Effect.andThen(tags.write("any", table.update(key, "v2"))), Effect.andThen(inner.get(key)))
  expect(yield* (yield* outerOf({ get })).get("a")).toEqual(some("v2"))
})

const tagging = (tagScheme) =>
  Strategy.make({
    name: "tagging",
    hooks: Effect.succeed({ tagScheme, load: (next) => (key) => Effect.tap(next(key), Tags.add(tagScheme)) }),
  })

scenario("an entry of another tag scheme, or of none, is a miss, and set only invalidates", function* () {
  const table = makeTable()
  for (const [index, strategies] of [[], [tagging("one")], [tagging("two")]].entries()) {
    const cache = yield* node(table.pipeline().pipe(...strategies))
    yield* table.update("a", `v${index}`)
    expect([yield* cache.get("a"), yield* cache.get("a"), table.loads]).toEqual([
      some(`v${index}`),
      some(`v${index}`),
      index + 1,
    ])
  }
  const fresh = yield* node(table.pipeline().pipe(tagging("three")))
  yield* fresh.set("a", some("made up"))
  expect(yield* fresh.get("a")).toEqual(some("v2"))
})

scenario("a distrusted tag's values are neither served nor stored here, and others keep theirs", function* () {
  const table = makeTable({ a: "v1", b: "v1" })
  const pipeline = table.pipeline({ tags: (_, key) => [key] }).pipe(withLocalTier())
  const [here, there] = [yield* Pipeline.build(pipeline), yield* node(pipeline)]
  const outer = yield* outerOf(here)
  yield* Effect.all([here.getMany(["a", "b"]), outer.get("a"), table.update("a", "v2"), table.update("b", "v2")])
  expect(yield* there.get("a")).toEqual(some("v1"))

  const [first, second] = [yield* Scope.make(), yield* Scope.make()]
  yield* Effect.forEach([first, second], (scope) => Scope.provide(Tags.distrust(["a"]), scope))
  yield* Scope.close(first, Exit.void)
  expect([yield* here.getMany(["a", "b"]), yield* outer.get("a")]).toEqual([[some("v2"), some("v1")], some("v2")])
  yield* table.update("a", "v3")
  expect([yield* here.get("a"), yield* outer.get("a"), yield* there.get("a")]).toEqual([
    some("v3"),
    some("v3"),
    some("v1"),
  ])

  yield* Scope.close(second, Exit.void)
  yield* here.get("a")
  const { loads } = table
  yield* here.get("a")
  expect(table.loads).toBe(loads)
})

scenario("a moment's distrust takes away a copy that the feed has not", function* () {
  const table = makeTable()
  const { run, link } = yield* otherProcess
  const cache = yield* run(Pipeline.build(table.pipeline({ tags: () => ["t"] }).pipe(withLocalTier())))
  yield* cache.get("a")
  link.deaf = true
  yield* (yield* Tags.make()).write("t", table.update("a", "v2"))
  expect(yield* cache.get("a")).toEqual(some("v1"))
  yield* run(Effect.scoped(Tags.distrust(["t"])))
  expect(yield* cache.get("a")).toEqual(some("v2"))
})

for (const mirror of [false, true]) {
  scenario(`a writer by text adds keys to a filter, or has it reject nothing (mirror: ${mirror})`, function* () {
    const table = makeTable({})
    const bloom = withBloom({ capacity: 100, keys: Stream.empty, mirror })
    const lookup = (key) => table.lookup(`${key}`)
    const cache = yield* Pipeline.build(table.pipeline({ key: Schema.Int, lookup }).pipe(bloom))
    const writer = yield* CacheWriter.byText("row")
    yield* Effect.all([after(100), table.update("1", "v1"), table.update("2", "v2"), table.update("3", "v3")])
    expect(yield* cache.getMany([1, 2])).toEqual([none, none])
    yield* writer.invalidateMany(["1"])
    expect(yield* cache.getMany([1, 2])).toEqual([some("v1"), none])
    expect(yield* Effect.scoped(Effect.andThen(writer.distrust(), Effect.andThen(after(100), cache.get(2))))).toEqual(
      some("v2"),
    )
    expect(yield* cache.get(3)).toEqual(none)
  })
}

scenario("currentLoads has a lookup's load, each of a resolver's, and none where nothing counts", function* () {
  class Ask extends Request.Class {}
  const resolver = Tags.resolver(
    RequestResolver.make((entries) =>
      Effect.map(Strategy.currentLoads, (loads) =>
        entries.forEach((entry) => entry.completeUnsafe(Exit.succeed(loads))),
      ),
    ),
  )
  const found = []
  const lookup = Effect.fnUntraced(function* (key) {
    const own = yield* Strategy.CurrentLoad
    const before = own.dependsOnAnything()
    const batch = yield* Effect.request(new Ask({ key }), resolver)
    const bare = yield* Effect.promise(() => Effect.runPromise(Strategy.currentLoads))
    yield* Tags.add("t")
    found.push({
      own: [...(yield* Strategy.currentLoads), ...bare].map((load) => load === own),
      batch: [batch.length, batch.includes(own)],
      untracked: yield* Tags.untracked(Strategy.currentLoads),
      depends: [before, own.dependsOnAnything()],
    })
    return none
  })
  yield* (yield* Pipeline.build(makeTable().pipeline({ lookup }))).getMany(["a", "b"])
  const expected = { own: [true, true], batch: [2, true], untracked: [], depends: [false, true] }
  expect([found, yield* Strategy.currentLoads]).toEqual([[expected, expected], []])
})
