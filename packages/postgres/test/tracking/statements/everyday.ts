/** A shop with two tenants that share no row, and statements about the first as people and query builders write them. */
import {
  and,
  asc,
  avg,
  between,
  count,
  desc,
  eq,
  exists,
  gt,
  ilike,
  inArray,
  isNull,
  or,
  relations,
  sql,
} from "drizzle-orm"
import { integer, jsonb, pgEnum, pgTable, text, timestamp, uuid, varchar } from "drizzle-orm/pg-core"
import { drizzle } from "drizzle-orm/pg-proxy"
import { DummyDriver, Kysely, PostgresAdapter, PostgresIntrospector, PostgresQueryCompiler } from "kysely"
import { jsonArrayFrom, jsonObjectFrom } from "kysely/helpers/postgres"

export const SHOP_TABLES = [
  "brands",
  "products",
  "reviews",
  "orders",
  "lines",
  { name: "users", ignore: ["last_seen"] },
]

const SKU = "abcdef00-0000-4000-8000-000000000001"

/** The second tenant's ids are from 101. Product 4 is the first tenant's, and has a category and a brand to itself. */
export const SHOP = `CREATE TYPE status AS ENUM ('open', 'paid', 'void');
  CREATE TABLE brands (id int PRIMARY KEY, tenant int, name text);
  CREATE TABLE products (id int PRIMARY KEY, tenant int, category varchar(20), brand_id int, name text, price int, sku uuid UNIQUE,
    tags text[] DEFAULT '{new}', attrs jsonb DEFAULT '{"color": "red"}', created_at timestamptz DEFAULT '2020-02-02', deleted_at timestamptz);
  CREATE TABLE reviews (id int PRIMARY KEY, product_id int, user_id bigint, stars int);
  CREATE TABLE users (id bigint PRIMARY KEY, email text UNIQUE, name text, last_seen timestamptz);
  CREATE TABLE orders (id int PRIMARY KEY, user_id bigint, status status, total int);
  CREATE TABLE lines (order_id int, product_id int, quantity int, PRIMARY KEY (order_id, product_id));
  CREATE INDEX ON brands (tenant);
  CREATE INDEX ON products (tenant, category);
  CREATE INDEX ON products (brand_id);
  CREATE INDEX ON reviews (product_id);
  CREATE INDEX ON reviews (user_id);
  CREATE INDEX ON orders (user_id, status);
  CREATE INDEX ON orders (status);
  CREATE VIEW listings AS SELECT p.id, p.tenant, p.category, p.price, b.name AS brand FROM products p JOIN brands b ON b.id = p.brand_id WHERE p.deleted_at IS NULL;
  INSERT INTO brands VALUES (1, 1, 'Acme'), (2, 1, 'Bolt'), (4, 1, 'Dune'), (101, 2, 'Zeta');
  INSERT INTO products VALUES (1, 1, 'lamps', 1, 'Buy now lamp', 10, '${SKU}'), (2, 1, 'lamps', 2, 'Floor lamp', 20, NULL),
    (3, 1, 'desks', 1, 'Desk', 30, NULL), (4, 1, 'rugs', 4, 'Rug', 40, NULL), (101, 2, 'lamps', 101, 'Lamp', 50, gen_random_uuid());
  INSERT INTO reviews VALUES (1, 1, 1, 5), (2, 1, 2, 3), (3, 2, 1, 4), (4, 4, 4, 1), (101, 101, 101, 2);
  INSERT INTO users VALUES (1, 'ann@example.com', 'Ann'), (2, 'bo@example.com', 'Bo'), (4, 'di@example.com', 'Di'), (101, 'zed@example.com', 'Zed');
  INSERT INTO orders VALUES (1, 1, 'open', 30), (2, 1, 'paid', 20), (101, 101, 'void', 50);
  INSERT INTO lines VALUES (1, 1, 1), (1, 2, 1), (2, 2, 1), (101, 101, 1)`

