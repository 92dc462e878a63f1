// A script that closes its Seawall and leaves its pool, while a load that never settles is under way.
import { createSeawall } from "@seawall/promise"
import pg from "pg"

const seawall = createSeawall({ store: process.env.REDIS_URL, prefix: "script", timeout: "10s" })
const plain = new pg.Pool({ connectionString: process.env.DATABASE_URL, idleTimeoutMillis: 0 })
const pool = await seawall.postgres(plain, { name: "shop", tables: ["products"] })
const load = async (id) => (await pool.query("SELECT price FROM products WHERE id = $1", [id])).rows[0].price
const prices = seawall.cache({ name: "price", version: "1", ttl: "1h", load, sqlTracking: true, localTier: true })
const before = await prices.get(1)
await pool.query("UPDATE products SET price = 5")
console.log(before, await prices.get(1))
await new Promise((started) => {
  const stuck = seawall.cache({
    name: "stuck",
    version: "1",
    ttl: "1h",
    loadTimeout: "1h",
    load: () => new Promise(() => started()),
  })
  stuck.get(1).catch(() => {})
})
await seawall.close()
