/**
 * Seawall with a given number of keys, waiters or Bloom keys. Costs are for one item: milliseconds, or bytes.
 *
 * @module
 */
import { monitorEventLoopDelay } from "node:perf_hooks"
import { Pipeline, withBloom, withDistributedMutex, withLocalTier } from "@seawall/core"
import { Array as Arr, Effect, Fiber, Latch, Option, Record as Rec, Schema, type Scope, Stream } from "effect"
import { TTL_MS } from "../contestants/contestant.ts"
import { ProductSchema } from "../contestants/effectStyle.ts"
import { build, buildFilled, products } from "../contestants/seawall.ts"
import { type Product, product } from "../product.ts"
import { effectPass } from "./loops.ts"
import { emptyRedis, expect, PREFIX, timed } from "./measuring.ts"

export { shape } from "./shapes.ts"

const heap = () => {
  gc!()
  gc!()
  return process.memoryUsage().heapUsed
}

const run = <A>(effect: Effect.Effect<A, unknown, Scope.Scope>) => Effect.runPromise(Effect.scoped(effect))

/** The costs of one key. */
export type KeyCosts = Record<
  "fill" | "redisHit" | "localHit" | "clear" | "redis" | "heap" | "overhead" | "block",
  number
>

/** Fills Redis, reads it into a local tier, reads that, and invalidates all. */
export const keys = (url: string, size: number): Promise<KeyCosts> =>
  run(
    Effect.gen(function* () {
      const redis = yield* emptyRedis(url)
      // The keys are strings, so that the very ones which the local tier holds can be kept alive when it lets go.
      const ids = Arr.makeBy(size, (index) => String(index + 1))
      const shared = Pipeline.make({
        name: "product",
        value: Schema.Option(ProductSchema),
        ttl: TTL_MS,
        lookup: (id) => Effect.promise(async () => Option.some(product(Number(id)))),
      }).pipe(withDistributedMutex())
      const filler = yield* build(shared, { url, prefix: PREFIX })
      const cache = yield* build(shared.pipe(withLocalTier({ capacity: size, maxBytes: 2 ** 30, ttl: TTL_MS })), {
        url,
        prefix: PREFIX,
      })
      const check = (id: string, value: Option.Option<Product>) => expect("as the id", Option.getOrThrow(value).id, +id)
      const pass = (get: typeof cache.get, inFlight: number) =>
        timed(Effect.promise(() => effectPass(get, check, inFlight)(ids)))

      const redisBefore = yield* redis.memory
      const fill = yield* pass(filler.get, 256)
      const stored = (yield* redis.memory) - redisBefore
      const held = ids.map((): unknown => undefined)
      const empty = heap()
      // A long collection makes the local tier distrust its feed until the next heartbeat, so wait until
      // it holds the first key.
      const before = yield* Effect.repeat(Effect.andThen(cache.get(ids[0]!), cache.stats), {
        until: ({ localHits }) => localHits > 0,
      })
      const redisHit = yield* pass(cache.get, 256)
      const localHit = yield* pass(cache.get, 1)
      const after = yield* cache.stats
      expect("queries", (yield* filler.stats).loads, size)
      expect("hits in Redis", after.storeHits - before.storeHits, size - 1)
      expect("local hits", after.localHits - before.localHits, size + 1)

      for (const [index, id] of ids.entries()) held[index] = yield* cache.get(id)
      const full = heap()
      yield* redis.startSlowlog
      const clear = yield* timed(cache.invalidateAll)
      const block = yield* redis.longestBlock
      const overhead = full - heap()
      // Reading them here keeps the keys and values alive through that measurement.
      expect("values", held.length, ids.length)
      yield* cache.get(ids[0]!)
      expect("query after invalidateAll", (yield* cache.stats).loads - after.loads, 1)

      const totals = { fill, redisHit, localHit, clear, redis: stored, heap: full - empty, overhead }
      return { ...Rec.map(totals, (total) => total / size), block }
    }),
  )

/** The costs of one waiter, its own fiber included. */
export type WaiterCosts = Record<"time" | "heap", number>

/** Lets callers gather on one cold key, and then answers them. */
export const waiters = (url: string, size: number): Promise<WaiterCosts> =>
  run(
    Effect.gen(function* () {
      yield* emptyRedis(url)
      const gate = Latch.makeUnsafe()
      const query = (id: number) => Effect.runPromise(Effect.as(gate.await, product(id)))
      const cache = yield* build(products(query).pipe(withDistributedMutex()), { url, prefix: PREFIX })
      const callers = Arr.range(1, size)
      let answered = 0
      const caller = () => Effect.map(cache.get(1), (value) => void (answered += Option.getOrThrow(value).id))

      const before = heap()
      const began = performance.now()
      const all = yield* Effect.forkChild(Effect.forEach(callers, caller, { concurrency: "unbounded", discard: true }))
      yield* Effect.repeat(Effect.andThen(Effect.yieldNow, cache.stats), { until: ({ misses }) => misses >= size })
      const gather = performance.now() - began
      const waiting = heap() - before
      const answer = yield* timed(Effect.andThen(gate.open, Fiber.join(all)))
      expect("answers", answered, size)
      expect("query", (yield* cache.stats).loads, 1)
      return { time: (gather + answer) / size, heap: waiting / size }
    }),
  )

/** The costs of one Bloom key, and the longest blocks of the fill in milliseconds. */
export type BloomCosts = Record<"time" | "redis" | "loopBlock" | "redisBlock", number>

/** Fills a filter. */
export const bloom = (url: string, size: number): Promise<BloomCosts> =>
  run(
    Effect.gen(function* () {
      const redis = yield* emptyRedis(url)
      const loop = monitorEventLoopDelay({ resolution: 1 })
      let began = 0
      const begin = Effect.gen(function* () {
        loop.enable()
        // The monitor's first interval starts at its first tick.
        yield* Effect.sleep(5)
        began = performance.now()
        return Stream.range(1, size)
      })
      const pipeline = products(async (id) => product(id)).pipe(
        withBloom({ capacity: size, keys: Stream.unwrap(begin) }),
      )
      yield* redis.startSlowlog
      const cache = yield* buildFilled(pipeline, { url, prefix: PREFIX })
      const time = (performance.now() - began) / size
      yield* Effect.sleep(5)
      loop.disable()
      const costs = {
        time,
        loopBlock: loop.max / 1e6,
        redisBlock: yield* redis.longestBlock,
        redis: (yield* redis.keyBytes) / size,
      }
      yield* cache.getMany([1, size, -1])
      expect("of three keys rejected", (yield* cache.stats).bloomRejections, 1)
      return costs
    }),
  )
