import { CacheWriter, MemoryStore, Pipeline, Strategy, withLocalTier } from "@seawall/core"
import { Effect, Exit, Layer, Schema, Scope } from "effect"
import { expect } from "vitest"
import { defectOf, makeTable, scenario, some } from "./support.ts"

scenario("a store that is used after its Layer has closed says so", function* () {
  const table = makeTable()
  const scope = yield* Scope.make()
  const store = yield* Layer.buildWithScope(MemoryStore.layer(), scope)
  const build = Effect.provideContext(Pipeline.build(table.pipeline().pipe(withLocalTier())), store)
  const cache = yield* build
  yield* cache.get("a")
  yield* Scope.close(scope, Exit.void)
  const uses = [
    build,
    cache.get("a"),
    cache.write("a", table.update("a", "v2")),
    cache.set("a", some("v")),
    cache.invalidateAll,
  ]
  for (const use of uses) expect(yield* defectOf(use)).toMatch(/"row" was used after its store's Layer had closed/)
  expect(table.rows.get("a")).toBe("v1")
})

const key = Schema.Struct({ tenant: Schema.String, id: Schema.Int })
const cache = Pipeline.build(makeTable().pipeline({ key }))
const writer = (key) => CacheWriter.make({ name: "row", key })

scenario("a writer and a cache whose keys have different texts are refused, whichever comes first", function* () {
  for (const other of [undefined, Schema.Struct({ id: Schema.Int })]) {
    for (const both of [
      [cache, writer(other)],
      [writer(other), cache],
    ]) {
      expect(yield* defectOf(Effect.scoped(Effect.all(both)))).toMatch(/"row".* the writer would invalidate nothing/)
    }
  }
})

scenario("a writer with another Schema for the same texts is accepted", function* () {
  const built = yield* cache
  const same = yield* writer(Schema.Struct({ id: Schema.Number, tenant: Schema.NonEmptyString }))
  yield* built.set({ tenant: "oak", id: 1 }, some("old"))
  yield* same.invalidate({ id: 1, tenant: "oak" })
  expect((yield* built.get({ tenant: "oak", id: 1 }))._tag).toBe("None")
})

scenario("a hook that returns a Promise is a defect that names its strategy and the remedy", function* () {
  const defectWith = (hooks) =>
    defectOf(
      Effect.flatMap(
        Pipeline.build(
          makeTable()
            .pipeline()
            .pipe(Strategy.make({ name: "mine", hooks })),
        ),
        (cache) => Effect.catch(cache.get("a"), () => Effect.void),
      ),
    )
  const rejecting = () => Promise.reject(new Error("unheard"))
  for (const hook of ["get", "read", "miss", "load"]) {
    const message = `strategy "mine": its ${hook} hook must return an Effect, but returned a Promise`
    expect(yield* defectWith(Effect.succeed({ [hook]: () => rejecting }))).toContain(message)
    expect(yield* defectWith(Effect.succeed({ [hook]: async (next) => next }))).toMatch(
      /a function, but returned a Promise/,
    )
  }
  expect(yield* defectWith(Effect.succeed({ call: rejecting }))).toMatch(/its call hook .* Effect.promise/)
  expect(yield* defectWith(Effect.succeed({ lifetime: () => rejecting }))).toMatch(/lifetime hook .* a Promise/)
  expect(yield* defectWith(async () => ({}))).toMatch(
    /its hooks function must return an Effect, but returned a Promise/,
  )
})
