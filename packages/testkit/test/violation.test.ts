import { readFileSync } from "node:fs"
import { Strategy } from "@seawall/core"
import { Laws } from "@seawall/testkit"
import { Effect } from "effect"
import { describe, expect, test } from "vitest"
import { mistakes } from "./mistakes.ts"

const violationOf = (options) => Effect.runPromise(Effect.flip(Laws.check(options)))

describe("a violation", () => {
  const { caughtBy: _, ...unfenced } = mistakes["a commit that ignores invalidation"]

  const race = (key = "x", node = "B") => {
    const steps = [
      ...(key === "x" ? [] : [{ at: 0, do: "edit", key }]),
      { at: 0, do: "get", node: "A", keys: [key], loadMs: 20 },
      { at: 10, do: "write", node, keys: [key] },
      { at: 30, do: "get", node, keys: [key] },
    ]
    return Effect.runPromise(Effect.flip(Laws.replay({ nodes: ["A", node], steps }, unfenced)))
  }

  test("numbers the calls, says which tier answered, and has a lane for each node and for the store", async () => {
    expect((await race()).message).toMatchInlineSnapshot(`
      "Law "freshness" is broken: B's get(x) returned v1, but B's write(x) of v2 had succeeded 20 ms before it began.

      At first the database holds x = v1.
      ms | node A                    | node B                       | store
       0 | #1 get(x) begins          |                              |
       0 |                           |                              | leases x to A
       0 |   lookup(x) begins        |                              |
      10 |                           | #2 write(x) begins           |
      10 |                           |                              | records B's intent on x
      10 |                           |   database: x = v2           |
      10 |                           |                              | invalidates x for B
      10 |                           | #2 succeeds                  |
      20 |   lookup(x) gives v1      |                              |
      20 |                           |                              | refuses A's commit of x
      20 |                           |                              | sets x for A
      20 | #1 returns v1 from a load |                              |
      30 |                           | #3 get(x) begins             |
      30 |                           | #3 returns v1 from the store |"
    `)
  })

  test("has a picture with a bar for each call and lookup, in which the last get is marked", async () => {
    const { svg } = await race()
    const bars = Array.from(svg.matchAll(/fill="(#\w+)" rx="3" class="bar"/g), ([, fill]) => fill)
    expect(bars).toEqual(["#3b78c2", "#9aa7b4", "#3b78c2", "#c62828"])
    expect(svg).toMatch(/fill="#c62828">#3 returns v1 from the store</)
  })

  test("has no markup in its picture that came from a key or a node's name", async () => {
    const { svg } = await race('<script>&"\u0000', "</text><b>")
    expect(new Set(svg.match(/(?<=<\/?)\w+/g))).toEqual(new Set(["svg", "title", "rect", "text"]))
    expect(svg).toContain("&#60;script&#62;&#38;&#34;\ufffd")
  })

  // Run with --update to draw it again.
  test("is pictured in the manual as it is", async () => {
    const page = readFileSync(new URL("../../../docs/reference/simulator.md", import.meta.url), "utf8")
    const hooks = Effect.sync(() => {
      const memo = new Map()
      const keep = (key) => (value) => Effect.sync(() => memo.set(key, value))
      return {
        get: (next) => (key) => (memo.has(key) ? Effect.succeed(memo.get(key)) : Effect.tap(next(key), keep(key))),
      }
    })
    const violation = await violationOf({
      pipeline: Strategy.make({ name: "memo", hooks }),
      laws: [Laws.freshness],
      seed: 2,
    })
    expect(page).toContain(violation.message)
    await expect(violation.svg).toMatchFileSnapshot("../../../docs/reference/violation.svg")
  })

  test("is the same, byte for byte, for the same seed", async () => {
    for (const shrink of [true, false]) {
      const options = { ...unfenced, seed: 5, shrink }
      const [first, second] = [await violationOf(options), await violationOf(options)]
      expect(second.message).toBe(first.message)
      expect(JSON.stringify(second.scenario)).toBe(JSON.stringify(first.scenario))
    }
  })

  test("holds a scenario that breaks the law again after a trip through JSON", async () => {
    const found = await violationOf({ ...unfenced, seed: 2 })
    const again = await Effect.runPromise(
      Effect.flip(Laws.replay(JSON.parse(JSON.stringify(found.scenario)), unfenced)),
    )
    expect([again.law, again.finding, again.timeline]).toEqual([found.law, found.finding, found.timeline])
  })
})
