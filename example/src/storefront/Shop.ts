import { type CacheError, CacheWriter, type TransactionOptions } from "@seawall/core"
import { Array, Context, Effect, Layer, type Option } from "effect"
import { Catalogue, type CatalogueError } from "../catalogue/Catalogue.ts"
import type { Product, ProductInput } from "../catalogue/Product.ts"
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

/** A change that was made is never reported as a failure, since the client would send it again. */
const save = Effect.fnUntraced(function* <A>(
  change: (options: TransactionOptions) => Effect.Effect<A, ShopError>,
): Effect.fn.Return<Saved<A>, ShopError> {
  let visible = true
  const value = yield* change({
    onUnconfirmed: (error) => {
      visible = false
      return Effect.logWarning(error.message)
    },
  })
  return { value, visible }
})

/** The catalogue behind its cache. Every read and every change of a product goes through here. */
export class Shop extends Context.Service<
  Shop,
  {
    readonly get: (id: number) => Effect.Effect<Option.Option<Product>, ShopError>
    readonly list: (after: number, limit: number) => Effect.Effect<Page, ShopError>
    readonly create: (input: ProductInput) => Effect.Effect<Saved<Product>, ShopError>
    readonly update: (id: number, input: ProductInput) => Effect.Effect<Saved<Option.Option<Product>>, ShopError>
    readonly remove: (id: number) => Effect.Effect<Saved<Option.Option<Product>>, ShopError>
  }
>()("@seawall/example/Shop") {
  static readonly layer = Layer.effect(
    Shop,
    Effect.gen(function* () {
      const catalogue = yield* Catalogue
      const products = yield* Products

      return Shop.of({
        get: products.get,

        // The ids come from the index and the rows from the cache, so no change has a cached page to invalidate.
        list: Effect.fnUntraced(function* (after, limit) {
          const ids = yield* catalogue.idsAfter(after, limit + 1)
          const page = ids.slice(0, limit)
          const found = Array.getSomes(yield* products.getMany(page))
          return { products: found, next: ids.length > limit ? (page.at(-1) ?? null) : null }
        }),

        // The id is known only after the INSERT. Invalidating it drops a cached absence and adds it to the Bloom
        // filter, and if that fails the INSERT is rolled back.
        create: (input) => {
          const insert = Effect.tap(catalogue.insert(input), (product) => products.invalidate(product.id))
          return save((options) => CacheWriter.transaction(catalogue.transaction(insert), options))
        },

        update: (id, input) => save((options) => products.write(id, catalogue.update(id, input), options)),

        remove: (id) => save((options) => products.write(id, catalogue.remove(id), options)),
      })
    }),
  ).pipe(Layer.provide(Products.layer))
}
