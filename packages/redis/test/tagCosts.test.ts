import { ChangeLog, Pipeline, Tags, withLocalTier } from "@seawall/core"
import { Effect, Fiber, Schema } from "effect"
import { describe, expect } from "vitest"
import { counting, echo } from "./counting.ts"
import { statOf, withShops } from "./shops.ts"
import { ask, eventually, keysOf, scenario, shared } from "./support.ts"

/** By default, more than one command takes. */
const MANY = process.env.SEAWALL_FULL_SIZE ? 100_000 : 1_200

/** The commands that name a key of a cache or of the tags, those inside scripts too, which the servers run during an effect. */
const commandsDuring = Effect.fnUntraced(function* (servers, effect) {
  const seen = []
  const ends = yield* Effect.forEach(servers, ({ admin }) =>
    Effect.acquireRelease(
      Effect.promise(() => admin.monitor()),
      (monitor) => Effect.sync(() => monitor.disconnect()),
    ).pipe(
      Effect.map(
        (monitor) =>
          new Promise((resolve) =>
            monitor.on("monitor", (_, args) => (args[1] === "end" ? resolve() : seen.push(args))),
          ),
      ),
    ),
  )
  yield* effect
  yield* Effect.forEach(servers, (server) => ask(server, "ECHO", "end"))
  yield* Effect.promise(() => Promise.all(ends))
  return seen
    .filter((args) => args.some((arg) => /^seawall:(%tags|search):/.test(arg)))
    .map(([name]) => name)
    .sort()
}, Effect.scoped)

