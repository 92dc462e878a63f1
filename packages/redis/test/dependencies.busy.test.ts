import { Pipeline } from "@seawall/core"
import { Effect, Schema } from "effect"
import { describe, expect } from "vitest"
import { counting, echo } from "./counting.ts"
import { withShops } from "./shops.ts"
import { ask, keysOf, scenario } from "./support.ts"

describe.each(withShops)("on %s", (topology, deploy) => {
  scenario("an entry with 10,500 dependencies is stored, and goes when one of them does", function* () {
    const { layer, keys } = yield* deploy()
    const { run, callsOf } = yield* counting(layer)
    const rows = yield* run(Pipeline.build(echo("part")))
    const lookup = () => Effect.map(rows.getMany(keysOf(10_500)), (all) => all.at(-1))
    const sum = yield* run(Pipeline.build(Pipeline.make({ name: "sum", value: Schema.String, ttl: "1 hour", lookup })))
    for (const change of [rows.set("k10499", "changed"), rows.invalidateAll]) {
      const before = yield* sum.get("all")
      expect((yield* callsOf(sum.get("all"))).length).toBeLessThanOrEqual(2)
      const [{ key, server }] = yield* keys("seawall:sum:*}")
      expect((yield* ask(server, "STRLEN", key)) < 500).toBe(topology === "one Redis")
      expect(yield* Effect.andThen(change, sum.get("all"))).not.toBe(before)
    }
  })
})
