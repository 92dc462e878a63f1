import { Schema } from "effect"

const MAX_INT4 = 2_147_483_647

/** What a Postgres `integer` column can hold, from zero up. */
export const Natural = Schema.Int.check(Schema.isBetween({ minimum: 0, maximum: MAX_INT4 }))

/** A row of the catalogue. */
export const Product = Schema.Struct({
  id: Schema.Int,
  name: Schema.String,
  priceCents: Schema.Int,
  updatedAt: Schema.Date,
})
export type Product = typeof Product.Type

/** The fields of a product that a client sets. */
export const ProductInput = Schema.Struct({
  name: Schema.Trim.check(
    Schema.isBetweenCodePoints(1, 200, { expected: "1 to 200 characters" }),
    // Postgres refuses NUL, and would store half a surrogate pair as another character.
    Schema.isPattern(/^[^\p{Cc}\p{Cs}]*$/u, { expected: "text without control characters" }),
  ),
  priceCents: Natural,
})
export type ProductInput = typeof ProductInput.Type
