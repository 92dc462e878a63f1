import {
  Pipeline,
  withBloom,
  withDistributedMutex,
  withJitter,
  withLocalTier,
  withLogicalExpiry,
  withNullSentinel,
} from "@seawall/core"
import type { RedisServer } from "@seawall/servers"
import { Effect, Fiber, Option, Random, Schema, Stream } from "effect"
import { execFileSync } from "node:child_process"
import { expect } from "vitest"
import { Database, Gate } from "../src/harness/Database.ts"
import { rows, serials, untilCounted, untilFiltering } from "./support/caches.ts"
import { eventually, keysUpTo, range } from "./support/scenario.ts"
import { onRedis } from "./support/stores.ts"

const MINUTE = 60_000

/** Every key in Redis but the server's own record, with the milliseconds that it has left: -1 if it never expires. */
const lifetimes = ({ admin }: RedisServer) =>
  Effect.promise(async () => {
    const script =
      "local r = {} for i, k in ipairs(redis.call('KEYS', '*')) do r[i] = {k, redis.call('PTTL', k)} end return r"
    return ((await admin.eval(script, 0)) as Array<[string, number]>)
      .map(([key, left]) => ({ key, left }))
      .filter(({ key }) => !key.startsWith("shop:%"))
  })

onRedis("two versions that read one key by turns 1,000 times load it twice", function* (store) {
  const database = new Database(["k"])
  const versions = yield* Effect.forEach([1, 2], (version) => store.build(rows(database, { version })))
  const byTurns = Effect.forEach(range(1_000), (turn) => versions[turn % 2]!.get("k"))
  expect(yield* byTurns).toEqual(range(1_000).map(() => Option.some(1)))
  expect(database.queries).toBe(2)

  yield* versions[0]!.write("k", database.update("k"))
  expect(yield* byTurns).toEqual(range(1_000).map(() => Option.some(2)))
  expect(database.queries).toBe(4)
})

onRedis("a change of the value Schema is a new version by itself", function* (store) {
  const build = <A>(value: Schema.Codec<A, unknown>, row: A) =>
    store.build(Pipeline.make({ name: "row", value, ttl: "1 hour", lookup: () => Effect.succeed(row) }))
  const old = yield* build(Schema.Struct({ id: Schema.Int }), { id: 1 })
  const next = yield* build(Schema.Struct({ id: Schema.Int, tag: Schema.optionalKey(Schema.Int) }), { id: 1, tag: 2 })
  for (const _ of range(10)) expect([yield* old.get("k"), yield* next.get("k")]).toEqual([{ id: 1 }, { id: 1, tag: 2 }])
  expect([(yield* old.stats).loads, (yield* next.stats).loads]).toEqual([1, 1])
})

onRedis("without the sentinel, absence is not stored", function* (store) {
  const database = new Database()
  const cache = yield* store.build(rows(database))
  yield* Effect.replicateEffect(cache.get("k"), 3)
  expect(database.queries).toBe(3)
})

onRedis("10,000 keys loaded together at 30 ± 5 minutes expire evenly, at most 40 in a second", function* (store) {
  const keys = keysUpTo(10_000)
  const pipeline = rows(new Database(keys), { ttl: "30 minutes" }).pipe(withJitter({ by: "5 minutes" }))
  const cache = yield* Random.withSeed(store.build(pipeline), 1)
  const began = Date.now()
  yield* cache.getMany(keys)
  const left = (yield* lifetimes(store.server)).map(({ left }) => left).filter((left) => left > MINUTE)
  const elapsed = Date.now() - began
  expect(left).toHaveLength(10_000)
  expect(Math.min(...left)).toBeGreaterThanOrEqual(25 * MINUTE - elapsed)
  expect(Math.max(...left)).toBeLessThanOrEqual(35 * MINUTE)

  const expiringIn = (from: number, span: number) => left.filter((time) => time >= from && time < from + span).length
  expect(Math.max(...range(610).map((second) => expiringIn(35 * MINUTE - 1_000 * second, 1_000)))).toBeLessThanOrEqual(
    40,
  )
  // A minute holds 1,000 keys on average, with a standard deviation of 30.
  for (const minute of range(10)) expect(Math.abs(expiringIn((25 + minute) * MINUTE, MINUTE) - 1_000)).toBeLessThan(150)
})

