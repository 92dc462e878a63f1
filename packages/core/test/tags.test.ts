import {
  CacheStore,
  CacheWriter,
  Pipeline,
  Store,
  Strategy,
  Tags,
  withDistributedMutex,
  withLocalTier,
  withLogicalExpiry,
} from "@seawall/core"
import { Clock, Effect, Fiber, Latch, Schema } from "effect"
import { describe, expect } from "vitest"
import { after, defectOf, Logs, node, otherProcess, reasonOf, scenario, settle, start } from "./support.ts"

/** Pages whose one row, and so whose tag, only the lookup's result reveals. */
const makeShop = (latency = 0) => {
  const shop = {
    price: 1,
    loads: 0,
    latency,
    raise: Effect.sync(() => void shop.price++),
    lookup: (page) =>
      Effect.suspend(() => {
        shop.loads++
        const row = Effect.succeed({ id: page === "other" ? 8 : 7, price: shop.price })
        return shop.latency > 0 ? Effect.delay(row, shop.latency) : row
      }),
    pages: (options = {}) =>
      Pipeline.make({
        name: "page",
        value: Schema.Struct({ id: Schema.Int, price: Schema.Int }),
        ttl: "1 hour",
        lookup: shop.lookup,
        tags: (row) => [`product:${row.id}`],
        ...options,
      }),
  }
  return shop
}
const TAG = "product:7"
const priceOf = (cache, page = "lamps") => Effect.map(cache.get(page), ({ price }) => price)
const stored = (name, key) =>
  Effect.gen(function* () {
    const [text] = yield* (yield* (yield* CacheStore).open(name, () => {})).read([key])
    return text
  })

const ways = {
  "the tags option": (shop) => shop.pages(),
  "Tags.add": (shop) =>
    shop.pages({
      tags: undefined,
      lookup: (page) => Effect.tap(shop.lookup(page), ({ id }) => Tags.add(`product:${id}`)),
    }),
}

describe.each(Object.entries(ways))("with %s", (_, pagesOf) => {
  scenario("a value is stored on its first load, and only its own tag invalidates it", function* () {
    const shop = makeShop()
    const [cache, writer] = [yield* node(pagesOf(shop)), yield* otherProcess]
    const tags = yield* writer.run(Tags.make())
    yield* tags.invalidate(TAG)
    yield* Effect.repeat(cache.getMany(["lamps", "other"]), { times: 2 })
    expect(shop.loads).toBe(2)
    yield* tags.write(TAG, shop.raise)
    expect([yield* priceOf(cache), yield* priceOf(cache), yield* priceOf(cache, "other"), shop.loads]).toEqual([
      2, 2, 1, 3,
    ])
    yield* tags.invalidateAll
    yield* Effect.repeat(cache.getMany(["lamps", "other"]), { times: 2 })
    expect(shop.loads).toBe(5)
  })

  scenario("a load that a change overtook goes to earlier callers alone, and is not stored", function* () {
    for (const change of ["invalidate", "write", "invalidateAll"]) {
      const shop = makeShop(100)
      const cache = yield* node(pagesOf(shop).pipe(withLocalTier()))
      cache.link.deaf = true
      const tags = yield* Tags.make()
      const early = yield* start(priceOf(cache, change))
      if (change === "write") yield* tags.write(TAG, shop.raise)
      else yield* Effect.andThen(shop.raise, change === "invalidate" ? tags.invalidate(TAG) : tags.invalidateAll)
      const late = yield* start(priceOf(cache, change))
      yield* Effect.repeat(after(100), { times: 1 })
      expect([yield* Fiber.join(early), yield* Fiber.join(late), yield* priceOf(cache, change)]).toEqual([1, 2, 2])
      expect(yield* cache.stats).toMatchObject({ loads: 2, refusedCommits: 1 })
    }
  })
})

