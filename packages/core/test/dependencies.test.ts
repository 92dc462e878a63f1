import {
  CacheStore,
  CacheWriter,
  Pipeline,
  Tags,
  withBloom,
  withBulkhead,
  withLocalTier,
  withLogicalExpiry,
  withNullSentinel,
} from "@seawall/core"
import { Effect, Fiber, Option, Request, RequestResolver, Schema, Stream } from "effect"
import { describe, expect } from "vitest"
import { after, Logs, makeTable, otherProcess, scenario, settle, some, start } from "./support.ts"

/** A cache of texts, with a count of its loads. */
const derived = Effect.fnUntraced(function* (name, lookup, options = {}, ...strategies) {
  const cache = yield* Pipeline.build(
    Pipeline.make({ name, value: Schema.String, ttl: "1 hour", lookup, ...options }).pipe(...strategies),
  )
  return { ...cache, loads: Effect.map(cache.stats, ({ loads }) => loads) }
})
const textOf = (cache) => (key) =>
  Effect.map(
    cache.get(key),
    Option.getOrElse(() => "none"),
  )
const twice = (effect) => Effect.andThen(effect, effect)

/** Rows under two further caches. */
const tower = Effect.fnUntraced(function* (rows, ...strategies) {
  const bottom = yield* Pipeline.build(rows)
  const middle = yield* derived("middle", textOf(bottom))
  return { bottom, middle, top: yield* derived("top", middle.get, {}, ...strategies) }
})

const changes = {
  write: ({ writer }, update) => writer.write("a", update),
  invalidate: ({ writer }, update) => Effect.andThen(update, writer.invalidate("a")),
  invalidateMany: ({ writer }, update) => Effect.andThen(update, writer.invalidateMany(["z", "a"])),
  invalidateAll: ({ writer }, update) => Effect.andThen(update, writer.invalidateAll),
  expire: ({ writer }, update) => Effect.andThen(update, writer.expire("a")),
  set: ({ bottom }, update) => Effect.andThen(update, bottom.set("a", some("v2"))),
  refresh: ({ bottom }, update) => Effect.andThen(update, bottom.refresh("a")),
  "change of a tag": ({ tags }, update) => tags.write("row:a", update),
}

describe.each(Object.entries(changes))("a %s at the bottom", (_, change) => {
  const setUp = Effect.fnUntraced(function* (table) {
    const rows = table.pipeline({ tags: (_, key) => [`row:${key}`] })
    const { run } = yield* otherProcess
    const [writer, tags] = [yield* run(CacheWriter.make({ name: "row" })), yield* run(Tags.make())]
    return { rows, writers: { writer, tags, bottom: yield* run(Pipeline.build(rows)) } }
  })

  scenario("reaches the top, in the store and in the local tier of a process that has only the top", function* () {
    const table = makeTable({ a: "v1", b: "v1" })
    const { rows, writers } = yield* setUp(table)
    const { top } = yield* tower(rows)
    const local = yield* (yield* otherProcess).run(
      derived("top", () => Effect.succeed("reloaded"), {}, withLocalTier()),
    )
    yield* twice(top.get("a"))
    expect([yield* twice(local.get("a")), yield* top.loads]).toEqual(["v1", 1])
    yield* change(writers, table.update("a", "v2"))
    expect([yield* twice(top.get("a")), yield* local.get("a"), yield* top.loads]).toEqual(["v2", "v2", 2])
  })

  scenario("keeps a load of the top that has read it out of the store", function* () {
    const table = makeTable()
    const { rows, writers } = yield* setUp(table)
    const { middle } = yield* tower(rows)
    const top = yield* derived("slow", (key) => Effect.tap(middle.get(key), Effect.sleep(100)))
    const early = yield* Effect.tap(start(top.get("a")), twice(settle))
    yield* change(writers, table.update("a", "v2"))
    const late = yield* start(top.get("a"))
    yield* Effect.repeat(after(100), { times: 4 })
    expect([yield* Fiber.join(early), yield* Fiber.join(late), yield* top.get("a")]).toEqual(["v1", "v2", "v2"])
  })
})