describe.each(withShops)("on %s", (topology, deploy) => {
  const together = shared(deploy({}, {}, {}, {}))

  scenario(
    `a tag that ${MANY} entries bear costs as many commands as one that one does, and other entries stay hits`,
    function* () {
      const { layer, primaries } = together
      const { run } = yield* counting(layer)
      const [cache, tags] = [yield* run(Pipeline.build(echo("search", (key) => [key[0]]))), yield* run(Tags.make())]
      const [many, others] = [keysOf(MANY, "m"), keysOf(100, "o")]
      yield* cache.getMany([...many, ...others, "1"])
      yield* tags.invalidateMany(["loads the scripts", ...keysOf(50)])
      const servers = yield* primaries
      const forOne = yield* commandsDuring(servers, tags.invalidate("1"))
      expect([yield* commandsDuring(servers, tags.invalidate("m")), forOne.length > 0]).toEqual([forOne, true])

      yield* cache.getMany([...others, ...many.slice(-100)])
      expect(yield* cache.stats).toMatchObject({ storeHits: 100, misses: MANY + 201, refusedCommits: 0 })
    },
    600_000,
  )

  scenario(
    "a tagged hit asks for its stamps in one call, a getMany in one for each of its two parts, and a local one in none",
    function* () {
      const { run, callsOf } = yield* counting(together.layer)
      const pipeline = echo("listing", (key) => ["all", ...keysOf(30, key)])
      const [cache, local] = [
        yield* run(Pipeline.build(pipeline)),
        yield* run(Pipeline.build(pipeline.pipe(withLocalTier()))),
      ]
      const keys = keysOf(100).map((key) => `${key}:`)
      yield* local.getMany(keys)
      expect(yield* callsOf(cache.get(keys[0]))).toEqual(["read", "readStamps"])
      yield* cache.getMany(keys)
      expect(yield* callsOf(cache.getMany(keys))).toEqual(["read", "readStamps", "read", "readStamps"])
      expect(yield* callsOf(local.getMany(keys))).toEqual([])
    },
  )

  scenario(
    "a key that was read before has its tags read beside it, and on one Redis by the same command",
    function* () {
      const { run } = yield* counting(together.layer)
      const [cache, tags] = [yield* run(Pipeline.build(echo("search", () => ["one", "two"]))), yield* run(Tags.make())]
      yield* cache.get("again")
      const commands = yield* commandsDuring(yield* together.primaries, cache.get("again"))
      expect(commands).toEqual(Array(topology === "one Redis" ? 1 : 3).fill("mget"))
      yield* Effect.andThen(tags.invalidate("two"), cache.get("again"))
      expect(yield* cache.stats).toMatchObject({ storeHits: 1, loads: 2 })
    },
  )

  scenario("a tagged value is stored on its first load, on an empty Redis and while other tags change", function* () {
    const { shops, primaries } = together
    const [reader, writer] = shops
    for (const server of yield* primaries) yield* ask(server, "FLUSHALL")
    let changes = 0
    const change = Effect.suspend(() => Effect.forkScoped(writer.call("writeTag", `other${changes++}`, "v2")))
    yield* Effect.forkScoped(Effect.forever(Effect.delay(change, 8)))
    yield* reader.call("setLatency", 200)
    const keys = keysOf(200)
    yield* Effect.forEach(keys, (key) => reader.call("get", "page", key), { concurrency: 20 })
    yield* reader.call("getMany", "page", keys)
    expect([yield* statOf(reader, "page", "storeHits"), changes > 50]).toEqual([keys.length, true])
  })

  scenario("on an empty Redis, the first load of a tag that only Tags.add reveals is stored", function* () {
    for (const server of yield* together.primaries) yield* ask(server, "FLUSHALL")
    const { run } = yield* counting(together.layer)
    const lookup = (key) => Effect.as(Tags.add(key), key)
    const cache = yield* run(
      Pipeline.build(Pipeline.make({ name: "added", value: Schema.String, ttl: "1 hour", lookup })),
    )
    yield* Effect.replicateEffect(cache.get("a"), 2)
    expect(yield* cache.stats).toMatchObject({ loads: 1, storeHits: 1 })
  })

  scenario(
    `${MANY} short-lived tags leave nothing behind`,
    function* () {
      const { shops, keys, primaries } = together
      const [shop] = shops
      const servers = yield* primaries
      for (const server of servers) yield* ask(server, "FLUSHALL", "SYNC")
      const used = Effect.forEach(servers, (server) =>
        Effect.map(ask(server, "INFO", "memory"), (info) => Number(/used_memory:(\d+)/.exec(info)[1])),
      )
      const sum = (list) => list.reduce((total, bytes) => total + bytes)
      const measure = Effect.all([Effect.map(used, sum), shop.call("heap")])
      yield* shop.call("getMany", "brief", keysOf(100, "warm"))
      const before = yield* measure
      for (let from = 0; from < MANY; from += 600) {
        const tags = keysOf(600, `${from}:`)
        yield* shop.call("getMany", "brief", tags)
        yield* shop.call("invalidateTags", tags.slice(0, 100))
      }
      expect(yield* statOf(shop, "brief", "refusedCommits")).toBe(0)
      yield* eventually(
        "the keys to expire",
        Effect.map(keys("seawall:[%b][tr]*"), ({ length }) => length === ChangeLog.LOGS),
      )
      const isBack = Effect.map(measure, (after) => {
        if (process.env.SEAWALL_FULL_SIZE) console.log(after.map((bytes, index) => bytes - before[index]))
        return after.every((bytes, index) => bytes - before[index] < 5e6)
      })
      yield* eventually("Redis and the heap to be back", Effect.delay(isBack, 500), 60_000)
    },
    600_000,
  )

  scenario("a key whose tag changes faster than it loads answers each reader within about four loads", function* () {
    const { shops } = together
    const [readers, writer] = [shops.slice(0, 3), shops[3]]
    let price = 0
    yield* writer.call("writeTag", "7", "0")
    const raise = Effect.suspend(() => Effect.map(writer.call("writeTag", "7", `${price + 1}`), () => price++))
    const writing = yield* Effect.forkScoped(Effect.forever(Effect.delay(raise, 15)))
    const read = (shop) =>
      Effect.gen(function* () {
        const [began, least] = [Date.now(), price]
        expect(Number(yield* shop.call("get", "page", "7"))).toBeGreaterThanOrEqual(least)
        return [began, Date.now()]
      })
    for (const shop of readers) yield* shop.call("setLatency", 50)
    const waits = yield* Effect.forEach([...readers, ...readers], (shop) => Effect.replicateEffect(read(shop), 10), {
      concurrency: 6,
    })
    yield* Fiber.interrupt(writing)

    // A load that was already running when the reader began counts too.
    const loads = (yield* Effect.forEach(readers, (shop) => shop.call("loads"))).flat()
    const waited = waits.flat().map(([began, ended]) => 1 + loads.filter((at) => began < at && at < ended - 50).length)
    if (process.env.SEAWALL_FULL_SIZE) console.log("loads waited", Math.max(...waited))
    // A process that is short of CPU takes its hand-off late. The exact bound is tested on virtual time.
    expect(waited.filter((count) => count > 4).length).toBeLessThanOrEqual(waited.length / 10)
    expect(Math.max(...waited)).toBeLessThanOrEqual(8)
    expect(price).toBeGreaterThan(10)
  })

  scenario("with the mutex and lookupMany, four processes load each key once", function* () {
    const { shops } = together
    const keys = keysOf(400)
    const ask = (shop, index) => shop.call("getMany", "batched", keys.slice(50 * index, 50 * index + 250))
    // A process that takes 50 ms to start its loads leaves the rest for another call.
    const stopClocks = (stopped) => Effect.forEach(shops, (shop) => shop.call("stopClock", stopped))
    yield* Effect.all([stopClocks(true), Effect.forEach(shops, ask, { concurrency: 4 }), stopClocks(false)])
    const batches = (yield* Effect.forEach(shops, (shop) => shop.call("batches"))).flat()
    expect([batches.flat().sort(), batches.length <= 4]).toEqual([keys.toSorted(), true])
  })
})
