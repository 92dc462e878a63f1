import { type Cache, type CacheEntry, cachified } from "@epic-web/cachified"
import { redisCacheAdapter } from "cachified-redis-adapter"
import { LRUCache } from "lru-cache"
import { createClient, createCluster } from "redis"
import { type Open, type Setup, TTL_MS } from "./contestant.ts"
import { connect } from "./ioredis.ts"
import { nodeRedisOptions } from "./nodeRedis.ts"
import { fromGet } from "./promiseStyle.ts"

/** Its own adapter on node-redis is the faster one for concurrent calls, and ioredis for a lone call. */
const openStore = async (setup: Setup): Promise<{ readonly cache: Cache; readonly disconnect?: () => void }> => {
  if (setup.use === "local") {
    return {
      cache: setup.capacity < setup.keys ? new LRUCache<string, CacheEntry>({ max: setup.capacity }) : new Map(),
    }
  }
  if (setup.concurrent) {
    const { url, commandOptions } = nodeRedisOptions(setup)
    const client =
      setup.variant === "cluster"
        ? createCluster({ rootNodes: [{ url }], commandOptions })
        : createClient({ url, commandOptions })
    await client.connect()
    return { cache: redisCacheAdapter(client), disconnect: () => client.destroy() }
  }
  const client = await connect(setup)
  const cache: Cache = {
    get: async (key) => JSON.parse((await client.get(key)) ?? "null"),
    set: (key, entry) => client.set(key, JSON.stringify(entry), "PX", TTL_MS),
    delete: (key) => client.del(key),
  }
  return { cache, disconnect: () => client.disconnect() }
}

/** cachified, with no `checkValue`. */
export const open: Open = async (setup, query) => {
  const { cache, disconnect } = await openStore(setup)
  const keyOf = setup.use === "local" ? String : (id: number) => `${setup.prefix}:${id}`
  return {
    ...fromGet((id) => cachified({ key: keyOf(id), cache, ttl: TTL_MS, getFreshValue: () => query(id) })),
    invalidate: async (id) => cache.delete(keyOf(id)),
    close: async () => disconnect?.(),
  }
}
