import { Pipeline, withDistributedMutex, withJitter, withLocalTier } from "@seawall/core"
import { Context, Schema } from "effect"
import { Catalogue } from "../catalogue/Catalogue.ts"
import { Listing, type Product } from "../catalogue/Product.ts"

const categoryTag = (tenant: string, category: string) => `category:${tenant}/${category}`
/** Any of a tenant's rows could come to match any of its searches, so those share one tag. */
const searchTag = (tenant: string) => `search:${tenant}`

/** The tags of every page that could list this version of a row. */
export const tagsOf = ({ tenant, category }: Pick<Product, "tenant" | "category">): ReadonlyArray<string> => [
  categoryTag(tenant, category),
  searchTag(tenant),
]

// A page holds only ids, so it needs no tag for what its rows show. Those come from the product cache.
const pages = Pipeline.make({
  name: "page",
  key: Listing,
  value: Schema.Array(Schema.Int),
  ttl: "30 minutes",
  lookup: (listing) => Catalogue.use((catalogue) => catalogue.ids(listing)),
  tags: (_, { tenant, category }) => [category === undefined ? searchTag(tenant) : categoryTag(tenant, category)],
}).pipe(withJitter({ by: "5 minutes" }), withDistributedMutex(), withLocalTier({ capacity: 10_000, ttl: "5 minutes" }))

/** The cache of category and search pages. */
export class Pages extends Context.Service<Pages, Pipeline.CacheOf<typeof pages>>()("@seawall/example/Pages") {
  static readonly layer = Pipeline.layer(Pages, pages)
}
