import { z } from "zod"
import type { Product } from "../product.ts"
import type { Open, Setup } from "./contestant.ts"

const small = z.object({
  id: z.int(),
  revision: z.int(),
  sku: z.string(),
  name: z.string(),
  description: z.string(),
  priceCents: z.int(),
  stock: z.int(),
  active: z.boolean(),
  tags: z.array(z.string()),
  updatedAt: z.coerce.date(),
})

const large = small.extend({ related: z.array(small) })

/** The products' schema, compiled. */
export const schemaOf = ({ variant }: Setup): z.ZodType<Product, unknown> =>
  z.compile(variant === "large" ? large : small, { strict: true })

/** A peer whose caller parses each answer with zod, and so has what Seawall gives: a checked value with a `Date`. */
export const withZod =
  (open: Open): Open =>
  async (setup, query) => {
    const schema = schemaOf(setup)
    return { ...(await open(setup, query)), unwrap: (value) => schema.parse(value) }
  }
