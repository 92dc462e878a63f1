import { createCache } from "async-cache-dedupe"
import { type StructKey, structKey, tagsOf } from "../product.ts"
import { type Open, TTL_MS } from "./contestant.ts"
import { connect } from "./ioredis.ts"
import { fromGet } from "./promiseStyle.ts"

/** async-cache-dedupe, with `stale` off and references only for tags, since each costs more commands. */
export const open: Open = async (setup, query) => {
  const { prefix, variant } = setup
  const client = setup.use === "local" ? undefined : await connect(setup)
  const ttl = TTL_MS / 1_000
  const invalidation = variant === "tags" && { referencesTTL: ttl }
  const caches = createCache({
    ttl,
    storage: client
      ? { type: "redis", options: { client, invalidation } }
      : { type: "memory", options: { size: setup.capacity } },
  })
  const close = async () => client?.disconnect()
  if (variant === "struct") {
    const get = caches.define(prefix, ({ id }: StructKey) => query(id))[prefix]!
    return { ...fromGet((id) => get(structKey(id))), close }
  }
  const cache = caches.define(prefix, { serialize: String, ...(invalidation && { references: tagsOf }) }, query)
  return { ...fromGet(cache[prefix]!), invalidate: (id) => cache.clear(prefix, id), close }
}
