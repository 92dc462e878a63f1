import type { Product } from "../product.ts"
import type { PromiseCache } from "./contestant.ts"

/** A cache of plain products that has no call for many keys, and so gets them side by side. */
export const fromGet = (get: PromiseCache<Product>["get"]): Omit<PromiseCache<Product>, "close"> => ({
  style: "promise",
  get,
  getMany: (ids) => Promise.all(ids.map((id) => get(id))),
  unwrap: (value) => value,
})
