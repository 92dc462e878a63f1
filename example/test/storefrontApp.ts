import type { App } from "@seawall/testkit"
import { Context, DateTime, Effect, Layer, Option, Stream } from "effect"
import { Catalogue } from "../src/catalogue/Catalogue.ts"
import type { Product } from "../src/catalogue/Product.ts"
import { Shop } from "../src/storefront/Shop.ts"

interface Data {
  readonly products: Map<number, Product>
  lastId: number
}

const row = (id: number): Product => ({ id, name: `Product ${id}`, priceCents: 499, updatedAt: new Date(0) })

/** The catalogue on the simulated database, in place of SQL. */
export const catalogueOn = (db: App.Database<Data>): Catalogue["Service"] => {
  const find = (id: number) => db.read(({ products }) => Option.fromUndefinedOr(products.get(id)))
  const ids = db.read(({ products }) => [...products.keys()])
  const change = <A>(f: (data: Data, updatedAt: Date) => A) =>
    Effect.flatMap(DateTime.nowAsDate, (now) => db.update((data) => f(data, now)))
  return {
    id: "simulated",
    find,
    findBatched: find,
    idsAfter: (after, limit) => Effect.map(ids, (all) => all.filter((id) => id > after).slice(0, limit)),
    allIds: Stream.fromIterableEffect(ids),
    insert: (input) =>
      change((data, updatedAt) => {
        const product = { id: ++data.lastId, ...input, updatedAt }
        data.products.set(product.id, product)
        return product
      }),
    update: (id, input) =>
      change(({ products }, updatedAt) => {
        if (products.has(id)) products.set(id, { id, ...input, updatedAt })
        return Option.fromUndefinedOr(products.get(id))
      }),
    remove: (id) =>
      change(({ products }) => {
        const found = Option.fromUndefinedOr(products.get(id))
        products.delete(id)
        return found
      }),
    transaction: db.transaction,
  }
}

const kettle = { name: "Kettle", priceCents: 2499 }

/** The storefront's own `Shop`, with its pipeline and all its strategies. Product 3 is the next to be made. */
export const storefrontApp = (catalogue = catalogueOn) => ({
  data: (): Data => ({ products: new Map([1, 2].map((id) => [id, row(id)])), lastId: 2 }),
  node: (db: App.Database<Data>) =>
    Effect.map(Layer.build(Layer.provide(Shop.layer, Layer.succeed(Catalogue, catalogue(db)))), Context.get(Shop)),
  commands: {
    create: { run: (shop: Shop["Service"]) => shop.create(kettle) },
    update: { input: [1, 3], run: (shop: Shop["Service"], id: number) => shop.update(id, kettle) },
    remove: { input: [1, 3], run: (shop: Shop["Service"], id: number) => shop.remove(id) },
  },
  queries: {
    get: { input: [1, 3], run: (shop: Shop["Service"], id: number) => shop.get(id) },
    list: { input: [0, 1], run: (shop: Shop["Service"], after: number) => shop.list(after, 2) },
  },
})