const absences = {
  "not stored": (rows) => rows,
  stored: withNullSentinel(),
  "rejected by the filter": withBloom({ capacity: 10, keys: Stream.make("other"), mirror: true }),
}
for (const [how, strategy] of Object.entries(absences)) {
  scenario(`the insert of a row whose absence was ${how} reaches the top`, function* () {
    const table = makeTable({})
    const { bottom, top } = yield* tower(table.pipeline().pipe(strategy), withLocalTier())
    yield* settle
    expect([yield* twice(top.get("a")), yield* top.loads]).toEqual(["none", 1])
    yield* bottom.write("a", table.update("a", "v1"))
    expect(yield* top.get("a")).toBe("v1")
  })
}

scenario("an entry outlives an older inner one, its reloads, and a change of any other key", function* () {
  const table = makeTable()
  const rows = table.pipeline({ ttl: "1 minute", tags: () => ["t"] }).pipe(withLogicalExpiry({ staleFor: "5 seconds" }))
  const bottom = yield* Pipeline.build(rows)
  const top = yield* derived("top", (key) => Effect.tap(textOf(bottom)(key), Effect.sleep("20 seconds")))
  yield* Effect.andThen(bottom.get("a"), after("59 seconds"))
  yield* Effect.tap(start(top.get("a")), twice(settle))
  yield* twice(after("20 seconds"))
  for (const pause of ["2 seconds", "2 seconds", "30 seconds"])
    yield* Effect.all([after(pause), bottom.get("a"), twice(settle)])
  yield* bottom.invalidate("b")
  expect([yield* top.getSuccess("a"), table.loads]).toEqual([some("v1"), 2])
})

scenario("a lookup that recovers from an inner error depends on what the failed lookup read", function* () {
  const table = makeTable({})
  const bottom = yield* Pipeline.build(table.pipeline())
  const middle = yield* derived("middle", (key) => Effect.flatMap(bottom.get(key), Effect.fromOption))
  const top = yield* derived("top", (key) => Effect.orElseSucceed(middle.get(key), () => "no row"))
  expect([yield* twice(top.get("a")), yield* top.loads]).toEqual(["no row", 1])
  yield* bottom.write("a", table.update("a", "v1"))
  expect(yield* top.get("a")).toBe("v1")
})

scenario("a value made from the error of a tagged lookup is not stored", function* () {
  const inner = yield* derived("inner", () => Effect.andThen(Tags.add("t"), Effect.fail("denied")))
  const top = yield* derived("top", (key) => Effect.orElseSucceed(inner.get(key), () => "denied"))
  expect([yield* twice(top.get("a")), yield* top.loads]).toEqual(["denied", 2])
})

scenario("a refresh inside a lookup is a dependency too", function* () {
  const table = makeTable()
  const bottom = yield* Pipeline.build(table.pipeline())
  const top = yield* derived("top", (key) => Effect.map(bottom.refresh(key), Option.getOrThrow))
  expect([yield* twice(top.get("a")), yield* top.loads]).toEqual(["v1", 1])
  yield* bottom.write("a", table.update("a", "v2"))
  expect(yield* top.get("a")).toBe("v2")
})

const Read = Request.tagged("Read")

