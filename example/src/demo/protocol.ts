/**
 * What the demo and its nodes say to each other. The demo sends traffic to the nodes, and they send queries back,
 * since there is one database and it lives in the demo's process.
 *
 * @module
 */
import { type Effect, type Option, Schema } from "effect"
import { Rpc, RpcGroup } from "effect/rpc"
import { Product } from "../catalogue/Product.ts"
import { UserError } from "../cli.ts"

/** The two ways of caching that are compared. */
export const Side = Schema.Literals(["naive", "seawall"])
export type Side = typeof Side.Type

/** A cache for one scene. The naive side has no use for `strategies`. */
export const CacheSetup = Schema.Struct({
  side: Side,
  name: Schema.String,
  /** With `pages`, a product is read from its list page, and a change of it invalidates its tag. */
  holds: Schema.Literals(["products", "pages"]),
  ttlMs: Schema.Int,
  strategies: Schema.Array(Schema.Literals(["withNullSentinel", "withBloom", "withDistributedMutex", "withJitter"])),
})
export type CacheSetup = typeof CacheSetup.Type

/** A product's price. A list page is an array of them. */
export const Price = Schema.Struct({ id: Schema.Int, priceCents: Schema.Int })
export type Price = typeof Price.Type

/** How many products a list page shows. */
export const PAGE_SIZE = 10

/** The list page that shows a product, counted from 0. */
export const pageOf = (id: number): number => Math.floor((id - 1) / PAGE_SIZE)

/** The tag of the list pages that show a product. */
export const tagOf = (id: number): string => `product:${id}`

/** The database, as a node sees it. */
export interface Source {
  readonly find: (id: number) => Effect.Effect<Option.Option<Product>, UserError>
  readonly page: (page: number) => Effect.Effect<ReadonlyArray<Price>, UserError>
  readonly allIds: () => Effect.Effect<ReadonlyArray<number>, UserError>
  readonly setPrice: (change: Price) => Effect.Effect<void, UserError>
}

/** `Source`, between processes. */
export const SourceRpcs = RpcGroup.make(
  Rpc.make("find", { payload: Schema.Int, success: Schema.Option(Product), error: UserError }),
  Rpc.make("page", { payload: Schema.Int, success: Schema.Array(Price), error: UserError }),
  Rpc.make("allIds", { success: Schema.Array(Schema.Int), error: UserError }),
  Rpc.make("setPrice", { payload: Price, error: UserError }),
)

/** An application server. */
export interface Node {
  /** Closes the cache that it had, and goes on with this one. */
  readonly open: (setup: CacheSetup) => Effect.Effect<void, UserError>
  /** Starts a request for each id, all at once. */
  readonly begin: (ids: ReadonlyArray<number>) => Effect.Effect<void, UserError>
  /** Waits for those requests, and gives each one's price, or null for no such product. */
  readonly finish: () => Effect.Effect<ReadonlyArray<number | null>, UserError>
  readonly setPrice: (change: Price) => Effect.Effect<void, UserError>
}

/** `Node`, between processes. */
export const NodeRpcs = RpcGroup.make(
  Rpc.make("open", { payload: CacheSetup, error: UserError }),
  Rpc.make("begin", { payload: Schema.Array(Schema.Int), error: UserError }),
  Rpc.make("finish", { success: Schema.Array(Schema.NullOr(Schema.Int)), error: UserError }),
  Rpc.make("setPrice", { payload: Price, error: UserError }),
)

/** What either side offers a node. */
export interface ProductCache {
  readonly get: (id: number) => Effect.Effect<Option.Option<Price>, Error>
  readonly write: (id: number, mutation: Effect.Effect<void, UserError>) => Effect.Effect<void, Error>
}
