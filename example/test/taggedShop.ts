/** The storefront's products and pages with invalidation by hand, as a source that is not Postgres needs it. */
import {
  CacheWriter,
  Pipeline,
  Tags,
  withBloom,
  withDistributedMutex,
  withJitter,
  withLocalTier,
  withLogicalExpiry,
  withNullSentinel,
} from "@seawall/core"
import { Array, Context, Effect, Layer, Option, Schema, Stream } from "effect"
import { Listing, Product, type ProductInput, ProductKey } from "../src/catalogue/Product.ts"

type Found = Effect.Effect<Option.Option<Product>>

/** The source of the products. */
export class Catalogue extends Context.Service<
  Catalogue,
  {
    readonly findMany: (keys: ReadonlyArray<ProductKey>) => Effect.Effect<ReadonlyArray<Product>>
    readonly ids: (listing: Listing) => Effect.Effect<ReadonlyArray<number>>
    readonly allKeys: Stream.Stream<ProductKey>
    /** Reads a product, and keeps others from changing it until the transaction ends. */
    readonly lock: (key: ProductKey) => Found
    readonly insert: (tenant: string, input: ProductInput) => Effect.Effect<Product>
    readonly update: (key: ProductKey, input: ProductInput) => Found
    readonly remove: (key: ProductKey) => Found
    readonly transaction: <A, E>(effect: Effect.Effect<A, E>) => Effect.Effect<A, E>
  }
>()("taggedShop/Catalogue") {}

export const keyOf = ({ tenant, id }: ProductKey): ProductKey => ({ tenant, id })

const productPipeline = Pipeline.make({
  name: "product",
  key: ProductKey,
  value: Schema.Option(Product),
  ttl: "30 minutes",
  lookupMany: Effect.fnUntraced(function* (keys) {
    const found = yield* Catalogue.use((catalogue) => catalogue.findMany(keys))
    return found.map((product) => [keyOf(product), Option.some(product)] as const)
  }),
}).pipe(
  withNullSentinel({ ttl: "2 minutes" }),
  withBloom({ capacity: 1_000_000, keys: Stream.unwrap(Catalogue.useSync((catalogue) => catalogue.allKeys)) }),
  withJitter({ by: "5 minutes" }),
  withDistributedMutex(),
  withLogicalExpiry({ staleFor: "1 hour" }),
  withLocalTier({ capacity: 10_000, ttl: "5 minutes" }),
)

const categoryTag = (tenant: string, category: string) => `category:${tenant}/${category}`
/** Any of a tenant's rows could come to match any of its searches, so those share one tag. */
const searchTag = (tenant: string) => `search:${tenant}`

// A page holds only ids, so it needs no tag for what its rows show. Those come from the product cache.
const pagePipeline = Pipeline.make({
  name: "page",
  key: Listing,
  value: Schema.Array(Schema.Int),
  ttl: "30 minutes",
  lookup: (listing) => Catalogue.use((catalogue) => catalogue.ids(listing)),
  tags: (_, { tenant, category }) => [category === undefined ? searchTag(tenant) : categoryTag(tenant, category)],
}).pipe(withJitter({ by: "5 minutes" }), withDistributedMutex(), withLocalTier({ capacity: 10_000, ttl: "5 minutes" }))

const make = Effect.gen(function* () {
  const catalogue = yield* Catalogue
  const products = yield* Pipeline.build(productPipeline)
  const pages = yield* Pipeline.build(pagePipeline)
  const tags = yield* Tags.Tags

  // It takes the old and the new version of a row, since one that moves leaves some pages and joins others. For a new
  // row, it also drops a cached absence and adds the key to the Bloom filter.
  const invalidate = (rows: ReadonlyArray<Product>) =>
    Effect.andThen(
      products.invalidateMany(rows.map(keyOf)),
      tags.invalidateMany(rows.flatMap(({ tenant, category }) => [categoryTag(tenant, category), searchTag(tenant)])),
    )

  // A new id and an old category are known only inside the transaction. What is invalidated there stays uncached until
  // after the commit, and an invalidation that fails rolls the change back.
  const save = <A, E>(change: Effect.Effect<A, E>) =>
    CacheWriter.transaction(catalogue.transaction(change), {
      // A change that was made is never reported as a failure, since the client would send it again.
      onUnconfirmed: (error) => Effect.logWarning(error.message),
    })

  return {
    get: products.get,
    list: Effect.fnUntraced(function* (listing: Listing) {
      const { tenant, limit } = listing
      // One id too many tells whether there is a next page.
      const ids = yield* pages.get({ ...listing, limit: limit + 1 })
      const found = yield* products.getMany(ids.slice(0, limit).map((id) => ({ tenant, id })))
      return { products: Array.getSomes(found), next: ids.length > limit ? ids[limit - 1]! : null }
    }),
    create: (tenant: string, input: ProductInput) =>
      save(Effect.tap(catalogue.insert(tenant, input), (row) => invalidate([row]))),
    update: Effect.fnUntraced(function* (key: ProductKey, input: ProductInput) {
      const before = yield* catalogue.lock(key)
      if (Option.isNone(before)) return before
      const after = yield* catalogue.update(key, input)
      yield* invalidate(Array.getSomes([before, after]))
      return after
    }, save),
    remove: (key: ProductKey) => save(Effect.tap(catalogue.remove(key), (row) => invalidate(Option.toArray(row)))),
  }
})

/** The catalogue behind its caches. */
export class Shop extends Context.Service<Shop, Effect.Success<typeof make>>()("taggedShop/Shop") {
  static readonly layer = Layer.effect(Shop, make)
}
