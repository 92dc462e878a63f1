import { Pipeline, Strategy, withBloom, withDistributedMutex, withJitter, withLocalTier } from "@seawall/core"
import { Context, Effect, Layer, Schema, Stream } from "effect"
import { expect, it } from "vitest"
import { Logs, makeTable, scenario, settle, some } from "./support.ts"

const names = (strategies) => strategies.map(({ name }) => name)
const mine = (name, hooks = {}) => Strategy.make({ name, hooks: Effect.succeed(hooks) })

it("built-in strategies act in one order, and a user's act outside them in the order of the pipe", () => {
  const base = makeTable().pipeline()
  const pipeline = base.pipe(withJitter(), mine("z"), withDistributedMutex(), mine("a"), withLocalTier())
  expect(names(Pipeline.describe(pipeline))).toEqual(["z", "a", "localTier", "distributedMutex", "jitter"])
  expect(Pipeline.describe(base)).toEqual([])
})

scenario("Layers add up however they are merged, and a pipeline's own strategy wins", function* () {
  const [a, b] = [Strategy.layer(withJitter(), withLocalTier({ capacity: 1 })), Strategy.layer(withDistributedMutex())]
  const pipeline = makeTable()
    .pipeline()
    .pipe(withLocalTier({ capacity: 2 }))
  for (const layer of [Layer.merge(a, b), Layer.merge(b, a), Layer.provideMerge(a, b)]) {
    const { strategies } = yield* Effect.provide(Pipeline.build(pipeline), layer)
    expect(names(strategies)).toEqual(["localTier", "distributedMutex", "jitter"])
    expect(strategies[0].options.capacity).toBe(2)
  }
})

scenario("a strategy in a Layer gets the Layer's services", function* () {
  const Greeting = Context.Service("Greeting")
  const greets = Strategy.make({ name: "greets", hooks: Effect.as(Effect.flatMap(Greeting, Effect.log), {}) })
  const layer = Layer.provide(Strategy.layer(greets), Layer.succeed(Greeting, "hello"))
  yield* Effect.provide(Pipeline.build(makeTable().pipeline()), layer)
  expect(yield* Logs).toEqual(["hello"])
})

scenario("withBloom as a Layer leaves alone a cache whose values are not Options", function* () {
  const pipeline = Pipeline.make({ name: "n", value: Schema.String, ttl: 1, lookup: Effect.succeed })
  const layer = Strategy.layer(withBloom({ capacity: 10, keys: Stream.empty }))
  const cache = yield* Effect.provide(Pipeline.build(pipeline), layer)
  yield* settle
  expect(yield* cache.get("a")).toBe("a")
})

scenario("a changed hook that throws is logged, and fails no write", function* () {
  const table = makeTable()
  const changed = () => {
    throw new Error("oops")
  }
  const cache = yield* Pipeline.build(table.pipeline().pipe(mine("broken", { changed }), withLocalTier()))
  yield* Effect.andThen(cache.get("a"), cache.write("a", table.update("a", "v2")))
  expect(yield* cache.get("a")).toEqual(some("v2"))
  expect((yield* Logs)[0]).toMatch(/"row".*"broken" threw/)
})

scenario("a misspelt hook is a defect that names it", function* () {
  const built = Pipeline.build(
    makeTable()
      .pipeline()
      .pipe(mine("typo", { lod: (next) => next })),
  )
  expect(yield* Effect.catchDefect(built, (defect) => Effect.succeed(defect.message))).toMatch(/"typo".*"lod"/)
})
