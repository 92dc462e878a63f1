import { type CacheStore, Pipeline } from "@seawall/core"
import { type App, Laws } from "@seawall/testkit"
import { Context, Effect, Schema, type Scope } from "effect"
import fc from "fast-check"
import { expectTypeOf, it } from "vitest"

class Region extends Context.Service<Region, string>()("Region") {}

interface Shop {
  readonly page: (name: "lamps" | "desks") => Effect.Effect<ReadonlyArray<number>, "Closed">
}
type Data = { prices: Map<string, number> }
const data = (): Data => ({ prices: new Map() })
declare const makeShop: (db: App.Database<Data>) => Effect.Effect<Shop, "Broken", CacheStore | Scope.Scope | Region>

it("infers the data, the service, and each input from its list or arbitrary", () => {
  const check = Laws.checkApp({
    data,
    node: (db) => {
      expectTypeOf(db).toEqualTypeOf<App.Database<Data>>()
      const lookup = (name: string) => db.read((data) => data.prices.get(name) ?? 0)
      return Effect.map(
        Pipeline.build(Pipeline.make({ name: "price", value: Schema.Int, ttl: 1, lookup })),
        (cache) => ({ price: cache.get }),
      )
    },
    commands: {
      drawn: {
        input: fc.record({ id: fc.nat() }),
        run: (_, input) => Effect.succeed(expectTypeOf(input).toEqualTypeOf<{ id: number }>()),
      },
      bare: { run: (shop) => shop.price("tea") },
    },
    queries: {
      listed: {
        input: ["lamps", "desks"],
        run: (shop, name) => {
          expectTypeOf(name).toEqualTypeOf<"lamps" | "desks">()
          expectTypeOf(shop).toHaveProperty("price")
          return shop.price(name)
        },
      },
    },
  })
  expectTypeOf(check).toEqualTypeOf<Effect.Effect<App.Report, Laws.LawViolation<App.Scenario>>>()
})

it("needs what node needs, less the store and the scope", () => {
  const page = { run: (shop: Shop) => Effect.andThen(Region, shop.page("lamps")) }
  const check = Laws.checkApp({ data, node: makeShop, commands: { page }, queries: { page } })
  expectTypeOf<Effect.Services<typeof check>>().toEqualTypeOf<Region>()
})

it("keeps the types of the database's callbacks and transactions", () => {
  const db = {} as App.Database<Data>
  expectTypeOf(db.update((data) => data.prices.size)).toEqualTypeOf<Effect.Effect<number>>()
  expectTypeOf(db.transaction(makeShop(db))).toEqualTypeOf<ReturnType<typeof makeShop>>()
})

it("refuses an input that the operation does not take, a Promise, and a service that nobody gives", () => {
  const fine = { run: () => Effect.void }
  const app = { data, node: makeShop, commands: { fine } }
  // @ts-expect-error "sofas" is no page
  Laws.checkApp({ ...app, queries: { page: { input: ["lamps", "sofas"], run: (shop, name) => shop.page(name) } } })
  // @ts-expect-error a run returns an Effect
  Laws.checkApp({ ...app, queries: { page: { run: async () => 1 } } })
  // @ts-expect-error node does not need Region, so the check would not ask for it
  Laws.checkApp({ ...app, node: () => Effect.void, queries: { page: { run: () => Region } } })
})
