import { CacheStore, Pipeline, Strategy, Tags, withEarlyRefresh, withLocalTier, withLogicalExpiry } from "@seawall/core"
import { Effect, Fiber, Option, Schema, SchemaGetter } from "effect"
import { expect, it } from "vitest"
import {
  after,
  defectOf,
  Logs,
  makeTable,
  node,
  none,
  otherProcess,
  scenario,
  settle,
  some,
  start,
} from "../support.ts"

const verified = (options?) => withLocalTier({ verify: true, ...options })

/** A reader that hears nothing of the feed and has a copy of "a", and a writer in another process. */
const setUp = Effect.fnUntraced(function* (base = {}, tier = {}) {
  const table = makeTable()
  const reader = yield* node(table.pipeline(base).pipe(verified(tier)))
  const writer = yield* node(table.pipeline(base))
  reader.link.deaf = true
  yield* reader.get("a")
  return { table, reader, writer }
})

const localHits = (cache) => Effect.map(cache.stats, (stats) => stats.localHits)

scenario("the process that loaded a value, and one that has read it once, decode it no more", function* () {
  let decodes = 0
  const value = Schema.String.pipe(
    Schema.decode({
      decode: SchemaGetter.transform((text) => (decodes++, text)),
      encode: SchemaGetter.passthrough(),
    }),
  )
  const pipeline = Pipeline.make({ name: "row", value, ttl: "1 minute", lookup: Effect.succeed }).pipe(verified())
  const [loader, other] = [yield* node(pipeline), yield* node(pipeline)]
  yield* Effect.forEach([loader, other], (cache) => cache.getMany(["a", "b"]))
  const before = decodes
  for (const cache of [loader, other]) {
    expect([yield* cache.get("a"), ...(yield* cache.getMany(["b", "a"]))]).toEqual(["a", "b", "a"])
    expect(yield* localHits(cache)).toBe(3)
  }
  expect([before > 0, decodes]).toEqual([true, before])
})

scenario("with no feed, it sees each kind of change at once", function* () {
  const { table, reader, writer } = yield* setUp()
  const changes = [
    writer.invalidate("a"),
    writer.invalidateAll,
    writer.expire("a"),
    writer.refresh("a"),
    writer.write("a", Effect.void),
  ]
  for (const [index, change] of changes.entries()) {
    const before = yield* localHits(reader)
    yield* Effect.replicateEffect(reader.get("a"), 3)
    expect(yield* localHits(reader)).toBeGreaterThan(before)
    yield* Effect.andThen(table.update("a", `${index}`), change)
    expect(yield* reader.get("a")).toEqual(some(`${index}`))
  }
})

scenario("it tells apart two sets with the same header and length", function* () {
  const { reader, writer } = yield* setUp({ ttl: Infinity })
  for (const value of ["v2", "v3", "v2"]) {
    yield* writer.set("a", some(value))
    expect(yield* Effect.replicateEffect(reader.get("a"), 3)).toEqual(Array(3).fill(some(value)))
  }
  expect(yield* reader.stats).toMatchObject({ localHits: 3, storeHits: 6, loads: 1 })
})

scenario("a failed check leads to a read, and not to a load or a miss", function* () {
  const { reader, writer } = yield* setUp()
  yield* writer.set("a", some("v2"))
  expect(yield* reader.getSuccess("a")).toEqual(some(some("v2")))
  expect(yield* reader.stats).toMatchObject({ storeHits: 1, misses: 1 })
})

scenario("with no feed, it sees a tag's change, also where another process has reloaded the entry", function* () {
  const { table, reader, writer } = yield* setUp({ tags: () => ["t"] })
  const tags = yield* Tags.make()
  expect([yield* reader.get("a"), yield* localHits(reader)]).toEqual([some("v1"), 1])
  yield* tags.write("t", table.update("a", "v2"))
  expect([yield* reader.get("a"), yield* reader.get("a"), yield* reader.get("a")]).toEqual(Array(3).fill(some("v2")))
  yield* tags.write("t", table.update("a", "v3"))
  yield* writer.get("a")
  expect([yield* reader.getSuccess("a"), table.loads]).toEqual([some(some("v3")), 3])
})

scenario("a lookup may read a copy, and then depends on its key", function* () {
  const table = makeTable()
  const { run, link } = yield* otherProcess
  const inner = yield* run(Pipeline.build(table.pipeline().pipe(verified())))
  const outer = yield* run(Pipeline.build(table.pipeline({ name: "outer", lookup: inner.get }).pipe(verified())))
  link.deaf = true
  yield* inner.get("a")
  yield* Effect.replicateEffect(outer.get("a"), 2)
  expect([yield* localHits(inner), yield* localHits(outer)]).toEqual([1, 1])
  yield* (yield* node(table.pipeline())).write("a", table.update("a", "v2"))
  expect(yield* outer.get("a")).toEqual(some("v2"))
})

scenario("a load that a write overtook leaves no copy", function* () {
  const { table, reader, writer } = yield* setUp()
  table.latency = 100
  const slow = yield* start(reader.get("b"))
  yield* writer.write("b", table.update("b", "new"))
  yield* after(100)
  expect(yield* Fiber.join(slow)).toEqual(none)
  table.latency = 0
  expect(yield* reader.get("b")).toEqual(some("new"))
})

