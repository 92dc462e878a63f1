import { withDistributedMutex, withLocalTier } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import { startCluster, startProxy, startSentinel, until } from "@seawall/servers"
import slotOf from "cluster-key-slot"
import { Effect, Exit, Fiber } from "effect"
import { describe, expect } from "vitest"
import { makeTable, startNode } from "./processes.ts"
import {
  ask,
  claim,
  eventually,
  invalidate,
  keysOf,
  makeSource,
  openCache,
  openNamespace,
  PATIENT,
  put,
  scenario,
  shared,
  untilCaching,
} from "./support.ts"

const KEYS = keysOf(60)

/** Two nodes read and write while `fault` runs. A failed get fails the test, and so does an old value afterwards. */
const underLoad = Effect.fnUntraced(function* (layer, fault) {
  const source = makeSource()
  const strategies = [withDistributedMutex()]
  const nodes = [
    yield* openCache(layer, source, { strategies }),
    yield* openCache(layer, source, { strategies: [...strategies, withLocalTier()] }),
  ]
  let running = true
  let gets = 0
  let writes = 0
  const repeat = (step) => Effect.forkScoped(Effect.repeat(Effect.delay(step, 5), { while: () => running }))
  const fibers = yield* Effect.all([
    ...nodes.map((node) => repeat(Effect.map(node.getMany(KEYS), ({ length }) => (gets += length)))),
    ...nodes.map((node) =>
      repeat(
        Effect.suspend(() => {
          const key = KEYS[++writes % KEYS.length]
          return Effect.catchReason(
            node.write(key, source.set(key, `v${writes}`)),
            "CacheError",
            "StoreUnavailable",
            () => Effect.void,
          )
        }),
      ),
    ),
  ])

  yield* until("every key to be written", () => writes > KEYS.length)
  const before = gets
  yield* fault
  // Writes stop with the fault, so that none can hide an old value by overwriting it.
  running = false
  yield* Fiber.joinAll(fibers)
  expect(gets).toBeGreaterThan(before)

  const truth = yield* Effect.forEach(KEYS, source.lookup)
  // The newcomer is on the new primary, where the values are right once both writers have followed and replayed.
  for (const node of [yield* openCache(layer, source), ...nodes]) {
    yield* eventually(
      "the new values",
      Effect.map(node.getMany(KEYS), (values) => values.join() === truth.join()),
      3_000,
    )
    yield* untilCaching(node, KEYS)
  }
  for (const node of nodes) expect(yield* node.getMany(KEYS)).toEqual(truth)
})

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

describe("Cluster", () => {
  const cluster = shared(startCluster())
  const layer = (prefix, options?) => RedisStore.layerCluster({ nodes: cluster.nodes, prefix, ...options })

  for (const how of ["manual", "crash"]) {
    scenario(`a failover (${how}) under load fails no get and leaves no old value`, function* () {
      yield* underLoad(layer(how), cluster.failover(how === "manual" ? 0 : 1, how))
    })
  }

  scenario("a slot migration under load fails no get, leaves no old value and is no outage", function* (logs) {
    const slots = [...KEYS, "item"].map((key) => slotOf(key))
    const moves = Effect.forEach([0, 1, 2], (shard) => cluster.migrate(slots, shard))
    yield* underLoad(layer("moving", { timeout: PATIENT }), moves)
    expect(logs).toEqual([])
  })

  scenario(
    "a half-moved slot is read where its key is, and refuses a claim without harm to other keys",
    function* (logs) {
      const store = yield* openNamespace(layer("half", { timeout: PATIENT }))
      const name = "half:item:{stuck}"
      const shard = yield* cluster.shardOf(name)
      const [from, to] = yield* Effect.all([cluster.primary(shard), cluster.primary((shard + 1) % 3)])
      yield* store.apply([put("stuck", "moved")])

      yield* ask(to, "CLUSTER", "SETSLOT", slotOf(name), "IMPORTING", yield* ask(from, "CLUSTER", "MYID"))
      yield* ask(from, "CLUSTER", "SETSLOT", slotOf(name), "MIGRATING", yield* ask(to, "CLUSTER", "MYID"))
      yield* ask(from, "MIGRATE", to.host, to.port, name, 0, 5_000)
      expect(yield* store.read(["stuck"])).toEqual([expect.stringContaining("moved")])
      const replies = yield* store.apply([claim("stuck"), claim("free")])
      expect(replies.map(({ _tag }) => _tag)).toEqual(["StoreError", "Granted"])

      yield* cluster.migrate([slotOf(name)], (shard + 1) % 3)
      expect(yield* store.apply([invalidate("stuck")])).toEqual([{ _tag: "Accepted" }])
      expect(yield* store.read(["stuck"])).toEqual([undefined])
      expect(logs).toEqual([])
    },
  )

  scenario("with one shard down the others keep caching, and it rejoins unaided", function* (logs) {
    const source = makeSource()
    const cache = yield* openCache(layer("partial"), source)
    const keys = keysOf(90, "p")
    const shards = yield* Effect.forEach(keys, (key) => cluster.shardOf(`partial:item:{${key}}`))
    const alive = keys.filter((_, index) => shards[index] !== 2)

    yield* Effect.forEach(cluster.shards[2], ({ freeze }) => freeze)
    yield* cache.getMany(keys)
    const survivor = yield* cluster.primary(0)
    yield* until("the Cluster to mark the shard as failed", async () =>
      /cluster_slots_fail:[1-9]/.test(await survivor.admin.call("CLUSTER", "INFO")),
    )
    source.loads = 0
    yield* cache.getMany(keys)
    expect(source.loads).toBe(keys.length - alive.length)
    expect(alive.length).toBeLessThan(keys.length)

    yield* Effect.forEach(cluster.shards[2], ({ thaw }) => thaw)
    yield* untilCaching(cache, keys)
    expect(logs).toEqual([
      expect.stringMatching(/^Warn: Redis is unavailable/),
      expect.stringMatching(/^Info: Redis is back/),
    ])
  })
})
