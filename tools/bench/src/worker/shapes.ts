/**
 * Jobs whose cost could grow with the square of their size: hot keys and tags, and values that are made from many others.
 * Each checks that it did its work, and gives its costs in all.
 *
 * @module
 */
import { type Cache, type CacheError, type CacheStore, Pipeline, Tags } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { Array as Arr, Effect, Exit, Fiber, Latch, Logger, Option, Random, Schema, type Scope } from "effect"
import { TTL_MS } from "../contestants/contestant.ts"
import { emptyRedis, expect, PREFIX, timed } from "./measuring.ts"

/** Times are in milliseconds, and memory is in bytes. */
export type Costs = Partial<Record<"time" | "redisCpu" | "memory" | "loads", number>>

/** Gives the time and Redis's CPU for the part of a job that counts. */
type Measure = <E>(part: Effect.Effect<unknown, E>) => Effect.Effect<Costs, E>

type Job = (size: number, measure: Measure) => Effect.Effect<Costs, unknown, CacheStore | Scope.Scope>
type Numbers = Cache<number, number, CacheError>

const numbers = (name: string) => ({ name, key: Schema.Int, value: Schema.Int, ttl: TTL_MS })
const range = (count: number) => Arr.makeBy(count, (index) => index)
const same = (ids: ReadonlyArray<number>) => Effect.succeed(ids.map((id) => [id, id] as const))
const sum = (values: ReadonlyArray<number>) => values.reduce((total, value) => total + value, 0)
const loadsOf = (cache: Pick<Numbers, "stats">) => Effect.map(cache.stats, ({ loads }) => loads)

const expectStored = (cache: Numbers, ids: ReadonlyArray<number>) =>
  Effect.map(Effect.forEach(ids, cache.getSuccess, { concurrency: 256 }), (found) =>
    expect("stored values", found.filter(Option.isSome).length, ids.length),
  )

/** Every other mutation fails. */
const hotKey: Job = Effect.fnUntraced(function* (size, measure) {
  const cache = yield* Pipeline.build(Pipeline.make({ ...numbers("row"), lookup: Effect.succeed }))
  const write = (index: number) => Effect.exit(cache.write(1, index % 2 ? Effect.fail("no") : Effect.void))
  const writes = Effect.map(Effect.forEach(range(size), write, { concurrency: "unbounded" }), (exits) =>
    expect("writes that succeeded", exits.filter(Exit.isSuccess).length, Math.ceil(size / 2)),
  )
  return yield* measure(writes)
})

/** Changes other tags while 100 values with 20 tags each are loading. */
const duringLoads = (tagOf: (index: number) => string): Job =>
  Effect.fnUntraced(function* (size, measure) {
    const [begun, changed] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
    const pages = yield* Pipeline.build(
      Pipeline.make({
        ...numbers("page"),
        lookup: (id) => Effect.as(Effect.andThen(begun.open, changed.await), id),
        tags: (id) => range(20).map((index) => `page:${id}:${index}`),
      }),
    )
    const tags = yield* Tags.make()
    const loading = yield* Effect.forkChild(pages.getMany(range(100)))
    yield* begun.await
    const costs = yield* measure(
      Effect.forEach(range(size), (index) => tags.invalidate(tagOf(index)), { concurrency: 64 }),
    )
    yield* Effect.andThen(changed.open, Fiber.join(loading))
    yield* expectStored(pages, range(100))
    return costs
  })

/** A row's value is its depth, and its parent has half its id. */
const tree = (shuffled: boolean): Job =>
  Effect.fnUntraced(function* (size, measure) {
    const lookupMany = Effect.fnUntraced(function* (ids: ReadonlyArray<number>) {
      const children = ids.filter((id) => id > 0)
      const above = yield* cache.getMany(children.map((id) => id >> 1))
      return new Map([
        ...(ids.includes(0) ? [[0, 0] as const] : []),
        ...Arr.zip(
          children,
          above.map((depth) => depth + 1),
        ),
      ])
    })
    const cache: Numbers = yield* Pipeline.build(Pipeline.make({ ...numbers("tree"), lookupMany }))
    const ids = shuffled ? yield* Random.withSeed(Random.shuffle(range(size)), 1) : range(size)
    const depths = Effect.map(cache.getMany(ids), (found) =>
      expect("levels in all", sum(found), sum(ids.map((id) => 32 - Math.clz32(id)))),
    )
    const costs = yield* measure(depths)
    yield* expectStored(cache, ids)
    return { ...costs, loads: yield* loadsOf(cache) }
  })

const batch: Job = Effect.fnUntraced(function* (size, measure) {
  const inner = yield* Pipeline.build(Pipeline.make({ ...numbers("inner"), lookupMany: same }))
  const outer = yield* Pipeline.build(
    Pipeline.make({ ...numbers("outer"), lookupMany: (ids) => Effect.andThen(inner.getMany(ids), same(ids)) }),
  )
  const costs = yield* measure(outer.getMany(range(size)))
  yield* expectStored(outer, range(size))
  return costs
})

/** A load, a change of another tag, and a hit. */
const widePage: Job = Effect.fnUntraced(function* (size, measure) {
  const rows = yield* Pipeline.build(
    Pipeline.make({ ...numbers("row"), lookupMany: same, tags: (id) => range(3).map((index) => `row:${id}:${index}`) }),
  )
  const pages = yield* Pipeline.build(
    Pipeline.make({ ...numbers("page"), lookup: () => Effect.map(rows.getMany(range(size)), sum) }),
  )
  const tags = yield* Tags.make()
  const costs = yield* measure(Effect.all([pages.get(1), tags.invalidate("other"), pages.get(1)]))
  expect("load of the page", yield* loadsOf(pages), 1)
  return costs
})

const diamond: Job = Effect.fnUntraced(function* (size, measure) {
  const lookup = (level: number) =>
    Effect.map(
      Effect.forEach(
        [level - 1, level - 2].filter((each) => each >= 0),
        (each) => cache.get(each),
      ),
      (below) => Math.max(-1, ...below) + 1,
    )
  const cache: Numbers = yield* Pipeline.build(Pipeline.make({ ...numbers("level"), lookup }))
  yield* Effect.exit(cache.write(0, Effect.fail("no")))
  const costs = yield* measure(Effect.map(cache.get(size), (height) => expect("as the height", height, size)))
  expect("as the top in the store", Option.getOrUndefined(yield* cache.getSuccess(size)), undefined)
  return { ...costs, loads: yield* loadsOf(cache) }
})

const jobs = {
  hotKey,
  hotTag: duringLoads(() => "hot"),
  manyTags: duringLoads((index) => `other:${index}`),
  tree: tree(false),
  shuffledTree: tree(true),
  batch,
  widePage,
  diamond,
}

/** The name of a job. */
export type Shape = keyof typeof jobs

/** Runs a job on an empty Redis. */
export const shape = (url: string, name: Shape, size: number): Promise<Costs> =>
  Effect.gen(function* () {
    const redis = yield* emptyRedis(url)
    const measure: Measure = (part) =>
      Effect.map(Effect.all([redis.cpu, timed(part), redis.cpu]), ([before, time, after]) => ({
        time,
        redisCpu: after - before,
      }))
    const job = Effect.zipWith(jobs[name](size, measure), redis.keyBytes, (costs, memory) => ({ ...costs, memory }))
    return yield* Effect.provide(Effect.scoped(job), RedisStore.layer({ url, prefix: PREFIX }))
  }).pipe(Effect.scoped, Effect.provide(Logger.layer([])), Effect.runPromise)
