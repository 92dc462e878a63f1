import { CacheWriter, Pipeline } from "@seawall/core"
import { Context, Data, Effect, Option, Schema } from "effect"

export class Refused extends Data.TaggedError("Refused")<{ readonly why: string }> {}
class Tenant extends Context.Service<Tenant, string>()("Tenant") {}

const TENANTS = ["acme", "bolt"]
const CATEGORIES = ["lamps", "desks"]

export type Mistake = "forgetsList" | "beforeCommit" | "afterMutation" | "noTenantInKey"

const ProductKey = Schema.Struct({ tenant: Schema.optionalKey(Schema.String), id: Schema.Int })
const Product = Schema.Option(Schema.Struct({ category: Schema.String, price: Schema.Int }))
const ListKey = Schema.Struct({ tenant: Schema.String, category: Schema.String })
const Ids = Schema.Array(Schema.Int)

const data = () => ({
  acme: new Map([
    [1, { category: "lamps", price: 10 }],
    [2, { category: "desks", price: 20 }],
  ]),
  bolt: new Map([[1, { category: "desks", price: 30 }]]),
})

/** A shop of two tenants, with a cache of products and one of each category's ids. It makes at most one mistake. */
const makeShop = Effect.fnUntraced(function* (db, mistake: Mistake | undefined) {
  const keyOf = (tenant, id) => (mistake === "noTenantInKey" ? { id } : { tenant, id })
  const products = yield* Pipeline.make({
    name: "product",
    key: ProductKey,
    value: Product,
    ttl: "1 hour",
    requireServicesAt: "lookup",
    lookup: ({ id }) => Tenant.use((tenant) => db.read((data) => Option.fromUndefinedOr(data[tenant].get(id)))),
  }).pipe(Pipeline.build)
  const lists = yield* Pipeline.make({
    name: "list",
    key: ListKey,
    value: Ids,
    ttl: "1 hour",
    lookup: ({ tenant, category }) =>
      db.read((data) => [...data[tenant]].filter(([, row]) => row.category === category).map(([id]) => id)),
  }).pipe(Pipeline.build)

  const product = (tenant, id) => Effect.provideService(products.get(keyOf(tenant, id)), Tenant, tenant)

  const move = Effect.fnUntraced(function* (tenant, to) {
    const from = yield* db.read((data) => data[tenant].get(1).category)
    if (from === to) return yield* new Refused({ why: "it is there already" })
    yield* db.update((data) => void (data[tenant].get(1).category = to))
    yield* products.invalidate(keyOf(tenant, 1))
    yield* lists.invalidate({ tenant, category: to })
    if (mistake !== "forgetsList") yield* lists.invalidate({ tenant, category: from })
  })

  return {
    product,
    page: Effect.fnUntraced(function* (tenant, category) {
      const ids = yield* lists.get({ tenant, category })
      const rows = yield* Effect.forEach(ids, (id) => product(tenant, id), { concurrency: "unbounded" })
      return rows.map((row, index) => `${ids[index]}: $${Option.getOrThrow(row).price}`)
    }),
    move: (tenant, to) =>
      mistake === "beforeCommit"
        ? db.transaction(move(tenant, to))
        : CacheWriter.transaction(db.transaction(move(tenant, to))),
    raise: (tenant) => {
      const mutation = db.update((data) => data[tenant].get(1).price++)
      return mistake === "afterMutation"
        ? Effect.uninterruptible(Effect.andThen(mutation, products.invalidate(keyOf(tenant, 1))))
        : products.write(keyOf(tenant, 1), mutation)
    },
  }
})

const places = TENANTS.flatMap((tenant) => CATEGORIES.map((category) => [tenant, category]))

export const shop = (mistake?: Mistake) => ({
  data,
  node: (db) => makeShop(db, mistake),
  commands: {
    move: { input: places, run: (shop, [tenant, to]) => shop.move(tenant, to) },
    raise: { input: TENANTS, run: (shop, tenant) => shop.raise(tenant) },
  },
  queries: {
    page: { input: places, run: (shop, [tenant, category]) => shop.page(tenant, category) },
    product: { input: TENANTS, run: (shop, tenant) => shop.product(tenant, 1) },
  },
})
