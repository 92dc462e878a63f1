import { type CacheError, CacheWriter, Tags } from "@seawall/core"
import { Array, Context, Effect, Layer, Option, Schema } from "effect"
import { Catalogue, type CatalogueError } from "../catalogue/Catalogue.ts"
import { keyOf, type Listing, type Product, type ProductInput, ProductKey } from "../catalogue/Product.ts"
import { Pages, tagsOf } from "./Pages.ts"
import { Products } from "./Products.ts"

/** How a call of the shop fails. */
export type ShopError = CatalogueError | CacheError

/** A page of products. `next` is the `after` of the following page, or null on the last. */
export interface Page {
  readonly products: ReadonlyArray<Product>
  readonly next: number | null
}

/** A change that the database has made. Unless `visible`, other servers may show the old data until the store is back. */
export interface Saved<A> {
  readonly value: A
  readonly visible: boolean
}

/** The columns that say where a row may be cached. */
export const ChangedRow = Schema.Struct({ ...ProductKey.fields, category: Schema.String })
export type ChangedRow = typeof ChangedRow.Type

/** The catalogue behind its caches. */
export class Shop extends Context.Service<
  Shop,
  {
    readonly get: (key: ProductKey) => Effect.Effect<Option.Option<Product>, ShopError>
    readonly list: (listing: Listing) => Effect.Effect<Page, ShopError>
    readonly create: (tenant: string, input: ProductInput) => Effect.Effect<Saved<Product>, ShopError>
    readonly update: (key: ProductKey, input: ProductInput) => Effect.Effect<Saved<Option.Option<Product>>, ShopError>
    readonly remove: (key: ProductKey) => Effect.Effect<Saved<Option.Option<Product>>, ShopError>
    /** Takes the old and the new version of each changed row, since one that moves leaves some pages and joins others. */
    readonly invalidate: (rows: ReadonlyArray<ChangedRow>) => Effect.Effect<void, CacheError>
    readonly invalidateAll: Effect.Effect<void, CacheError>
  }
>()("@seawall/example/Shop") {
  static readonly layer = Layer.effect(
    Shop,
    Effect.gen(function* () {
      const catalogue = yield* Catalogue
      const products = yield* Products
      const pages = yield* Pages
      const tags = yield* Tags.Tags

      // For a new row, this also drops a cached absence and adds the key to the Bloom filter.
      const invalidate = (rows: ReadonlyArray<ChangedRow>) =>
        Effect.andThen(products.invalidateMany(rows.map(keyOf)), tags.invalidateMany(rows.flatMap(tagsOf)))

      // A new id and an old category are known only inside the SQL transaction. What is invalidated there stays uncached
      // until after the COMMIT, and an invalidation that fails rolls the change back.
      const save = Effect.fnUntraced(function* <A>(change: Effect.Effect<A, ShopError>) {
        let visible = true
        const value = yield* CacheWriter.transaction(catalogue.transaction(change), {
          // A change that was made is never reported as a failure, since the client would send it again.
          onUnconfirmed: (error) => {
            visible = false
            return Effect.logWarning(error.message)
          },
        })
        return { value, visible }
      })

      return Shop.of({
        get: products.get,

        list: Effect.fnUntraced(function* (listing) {
          const { tenant, limit } = listing
          // One id too many tells whether there is a next page.
          const ids = yield* pages.get({ ...listing, limit: limit + 1 })
          const found = yield* products.getMany(ids.slice(0, limit).map((id) => ({ tenant, id })))
          return { products: Array.getSomes(found), next: ids.length > limit ? ids[limit - 1]! : null }
        }),

        create: (tenant, input) => save(Effect.tap(catalogue.insert(tenant, input), (row) => invalidate([row]))),

        update: Effect.fnUntraced(function* (key, input) {
          const before = yield* catalogue.lock(key)
          if (Option.isNone(before)) return before
          const after = yield* catalogue.update(key, input)
          yield* invalidate(Array.getSomes([before, after]))
          return after
        }, save),

        remove: (key) => save(Effect.tap(catalogue.remove(key), (row) => invalidate(Option.toArray(row)))),

        invalidate,
        invalidateAll: Effect.andThen(products.invalidateAll, pages.invalidateAll),
      })
    }),
  ).pipe(Layer.provide([Products.layer, Pages.layer]))
}
