import type * as Core from "@seawall/core"
import { type Cache, createSeawall, type Stats, type Strategies } from "@seawall/promise"
import { Redis } from "ioredis"
import pg from "pg"
import * as v from "valibot"
import { expectTypeOf, test } from "vitest"
import { z } from "zod"

const seawall = createSeawall({ store: process.env.REDIS_URL, logger: console })
const common = { name: "item", ttl: "30m" }
declare const find: (id: number) => Promise<{ id: number; hash: string } | undefined>

test("keys come from the load, and values from the schema, with undefined only where the load may give it", () => {
  const value = z.object({ id: z.number() })
  const maybe = seawall.cache({
    ...common,
    value,
    load: (id: number, { signal }) => (signal.throwIfAborted(), find(id)),
  })
  expectTypeOf(maybe).toEqualTypeOf<Cache<number, { id: number } | undefined>>()
  const always = seawall.cache({
    ...common,
    value: v.string(),
    load: async (word: string) => word,
    tags: (text) => [text],
  })
  expectTypeOf(always).toEqualTypeOf<Cache<string, string>>()
  const bare = seawall.cache({
    ...common,
    version: 1,
    load: find,
    ttl: ({ id }) => id,
    bloom: { capacity: 1, keys: () => [1] },
  })
  expectTypeOf(bare).toEqualTypeOf<Cache<number, { id: number; hash: string } | undefined>>()
  const many = seawall.cache({
    ...common,
    version: 1,
    loadMany: async (ids: Array<number>) => ids.map((id) => [id, `${id}`]),
  })
  expectTypeOf(many).toEqualTypeOf<Cache<number, string | undefined>>()
})

test("what cannot work does not compile", () => {
  // @ts-expect-error It has neither a schema nor a version.
  seawall.cache({ ...common, load: find })
  // @ts-expect-error The load gives what the schema does not take.
  seawall.cache({ ...common, value: z.string(), load: find })
  // @ts-expect-error A filter answers undefined, which this cache's values never are.
  seawall.cache({ ...common, version: 1, load: (id: number) => id, bloom: { capacity: 1, keys: () => [1] } })
  // @ts-expect-error A mutation is a function.
  void seawall.tags.write("tag", find(1))
})

test("the user's own clients fit, and the pool keeps its type", () => {
  createSeawall({ store: new Redis() })
  expectTypeOf(seawall.postgres(new pg.Pool(), { name: "shop", tables: ["products"] })).toEqualTypeOf<
    Promise<pg.Pool>
  >()
})

test("the members, the counters and each strategy's options are the engine's", () => {
  type Names<Name extends keyof Strategies<1, undefined>> = keyof Exclude<
    Strategies<1, undefined>[Name],
    boolean | undefined
  >
  expectTypeOf<keyof Cache<1, 1>>().toEqualTypeOf<keyof Core.Cache<1, 1>>()
  expectTypeOf<Stats>().toEqualTypeOf<Core.Stats>()
  expectTypeOf<Names<"audit">>().toEqualTypeOf<keyof Core.AuditOptions>()
  expectTypeOf<Names<"bloom">>().toEqualTypeOf<keyof Core.BloomOptions<1, 1, 1>>()
  expectTypeOf<Names<"bulkhead">>().toEqualTypeOf<keyof Core.BulkheadOptions>()
  expectTypeOf<Names<"circuitBreaker">>().toEqualTypeOf<keyof Core.CircuitBreakerOptions>()
  expectTypeOf<Names<"distributedMutex">>().toEqualTypeOf<keyof Core.DistributedMutexOptions>()
  expectTypeOf<Names<"earlyRefresh">>().toEqualTypeOf<keyof Core.EarlyRefreshOptions>()
  expectTypeOf<Names<"jitter">>().toEqualTypeOf<keyof Core.JitterOptions>()
  expectTypeOf<Names<"localTier">>().toEqualTypeOf<keyof Core.LocalTierOptions>()
  expectTypeOf<Names<"logicalExpiry">>().toEqualTypeOf<keyof Core.LogicalExpiryOptions>()
  expectTypeOf<Names<"nullSentinel">>().toEqualTypeOf<keyof Core.NullSentinelOptions>()
})
