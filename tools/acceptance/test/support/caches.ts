import { Pipeline, type Stats, Strategy, withDistributedMutex } from "@seawall/core"
import { Effect, Option, Schema } from "effect"
import { expect } from "vitest"
import type { Database } from "../../src/harness/Database.ts"
import { eventually } from "./scenario.ts"

type Overrides = Partial<Pipeline.MakeOptions<string, Option.Option<number>, never, never>>

/** A cache of the database's revisions. */
export const rows = (database: Database, overrides?: Pick<Overrides, "name" | "ttl" | "version" | "loadTimeout">) =>
  Pipeline.make({
    name: "row",
    value: Schema.Option(Schema.Int),
    ttl: "1 hour",
    lookup: (key) => Effect.map(database.find(key), Option.fromUndefinedOr),
    ...overrides,
  })

/** A cache whose every load gives a new number, so that a value tells which load it came from. */
export const serials = <K = string>(name: string, key?: Schema.Codec<K, unknown>, counter = { loads: 0 }) =>
  Pipeline.make({ name, key, value: Schema.Int, ttl: "1 hour", lookup: () => Effect.sync(() => ++counter.loads) })

/** A cache with numbers for keys, behind the mutex. */
export const numbers = <A, E>(
  value: Schema.Codec<A, unknown>,
  lookup: (key: number) => Effect.Effect<A, E>,
  lease?: number,
) =>
  Pipeline.make({ name: "batch", key: Schema.Int, value, ttl: "1 hour", lookup }).pipe(withDistributedMutex({ lease }))

/** Stands in a table of strategies for the row that has none. */
export const withNothing = Strategy.make({ name: "nothing", hooks: Effect.succeed({}) })

interface AnyCache<A> {
  readonly get: (key: string) => Effect.Effect<A, unknown>
  readonly stats: Effect.Effect<Stats, unknown>
}

let probes = 0

/** Waits until the cache's Bloom filter rejects a key that nobody has made. */
export const untilFiltering = <A>(cache: AnyCache<A>, timeoutMs?: number) =>
  eventually(
    Effect.gen(function* () {
      const before = yield* cache.stats
      yield* cache.get(`probe-${probes++}`)
      return (yield* cache.stats).bloomRejections - before.bloomRejections
    }),
    (rejections) => expect(rejections, "Bloom rejections").toBeGreaterThan(0),
    timeoutMs,
  )

/** Reads the key until the local tier answers. */
export const untilLocal = <A>(cache: AnyCache<A>, key: string) =>
  eventually(
    Effect.gen(function* () {
      const before = yield* cache.stats
      yield* cache.get(key)
      return (yield* cache.stats).localHits - before.localHits
    }),
    (hits) => expect(hits, "local hits").toBe(1),
  )

/** Waits until a counter has reached a number. */
export const untilCounted = (cache: Pick<AnyCache<unknown>, "stats">, name: "misses" | "leaseWaits", count: number) =>
  eventually(cache.stats, (stats) => expect(stats[name], name).toBeGreaterThanOrEqual(count))
