import { Pipeline, withDistributedMutex } from "@seawall/core"
import { Context, Schema } from "effect"
import { Catalogue } from "../catalogue/Catalogue.ts"

/** The tag of the draws of all a tenant's categories. */
export const featuredTag = (tenant: string): string => `featured:${tenant}`

// A draw ends when the tenant says so, and not when a row changes. So it has a tag in place of tracking.
const featured = Pipeline.make({
  name: "featured",
  key: Schema.Struct({ tenant: Schema.String, category: Schema.String }),
  value: Schema.Array(Schema.Int),
  ttl: "1 hour",
  lookup: ({ tenant, category }) => Catalogue.use((catalogue) => catalogue.draw(tenant, category)),
  tags: (_, { tenant }) => [featuredTag(tenant)],
}).pipe(withDistributedMutex())

/** The cache of each category's featured ids. */
export class Featured extends Context.Service<Featured, Pipeline.CacheOf<typeof featured>>()(
  "@seawall/example/Featured",
) {
  static readonly layer = Pipeline.layer(Featured, featured)
}
