import * as NodeRedis from "@effect/platform-node/NodeRedis"
import { Effect, Layer } from "effect"
import { Persistable, PersistedCache, Persistence } from "effect/persistence"
import { type Open, TTL_MS } from "./contestant.ts"
import { fromGet, keepOpen, schemaFor } from "./effectStyle.ts"
import { nodeRedisOptions } from "./nodeRedis.ts"

/** Effect's `PersistedCache`. For hits in Redis its in-memory cache only joins concurrent calls. */
export const open: Open = (setup, query) =>
  keepOpen(
    Effect.gen(function* () {
      class GetProduct extends Persistable.Class<{ payload: { id: number } }>()("GetProduct", {
        primaryKey: ({ id }) => String(id),
        success: schemaFor(setup.variant),
      }) {}
      const local = setup.use === "local"
      const persistence = yield* Layer.build(
        local
          ? Persistence.layerMemory
          : Layer.provide(Persistence.layerRedis, NodeRedis.layer(nodeRedisOptions(setup))),
      )
      const cache = yield* PersistedCache.make(({ id }: GetProduct) => Effect.promise(() => query(id)), {
        storeId: setup.prefix,
        timeToLive: () => (local ? 0 : TTL_MS),
        inMemoryCapacity: local ? setup.capacity : Infinity,
        inMemoryTTL: () => (local ? TTL_MS : 0),
      }).pipe(Effect.provide(persistence))
      // A key's hash is remembered, so keys that are made once are faster than a new one for each call.
      const requests = Array.from({ length: setup.keys + 1 }, (_, id) => new GetProduct({ id }))
      const requestOf = (id: number) => requests[id] ?? new GetProduct({ id })
      return {
        ...fromGet((id) => cache.get(requestOf(id))),
        invalidate: (id: number) => Effect.runPromise(cache.invalidate(requestOf(id))),
      }
    }),
  )
