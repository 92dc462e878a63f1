import { Pipeline, Tags, withAudit, withLocalTier, withLogicalExpiry } from "@seawall/core"
import { Effect, Option, Random, Schema } from "effect"
import { describe, expect, test } from "vitest"
import { after, Logs, makeTable, node, none, scenario, settle, some } from "../support.ts"

const tagged = { tags: (_, key) => [`row:${key}`] }
const stacks = {
  "in the store": [{}, []],
  "in the local tier, with a tag": [tagged, [withLocalTier(), withLogicalExpiry({ staleFor: "1 hour" })]],
}
const aSecond = Effect.all([settle, settle, after(1_000), settle])

describe.each(Object.entries(stacks))("a hit %s", (_, [options, strategies]) => {
  const setUp = Effect.fnUntraced(function* () {
    const table = makeTable()
    const rows = table.pipeline(options).pipe(...strategies)
    const [cache, other] = [yield* node(rows.pipe(withAudit({ rate: 1 }))), yield* node(rows)]
    yield* Effect.all([cache.get("a"), other.get("a"), settle])
    return { table, cache, other }
  })

  scenario("that differs from its source is repaired everywhere, and counted", function* () {
    const { table, cache, other } = yield* setUp()
    expect(yield* cache.stats).toMatchObject({ audits: 0, loads: 1 })
    yield* Effect.andThen(cache.get("a"), aSecond)
    expect(yield* cache.stats).toMatchObject({ audits: 1, staleFound: 0 })

    yield* table.update("a", "v2")
    expect(yield* Effect.tap(cache.get("a"), aSecond)).toEqual(some("v1"))
    expect([yield* other.get("a"), yield* Effect.tap(cache.get("a"), aSecond)]).toEqual([some("v2"), some("v2")])
    table.rows.delete("a")
    yield* Effect.andThen(cache.get("a"), aSecond)
    expect([yield* other.get("a"), (yield* cache.stats).staleFound]).toEqual([none, 2])
    expect(yield* Logs).toEqual([expect.stringMatching(/differed from its source/)])
  })

  scenario("is no finding if its change is announced within the next second", function* () {
    const { table, cache, other } = yield* setUp()
    const announcements = [other.invalidate("a"), other.expire("a"), other.refresh("a"), other.invalidateAll]
    if (options.tags) announcements.push((yield* Tags.make()).invalidate("row:a"))
    for (const [index, announce] of announcements.entries()) {
      yield* Effect.all([table.update("a", `${index}`), cache.get("a"), settle, settle, after(999), announce])
      yield* Effect.all([other.get("a"), aSecond])
    }
    expect(yield* cache.stats).toMatchObject({ audits: announcements.length, staleFound: 0 })
  })
})

scenario("an audit leaves the entry's ttl and other processes' copies alone", function* () {
  const table = makeTable()
  const [cache, other] = [
    yield* node(table.pipeline().pipe(withAudit({ rate: 1 }))),
    yield* node(table.pipeline().pipe(withLocalTier())),
  ]
  yield* Effect.all([other.get("a"), after(59_000), cache.get("a"), settle, settle, other.get("a"), after(1_000)])
  expect([(yield* cache.stats).audits, (yield* other.stats).localHits, yield* cache.getSuccess("a")]).toEqual([
    1,
    1,
    none,
  ])
})

scenario("values are compared as values, so the order of a record's keys is no finding", function* () {
  let loads = 0
  const lookup = () => Effect.succeedSome(loads++ % 2 === 0 ? { x: 1, y: 2 } : { y: 2, x: 1 })
  const value = Schema.Option(Schema.Record(Schema.String, Schema.Int))
  const cache = yield* Pipeline.build(
    makeTable()
      .pipeline({ value, lookup })
      .pipe(withAudit({ rate: 1 })),
  )
  yield* Effect.all([cache.get("a"), Effect.map(cache.get("a"), Option.getOrThrow), aSecond])
  expect(yield* cache.stats).toMatchObject({ audits: 1, staleFound: 0 })
})

scenario("about the given share of hits is audited", function* () {
  const keys = Array.from({ length: 2_000 }, (_, index) => `${index}`)
  const table = makeTable(Object.fromEntries(keys.map((key) => [key, key])))
  const cache = yield* Random.withSeed(Pipeline.build(table.pipeline().pipe(withAudit({ rate: 0.05 }))), 1)
  yield* Effect.all([cache.getMany(keys), cache.getMany(keys), Effect.repeat(settle, { times: 20 })])
  expect(Math.abs((yield* cache.stats).audits - 100)).toBeLessThan(30)
})

test("the rate is a share", () => {
  for (const rate of [0, 5, "1"]) expect(() => withAudit({ rate })).toThrow(/withAudit: rate/)
})

const inners = {
  "a get": [{}, (rows) => rows.get],
  "a getMany": [{}, (rows) => (key) => Effect.map(rows.getMany([key, "b"]), ([row]) => row)],
  "a get that lends its services": [{ requireServicesAt: "lookup" }, (rows) => rows.get],
}
for (const [name, [options, read]] of Object.entries(inners)) {
  scenario(`an unannounced change two caches down, under ${name}, is found and repaired in all three`, function* () {
    const table = makeTable({ a: "v1", b: "v1" })
    const rows = yield* Pipeline.build(table.pipeline(options))
    const middle = yield* Pipeline.build(table.pipeline({ name: "middle", lookup: read(rows) }))
    const top = yield* Pipeline.build(table.pipeline({ name: "top", lookup: middle.get }).pipe(withAudit({ rate: 1 })))
    const audited = Effect.all([top.get("a"), settle, settle, settle, aSecond])
    yield* Effect.all([top.get("a"), audited])
    expect(yield* top.stats).toMatchObject({ audits: 1, staleFound: 0 })
    yield* Effect.all([table.update("a", "v2"), audited])
    expect(yield* top.stats).toMatchObject({ audits: 2, staleFound: 1 })
    expect([yield* rows.get("a"), yield* middle.get("a"), yield* top.get("a")]).toEqual(Array(3).fill(some("v2")))
  })
}
