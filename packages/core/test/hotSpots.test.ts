import { Pipeline, Tags, withLocalTier } from "@seawall/core"
import { Effect, Fiber, Schema } from "effect"
import { expect } from "vitest"
import { after, scenario, start } from "./support.ts"

const named = (prefix, length) => Array.from({ length }, (_, index) => `${prefix}:${index}`)
const PAGES = named("page", 100)

/** Pages with 20 tags each. */
const pagesOf = (lookup, ...strategies) =>
  Pipeline.build(
    Pipeline.make({ name: "page", value: Schema.String, ttl: "1 hour", lookup, tags: (_, key) => named(key, 20) }).pipe(
      ...strategies,
    ),
  )

scenario("the local tier keeps its copies through 10,000 unrelated changes", function* () {
  const pages = yield* pagesOf(Effect.succeed, withLocalTier())
  const tags = yield* Tags.make()
  yield* pages.getMany(PAGES)
  for (const round of [1, 2, 3, 4]) {
    yield* tags.invalidateMany(named(`other ${round}`, 10_000))
    yield* pages.getMany(PAGES)
    expect((yield* pages.stats).localHits).toBe(round * PAGES.length)
  }
})

for (const others of [0, 20_000, 40_000]) {
  scenario(`a local copy goes with its tag, though ${others} other changes follow`, function* () {
    let value = "v1"
    const pages = yield* pagesOf(() => Effect.succeed(value), withLocalTier())
    const tags = yield* Tags.make()
    yield* pages.get("a")
    value = "v2"
    yield* Effect.andThen(tags.invalidate("a:19"), tags.invalidateMany(named("other", others)))
    expect(yield* pages.get("a")).toBe("v2")
  })
}

const distractions = {
  "one other tag changes 5,000 times": (tags) => Effect.replicateEffect(tags.invalidate("hot"), 5_000),
  "one other tag has 300 open writes": (tags) =>
    start(Effect.replicateEffect(tags.write("hot", Effect.sleep(3_000)), 300, { concurrency: "unbounded" })),
  "10,000 other tags change": (tags) => tags.invalidateMany(named("other", 10_000)),
}

for (const [name, distract] of Object.entries(distractions)) {
  scenario(`only the page whose tag changed is not stored, though ${name} during its load`, function* () {
    const pages = yield* pagesOf((key) => Effect.delay(Effect.succeed(key), 2_000))
    const tags = yield* Tags.make()
    const loading = yield* start(Effect.forEach(PAGES, pages.get, { concurrency: "unbounded" }))
    yield* Effect.andThen(tags.invalidate("page:7:19"), distract(tags))
    yield* Effect.andThen(after(2_000), Fiber.join(loading))
    const kept = yield* Effect.forEach(PAGES, pages.getSuccess)
    yield* after(1_000)
    expect(PAGES.filter((_, index) => kept[index]._tag === "None")).toEqual(["page:7"])
  })
}
