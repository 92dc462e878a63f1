import {
  Pipeline,
  withBloom,
  withDistributedMutex,
  withJitter,
  withLocalTier,
  withLogicalExpiry,
  withNullSentinel,
} from "@seawall/core"
import { Context, Schema, Stream } from "effect"
import { Catalogue } from "../catalogue/Catalogue.ts"
import { Product } from "../catalogue/Product.ts"

const products = Pipeline.make({
  name: "product",
  key: Schema.Int,
  value: Schema.Option(Product),
  ttl: "30 minutes",
  // The misses of one `getMany` load together, so a cold list page is one query.
  lookup: (id) => Catalogue.use((catalogue) => catalogue.findBatched(id)),
}).pipe(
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
