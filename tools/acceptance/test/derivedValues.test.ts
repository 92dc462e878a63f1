import { fork } from "node:child_process"
import { once } from "node:events"
import { CacheStore, Pipeline, withLocalTier } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { bundled } from "@seawall/servers"
import { Context, Effect, Layer, Option, Schema } from "effect"
import { expect } from "vitest"
import { eventually, logs } from "./support/scenario.ts"
import { onRedis } from "./support/stores.ts"

const numbers = (name, lookup, options = {}) =>
  Pipeline.make({ name, value: Schema.Int, ttl: "1 hour", lookup, ...options })
const untilStored = (cache, value) =>
  eventually(Effect.andThen(cache.get("k"), cache.getSuccess("k")), (found) =>
    expect(found).toEqual(Option.some(value)),
  )

for (const target of ["cache", "tags"]) {
  onRedis(
    `a kill -9 just after the COMMIT of an invalidateAll of the ${target} leaves no old value`,
    function* (store) {
      let row = 1
      const rows = yield* store.build(numbers("row", () => Effect.sync(() => row), { tags: () => ["t"] }))
      yield* untilStored(rows, 1)
      const writer = yield* Effect.acquireRelease(
        Effect.sync(() =>
          fork(bundled(new URL("./fixtures/bulkWriter.ts", import.meta.url)), [store.server.url, target], {
            execArgv: [],
          }),
        ),
        (child) => Effect.sync(() => child.kill("SIGKILL")),
      )
      yield* Effect.promise(() => once(writer, "message"))
      expect(yield* rows.get("k")).toBe(1)
      row = 2
      writer.kill("SIGKILL")
      expect(yield* rows.get("k")).toBe(2)
      yield* untilStored(rows, 2)
    },
  )
}

onRedis("a refresh whose lookup blocks the event loop for longer than its lease ends the old value", function* (store) {
  let [row, blockMs] = [1, 0]
  const lookup = () => Effect.sync(() => (Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, blockMs), row))
  const [refresher, reader] = [yield* store.build(numbers("row", lookup)), yield* store.build(numbers("row", lookup))]
  yield* untilStored(reader, 1)
  ;[row, blockMs] = [2, 3_200]
  expect(yield* refresher.refresh("k")).toBe(2)
  blockMs = 0
  expect(yield* reader.get("k")).toBe(2)
})

onRedis(
  "an inner cache on a second Layer for the same Redis counts, and one under another prefix is not relied on",
  function* (store) {
    let row = 1
    const inner = numbers("row", () => Effect.sync(() => row))
    const elsewhere = Context.get(
      yield* Layer.build(RedisStore.layer({ url: store.server.url, prefix: "other", timeout: 5_000 })),
      CacheStore,
    )
    const [near, far] = [
      yield* store.build(inner),
      yield* Effect.provideService(Pipeline.build(inner), CacheStore, elsewhere),
    ]
    const onNear = yield* store.build(numbers("near", near.get).pipe(withLocalTier()))
    const onFar = yield* store.build(numbers("far", far.get).pipe(withLocalTier()))
    yield* untilStored(onNear, 1)
    expect([yield* onFar.get("k"), yield* onFar.getSuccess("k")]).toEqual([1, Option.none()])
    yield* near.write(
      "k",
      far.write(
        "k",
        Effect.sync(() => (row = 2)),
      ),
    )
    expect([yield* onNear.get("k"), yield* onFar.get("k")]).toEqual([2, 2])
    expect(logs.filter((line) => line.includes("another store"))).toEqual([expect.stringContaining("far")])
  },
)
