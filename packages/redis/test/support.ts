import { CacheStore, Pipeline, Slot, Store, withBloom } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { startCluster, startRedis, startSentinel, until } from "@seawall/servers"
import { Cause, Context, Effect, Layer, Logger, Metric, Option, Schema, Stream } from "effect"
import { test } from "vitest"

/** For tests that are not about timeouts, so that a busy machine is not taken for an outage. */
export const PATIENT = "10 seconds"

/** A test as a scoped generator, which is given the lines that have been logged. */
export const scenario = (name, body, timeoutMs?) =>
  test(
    name,
    () => {
      const logs = []
      const logger = Logger.make(({ logLevel, message, cause }) => {
        logs.push(`${logLevel}: ${message}${cause.reasons.length > 0 ? Cause.pretty(cause) : ""}`)
      })
      return Effect.runPromise(
        Effect.gen(() => body(logs)).pipe(
          Effect.scoped,
          Effect.provide(Logger.layer([logger])),
          Effect.provideService(Metric.MetricRegistry, new Map()),
        ),
      )
    },
    timeoutMs,
  )

export { shared } from "@seawall/servers/shared"

export const topologies = [
  { name: "one Redis", start: startRedis(), layer: ({ url }, options) => RedisStore.layer({ url, ...options }) },
  {
    name: "Sentinel",
    start: startSentinel(),
    layer: ({ name, sentinels }, options) => RedisStore.layerSentinel({ name, sentinels, ...options }),
  },
  {
    name: "Cluster",
    start: startCluster(),
    layer: ({ nodes }, options) => RedisStore.layerCluster({ nodes, ...options }),
  },
]

/** A store with connections of its own, as another process would have. */
export const connect = (layer) => Effect.map(Layer.build(Layer.fresh(layer)), Context.get(CacheStore))

/** A namespace on a store of its own, with the events of its feed. */
export const openNamespace = Effect.fnUntraced(function* (layer, cache = "item") {
  const events = []
  const namespace = yield* (yield* connect(layer)).open(cache, (event) => events.push(event))
  const link = () => events.findLast(({ _tag }) => _tag === "Link")
  return { ...namespace, events, link, count: (tag) => events.filter(({ _tag }) => _tag === tag).length }
})

/** A table in which every row is "v1" until it is set. */
export const makeSource = () => {
  const rows = new Map()
  const source = {
    loads: 0,
    set: (key, value) => Effect.sync(() => void rows.set(key, value)),
    lookup: (key) =>
      Effect.sync(() => {
        source.loads++
        return rows.get(key) ?? "v1"
      }),
  }
  return source
}

/** A cache of strings over `source`, on a store of its own. */
export const openCache = Effect.fnUntraced(function* (layer, source, { strategies = [], ...options } = {}) {
  const base = Pipeline.make({ name: "item", value: Schema.String, ttl: "1 hour", lookup: source.lookup, ...options })
  return yield* Effect.provideService(Pipeline.build(base.pipe(...strategies)), CacheStore, yield* connect(layer))
})

export const eventually = (what, effect, timeoutMs?) =>
  Effect.flatMap(Effect.context(), (context) => until(what, () => Effect.runPromiseWith(context)(effect), timeoutMs))

/** Waits until all these keys are answered by Redis. */
export const untilCaching = (cache, keys = ["probe"]) =>
  eventually(
    "caching to resume",
    Effect.gen(function* () {
      const before = (yield* cache.stats).loads
      yield* cache.getMany(keys)
      return (yield* cache.stats).loads === before
    }),
  )

export const millisOf = Effect.fnUntraced(function* (effect) {
  const began = performance.now()
  yield* effect
  return performance.now() - began
})

export const ask = (server, ...command) => Effect.promise(() => server.admin.call(...command))

export const keysOf = (count, prefix = "k") => Array.from({ length: count }, (_, index) => `${prefix}${index}`)

export const slotOf = (value, version = "v") =>
  Slot.make(version, { freshUntil: Slot.NEVER, expiresAt: Slot.NEVER, loadMs: 0 }, JSON.stringify(value))

export const put = (key, value = "x") => ({ _tag: "Put", key, slot: slotOf(value), ttlMs: 60_000 })
export const invalidate = (key) => ({ _tag: "Invalidate", key, intent: undefined })
export const claim = (key, owner = "me") => ({ _tag: "Claim", key, owner, leaseMs: 60_000, version: "v", wait: false })
export const commit = (key, number, value = "x") => ({
  ...put(key, value),
  _tag: "Commit",
  owner: "me",
  number,
  version: "v",
  announce: false,
})

/** How many incidents of this cause the stores of the running scenario have counted. */
export const incidents = (cause, prefix = "seawall") =>
  Effect.map(Metric.snapshot, (all) => {
    const fits = ({ id, attributes }) =>
      id === "seawall_redis_incidents_total" && attributes.cause === cause && attributes.prefix === prefix
    return all.find(fits)?.state.count ?? 0
  })

/** How often a server has run a command since its statistics were reset. */
export const callsOf = (server, name) =>
  Effect.map(ask(server, "INFO", "commandstats"), (stats) =>
    Number(new RegExp(`cmdstat_${name}:calls=(\\d+)`).exec(stats)?.[1] ?? 0),
  )

/** Waits until a store has had a heartbeat on every primary, all of which were sent after now. */
export const untilHeartbeat = (namespace) =>
  Effect.suspend(() => {
    const trustedPast = Date.now() + Store.MAX_FEED_LAG_MS - 250
    return until("a heartbeat", () => namespace.link().reachable && namespace.link().trustedUntil > trustedPast)
  })

/** Rows that may be absent, all "v1" at first, and a cache of them with a Bloom filter. */
export const makeRows = (keys) => {
  const rows = new Map(keys.map((key) => [key, "v1"]))
  const lookup = (key) => Effect.sync(() => Option.fromUndefinedOr(rows.get(key)))
  const all = Stream.suspend(() => Stream.fromIterable([...rows.keys()]))
  return {
    set: (key, value) => Effect.sync(() => void rows.set(key, value)),
    truth: (keys) => keys.map((key) => Option.fromUndefinedOr(rows.get(key))),
    open: Effect.fnUntraced(function* (layer, bloom = {}) {
      const store = yield* connect(layer)
      const same = Layer.succeed(CacheStore, store)
      const strategies = [withBloom({ capacity: 20_000, keys: all, ...bloom })]
      const cache = yield* openCache(same, { lookup }, { value: Schema.Option(Schema.String), strategies })
      return { ...cache, namespace: yield* openNamespace(same) }
    }),
  }
}

/** Waits until a cache's filter rejects a key that has no row. */
export const untilRejecting = (cache) =>
  eventually(
    "the filter",
    Effect.gen(function* () {
      const before = (yield* cache.stats).bloomRejections
      yield* cache.get("no such row")
      return (yield* cache.stats).bloomRejections > before
    }),
  )
