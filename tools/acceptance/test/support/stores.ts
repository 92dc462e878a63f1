import { CacheStore, MemoryStore, Pipeline, RecordStore, type Store } from "@seawall/core"
import { type RedisServer, startRedis } from "@seawall/servers"
import { Context, Effect, Exit, Layer, Scope } from "effect"
import { afterAll, expect } from "vitest"
import { redisLayer, type StoreSpec, wrapStore } from "../../src/harness/stores.ts"
import { type Steps, scenario } from "./scenario.ts"

/** For what the tests of one file share. */
export const fileScope = Scope.makeUnsafe()
afterAll(() => Effect.runPromise(Scope.close(fileScope, Exit.void)))

const sharedRedis = Effect.runSync(Effect.cached(Scope.provide(startRedis(), fileScope)))

/** What one process would have: a store service of its own. `batches` has the size of each read and apply. */
const nodeOn = (store: Store.Service) => {
  const batches: Array<number> = []
  const provide = Effect.provideService(
    CacheStore,
    wrapStore(store, ({ read, apply }) => ({
      read: (keys) => (batches.push(keys.length), read(keys)),
      apply: (operations) => (batches.push(operations.length), apply(operations)),
    })),
  )
  const build = <K, A, E, R>(pipeline: Pipeline.Pipeline<K, A, E, R>) => provide(Pipeline.build(pipeline))
  return { batches, provide, build }
}

const tested = (
  kind: "memory" | "Redis",
  connect: Effect.Effect<Store.Service, never, Scope.Scope>,
  deleteFilter: (cache: string) => Effect.Effect<unknown>,
) => {
  const node = Effect.map(connect, nodeOn)
  /** Builds the cache on a new node. */
  const build = <K, A, E, R>(pipeline: Pipeline.Pipeline<K, A, E, R>) =>
    Effect.flatMap(node, ({ build }) => build(pipeline))
  return { kind, node, build, deleteFilter }
}

export type TestedStore = ReturnType<typeof tested>

/** `MemoryStore.layer`, put together here for the sake of `evictFilter`. */
export const memoryStore = Effect.gen(function* () {
  const records = yield* MemoryStore.makeRecords({ capacity: 1_000_000, maxBytes: 2 ** 30 })
  const store = yield* RecordStore.make(records, { shared: false, immediate: true })
  return tested("memory", Effect.succeed(store), (cache) => Effect.sync(() => store.evictFilter(cache)))
})

/** The Redis key of a cache's ready Bloom filter. A fill in progress has a draft beside it. */
export const filterKey = (cache: string, part: "filter" | "draft" = "filter") => `shop:${cache}:{${cache}}:${part}`

export const redisStoreOn = (server: RedisServer, timeout?: number) => {
  const spec: StoreSpec = { url: server.url, prefix: "shop", timeout }
  const connect = Effect.map(Layer.build(redisLayer(spec)), Context.get(CacheStore))
  const deleteFilter = (cache: string) =>
    Effect.promise(async () => expect(await server.admin.del(filterKey(cache), filterKey(cache, "draft"))).toBe(1))
  return { ...tested("Redis", connect, deleteFilter), server, spec }
}

/** A timed or busy file has the store's default timeout. The others share the machine, and must not take that for an outage. */
export const storeTimeout = () => (/\.(timed|busy)\.test\.ts$/.test(expect.getState().testPath!) ? undefined : 10_000)

/** The file's Redis, emptied. */
export const redisStore = sharedRedis.pipe(
  Effect.tap((server) => Effect.promise(() => server.admin.flushall())),
  Effect.map((server) => redisStoreOn(server, storeTimeout())),
)

export const onRedis = (name: string, steps: (store: ReturnType<typeof redisStoreOn>) => Steps, timeout?: number) =>
  scenario(
    name,
    function* () {
      yield* steps(yield* redisStore)
    },
    timeout,
  )

export const onEachStore = (name: string, steps: (store: TestedStore) => Steps, timeout?: number) => {
  scenario(
    `${name} (memory)`,
    function* () {
      yield* steps(yield* memoryStore)
    },
    timeout,
  )
  onRedis(`${name} (Redis)`, steps, timeout)
}
