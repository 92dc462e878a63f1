import {
  Pipeline,
  withBloom,
  withDistributedMutex,
  withJitter,
  withLocalTier,
  withLogicalExpiry,
  withNullSentinel,
} from "@seawall/core"
import { withSqlTracking } from "@seawall/postgres"
import { Context, Effect, Option, Schema, Stream } from "effect"
import { Catalogue } from "../catalogue/Catalogue.ts"
import { Product } from "../catalogue/Product.ts"

const products = Pipeline.make({
  name: "product",
  // A Bloom filter follows one column. So the key is the id alone, and `Shop` checks the tenant.
  key: Schema.Int,
  value: Schema.Option(Product),
  ttl: "30 minutes",
  // The misses of one `getMany` load together, so the rows of a cold page are one query. A key left out is absent.
  lookupMany: Effect.fnUntraced(function* (ids) {
    const found = yield* Catalogue.use((catalogue) => catalogue.findMany(ids))
    return found.map((product) => [product.id, Option.some(product)] as const)
  }),
}).pipe(
  withSqlTracking(),
  withNullSentinel({ ttl: "2 minutes" }),
  withBloom({ capacity: 1_000_000, keys: Stream.unwrap(Catalogue.useSync((catalogue) => catalogue.allIds)) }),
  withJitter({ by: "5 minutes" }),
  withDistributedMutex(),
  withLogicalExpiry({ staleFor: "1 hour" }),
  withLocalTier({ capacity: 10_000, ttl: "5 minutes" }),
)

/** The product cache. */
export class Products extends Context.Service<Products, Pipeline.CacheOf<typeof products>>()(
  "@seawall/example/Products",
) {
  static readonly layer = Pipeline.layer(Products, products)
}
