/**
 * The yardstick of SQL tracking: a shop's tables, and its mix of reads and writes.
 *
 * @module
 */
import { Array as Arr } from "effect"

/** How many tenants there are, and how many products and brands each has. Each product starts with two reviews. */
export interface Size {
  readonly tenants: number
  readonly products: number
  readonly brands: number
}

/** The size at which it is measured. */
export const FULL_SIZE: Size = { tenants: 100, products: 100, brands: 10 }

/** The tables' names. */
export const TABLES = ["products", "brands", "reviews"] as const
export type Table = (typeof TABLES)[number]

/** How many categories a tenant has. They are numbered from 0, as everything is. */
export const CATEGORIES = 5
const PAGES = 4
const PAGE_SIZE = 5
const WORDS = ["Lantern", "Kettle", "Anchor", "Bench", "Compass"]

/** A script that makes the tables. */
export const createTables = ({ tenants, products, brands }: Size): string => `
  CREATE TABLE brands (id int PRIMARY KEY, name text NOT NULL);
  CREATE TABLE products (
    id int PRIMARY KEY, tenant int NOT NULL, category int NOT NULL, brand_id int NOT NULL, name text NOT NULL, price int NOT NULL);
  CREATE TABLE reviews (id serial PRIMARY KEY, product_id int NOT NULL, stars int NOT NULL);
  INSERT INTO brands SELECT n, 'Brand ' || n FROM generate_series(0, ${tenants * brands - 1}) n;
  INSERT INTO products
    SELECT n, n / ${products}, n % ${CATEGORIES}, n / ${products} * ${brands} + n / ${CATEGORIES} % ${brands},
      ('{${WORDS}}'::text[])[1 + n / 3 % ${WORDS.length}] || ' no. ' || n, 1000
    FROM generate_series(0, ${tenants * products - 1}) n;
  INSERT INTO reviews (product_id, stars) SELECT n / 2, 1 + n % 5 FROM generate_series(0, ${2 * tenants * products - 1}) n;
  CREATE INDEX ON products (tenant, category);
  CREATE INDEX ON reviews (product_id);
  VACUUM ANALYZE;`

/** All that any statement needs. */
export interface Draw {
  readonly tenant: number
  /** The id of one of the tenant's products, and of one of its brands. */
  readonly product: number
  readonly brand: number
  readonly category: number
  readonly page: number
  readonly word: string
  readonly stars: number
}

/** A statement, and its share of the reads or of the writes. */
export interface Kind {
  readonly name: string
  readonly share: number
  readonly tables: ReadonlyArray<Table>
  readonly text: string
  readonly params: (draw: Draw) => ReadonlyArray<number | string>
}

/** The reads. Each has an order, so that two answers can be compared. */
export const READS: ReadonlyArray<Kind> = [
  {
    name: "product",
    share: 0.3,
    tables: ["products"],
    text: "SELECT id, category, name, price FROM products WHERE id = $1",
    params: ({ product }) => [product],
  },
  {
    name: "detail",
    share: 0.3,
    tables: TABLES,
    text: `SELECT p.id, p.name, p.price, b.name AS brand, (SELECT avg(stars)::float8 FROM reviews WHERE product_id = p.id) AS stars
      FROM products p JOIN brands b ON b.id = p.brand_id WHERE p.id = $1`,
    params: ({ product }) => [product],
  },
  {
    name: "page",
    share: 0.2,
    tables: ["products", "brands"],
    text: `SELECT p.id, p.name, p.price, b.name AS brand FROM products p JOIN brands b ON b.id = p.brand_id
      WHERE p.tenant = $1 AND p.category = $2 ORDER BY p.id LIMIT ${PAGE_SIZE} OFFSET $3`,
    params: ({ tenant, category, page }) => [tenant, category, page * PAGE_SIZE],
  },
  {
    name: "search",
    share: 0.1,
    tables: ["products"],
    text: `SELECT id, name, price FROM products WHERE tenant = $1 AND name ILIKE $2 ORDER BY id LIMIT ${PAGE_SIZE}`,
    params: ({ tenant, word }) => [tenant, `%${word.toLowerCase()}%`],
  },
  {
    name: "counts",
    share: 0.1,
    tables: ["products"],
    text: "SELECT category, count(*)::int AS products FROM products WHERE tenant = $1 GROUP BY category ORDER BY category",
    params: ({ tenant }) => [tenant],
  },
]

/** The writes. A price only rises. */
export const WRITES: ReadonlyArray<Kind> = [
  {
    name: "price",
    share: 0.55,
    tables: ["products"],
    text: "UPDATE products SET price = price + 1 WHERE id = $1 RETURNING price",
    params: ({ product }) => [product],
  },
  {
    name: "category",
    share: 0.05,
    tables: ["products"],
    text: "UPDATE products SET category = $2 WHERE id = $1",
    params: ({ product, category }) => [product, category],
  },
  {
    name: "review",
    share: 0.35,
    tables: ["reviews"],
    text: "INSERT INTO reviews (product_id, stars) VALUES ($1, $2)",
    params: ({ product, stars }) => [product, stars],
  },
  {
    name: "brand",
    share: 0.05,
    tables: ["brands"],
    text: "UPDATE brands SET name = 'Brand ' || left(md5(name), 8) WHERE id = $1",
    params: ({ brand }) => [brand],
  },
]

/** Gives numbers from 0 up to 1. */
export type Random = () => number

const skewed = (random: Random, count: number) => Math.floor((count + 1) ** random()) - 1
const uniform = (random: Random, count: number) => Math.floor(count * random())

/** Low tenants, products, categories and pages are the popular ones. */
export const draw = (random: Random, size: Size, tenant: number = skewed(random, size.tenants)): Draw => ({
  tenant,
  product: tenant * size.products + skewed(random, size.products),
  brand: tenant * size.brands + uniform(random, size.brands),
  category: skewed(random, CATEGORIES),
  page: skewed(random, PAGES),
  word: WORDS[uniform(random, WORDS.length)]!,
  stars: 1 + uniform(random, 5),
})

/** One of the kinds, by their shares. */
export const drawKind = (random: Random, kinds: ReadonlyArray<Kind>): Kind => {
  let left = random()
  return kinds.find(({ share }) => (left -= share) < 0) ?? kinds[0]!
}

/** Draws that between them give every read of a tenant. */
export const drawsOf = ({ products, brands }: Size, tenant: number): Array<Draw> =>
  Arr.makeBy(Math.max(products, CATEGORIES * PAGES), (n) => ({
    tenant,
    product: tenant * products + (n % products),
    brand: tenant * brands + (n % brands),
    category: n % CATEGORIES,
    page: Math.floor(n / CATEGORIES) % PAGES,
    word: WORDS[n % WORDS.length]!,
    stars: 1,
  }))