scenario("a caller who joins after the stamps were taken checks them again", function* () {
  const shop = makeShop(100)
  const cache = yield* node(shop.pages())
  const tags = yield* Tags.make()
  const early = yield* start(priceOf(cache))
  // The log has been asked and has shown no change, but its answer is still on the way.
  cache.link.refuse = ({ _tag }) => _tag === "Survey" && cache.link.replies.closeUnsafe() && false
  yield* after(100)
  cache.link.refuse = () => false
  yield* tags.write(TAG, shop.raise)
  const late = yield* start(priceOf(cache))
  yield* cache.link.replies.open
  yield* Effect.andThen(settle, Effect.repeat(after(100), { times: 1 }))
  expect([yield* Fiber.join(early), yield* Fiber.join(late)]).toEqual([1, 2])
})

scenario("a hand-off goes unchecked only to those who began before its load", function* () {
  const shop = makeShop(100)
  const pages = shop.pages().pipe(withDistributedMutex())
  const [holder, waiter] = [yield* node(pages), yield* node(pages)]
  const tags = yield* Tags.make()
  yield* start(holder.get("lamps"))
  yield* tags.write(TAG, shop.raise)
  const late = yield* start(priceOf(waiter))
  yield* Effect.repeat(after(100), { times: 2 })
  expect(yield* Fiber.join(late)).toBe(2)
})

scenario("a tag that changes faster than its key loads starves no reader, on any number of nodes", function* () {
  const shop = makeShop(50)
  const nodes = yield* Effect.replicateEffect(node(shop.pages().pipe(withDistributedMutex())), 8)
  const tags = yield* Tags.make()
  yield* start(Effect.forever(Effect.delay(tags.write(TAG, shop.raise), 20)))
  const read = (cache) =>
    Effect.gen(function* () {
      const [began, least] = [yield* Clock.currentTimeMillis, shop.price]
      expect(yield* priceOf(cache)).toBeGreaterThanOrEqual(least)
      return (yield* Clock.currentTimeMillis) - began
    })
  const readers = yield* Effect.forEach(nodes, (cache, index) =>
    start(Effect.delay(Effect.replicateEffect(read(cache), 3), 7 * index)),
  )
  yield* Effect.repeat(after(5), { times: 140 })
  expect(Math.max(...(yield* Fiber.joinAll(readers)).flat())).toBeLessThanOrEqual(4 * 50)
})

scenario("a stale entry is served only while its tags hold", function* () {
  const shop = makeShop()
  const cache = yield* node(shop.pages({ ttl: "1 second" }).pipe(withLogicalExpiry({ staleFor: "1 hour" })))
  const tags = yield* Tags.make()
  yield* cache.get("lamps")
  yield* Effect.andThen(shop.raise, after("1 minute"))
  expect(yield* priceOf(cache)).toBe(1)
  yield* Effect.repeat(settle, { times: 2 })
  expect([yield* priceOf(cache), shop.loads]).toEqual([2, 2])
  yield* after("1 minute")
  yield* tags.write(TAG, shop.raise)
  expect(yield* priceOf(cache)).toBe(3)
})

scenario("a local copy costs no call of the store, and goes when its tag does", function* () {
  const shop = makeShop()
  yield* (yield* node(shop.pages())).getMany(["lamps", "other"])
  const cache = yield* node(shop.pages().pipe(withLocalTier()))
  const tags = yield* Tags.make()
  yield* cache.getMany(["lamps", "other"])
  yield* tags.write(TAG, shop.raise)
  expect([yield* priceOf(cache), yield* priceOf(cache), yield* priceOf(cache, "other")]).toEqual([2, 2, 1])
  expect(yield* cache.stats).toMatchObject({ storeHits: 2, loads: 1, localHits: 2 })
  yield* tags.invalidateAll
  expect(yield* priceOf(cache, "other")).toBe(2)
})

