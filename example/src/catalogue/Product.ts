import { Schema, SchemaTransformation } from "effect"

const MAX_INT4 = 2_147_483_647

/** What a Postgres `integer` column can hold, from zero up. */
export const Natural = Schema.Int.check(Schema.isBetween({ minimum: 0, maximum: MAX_INT4 }))

/** The form of a tenant's or a category's name. */
export const SLUG: RegExp = /^[a-z0-9-]{1,40}$/

/** A tenant or a category, as a client types it. */
export const Slug = Schema.Trim.pipe(
  Schema.decodeTo(
    Schema.String.check(Schema.isPattern(SLUG, { expected: "1 to 40 letters from a to z, digits or hyphens" })),
    SchemaTransformation.toLowerCase(),
  ),
)

const composed = SchemaTransformation.transform<string, string>({
  decode: (typed) => typed.normalize(),
  encode: (kept) => kept,
})

/** A name or a search, as a client types it. An accent has one spelling afterwards, so that a search can match it. */
export const text = (shortest: number): Schema.Codec<string> =>
  Schema.Trim.pipe(Schema.decodeTo(Schema.String, composed)).check(
    Schema.isBetweenCodePoints(shortest, 200, { expected: `${shortest} to 200 characters` }),
    // Postgres refuses NUL, and would store half a surrogate pair as another character.
    Schema.isPattern(/^[^\p{Cc}\p{Cs}]*$/u, { expected: "text without control characters" }),
  )

/** Names a product to its tenant. Ids are unique across tenants. */
export const ProductKey = Schema.Struct({ tenant: Schema.String, id: Schema.Int })
export type ProductKey = typeof ProductKey.Type

/** A row of the catalogue. */
export const Product = Schema.Struct({
  ...ProductKey.fields,
  category: Schema.String,
  name: Schema.String,
  priceCents: Schema.Int,
  updatedAt: Schema.Date,
})
export type Product = typeof Product.Type

/** The fields of a product that a client sets. */
export const ProductInput = Schema.Struct({ category: Slug, name: text(1), priceCents: Natural })
export type ProductInput = typeof ProductInput.Type

/** Up to `limit` of a tenant's products with an id above `after`, whose names contain `search` in any case. */
export const Listing = Schema.Struct({
  tenant: Schema.String,
  category: Schema.optionalKey(Schema.String),
  search: Schema.String,
  after: Schema.Int,
  limit: Schema.Int,
})
export type Listing = typeof Listing.Type
