/**
 * A worker process: one cache, whose lookups and mutations go to the host's database.
 *
 * @module
 */
import {
  CacheStore,
  CacheWriter,
  Pipeline,
  Strategy,
  withBloom,
  withDistributedMutex,
  withJitter,
  withLocalTier,
  withLogicalExpiry,
  withNullSentinel,
  type Writer,
} from "@seawall/core"
import { Context, Effect, Exit, Layer, Logger, Option, Schema, Scope, Stream } from "effect"
import { type CacheSpec, type HostCalls, monotonicNow, type WorkerCalls } from "./calls.ts"
import { type Rows, withDerived } from "./derived.ts"
import { liveHeap } from "./heap.ts"
import { link, type Port, type Remote } from "./link.ts"
import { plants, redisLayer } from "./stores.ts"

let scope = Scope.makeUnsafe()
let cache: Rows
let writer: Writer<string>

let lookups = 0

const lookup = (key: string) => {
  const start = { id: ++lookups, key, began: monotonicNow() }
  Effect.runFork(host.report(start))
  return host.find(key).pipe(
    Effect.onExit((exit) => {
      const failure = Exit.hasInterrupts(exit) ? "interrupted" : "failed"
      const result = Exit.isSuccess(exit) ? (exit.value ?? "absent") : failure
      return Effect.sync(() => void Effect.runFork(host.report({ ...start, ended: monotonicNow(), result })))
    }),
    Effect.map(Option.fromUndefinedOr),
  )
}

const strategiesOf = (spec: CacheSpec) =>
  [
    spec.nullSentinel && withNullSentinel(spec.nullSentinel),
    spec.jitter && withJitter(spec.jitter),
    spec.mutex && withDistributedMutex(spec.mutex),
    spec.logicalExpiry && withLogicalExpiry(spec.logicalExpiry),
    spec.localTier && withLocalTier(spec.localTier),
  ].filter((strategy) => strategy !== undefined)

const open = Effect.fnUntraced(function* (spec: CacheSpec) {
  const store = Context.get(yield* Layer.build(redisLayer(spec.store)), CacheStore)
  const provideStore = Effect.provideService(CacheStore, spec.plant ? plants[spec.plant](store) : store)
  if (spec.writerOnly) return void (writer = yield* provideStore(CacheWriter.make({ name: "row" })))

  const ttl = spec.ttlMs ?? 3_600_000
  const pipeline = Pipeline.make({
    name: "row",
    value: Schema.Option(Schema.Int),
    ttl,
    lookup,
  })
  const keys = Stream.fromIterableEffect(Effect.suspend(() => host.keys()))
  const bloom = spec.bloom ? [withBloom({ ...spec.bloom, keys })] : []
  const strategies = yield* Layer.build(Strategy.layer(...strategiesOf(spec), ...bloom))
  const plain = yield* Pipeline.build(pipeline).pipe(provideStore, Effect.provideContext(strategies))
  writer = cache = spec.derived ? yield* provideStore(withDerived(plain, lookup, ttl, strategiesOf(spec))) : plain
})

const toHost = Logger.layer([Logger.map(Logger.formatSimple, (line) => void Effect.runFork(host.log(line)))])
const get = (key: string) => Effect.map(cache.get(key), Option.getOrUndefined)
const write = (key: string) => writer.write(key, host.update(key))

const calls: WorkerCalls = {
  open: (spec) => open(spec).pipe(Scope.provide((scope = Scope.makeUnsafe())), Effect.provide(toHost)),
  close: () => Scope.close(scope, Exit.void),
  get,
  getMany: (keys) => Effect.map(cache.getMany(keys), (values) => values.map(Option.getOrUndefined)),
  refresh: (key) => Effect.map(cache.refresh(key), Option.getOrUndefined),
  stampede: (key, callers) =>
    Effect.map(Effect.replicateEffect(get(key), callers, { concurrency: "unbounded" }), (answers) =>
      answers.reduce((counts, answer) => counts.set(answer, (counts.get(answer) ?? 0) + 1), new Map()),
    ),
  write,
  writeThenGet: (key) => Effect.all([write(key), get(key)]),
  writeMany: (keys) =>
    writer.writeMany(
      keys,
      Effect.forEach(keys, (key) => host.update(key), { discard: true }),
    ),
  set: (key, revision) => cache.set(key, Option.some(revision)),
  invalidate: (key) => writer.invalidate(key),
  invalidateAll: () => writer.invalidateAll,
  expire: (key) => writer.expire(key),
  stats: () => cache.stats,
  strategies: () => Effect.succeed(cache.strategies),
  heap: () => liveHeap,
}

const host: Remote<HostCalls> = link<HostCalls>(process as Port, calls)
process.on("disconnect", () => process.exit())
process.send!("ready")
