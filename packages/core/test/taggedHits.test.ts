import { CacheStore, Pipeline, Tags, withLocalTier } from "@seawall/core"
import { Clock, Effect, Fiber, Schema } from "effect"
import { expect } from "vitest"
import { after, scenario, start } from "./support.ts"

const TRIP_MS = 10

/** Another process, whose reads reach the store half-way through their round trip. */
const distant = Effect.gen(function* () {
  const shared = yield* CacheStore
  const link = { read: TRIP_MS, readStamps: TRIP_MS, asked: [] }
  const slow = (inner, name) => (keys) =>
    Effect.suspend(() => {
      if (name === "readStamps") link.asked.push(...keys)
      const half = Effect.sleep(link[name] / 2)
      return half.pipe(Effect.andThen(inner[name](keys)), Effect.tap(half))
    })
  const open = (name, onEvent) =>
    Effect.map(shared.open(name, onEvent), (inner) => ({
      ...inner,
      immediate: false,
      read: slow(inner, "read"),
      readStamps: slow(inner, "readStamps"),
    }))
  return { link, build: (pipeline) => Effect.provideService(Pipeline.build(pipeline), CacheStore, { open }) }
})

/** An effect's result, and how many round trips it took. */
const trips = Effect.fnUntraced(function* (effect) {
  const began = yield* Clock.currentTimeMillis
  const fiber = yield* start(effect)
  while (fiber.pollUnsafe() === undefined) yield* after(TRIP_MS / 2)
  return [yield* Fiber.join(fiber), ((yield* Clock.currentTimeMillis) - began) / TRIP_MS]
})

/** Each word of a row is a tag. */
const pagesOf = (rows) =>
  Pipeline.make({
    name: "page",
    value: Schema.String,
    ttl: "1 hour",
    lookup: (key) => Effect.sync(() => rows[key]),
    tags: (row) => row.split(" "),
  })

scenario("a tagged hit takes one round trip once the process has read or loaded the key", function* () {
  const pages = pagesOf({ a: "x y", b: "y z" })
  const [loader, { link, build }] = [yield* (yield* distant).build(pages), yield* distant]
  const reader = yield* build(pages)
  yield* trips(loader.getMany(["a", "b"]))
  expect(yield* trips(loader.get("a"))).toEqual(["x y", 1])
  expect(yield* trips(reader.getMany(["a", "b"]))).toEqual([["x y", "y z"], 2])
  link.asked.length = 0
  expect(yield* trips(reader.getMany(["a", "b"]))).toEqual([["x y", "y z"], 1])
  expect(link.asked).toEqual(["#x", "#y", "#z"])
})

scenario("so does a hit with dependencies, and a verified copy of one", function* () {
  for (const strategy of [(same) => same, withLocalTier({ verify: true })]) {
    const { build } = yield* distant
    const inner = yield* build(pagesOf({ a: "x" }))
    const outer = yield* build(
      Pipeline.make({ name: crypto.randomUUID(), value: Schema.String, ttl: "1 hour", lookup: inner.get }).pipe(
        strategy,
      ),
    )
    yield* trips(outer.get("a"))
    expect([yield* trips(outer.get("a")), (yield* outer.stats).loads]).toEqual([["x", 1], 1])
  }
})

scenario("an entry that lists other stamps than before is checked against its own", function* () {
  const rows = { a: "x" }
  const [writer, tags] = [yield* Pipeline.build(pagesOf(rows)), yield* Tags.make()]
  const reader = yield* (yield* distant).build(pagesOf(rows))
  yield* trips(reader.get("a"))
  yield* writer.set("a", "x y")
  expect([yield* trips(reader.get("a")), yield* trips(reader.get("a"))]).toEqual([
    ["x y", 2],
    ["x y", 1],
  ])

  yield* writer.set("a", "x y z")
  rows.a = "new"
  yield* tags.invalidate("z")
  expect((yield* trips(reader.get("a")))[0]).toBe("new")
})

for (const slow of ["read", "readStamps"]) {
  scenario(`stamps from before a tag changed serve no later get and no local copy, when ${slow} is slow`, function* () {
    const rows = { a: "x" }
    const tags = yield* Tags.make()
    const { link, build } = yield* distant
    const reader = yield* build(pagesOf(rows).pipe(withLocalTier({ ttl: "1 minute" })))
    yield* trips(reader.get("a"))
    yield* after("2 minutes")
    link[slow] = 4 * TRIP_MS
    const early = yield* start(reader.get("a"))
    yield* after(3 * TRIP_MS)
    rows.a = "new"
    yield* tags.invalidate("x")
    expect((yield* trips(Fiber.join(early)))[0]).toBe("x")
    expect((yield* trips(reader.get("a")))[0]).toBe("new")
  })
}

scenario("what is remembered is bounded, and a key that was forgotten takes two round trips again", function* () {
  const wide = () => Array.from({ length: 100 }, (_, index) => String(index).padEnd(1_000, "."))
  const pages = Pipeline.make({ name: "wide", value: Schema.String, ttl: "1 hour", lookup: Effect.succeed, tags: wide })
  const cache = yield* (yield* distant).build(pages)
  const keys = Array.from({ length: 70 }, (_, index) => `k${index}`)
  yield* trips(cache.getMany(keys.slice(0, 40)))
  expect((yield* trips(cache.getMany(keys.slice(0, 40))))[1]).toBe(1)
  yield* trips(cache.getMany(keys))
  expect(yield* trips(cache.getMany(keys))).toEqual([keys, 2])
})