scenario("a process that is cut off drops its copies at its own change of their tag", function* () {
  const shop = makeShop()
  const { run, cutOff, reconnect } = yield* otherProcess
  const [cache, tags] = [yield* run(Pipeline.build(shop.pages().pipe(withLocalTier()))), yield* run(Tags.make())]
  yield* cache.get("lamps")
  cutOff()
  for (const price of [2, 3]) {
    yield* Effect.andThen(shop.raise, Effect.flip(tags.invalidate(TAG)))
    expect([yield* priceOf(cache), yield* priceOf(cache), shop.loads]).toEqual([price, price, price])
  }
  // The old entry is still in the store, with its stamp, until the replay.
  reconnect()
  expect(yield* priceOf(cache)).toBe(3)
  yield* after("1 second")
})

scenario(
  "a writer that dies after its COMMIT leaves nothing old, even for a load that outlasts its intent",
  function* () {
    const shop = makeShop()
    const cache = yield* node(shop.pages())
    const writer = yield* otherProcess
    const commit = Latch.makeUnsafe()
    const dies = Effect.andThen(
      commit.await,
      Effect.andThen(
        shop.raise,
        Effect.sync(() => (writer.link.down = true)),
      ),
    )
    yield* start(Effect.exit((yield* writer.run(Tags.make())).write(TAG, dies)))
    shop.latency = 20_000
    yield* start(cache.get("lamps"))
    yield* commit.open
    shop.latency = 0
    yield* after(20_000)
    yield* settle
    expect([yield* priceOf(cache), yield* priceOf(cache), shop.loads]).toEqual([2, 2, 2])
  },
)

scenario("a load that spans a lost connection is not stored, as the logs may have gone back in time", function* () {
  const shop = makeShop(100)
  const cache = yield* node(shop.pages())
  yield* start(cache.get("lamps"))
  cache.link.emit({ _tag: "Disconnected" })
  yield* Effect.andThen(after(100), settle)
  expect(yield* stored("page", "lamps")).toBeUndefined()
})

scenario("in a transaction a tag is held until the end", function* () {
  const shop = makeShop()
  const [cache, tags] = [yield* node(shop.pages()), yield* Tags.make()]
  yield* CacheWriter.transaction(
    Effect.all([
      tags.invalidateMany([TAG, "else"]),
      Effect.flatMap(Effect.forkDetach(cache.get("lamps")), Fiber.join),
      shop.raise,
    ]),
  )
  expect([yield* priceOf(cache), yield* priceOf(cache), shop.loads]).toEqual([2, 2, 2])
})

scenario("a write of thousands of tags holds them all, and other tags are stored again once it ends", function* () {
  const shop = makeShop()
  const [cache, tags] = [yield* node(shop.pages()), yield* Tags.make()]
  const many = Array.from({ length: 4_000 }, (_, id) => `product:${id + 9}`)
  yield* tags.writeMany([...many, TAG], Effect.andThen(cache.get("lamps"), shop.raise))
  expect([yield* priceOf(cache), yield* priceOf(cache), shop.loads]).toEqual([2, 2, 2])
})

scenario("an entry that lacks a tag which the cache would give it is a miss", function* () {
  const shop = makeShop()
  const deploys = [undefined, () => [], () => ["a"], () => ["b", "a"], () => ["a"], undefined]
  const loads = []
  for (const tags of deploys) {
    const cache = yield* node(shop.pages({ tags }))
    yield* Effect.repeat(cache.get("lamps"), { times: 1 })
    loads.push((yield* cache.stats).loads)
  }
  expect(loads).toEqual([1, 1, 1, 1, 0, 0])
})

scenario("a value that is set bears its tags, and is not stored while one is being written", function* () {
  const shop = makeShop()
  const [cache, tags] = [yield* node(shop.pages()), yield* Tags.make()]
  yield* cache.set("lamps", { id: 7, price: 9 })
  expect(yield* priceOf(cache)).toBe(9)
  yield* tags.invalidate(TAG)
  expect(yield* priceOf(cache)).toBe(1)
  const other = yield* node(shop.pages())
  const writing = yield* start(tags.write(TAG, Effect.delay(shop.raise, 10)))
  yield* other.set("lamps", { id: 7, price: 9 })
  expect(yield* stored("page", "lamps")).toBeUndefined()
  yield* Effect.andThen(after(10), Fiber.join(writing))
})

