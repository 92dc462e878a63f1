import { Bloom } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { startRedis } from "@seawall/servers"
import { Effect } from "effect"
import { describe, expect } from "vitest"
import { ask, keysOf, makeSource, openCache, openNamespace, PATIENT, scenario, shared } from "./support.ts"

const geometry = Bloom.geometry(10_000, 0.0001)
const beginFill = ({ filter }, token) => filter.beginFill({ ...geometry, token, leaseMs: 60_000, maxAgeMs: 0 })
const finishFill = ({ filter }, token) => filter.finishFill(token, Bloom.empty(geometry).bytes, Infinity)

describe("a change on one Redis", () => {
  const redis = shared(startRedis())
  const open = Effect.fnUntraced(function* (name, credentials?) {
    const layer = RedisStore.layer({ url: redis.url, timeout: PATIENT, ...credentials })
    const source = makeSource()
    return { source, cache: yield* openCache(layer, source, { name }), namespace: yield* openNamespace(layer, name) }
  })

  /** How many commands that name a key of the cache a client sends during an effect. */
  const tripsOf = Effect.fnUntraced(function* (name, effect) {
    const monitor = yield* Effect.promise(() => redis.admin.monitor())
    let trips = 0
    const ended = new Promise((resolve) =>
      monitor.on("monitor", (_, args, from) => {
        if (args[1] === "end") resolve(trips)
        else if (from !== "lua" && args.some((arg) => arg.startsWith(`seawall:${name}:`))) trips++
      }),
    )
    yield* Effect.andThen(effect, ask(redis, "ECHO", "end"))
    return yield* Effect.promise(() => ended.finally(() => monitor.disconnect()))
  })

  scenario("takes one round trip, and a write two, with a filter or without", function* () {
    const { cache, namespace } = yield* open("trips")
    yield* cache.invalidate("so that the script is loaded")
    const trips = Effect.forEach([cache.invalidate("a"), cache.write("a", Effect.void)], (each) =>
      tripsOf("trips", each),
    )
    expect(yield* trips).toEqual([1, 2])
    yield* Effect.andThen(beginFill(namespace, "t"), finishFill(namespace, "t"))
    expect(yield* trips).toEqual([1, 2])
  })

  scenario(
    "adds any number of keys to the filter and its draft, and a write holds its keys for the next fill",
    function* () {
      const { cache, namespace } = yield* open("many")
      const [invalidated, written] = [keysOf(1_500, "i"), keysOf(450, "w")]
      const admitted = (keys) => namespace.filter.test(keys.map(Bloom.fingerprint))
      yield* Effect.andThen(beginFill(namespace, "first"), finishFill(namespace, "first"))
      yield* beginFill(namespace, "second")
      yield* cache.invalidateMany(invalidated)
      expect(yield* admitted([...invalidated, "other"])).toEqual([...invalidated.map(() => true), false])
      yield* finishFill(namespace, "second")
      expect(yield* admitted(invalidated)).not.toContain(false)

      const { held } = yield* cache.writeMany(written, beginFill(namespace, "third"))
      expect(held.map(String).sort()).toEqual(written.map((key) => String(Bloom.fingerprint(key))).sort())
      expect(yield* ask(redis, "PTTL", "seawall:many:{many}:holds")).toBeGreaterThan(0)
    },
  )

  scenario("is made, but fails and is owed, where the filter cannot be told", function* () {
    yield* ask(redis, "ACL", "SETUSER", "narrowed", "on", ">secret", "~*", "&*", "+@all")
    const { cache, namespace } = yield* open("denied", { username: "narrowed", password: "secret" })
    yield* Effect.andThen(beginFill(namespace, "t"), finishFill(namespace, "t"))
    yield* cache.get("a")
    yield* ask(redis, "ACL", "SETUSER", "narrowed", "-setbit")
    expect((yield* Effect.flip(cache.invalidate("a"))).reason._tag).toBe("StoreUnavailable")
    expect(yield* ask(redis, "EXISTS", "seawall:denied:{a}")).toBe(0)
    yield* ask(redis, "ACL", "SETUSER", "narrowed", "+setbit")
    yield* cache.get("a")
    expect(yield* namespace.filter.test([Bloom.fingerprint("a")])).toEqual([true])
  })
})
