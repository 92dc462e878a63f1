// It needs its own copy of core, in which no other test has left a load running.
import { AsyncLocalStorage } from "node:async_hooks"
import { MemoryStore, Pipeline, Tags } from "@seawall/core"
import { Effect, Schema } from "effect"
import { expect, test, vi } from "vitest"

test("the AsyncLocalStorage of loads is on only while one runs", async () => {
  const { run, disable } = AsyncLocalStorage.prototype
  const enabled = new Set()
  vi.spyOn(AsyncLocalStorage.prototype, "run").mockImplementation(function (...args) {
    enabled.add(this)
    return run.apply(this, args)
  })
  vi.spyOn(AsyncLocalStorage.prototype, "disable").mockImplementation(function () {
    enabled.delete(this)
    return disable.call(this)
  })
  const counts = []
  const count = Effect.sync(() => counts.push(enabled.size))
  const lookup = (key) =>
    Effect.andThen(Tags.untracked(count), key === "bad" ? Effect.fail("down") : Effect.succeed(key))
  const program = Effect.gen(function* () {
    const rows = yield* Pipeline.build(Pipeline.make({ name: "row", value: Schema.String, ttl: "1 hour", lookup }))
    for (const key of ["good", "bad"]) yield* Effect.andThen(Effect.ignore(rows.get(key)), count)
  })
  await Effect.runPromise(program.pipe(Effect.scoped, Effect.provide(MemoryStore.layer())))
  expect(counts).toEqual([1, 0, 1, 0])
})
