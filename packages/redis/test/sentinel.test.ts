import { RedisStore } from "@seawall/redis"
import { startProxy, startSentinel, until } from "@seawall/servers"
import { Effect, Exit, Fiber } from "effect"
import { describe, expect } from "vitest"
import { makeTable, startNode } from "./processes.ts"
import { ask, eventually, keysOf, makeSource, openCache, openNamespace, PATIENT, scenario } from "./support.ts"
import { underLoad } from "./underLoad.ts"

describe("Sentinel", () => {
  const password = "data secret"
  const layer = ({ name, sentinels }) => RedisStore.layerSentinel({ name, sentinels, password })

  // A group takes many seconds to be ready for a second failover, so each has its own.
  for (const how of ["crash", "manual"]) {
    scenario(`a failover (${how}) under load fails no get and leaves no old value`, function* () {
      const group = yield* startSentinel({ password })
      yield* underLoad(layer(group), group.failover(how))
      yield* (yield* openCache(layer(group), makeSource())).set("after", "v1")
      expect(yield* ask(group.servers[1], "EXISTS", "seawall:item:{after}")).toBe(1)
    })
  }

  /** The Sentinels as a process sees them that is further from them than from the servers. */
  const distant = ({ sentinels }) =>
    Effect.forEach(sentinels, (sentinel) => Effect.tap(startProxy(sentinel), ({ delay }) => delay(100))).pipe(
      Effect.map((proxies) => proxies.map(({ host, port }) => ({ host, port }))),
    )

  scenario("in a planned failover, no process reads a value that another has overwritten", function* () {
    const group = yield* startSentinel({ password })
    const views = [group.sentinels, group.sentinels, yield* distant(group)]
    const source = makeSource()
    const written = new Map()
    const stale = []
    let running = true

    // Each writes a key of its own and reads everyone's. They ask the Sentinels at different moments.
    const run = Effect.fnUntraced(function* (own, index, all) {
      const store = RedisStore.layerSentinel({ name: group.name, sentinels: views[index], password, timeout: PATIENT })
      const cache = yield* Effect.delay(openCache(store, source), 250 * (index % 2))
      for (let version = 2; running; version++) {
        const write = cache.write(own, source.set(own, `v${version}`))
        if (Exit.isSuccess(yield* Effect.exit(write))) written.set(own, version)
        for (const key of [...all, ...all, ...all]) {
          const least = written.get(key) ?? 1
          const value = yield* Effect.delay(cache.get(key), 2)
          if (Number(value.slice(1)) < least) stale.push({ own, key, value, least })
        }
      }
    })
    const all = keysOf(3)
    const fibers = yield* Effect.forEach(all, (own, index) => Effect.forkScoped(run(own, index, all)))
    const untilEachWrites = Effect.suspend(() => {
      const before = new Map(written)
      return until("each to write", () => all.every((key) => written.get(key) > (before.get(key) ?? 0) + 30))
    })
    yield* untilEachWrites
    const heir = yield* group.failover("manual")
    yield* until("all three to follow", async () => (await heir.admin.pubsub("NUMSUB", "seawall:feed:0"))[1] === 3)
    yield* untilEachWrites
    running = false
    yield* Fiber.joinAll(fibers)
    expect(stale).toEqual([])
  })

  scenario("a process that was blocked during a planned failover does not read the old primary", function* () {
    const group = yield* startSentinel({ password })
    const store = { sentinels: yield* distant(group), name: group.name, password, timeout: PATIENT }
    const table = yield* makeTable({ k: "v1" })
    const [sleeper, writer] = yield* Effect.replicateEffect(startNode({ store, table }), 2, { concurrency: 2 })
    yield* eventually(
      "a hit",
      Effect.map(Effect.andThen(sleeper.call("get", "k"), sleeper.call("stats")), (stats) => stats.storeHits),
    )

    yield* sleeper.freeze
    const heir = yield* group.failover("manual")
    yield* until("the writer to follow", async () => (await heir.admin.pubsub("NUMSUB", "seawall:feed:0"))[1] === 1)
    yield* writer.call("write", "k", "v2")
    const get = yield* Effect.forkScoped(sleeper.call("get", "k"), { startImmediately: true })
    yield* sleeper.thaw
    expect(yield* Fiber.join(get)).toBe("v2")
  })

  scenario("one Sentinel is enough to find the primary, or to refuse an unknown name", function* () {
    const group = yield* startSentinel({ password })
    const [frozen, killed] = group.sentinelServers
    yield* Effect.all([frozen.freeze, killed.kill])
    expect((yield* openNamespace(layer(group))).link().reachable).toBe(true)
    const error = yield* Effect.flip(openNamespace(layer({ ...group, name: "typo" })))
    expect(error.message).toMatch(/No such master.*Check the name/)
  })
})
