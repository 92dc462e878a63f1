import { Effect } from "effect"
import { describe, expect } from "vitest"
import { logOf, stampOf, withShops } from "./shops.ts"
import { ask, scenario, shared } from "./support.ts"

/**
 * Every order of a load's five steps and a write's. The load reads the logs' positions, reads the row, takes the stamp,
 * asks the log and commits. The write tells the log, records its intent, changes the row, tells the log and invalidates.
 */
const orders = (loads = 5, writes = 5) =>
  loads === 0 || writes === 0
    ? ["L".repeat(loads) + "W".repeat(writes)]
    : [...orders(loads - 1, writes).map((rest) => `L${rest}`), ...orders(loads, writes - 1).map((rest) => `W${rest}`)]

describe.each(withShops)("on %s", (_, deploy) => {
  const together = shared(deploy({}, { onlyWrites: true }))

  scenario(
    "no order of a load and a write of its tag, and no key that is deleted at any point of it, brings an old value back",
    function* () {
      const { shops, primaries } = together
      const [loader, writer] = [shops[0], shops[1]]
      const servers = yield* primaries
      const records = (yield* Effect.forEach(servers, (server) => ask(server, "KEYS", "*%s[eh]*"))).flat()
      const victims = (id) => [
        ...[`seawall:page:{${id}}`, stampOf(id)].flatMap((key) => [key, `${key}:lease`]),
        logOf(id),
        records.find((key) => key.includes("%server")),
        records.find((key) => key.includes("%shape:{page}")),
      ]
      const deleted = new Set()
      let races = 0

      const race = Effect.fnUntraced(function* (order, point, victim) {
        const id = `race${races++}`
        // In every other race the tag has a stamp already.
        if (races % 2 === 0) yield* loader.call("get", "page", `${id}/another page`)
        yield* Effect.all([loader.call("begin", "get", "page", id), writer.call("begin", "writeTag", id, "v2")])
        for (const [at, who] of [...order, undefined].entries()) {
          for (const { admin } of at === point ? servers : []) {
            if (yield* Effect.promise(() => admin.del(victims(id)[victim]).catch(() => 0))) deleted.add(victim)
          }
          if (who !== undefined) yield* (who === "L" ? loader : writer).call("step")
        }
        yield* Effect.all([loader.call("finish"), writer.call("finish")])
        expect(yield* loader.call("get", "page", id), `${order}, key ${victim} deleted at ${point}`).toBe("v2")
      })

      const count = victims("").length
      for (const [index, order] of orders().entries()) yield* race(order, index % 11, index % count)
      for (const order of ["LLWWWWWLLL", "WWLLWWWLLL", "LLLLLWWWWW"]) {
        for (let point = 0; point <= 10; point++)
          for (let victim = 0; victim < count; victim++) yield* race(order, point, victim)
      }
      expect([races, deleted.size]).toEqual([252 + 3 * 11 * count, count])
    },
    240_000,
  )
})