scenario("a get in a wrapped resolver counts for each lookup of the batch, whoever asked first", function* () {
  const table = makeTable()
  const bottom = yield* Pipeline.build(table.pipeline().pipe(withLogicalExpiry({ staleFor: "1 hour" })))
  const batches = []
  const resolver = RequestResolver.make((entries) =>
    Effect.map(Effect.andThen(Tags.add("batch"), textOf(bottom)("a")), (text) => {
      batches.push(entries.length)
      for (const entry of entries) entry.completeUnsafe(Effect.succeed(text))
    }),
  ).pipe(RequestResolver.setDelay(10), Tags.resolver)
  const ask = () => Effect.request(Read({}), resolver)
  const top = yield* derived("top", ask)
  const readAll = Effect.gen(function* () {
    const fibers = [yield* start(ask()), yield* start(top.getMany(["x", "y"]))]
    yield* Effect.repeat(after(10), { times: 3 })
    return (yield* Fiber.joinAll(fibers))[1]
  })

  yield* Effect.all([bottom.get("a"), after("2 minutes"), table.update("a", "v2")])
  expect([yield* readAll, yield* readAll, batches]).toEqual([
    ["v2", "v2"],
    ["v2", "v2"],
    [3, 1],
  ])
  yield* bottom.write("a", table.update("a", "v3"))
  expect(yield* readAll).toEqual(["v3", "v3"])
  yield* (yield* Tags.make()).invalidate("batch")
  expect([yield* readAll, yield* top.loads]).toEqual([["v3", "v3"], 6])
})

scenario("the lookups of a batch give up their seats while its resolver waits for their own cache", function* () {
  const resolver = RequestResolver.make((entries) =>
    Effect.map(cache.get("base"), (text) => entries.forEach((entry) => entry.completeUnsafe(Effect.succeed(text)))),
  ).pipe(Tags.resolver)
  const lookup = (key) => (key === "base" ? Effect.succeed("v1") : Effect.request(Read({}), resolver))
  const cache = yield* derived("own", lookup, {}, withBulkhead({ concurrency: 2 }))
  expect(yield* cache.getMany(["x", "y"])).toEqual(["v1", "v1"])
})

const keys = Array.from({ length: 10_500 }, (_, index) => `k${index}`)

for (const wide of [true, false]) {
  scenario(
    `past 10,000 dependencies an entry is still stored, on a store with${wide ? "" : "out"} wide stamps`,
    function* () {
      const table = makeTable(Object.fromEntries(keys.map((key) => [key, "1"])))
      const shared = yield* CacheStore
      const open = (...args) =>
        Effect.map(shared.open(...args), (inner) => (wide ? inner : { ...inner, wideStamp: () => Effect.undefined }))
      yield* Effect.gen(function* () {
        const bottom = yield* Pipeline.build(table.pipeline())
        const sum = (rows) => `${rows.reduce((sum, row) => sum + Number(row.value), 0)}`
        const middle = yield* derived("middle", () => Effect.map(bottom.getMany(keys), sum))
        const top = yield* derived("top", middle.get, {}, withLocalTier())
        expect([yield* twice(top.get("a")), yield* middle.get("a"), yield* middle.loads]).toEqual(["10500", "10500", 1])
        const [text] = yield* (yield* shared.open("top", () => {})).read(["a"])
        expect(text.length < 500).toBe(wide)
        yield* bottom.write("k1499", table.update("k1499", "2"))
        expect([yield* twice(top.get("a")), yield* top.loads]).toEqual(["10501", 2])
        expect((yield* Logs).filter((line) => /over 10000 dependencies.*cache "row"/.test(line))).toHaveLength(
          wide ? 1 : 0,
        )
        expect((yield* Logs).some((line) => line.includes("each hit checks them all"))).toBe(!wide)
      }).pipe(Effect.provideService(CacheStore, { open }))
    },
  )
}

scenario("a page of 1,250 rows with 3 tags each reloads on its own changes alone", function* () {
  const tagsOf = (_, key) => ["a", "b", "c"].map((kind) => `${kind}:${key}`)
  const rows = yield* derived("row", Effect.succeed, { tags: tagsOf })
  const page = yield* derived("page", () => Effect.as(rows.getMany(keys.slice(0, 1_250)), "page"))
  const tags = yield* Tags.make()
  const loadsAfter = (change) => Effect.andThen(Effect.andThen(change, page.get("a")), page.loads)
  yield* page.get("a")
  expect(yield* loadsAfter(Effect.andThen(tags.invalidate("other"), rows.invalidate("other")))).toBe(1)
  expect(yield* loadsAfter(tags.invalidate("c:k1249"))).toBe(2)
})

