import {
  Pipeline,
  withBloom,
  withDistributedMutex,
  withJitter,
  withLocalTier,
  withLogicalExpiry,
  withNullSentinel,
} from "@seawall/core"
import { Context, Effect, Option, Schema, Stream } from "effect"
import { Catalogue } from "../catalogue/Catalogue.ts"
import { keyOf, Product, ProductKey } from "../catalogue/Product.ts"

const products = Pipeline.make({
  name: "product",
  key: ProductKey,
  value: Schema.Option(Product),
  ttl: "30 minutes",
  // The misses of one `getMany` load together, so the rows of a cold page are one query. A key left out is absent.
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

/** The product cache. */
export class Products extends Context.Service<Products, Pipeline.CacheOf<typeof products>>()(
  "@seawall/example/Products",
) {
  static readonly layer = Pipeline.layer(Products, products)
}
