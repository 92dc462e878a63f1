import { BentoCache, bentostore } from "bentocache"
import { memoryDriver } from "bentocache/drivers/memory"
import { redisDriver } from "bentocache/drivers/redis"
import { tagsOf } from "../product.ts"
import { type Open, TTL_MS } from "./contestant.ts"
import { connect } from "./ioredis.ts"
import { fromGet } from "./promiseStyle.ts"

/** BentoCache, with one layer and no bus. */
export const open: Open = async (setup, query) => {
  const store =
    setup.use === "local"
      ? bentostore().useL1Layer(memoryDriver({ maxItems: setup.capacity, serialize: false }))
      : bentostore().useL2Layer(redisDriver({ connection: await connect(setup) }))
  const defences = setup.timeoutMs === undefined ? {} : { suppressL2Errors: true, l2CircuitBreakerDuration: "10s" }
  const bento = new BentoCache({ default: "store", stores: { store }, prefix: setup.prefix, ttl: TTL_MS, ...defences })
  const cache = bento.use("store")
  return {
    ...fromGet(
      setup.variant === "tags"
        ? (id) => cache.getOrSet({ key: String(id), factory: () => query(id), tags: tagsOf(id) })
        : (id) => cache.getOrSet({ key: String(id), factory: () => query(id) }),
    ),
    invalidate: (id) => cache.delete({ key: String(id) }),
    close: () => bento.disconnectAll(),
  }
}
