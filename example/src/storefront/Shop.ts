import { type CacheError, Tags } from "@seawall/core"
import { Postgres } from "@seawall/postgres"
import { Array, Context, Effect, Layer, type Option } from "effect"
import * as Catalogue from "../catalogue/Catalogue.ts"
import type { Listing, Product, ProductKey } from "../catalogue/Product.ts"
import { Table } from "../catalogue/Table.ts"
import { Featured, featuredTag } from "./Featured.ts"
import { Pages } from "./Pages.ts"
import { Products } from "./Products.ts"

/** How a call of the shop fails. */
export type ShopError = Catalogue.CatalogueError | CacheError

/** A page of products. `next` is the `after` of the following page, or null on the last. */
export interface Page {
  readonly products: ReadonlyArray<Product>
  readonly next: number | null
}

/** The `SqlClient` under the catalogue. It follows each change of the table, whoever made it. */
const TrackedSql = Layer.unwrap(
  Table.useSync(({ name }) =>
    Postgres.layer({ name: "storefront", tables: [{ name, bloom: { cache: "product", key: "id" } }] }),
  ),
)

/** The catalogue behind its caches. */
export class Shop extends Context.Service<
  Shop,
  Pick<Catalogue.Catalogue["Service"], "insert" | "update" | "remove"> & {
    readonly get: (key: ProductKey) => Effect.Effect<Option.Option<Product>, ShopError>
    readonly list: (listing: Listing) => Effect.Effect<Page, ShopError>
    readonly featured: (tenant: string, category: string) => Effect.Effect<ReadonlyArray<Product>, ShopError>
    /** Has each of a tenant's categories draw its featured products again. */
    readonly redraw: (tenant: string) => Effect.Effect<void, CacheError>
  }
>()("@seawall/example/Shop") {
  static readonly layer = Layer.effect(
    Shop,
    Effect.gen(function* () {
      const { insert, update, remove } = yield* Catalogue.Catalogue
      const [products, pages, featured, tags] = yield* Effect.all([Products, Pages, Featured, Tags.Tags])

      // Every read of a product comes this way, so no tenant gets another's.
      const productsOf = (tenant: string, ids: ReadonlyArray<number>) =>
        Effect.map(products.getMany(ids), (found) => Array.getSomes(found).filter((row) => row.tenant === tenant))

      return Shop.of({
        // The writes are plain SQL. Each returns once the caches show it.
        insert,
        update,
        remove,

        get: ({ tenant, id }) => Effect.map(productsOf(tenant, [id]), Array.head),

        list: Effect.fnUntraced(function* (listing) {
          const { tenant, limit } = listing
          // One id too many tells whether there is a next page.
          const ids = yield* pages.get({ ...listing, limit: limit + 1 })
          const next = ids.length > limit ? ids[limit - 1]! : null
          return { products: yield* productsOf(tenant, ids.slice(0, limit)), next }
        }),

        featured: Effect.fnUntraced(function* (tenant, category) {
          const drawn = yield* productsOf(tenant, yield* featured.get({ tenant, category }))
          return drawn.filter((row) => row.category === category)
        }),

        redraw: (tenant) => tags.invalidate(featuredTag(tenant)),
      })
    }),
  ).pipe(
    Layer.provide([Products.layer, Pages.layer, Featured.layer, Tags.layer()]),
    Layer.provide(Catalogue.layer),
    Layer.provideMerge(TrackedSql),
  )
}
