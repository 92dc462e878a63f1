import { CacheWriter, MemoryStore, Pipeline, withLocalTier } from "@seawall/core"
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
