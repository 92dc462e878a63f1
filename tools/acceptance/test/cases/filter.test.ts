import { withBloom } from "@seawall/core"
import { Effect, Option, Stream } from "effect"
import { expect } from "vitest"
import { Database, Gate } from "../../src/harness/Database.ts"
import { rows, untilFiltering } from "../support/caches.ts"
import { eventually, keysUpTo, logs, quietFor } from "../support/scenario.ts"
import { onEachStore } from "../support/stores.ts"

/** Nothing is stored, so that every get has to pass the filter. */
const filtered = (database: Database, options: { mirror: boolean; capacity?: number; halfway?: Gate }) => {
  const scans = { count: 0 }
  const keys = Stream.suspend(() => {
    scans.count++
    const all = [...database.rows.keys()]
    const pause = Stream.fromEffectDrain(options.halfway?.pass ?? Effect.void)
    return Stream.concat(Stream.concat(Stream.fromArray(all.slice(0, 100)), pause), Stream.fromArray(all.slice(100)))
  })
  const bloom = withBloom({ capacity: options.capacity ?? 1_000, keys, mirror: options.mirror })
  return { scans, pipeline: rows(database, { ttl: () => 0 }).pipe(bloom) }
}

const expectAllFound = <E>(
  database: Database,
  cache: { getMany: (keys: Array<string>) => Effect.Effect<Array<Option.Option<number>>, E> },
) =>
  Effect.suspend(() => {
    const keys = [...database.rows.keys()]
    return Effect.map(cache.getMany(keys), (values) =>
      expect(keys.filter((_, i) => Option.isNone(values[i]!))).toEqual([]),
    )
  })

for (const mirror of [false, true]) {
  const variant = mirror ? "a mirrored filter" : "a filter"

  onEachStore(
    `${variant} that is deleted during its fill rejects no existing key, and is filled again`,
    function* (store) {
      const database = new Database(keysUpTo(200))
      const halfway = new Gate()
      const { pipeline, scans } = filtered(database, { mirror, halfway })
      const cache = yield* store.build(pipeline)
      yield* halfway.reached
      yield* cache.write("before", database.update("before"))
      yield* store.deleteFilter("row")
      yield* cache.write("after", database.update("after"))
      yield* expectAllFound(database, cache)

      yield* halfway.open
      yield* expectAllFound(database, cache)
      yield* untilFiltering(cache)
      yield* expectAllFound(database, cache)
      expect(scans.count).toBe(2)
    },
  )

  onEachStore(
    `${variant} that is deleted after its fill rejects no existing key, and is filled again`,
    function* (store) {
      const database = new Database(keysUpTo(200))
      const { pipeline, scans } = filtered(database, { mirror })
      const cache = yield* store.build(pipeline)
      yield* untilFiltering(cache)
      yield* store.deleteFilter("row")
      yield* cache.write("after", database.update("after"))

      yield* eventually(Effect.ignore(cache.get("k0")), () => expect(scans.count).toBe(2))
      yield* expectAllFound(database, cache)
      yield* untilFiltering(cache)
      yield* expectAllFound(database, cache)
      expect(scans.count).toBe(2)
    },
  )

  onEachStore(`nodes that disagree on the capacity of ${variant} share one fill`, function* (store) {
    const database = new Database(keysUpTo(200))
    const nodes = [1_000, 50_000].map((capacity) => filtered(database, { mirror, capacity }))
    const caches = yield* Effect.forEach(nodes, ({ pipeline }) => store.build(pipeline))
    for (const [index, cache] of caches.entries()) {
      yield* untilFiltering(cache)
      yield* cache.write(`by${index}`, database.update(`by${index}`))
    }
    // Longer than a node waits before it looks again at a filter that another was filling.
    yield* quietFor(2_300)
    for (const cache of caches) yield* expectAllFound(database, cache)
    expect(nodes[0]!.scans.count + nodes[1]!.scans.count).toBe(1)
  })

  onEachStore(`after invalidateAll, ${variant} lets in rows that were imported behind its back`, function* (store) {
    const database = new Database(keysUpTo(200))
    const cache = yield* store.build(filtered(database, { mirror }).pipeline)
    yield* untilFiltering(cache)
    for (const key of keysUpTo(50, "imported")) yield* database.update(key)
    yield* cache.invalidateAll
    yield* expectAllFound(database, cache)
    yield* untilFiltering(cache)
    yield* expectAllFound(database, cache)
  })
}

onEachStore("a filter with more keys than its capacity warns, and still finds them all", function* (store) {
  const database = new Database(keysUpTo(200))
  const cache = yield* store.build(filtered(database, { mirror: false, capacity: 100 }).pipeline)
  yield* untilFiltering(cache)
  yield* expectAllFound(database, cache)
  expect(logs).toEqual([expect.stringMatching(/row.*200 keys.*capacity of 100/)])
})
