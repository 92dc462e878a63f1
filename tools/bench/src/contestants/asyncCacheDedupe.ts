import { createCache } from "async-cache-dedupe"
import { type Open, TTL_MS } from "./contestant.ts"
import { connect } from "./ioredis.ts"
import { fromGet } from "./promiseStyle.ts"

/** async-cache-dedupe, with references and `stale` off, since each costs more commands. */
export const open: Open = async (setup, query) => {
  const client = setup.use === "local" ? undefined : await connect(setup)
  const cache = createCache({
    ttl: TTL_MS / 1_000,
    storage: client ? { type: "redis", options: { client } } : { type: "memory", options: { size: setup.capacity } },
  }).define(setup.prefix, { serialize: String }, query)
  return {
    ...fromGet(cache[setup.prefix]!),
    invalidate: (id) => cache.clear(setup.prefix, id),
    close: async () => client?.disconnect(),
  }
}