scenario("a cache without tags writes format 1 and asks for no stamp", function* () {
  const cache = yield* node(makeShop().pages({ tags: undefined }))
  yield* Effect.repeat(cache.get("lamps"), { times: 2 })
  expect(cache.link.operations).toEqual(["Claim", "Commit"])
  expect(yield* stored("page", "lamps")).toMatch(/^\[\{"format":1,/)
})

scenario("a tag's stamp goes soon after the last entry that bore it", function* () {
  const shop = makeShop()
  yield* (yield* node(shop.pages({ ttl: "1 minute" }))).get("lamps")
  yield* after("1 minute")
  expect(yield* stored(Store.TAGS, Store.tagKey(TAG))).toBeDefined()
  yield* after("2 seconds")
  expect(yield* stored(Store.TAGS, Store.tagKey(TAG))).toBeUndefined()
})

scenario("any text of up to 1 KiB is a tag, and past a limit the value is returned but not stored", function* () {
  const shop = makeShop()
  const tags = yield* Tags.make()
  const count = (length) => Array.from({ length }, (_, index) => `${index}`)
  const sets = {
    odd: ["", "0", '"\n{\ud800', "é".repeat(512)],
    most: count(1_000),
    more: count(1_001),
    long: ["é".repeat(513)],
  }
  const cache = yield* node(shop.pages({ tags: (_, page) => sets[page] }))
  const loadsOf = Effect.fnUntraced(function* (page) {
    const before = shop.loads
    yield* Effect.repeat(cache.get(page), { times: 1 })
    return shop.loads - before
  })
  expect(yield* Effect.forEach(Object.keys(sets), loadsOf)).toEqual([1, 1, 2, 2])
  expect(yield* Logs).toEqual([expect.stringMatching(/over 1000 tags/), expect.stringMatching(/over 1024 bytes/)])
  for (const tag of sets.odd) expect(yield* Effect.andThen(tags.invalidate(tag), loadsOf("odd"))).toBe(1)
  expect(yield* reasonOf(tags.invalidate(sets.long[0]))).toBe("InvalidKey")
})

scenario("a tag that is no string, or a list that is one, is a defect that says so", function* () {
  const shop = makeShop()
  const defect = (options) => Effect.flatMap(node(shop.pages(options)), (cache) => defectOf(cache.get("lamps")))
  expect(yield* defect({ tags: (row) => [row.id] })).toMatch(/"page": the tags function: a tag must be a string/)
  expect(yield* defect({ tags: () => "all" })).toMatch(/must return a list of strings/)
  expect(yield* defect({ lookup: () => Tags.add(7) })).toMatch(/Tags.add: a tag must be a string/)
  expect(yield* defectOf((yield* Tags.make()).invalidate(7))).toMatch(/a tag must be a string/)
  expect(yield* defectOf((yield* Tags.make()).invalidateMany(TAG))).toMatch(/takes a list/)
  expect(yield* Tags.add("outside a lookup")).toBeUndefined()
})

scenario("a strategy that keeps what came from the store keeps no tagged value unawares", function* () {
  const copies = new Map()
  const keeper = Strategy.make({
    name: "keeper",
    hooks: Effect.succeed({
      read: (next) => (key, id) =>
        copies.has(id)
          ? Effect.succeed(copies.get(id))
          : Effect.tap(next(key, id), (entry) => Effect.sync(() => entry.origin === "store" && copies.set(id, entry))),
      changed: (event) => copies.delete(event.key),
    }),
  })
  const shop = makeShop()
  const cache = yield* node(shop.pages().pipe(keeper))
  yield* Effect.repeat(cache.get("lamps"), { times: 1 })
  yield* (yield* Tags.make()).write(TAG, shop.raise)
  expect(yield* priceOf(cache)).toBe(2)
})