/** A change of each table's rows whose ids meet a condition. */
export const changesOf = (ids) => [
  `UPDATE brands SET name = name || '!' WHERE id ${ids}`,
  `UPDATE products SET price = price + 1, name = name || '!' WHERE id ${ids}`,
  `UPDATE reviews SET stars = stars + 1 WHERE id ${ids}`,
  `UPDATE users SET name = name || '!' WHERE id ${ids}`,
  `UPDATE orders SET total = total + 1 WHERE id ${ids}`,
  `UPDATE lines SET quantity = quantity + 1 WHERE order_id ${ids}`,
]

const brands = pgTable("brands", { id: integer().primaryKey(), tenant: integer(), name: text() })
const products = pgTable("products", {
  id: integer().primaryKey(),
  tenant: integer(),
  category: varchar(),
  brandId: integer("brand_id"),
  name: text(),
  price: integer(),
  sku: uuid(),
  attrs: jsonb(),
  createdAt: timestamp("created_at"),
  deletedAt: timestamp("deleted_at"),
})
const reviews = pgTable("reviews", { id: integer().primaryKey(), productId: integer("product_id"), stars: integer() })
const orders = pgTable("orders", {
  id: integer().primaryKey(),
  userId: integer("user_id"),
  status: pgEnum("status", ["open", "paid", "void"])(),
  total: integer(),
})
const lines = pgTable("lines", { orderId: integer("order_id"), productId: integer("product_id"), quantity: integer() })
const belongs = (one, table, column) => one(table, { fields: [column], references: [table.id] })
const schema = {
  brands,
  products,
  reviews,
  orders,
  lines,
  ofBrands: relations(brands, ({ many }) => ({ products: many(products) })),
  ofProducts: relations(products, ({ one, many }) => ({
    brand: belongs(one, brands, products.brandId),
    reviews: many(reviews),
  })),
  ofReviews: relations(reviews, ({ one }) => ({ product: belongs(one, products, reviews.productId) })),
  ofOrders: relations(orders, ({ many }) => ({ lines: many(lines) })),
  ofLines: relations(lines, ({ one }) => ({
    order: belongs(one, orders, lines.orderId),
    product: belongs(one, products, lines.productId),
  })),
}

/** Neither builder is given a connection. They only write the statements. */
const db = drizzle(undefined, { schema })
const ky = new Kysely({
  dialect: {
    createAdapter: () => new PostgresAdapter(),
    createDriver: () => new DummyDriver(),
    createIntrospector: (db) => new PostgresIntrospector(db),
    createQueryCompiler: () => new PostgresQueryCompiler(),
  },
})

/** `reach` is "rows" if it depends on none of the tenant's other rows, "tenant" if on none of another's, and else "table". */
const plain = (reach, text, ...params) => ({ by: "hand", reach, text, params })
const byDrizzle = (reach, query) => ({ ...plain(reach, query.toSQL().sql, ...query.toSQL().params), by: "Drizzle" })
const byKysely = (reach, query) => ({
  ...plain(reach, query.compile().sql, ...query.compile().parameters),
  by: "Kysely",
})

const lamps = and(eq(products.tenant, 1), eq(products.category, "lamps"))
const reviewsOf = (eb) => eb.selectFrom("reviews").whereRef("reviews.product_id", "=", "products.id")

