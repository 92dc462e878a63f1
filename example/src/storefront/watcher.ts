import type { CacheStore, Tags } from "@seawall/core"
import { Postgres } from "@seawall/postgres"
import { Effect, Layer } from "effect"
import type { SqlClient } from "effect/sql"
import { Catalogue } from "../catalogue/Catalogue.ts"
import { ChangedRow, Shop } from "./Shop.ts"

const changes = Catalogue.useSync(({ table }) => Postgres.changes({ name: "storefront", table, columns: ChangedRow }))

const install = Effect.flatMap(changes, (changes) => Postgres.install(changes))

const watch = Effect.gen(function* () {
  const shop = yield* Shop
  yield* Postgres.watch(yield* changes, { onRows: shop.invalidate, onAll: shop.invalidateAll })
})

/** The `Shop`, told of every change to its table, whoever made it. */
export const layer: Layer.Layer<Shop, Error, Catalogue | CacheStore | Tags.Tags | SqlClient.SqlClient> =
  Layer.effectDiscard(watch).pipe(
    Layer.provideMerge(Shop.layer),
    // The triggers come first. A row inserted between the Bloom filter's fill and them would reach neither.
    Layer.provide(Layer.effectDiscard(install)),
  )
