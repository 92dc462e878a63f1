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