onRedis("redis-cli GET shows readable JSON under the prefix", function* (store) {
  const Product = Schema.Struct({ id: Schema.Int, name: Schema.String, addedAt: Schema.Date })
  const lookup = (id: number) => Effect.succeed({ id, name: "Café table", addedAt: new Date(0) })
  const cache = yield* store.build(
    Pipeline.make({ name: "product", key: Schema.Int, value: Product, ttl: "1 hour", lookup }),
  )
  yield* cache.get(42)

  const cli = (...args: Array<string>) =>
    execFileSync("redis-cli", ["-u", store.server.url, ...args])
      .toString()
      .trim()
  const key = cli("KEYS", "*42*")
  expect(key).toMatch(/^shop:.*product.*42\W?$/)
  expect(JSON.parse(cli("GET", key))).toMatchObject([
    { format: 1, value: { id: 42, name: "Café table", addedAt: "1970-01-01T00:00:00.000Z" } },
  ])
})

onRedis("every key in Redis is under the prefix and expires, at each step of each operation", function* (store) {
  const seen = new Set<string>()
  const check = Effect.map(lifetimes(store.server), (all) => {
    expect(all.filter(({ key, left }) => left === -1 || !key.startsWith("shop:"))).toEqual([])
    for (const { key } of all) seen.add(key)
  })
  const database = new Database(["a", "b", "c"])
  const filling = new Gate()
  const keys = Stream.concat(Stream.make("a", "b", "c", "deleted"), Stream.fromEffectDrain(filling.pass))
  const pipeline = (version: number) =>
    rows(database, { version }).pipe(
      withNullSentinel(),
      withBloom({ capacity: 100, keys }),
      withJitter(),
      withDistributedMutex(),
      withLogicalExpiry({ staleFor: "1 hour" }),
    )
  const [first, second, next] = yield* Effect.all([
    store.build(pipeline(1)),
    store.build(pipeline(1)),
    store.build(pipeline(2)),
  ])
  yield* Effect.all([filling.reached, check, first.write("during", check), filling.open, untilFiltering(first), check])

  const gate = database.holdNextQuery()
  const holder = yield* Effect.forkChild(first.get("a"))
  yield* Effect.andThen(gate.reached, check)
  const waiter = yield* Effect.forkChild(second.get("a"))
  const steps: Array<Effect.Effect<unknown, unknown>> = [
    untilCounted(second, "leaseWaits", 1),
    second.invalidate("a"),
    Effect.all([gate.open, Fiber.join(holder), Fiber.join(waiter)]),
    first.getMany(["a", "b", "deleted"]),
    next.get("b"),
    first.expire("b"),
    first.expire("never loaded"),
    first.refresh("b"),
    first.set("c", Option.some(5)),
    first.writeMany(["a", "new"], check),
    Effect.flip(first.write("failed", Effect.fail("refused"))),
    store.deleteFilter("row"),
    first.invalidate("without a filter"),
    first.invalidateAll,
  ]
  for (const step of steps) yield* Effect.andThen(step, check)
  expect(seen.size).toBeGreaterThan(8)
})

onRedis("an entry whose ttl is infinite is the only key that stays", function* (store) {
  const cache = yield* store.build(rows(new Database(["k"]), { ttl: Infinity }).pipe(withDistributedMutex()))
  yield* cache.write("k", Effect.void)
  yield* cache.get("k")
  const lasting = (yield* lifetimes(store.server)).filter(({ left }) => left === -1 || left > MINUTE)
  expect(lasting).toEqual([{ key: expect.stringMatching(/row.*k/), left: -1 }])
})

onRedis("the local tier holds no more than its capacity", function* (store) {
  const cache = yield* store.build(serials("row").pipe(withLocalTier({ capacity: 100 })))
  const localHits = (keys: Array<string>) =>
    Effect.gen(function* () {
      const before = yield* cache.stats
      yield* cache.getMany(keys)
      return (yield* cache.stats).localHits - before.localHits
    })
  yield* eventually(localHits(keysUpTo(100)), (hits) => expect(hits).toBe(100))
  for (const _ of range(3)) expect(yield* localHits(keysUpTo(5_000))).toBeLessThanOrEqual(100)
})