scenario("cut off, it serves no copy and keeps none of what it loads", function* () {
  const { table, reader } = yield* setUp()
  reader.cutOff()
  yield* table.update("a", "not announced")
  expect(yield* reader.get("a")).toEqual(some("not announced"))
  yield* reader.getMany(["a"])
  expect(yield* reader.stats).toMatchObject({ localHits: 0, loads: 3 })
  reader.reconnect()
  expect(yield* Effect.replicateEffect(reader.get("a"), 2)).toEqual([some("v1"), some("v1")])
  expect(yield* localHits(reader)).toBeGreaterThan(0)
})

scenario("a copy is not served while this process owes its key's invalidation", function* () {
  const { table, reader } = yield* setUp()
  reader.link.refuse = ({ _tag }) => _tag === "Invalidate"
  yield* table.update("a", "v2")
  yield* Effect.flip(reader.invalidate("a"))
  expect(yield* reader.get("a")).toEqual(some("v2"))
  reader.link.refuse = () => false
})

scenario("a copy ends with the tier's ttl, and with its entry's", function* () {
  const { table, reader } = yield* setUp({}, { ttl: "40 seconds" })
  yield* after("40 seconds")
  yield* Effect.replicateEffect(reader.get("a"), 2)
  expect(yield* reader.stats).toMatchObject({ storeHits: 1, localHits: 1 })
  yield* Effect.andThen(table.update("a", "v2"), after("20 seconds"))
  expect(yield* reader.get("a")).toEqual(some("v2"))
})

scenario("it keeps to its capacity and its bytes", function* () {
  for (const [name, bound] of Object.entries({ count: { capacity: 2 }, bytes: { maxBytes: 70 } })) {
    const table = makeTable({ a: "v1", b: "v1", c: "v1" })
    const cache = yield* Pipeline.build(table.pipeline({ name }).pipe(verified(bound)))
    yield* cache.getMany(["a", "b", "c"])
    yield* cache.getSuccess("d")
    yield* Effect.forEach(["c", "b", "a"], cache.get)
    expect(yield* cache.stats).toMatchObject({ localHits: 2, storeHits: 1 })
  }
})

scenario("callers cannot change each other's value", function* () {
  const lists = (name, value) =>
    Pipeline.build(Pipeline.make({ name, value, ttl: 1_000, lookup: () => Effect.succeed([1]) }).pipe(verified()))
  const frozen = yield* lists("frozen", Schema.Array(Schema.Number))
  const mutable = yield* lists("mutable", Schema.mutable(Schema.Array(Schema.Number)))
  for (let turn = 0; turn < 3; turn++) {
    expect(Object.isFrozen(yield* frozen.get("a"))).toBe(true)
    expect((yield* mutable.get("a")).push(2)).toBe(2)
  }
  expect(yield* localHits(mutable)).toBe(2)
})

scenario("stale entries and early reloads work behind it", function* () {
  for (const [name, strategy] of Object.entries({
    stale: withLogicalExpiry({ staleFor: "1 hour" }),
    early: withEarlyRefresh({ beta: 1_000 }),
  })) {
    const table = makeTable()
    const cache = yield* Pipeline.build(table.pipeline({ name }).pipe(verified(), strategy))
    yield* cache.get("a")
    yield* Effect.andThen(table.update("a", "v2"), after(name === "stale" ? 61_000 : 59_000))
    expect(yield* cache.get("a")).toEqual(some("v1"))
    yield* settle
    expect([yield* cache.get("a"), table.loads]).toEqual([some("v2"), 2])
  }
})

scenario("on a store that makes no stamp with a commit, a read asks for one", function* () {
  const shared = yield* CacheStore
  const open = (...args) =>
    Effect.map(shared.open(...args), (inner) => ({
      ...inner,
      apply: (operations) => inner.apply(operations.map((op) => ({ ...op, stamp: undefined }))),
    }))
  const table = makeTable()
  const cache = yield* Effect.provideService(Pipeline.build(table.pipeline().pipe(verified())), CacheStore, { open })
  expect((yield* Effect.replicateEffect(cache.get("a"), 4)).map(Option.getOrThrow)).toEqual(Array(4).fill("v1"))
  expect(yield* cache.stats).toMatchObject({ loads: 1, storeHits: 2, localHits: 1 })
})

scenario("a broken copies hook is named in the log, and costs only its copies", function* () {
  const fail = () => {
    throw new Error("broken")
  }
  const build = (name, change) => {
    const kept = new Map()
    const copies = { find: (id) => kept.get(id), keep: (id, copy) => kept.set(id, copy), drop: (id) => kept.delete(id) }
    const hooks = Effect.succeed({ copies: { ...copies, ...change } })
    return Pipeline.build(
      makeTable()
        .pipeline({ name })
        .pipe(Strategy.make({ name: "own", hooks })),
    )
  }
  const mistakes = {
    find: { find: fail },
    keep: { keep: fail },
    drop: { drop: fail },
    effect: { find: Effect.succeed },
  }
  for (const [name, change] of Object.entries({ ...mistakes, null: { find: () => null } })) {
    const cache = yield* build(name, change)
    expect(yield* Effect.replicateEffect(cache.get("a"), 3)).toEqual(Array(3).fill(some("v1")))
    const line = `Cache "${name}": the copies hook of strategy "own" threw`
    expect((yield* Logs).some((logged) => logged.startsWith(line))).toBe(name in mistakes)
  }
  expect(yield* defectOf(build("missing", { drop: undefined }))).toContain("must have the functions find, keep, drop")
})

it("refuses to serve while cut off, and a verify that is no boolean", () => {
  expect(() => verified({ whenCutOff: "serve" })).toThrow('whenCutOff must be "bypass" with verify: true')
  expect(() => withLocalTier({ verify: "false" })).toThrow("verify must be true or false")
})
