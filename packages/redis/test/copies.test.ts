import { CacheStore, Tags, withLocalTier } from "@seawall/core"
import { startRedis } from "@seawall/servers"
import { Effect, Layer } from "effect"
import { describe, expect } from "vitest"
import {
  ask,
  connect,
  eventually,
  keysOf,
  makeSource,
  openCache,
  PATIENT,
  scenario,
  shared,
  topologies,
} from "./support.ts"

const strategies = [withLocalTier({ verify: true })]

/** A store whose feed delivers nothing, so that only the checks can notice a change. */
const openDeaf = Effect.fnUntraced(function* (layer, source, options) {
  const store = yield* connect(layer)
  const deaf = Layer.succeed(CacheStore, { open: (name) => store.open(name, () => {}) })
  return yield* openCache(deaf, source, { strategies, ...options })
})

const untilCopied = (cache, keys) =>
  eventually(
    "every key to have a copy",
    Effect.gen(function* () {
      const before = (yield* cache.stats).localHits
      yield* cache.getMany(keys)
      return (yield* cache.stats).localHits - before === keys.length
    }),
  )

describe.each(topologies)("verified copies on $name", ({ start, layer: layerOf }) => {
  const servers = shared(start)

  scenario("each kind of change in another process is seen at once, in its own key alone", function* () {
    const layer = layerOf(servers, { timeout: PATIENT })
    const source = makeSource()
    const options = { ttl: Infinity, tags: (_, key) => [`of:${key}`] }
    for (const more of [{ name: "plain", ttl: Infinity }, options]) {
      const reader = yield* openDeaf(layer, source, more)
      const writer = yield* openCache(layer, source, more)
      const tags = yield* Effect.provideService(Tags.make(), CacheStore, yield* connect(layer))
      const keys = [...keysOf(300), "é{}\n", ""]
      const changes = [
        (key, value) => writer.set(key, value),
        (key, value) => writer.set(key, value),
        (key) => writer.invalidate(key),
        (key) => writer.expire(key),
        (key) => writer.refresh(key),
        (key) => writer.write(key, Effect.void),
        ...("tags" in more ? [(key) => Effect.andThen(tags.invalidate(`of:${key}`), writer.get(key))] : []),
        () => writer.invalidateAll,
      ]
      for (const [index, change] of changes.entries()) {
        yield* untilCopied(reader, keys)
        const [key, value] = [keys.at(-1 - (index >> 1))!, `${more.name}${index}`]
        yield* Effect.andThen(source.set(key, value), change(key, value))
        expect(yield* reader.getMany(keys)).toEqual(yield* Effect.forEach(keys, source.lookup))
      }
    }
  })
})

describe("a verified copy", () => {
  const redis = shared(startRedis())
  const bytesSent = Effect.map(
    Effect.suspend(() => ask(redis, "INFO", "stats")),
    (text) => Number(/total_net_output_bytes:(\d+)/.exec(text)![1]),
  )

  scenario("is not fetched, and ends when its entry is deleted or replaced by hand", function* () {
    const source = makeSource()
    const cache = yield* openDeaf(topologies[0].layer(redis, { timeout: PATIENT }), source, {})
    const large = "x".repeat(200_000)
    yield* source.set("a", large)
    yield* cache.getMany(["a", "b", "c"])
    const before = yield* bytesSent
    expect(yield* Effect.replicateEffect(cache.get("a"), 20)).toEqual(Array(20).fill(large))
    expect((yield* bytesSent) - before).toBeLessThan(large.length / 4)

    yield* Effect.forEach(["a", "b", "c"], (key) => source.set(key, "v2"))
    yield* ask(redis, "DEL", "seawall:item:{a}", "seawall:item:{b}")
    yield* ask(redis, "LPUSH", "seawall:item:{b}", "foreign")
    expect(yield* cache.getMany(["a", "b", "c"])).toEqual(["v2", "v2", "v1"])
    expect((yield* cache.stats).localHits).toBe(21)
    expect((yield* bytesSent) - before).toBeLessThan(large.length / 4)
  })
})
