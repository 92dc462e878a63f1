import { Tags } from "@seawall/core"
import type { App } from "@seawall/testkit"
import { Context, DateTime, Effect, Layer, Option, Stream } from "effect"
import type { Listing, Product, ProductKey } from "../src/catalogue/Product.ts"
import { Catalogue, keyOf, Shop } from "./taggedShop.ts"

interface Data {
  readonly products: Map<number, Product>
  lastId: number
}

const find = ({ products }: Data, { tenant, id }: ProductKey) =>
  Option.filter(Option.fromUndefinedOr(products.get(id)), (product) => product.tenant === tenant)

const isIn = ({ tenant, category, search, after }: Listing, row: Product) =>
  row.tenant === tenant &&
  (category === undefined || row.category === category) &&
  row.name.toLowerCase().includes(search.toLowerCase()) &&
  row.id > after

/** The catalogue on the simulated database. */
export const catalogueOn = (db: App.Database<Data>): Catalogue["Service"] => {
  const rows = db.read(({ products }) => [...products.values()])
  const change = <A>(f: (data: Data, updatedAt: Date) => A) =>
    Effect.flatMap(DateTime.nowAsDate, (now) => db.update((data) => f(data, now)))
  return {
    findMany: (keys) => db.read((data) => keys.flatMap((key) => Option.toArray(find(data, key)))),
    ids: (listing) =>
      Effect.map(rows, (all) => all.flatMap((row) => (isIn(listing, row) ? [row.id] : [])).slice(0, listing.limit)),
    allKeys: Stream.map(Stream.fromIterableEffect(rows), keyOf),
    // Writers take turns, so an update that changes nothing is a lock.
    lock: (key) => db.update((data) => find(data, key)),
    insert: (tenant, input) =>
      change((data, updatedAt) => {
        const product = { tenant, id: ++data.lastId, ...input, updatedAt }
        data.products.set(product.id, product)
        return product
      }),
    update: (key, input) =>
      change((data, updatedAt) => {
        if (Option.isSome(find(data, key))) data.products.set(key.id, { ...key, ...input, updatedAt })
        return find(data, key)
      }),
    remove: (key) =>
      change((data) => {
        const found = find(data, key)
        if (Option.isSome(found)) data.products.delete(key.id)
        return found
      }),
    transaction: db.transaction,
  }
}

type Service = Shop["Service"]

const lamp = (tenant: string, id: number): Product => ({
  tenant,
  id,
  category: "lamps",
  name: "Lamp",
  priceCents: 499,
  updatedAt: new Date(0),
})
const lantern = { category: "lamps", name: "Lantern", priceCents: 2499 }
const north = (id: number) => ({ tenant: "north", id })
const firstPage = { tenant: "north", search: "", after: 0, limit: 2 }

/** The `Shop`, with its pipelines and all their strategies. Product 4 is the next to be made. */
export const taggedShopApp = ({ catalogue = catalogueOn, tags = Tags.layer() } = {}) => ({
  data: (): Data => ({
    products: new Map([lamp("north", 1), lamp("north", 2), lamp("south", 3)].map((row) => [row.id, row])),
    lastId: 3,
  }),
  node: (db: App.Database<Data>) =>
    Effect.map(
      Layer.build(Layer.provide(Shop.layer, [Layer.succeed(Catalogue, catalogue(db)), tags])),
      Context.get(Shop),
    ),
  commands: {
    create: { input: ["north", "south"], run: (shop: Service, tenant: string) => shop.create(tenant, lantern) },
    rename: { input: [1, 4], run: (shop: Service, id: number) => shop.update(north(id), lantern) },
    move: {
      input: ["desks", "lamps"],
      run: (shop: Service, category: string) => shop.update(north(1), { ...lantern, category }),
    },
    remove: { input: [1, 4], run: (shop: Service, id: number) => shop.remove(north(id)) },
  },
  queries: {
    get: { input: [1, 4], run: (shop: Service, id: number) => shop.get(north(id)) },
    list: { input: ["north", "south"], run: (shop: Service, tenant: string) => shop.list({ ...firstPage, tenant }) },
    category: {
      input: ["lamps", "desks"],
      run: (shop: Service, category: string) => shop.list({ ...firstPage, category }),
    },
    search: { input: ["lantern", "lamp"], run: (shop: Service, search: string) => shop.list({ ...firstPage, search }) },
  },
})
