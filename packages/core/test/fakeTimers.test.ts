import {
  MemoryStore,
  Pipeline,
  withBulkhead,
  withCircuitBreaker,
  withDistributedMutex,
  withLocalTier,
} from "@seawall/core"
import { Context, Effect, Layer, ManagedRuntime } from "effect"
import { expect, it, onTestFinished, vi } from "vitest"
import { makeTable, none, some } from "./support.ts"

it("a cache works under fake timers, and its entries expire by them", async () => {
  vi.useFakeTimers()
  onTestFinished(() => void vi.useRealTimers())
  expect(setImmediate).toHaveProperty("clock")
  const table = makeTable()
  const Rows = Context.Service("Rows")
  const pipeline = table
    .pipeline()
    .pipe(withDistributedMutex(), withLocalTier(), withBulkhead({ concurrency: 1 }), withCircuitBreaker())
  const runtime = ManagedRuntime.make(Layer.provide(Pipeline.layer(Rows, pipeline), MemoryStore.layer()))
  const run = (use) => runtime.runPromise(Effect.flatMap(Rows, use))

  expect(await run((cache) => cache.getMany(["a", "b"]))).toEqual([some("v1"), none])
  await run((cache) => cache.write("a", table.update("a", "v2")))
  expect(await run((cache) => cache.get("a"))).toEqual(some("v2"))
  table.rows.set("a", "v3")
  vi.advanceTimersByTime(60_000)
  expect(await run((cache) => cache.get("a"))).toEqual(some("v3"))
  await runtime.dispose()
}, 5_000)
