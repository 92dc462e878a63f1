// One process of a stampede. It gets a cold key when it is told to, and must then end by itself.
import { once } from "node:events"
import { createSeawall } from "@seawall/promise"

const seawall = createSeawall({ store: process.env.REDIS_URL, prefix: "stampede", timeout: "10s" })
const items = seawall.cache({
  name: "item",
  version: "1",
  ttl: "1h",
  localTier: true,
  distributedMutex: { lease: "30s" },
  load: async () => {
    process.send("query")
    await once(process, "message")
    return { by: process.pid, at: new Date(0) }
  },
})
await seawall.ready()
process.send("ready")
await once(process, "message")
const values = Promise.all(Array.from({ length: 50 }, () => items.get(7)))
const report = setInterval(async () => (await items.stats()).leaseWaits > 0 && process.send("waiting"), 20)
console.log([...new Set((await values).map(({ by, at }) => `${by} ${at.getTime()}`))].join())
clearInterval(report)
await seawall.close()
