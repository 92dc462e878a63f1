import { Pipeline, withBloom } from "@seawall/core"
import { Effect, Fiber, Option, Schema, Stream } from "effect"
import { expect } from "vitest"
import { Database, DatabaseDown, Gate } from "../src/harness/Database.ts"
import { rows, untilFiltering } from "./support/caches.ts"
import { eventually, keysUpTo, logs, range } from "./support/scenario.ts"
import { filterKey, onRedis } from "./support/stores.ts"
import { processWith } from "./support/workers.ts"

const MILLION = 1_000_000

const aMillionOf = <K>(kind: string, key: Schema.Codec<K, unknown>, keyAt: (index: number) => K) =>
  onRedis(
    `a filter of 1,000,000 ${kind} takes at most 2.5 MB, and lets at most 130 of 1,000,000 absent ones through`,
    function* (store) {
      const lookedUp: Array<K> = []
      const keys = Stream.map(Stream.range(0, MILLION - 1), keyAt)
      const build = (mirror: boolean) =>
        store.build(
          Pipeline.make({
            name: "row",
            key,
            value: Schema.Option(Schema.Int),
            ttl: "1 hour",
            lookup: (key) => Effect.sync(() => (lookedUp.push(key), Option.none())),
          }).pipe(withBloom({ capacity: MILLION, falsePositiveRate: 0.0001, keys, mirror })),
        )
      const [shared, mirrored] = [yield* build(false), yield* build(true)]
      const passing = Effect.fnUntraced(function* (cache: typeof shared, from: number, count: number) {
        lookedUp.length = 0
        for (let start = from; start < from + count; start += 2_000) {
          yield* cache.getMany(range(2_000).map((offset) => keyAt(start + offset)))
        }
        return new Set(lookedUp)
      })
      yield* untilFiltering({ stats: shared.stats, get: () => shared.get(keyAt(-1)) }, 60_000)

      const size = yield* Effect.promise(() => store.server.admin.strlen(filterKey("row")))
      expect(size).toBeGreaterThan(MILLION)
      expect(size).toBeLessThanOrEqual(2_500_000)

      // The mirror counts them, as it needs no round trip. Redis must pass those too, and no others of the first 50,000.
      const early = yield* passing(mirrored, MILLION, 50_000)
      const falsePositives = new Set([...early, ...(yield* passing(mirrored, MILLION + 50_000, MILLION - 50_000))])
      expect(falsePositives.size).toBeLessThanOrEqual(130)
      expect(yield* passing(shared, MILLION, 50_000)).toEqual(early)
      lookedUp.length = 0
      yield* shared.getMany(falsePositives)
      expect(new Set(lookedUp)).toEqual(falsePositives)
      for (const from of [0, MILLION / 2, MILLION - 4_000]) {
        for (const cache of [shared, mirrored]) expect((yield* passing(cache, from, 4_000)).size).toBe(4_000)
      }
      expect(logs).toEqual([])
    },
    240_000,
  )

aMillionOf("sequential integers", Schema.Int, (index) => index)
aMillionOf("strings", Schema.String, (index) => `product:${index}`)

const allKeysOf = (database: Database) => Stream.suspend(() => Stream.fromIterable([...database.rows.keys()]))
const allFound = (keys: Array<string>) => keys.map(() => Option.some(1))

for (const mirror of [false, true]) {
  const variant = mirror ? "with mirror" : "without mirror"

  onRedis(`no existing key is rejected during the first fill, ${variant}`, function* (store) {
    const keys = keysUpTo(1_000)
    const database = new Database(keys)
    const halfway = new Gate()
    const scan = Stream.fromArray(keys.slice(0, 500)).pipe(
      Stream.concat(Stream.fromEffectDrain(halfway.pass)),
      Stream.concat(Stream.fromArray(keys.slice(500))),
    )
    const pipeline = rows(database, { ttl: () => 0 }).pipe(withBloom({ capacity: 2_000, keys: scan, mirror }))
    const nodes = [yield* store.build(pipeline), yield* store.build(pipeline)]
    yield* halfway.reached
    yield* nodes[1]!.write("new", database.update("new"))
    const all = [...keys, "new"]
    for (const cache of nodes) expect(yield* cache.getMany(all)).toEqual(allFound(all))

    yield* halfway.open
    for (const cache of nodes) {
      yield* untilFiltering(cache)
      expect(yield* cache.getMany(all)).toEqual(allFound(all))
    }
  })

  onRedis(`no existing key is rejected after FLUSHALL, and the filter comes back, ${variant}`, function* (store) {
    const database = new Database(keysUpTo(1_000))
    const bloom = withBloom({ capacity: 2_000, keys: allKeysOf(database), mirror })
    const cache = yield* store.build(rows(database, { ttl: () => 0 }).pipe(bloom))
    yield* untilFiltering(cache)
    yield* Effect.promise(() => store.server.admin.flushall())
    yield* cache.write("new", database.update("new"))

    const all = [...database.rows.keys()]
    expect(yield* cache.getMany(all)).toEqual(allFound(all))
    const filters = Effect.promise(() => store.server.admin.exists(filterKey("row")))
    yield* eventually(Effect.andThen(cache.get("k0"), filters), (count) => expect(count).toBe(1))
    yield* untilFiltering(cache)
    expect(yield* cache.getMany(all)).toEqual(allFound(all))
  })

  onRedis(`a key that a CacheWriter in another process made is not rejected, ${variant}`, function* ({ spec }) {
    const database = new Database(keysUpTo(1_000))
    const reader = yield* processWith(database, { store: spec, bloom: { capacity: 2_000, mirror }, nullSentinel: {} })
    const writer = yield* processWith(database, { store: spec, writerOnly: true })
    yield* untilFiltering(reader.cache)

    for (const [index, key] of keysUpTo(100, "new").entries()) {
      expect(yield* reader.call.get(key)).toBeUndefined()
      yield* index % 2 === 0
        ? writer.call.write(key)
        : Effect.andThen(database.update(key), writer.call.invalidate(key))
      // Only a mirror may lag, by the feed's delay.
      yield* eventually(reader.call.get(key), (revision) => expect(revision).toBe(1), mirror ? 2_000 : 0)
    }
  })
}

