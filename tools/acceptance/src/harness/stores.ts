import { CacheStore, type Store } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import type { Address } from "@seawall/servers"
import { Effect, Layer } from "effect"

/** Where a Redis store connects, as data that can be sent to a worker. */
export type StoreSpec = { readonly prefix: string } & (
  | { readonly url: string }
  | { readonly name: string; readonly sentinels: ReadonlyArray<Address> }
  | { readonly nodes: ReadonlyArray<Address> }
)

/** The Redis store for one server, Sentinel or Cluster, with default options. */
export const redisLayer = (spec: StoreSpec): Layer.Layer<CacheStore> =>
  Layer.orDie(
    "url" in spec
      ? RedisStore.layer(spec)
      : "nodes" in spec
        ? RedisStore.layerCluster(spec)
        : RedisStore.layerSentinel(spec),
  )

/** The same store, with some members of each namespace replaced. */
export const wrapStore = (
  store: Store.Service,
  wrap: (namespace: Store.Namespace) => Partial<Store.Namespace>,
): Store.Service => ({
  open: (cache, onEvent) =>
    Effect.map(store.open(cache, onEvent), (namespace) => ({ ...namespace, ...wrap(namespace) })),
})

/** A broken store, which keeps a loaded value even when an invalidation has voided its lease. */
export const withoutFencing = (store: Store.Service): Store.Service =>
  wrapStore(store, ({ apply }) => ({
    apply: (operations) =>
      Effect.tap(apply(operations), (replies) => {
        const puts = operations.flatMap((op, index) =>
          op._tag === "Commit" && replies[index]?._tag === "Refused" && op.slot !== undefined && op.ttlMs > 0
            ? [{ _tag: "Put" as const, key: op.key, slot: op.slot, ttlMs: op.ttlMs }]
            : [],
        )
        return puts.length > 0 ? apply(puts) : Effect.void
      }),
  }))
