/** The value that every contestant caches: ten fields, one of them a Date, and about 300 bytes as JSON. */
export interface Product {
  readonly id: number
  readonly revision: number
  readonly sku: string
  readonly name: string
  readonly description: string
  readonly priceCents: number
  readonly stock: number
  readonly active: boolean
  readonly tags: ReadonlyArray<string>
  readonly updatedAt: Date
  /** Only a large value has them. */
  readonly related?: ReadonlyArray<Product>
}

/** The row of an id, as it is after `revision` writes. */
export const product = (id: number, revision = 0): Product => ({
  id,
  revision,
  sku: `SKU-${id}`,
  name: `Harbour lantern no. ${id}`,
  description: "A brass storm lantern with a ribbed glass globe, a cotton wick and a tank for one night.",
  priceCents: 1_999 + (id % 5_000),
  stock: id % 97,
  active: id % 7 !== 0,
  tags: ["outdoor", "lighting", "brass"],
  updatedAt: new Date(1_700_000_000_000 + id * 1_000),
})

/** A value of about 90 kB: a product with 299 others. */
export const largeProduct = (id: number): Product => ({
  ...product(id),
  related: Array.from({ length: 299 }, (_, index) => product(5_000 + id + index)),
})

/** One tag that is the product's own, and two that it shares with a hundredth and a tenth of the others. */
export const tagsOf = (id: number): Array<string> => [`product:${id}`, `category:${id % 100}`, `tenant:${id % 10}`]

/** A key with fields. It is made for each call, as an application would. */
export interface StructKey {
  readonly tenant: string
  readonly id: number
}

/** The struct key of an id. */
export const structKey = (id: number): StructKey => ({ tenant: "harbour", id })
