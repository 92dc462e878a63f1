import { CacheWriter, withLocalTier } from "@seawall/core"
import { Effect, Exit, Schema, Scope } from "effect"
import { expect } from "vitest"
import { Database } from "../../src/harness/Database.ts"
import { rows, serials, untilLocal } from "../support/caches.ts"
import { defectOf, logs } from "../support/scenario.ts"
import { onRedis } from "../support/stores.ts"

onRedis("a store that is used after its Layer has closed says so", function* (store) {
  const scope = yield* Scope.make()
  const node = yield* Scope.provide(store.node, scope)
  const build = node.build(rows(new Database(["k"])).pipe(withLocalTier()))
  const cache = yield* build
  yield* untilLocal(cache, "k")
  yield* Scope.close(scope, Exit.void)
  for (const use of [build, cache.get("k"), cache.invalidate("k")]) {
    expect(yield* defectOf(use)).toMatch(/"row" was used after its store's Layer had closed/)
  }
})

onRedis("a writer in another process logs that its keys have another text than the cache's", function* (store) {
  yield* store.build(serials("plan", Schema.Struct({ tenant: Schema.String, id: Schema.Int })))
  const writer = (key) => Effect.flatMap(store.node, (node) => node.provide(CacheWriter.make({ name: "plan", key })))
  yield* writer(Schema.Struct({ id: Schema.Number, tenant: Schema.String }))
  expect(logs).toEqual([])
  yield* writer(Schema.Struct({ id: Schema.Int }))
  expect(logs).toEqual([expect.stringMatching(/ERROR.*plan.* in another process .* would invalidate nothing/)])
})