onRedis("with mirror, a rejection sends nothing to Redis", function* (store) {
  const database = new Database(keysUpTo(1_000))
  const { admin } = store.server
  const bytesReceived = Effect.promise(async () =>
    Number(/total_net_input_bytes:(\d+)/.exec(await admin.info("stats"))![1]),
  )
  const node = yield* store.node
  const cache = yield* node.build(
    rows(database).pipe(withBloom({ capacity: 100_000, keys: allKeysOf(database), mirror: true })),
  )
  const callsFor = (keys: Array<string>) =>
    Effect.suspend(() => ((node.batches.length = 0), Effect.map(cache.getMany(keys), () => node.batches.length)))
  yield* eventually(callsFor(["absent"]), (calls) => expect(calls).toBe(0))

  const [bytesBefore, statsBefore] = [yield* bytesReceived, yield* cache.stats]
  for (const key of keysUpTo(10_000, "absent")) expect(yield* callsFor([key])).toBe(0)
  expect((yield* cache.stats).bloomRejections - statsBefore.bloomRejections).toBe(10_000)
  // Heartbeats go on meanwhile, but they come to less than a byte for each rejection.
  expect((yield* bytesReceived) - bytesBefore).toBeLessThan(10_000)
})

onRedis("a fill lets the event loop turn, even when its Stream never waits", function* (store) {
  let turns = 0
  const keysInTurn = new Map<number, number>()
  const ticking = yield* Effect.forkChild(
    Effect.forever(Effect.callback<void>((resume) => void setImmediate(() => (turns++, resume(Effect.void))))),
  )
  const keys = Stream.map(Stream.range(1, 200_000), (index) => {
    keysInTurn.set(turns, (keysInTurn.get(turns) ?? 0) + 1)
    return `k${index}`
  })
  yield* untilFiltering(yield* store.build(rows(new Database()).pipe(withBloom({ capacity: 200_000, keys }))))
  yield* Fiber.interrupt(ticking)
  expect(Math.max(...keysInTurn.values())).toBeLessThanOrEqual(10_000)
})

const brokenScans = {
  fails: Stream.fail(new DatabaseDown()),
  dies: Stream.die("broken"),
  "interrupts itself": Stream.fromEffect(Effect.interrupt),
}
for (const [fault, broken] of Object.entries(brokenScans)) {
  onRedis(`a keys Stream that ${fault} half-way leaves the cache working, and is retried`, function* (store) {
    const database = new Database(["a", "b"])
    const thirdScan = new Gate()
    let scans = 0
    const rest = Stream.suspend(() => (++scans < 3 ? broken : Stream.fromEffect(Effect.as(thirdScan.pass, "b"))))
    const bloom = withBloom({ capacity: 100, keys: Stream.concat(Stream.make("a"), rest) })
    const cache = yield* store.build(rows(database, { ttl: () => 0 }).pipe(bloom))
    const expectBothFound = Effect.map(cache.getMany(["a", "b"]), (values) =>
      expect(values).toEqual(allFound(["a", "b"])),
    )

    yield* Effect.raceFirst(
      Effect.timeout(thirdScan.reached, "10 seconds"),
      Effect.forever(Effect.delay(expectBothFound, 5)),
    )
    yield* Effect.all([thirdScan.open, untilFiltering(cache), expectBothFound])
    expect(logs).toEqual(range(2).map(() => expect.stringMatching(/row.*Bloom filter failed/)))
  })
}
