/**
 * A scene for each hole of cache-aside, one for list pages, and one for changes that pass through no cache.
 *
 * @module
 */
import { Array, Effect } from "effect"
import { PAGE_SIZE } from "./protocol.ts"
import type { Scene } from "./stage.ts"

/** The scenes' catalogue has the ids from 1 to this. */
export const PRODUCTS = 1_000

const penetration: Scene = {
  name: "Penetration",
  story: [
    "A crawler asks twice for each of 1,000 products that do not exist. Cache-aside has nothing",
    "to store, so every request reaches the database. Seawall reads the ids that do exist, once.",
  ],
  strategies: ["withNullSentinel", "withBloom"],
  requests: 2_000,
  play: (stage) => {
    const missing = Array.range(PRODUCTS + 1, PRODUCTS + 1_000)
    return Effect.forEach(Array.chunksOf([...missing, ...missing], 200), stage.wave, { discard: true })
  },
}

const breakdown: Scene = {
  name: "Breakdown",
  story: [
    "A popular product is missing from the cache, as it is when it expires, and 1,000 requests",
    "for it arrive before the first query is answered. Seawall lets one load it; the rest wait.",
  ],
  strategies: ["withDistributedMutex"],
  requests: 1_000,
  play: (stage) => stage.wave(Array.replicate(1, 1_000)),
}

const avalanche: Scene = {
  name: "Avalanche",
  story: [
    "400 products are cached in the same moment, for 2 seconds, and each is read 5 times a second.",
    "Every one must be loaded again. Cache-aside does that all at once; Seawall spreads it out.",
  ],
  strategies: ["withJitter"],
  requests: 17 * 400,
  overTime: true,
  play: Effect.fnUntraced(function* (stage) {
    const ids = Array.range(1, 400)
    yield* stage.useTtl(2_000)
    yield* stage.slowWave(ids, Effect.void)
    // The reloads outlive the scene, so each product expires exactly once. The last wave is after the longest jitter.
    yield* stage.useTtl(60_000)
    yield* stage.startCounting
    const tick = Effect.all([stage.wave(ids), Effect.sleep("200 millis")], { concurrency: 2 })
    yield* Effect.replicateEffect(tick, 17, { discard: true })
  }),
}

const staleWrite: Scene = {
  name: "Stale write",
  story: [
    "100 products change price while a slow read of the old row is on its way back. Then each is",
    "read 10 times. Cache-aside stores the old price after its DEL; Seawall refuses it and reloads.",
  ],
  strategies: [],
  requests: 1_100,
  play: Effect.fnUntraced(function* (stage) {
    const ids = Array.range(1, 100)
    yield* stage.slowWave(ids, Effect.forEach(ids, stage.changePrice, { concurrency: 20 }))
    yield* Effect.replicateEffect(stage.wave(ids), 10, { discard: true })
  }),
}

const staleList: Scene = {
  name: "Stale list",
  story: [
    "A price changes on each of 100 list pages: 50 are cached, and 50 are slow queries on their way",
    "back. Then each is read 10 times. Cache-aside keeps a set of keys for each tag, and so deletes",
    "the first 50. The others are in no set yet, and it stores them old. Seawall reloads all 100.",
  ],
  strategies: [],
  holds: "pages",
  requests: 1_100,
  play: Effect.fnUntraced(function* (stage) {
    const ids = Array.makeBy(100, (page) => page * PAGE_SIZE + 1)
    const [cached, racing] = Array.splitAt(ids, 50)
    yield* stage.wave(cached)
    yield* stage.slowWave(racing, Effect.forEach(ids, stage.changePrice, { concurrency: 20 }))
    yield* Effect.replicateEffect(stage.wave(ids), 10, { discard: true })
  }),
}

const plainSql: Scene = {
  name: "Plain SQL",
  story: [
    "One UPDATE, sent straight to the database, changes the price of 100 cached products. Nothing",
    "tells cache-aside. Seawall watches the table; once it has caught up, each is read 10 times.",
  ],
  strategies: [],
  watched: true,
  requests: 1_100,
  play: Effect.fnUntraced(function* (stage) {
    const ids = Array.range(1, 100)
    yield* stage.wave(ids)
    yield* stage.changePricesInSql(ids)
    yield* Effect.replicateEffect(stage.wave(ids), 10, { discard: true })
  }),
}

/** The scenes, in the order in which they are shown. */
export const all: ReadonlyArray<Scene> = [penetration, breakdown, avalanche, staleWrite, staleList, plainSql]
