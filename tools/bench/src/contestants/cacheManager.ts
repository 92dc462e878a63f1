import KeyvRedis from "@keyv/redis"
import KeyvValkey from "@keyv/valkey"
import { createCache } from "cache-manager"
import { Keyv } from "keyv"
import { LRUCache } from "lru-cache"
import type { Product } from "../product.ts"
import { type Open, type Setup, TTL_MS } from "./contestant.ts"
import { fromGet } from "./promiseStyle.ts"

const inMemory = ({ capacity, keys }: Setup) => {
  const keyv = new Keyv({ store: capacity < keys ? new LRUCache({ max: capacity }) : new Map(), useKeyPrefix: false })
  keyv.serialize = undefined
  keyv.deserialize = undefined
  return keyv
}

/** node-redis is the faster client for concurrent calls. iovalkey is for a lone call, and can time out a sent command. */
const adapter = ({ url, variant, concurrent, timeoutMs }: Setup) =>
  concurrent && timeoutMs === undefined
    ? new KeyvRedis(variant === "cluster" ? { rootNodes: [{ url }] } : url)
    : new KeyvValkey(url, { useRedisSets: false, ...(timeoutMs && { commandTimeout: timeoutMs }) })

// Keyv's own serialiser walks every field to look for Buffers, and plain JSON is faster.
const inRedis = (setup: Setup) =>
  new Keyv({
    store: adapter(setup),
    namespace: setup.prefix,
    useKeyPrefix: false,
    serialize: JSON.stringify,
    deserialize: JSON.parse,
  })

/** cache-manager, through `wrap` and `mget`. */
export const open: Open = async (setup, query) => {
  const cache = createCache({ stores: [setup.use === "local" ? inMemory(setup) : inRedis(setup)], ttl: TTL_MS })
  // It connects at its first call, and on Cluster loses those that are made meanwhile.
  await cache.get("0")
  return {
    ...fromGet((id) => cache.wrap(String(id), () => query(id))),
    // `mget` loads nothing, so a miss would fail the round's check.
    getMany: (ids) => cache.mget<Product>(ids.map(String)) as Promise<Array<Product>>,
    invalidate: (id) => cache.del(String(id)),
    close: () => cache.disconnect(),
  }
}
