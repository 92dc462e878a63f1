import { type CacheStore, MemoryStore } from "@seawall/core"
import * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import * as Predicate from "effect/Predicate"
import { RedisStore } from "#redis"
import type { Credentials, SeawallOptions, Store } from "../Seawall.ts"
import { awaiting, knownOptions } from "./errors.ts"

const KINDS = 'a Redis URL, an ioredis client, { url }, { sentinels, name }, { nodes } or "memory"'
const CREDENTIALS = ["username", "password", "tls"]

const withPassword = <T extends Credentials>({ password, ...rest }: T) => ({
  ...rest,
  password: Predicate.isFunction(password) ? Effect.map(awaiting(password), String) : password,
})

/** No refusal quotes what was given, which may hold a password. */
export const storeLayer = ({ store, prefix, timeout }: SeawallOptions): Layer.Layer<CacheStore, unknown> => {
  const common = { prefix, timeout: timeout as number | undefined }
  const known = <T extends object>(options: T, ...names: Array<string>) =>
    knownOptions("createSeawall: store", options, names)
  const single = (options: RedisStore.Options) => {
    RedisStore.parseUrl(options.url)
    return RedisStore.layer({ ...options, ...common })
  }

  if (typeof store === "string" && store.trim() !== "") {
    return store.trim().toLowerCase() === "memory" ? MemoryStore.layer() : single({ url: store })
  }
  if (store instanceof URL) return single({ url: store.href })
  if (!Predicate.isObject(store)) {
    const found = typeof store === "string" ? "empty" : store === undefined ? "undefined" : typeof store
    throw new RangeError(
      `createSeawall: store must be ${KINDS}, but is ${found}. Is a variable such as REDIS_URL not set?`,
    )
  }
  const given = store as Exclude<Store, string | URL>
  if ("isCluster" in given) return RedisStore.layerClient(given, common)
  if ("memory" in given) return MemoryStore.layer(known(known(given, "memory").memory, "capacity", "maxBytes"))
  if ("nodes" in given)
    return RedisStore.layerCluster({ ...withPassword(known(given, "nodes", ...CREDENTIALS)), ...common })
  if ("sentinels" in given) {
    known(given, "sentinels", "name", "db", "sentinelCredentials", ...CREDENTIALS)
    const sentinelCredentials = withPassword(known(given.sentinelCredentials ?? {}, ...CREDENTIALS))
    return RedisStore.layerSentinel({ ...withPassword(given), sentinelCredentials, ...common })
  }
  if ("url" in given && typeof given.url === "string")
    return single(withPassword(known(given, "url", "db", ...CREDENTIALS)))
  throw new RangeError(`createSeawall: store must be ${KINDS}. For another client, or a host and a port, give the URL.`)
}