export const EVERYDAY = [
  plain("rows", "SELECT * FROM products WHERE id = $1", 1),
  plain("rows", "SELECT name, price FROM products WHERE sku = $1", SKU.toUpperCase()),
  plain("rows", "SELECT id, name FROM users WHERE email = $1", "ann@example.com"),
  plain("rows", "SELECT * FROM products WHERE id = ANY ($1) ORDER BY id", [1, 2, 3]),
  plain(
    "rows",
    "SELECT p.name, b.name AS brand, (SELECT avg(stars)::float8 FROM reviews r WHERE r.product_id = p.id) FROM products p JOIN brands b ON b.id = p.brand_id WHERE p.id = $1",
    "001",
  ),
  plain(
    "rows",
    "SELECT p.id, p.price, b.name FROM products p JOIN brands b ON b.id = p.brand_id WHERE p.tenant = $1 AND p.category = $2 ORDER BY p.id LIMIT 5 OFFSET $3",
    1,
    "lamps",
    0,
  ),
  plain("tenant", "SELECT id, name FROM products WHERE tenant = $1 AND name ILIKE '%' || $2 || '%'", 1, "buy now"),
  plain(
    "tenant",
    "SELECT category, count(*), sum(price) AS total FROM products WHERE tenant = $1 GROUP BY category ORDER BY total DESC",
    1,
  ),
  plain("rows", "SELECT * FROM listings WHERE tenant = 1 AND category IN ('lamps', 'desks')"),
  plain(
    "rows",
    "SELECT o.id, sum(l.quantity * p.price) FROM orders o JOIN lines l ON l.order_id = o.id JOIN products p ON p.id = l.product_id WHERE o.user_id = $1 AND o.status = $2 GROUP BY o.id",
    1n,
    "open",
  ),
  plain("rows", "SELECT count(*), sum(total) FILTER (WHERE total > 0) FROM orders WHERE status IN ('open', 'paid')"),
  plain(
    "tenant",
    "WITH ranked AS (SELECT name, rank() OVER (PARTITION BY category ORDER BY price DESC) AS place FROM products WHERE tenant = $1) SELECT name FROM ranked WHERE place = 1",
    1,
  ),
  plain(
    "tenant",
    "SELECT date_trunc('month', created_at)::date::text AS month, sum(price) FROM products WHERE tenant = $1 AND created_at >= $2 GROUP BY 1",
    1,
    new Date(0),
  ),
  plain(
    "tenant",
    "SELECT name FROM products WHERE tenant = $1 AND to_tsvector('english', name) @@ websearch_to_tsquery('english', $2)",
    1,
    "lamp now",
  ),
  plain(
    "tenant",
    "SELECT name, attrs ->> 'color', CASE WHEN price < 15 THEN 'today' ELSE 'later' END FROM products WHERE tenant = $1 AND 'new' = ANY (tags) AND attrs @> '{\"color\": \"red\"}'",
    1,
  ),
  plain(
    "rows",
    "SELECT u.name, r.stars FROM reviews r JOIN users u ON u.id = r.user_id WHERE r.product_id = $1 AND EXISTS (SELECT * FROM users WHERE id = r.user_id)",
    1,
  ),
  plain(
    "rows",
    "SELECT name FROM products WHERE id = $1 OR sku = $2 UNION ALL SELECT name FROM brands WHERE id = $1",
    2,
    SKU,
  ),
  plain(
    "rows",
    "SELECT p.name FROM unnest($1::int[]) WITH ORDINALITY wanted (id, place) JOIN products p USING (id) ORDER BY place",
    [2, 1],
  ),
  plain("rows", "SELECT name FROM products WHERE id IN (SELECT product_id FROM lines WHERE order_id = $1)", 1),
  plain(
    "table",
    "SELECT DISTINCT ON (tenant) tenant, lower(name) FROM products WHERE price BETWEEN $1 AND $2 ORDER BY tenant, price",
    1,
    99,
  ),

  byDrizzle(
    "rows",
    db
      .select()
      .from(products)
      .where(and(eq(products.id, 1), isNull(products.deletedAt))),
  ),
  byDrizzle(
    "rows",
    db
      .select()
      .from(products)
      .leftJoin(brands, eq(brands.id, products.brandId))
      .where(lamps)
      .orderBy(asc(products.id))
      .limit(5),
  ),
  byDrizzle(
    "rows",
    db
      .select({ id: reviews.productId, stars: avg(reviews.stars), count: count() })
      .from(reviews)
      .where(inArray(reviews.productId, [1, 2]))
      .groupBy(reviews.productId)
      .having(gt(count(), 0)),
  ),
  byDrizzle(
    "tenant",
    db
      .selectDistinct({ name: products.name })
      .from(products)
      .where(and(eq(products.tenant, 1), or(ilike(products.name, "%lamp%"), between(products.price, 25, 35)))),
  ),
  byDrizzle(
    "rows",
    db
      .select({ name: products.name })
      .from(products)
      .where(and(lamps, exists(db.select({ one: sql`1` }).from(reviews).where(eq(reviews.productId, products.id))))),
  ),
  byDrizzle("rows", db.query.products.findFirst({ where: eq(products.id, 1), with: { brand: true } })),
  byDrizzle(
    "rows",
    db.query.products.findMany({
      where: lamps,
      orderBy: desc(products.price),
      limit: 5,
      with: { brand: true, reviews: { orderBy: asc(reviews.id), limit: 3 } },
    }),
  ),
  byDrizzle(
    "rows",
    db.query.orders.findMany({
      where: eq(orders.userId, 1),
      with: { lines: { orderBy: asc(lines.productId), with: { product: { with: { brand: true } } } } },
    }),
  ),
  byDrizzle(
    "tenant",
    db.query.brands.findMany({
      where: eq(brands.tenant, 1),
      extras: { loud: sql`upper(${brands.name})`.as("loud") },
      with: { products: { columns: { name: true }, orderBy: asc(products.id) } },
    }),
  ),
  byDrizzle(
    "rows",
    db
      .select()
      .from(orders)
      .where(and(eq(orders.userId, 1), eq(orders.status, "paid"))),
  ),

  byKysely("rows", ky.withSchema("public").selectFrom("products").selectAll("products").where("products.id", "=", 1)),
  byKysely(
    "rows",
    ky
      .selectFrom("products as p")
      .innerJoin("brands as b", "b.id", "p.brand_id")
      .select(["p.name", "b.name as brand"])
      .where("p.id", "in", [1, 2]),
  ),
  byKysely(
    "rows",
    ky
      .selectFrom("products")
      .select((eb) => [
        "name",
        jsonArrayFrom(reviewsOf(eb).select(["id", "stars"]).orderBy("id").limit(5)).as("reviews"),
      ])
      .where("id", "=", 1),
  ),
  byKysely(
    "rows",
    ky
      .selectFrom("products")
      .select((eb) => [
        "id",
        jsonObjectFrom(eb.selectFrom("brands").selectAll().whereRef("brands.id", "=", "products.brand_id")).as("brand"),
      ])
      .where("tenant", "=", 1)
      .where("category", "=", "lamps"),
  ),
  byKysely(
    "rows",
    ky
      .selectFrom("products")
      .select((eb) =>
        jsonArrayFrom(
          reviewsOf(eb)
            .select((eb) => [
              "stars",
              jsonObjectFrom(eb.selectFrom("users").select("name").whereRef("users.id", "=", "reviews.user_id")).as(
                "author",
              ),
            ])
            .orderBy("id"),
        ).as("reviews"),
      )
      .where("sku", "=", SKU),
  ),
  byKysely(
    "tenant",
    ky
      .selectFrom("products")
      .select(({ fn }) => ["category", fn.countAll().as("count"), fn.max("price").as("dearest")])
      .where("tenant", "=", 1)
      .groupBy("category")
      .orderBy("dearest", "desc"),
  ),
  byKysely(
    "rows",
    ky
      .with("mine", (db) => db.selectFrom("orders").selectAll().where("user_id", "=", 1))
      .selectFrom("mine")
      .leftJoin("lines", "lines.order_id", "mine.id")
      .select(["mine.total", "lines.quantity"]),
  ),
  byKysely(
    "rows",
    ky
      .selectFrom("products")
      .leftJoinLateral(
        (eb) => reviewsOf(eb).select("stars").orderBy("stars", "desc").limit(1).as("best"),
        (join) => join.onTrue(),
      )
      .select(["name", "best.stars"])
      .where("brand_id", "=", 1),
  ),
  byKysely(
    "rows",
    ky
      .selectFrom("lines")
      .selectAll()
      .where((eb) => eb(eb.refTuple("order_id", "product_id"), "in", [eb.tuple(1, 1), eb.tuple(2, 2)])),
  ),
  byKysely(
    "rows",
    ky
      .selectFrom("users")
      .select(["id", "name"])
      .where((eb) => eb.or([eb("id", "=", 2), eb("email", "=", "ann@example.com")])),
  ),
]
