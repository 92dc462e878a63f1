import { createSeawall } from "@seawall/promise"
import { type Open, TTL_MS } from "./contestant.ts"
import { schemaOf } from "./zod.ts"

/** Seawall through `@seawall/promise`, with its default strategies and the zod schema that the peers are given. */
export const open: Open = async (setup, query) => {
  const { url, prefix, use, capacity } = setup
  const seawall = createSeawall({ store: url, prefix })
  const { get, getMany, stats } = seawall.cache({
    name: "product",
    ttl: TTL_MS,
    value: schemaOf(setup),
    load: query,
    localTier: use === "local" && { capacity, ttl: TTL_MS },
  })
  await seawall.ready()
  return {
    style: "promise",
    get,
    getMany,
    unwrap: (value) => value,
    ...(use === "local" && { localHits: async () => (await stats()).localHits }),
    close: seawall.close,
  }
}
