/**
 * Cache-aside as it is usually written: GET, on a miss SELECT and SET, and after an UPDATE a DEL.
 *
 * @module
 */
import { Context, Effect, Layer, Option, Schema } from "effect"
import type { Redis } from "ioredis"
import { Product } from "../catalogue/Product.ts"
import { explain } from "../cli.ts"
import type { CacheSetup, ProductCache, Source } from "./protocol.ts"

/** The three Redis commands that cache-aside needs. They are answered in the order in which they were sent. */
export class NaiveStore extends Context.Service<
  NaiveStore,
  {
    readonly get: (key: string) => Effect.Effect<string | null, Error>
    readonly set: (key: string, text: string, ttlMs: number) => Effect.Effect<unknown, Error>
    readonly del: (key: string) => Effect.Effect<unknown, Error>
  }
>()("@seawall/example/NaiveStore") {}

const send = <A>(command: () => Promise<A>) => Effect.tryPromise({ try: command, catch: explain("Redis failed") })

/** The store on Redis, under `prefix`. */
export const layerRedis = (redis: Redis, prefix: string): Layer.Layer<NaiveStore> =>
  Layer.succeed(NaiveStore, {
    get: (key) => send(() => redis.get(`${prefix}:naive:${key}`)),
    set: (key, text, ttlMs) => send(() => redis.set(`${prefix}:naive:${key}`, text, "PX", ttlMs)),
    del: (key) => send(() => redis.del(`${prefix}:naive:${key}`)),
  })

/** The store in a `Map`. */
export const layerMemory: Layer.Layer<NaiveStore> = Layer.sync(NaiveStore, () => {
  const entries = new Map<string, { readonly text: string; readonly until: number }>()
  return {
    get: (key) =>
      Effect.sync(() => {
        const entry = entries.get(key)
        return entry !== undefined && Date.now() < entry.until ? entry.text : null
      }),
    set: (key, text, ttlMs) => Effect.sync(() => entries.set(key, { text, until: Date.now() + ttlMs })),
    del: (key) => Effect.sync(() => entries.delete(key)),
  }
})

const ProductJson = Schema.fromJsonString(Schema.toCodecJson(Product))
const decode = Schema.decodeEffect(ProductJson)
const encode = Schema.encodeEffect(ProductJson)

/** The naive side's cache. */
export const make = (store: NaiveStore["Service"], source: Source, { name, ttlMs }: CacheSetup): ProductCache => ({
  get: Effect.fnUntraced(function* (id) {
    const cached = yield* store.get(`${name}:${id}`)
    if (cached !== null) return Option.some(yield* decode(cached))
    const product = yield* source.find(id)
    if (Option.isSome(product)) yield* store.set(`${name}:${id}`, yield* encode(product.value), ttlMs)
    return product
  }),
  write: Effect.fnUntraced(function* (id, mutation) {
    yield* mutation
    yield* store.del(`${name}:${id}`)
  }),
})
