import { Pipeline, withDistributedMutex, withJitter, withLocalTier } from "@seawall/core"
import { withSqlTracking } from "@seawall/postgres"
import { Context, Schema } from "effect"
import { Catalogue } from "../catalogue/Catalogue.ts"
import { Listing } from "../catalogue/Product.ts"

// A page holds only ids. What its rows show comes from the product cache.
const pages = Pipeline.make({
  name: "page",
  key: Listing,
  value: Schema.Array(Schema.Int),
  ttl: "30 minutes",
  lookup: (listing) => Catalogue.use((catalogue) => catalogue.ids(listing)),
}).pipe(
  withSqlTracking(),
  withJitter({ by: "5 minutes" }),
  withDistributedMutex(),
  withLocalTier({ capacity: 10_000, ttl: "5 minutes" }),
)

/** The cache of category and search pages. */
export class Pages extends Context.Service<Pages, Pipeline.CacheOf<typeof pages>>()("@seawall/example/Pages") {
  static readonly layer = Pipeline.layer(Pages, pages)
}
