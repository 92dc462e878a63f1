/**
 * What the contestants that are written in Effect share.
 *
 * @module
 */
import { Effect, Exit, Schema, Scope } from "effect"
import type { Product } from "../product.ts"
import type { EffectCache, Setup } from "./contestant.ts"

const fields = {
  id: Schema.Int,
  revision: Schema.Int,
  sku: Schema.String,
  name: Schema.String,
  description: Schema.String,
  priceCents: Schema.Int,
  stock: Schema.Int,
  active: Schema.Boolean,
  tags: Schema.Array(Schema.String),
  updatedAt: Schema.Date,
}

/** The product's Schema. */
export const ProductSchema: Schema.Codec<Product, unknown> = Schema.Struct(fields)

/** The Schema of a set-up's values. */
export const schemaFor = (variant: Setup["variant"]): Schema.Codec<Product, unknown> =>
  variant === "large" ? Schema.Struct({ ...fields, related: Schema.Array(ProductSchema) }) : ProductSchema

/** Runs a scoped Effect, and keeps its scope open until `close` is called. */
export const keepOpen = async <A extends object>(
  effect: Effect.Effect<A, unknown, Scope.Scope>,
): Promise<A & { readonly close: () => Promise<void> }> => {
  const scope = Scope.makeUnsafe()
  const value = await Effect.runPromise(Scope.provide(effect, scope))
  return { ...value, close: () => Effect.runPromise(Scope.close(scope, Exit.void)) }
}

/** A cache of plain products that has no call for many keys, and so gets them side by side. */
export const fromGet = (get: EffectCache<Product>["get"]): Omit<EffectCache<Product>, "close"> => ({
  style: "effect",
  get,
  getMany: (ids) => Effect.forEach(ids, (id) => get(id), { concurrency: "unbounded" }),
  unwrap: (value) => value,
})
