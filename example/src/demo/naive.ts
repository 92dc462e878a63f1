/**
 * Cache-aside as it is usually written: GET, on a miss SELECT and SET, and after an UPDATE a DEL. For list pages it keeps
 * a set of keys for each tag, and after an UPDATE deletes the keys in the set.
 *
 * @module
 */
import { Array, Context, Effect, Layer, Option, Schema } from "effect"
import type { Redis } from "ioredis"
import { Product } from "../catalogue/Product.ts"
import { explain } from "../cli.ts"
import { type CacheSetup, Price, type ProductCache, pageOf, type Source, tagOf } from "./protocol.ts"

/** What cache-aside needs of Redis. Each call is atomic, and they are answered in the order in which they were sent. */
export class NaiveStore extends Context.Service<
  NaiveStore,
  {
    readonly get: (key: string) => Effect.Effect<string | null, Error>
    readonly set: (key: string, text: string, ttlMs: number) => Effect.Effect<unknown, Error>
    readonly del: (key: string) => Effect.Effect<unknown, Error>
    /** `set`, which also adds the key to the set of each tag. */
    readonly setTagged: (
      key: string,
      text: string,
      ttlMs: number,
      tags: ReadonlyArray<string>,
    ) => Effect.Effect<unknown, Error>
    /** Deletes a tag's set, and every key in it. */
    readonly delTag: (tag: string) => Effect.Effect<unknown, Error>
  }
>()("@seawall/example/NaiveStore") {}

const send = <A>(command: () => Promise<A>) => Effect.tryPromise({ try: command, catch: explain("Redis failed") })

const SET_TAGGED = `
  redis.call("SET", KEYS[1], ARGV[1], "PX", ARGV[2])
  for i = 2, #KEYS do
    redis.call("SADD", KEYS[i], KEYS[1])
    redis.call("PEXPIRE", KEYS[i], ARGV[2])
  end`

const DEL_TAG = `redis.call("DEL", KEYS[1], unpack(redis.call("SMEMBERS", KEYS[1])))`

/** The store on Redis, under `prefix`. */
export const layerRedis = (redis: Redis, prefix: string): Layer.Layer<NaiveStore> => {
  const at = (key: string) => `${prefix}:naive:${key}`
  return Layer.succeed(NaiveStore, {
    get: (key) => send(() => redis.get(at(key))),
    set: (key, text, ttlMs) => send(() => redis.set(at(key), text, "PX", ttlMs)),
    del: (key) => send(() => redis.del(at(key))),
    setTagged: (key, text, ttlMs, tags) =>
      send(() => redis.eval(SET_TAGGED, 1 + tags.length, at(key), ...tags.map(at), text, ttlMs)),
    delTag: (tag) => send(() => redis.eval(DEL_TAG, 1, at(tag))),
  })
}

/** The store in a `Map`. */
export const layerMemory: Layer.Layer<NaiveStore> = Layer.sync(NaiveStore, () => {
  const entries = new Map<string, { readonly text: string; readonly until: number }>()
  const keysByTag = new Map<string, Set<string>>()
  const set = (key: string, text: string, ttlMs: number) => entries.set(key, { text, until: Date.now() + ttlMs })
  return {
    get: (key) =>
      Effect.sync(() => {
        const entry = entries.get(key)
        return entry !== undefined && Date.now() < entry.until ? entry.text : null
      }),
    set: (key, text, ttlMs) => Effect.sync(() => set(key, text, ttlMs)),
    del: (key) => Effect.sync(() => entries.delete(key)),
    setTagged: (key, text, ttlMs, tags) =>
      Effect.sync(() => {
        set(key, text, ttlMs)
        for (const tag of tags) keysByTag.set(tag, (keysByTag.get(tag) ?? new Set<string>()).add(key))
      }),
    delTag: (tag) =>
      Effect.sync(() => {
        for (const key of keysByTag.get(tag) ?? []) entries.delete(key)
        keysByTag.delete(tag)
      }),
  }
})

const ProductJson = Schema.fromJsonString(Schema.toCodecJson(Product))
const decode = Schema.decodeEffect(ProductJson)
const encode = Schema.encodeEffect(ProductJson)

const PageJson = Schema.fromJsonString(Schema.Array(Price))
const decodePage = Schema.decodeEffect(PageJson)

const products = (store: NaiveStore["Service"], source: Source, { name, ttlMs }: CacheSetup): ProductCache => ({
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

const pages = (store: NaiveStore["Service"], source: Source, { name, ttlMs }: CacheSetup): ProductCache => {
  const getPage = Effect.fnUntraced(function* (page: number) {
    const cached = yield* store.get(`${name}:${page}`)
    if (cached !== null) return yield* decodePage(cached)
    const rows = yield* source.page(page)
    const tags = rows.map(({ id }) => tagOf(id))
    yield* store.setTagged(`${name}:${page}`, JSON.stringify(rows), ttlMs, tags)
    return rows
  })
  return {
    get: (id) =>
      Effect.map(
        getPage(pageOf(id)),
        Array.findFirst((row) => row.id === id),
      ),
    write: Effect.fnUntraced(function* (id, mutation) {
      yield* mutation
      yield* store.delTag(tagOf(id))
    }),
  }
}

/** The naive side's cache. */
export const make = (store: NaiveStore["Service"], source: Source, setup: CacheSetup): ProductCache =>
  ({ products, pages })[setup.holds](store, source, setup)
