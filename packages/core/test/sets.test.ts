import { CacheStore, Pipeline, Tags } from "@seawall/core"
import { Effect, Fiber, Latch, Schema } from "effect"
import { describe, expect } from "vitest"
import { makeTable, none, scenario, some, start } from "./support.ts"

/** A cache and the tags, on a store that holds up the first call of one kind until `release`. */
const holding = Effect.fnUntraced(function* (held, pipeline) {
  const { open } = yield* CacheStore
  const released = Latch.makeUnsafe()
  let armed = false
  const hold =
    (name, call) =>
    (...args) =>
      Effect.suspend(() => {
        if (name !== held || !armed) return call(...args)
        armed = false
        return Effect.andThen(released.await, call(...args))
      })
  const run = Effect.provideService(CacheStore, {
    open: (...args) =>
      Effect.map(open(...args), (inner) => ({
        ...inner,
        readStamps: hold("readStamps", inner.readStamps),
        filter: { ...inner.filter, add: hold("filter.add", inner.filter.add) },
      })),
  })
  const [cache, tags] = [yield* run(Pipeline.build(pipeline)), yield* run(Tags.make())]
  armed = true
  return { cache, tags, release: released.open }
})

const changes = {
  invalidate: ({ cache }) => cache.invalidate("a"),
  write: ({ cache }) => cache.write("a", Effect.void),
  invalidateAll: ({ cache }) => cache.invalidateAll,
  refresh: ({ cache }) => cache.refresh("a"),
  set: ({ cache }) => cache.set("a", some("new")),
  "a change of its tag": ({ tags }) => tags.invalidate("t"),
  "a change of every tag": ({ tags }) => tags.invalidateAll,
}

describe.each(["readStamps", "filter.add"])("a set that is held up in %s", (held) => {
  const setUp = Effect.gen(function* () {
    const node = yield* holding(held, makeTable({ a: "new" }).pipeline({ tags: () => ["t"] }))
    const setting = yield* start(node.cache.set("a", some("old")))
    expect([setting.pollUnsafe(), yield* node.cache.getSuccess("a")]).toEqual([undefined, none])
    return { ...node, finish: Effect.andThen(node.release, Fiber.join(setting)) }
  })

  for (const [name, change] of Object.entries(changes)) {
    scenario(`does not undo ${name}, which its process began later`, function* () {
      const node = yield* setUp
      yield* Effect.andThen(change(node), node.finish)
      expect(yield* node.cache.get("a")).toEqual(some("new"))
    })
  }

  scenario("is stored though other keys and tags change", function* () {
    const { cache, tags, finish } = yield* setUp
    yield* Effect.all([cache.invalidate("b"), cache.set("c", some("c")), tags.invalidate("u"), finish])
    expect(yield* cache.getSuccess("a")).toEqual(some(some("old")))
  })

  scenario("keeps the key that it was called with", function* () {
    const lookup = () => Effect.succeed("loaded")
    const options = {
      name: "item",
      key: Schema.Struct({ id: Schema.Number }),
      value: Schema.String,
      ttl: "1 hour",
      lookup,
    }
    const { cache, release } = yield* holding(held, Pipeline.make(options))
    const key = { id: 1 }
    const setting = yield* start(cache.set(key, "set"))
    key.id = 2
    yield* Effect.andThen(release, Fiber.join(setting))
    expect(yield* cache.getMany([{ id: 1 }, { id: 2 }])).toEqual(["set", "loaded"])
  })
})
