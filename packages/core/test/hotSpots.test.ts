import { CacheStore, ChangeLog, MemoryStore, Pipeline, RecordStore, Store, Tags, withLocalTier } from "@seawall/core"
import { Effect, Fiber, Latch, Schema } from "effect"
import { expect } from "vitest"
import { after, Logs, makeTable, node, scenario, start } from "./support.ts"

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

// Each is more than one log can hold, and is sent to the log of the page's tag alone.
const [LOG] = ChangeLog.locate(Store.tagKey("a:0"))
const digests = (count, from) =>
  named("", count)
    .map((_, index) => `${from + index}`.padStart(6, "0"))
    .join("")
for (const [name, notice] of Object.entries({
  changes: (round) => ({ digests: digests(ChangeLog.REACH + 1, round * 10_000), intentMs: 0 }),
  "open writes": () => ({ digests: digests(ChangeLog.MAX_INTENTS + 1, 0), intent: "many", intentMs: 5_000 }),
})) {
  scenario(`more ${name} than a log holds are logged once they refuse a second load`, function* () {
    const pages = yield* pagesOf((key) => Effect.delay(Effect.succeed(key), 10))
    const logs = yield* (yield* CacheStore).open(Store.TAGS, () => {})
    const warnings = []
    for (const round of [1, 2, 3]) {
      const loading = yield* start(pages.get("a"))
      yield* logs.apply([{ _tag: "Note", key: `${LOG}`, epoch: "", holdMs: 0, ...notice(round) }])
      yield* Effect.andThen(after(10), Fiber.join(loading))
      warnings.push((yield* Logs).filter((line) => line.includes("than the store can tell apart")).length)
    }
    expect([warnings, (yield* pages.stats).refusedCommits]).toEqual([[0, 1, 1], 3])
  })
}

scenario("one invalidateAll during many loads is not logged", function* () {
  const pages = yield* pagesOf((key) => Effect.delay(Effect.succeed(key), 10))
  const loading = yield* start(pages.getMany(["a", "b", "c"]))
  yield* (yield* Tags.make()).invalidateAll
  yield* Effect.andThen(after(10), Fiber.join(loading))
  expect([yield* Logs, (yield* pages.stats).refusedCommits]).toEqual([[], 3])
})

scenario("a store of records forgets a burst of changes after a while, and no load misses its own", function* () {
  const records = yield* MemoryStore.makeRecords()
  const onStore = Effect.provideService(CacheStore, yield* RecordStore.make(records, { shared: true }))
  const lookup = (key) => Effect.delay(Effect.succeed(key), key === "slow" ? 200_000 : 50_000)
  const options = { name: "page", value: Schema.String, ttl: "1 hour", loadTimeout: "1 hour" }
  const pages = yield* onStore(Pipeline.build(Pipeline.make({ ...options, lookup, tags: (key) => [key] })))
  const tags = yield* onStore(Tags.make())
  const logBytes = Effect.map(
    records.modify(Store.TAGS, "0", (state) => ({ state })),
    ({ state }) => state.entry.text.length,
  )
  const change = (prefix) => Effect.forEach(named(prefix, 60), (each) => tags.invalidateMany(named(each, 100)))

  yield* start(pages.getMany(["slow", "quick"]))
  yield* Effect.andThen(tags.invalidate("slow"), change("burst"))
  expect(yield* logBytes).toBeGreaterThan(12_000)
  for (const round of [1, 2, 3]) yield* Effect.andThen(after(70_000), tags.invalidateMany(named(`later ${round}`, 100)))
  expect(yield* logBytes).toSatisfy((bytes) => bytes > 9_000 && bytes < 10_000)
  expect((yield* Effect.forEach(["slow", "quick"], pages.getSuccess)).map(({ _tag }) => _tag)).toEqual(["None", "Some"])
})

/** A cache in a process of its own, and another process that tells whether a key can be stored. */
const writerAndReader = Effect.gen(function* () {
  const table = makeTable()
  const [writer, reader] = [yield* node(table.pipeline()), yield* node(table.pipeline())]
  const isStorable = Effect.map(Effect.andThen(reader.get("a"), reader.getSuccess("a")), ({ _tag }) => _tag === "Some")
  return { writer, isStorable }
})

for (const [name, mutation, concurrency] of [
  ["at once", Effect.sleep(10), "unbounded"],
  ["that fail in turn", Effect.fail("no"), 1],
]) {
  scenario(`2,000 writes of one key ${name} leave the store at most two intents to keep`, function* () {
    const { writer } = yield* writerAndReader
    const open = new Set()
    let most = 0
    writer.link.refuse = ({ _tag, intent, holdMs }) => {
      if (_tag === "Intend") open.add(intent)
      if (_tag === "Invalidate") open.delete(intent)
      if (holdMs > 0) open.add("hold")
      most = Math.max(most, open.size)
      return false
    }
    const writes = yield* start(
      Effect.replicateEffect(Effect.exit(writer.write("a", mutation)), 2_000, { concurrency }),
    )
    yield* Effect.andThen(after(10), Fiber.join(writes))
    expect(most).toBe(concurrency === 1 ? 2 : 1)
  })
}

scenario("a key stays out of the store until the last of its writes has ended", function* () {
  const { writer, isStorable } = yield* writerAndReader
  for (const ms of [100, 20_000, 200]) yield* start(writer.write("a", Effect.sleep(ms)))
  const storable = yield* Effect.forEach([100, 100, 19_799, 1], (ms) => Effect.andThen(after(ms), isStorable))
  expect(storable).toEqual([false, false, false, true])
})

scenario("the write that ends an intent keeps the doubt of one that failed unheard, and no replay does", function* () {
  const { writer, isStorable } = yield* writerAndReader
  const ending = Latch.makeUnsafe()
  const last = yield* start(writer.write("a", ending.await))
  writer.link.refuse = ({ _tag, intent }) => _tag === "Invalidate" && intent === undefined
  yield* Effect.exit(writer.write("a", Effect.fail("no")))
  yield* Effect.andThen(ending.open, Fiber.join(last))
  yield* after(1_000)
  writer.link.refuse = () => false
  expect(yield* Effect.andThen(after(3_900), isStorable)).toBe(false)
  expect(yield* Effect.andThen(after(200), isStorable)).toBe(true)
})
