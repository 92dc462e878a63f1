import { CacheStore, type Store } from "@seawall/core"
import { RedisStore } from "@seawall/redis"
import type { Address } from "@seawall/servers"
import { Effect, Layer } from "effect"
import { Cluster, Redis } from "ioredis"

/** Where a Redis store connects, as data that can be sent to a worker. */
export type StoreSpec = {
  readonly prefix: string
  /** In milliseconds, where the default is not what is tested. */
  readonly timeout?: number | undefined
  /** Where to dial the servers that Sentinel or the Cluster announces. */
  readonly natMap?: Readonly<Record<string, Address>>
} & (
  | { readonly url: string }
  | { readonly name: string; readonly sentinels: ReadonlyArray<Address> }
  | { readonly nodes: ReadonlyArray<Address> }
)

const layerOf = ({ natMap, ...spec }: StoreSpec) => {
  if ("url" in spec) return RedisStore.layer(spec)
  if (natMap === undefined) return "nodes" in spec ? RedisStore.layerCluster(spec) : RedisStore.layerSentinel(spec)
  const options = { natMap, lazyConnect: true }
  const client =
    "nodes" in spec
      ? new Cluster([...spec.nodes], options)
      : new Redis({ ...options, name: spec.name, sentinels: [...spec.sentinels] })
  return RedisStore.layerClient(client, spec)
}

/** The Redis store for one server, Sentinel or Cluster. */
export const redisLayer = (spec: StoreSpec): Layer.Layer<CacheStore> => Layer.orDie(layerOf(spec))

/** The same store, with some members of each namespace replaced. */
export const wrapStore = (
  store: Store.Service,
  wrap: (namespace: Store.Namespace) => Partial<Store.Namespace>,
): Store.Service => ({
  open: (cache, onEvent) =>
    Effect.map(store.open(cache, onEvent), (namespace) => ({ ...namespace, ...wrap(namespace) })),
})

/** A broken store, which keeps a loaded value even when an invalidation has voided its lease. */
const withoutFencing = (store: Store.Service): Store.Service =>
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

/** A broken store, whose change logs never show a change. */
const withoutLogs = (store: Store.Service): Store.Service =>
  wrapStore(store, ({ apply }) => ({
    apply: (operations) =>
      Effect.map(apply(operations), (replies) =>
        replies.map((reply) => (reply._tag === "Surveyed" ? { ...reply, changed: "" } : reply)),
      ),
  }))

/** The ways to break a store on purpose. */
export const plants: Readonly<Record<"no-fencing" | "no-tag-logs", (store: Store.Service) => Store.Service>> = {
  "no-fencing": withoutFencing,
  "no-tag-logs": withoutLogs,
}