scenario("a wide stamp does not hide a change that came before it was taken", function* () {
  const table = makeTable(Object.fromEntries(keys.map((key) => [key, "v1"])))
  const bottom = yield* Pipeline.build(table.pipeline())
  let race = bottom.write("k0", table.update("k0", "v2"))
  const top = yield* derived("top", () =>
    Effect.map(
      Effect.tap(bottom.getMany(keys), () => race),
      ([row]) => row.value,
    ),
  )
  expect(yield* top.get("a")).toBe("v1")
  race = Effect.void
  expect(yield* top.get("a")).toBe("v2")
})

scenario("an untracked get is no dependency, and leaves the entry in format 1", function* () {
  const table = makeTable()
  const bottom = yield* Pipeline.build(table.pipeline({ tags: () => ["t"] }))
  const top = yield* derived("top", (key) => Tags.untracked(textOf(bottom)(key)))
  yield* top.get("a")
  yield* bottom.write("a", table.update("a", "v2"))
  const [text] = yield* (yield* (yield* CacheStore).open("top", () => {})).read(["a"])
  expect([yield* top.get("a"), text.includes('"format":2')]).toEqual(["v1", false])
})

scenario("a fiber that outlives its lookup takes no more stamps", function* () {
  const { run, link } = yield* otherProcess
  const bottom = yield* run(Pipeline.build(makeTable().pipeline()))
  const scope = yield* Effect.scope
  const lookup = (key) =>
    key === "slow" ? Effect.never : Effect.as(Effect.forkIn(Effect.delay(bottom.get("a"), 100), scope), key)
  const top = yield* run(derived("top", lookup))
  yield* Effect.all([start(top.get("slow")), top.get("a"), after(100), settle])
  expect([yield* bottom.getSuccess("a"), link.operations.includes("Stamp")]).toEqual([some(some("v1")), false])
})

const mishaps = {
  "its own timeout": [Effect.as(Effect.sleep(500), "v1"), {}],
  "a LoadTimeout": [Effect.never, { loadTimeout: 50 }],
  "an InvalidValue": [Effect.succeed(null), {}],
}
for (const [name, [answer, options]] of Object.entries(mishaps)) {
  scenario(`a value made after ${name} of an inner get is not stored, as it lacks that entry's tags`, function* () {
    const inner = yield* derived("inner", () => Effect.andThen(Tags.add("t"), answer), options)
    const top = yield* derived("top", (key) =>
      Effect.orElseSucceed(Effect.timeout(inner.get(key), 100), () => "degraded"),
    )
    const get = yield* Effect.tap(start(top.get("a")), twice(settle))
    yield* Effect.repeat(after(50), { times: 2 })
    expect([yield* Fiber.join(get), yield* top.getSuccess("a")]).toEqual(["degraded", Option.none()])
  })
}

scenario("an entry is a miss where its inner cache has since got another version, or tags", function* () {
  const table = makeTable()
  const loads = []
  for (const options of [{}, {}, { version: 2 }, { version: 2, tags: () => ["t"] }]) {
    const { top } = yield* (yield* otherProcess).run(tower(table.pipeline(options)))
    loads.push(yield* Effect.andThen(twice(top.get("a")), top.loads))
  }
  expect(loads).toEqual([1, 0, 1, 1])
})

scenario("a request that a resolver's own cache answers keeps its lookup's value out of the store", function* () {
  const resolver = yield* RequestResolver.withCache(
    RequestResolver.fromFunction(() => "v1"),
    { capacity: 10 },
  )
  const wrapped = Tags.resolver(resolver)
  const top = yield* derived("top", () => Effect.request(Read({}), wrapped))
  yield* Effect.forEach(["x", "y"], top.get)
  expect(yield* Effect.forEach(["x", "y"], top.getSuccess)).toEqual([some("v1"), Option.none()])
})
